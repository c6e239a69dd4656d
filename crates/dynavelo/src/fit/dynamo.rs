//! A fit of Dynamo's vector field.

use burn::tensor::backend::Backend;
use dynavelo_backend::Compute;
use dynavelo_core::monitor::Monitor;
use dynavelo_core::random::Seed;
use dynavelo_vectorfield::Guided;

use super::cells::GuidedCells;
use crate::any_model::AnyModel;
use crate::results::{Extras, Results, timed_columns};
use crate::settings::FitSettings;
use crate::{Error, RunRecord};

pub(super) fn fit<B: Backend>(
    mut cells: GuidedCells,
    settings: &FitSettings,
    results: &mut Results,
    compute: &Compute<B>,
    monitor: &dyn Monitor,
) -> Result<RunRecord, Error> {
    let anchors = cells.anchors(monitor)?;
    monitor.stage("Fitting the field")?;
    let data = &cells.loaded.data;
    let Guided { model, speed } =
        Guided::<B>::fit(data, cells.guide.cue(), &anchors, Seed(settings.seed), &compute.device)?;
    let own_settings =
        serde_json::json!({ "control_points": model.centre_cells.len(), "speed": speed });

    let extras = Extras {
        columns: timed_columns(&anchors),
        anchors: Some(&anchors),
        transitions: &cells.guidance.transitions,
        completion: cells.completion.take(),
    };
    let model = AnyModel::Dynamo(model);
    let mut run = results.add_predictions(
        &model,
        &cells.loaded,
        &settings.prediction(),
        extras,
        compute,
        monitor,
    )?;
    run.method = Some("dynamo".into());
    run.settings = own_settings;
    Ok(cells.into_record(run, Some(&anchors)))
}
