//! A fit, step by step: load, guide, anchors, train, predict, write.

mod cells;
mod checkpoints;
mod dynamo;
mod dynavelo;

use burn::tensor::backend::Backend;
use dynavelo_backend::Compute;
use dynavelo_core::monitor::Monitor;
use dynavelo_io::Output;
use dynavelo_model::ModelError;

use self::cells::GuidedCells;
use self::checkpoints::{CHECKPOINT, checkpoint_path};
use crate::results::{Results, note_written};
use crate::settings::{FitMethod, FitSettings};
use crate::{Error, Inputs, SettingsError};

/// Trains a model, predicts its cells and writes a result.
///
/// Until then a folder holds only a checkpoint, which an interruption or a kill leaves behind.
pub fn fit<B: Backend>(
    inputs: &Inputs,
    settings: &FitSettings,
    output: &Output,
    compute: &Compute<B>,
    monitor: &dyn Monitor,
) -> Result<(), Error> {
    settings.check()?;
    settings.plan(0).check().map_err(ModelError::from)?;
    if settings.method == FitMethod::Dynamo && inputs.motifs.is_some() {
        return Err(SettingsError::NotForDynamo { given: "motifs" }.into());
    }
    let mut results = Results::open(output)?;
    let checkpoint = checkpoint_path(inputs, settings, output)?;

    let cells = GuidedCells::load(inputs, settings, &results.outlet.scratch(), monitor)?;
    results.protect_inputs(&cells.loaded, cells.completion.is_some())?;
    results.check_room(&cells.loaded, &settings.prediction())?;
    match settings.method {
        FitMethod::Dynamo => {
            let run = dynamo::fit(cells, settings, &mut results, compute, monitor)?;
            results.commit(run, &[])?;
        }
        FitMethod::Dynavelo => {
            let run = dynavelo::fit(cells, settings, checkpoint, &mut results, compute, monitor)?;
            let Some(run) = run else { return Ok(()) };
            results.commit(run, &[CHECKPOINT])?;
        }
    }
    note_written(output, monitor);
    Ok(())
}
