use std::path::PathBuf;

use clap::Args;
use dynavelo::Error;
use dynavelo::settings::ReportSettings;
use dynavelo_study::{Study, StudyError};

use super::common::OutputArguments;
use crate::session::Session;

#[derive(Args)]
pub struct Demo {
    #[command(flatten)]
    output: OutputArguments,
}

#[derive(Args)]
pub struct Run {
    /// The study
    #[arg(value_name = "FILE.toml")]
    file: PathBuf,
    /// The folder to write [default: the study's `out`, or else `results` beside the file]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Redo every step, and replace files that no earlier run of a study wrote
    #[arg(long)]
    force: bool,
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

impl Demo {
    pub fn run(self, session: &Session) -> Result<(), StudyError> {
        dynavelo_study::demo(
            &self.output.out,
            self.output.force,
            &session.compute()?,
            session.monitor,
        )
    }
}

impl Run {
    pub fn run(self, session: &Session) -> Result<(), StudyError> {
        let mut study = Study::read(&self.file)?;
        study.out = self.out.unwrap_or(study.out);
        study.run(self.force, &session.compute()?, session.monitor)
    }
}

impl Report {
    pub fn run(self, session: &Session) -> Result<(), Error> {
        dynavelo::report(
            &self.folder,
            &ReportSettings { genes: self.genes },
            self.force,
            session.monitor,
        )
    }
}
