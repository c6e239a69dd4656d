//! The command line, and how it becomes jobs.

mod common;
mod comparisons;
mod fit;
mod forecast;
mod networks;
mod perturb;
mod prepare;
mod simulate;
mod study;
mod trajectory;

use clap::{Parser, Subcommand, value_parser};
use dynavelo_study::StudyError;

use crate::session::Session;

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
    Demo(study::Demo),
    /// Run a whole study from a TOML file; a second run redoes only what changed
    Run(study::Run),
    /// Turn count matrices into input for fit
    Prepare(Box<prepare::Prepare>),
    /// Train a model, and write its velocities and latent times for the same cells
    Fit(Box<fit::Fit>),
    /// Apply a trained model to cells
    Predict(fit::Predict),
    /// Write gene regulatory networks, by cell type or by latent time
    Grn(Box<networks::Grn>),
    /// Write chosen edges in each cell and along latent time
    Edges(networks::Edges),
    /// Predict the effects of knock-outs, knock-downs and overexpression
    Perturb(Box<perturb::Perturb>),
    /// Test which velocities differ between two samples or groups of animals
    Compare(comparisons::Compare),
    /// Rank the knock-outs that would take a mutant back to wild type
    Rescue(comparisons::Rescue),
    /// Write fates, trends, driver TFs and generated trajectories
    Trajectory(Box<trajectory::Trajectory>),
    /// Find Dynamo's least action path between two states
    Path(trajectory::ActionPath),
    /// Train RNAForecaster on two time points of the same cells, and forecast them
    Forecast(Box<forecast::Forecast>),
    /// Write figures and one HTML page of all that a folder holds
    Report(study::Report),
    /// Join the shards of a screen
    Merge(perturb::Merge),
    /// Write a simulated multiome with its true velocities, times and network
    Simulate(simulate::Simulate),
}

impl Command {
    pub fn run(self, session: &Session) -> Result<(), StudyError> {
        match self {
            Self::Demo(command) => command.run(session)?,
            Self::Run(command) => command.run(session)?,
            Self::Prepare(command) => command.run(session)?,
            Self::Fit(command) => command.run(session)?,
            Self::Predict(command) => command.run(session)?,
            Self::Grn(command) => command.run(session)?,
            Self::Edges(command) => command.run(session)?,
            Self::Perturb(command) => command.run(session)?,
            Self::Compare(command) => command.run(session)?,
            Self::Rescue(command) => command.run(session)?,
            Self::Trajectory(command) => command.run(session)?,
            Self::Path(command) => command.run(session)?,
            Self::Forecast(command) => command.run(session)?,
            Self::Report(command) => command.run(session)?,
            Self::Merge(command) => command.run(session)?,
            Self::Simulate(command) => command.run(session)?,
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;
    use dynavelo::settings::*;
    use serde_json::json;

    use super::*;

    /// So a study and Python, which have the settings' names and defaults, agree with the command.
    #[test]
    fn every_setting_is_an_option_with_the_same_default() {
        let jobs = [
            ("prepare", json!(PrepareSettings::default())),
            ("fit", json!(FitSettings::default())),
            ("predict", json!(PredictSettings::default())),
            ("forecast", json!(ForecastSettings::default())),
            ("grn", json!(GrnSettings::default())),
            ("grn", json!(Opening::default())),
            ("edges", json!(EdgesSettings::default())),
            ("perturb", json!(PerturbSettings::default())),
            ("rescue", json!(RescueSettings::default())),
            ("trajectory", json!(TrajectorySettings::default())),
            ("report", json!(ReportSettings::default())),
        ];
        let program = Arguments::command();
        for (job, settings) in jobs {
            let command = program.find_subcommand(job).unwrap();
            for (name, default) in settings.as_object().unwrap() {
                let option = command.get_arguments().find(|option| option.get_id() == name);
                let option = option.unwrap_or_else(|| panic!("{job} has no option for {name}"));
                let Some(own) = option.get_default_values().first() else { continue };
                let own = own.to_str().unwrap();
                match default.as_f64() {
                    Some(number) => assert_eq!(own.parse(), Ok(number as f32), "{job} {name}"),
                    None => assert_eq!(default, own, "{job} {name}"),
                }
            }
        }
    }
}
