//! The `dynavelo` command, as a function. The Python package installs it too.

mod arguments;
mod session;
mod terminal;

use std::ffi::OsString;

use clap::Parser;
use dynavelo::Error;
use dynavelo::backend::Workers;
use dynavelo_study::StudyError;

use crate::arguments::Arguments;
use crate::session::Session;
use crate::terminal::{INTERRUPTED, Terminal, as_option, say};

/// Runs a command line, with the program's name first, at a terminal. Returns its exit status.
pub fn main(words: impl IntoIterator<Item = OsString>) -> u8 {
    let Err(error) = run(Arguments::parse_from(words)) else { return 0 };
    say(&format!("error: {}", error.explained(as_option)));
    match error {
        StudyError::Job(error) if error.is_cancelled() => INTERRUPTED,
        _ => 1,
    }
}

/// The terminal's monitor ends here, and so clears its bar before any error is shown.
fn run(Arguments { command, threads }: Arguments) -> Result<(), StudyError> {
    let threads = threads.map_or(0, usize::from);
    let workers = Workers::shared(threads).map_err(Error::from)?;
    workers.install(|| command.run(&Session { threads, monitor: &Terminal::new() }))
}
