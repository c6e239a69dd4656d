//! Runs the command's jobs within Python.

use std::ffi::OsString;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use dynavelo::{Event, Monitor};
use dynavelo_cli::Invocation;
use pyo3::exceptions::{PyException, PyTypeError};
use pyo3::prelude::*;

pyo3::create_exception!(
    dynavelo,
    DynaveloError,
    PyException,
    "A job failed. The message names the cause and a remedy."
);

const BETWEEN_SIGNAL_CHECKS: Duration = Duration::from_millis(50);

/// Runs a command line without the GIL. `show` gets each line of progress, and whether it is a note that should stay.
#[pyfunction]
fn run(py: Python<'_>, words: Vec<OsString>, show: Bound<'_, PyAny>) -> PyResult<()> {
    let invocation = Invocation::parse(["dynavelo".into()].into_iter().chain(words));
    let invocation = invocation.map_err(|error| {
        PyTypeError::new_err(
            error.to_string().split("\nUsage").next().unwrap_or_default().trim().to_string(),
        )
    })?;
    let (stop, (sender, events)) = (Arc::new(AtomicBool::new(false)), mpsc::channel());
    let monitor = {
        let stop = stop.clone();
        move || Monitor { listener: Some(Box::new(move |event| _ = sender.send(event))), stop }
    };
    let (job, events) = (std::thread::spawn(move || invocation.run(monitor)), Mutex::new(events));
    let listen = || loop {
        match py.detach(|| {
            events.lock().expect("only this thread takes it").recv_timeout(BETWEEN_SIGNAL_CHECKS)
        }) {
            Ok(Event::Note(text)) => _ = show.call1((text, true))?,
            Ok(Event::Stage(stage)) => _ = show.call1((stage, false))?,
            Ok(Event::Progress { stage, done, total, detail }) => {
                _ = show.call1((format!("{stage} {done}/{total} {detail}"), false))?
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Ok::<_, PyErr>(()),
        }
        py.check_signals()?;
    };
    let listened = listen();
    stop.store(listened.is_err(), Ordering::Relaxed);
    let result = py.detach(|| job.join());
    listened?;
    result
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        .map_err(|error| DynaveloError::new_err(error.to_string()))
}

/// The `dynavelo` command.
#[pyfunction]
fn main(py: Python<'_>) -> PyResult<u8> {
    let words: Vec<OsString> = py.import("sys")?.getattr("argv")?.extract()?;
    Ok(py.detach(|| dynavelo_cli::main(words)))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{DynaveloError, main, run};
}
