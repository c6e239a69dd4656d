//! Running a job without the GIL, with its progress shown and Ctrl-C heard.

use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use dynavelo::backend::{Compute, DefaultBackend, Workers};
use dynavelo::core::monitor::{Event, Monitor};
use dynavelo::io::{Location, Shelf};
use dynavelo::{Error, Output};
use dynavelo_study::StudyError;
use pyo3::exceptions::{PyException, PyTypeError};
use pyo3::prelude::*;
use serde::de::DeserializeOwned;

pyo3::create_exception!(
    dynavelo,
    DynaveloError,
    PyException,
    "A job failed. The message names the cause and a remedy."
);

const BETWEEN_SIGNAL_CHECKS: Duration = Duration::from_millis(50);
const LONGEST_SILENCE_SECONDS: u64 = 3;

/// The arguments that every job has.
#[derive(FromPyObject)]
pub struct Call {
    /// Without it, the results stay in memory.
    pub out: Option<PathBuf>,
    pub force: bool,
    threads: Option<usize>,
    /// Gets each line of progress, and whether it is a note that should stay.
    show: Py<PyAny>,
}

/// What a job runs with.
pub struct Session<'a> {
    pub output: Output,
    pub monitor: &'a dyn Monitor,
    threads: usize,
}

struct Relay<'a> {
    events: Sender<Event>,
    stop: &'a AtomicBool,
}

impl Monitor for Relay<'_> {
    fn report(&self, event: Event) {
        _ = self.events.send(event);
    }

    fn is_cancelled(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }
}

impl Session<'_> {
    pub fn compute(&self) -> Result<Compute<DefaultBackend>, Error> {
        Ok(Compute::for_default_backend(self.threads.try_into().ok())?)
    }
}

impl Call {
    /// Runs a job that writes to the session's output, and returns what it left in memory.
    pub fn run(
        &self,
        py: Python,
        job: impl FnOnce(&Session) -> Result<(), Error> + Send,
    ) -> PyResult<Shelf> {
        let shelf = Shelf::default();
        let location = self.out.as_ref().map_or(Location::Memory(shelf.clone()), Location::from);
        self.run_at(py, location, |session| Ok(job(session)?))?;
        Ok(shelf)
    }

    pub fn run_at<T: Send>(
        &self,
        py: Python,
        location: Location,
        job: impl FnOnce(&Session) -> Result<T, StudyError> + Send,
    ) -> PyResult<T> {
        let threads = self.threads.unwrap_or(0);
        let workers = Workers::shared(threads).map_err(|error| failure(Error::from(error)))?;
        let output = Output { location, force: self.force };
        let stop = &AtomicBool::new(false);
        let (events, received) = mpsc::channel();
        std::thread::scope(|scope| {
            let running = scope.spawn(move || {
                let monitor = &Relay { events, stop };
                workers.install(|| job(&Session { output, monitor, threads }))
            });
            let listened = self.listen(py, received);
            stop.store(listened.is_err(), Ordering::Relaxed);
            let outcome = py.detach(|| running.join());
            listened?;
            outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic)).map_err(failure)
        })
    }

    /// Until the job ends, or Python raises an exception.
    fn listen(&self, py: Python, events: Receiver<Event>) -> PyResult<()> {
        let events = Mutex::new(events);
        let next = || {
            events.lock().expect("only this thread takes it").recv_timeout(BETWEEN_SIGNAL_CHECKS)
        };
        let mut stage = String::new();
        let mut heard = Instant::now();
        let mut seconds_shown = 0;
        loop {
            match py.detach(next) {
                Ok(event) => {
                    let (text, stays) = line_of(event);
                    self.show.call1(py, (&text, stays))?;
                    if !stays {
                        stage = text;
                    }
                    heard = Instant::now();
                    seconds_shown = 0;
                }
                Err(RecvTimeoutError::Timeout) => {
                    let seconds = heard.elapsed().as_secs();
                    if seconds >= seconds_shown + LONGEST_SILENCE_SECONDS {
                        self.show.call1(py, (format!("{stage} ({seconds} s)"), false))?;
                        seconds_shown = seconds;
                    }
                }
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
            py.check_signals()?;
        }
    }
}

/// The text, and whether it should stay.
fn line_of(event: Event) -> (String, bool) {
    match event {
        Event::Note { text, advice: Some(advice) } => {
            (format!("{text} {}.", advice.spelt(as_argument)), true)
        }
        Event::Note { text, advice: None } => (text, true),
        Event::Stage(stage) => (stage.into(), false),
        Event::Progress { stage, done, total, detail } => {
            (format!("{stage} {done}/{total} {detail}"), false)
        }
    }
}

fn as_argument(setting: &str) -> String {
    format!("`{setting}`")
}

pub fn failure(error: impl Into<StudyError>) -> PyErr {
    DynaveloError::new_err(error.into().explained(as_argument))
}

/// A job's settings from the JSON of its keyword arguments.
pub fn settings_of<S: DeserializeOwned>(json: &str) -> PyResult<S> {
    let refuse = |problem: String| PyTypeError::new_err(problem);
    let arguments: serde_json::Value =
        serde_json::from_str(json).map_err(|error| refuse(error.to_string()))?;
    serde_path_to_error::deserialize(arguments).map_err(|error| refuse(format!("argument {error}")))
}
