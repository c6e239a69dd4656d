//! The jobs that start from cells or from files.

use std::path::PathBuf;

use dynavelo::{Inputs, SampleFiles, Samples, TimePoints};
use dynavelo_study::Study;
use pyo3::prelude::*;

use crate::analyses::Stored;
use crate::call::{Call, failure, settings_of};
use crate::lent::Cells;
use crate::results::{Files, files_of};

#[derive(FromPyObject)]
pub struct Sample {
    name: Option<String>,
    genotype: Option<String>,
    rna: Cells,
    splicing: Option<Cells>,
    motifs: Option<Cells>,
    peaks: Option<Cells>,
    annotations: Option<PathBuf>,
}

#[derive(FromPyObject)]
pub enum SampleList {
    Sheet(PathBuf),
    Given(Vec<Sample>),
}

fn input(cells: Option<Cells>) -> Option<dynavelo::io::Input> {
    cells.map(|Cells(input)| input)
}

#[pyfunction]
pub fn prepare(py: Python, samples: SampleList, settings: &str, call: Call) -> PyResult<Files> {
    let files = |sample: Sample| SampleFiles {
        name: sample.name,
        genotype: sample.genotype,
        rna: sample.rna.0,
        splicing: input(sample.splicing),
        motifs: input(sample.motifs),
        peaks: input(sample.peaks),
        annotations: sample.annotations,
    };
    let samples = match samples {
        SampleList::Sheet(path) => Samples::from_sheet(&path).map_err(failure)?,
        SampleList::Given(samples) => {
            Samples { files: samples.into_iter().map(files).collect(), sheet: None }
        }
    };
    let settings = settings_of(settings)?;
    let shelf = call.run(py, |session| {
        dynavelo::prepare(&samples, &settings, &session.output, session.monitor)
    })?;
    files_of(py, &shelf)
}

#[pyfunction]
pub fn fit(
    py: Python,
    rna: Cells,
    motifs: Option<Cells>,
    settings: &str,
    call: Call,
) -> PyResult<Files> {
    let inputs = Inputs { rna: rna.0, motifs: input(motifs) };
    let settings = settings_of(settings)?;
    let shelf = call.run(py, |session| {
        dynavelo::fit(&inputs, &settings, &session.output, &session.compute()?, session.monitor)
    })?;
    files_of(py, &shelf)
}

#[pyfunction]
pub fn predict(
    py: Python,
    model: Stored,
    rna: Cells,
    motifs: Option<Cells>,
    settings: &str,
    call: Call,
) -> PyResult<Files> {
    let model = model.into();
    let inputs = Inputs { rna: rna.0, motifs: input(motifs) };
    let settings = settings_of(settings)?;
    let shelf = call.run(py, |session| {
        dynavelo::predict(
            &model,
            &inputs,
            &settings,
            &session.output,
            &session.compute()?,
            session.monitor,
        )
    })?;
    files_of(py, &shelf)
}

#[pyfunction]
pub fn forecast(
    py: Python,
    rna: Option<Cells>,
    earlier: Option<Cells>,
    later: Option<Cells>,
    settings: &str,
    call: Call,
) -> PyResult<Files> {
    let settings = settings_of(settings)?;
    let shelf = call.run(py, |session| {
        let time_points = TimePoints::new(input(earlier), input(later), input(rna))?;
        dynavelo::forecast(
            &time_points,
            &settings,
            &session.output,
            &session.compute()?,
            session.monitor,
        )
    })?;
    files_of(py, &shelf)
}

#[pyfunction]
pub fn report(py: Python, folder: PathBuf, settings: &str, call: Call) -> PyResult<()> {
    let settings = settings_of(settings)?;
    call.run(py, |session| dynavelo::report(&folder, &settings, call.force, session.monitor))?;
    Ok(())
}

/// Returns the folder of results.
#[pyfunction]
pub fn run_study(py: Python, file: PathBuf, call: Call) -> PyResult<PathBuf> {
    let mut study = Study::read(&file).map_err(failure)?;
    study.out = call.out.clone().unwrap_or(study.out);
    call.run_at(py, (&study.out).into(), |session| {
        study.run(call.force, &session.compute()?, session.monitor)
    })?;
    Ok(study.out)
}
