//! The `dynavelo` command, as a function. The Python package runs it too.

mod arguments;
mod demo;
mod study;
mod terminal;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use arguments::fit::MethodName;
use arguments::{Arguments, Command};
use clap::Parser;
use dynavelo::backend::{Compute, DefaultBackend};
use dynavelo::{Analysis, Error, Monitor, Opening};

/// What shells report for a program that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

/// A command line that has been understood.
pub struct Invocation(Arguments);

/// Runs a command line, with the program's name first, at a terminal. Returns its exit status.
pub fn main(words: impl IntoIterator<Item = OsString>) -> u8 {
    let invocation = Invocation(Arguments::parse_from(words));
    // The monitor ends here, and clears its bar before any error is shown.
    let result = invocation.run(terminal::monitor);
    let Err(error) = result else { return 0 };
    terminal::say(&format!("error: {error}"));
    if matches!(error, Error::Interrupted { .. }) { INTERRUPTED } else { 1 }
}

impl Invocation {
    /// From a command line, with the program's name first.
    pub fn parse(words: impl IntoIterator<Item = OsString>) -> Result<Self, clap::Error> {
        Arguments::try_parse_from(words).map(Self)
    }

    /// Runs the job on threads of its own, and reports to a monitor that is made there.
    pub fn run(self, monitor: impl FnOnce() -> Monitor + Send) -> Result<(), Error> {
        let Arguments { command, threads } = self.0;
        let threads = threads.map_or(0, usize::from);
        dynavelo::backend::Workers::shared(threads)?
            .install(|| Session { threads, monitor: &monitor() }.run(command))
    }
}

struct Session<'a> {
    /// Zero for one per core.
    threads: usize,
    monitor: &'a Monitor,
}

impl Session<'_> {
    fn run(&self, command: Command) -> Result<(), Error> {
        let monitor = self.monitor;
        match command {
            Command::Demo(output) => demo::run(self, &output.into()),
            Command::Run(arguments) => study::run(self, &arguments),
            Command::Report(arguments) => dynavelo::report(&arguments.into(), monitor),
            Command::Merge(arguments) => {
                dynavelo::merge(&arguments.shards, &arguments.output.into(), monitor)
            }
            Command::Prepare(arguments) => dynavelo::prepare(&arguments.job()?, monitor),
            Command::Fit(arguments) => match arguments.method {
                MethodName::Dynavelo => dynavelo::fit(&arguments.job()?, &self.compute()?, monitor),
                MethodName::Dynamo => {
                    dynavelo::fit_dynamo(&arguments.job()?, &self.compute()?, monitor)
                }
            },
            Command::Forecast(arguments) => {
                dynavelo::forecast(&arguments.job()?, &self.compute()?, monitor)
            }
            Command::Path(arguments) => arguments.run(self),
            Command::Predict(arguments) => {
                dynavelo::predict(&arguments.into(), &self.compute()?, monitor)
            }
            Command::Grn(arguments) => arguments.run(self),
            Command::Edges(arguments) => arguments.run(self),
            Command::Perturb(arguments) => arguments.run(self),
            Command::Compare(arguments) => arguments.run(self),
            Command::Rescue(arguments) => arguments.run(self),
            Command::Trajectory(arguments) => arguments.run(self),
            Command::Simulate(arguments) => dynavelo::simulate(
                &arguments.settings(),
                !arguments.counts_only,
                &arguments.output.into(),
                monitor,
            ),
        }
    }

    /// Only the jobs that run a model ask for it, so the others need no GPU.
    fn compute(&self) -> Result<Compute<DefaultBackend>, Error> {
        Ok(Compute::for_default_backend(self.threads.try_into().ok())?)
    }

    fn open(&self, folder: &Path, opening: &Opening) -> Result<Analysis, Error> {
        Analysis::open(folder, opening, &self.compute()?, self.monitor)
    }

    /// An entry that is not itself a folder may be several, with commas between them.
    fn open_all(&self, folders: &[PathBuf], opening: &Opening) -> Result<Vec<Analysis>, Error> {
        let split = |folder: &PathBuf| match folder.to_str().filter(|_| !folder.exists()) {
            Some(list) => list.split(',').map(|folder| PathBuf::from(folder.trim())).collect(),
            None => vec![folder.clone()],
        };
        folders.iter().flat_map(split).map(|folder| self.open(&folder, opening)).collect()
    }
}
