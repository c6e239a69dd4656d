use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use burn::tensor::backend::Backend;
use dynavelo_backend::Compute;
use dynavelo_core::check_expression;
use dynavelo_io::{AnnData, Axis, IoError, Source, write_csv};
use dynavelo_model::loss::PaperWeights;
use dynavelo_model::{Loss, ModelError, Sampling, Sizes, Training};
use dynavelo_train::{Progress, TrainError, TrainSettings};
use serde::Serialize;
use serde_json::json;

use crate::results::{Results, TRAINING};
use crate::{Error, Inputs, Monitor, Output, PrepareSettings};

const CHECKPOINT: &str = "checkpoint.safetensors";
/// A small data set has epochs that take less time than a checkpoint does.
const BETWEEN_CHECKPOINTS: Duration = Duration::from_secs(1);

/// A loss and a schedule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Recipe {
    /// As published.
    #[default]
    Paper,
}

/// All that [`fit`] needs.
#[derive(Clone, Debug, PartialEq)]
pub struct FitJob {
    /// The cells.
    pub inputs: Inputs,
    /// The layer of RNA velocities that guides training. Default `velocity`.
    pub guide: String,
    /// The recipe.
    pub recipe: Recipe,
    /// The weights of its loss terms.
    pub weights: PaperWeights,
    /// The network's sizes.
    pub sizes: Sizes,
    /// The schedule, and the seed.
    pub training: TrainSettings,
    /// Posterior samples per cell for the predictions; zero for the posterior means. Default 100.
    pub samples: usize,
    /// Whether to go on from the output folder's checkpoint, if it has one.
    pub resume: bool,
    /// Whether to write the velocity graph and arrows, which need all velocities in memory.
    pub arrows: bool,
    /// The result folder.
    pub output: Output,
}

impl FitJob {
    /// A fit of RNA alone with default settings.
    pub fn new(rna: impl Into<Source>, folder: impl Into<PathBuf>) -> Self {
        Self {
            inputs: Inputs::new(rna),
            guide: "velocity".into(),
            recipe: Recipe::default(),
            weights: PaperWeights::default(),
            sizes: Sizes::default(),
            training: TrainSettings::default(),
            samples: Sampling::default().samples,
            resume: false,
            arrows: true,
            output: folder.into().into(),
        }
    }
}

/// Trains a model, predicts its cells and writes a result folder.
///
/// Until then the folder holds only a checkpoint, which an interruption or a kill leaves behind.
pub fn fit<B: Backend>(job: &FitJob, compute: &Compute<B>, monitor: &Monitor) -> Result<(), Error> {
    let began = Instant::now();
    job.training.check().map_err(ModelError::from)?;
    let mut results = Results::open(&job.output)?;
    let checkpoint = results.folder.path_of(CHECKPOINT);
    if checkpoint.exists() && !job.resume && !job.output.force {
        return Err(Error::Unfinished { folder: job.output.folder.clone() });
    }

    let scratch = results.folder.scratch();
    let loaded = job.inputs.load_with(
        &scratch,
        true,
        |rna, layer| with_guide(rna, layer, job, &scratch, monitor),
        monitor,
    )?;
    results.protect_inputs(&loaded)?;
    let guide = loaded.files[0].guide(&job.guide).map_err(|error| match error {
        IoError::Missing { .. } => Error::from(error)
            .advised("Training needs RNA velocities: --guide names their layer, and `dynavelo prepare` computes them from spliced and unspliced counts"),
        error => error.into(),
    })?;
    let guide_genes = guide.genes().len();
    let (label, groups) = loaded.labels.as_ref().map(|(name, groups)| (name, groups)).unzip();
    let loss = Loss::paper(&loaded.data, guide, groups, job.weights)?;
    let mut training = Training::new(&loaded.data, loss, job.sizes, job.training.clone(), compute)?;
    monitor.note(match label.zip(groups) {
        Some((name, groups)) => format!("The guide covers {guide_genes} genes; the {} groups of {name} have equal weight.", groups.names().len()),
        None => format!("The guide covers {guide_genes} genes; without a label column, all cells have equal weight."),
    });

    let marks =
        loaded.files[0].column(Axis::Features, "velocity_genes").map(|marks| marks.to_numbers());
    let marked = marks.map_or(usize::MAX, |marks| marks.iter().filter(|mark| **mark > 0.0).count());
    if marked < guide_genes {
        monitor.note(format!("Only {marked} genes are marked as velocity_genes, but the paper's recipe uses every finite value."));
    }

    let files = loaded.record()?;
    let contents: Vec<_> = files.iter().map(|file| [&file["sha256"], &file["modality"]]).collect();
    let identity = json!([contents, job.inputs.layer, label, job.guide]).to_string();
    if job.resume && checkpoint.exists() {
        training.resume(&checkpoint, &identity)?;
        monitor.note(format!("Resuming after epoch {}.", training.progress().epochs.len()));
    } else if job.resume {
        monitor.note("There is no checkpoint to resume, so training starts afresh.".into());
    }

    let sampling = Sampling { samples: job.samples, seed: job.training.seed };
    let mut saved = None;
    let mut finish = || {
        train(&mut training, job, monitor, |training, now| {
            if now || saved.is_none_or(|at: Instant| at.elapsed() >= BETWEEN_CHECKPOINTS) {
                training.save(&checkpoint, &identity)?;
                saved = Some(Instant::now());
            }
            Ok(())
        })?;
        let mut model = training.best_model()?;
        model.motif_sources = loaded.motif_sources();
        results.add_predictions(&model, &loaded, (sampling, job.arrows), compute, monitor)?;
        Ok(model)
    };
    let model = match finish() {
        Err(Error::Interrupted { .. }) => {
            return Err(Error::Interrupted { checkpoint: saved.map(|_| checkpoint) });
        }
        Err(error @ Error::Model(ModelError::Train(TrainError::Diverged { .. }))) => {
            // Resuming would only diverge again.
            _ = saved.map(|_| results.folder.remove(CHECKPOINT));
            return Err(error);
        }
        model => model?,
    };

    let progress = training.progress();
    write_history(&results.stage(TRAINING), &training.term_names(), progress)?;
    let best = progress.best_epoch().expect("an epoch has run");
    let run = json!({
        "command": "fit",
        "backend": B::name(&compute.device),
        "seed": job.training.seed,
        "recipe": job.recipe,
        "settings": model.settings(),
        "samples": job.samples,
        "inputs": files,
        "layer": job.inputs.layer,
        "label": label,
        "guide": job.guide,
        "cells": loaded.data.cells(),
        "guide_genes": guide_genes,
        "solver": model.integrator,
        "quality": { "epochs": progress.epochs.len(), "best_epoch": best + 1, "validation_loss": progress.epochs[best].validation.total },
    });
    results.commit(run, &[CHECKPOINT])?;
    let (epochs, seconds, folder) =
        (progress.epochs.len(), began.elapsed().as_secs_f64(), job.output.folder.display());
    monitor
        .note(format!("Kept epoch {} of {epochs}. Wrote {folder} after {seconds:.1} s.", best + 1));
    Ok(())
}

/// The RNA file, or if it has splicing but no guide, a copy with what it lacks.
fn with_guide(
    rna: AnnData,
    layer: &mut Option<String>,
    job: &FitJob,
    scratch: &Path,
    monitor: &Monitor,
) -> Result<AnnData, Error> {
    if job.guide != "velocity"
        || rna.has("layers/velocity")
        || !(rna.has("layers/spliced") && rna.has("layers/unspliced"))
    {
        return Ok(rna);
    }
    monitor.note("There is no velocity layer, so a guide is computed from the spliced and unspliced layers. No cell is dropped.".into());

    let all_genes = check_expression(&rna.matrix(layer.as_deref())?).is_ok();
    if !all_genes {
        monitor.note(
            "The counts are normalised, and genes are chosen, as `dynavelo prepare` does.".into(),
        );
    }
    // Normalised counts become X; log-normalised values stay where they are.
    let layer = if all_genes { layer.clone() } else { layer.take() };
    let settings =
        PrepareSettings { layer, all_genes, seed: job.training.seed, ..Default::default() };
    AnnData::stand_in_for(rna.path(), scratch, |path| {
        crate::prepare::complete(&rna, settings, path, monitor)
    })
}

/// Runs the schedule. `save` is called after each epoch, and told when it must not put that off.
fn train<B: Backend>(
    training: &mut Training<B>,
    job: &FitJob,
    monitor: &Monitor,
    mut save: impl FnMut(&Training<B>, bool) -> Result<(), Error>,
) -> Result<(), Error> {
    while !training.is_finished() && training.epoch(&monitor.stop)? {
        let epochs = &training.progress().epochs;
        let detail = format!("validation loss {:.1}", epochs[epochs.len() - 1].validation.total);
        save(training, false)?;
        monitor.progress("Training", epochs.len(), job.training.max_epochs, detail);
    }
    if !training.progress().epochs.is_empty() {
        save(training, true)?;
    }
    monitor.check()
}

fn write_history(path: &Path, terms: &[String], progress: &Progress) -> Result<(), IoError> {
    let header = ["epoch", "split", "learning_rate", "total"]
        .map(String::from)
        .into_iter()
        .chain(terms.iter().cloned());
    let rows = progress.epochs.iter().zip(1..).flat_map(|(epoch, number): (_, usize)| {
        [("training", &epoch.training), ("validation", &epoch.validation)].map(|(split, losses)| {
            let values = [losses.total].into_iter().chain(losses.terms.iter().copied());
            let start = [number.to_string(), split.into(), epoch.learning_rate.to_string()];
            start.into_iter().chain(values.map(|value| (value as f32).to_string())).collect()
        })
    });
    write_csv(path, [header.collect()].into_iter().chain(rows))
}
