//! The command line, and how it becomes jobs.

mod analyses;
pub mod fit;
mod forecast;
mod prepare;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};
use dynavelo::model::Sampling;

use dynavelo::sim::{SimSettings, Topology};

use dynavelo::{Inputs, Output, PredictJob};

/// Learns where cells are going from single-cell RNA and TF motif accessibility.
#[derive(Parser)]
#[command(name = "dynavelo", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Threads to use; results do not depend on it [default: one per core]
    #[arg(long, global = true, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Simulate a germinal centre and its mutant, and run the whole study on them
    Demo(OutputArguments),
    /// Run a whole study from a TOML file; a second run redoes only what changed
    Run(Run),
    /// Turn count matrices into input for fit
    Prepare(Box<prepare::Prepare>),
    /// Train a model, and write its velocities and latent times for the same cells
    Fit(Box<fit::Fit>),
    /// Apply a trained model to cells
    Predict(Predict),
    /// Write gene regulatory networks, by cell type or by latent time
    Grn(Box<analyses::Grn>),
    /// Write chosen edges in each cell and along latent time
    Edges(analyses::Edges),
    /// Predict the effects of knock-outs, knock-downs and overexpression
    Perturb(Box<analyses::Perturb>),
    /// Test which velocities differ between two samples or groups of animals
    Compare(analyses::Compare),
    /// Rank the knock-outs that would take a mutant back to wild type
    Rescue(analyses::Rescue),
    /// Write fates, trends, driver TFs and generated trajectories
    Trajectory(Box<analyses::Trajectory>),
    /// Find Dynamo's least action path between two states
    Path(analyses::ActionPath),
    /// Train RNAForecaster on two time points of the same cells, and forecast them
    Forecast(Box<forecast::Forecast>),
    /// Write figures and one HTML page of all that a folder holds
    Report(Report),
    /// Join the shards of a screen
    Merge(Merge),
    /// Write a simulated multiome with its true velocities, times and network
    Simulate(Simulate),
}

#[derive(Args)]
struct InputArguments {
    /// Log-normalised expression: .h5ad, .h5mu[:MODALITY], .loom, CSV or TSV
    #[arg(long, value_name = "FILE")]
    rna: OsString,
    /// Motif z-scores of the same cells, in the same formats
    #[arg(long, value_name = "FILE")]
    motifs: Option<OsString>,
    /// The column of cell types [default: celltype, if there is one]
    #[arg(long, value_name = "COLUMN")]
    label: Option<String>,
    /// The layer that holds the expression [default: X]
    #[arg(long, value_name = "NAME")]
    layer: Option<String>,
}

#[derive(Args)]
pub struct OutputArguments {
    /// The folder to write
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Replace an earlier result in that folder
    #[arg(long)]
    force: bool,
}

#[derive(Args)]
struct SamplingArguments {
    /// Posterior samples per cell; 0 uses the posterior means
    #[arg(long, value_name = "N", default_value_t = Sampling::default().samples)]
    samples: usize,
    /// Fixes every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Leave out the velocity graph and arrows
    #[arg(long)]
    no_arrows: bool,
    /// The layers of results to write, such as vx_pred_mean,vy_pred_mean, or none [default: all]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    layers: Option<Vec<String>>,
}

#[derive(Args)]
pub struct Predict {
    /// A model.safetensors, its result folder, or a .pth file from the authors' code
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    #[command(flatten)]
    inputs: InputArguments,
    #[command(flatten)]
    output: OutputArguments,
    #[command(flatten)]
    sampling: SamplingArguments,
}

#[derive(Args)]
pub struct Run {
    /// The study
    #[arg(value_name = "FILE.toml")]
    pub file: PathBuf,
    /// The folder to write [default: the study's `out`, or else `results` beside the file]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Redo every step, and replace files that no earlier run of a study wrote
    #[arg(long)]
    pub force: bool,
}

#[derive(Args)]
pub struct Report {
    /// A result folder, or one with several below it
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Genes to draw on the embeddings and along trajectories [default: the top drivers]
    #[arg(long, value_name = "A,B,C", value_delimiter = ',')]
    genes: Vec<String>,
    /// Replace a report.html or figures that dynavelo did not write
    #[arg(long)]
    force: bool,
}

impl From<Report> for dynavelo::ReportJob {
    fn from(Report { folder, genes, force }: Report) -> Self {
        Self { folder, genes: genes.iter().map(|gene| gene.trim().into()).collect(), force }
    }
}

#[derive(Args)]
pub struct Merge {
    /// The folders that `perturb --shard` wrote
    #[arg(value_name = "DIR", required = true)]
    pub shards: Vec<PathBuf>,
    #[command(flatten)]
    pub output: OutputArguments,
}

#[derive(Args)]
pub struct Simulate {
    #[command(flatten)]
    pub output: OutputArguments,
    /// Leave out rna.h5ad, the prepared form of counts.h5ad
    #[arg(long)]
    pub counts_only: bool,
    /// The shape of the cells' paths
    #[arg(long, value_enum, default_value = "branch")]
    topology: TopologyName,
    /// The number of cells
    #[arg(long, value_name = "N", default_value_t = SimSettings::default().cells)]
    cells: usize,
    /// The number of genes, TFs included
    #[arg(long, value_name = "N", default_value_t = SimSettings::default().genes)]
    genes: usize,
    /// The number of TFs, each with a motif [default: a tenth of the genes, from 10 to 200]
    #[arg(long, value_name = "N")]
    tfs: Option<usize>,
    /// Fixes the network and the cells
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Draws other cells from the same network
    #[arg(long, value_name = "N", default_value_t = 0)]
    replicate: usize,
    /// The genotype, such as FateA=0 for a knock-out or FateA=0.5,Tf20=2
    #[arg(long, value_name = "GENE=DOSE", value_delimiter = ',', value_parser = dosage)]
    dosage: Vec<(String, f32)>,
    /// Donors, each with its own offsets on genes and motifs
    #[arg(long, value_name = "N", default_value_t = 0)]
    donors: usize,
    /// Plant a rescue target: the TF Brake keeps the TF Rogue off
    #[arg(long)]
    planted: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum TopologyName {
    /// Progenitors choose one of two fates
    Branch,
    /// A cell cycle with one exit
    Cycle,
    /// A dark-zone cycle, a light zone, recycling, and plasma and memory exits
    #[value(alias = "germinal-center")]
    GerminalCentre,
}

fn dosage(text: &str) -> Result<(String, f32), String> {
    let parsed = text
        .split_once('=')
        .and_then(|(gene, dose)| Some((gene.trim().into(), dose.trim().parse().ok()?)));
    parsed.ok_or("write it as GENE=NUMBER, such as FateA=0.5".into())
}

impl From<InputArguments> for Inputs {
    fn from(InputArguments { rna, motifs, label, layer }: InputArguments) -> Self {
        Self { rna: (&rna).into(), motifs: motifs.as_ref().map(Into::into), layer, label }
    }
}

impl From<OutputArguments> for Output {
    fn from(OutputArguments { out, force }: OutputArguments) -> Self {
        Self { folder: out, force }
    }
}

impl From<Predict> for PredictJob {
    fn from(Predict { model, inputs, output, sampling }: Predict) -> Self {
        let (arrows, layers) = (!sampling.no_arrows, sampling.layers);
        let sampling = Sampling { samples: sampling.samples, seed: sampling.seed };
        Self { model, inputs: inputs.into(), sampling, arrows, layers, output: output.into() }
    }
}

impl Simulate {
    pub fn settings(&self) -> SimSettings {
        let Self { cells, genes, seed, replicate, donors, planted, .. } = *self;
        let topology = match self.topology {
            TopologyName::Branch => Topology::Branch,
            TopologyName::Cycle => Topology::Cycle,
            TopologyName::GerminalCentre => Topology::GerminalCentre,
        };
        let tfs = self.tfs.unwrap_or((genes / 10).clamp(10, 200));
        SimSettings {
            topology,
            cells,
            genes,
            tfs,
            seed,
            replicate,
            donors,
            planted,
            dosage: self.dosage.clone(),
        }
    }
}
