use std::path::PathBuf;

use clap::{Args, ValueEnum};
use dynavelo::core::Kind;
use dynavelo::core::dynamics::Course;
use dynavelo::core::random::Seed;
use dynavelo::perturb::Level;
use dynavelo::trajectory::Generation;
use dynavelo::vectorfield::Variant;
use dynavelo::{
    EdgesJob, Error, GrnJob, GrnMethod, Opening, PerturbJob, RescueJob, ResponseKind, Shard,
    TableOutput, TrajectoryJob,
};

use super::OutputArguments;
use crate::Session;

#[derive(Args)]
pub struct OpeningArguments {
    /// The column of cell types [default: the one that the fit had]
    #[arg(long, value_name = "COLUMN")]
    label: Option<String>,
    /// Take the finer solver steps of the best estimates for edits and derivatives too
    #[arg(long)]
    precise: bool,
}

#[derive(Args)]
pub struct TableArguments {
    /// The table to write
    #[arg(long, value_name = "FILE.csv")]
    out: PathBuf,
    /// Replace earlier files of that name
    #[arg(long)]
    force: bool,
}

#[derive(Args)]
pub struct LevelArguments {
    /// The share that stays: 0 is a knock-out, 0.5 a heterozygote
    #[arg(long, value_name = "SHARE", default_value_t = 0.0)]
    dose: f32,
    /// Raise to this quantile of the expressing cells, such as 0.95, in place of a knock-out
    #[arg(long, value_name = "QUANTILE", conflicts_with = "dose")]
    overexpress: Option<f32>,
}

#[derive(Args)]
pub struct Grn {
    /// A result folder
    #[arg(value_name = "DIR")]
    result: PathBuf,
    #[command(flatten)]
    output: TableArguments,
    /// A,B,C, a file of names, tfs or all; a TF brings its motifs
    #[arg(long, value_name = "GENES", default_value = "all")]
    regulators: String,
    /// As --regulators
    #[arg(long, value_name = "GENES", default_value = "all")]
    targets: String,
    /// What the score is made from
    #[arg(long, value_enum, default_value = "regression")]
    method: MethodName,
    /// Group cells into this many windows of latent time, in place of cell types
    #[arg(long, value_name = "N")]
    windows: Option<usize>,
    /// Use only the cells of these types, such as "A > B > C"
    #[arg(long, value_name = "TYPES")]
    path: Option<String>,
    /// A table of regulators and targets: the only edges to keep
    #[arg(long, value_name = "FILE")]
    prior: Option<PathBuf>,
    /// Write the edges that are gained, lost or reversed in this other result
    #[arg(long, value_name = "DIR")]
    versus: Option<PathBuf>,
    /// Also write the strongest edges for Cytoscape
    #[arg(long)]
    graphml: bool,
    /// Also write each cell's Jacobians
    #[arg(long)]
    per_cell: bool,
    #[command(flatten)]
    opening: OpeningArguments,
}

#[derive(Clone, Copy, ValueEnum)]
enum MethodName {
    /// Where each gene is going, explained by all TFs at once; the best against known networks
    Regression,
    /// The Jacobian
    Jacobian,
    /// The effect of a knock-out
    Knockout,
}

#[derive(Args)]
pub struct Edges {
    /// A result folder
    #[arg(value_name = "DIR")]
    result: PathBuf,
    /// Such as "Foxo1>Cxcr4,motif:Bcl6>Bcl2", or a table of regulators and targets
    #[arg(long, value_name = "EDGES")]
    edges: String,
    /// Cell types such as "A > B > C" or "NAME=A > B"; may be repeated [default: one to each terminal state]
    #[arg(long, value_name = "TYPES")]
    path: Vec<String>,
    #[command(flatten)]
    output: OutputArguments,
    #[command(flatten)]
    opening: OpeningArguments,
}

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
    #[arg(long, value_name = "TYPE")]
    group: Option<String>,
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
    /// Do one slice of the screen, such as 2/8, for `dynavelo merge`
    #[arg(long, value_name = "NUMBER/COUNT", value_parser = shard, conflicts_with = "per_cell")]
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

#[derive(Args)]
pub struct ActionPath {
    /// A result folder of `fit --method dynamo`
    #[arg(value_name = "DIR")]
    result: PathBuf,
    /// A cell, or a cell type for a typical one
    #[arg(long, value_name = "NAME")]
    from: String,
    /// Likewise
    #[arg(long, value_name = "NAME")]
    to: String,
    #[command(flatten)]
    output: TableArguments,
    #[command(flatten)]
    opening: OpeningArguments,
}

impl ActionPath {
    pub fn run(self, session: &Session) -> Result<(), Error> {
        dynavelo::least_action(
            &session.open(&self.result, &self.opening.into())?,
            [&self.from, &self.to],
            &self.output.into(),
            session.monitor,
        )
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum KindName {
    Rna,
    Motif,
}

#[derive(Args)]
pub struct Compare {
    /// A result folder, or one for each animal with commas between them
    #[arg(value_name = "DIR")]
    first: PathBuf,
    /// The other side; differences are this side minus the first
    #[arg(value_name = "DIR")]
    second: PathBuf,
    #[command(flatten)]
    output: TableArguments,
    #[command(flatten)]
    opening: OpeningArguments,
}

#[derive(Args)]
pub struct Rescue {
    /// The mutant's result folder, or one for each animal
    #[arg(long, value_name = "DIR", num_args = 1.., required = true)]
    mutant: Vec<PathBuf>,
    /// The same for wild type
    #[arg(long, value_name = "DIR", num_args = 1.., required = true)]
    wild_type: Vec<PathBuf>,
    /// The same for a cross, to measure its true rescue rates
    #[arg(long, value_name = "DIR", num_args = 1..)]
    double_mutant: Vec<PathBuf>,
    /// The candidates: A,B,C, a file of names, tfs or all [default: tfs]
    #[arg(long, value_name = "GENES")]
    genes: Option<String>,
    /// Fixes the resampling
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    output: TableArguments,
    #[command(flatten)]
    opening: OpeningArguments,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Trajectory {
    /// A result folder
    #[arg(value_name = "DIR")]
    result: PathBuf,
    #[command(flatten)]
    output: OutputArguments,
    /// A cell to generate a trajectory through, or a cell type for a late one; may be repeated [default: each path's last type]
    #[arg(long, value_name = "NAME")]
    through: Vec<String>,
    /// Follow each cell onward for this much latent time, or back if negative [default: from time 0 to 1]
    #[arg(long, value_name = "TIME")]
    onward: Option<f32>,
    /// Follow each cell only from time 0 to its own
    #[arg(long, conflicts_with = "onward")]
    past: bool,
    /// Posterior draws; 0 follows the posterior mean
    #[arg(long, value_name = "N", default_value_t = Generation::default().draws)]
    draws: usize,
    /// Points on each trajectory
    #[arg(long, value_name = "N", default_value_t = Generation::default().points)]
    points: usize,
    /// Fixes the draws
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Also generate trajectories with each of these perturbed
    #[arg(long, value_name = "GENES")]
    genes: Option<String>,
    #[command(flatten)]
    level: LevelArguments,
    /// Cell types such as "A > B > C" or "NAME=A > B"; may be repeated [default: one to each terminal state]
    #[arg(long, value_name = "TYPES")]
    path: Vec<String>,
    /// The terminal cell types, such as A,B [default: those that cells flow into and not out of]
    #[arg(long, value_name = "TYPES")]
    terminal: Option<String>,
    /// Compare the trends with those of this other result
    #[arg(long, value_name = "DIR")]
    versus: Option<PathBuf>,
    #[command(flatten)]
    opening: OpeningArguments,
}

pub fn shard(text: &str) -> Result<Shard, String> {
    let parsed = text.split_once('/').and_then(|(number, count)| {
        Some(Shard { number: number.parse().ok()?, count: count.parse().ok()? })
    });
    parsed
        .filter(|shard| (1..=shard.count).contains(&shard.number))
        .ok_or("write it as NUMBER/COUNT, such as 2/8".into())
}

impl From<OpeningArguments> for Opening {
    fn from(OpeningArguments { label, precise }: OpeningArguments) -> Self {
        Self { label, precise }
    }
}

impl From<TableArguments> for TableOutput {
    fn from(TableArguments { out, force }: TableArguments) -> Self {
        Self { file: out, force }
    }
}

impl From<LevelArguments> for Level {
    fn from(LevelArguments { dose, overexpress }: LevelArguments) -> Self {
        overexpress.map_or(Self::Dose(dose), Self::Quantile)
    }
}

impl Grn {
    pub fn run(self, session: &Session) -> Result<(), Error> {
        let Self { regulators, targets, windows, path, prior, graphml, per_cell, .. } = self;
        let method = match self.method {
            MethodName::Regression => GrnMethod::Regression,
            MethodName::Jacobian => GrnMethod::Jacobian,
            MethodName::Knockout => GrnMethod::Knockout,
        };
        let job = GrnJob {
            regulators,
            targets,
            method,
            windows,
            path,
            prior,
            graphml,
            per_cell,
            output: self.output.into(),
        };
        let opening = self.opening.into();
        let analysis = session.open(&self.result, &opening)?;
        match self.versus {
            Some(other) => dynavelo::grn_changes(
                [&analysis, &session.open(&other, &opening)?],
                &job,
                session.monitor,
            ),
            None => dynavelo::grn(&analysis, &job, session.monitor),
        }
    }
}

impl Edges {
    pub fn run(self, session: &Session) -> Result<(), Error> {
        let job = EdgesJob { edges: self.edges, paths: self.path, output: self.output.into() };
        dynavelo::edges(&session.open(&self.result, &self.opening.into())?, &job, session.monitor)
    }
}

impl Perturb {
    pub fn run(self, session: &Session) -> Result<(), Error> {
        let Self { genes, pairs, group, samples, seed, per_cell, shard, .. } = self;
        let only = self
            .only
            .map(|kind| if matches!(kind, KindName::Rna) { Kind::Rna } else { Kind::Motif });
        let set =
            self.set.iter().copied().map(if self.z_score { Level::ZScore } else { Level::Value });
        let levels = if self.set.is_empty() { vec![self.level.into()] } else { set.collect() };
        let response = match self.response {
            ResponseName::Model => ResponseKind::Model,
            ResponseName::JDeltaX => ResponseKind::Dynamo(Variant::JDeltaX),
            ResponseName::JXPrime => ResponseKind::Dynamo(Variant::JXPrime),
            ResponseName::JJv => ResponseKind::Dynamo(Variant::JJv),
            ResponseName::FXPrime => ResponseKind::Dynamo(Variant::FXPrime),
            ResponseName::Difference => ResponseKind::Dynamo(Variant::Difference),
            ResponseName::KnockoutField => ResponseKind::Dynamo(Variant::KnockoutField),
        };
        let job = PerturbJob {
            genes,
            pairs,
            levels,
            response,
            only,
            group,
            samples,
            seed,
            arrows: !self.no_arrows,
            per_cell,
            shard,
            output: self.output.into(),
        };
        let opening = self.opening.into();
        dynavelo::perturb(
            &session.open(&self.result, &opening)?,
            &session.open_all(&self.observed, &opening)?,
            &job,
            session.monitor,
        )
    }
}

impl Compare {
    pub fn run(self, session: &Session) -> Result<(), Error> {
        let opening = self.opening.into();
        let sides = [
            session.open_all(&[self.first], &opening)?,
            session.open_all(&[self.second], &opening)?,
        ];
        dynavelo::compare([&sides[0], &sides[1]], &self.output.into(), session.monitor)
    }
}

impl Rescue {
    pub fn run(self, session: &Session) -> Result<(), Error> {
        let opening = self.opening.into();
        let open = |folders: &[PathBuf]| session.open_all(folders, &opening);
        let job = RescueJob { genes: self.genes, seed: self.seed, output: self.output.into() };
        dynavelo::rescue(
            [&open(&self.mutant)?, &open(&self.wild_type)?, &open(&self.double_mutant)?],
            &job,
            session.monitor,
        )
    }
}

impl Trajectory {
    pub fn run(self, session: &Session) -> Result<(), Error> {
        let Self { through, genes, terminal, points, draws, .. } = self;
        let course = self
            .onward
            .map_or(if self.past { Course::Past } else { Course::Whole }, Course::Onward);
        let generation = Generation { course, points, draws, seed: Seed(self.seed) };
        let job = TrajectoryJob {
            through,
            generation,
            genes,
            level: self.level.into(),
            paths: self.path,
            terminal,
            output: self.output.into(),
        };
        let opening = self.opening.into();
        let other = self.versus.map(|other| session.open(&other, &opening)).transpose()?;
        dynavelo::trajectory(
            &session.open(&self.result, &opening)?,
            other.as_ref(),
            &job,
            session.monitor,
        )
    }
}
