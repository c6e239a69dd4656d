//! The `dynavelo` command.

mod arguments;
mod terminal;

use std::process::ExitCode;

use arguments::{Arguments, Command};
use clap::Parser;
use dynavelo::backend::Compute;
use dynavelo::{Error, Monitor};

/// What shells report for a program that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    // The monitor ends here, and clears its bar before any error is shown.
    let result = run(arguments, &terminal::monitor());
    let Err(error) = result else { return ExitCode::SUCCESS };
    terminal::say(&format!("error: {error}"));
    match error.downcast_ref() {
        Some(Error::Interrupted { .. }) => INTERRUPTED.into(),
        _ => ExitCode::FAILURE,
    }
}

fn run(
    Arguments { command, threads }: Arguments,
    monitor: &Monitor,
) -> Result<(), Box<dyn std::error::Error>> {
    rayon::ThreadPoolBuilder::new().num_threads(threads.map_or(0, usize::from)).build_global()?;
    let compute = || {
        Compute::for_default_backend(
            threads.and_then(|threads| usize::from(threads).try_into().ok()),
        )
    };
    match command {
        Command::Prepare(arguments) => dynavelo::prepare(&arguments.job()?, monitor)?,
        Command::Fit(arguments) => dynavelo::fit(&arguments.job()?, &compute()?, monitor)?,
        Command::Predict(arguments) => dynavelo::predict(&arguments.into(), &compute()?, monitor)?,
        Command::Simulate(arguments) => dynavelo::simulate(
            &arguments.settings(),
            !arguments.counts_only,
            &arguments.output.into(),
            monitor,
        )?,
    }
    Ok(())
}
