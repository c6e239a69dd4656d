use std::path::PathBuf;

use clap::{Args, ValueEnum};
use dynavelo::Error;
use dynavelo::core::Kind;
use dynavelo::perturb::Shard;
use dynavelo::settings::{PerturbSettings, ResponseKind};
use dynavelo::vectorfield::Variant;

use super::common::{LevelArguments, OpeningArguments, OutputArguments};
use crate::session::Session;

#[derive(Args)]
pub struct Perturb {
    /// A result folder
    #[arg(value_name = "DIR")]
    result: PathBuf,
    /// A,B,C, a file of names, tfs or all; A+B is both at once
    #[arg(long, value_name = "GENES")]
    genes: String,
    #[command(flatten)]
    output: OutputArguments,
    #[command(flatten)]
    level: LevelArguments,
    /// Set the genes to these values, as Dynamo does: one for all, or one for each
    #[arg(long, value_name = "VALUES", value_delimiter = ',', allow_hyphen_values = true, conflicts_with_all = ["dose", "overexpress"])]
    set: Vec<f32>,
    /// Those values are standard deviations from each gene's mean
    #[arg(long, requires = "set")]
    z_score: bool,
    /// Where the change in velocity comes from
    #[arg(long, value_enum, default_value = "model")]
    response: ResponseName,
    /// Add every pair of the genes
    #[arg(long)]
    pairs: bool,
    /// Move only a TF's RNA, or only its motif
    #[arg(long, value_enum)]
    only: Option<KindName>,
    /// Edit only the cells of this type
    #[arg(long, value_name = "TYPE", allow_hyphen_values = true)]
    group: Option<String>,
    /// Start the edit at this cell type, as an inducible allele does; it holds in later types too
    #[arg(long, value_name = "TYPE", allow_hyphen_values = true, conflicts_with = "group")]
    from: Option<String>,
    /// A table of regulators and targets, which the circuit weighs
    #[arg(long, value_name = "FILE")]
    prior: Option<PathBuf>,
    /// Results of other samples of the tissue, mutants too, to fit the circuit to as well
    #[arg(long, value_name = "DIR", num_args = 1..)]
    informed_by: Vec<PathBuf>,
    /// Draw and rank by the model's change in velocity, as the paper does, in place of the circuit's prediction
    #[arg(long)]
    paper: bool,
    /// Results of animals that have the perturbation, to check the prediction against
    #[arg(long, value_name = "DIR", num_args = 1..)]
    observed: Vec<PathBuf>,
    /// Posterior samples per cell, with the same noise before and after; 0 uses the posterior means
    #[arg(long, value_name = "N", default_value_t = 0)]
    samples: usize,
    /// Fixes those samples
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Also write every feature's change in every cell
    #[arg(long)]
    per_cell: bool,
    /// Leave out arrows and fate shifts
    #[arg(long)]
    no_arrows: bool,
    /// The terminal cell types, which are the lineages, as for `trajectory`
    #[arg(long, value_name = "TYPES", allow_hyphen_values = true)]
    terminal: Option<String>,
    /// Do one slice of the screen, such as 2/8, for `dynavelo merge`
    #[arg(long, value_name = "NUMBER/COUNT", conflicts_with = "per_cell")]
    shard: Option<Shard>,
    #[command(flatten)]
    opening: OpeningArguments,
}

#[derive(Clone, Copy, ValueEnum)]
enum ResponseName {
    /// The model after the edit, less the model before it
    Model,
    /// J Δx, Dynamo's default; for any model
    JDeltaX,
    /// J x'; this and the rest are for a Dynamo field
    #[value(name = "j-x-prime")]
    JXPrime,
    /// J J Δx
    JJv,
    /// f(x')
    #[value(name = "f-x-prime")]
    FXPrime,
    /// f(x') - f(x)
    Difference,
    /// An extra decay of the genes
    KnockoutField,
}

#[derive(Clone, Copy, ValueEnum)]
enum KindName {
    Rna,
    Motif,
}

#[derive(Args)]
pub struct Merge {
    /// The folders that `perturb --shard` wrote
    #[arg(value_name = "DIR", required = true)]
    shards: Vec<PathBuf>,
    #[command(flatten)]
    output: OutputArguments,
}

impl Perturb {
    pub fn run(self, session: &Session) -> Result<(), Error> {
        let only = self.only.map(|kind| match kind {
            KindName::Rna => Kind::Rna,
            KindName::Motif => Kind::Motif,
        });
        let response = match self.response {
            ResponseName::Model => ResponseKind::Model,
            ResponseName::JDeltaX => ResponseKind::Dynamo(Variant::JDeltaX),
            ResponseName::JXPrime => ResponseKind::Dynamo(Variant::JXPrime),
            ResponseName::JJv => ResponseKind::Dynamo(Variant::JJv),
            ResponseName::FXPrime => ResponseKind::Dynamo(Variant::FXPrime),
            ResponseName::Difference => ResponseKind::Dynamo(Variant::Difference),
            ResponseName::KnockoutField => ResponseKind::Dynamo(Variant::KnockoutField),
        };
        let settings = PerturbSettings {
            genes: self.genes,
            dose: self.level.dose,
            overexpress: self.level.overexpress,
            set: self.set,
            z_score: self.z_score,
            response,
            pairs: self.pairs,
            only,
            group: self.group,
            from: self.from,
            prior: self.prior,
            paper: self.paper,
            samples: self.samples,
            seed: self.seed,
            per_cell: self.per_cell,
            no_arrows: self.no_arrows,
            terminal: self.terminal,
            shard: self.shard,
        };
        let opening = self.opening.into();
        let informants = session.open_all(&self.informed_by, &opening)?;
        let analysis = session.open(&self.result, &opening)?.informed_by(informants);
        let observed = session.open_all(&self.observed, &opening)?;
        dynavelo::perturb(&analysis, &observed, &settings, &self.output.into(), session.monitor)
    }
}

impl Merge {
    pub fn run(self, session: &Session) -> Result<(), Error> {
        dynavelo::merge(&self.shards, &self.output.into(), session.monitor)
    }
}
