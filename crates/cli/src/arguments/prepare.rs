use std::ffi::OsString;
use std::path::PathBuf;

use clap::{ArgGroup, Args, ValueEnum};
use dynavelo::io::Input;
use dynavelo::prep::VelocityModel;
use dynavelo::settings::PrepareSettings;
use dynavelo::{Error, SampleFiles, Samples};

use super::common::OutputArguments;
use crate::session::Session;

#[derive(Args)]
#[command(group(ArgGroup::new("input").required(true).args(["rna", "samples"])))]
pub struct Prepare {
    /// Counts or processed expression: Cell Ranger's .h5 or folder, .h5ad, .h5mu, .loom, CSV or TSV
    #[arg(long, value_name = "FILE")]
    rna: Option<OsString>,
    /// Spliced and unspliced counts, such as velocyto's .loom
    #[arg(long, value_name = "FILE", conflicts_with = "samples")]
    splicing: Option<OsString>,
    /// Motif z-scores
    #[arg(long, value_name = "FILE", conflicts_with = "samples")]
    motifs: Option<OsString>,
    /// A table of cell annotations, with the cell names in one column
    #[arg(long, value_name = "FILE", conflicts_with = "samples")]
    annotations: Option<PathBuf>,
    /// A sheet of several samples, with columns sample, genotype, rna, splicing, motifs, peaks, annotations
    #[arg(long, value_name = "SHEET")]
    samples: Option<PathBuf>,
    #[command(flatten)]
    output: OutputArguments,
    /// The layer that holds the counts or the expression; raw means .raw [default: X]
    #[arg(long, value_name = "NAME")]
    layer: Option<String>,
    /// Fixes the UMAP and chromVAR's backgrounds
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// The fewest genes in a cell [default: 200]
    #[arg(long, value_name = "N", help_heading = "Cells")]
    min_genes: Option<usize>,
    /// The fewest counts in a cell [default: 1000]
    #[arg(long, value_name = "N", help_heading = "Cells")]
    min_counts: Option<f32>,
    /// The most counts in a cell [default: 10000]
    #[arg(long, value_name = "N", help_heading = "Cells")]
    max_counts: Option<f32>,
    /// A cell's mitochondrial counts must be below this [default: 25]
    #[arg(long, value_name = "PERCENT", help_heading = "Cells")]
    max_mito: Option<f32>,
    /// Apply none of these thresholds
    #[arg(long, help_heading = "Cells")]
    no_qc: bool,
    /// The total to scale each cell to [default: the median]
    #[arg(long, value_name = "N", help_heading = "Cells")]
    target_sum: Option<f32>,
    /// The size of a neighbourhood, with the cell itself
    #[arg(long, alias = "neighbors", value_name = "N", default_value_t = PrepareSettings::default().neighbours, help_heading = "Cells")]
    neighbours: usize,

    /// The number of highly variable genes
    #[arg(long, value_name = "N", default_value_t = PrepareSettings::default().variable_genes, help_heading = "Genes")]
    variable_genes: usize,
    /// Genes to keep in any case: A,B,C or a file of names
    #[arg(long, value_name = "GENES", help_heading = "Genes")]
    keep: Option<String>,
    /// Your own TFs, in place of the built-in list: a file of names, or A,B,C
    #[arg(long, value_name = "FILE", help_heading = "Genes")]
    tfs: Option<String>,
    /// Keep every gene
    #[arg(long, help_heading = "Genes")]
    all_genes: bool,
    /// A TF counts as expressed in this many cells [default: 500, or a tenth of the cells if less]
    #[arg(long, value_name = "N", help_heading = "Genes")]
    min_tf_cells: Option<usize>,
    /// The model for the guide velocity
    #[arg(long, value_enum, default_value = "stochastic", help_heading = "Genes")]
    velocity_model: ModelName,

    /// Fragment counts in peaks [default: the peaks in the RNA file]
    #[arg(long, value_name = "FILE", conflicts_with = "samples", help_heading = "Motifs")]
    peaks: Option<OsString>,
    /// The genome as FASTA, for GC content and scanning
    #[arg(long, value_name = "FILE", help_heading = "Motifs")]
    genome: Option<PathBuf>,
    /// Motifs to scan the peaks for, in JASPAR's or MEME's format
    #[arg(long, value_name = "FILE", help_heading = "Motifs")]
    motif_profiles: Option<PathBuf>,
    /// A peaks × motifs table of matches, in place of scanning
    #[arg(long, value_name = "FILE", help_heading = "Motifs")]
    matches: Option<PathBuf>,
    /// A table of each peak's GC content, in place of the genome
    #[arg(long, value_name = "FILE", help_heading = "Motifs")]
    peak_gc: Option<PathBuf>,
    /// Where genes start, to link them to peaks: a GTF or Cell Ranger's features.tsv [default: from the RNA file]
    #[arg(long, value_name = "FILE", help_heading = "Motifs")]
    gtf: Option<PathBuf>,
    /// A table with columns motif and gene, for names that are not understood
    #[arg(long, value_name = "FILE", help_heading = "Motifs")]
    motif_genes: Option<PathBuf>,
    /// Cells to smooth scores over [default: 15 from peaks, 0 for given scores]
    #[arg(long, value_name = "N", help_heading = "Motifs")]
    smooth_motifs: Option<usize>,
}

#[derive(Clone, Copy, ValueEnum)]
enum ModelName {
    /// From first and second moments
    Stochastic,
    /// From first moments
    #[value(alias = "deterministic")]
    SteadyState,
}

impl Prepare {
    pub fn run(self, session: &Session) -> Result<(), Error> {
        let input = |file: Option<OsString>| file.as_ref().map(Input::from);
        let samples = match input(self.rna) {
            Some(rna) => Samples::from(SampleFiles {
                splicing: input(self.splicing),
                motifs: input(self.motifs),
                peaks: input(self.peaks),
                annotations: self.annotations,
                ..SampleFiles::new(rna)
            }),
            None => Samples::from_sheet(&self.samples.expect("clap requires one of the two"))?,
        };
        let velocity_model = match self.velocity_model {
            ModelName::Stochastic => VelocityModel::Stochastic,
            ModelName::SteadyState => VelocityModel::SteadyState,
        };
        let settings = PrepareSettings {
            layer: self.layer,
            seed: self.seed,
            min_genes: self.min_genes,
            min_counts: self.min_counts,
            max_counts: self.max_counts,
            max_mito: self.max_mito,
            no_qc: self.no_qc,
            target_sum: self.target_sum,
            neighbours: self.neighbours,
            variable_genes: self.variable_genes,
            keep: self.keep,
            tfs: self.tfs,
            all_genes: self.all_genes,
            min_tf_cells: self.min_tf_cells,
            velocity_model,
            genome: self.genome,
            motif_profiles: self.motif_profiles,
            matches: self.matches,
            peak_gc: self.peak_gc,
            gtf: self.gtf,
            motif_genes: self.motif_genes,
            smooth_motifs: self.smooth_motifs,
        };
        dynavelo::prepare(&samples, &settings, &self.output.into(), session.monitor)
    }
}
