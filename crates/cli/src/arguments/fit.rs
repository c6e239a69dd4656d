use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use dynavelo::model::Sampling;
use dynavelo::settings::{FitMethod, FitSettings, PredictSettings, Recipe};
use dynavelo::{Error, Inputs};

use super::common::OutputArguments;
use crate::session::Session;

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
#[command(allow_negative_numbers = true)]
pub struct Fit {
    #[command(flatten)]
    inputs: InputArguments,
    #[command(flatten)]
    output: OutputArguments,
    /// A layer of RNA velocities, or a column of pseudotimes or collection times
    #[arg(long, value_name = "NAME", default_value = "velocity")]
    guide: String,
    /// The cell type that cells start from; a guide that contradicts it stops the run
    #[arg(long, value_name = "TYPE", allow_hyphen_values = true)]
    root: Option<String>,
    /// Known changes of cell type, such as "A > B > {C, D}"; a guide that contradicts one stops the run
    #[arg(long, value_name = "CHAINS", allow_hyphen_values = true)]
    transitions: Vec<String>,
    /// Train even if the guide is noise, or contradicts the root or a transition
    #[arg(long)]
    no_check: bool,
    /// The column of donors or batches, whose offsets must not become velocities
    #[arg(long, value_name = "COLUMN")]
    batch: Option<String>,
    /// The entry of obsm in which to look for neighbours, such as X_harmony [default: joint PCA]
    #[arg(long, value_name = "KEY")]
    representation: Option<String>,
    /// Networks to train; the result has their mean and their spread
    #[arg(long, value_name = "N", default_value_t = 1)]
    ensemble: usize,
    /// Train only this member of the ensemble, from 1, and write only its checkpoint
    #[arg(long, value_name = "N")]
    member: Option<usize>,
    /// Make the result from the folders of all members, in order
    #[arg(long, value_name = "DIR", num_args = 1.., conflicts_with_all = ["member", "resume"])]
    merge: Vec<PathBuf>,
    /// The model
    #[arg(long, value_enum, default_value = "dynavelo")]
    method: MethodName,
    /// The loss and the schedule
    #[arg(long, value_enum, default_value = "anchored")]
    recipe: RecipeName,
    /// The weight of the KL divergence [default: the recipe's]
    #[arg(long, value_name = "WEIGHT")]
    kl: Option<f64>,
    #[command(flatten)]
    sampling: SamplingArguments,
    /// The most epochs [default: the recipe's]
    #[arg(long, value_name = "N")]
    epochs: Option<usize>,
    /// Adam's highest learning rate [default: the recipe's]
    #[arg(long, value_name = "RATE")]
    learning_rate: Option<f64>,
    /// Cells per step [default: the recipe's]
    #[arg(long, value_name = "N")]
    batch_size: Option<usize>,
    /// Go on from the checkpoint that an interrupted fit left in the folder
    #[arg(long)]
    resume: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum MethodName {
    /// The latent neural ODE
    Dynavelo,
    /// Dynamo's vector field in PCA space, for RNA alone
    Dynamo,
}

#[derive(Clone, Copy, ValueEnum)]
enum RecipeName {
    /// The paper's network, tied to the way that cells differ from their neighbours
    Anchored,
    /// As published
    Paper,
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
    /// Predict even cells that are normalised otherwise, or that the model cannot reconstruct
    #[arg(long)]
    no_check: bool,
}

impl InputArguments {
    fn inputs(&self) -> Inputs {
        Inputs { rna: (&self.rna).into(), motifs: self.motifs.as_ref().map(Into::into) }
    }
}

impl Fit {
    pub fn run(self, session: &Session) -> Result<(), Error> {
        let inputs = self.inputs.inputs();
        let method = match self.method {
            MethodName::Dynavelo => FitMethod::Dynavelo,
            MethodName::Dynamo => FitMethod::Dynamo,
        };
        let recipe = match self.recipe {
            RecipeName::Anchored => Recipe::Anchored,
            RecipeName::Paper => Recipe::Paper,
        };
        let SamplingArguments { samples, seed, no_arrows, layers } = self.sampling;
        let settings = FitSettings {
            label: self.inputs.label,
            layer: self.inputs.layer,
            guide: self.guide,
            root: self.root,
            transitions: self.transitions,
            no_check: self.no_check,
            batch: self.batch,
            representation: self.representation,
            ensemble: self.ensemble,
            member: self.member,
            merge: self.merge,
            method,
            recipe,
            kl: self.kl,
            samples,
            seed,
            no_arrows,
            layers,
            epochs: self.epochs,
            learning_rate: self.learning_rate,
            batch_size: self.batch_size,
            resume: self.resume,
            sizes: Default::default(),
        };
        dynavelo::fit(&inputs, &settings, &self.output.into(), &session.compute()?, session.monitor)
    }
}

impl Predict {
    pub fn run(self, session: &Session) -> Result<(), Error> {
        let inputs = self.inputs.inputs();
        let InputArguments { label, layer, .. } = self.inputs;
        let SamplingArguments { samples, seed, no_arrows, layers } = self.sampling;
        let settings = PredictSettings {
            label,
            layer,
            samples,
            seed,
            no_arrows,
            layers,
            no_check: self.no_check,
        };
        let output = self.output.into();
        dynavelo::predict(
            &self.model.into(),
            &inputs,
            &settings,
            &output,
            &session.compute()?,
            session.monitor,
        )
    }
}
