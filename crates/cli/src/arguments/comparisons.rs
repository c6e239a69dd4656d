use std::path::PathBuf;

use clap::Args;
use dynavelo::Error;
use dynavelo::perturb::Genotypes;
use dynavelo::settings::RescueSettings;

use super::common::{OpeningArguments, TableArguments};
use crate::session::Session;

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
    /// Fixes the random part of the ranges
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    output: TableArguments,
    #[command(flatten)]
    opening: OpeningArguments,
}

impl Compare {
    pub fn run(self, session: &Session) -> Result<(), Error> {
        let opening = self.opening.into();
        let first = session.open_all(&[self.first], &opening)?;
        let second = session.open_all(&[self.second], &opening)?;
        dynavelo::compare(&first, &second, &self.output.into(), session.monitor)
    }
}

impl Rescue {
    pub fn run(self, session: &Session) -> Result<(), Error> {
        let opening = self.opening.into();
        let mutants = session.open_all(&self.mutant, &opening)?;
        let wild_types = session.open_all(&self.wild_type, &opening)?;
        let double_mutants = session.open_all(&self.double_mutant, &opening)?;
        let samples = Genotypes { mutant: &mutants[..], wild_type: &wild_types[..] };
        let settings = RescueSettings { genes: self.genes, seed: self.seed };
        dynavelo::rescue(samples, &double_mutants, &settings, &self.output.into(), session.monitor)
    }
}
