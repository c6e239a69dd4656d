//! RNAForecaster, from inputs to a result.

mod time_points;

use std::time::Instant;

use burn::tensor::backend::Backend;
use dynavelo_anchors::Anchors;
use dynavelo_backend::Compute;
use dynavelo_core::monitor::{Monitor, Silent};
use dynavelo_core::names::Genes;
use dynavelo_core::tables::{RegulationRow, Row};
use dynavelo_forecast::{Clamp, Course, Forecaster, Forecasts};
use dynavelo_io::{AnnDataWriter, Opened, Outlet, Output, read_selection, sha256};
use dynavelo_train::Progress;

pub use self::time_points::TimePoints;
use crate::any_model::AnyModel;
use crate::record::{MODEL, RNA};
use crate::results::{Extras, FORECAST, Results, note_written, timed_columns};
use crate::settings::{ForecastSettings, PredictSettings};
use crate::{Error, FileRecord};

/// Trains a forecaster, and writes a result with its forecasts.
pub fn forecast<B: Backend>(
    time_points: &TimePoints,
    settings: &ForecastSettings,
    output: &Output,
    compute: &Compute<B>,
    monitor: &dyn Monitor,
) -> Result<(), Error> {
    let steps = time_points.steps(settings)?;
    let mut results = Results::open(output)?;
    results.outlet.protect(time_points.paths().chain(settings.gene_names.as_deref()));
    for name in [RNA, MODEL, FORECAST] {
        results.outlet.check_replaceable(name)?;
    }
    let (pairs, start) = time_points.read(settings, &results.outlet.scratch(), monitor)?;
    let loaded =
        Opened { rna: start, motifs: None }.load(None, settings.label.as_deref(), &Silent)?;
    let data = &loaded.data;
    let course = course(steps, settings, pairs.genes())?;
    let knockouts = match &settings.regulators {
        Some(genes) => {
            read_selection(genes)?.combinations(&loaded.annotations().features(data)?)?
        }
        None => Vec::new(),
    };
    results
        .outlet
        .check_room(4.0 * (steps + 4) as f64 * (data.cells() * data.features()) as f64)?;

    let began = Instant::now();
    let training = settings.training(data.features());
    let (model, histories) = Forecaster::train(&pairs, &training, compute, monitor)?;
    monitor.note(format!("Trained in {:.3} s.", began.elapsed().as_secs_f64()));
    write_forecasts(
        Forecasts { model: &model, data, course: &course },
        &knockouts,
        &mut results.outlet,
        monitor,
    )?;

    let columns = timed_columns(&Anchors::of_model(&model, data)?);
    let extras = Extras { columns, ..Default::default() };
    let prediction = PredictSettings { seed: settings.seed, ..Default::default() };
    let mut run = results.add_predictions(
        &AnyModel::Forecaster(model),
        &loaded,
        &prediction,
        extras,
        compute,
        monitor,
    )?;
    results.add_history(Vec::new(), histories.iter())?;
    let error = histories.iter().map(lowest_validation_loss).sum::<f64>() / histories.len() as f64;
    let no_change = pairs.no_change_error();
    let record = |path: &std::path::Path| FileRecord {
        path: path.to_string_lossy().into(),
        modality: None,
        sha256: sha256(path).ok(),
    };
    run.command = "forecast".into();
    run.method = Some(dynavelo_forecast::KIND.into());
    run.settings = serde_json::json!(training);
    run.steps = Some(steps);
    run.clamps = settings.clamp.clone().into_iter().collect();
    run.inputs = time_points.paths().map(record).collect();
    run.quality.validation_mse = Some(error);
    run.quality.no_change_mse = Some(no_change);
    results.commit(run, &[])?;
    monitor.note(format!(
        "The held-out squared error is {error:.4}, against {no_change:.4} if nothing changed."
    ));
    note_written(output, monitor);
    Ok(())
}

fn course(steps: usize, settings: &ForecastSettings, genes: &[String]) -> Result<Course, Error> {
    let genes = Genes { names: genes.into(), ids: None };
    let mut clamps = Vec::new();
    for (gene, level) in &settings.clamp {
        clamps.push(Clamp { gene: genes.find(gene)?, level: *level });
    }
    Ok(Course::new(steps, clamps)?)
}

fn write_forecasts<B: Backend>(
    forecasts: Forecasts<B>,
    knockouts: &[Vec<usize>],
    outlet: &mut Outlet,
    monitor: &dyn Monitor,
) -> Result<(), Error> {
    monitor.stage("Forecasting")?;
    let genes = forecasts.model.genes();
    let data = forecasts.data;
    let mut file =
        AnnDataWriter::create(outlet.stage(FORECAST)?, data.rna().matrix().cells(), genes)?;
    let mut layers = vec![file.rows("X", genes.len())?];
    for step in 1..=forecasts.course.steps() {
        layers.push(file.rows(&format!("layers/step_{step}"), genes.len())?);
    }
    let variances = forecasts.stream(monitor, |cells, states| {
        for (layer, state) in layers.iter().zip(states) {
            layer.write(cells, state.view())?;
        }
        Ok::<_, Error>(())
    })?;
    drop(layers);
    file.finish()?;
    outlet.write_table(variances)?;
    if !knockouts.is_empty() {
        let mut table = outlet.table(RegulationRow::SCHEMA)?;
        forecasts.regulation(knockouts, monitor, |rows| Ok::<_, Error>(table.rows(rows)?))?;
        table.finish()?;
    }
    Ok(())
}

fn lowest_validation_loss(progress: &Progress) -> f64 {
    progress.epochs.iter().map(|epoch| epoch.validation.total).fold(f64::MAX, f64::min)
}
