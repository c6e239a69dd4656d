//! RNAForecaster, from files to a result folder.

mod inputs;
mod outputs;

use std::path::PathBuf;

use burn::tensor::backend::Backend;
use dynavelo_anchors::{Anchors, Cue, Hints};
use dynavelo_backend::Compute;
use dynavelo_core::dynamics::Dynamics;
use dynavelo_core::names::Genes;
use dynavelo_core::{Guide, Multiome};
use dynavelo_forecast::{Clamp, ForecastError, ForecastSettings, Forecaster};
use dynavelo_io::{Axis, Source};
use dynavelo_model::Sampling;
use dynavelo_train::Progress;
use serde_json::json;

use crate::any_model::AnyModel;
use crate::fit::write_history;
use crate::guidance::timed_columns;
use crate::results::{DATA, FORECASTS, Results, TRAINING, Wanted};
use crate::{Error, Loaded, Monitor, Output};

const MOST_STEPS: usize = 1000;

/// Where the two time points of each cell come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TimePoints {
    /// Two matrices. Forecasts start from the earlier.
    Matrices {
        /// The earlier, then the later.
        files: [Source; 2],
        /// The genes' names, for text matrices that have no names at all.
        gene_names: Option<PathBuf>,
    },
    /// The layers `spliced` and `unspliced`. Forecasts start from the spliced, and hold for one step.
    Splicing(Source),
    /// Metabolic labelling. Forecasts start from the total.
    Labelling {
        /// The file.
        file: Source,
        /// The layer of labelled counts.
        labelled: String,
        /// The layer of total counts, if it is not `X`.
        total: Option<String>,
        /// The column of labelling times, if they differ.
        times: Option<String>,
    },
}

/// All that [`forecast`] needs.
#[derive(Clone, Debug, PartialEq)]
pub struct ForecastJob {
    /// The cells.
    pub time_points: TimePoints,
    /// The column of cell types. Default: `celltype`, if there is one.
    pub label: Option<String>,
    /// Genes that are zero in a larger share of the cells are left out. Default 0.98.
    pub most_zeros: f32,
    /// The share of the other genes to keep, by variance. Default 1.
    pub most_variable: f32,
    /// The training.
    pub settings: ForecastSettings,
    /// The learning rate. Default: that of `settings`, and in proportion less for over 100 genes, where it would diverge.
    pub learning_rate: Option<f64>,
    /// How far to forecast. Default: 1 for splicing, and otherwise 6.
    pub steps: Option<usize>,
    /// Genes to hold at a level through the forecast.
    pub clamps: Vec<(String, f32)>,
    /// Genes to knock out, each in a forecast of its own: `all`, `tfs`, a list or a file.
    pub regulators: Option<String>,
    /// The result folder.
    pub output: Output,
}

impl ForecastJob {
    /// With default settings.
    pub fn new(time_points: TimePoints, folder: impl Into<PathBuf>) -> Self {
        let (settings, output) = (ForecastSettings::default(), folder.into().into());
        Self {
            time_points,
            label: None,
            most_zeros: 0.98,
            most_variable: 1.0,
            settings,
            learning_rate: None,
            steps: None,
            clamps: Vec::new(),
            regulators: None,
            output,
        }
    }
}

/// Trains a forecaster, and writes a result folder with its forecasts.
pub fn forecast<B: Backend>(
    job: &ForecastJob,
    compute: &Compute<B>,
    monitor: &Monitor,
) -> Result<(), Error> {
    let is_splicing = matches!(job.time_points, TimePoints::Splicing(_));
    let steps = job.steps.unwrap_or(if is_splicing { 1 } else { 6 });
    if !(1..=if is_splicing { 1 } else { MOST_STEPS }).contains(&steps) {
        return Err(Error::Settings(
            "a forecast has from 1 to 1,000 steps, and from splicing just one, as unspliced counts are on another scale than its input",
        ));
    } else if !job.clamps.iter().all(|(_, level)| (0.0..=100.0).contains(level)) {
        return Err(Error::Settings("a clamped level is a log expression, from 0 to 100"));
    }
    let mut results = Results::open(&job.output)?;
    monitor.stage("Reading")?;
    let read = inputs::read(job, &results.folder.scratch(), monitor)?;
    if let Some(path) =
        read.paths.iter().find(|path| results.folder.holds(path, &[&DATA[..], &FORECASTS].concat()))
    {
        return Err(Error::ReplacesInput { path: path.clone() });
    }
    let (pairs, file) = (read.pairs, read.start);
    let label =
        job.label.clone().or(file.columns(Axis::Cells).into_iter().find(|name| name == "celltype"));
    let labels =
        label.map(|name| Ok::<_, Error>((name.clone(), file.labels(&name)?))).transpose()?;
    let loaded = Loaded {
        data: Multiome::new(file.matrix(None)?, None)?,
        files: vec![file],
        labels,
        layer: None,
    };
    let (genes, features) = (
        Genes { names: pairs.genes().into(), ids: None },
        crate::analysis::annotations(&loaded).features(&loaded.data)?,
    );
    let clamps = job
        .clamps
        .iter()
        .map(|(gene, level)| Ok(Clamp { gene: genes.find(gene)?, level: *level }))
        .collect::<Result<Vec<_>, Error>>()?;
    let regulators = job
        .regulators
        .as_ref()
        .map(|names| crate::selection::combinations(&features, names))
        .transpose()?;
    results
        .folder
        .check_room(4.0 * (steps + 4) as f64 * (loaded.data.cells() * genes.names.len()) as f64)?;

    let mut settings = job.settings.clone();
    settings.schedule.learning_rate = job
        .learning_rate
        .unwrap_or(settings.schedule.learning_rate * (100.0 / genes.names.len() as f64).min(1.0));
    let began = std::time::Instant::now();
    let (model, histories) = match Forecaster::train(&pairs, &settings, compute, monitor) {
        Err(ForecastError::Cancelled(_)) => return Err(Error::Interrupted { checkpoint: None }),
        trained => trained?,
    };
    monitor.note(format!("Trained in {:.3} s.", began.elapsed().as_secs_f64()));
    monitor.stage("Forecasting")?;
    let forecasts =
        outputs::Forecasts { model: &model, data: &loaded.data, steps, clamps: &clamps, monitor };
    forecasts.write(&results.stage(FORECASTS[0]), &results.stage(FORECASTS[1]))?;
    if let Some(regulators) = regulators {
        forecasts.write_regulation(&results.stage(FORECASTS[2]), &regulators)?;
    }

    let on_count_scale = |cells: &[usize]| {
        let mut snapshot = model.observe(&loaded.data.inputs(cells))?;
        Ok::<_, Error>(snapshot.velocities.remove(0) * snapshot.states[0].exp())
    };
    let guide = Guide::from_blocks(
        genes.names.len(),
        (0..loaded.data.cells()).collect::<Vec<_>>().chunks(256).map(on_count_scale),
    )?;
    let columns =
        timed_columns(&Anchors::new(&loaded.data, Cue::Velocity(&guide), &Hints::default())?);
    let wanted = Wanted {
        sampling: Sampling { samples: 0, seed: job.settings.schedule.seed },
        arrows: true,
        layers: None,
        columns,
        transitions: &[],
    };
    let mut quality = json!(results.add_predictions(
        &AnyModel::Forecaster(model),
        &loaded,
        wanted,
        compute,
        monitor
    )?);
    let best = |progress: &Progress| {
        progress.epochs.iter().map(|epoch| epoch.validation.total).fold(f64::MAX, f64::min)
    };
    let (error, [earlier, later]) =
        (histories.iter().map(best).sum::<f64>() / histories.len() as f64, pairs.matrices());
    let unchanged = (later - earlier).pow2().mean().unwrap_or(0.0);
    (quality["validation_mse"], quality["no_change_mse"]) = (error.into(), unchanged.into());
    write_history(&results.stage(TRAINING), &[], histories.iter())?;
    let hashed = |path: &PathBuf| json!({ "path": path.to_string_lossy(), "sha256": dynavelo_io::sha256(path).ok() });
    let run = json!({
        "command": "forecast", "method": "rnaforecaster", "backend": B::name(&compute.device), "seed": job.settings.schedule.seed, "settings": settings,
        "steps": steps, "clamps": job.clamps, "inputs": read.paths.iter().map(hashed).collect::<Vec<_>>(),
        "label": loaded.labels.as_ref().map(|(name, _)| name), "cells": loaded.data.cells(), "quality": quality,
    });
    results.commit(run, &[])?;
    monitor.note(format!("The held-out squared error is {error:.4}, against {unchanged:.4} if nothing changed. Wrote {}.", job.output.folder.display()));
    Ok(())
}
