//! The jobs on results.

use std::collections::BTreeMap;
use std::path::PathBuf;

use dynavelo::core::dynamics::joined;
use dynavelo::core::names::match_features;
use dynavelo::core::ndarray::Axis;
use dynavelo::io::{Input, Item, Location, Shelf};
use dynavelo::perturb::Genotypes;
use dynavelo::settings::Opening;
use dynavelo::{Analysis, Error};
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::call::{Call, Session, settings_of};
use crate::lent::Cells;
use crate::results::{Files, files_of};

/// A result: its folder, or its files by name.
#[derive(FromPyObject)]
pub enum Stored {
    Folder(PathBuf),
    Held(BTreeMap<String, Held>),
}

#[derive(FromPyObject)]
pub enum Held {
    Bytes(PyBackedBytes),
    Cells(Cells),
}

impl From<Stored> for Location {
    fn from(stored: Stored) -> Self {
        let files = match stored {
            Stored::Folder(path) => return path.into(),
            Stored::Held(files) => files,
        };
        let shelf = Shelf::default();
        for (name, held) in files {
            match held {
                Held::Bytes(bytes) => shelf.put(&name, Item::Bytes(bytes.to_vec())),
                Held::Cells(Cells(Input::Memory { file, .. })) => {
                    shelf.put(&name, Item::Cells(file))
                }
                Held::Cells(Cells(Input::File(_))) => {}
            }
        }
        Self::Memory(shelf)
    }
}

struct Job<'a> {
    session: &'a Session<'a>,
    opening: Opening,
}

impl Job<'_> {
    fn open(&self, result: Stored) -> Result<Analysis, Error> {
        Analysis::open(result, &self.opening, &self.session.compute()?, self.session.monitor)
    }

    fn open_all(&self, results: impl IntoIterator<Item = Stored>) -> Result<Vec<Analysis>, Error> {
        results.into_iter().map(|result| self.open(result)).collect()
    }
}

fn analyse(
    py: Python,
    opening: &str,
    call: &Call,
    work: impl FnOnce(Job) -> Result<(), Error> + Send,
) -> PyResult<Files> {
    let opening = settings_of(opening)?;
    files_of(py, &call.run(py, |session| work(Job { session, opening }))?)
}

#[pyfunction]
pub fn networks(
    py: Python,
    result: Stored,
    informants: Vec<Stored>,
    versus: Option<Stored>,
    settings: &str,
    opening: &str,
    call: Call,
) -> PyResult<Files> {
    let settings = settings_of(settings)?;
    analyse(py, opening, &call, |job| {
        let analysis = job.open(result)?.informed_by(job.open_all(informants)?);
        match versus {
            Some(other) => dynavelo::grn_changes(
                &analysis,
                &job.open(other)?,
                &settings,
                &job.session.output,
                job.session.monitor,
            ),
            None => dynavelo::grn(&analysis, &settings, &job.session.output, job.session.monitor),
        }
    })
}

#[pyfunction]
pub fn edges(
    py: Python,
    result: Stored,
    settings: &str,
    opening: &str,
    call: Call,
) -> PyResult<Files> {
    let settings = settings_of(settings)?;
    analyse(py, opening, &call, |job| {
        dynavelo::edges(&job.open(result)?, &settings, &job.session.output, job.session.monitor)
    })
}

#[pyfunction]
pub fn perturb(
    py: Python,
    result: Stored,
    informants: Vec<Stored>,
    observed: Vec<Stored>,
    settings: &str,
    opening: &str,
    call: Call,
) -> PyResult<Files> {
    let settings = settings_of(settings)?;
    analyse(py, opening, &call, |job| {
        let analysis = job.open(result)?.informed_by(job.open_all(informants)?);
        let observed = job.open_all(observed)?;
        dynavelo::perturb(&analysis, &observed, &settings, &job.session.output, job.session.monitor)
    })
}

#[pyfunction]
pub fn trajectories(
    py: Python,
    result: Stored,
    versus: Option<Stored>,
    settings: &str,
    opening: &str,
    call: Call,
) -> PyResult<Files> {
    let settings = settings_of(settings)?;
    analyse(py, opening, &call, |job| {
        let analysis = job.open(result)?;
        let others = job.open_all(versus)?;
        dynavelo::trajectory(
            &analysis,
            others.first(),
            &settings,
            &job.session.output,
            job.session.monitor,
        )
    })
}

#[pyfunction]
pub fn least_action(
    py: Python,
    result: Stored,
    start: &str,
    end: &str,
    opening: &str,
    call: Call,
) -> PyResult<Files> {
    analyse(py, opening, &call, |job| {
        dynavelo::least_action(
            &job.open(result)?,
            start,
            end,
            &job.session.output,
            job.session.monitor,
        )
    })
}

#[pyfunction]
pub fn compare(
    py: Python,
    first: Vec<Stored>,
    second: Vec<Stored>,
    opening: &str,
    call: Call,
) -> PyResult<Files> {
    analyse(py, opening, &call, |job| {
        dynavelo::compare(
            &job.open_all(first)?,
            &job.open_all(second)?,
            &job.session.output,
            job.session.monitor,
        )
    })
}

#[pyfunction]
pub fn rescue(
    py: Python,
    mutants: Vec<Stored>,
    wild_types: Vec<Stored>,
    double_mutants: Vec<Stored>,
    settings: &str,
    opening: &str,
    call: Call,
) -> PyResult<Files> {
    let settings = settings_of(settings)?;
    analyse(py, opening, &call, |job| {
        let samples = Genotypes {
            mutant: &job.open_all(mutants)?[..],
            wild_type: &job.open_all(wild_types)?[..],
        };
        let double_mutants = job.open_all(double_mutants)?;
        dynavelo::rescue(
            samples,
            &double_mutants,
            &settings,
            &job.session.output,
            job.session.monitor,
        )
    })
}

/// The model's features, and their velocities at `states`, whose columns have these `names`.
#[pyfunction]
pub fn velocities<'py>(
    py: Python<'py>,
    result: Stored,
    names: Vec<String>,
    states: PyReadonlyArray2<f32>,
    call: Call,
) -> PyResult<(Vec<String>, Bound<'py, PyArray2<f32>>)> {
    let states = states.as_array().to_owned();
    let observe = |job: Job| -> Result<_, Error> {
        let analysis = job.open(result)?;
        let features = analysis.fitted().features();
        let labels: Vec<String> =
            (0..features.count()).map(|feature| features.label(feature)).collect();
        let mut inputs = Vec::new();
        for (kind, own) in features.kinds() {
            let columns = match_features(kind, &labels[own], &names)?;
            inputs.push(states.select(Axis(1), &columns).as_standard_layout().into_owned());
        }
        Ok((labels, joined(&analysis.fitted().model().observe(&inputs)?.velocities)))
    };
    let nowhere = Location::Memory(Shelf::default());
    let (labels, found) = call.run_at(py, nowhere, |session| {
        Ok(observe(Job { session, opening: Opening::default() })?)
    })?;
    Ok((labels, found.into_pyarray(py)))
}
