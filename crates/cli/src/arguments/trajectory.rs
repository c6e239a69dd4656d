use std::path::PathBuf;

use clap::Args;
use dynavelo::Error;
use dynavelo::settings::TrajectorySettings;
use dynavelo::trajectory::Generation;

use super::common::{LevelArguments, OpeningArguments, OutputArguments, TableArguments};
use crate::session::Session;

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Trajectory {
    /// A result folder
    #[arg(value_name = "DIR")]
    result: PathBuf,
    #[command(flatten)]
    output: OutputArguments,
    /// A cell to generate a trajectory through, or a cell type for a late one; may be repeated [default: each path's last type]
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    through: Vec<String>,
    /// Follow each cell onward for this much latent time, or back if negative [default: from time 0 to 1]
    #[arg(long, value_name = "TIME")]
    onward: Option<f32>,
    /// Follow each cell only from time 0 to its own
    #[arg(long, conflicts_with = "onward")]
    past: bool,
    /// Paths through each cell; 0 follows the model's own flow from the posterior mean
    #[arg(long, value_name = "N", default_value_t = Generation::default().draws)]
    draws: usize,
    /// Follow the model's own flow from posterior draws, in place of walks among the cells
    #[arg(long)]
    free: bool,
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
    #[arg(long, value_name = "TYPES", allow_hyphen_values = true)]
    path: Vec<String>,
    /// The terminal cell types, such as A,B; later analyses use them too [default: the tips of the lineages]
    #[arg(long, value_name = "TYPES", allow_hyphen_values = true)]
    terminal: Option<String>,
    /// Compare the trends with those of this other result
    #[arg(long, value_name = "DIR")]
    versus: Option<PathBuf>,
    #[command(flatten)]
    opening: OpeningArguments,
}

#[derive(Args)]
pub struct ActionPath {
    /// A result folder of `fit --method dynamo`
    #[arg(value_name = "DIR")]
    result: PathBuf,
    /// A cell, or a cell type for a typical one
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    from: String,
    /// Likewise
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    to: String,
    #[command(flatten)]
    output: TableArguments,
    #[command(flatten)]
    opening: OpeningArguments,
}

impl Trajectory {
    pub fn run(self, session: &Session) -> Result<(), Error> {
        let settings = TrajectorySettings {
            through: self.through,
            onward: self.onward,
            past: self.past,
            draws: self.draws,
            free: self.free,
            points: self.points,
            seed: self.seed,
            genes: self.genes,
            dose: self.level.dose,
            overexpress: self.level.overexpress,
            path: self.path,
            terminal: self.terminal,
        };
        let opening = self.opening.into();
        let analysis = session.open(&self.result, &opening)?;
        let other = self.versus.map(|other| session.open(&other, &opening)).transpose()?;
        dynavelo::trajectory(
            &analysis,
            other.as_ref(),
            &settings,
            &self.output.into(),
            session.monitor,
        )
    }
}

impl ActionPath {
    pub fn run(self, session: &Session) -> Result<(), Error> {
        let analysis = session.open(&self.result, &self.opening.into())?;
        dynavelo::least_action(
            &analysis,
            &self.from,
            &self.to,
            &self.output.into(),
            session.monitor,
        )
    }
}
