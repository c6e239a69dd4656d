use clap::{Args, ValueEnum};
use dynavelo::anchors::Transition;
use dynavelo::{Error, FitJob, Guidance, Recipe};

use super::{InputArguments, OutputArguments, SamplingArguments};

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
    #[arg(long, value_name = "TYPE")]
    root: Option<String>,
    /// Known changes of cell type, such as "A > B > {C, D}"; a guide that contradicts one stops the run
    #[arg(long, value_name = "CHAINS")]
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
    merge: Vec<std::path::PathBuf>,
    /// The model
    #[arg(long, value_enum, default_value = "dynavelo")]
    pub method: MethodName,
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
pub enum MethodName {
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

impl Fit {
    pub fn job(self) -> Result<FitJob, Error> {
        let Self {
            guide, batch, representation, root, kl, epochs, learning_rate, batch_size, ..
        } = self;
        let transitions = Transition::parse_all(&self.transitions.join(";"))?;
        Ok(FitJob {
            inputs: self.inputs.into(),
            guidance: Guidance {
                guide,
                batch,
                representation,
                root,
                transitions,
                check: !self.no_check,
            },
            recipe: match self.recipe {
                RecipeName::Anchored => Recipe::Anchored,
                RecipeName::Paper => Recipe::Paper,
            },
            seed: self.sampling.seed,
            members: self.ensemble,
            member: self.member,
            merge: self.merge,
            sizes: Default::default(),
            kl,
            epochs,
            learning_rate,
            batch_size,
            samples: self.sampling.samples,
            resume: self.resume,
            arrows: !self.sampling.no_arrows,
            layers: self.sampling.layers,
            output: self.output.into(),
        })
    }
}
