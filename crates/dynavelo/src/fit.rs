use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use burn::tensor::backend::Backend;
use dynavelo_anchors::Anchors;
use dynavelo_backend::Compute;
use dynavelo_core::check_expression;
use dynavelo_io::{AnnData, IoError, Source, write_csv};
use dynavelo_model::{
    AnchoredWeights, Loss, ModelError, PaperWeights, Plan, Sampling, Sizes, Training,
};
use dynavelo_train::{Progress, TrainError};
use serde::Serialize;
use serde_json::json;

use crate::any_model::AnyModel;
use crate::guidance::{ReadGuide, cell_columns, marked_genes};
use crate::quality::{time_agreement, velocity_agreement};
use crate::results::{Results, TRAINING, Wanted, solvers};
use crate::{Error, Guidance, Inputs, Loaded, Monitor, Output, PrepareSettings};

const CHECKPOINT: &str = "checkpoint.safetensors";
/// A small data set has epochs that take less time than a checkpoint does.
const BETWEEN_CHECKPOINTS: Duration = Duration::from_secs(1);

/// A loss and a schedule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Recipe {
    /// The paper's network, tied to the way that cells differ from their neighbours.
    #[default]
    Anchored,
    /// As published.
    Paper,
}

/// All that [`fit`] needs.
#[derive(Clone, Debug, PartialEq)]
pub struct FitJob {
    /// The cells.
    pub inputs: Inputs,
    /// The guide, and what it is checked against.
    pub guidance: Guidance,
    /// The recipe.
    pub recipe: Recipe,
    /// Fixes every random choice. Default 0.
    pub seed: u64,
    /// The size of the ensemble. Default 1.
    pub members: usize,
    /// The one member to train, from 1. The output folder then gets only its checkpoint.
    pub member: Option<usize>,
    /// The folders of all members, in order, to take in place of training.
    pub merge: Vec<PathBuf>,
    /// The network's sizes.
    pub sizes: Sizes,
    /// In place of the recipe's KL weight.
    pub kl: Option<f64>,
    /// In place of the recipe's most epochs.
    pub epochs: Option<usize>,
    /// In place of the recipe's learning rate.
    pub learning_rate: Option<f64>,
    /// In place of the recipe's cells per step.
    pub batch_size: Option<usize>,
    /// Posterior samples per cell for the predictions; zero for the posterior means. Default 100.
    pub samples: usize,
    /// Whether to go on from the output folder's checkpoint, if it has one.
    pub resume: bool,
    /// Whether to write the velocity graph and arrows.
    pub arrows: bool,
    /// The layers of results to write, such as `vx_pred_mean`. Default: all.
    pub layers: Option<Vec<String>>,
    /// The result folder.
    pub output: Output,
}

impl FitJob {
    /// A fit of RNA alone with default settings.
    pub fn new(rna: impl Into<Source>, folder: impl Into<PathBuf>) -> Self {
        Self {
            inputs: Inputs::new(rna),
            guidance: Guidance::default(),
            recipe: Recipe::default(),
            seed: 0,
            members: 1,
            member: None,
            merge: Vec::new(),
            sizes: Sizes::default(),
            kl: None,
            epochs: None,
            learning_rate: None,
            batch_size: None,
            samples: Sampling::default().samples,
            resume: false,
            arrows: true,
            layers: None,
            output: folder.into().into(),
        }
    }

    fn plan(&self, cells: usize) -> Plan {
        let mut plan = match self.recipe {
            Recipe::Anchored => Plan::anchored(cells),
            Recipe::Paper => Plan::paper(),
        };
        let schedule = &mut plan.schedule;
        schedule.seed = self.seed;
        schedule.max_epochs = self.epochs.unwrap_or(schedule.max_epochs);
        schedule.learning_rate = self.learning_rate.unwrap_or(schedule.learning_rate);
        schedule.batch_size = self.batch_size.unwrap_or(schedule.batch_size);
        Plan { sizes: self.sizes, members: self.members, ..plan }
    }

    /// The recipe's loss, with the anchors if it has any.
    fn loss<B: Backend>(
        &self,
        guide: &ReadGuide,
        loaded: &Loaded,
        monitor: &Monitor,
    ) -> Result<(Loss<B>, Option<Arc<Anchors>>), Error> {
        let (guidance, groups) = (&self.guidance, loaded.labels.as_ref().map(|(_, groups)| groups));
        let marks = marked_genes(&loaded.files[0], &guidance.guide);
        if self.recipe == Recipe::Anchored {
            let anchors = guidance.anchors(guide, loaded, monitor)?;
            guidance.describe(&anchors, monitor);
            let mut weights = AnchoredWeights::default();
            weights.kl = self.kl.unwrap_or(weights.kl);
            return Ok((Loss::anchored(&loaded.data, &anchors, groups, weights)?, Some(anchors)));
        }
        let (ReadGuide::Velocity(velocities), None, None) =
            (guide, &guidance.batch, &guidance.representation)
        else {
            return Err(Error::Settings(
                "the paper's recipe takes a layer of velocities, and no batches or representation; use the anchored recipe for those",
            ));
        };
        if guidance.root.is_some() || !guidance.transitions.is_empty() {
            guidance.anchors(guide, loaded, monitor)?;
        }
        let marked = marks.map_or(usize::MAX, |marks| marks.iter().filter(|mark| **mark).count());
        if marked < velocities.genes().len() {
            monitor.note(format!("Only {marked} genes are marked as velocity genes, but the paper's recipe uses every finite value."));
        }
        let mut weights = PaperWeights::default();
        weights.kl = self.kl.unwrap_or(weights.kl);
        Ok((Loss::paper(&loaded.data, velocities.clone(), groups, weights)?, None))
    }
}

/// Trains a model, predicts its cells and writes a result folder.
///
/// Until then the folder holds only a checkpoint, which an interruption or a kill leaves behind.
pub fn fit<B: Backend>(job: &FitJob, compute: &Compute<B>, monitor: &Monitor) -> Result<(), Error> {
    let began = Instant::now();
    job.plan(0).check().map_err(ModelError::from)?;
    if job.member.is_some_and(|member| !(1..=job.members).contains(&member)) {
        return Err(Error::Settings("--member counts from 1 to the size of the --ensemble"));
    }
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
    results.check_size(&loaded, job.layers.as_deref())?;
    let mut guide = job.guidance.read(&loaded.files[0], job.recipe == Recipe::Paper)?;
    let (loss, anchors) = job.loss(&guide, &loaded, monitor)?;
    let plan = job.plan(loaded.data.cells());
    let mut training = Training::new(&loaded.data, loss, plan.clone(), compute)?
        .with_motif_sources(loaded.motif_sources());
    let guide_genes = if let ReadGuide::Velocity(guide) = &mut guide {
        let used = guide.genes().len();
        monitor.note(format!("The guide covers {used} genes."));
        if let Some(withheld) =
            anchors.iter().map(|anchors| anchors.withheld_genes()).find(|genes| !genes.is_empty())
        {
            guide.retain(|gene| withheld.contains(&gene));
        }
        Some(used)
    } else {
        None
    };
    let label = loaded.labels.as_ref().map(|(name, _)| name);
    monitor.note(match &loaded.labels {
        Some((name, groups)) => {
            format!(
                "The {} groups of {name} have equal weight.",
                groups.of_all_rows().names().len()
            )
        }
        None => "Without a label column, all cells have equal weight.".into(),
    });

    let files = loaded.record()?;
    let contents: Vec<_> = files.iter().map(|file| [&file["sha256"], &file["modality"]]).collect();
    let whole = json!([contents, job.inputs.layer, label, job.guidance]).to_string();
    let identity = job.member.map_or(whole.clone(), |member| format!("{whole}{member}"));
    job.member.iter().for_each(|member| training.only_member(member - 1));
    if !job.merge.is_empty() {
        let members = job
            .merge
            .iter()
            .zip(1..)
            .map(|(folder, member)| (folder.join(CHECKPOINT), format!("{whole}{member}")));
        training.adopt(&members.collect::<Vec<_>>()).map_err(|error| {
            Error::from(error)
                .advised("Name the folders of all members in order, from --member 1 on")
        })?;
    } else if job.resume && checkpoint.exists() {
        training.resume(&checkpoint, &identity)?;
        monitor.note(format!("Resuming after epoch {}.", training.progress().epochs.len()));
    } else if job.resume {
        monitor.note("There is no checkpoint to resume, so training starts afresh.".into());
    }

    let sampling = Sampling { samples: job.samples, seed: job.seed };
    let mut saved = None;
    let mut finish = || {
        train(&mut training, &plan, monitor, |training, now| {
            if now || saved.is_none_or(|at: Instant| at.elapsed() >= BETWEEN_CHECKPOINTS) {
                training.save(&checkpoint, &identity)?;
                saved = Some(Instant::now());
            }
            Ok(())
        })?;
        if job.member.is_some() {
            return Ok(None);
        }
        let model = training.best_model()?;
        let columns = anchors.as_deref().map(cell_columns).unwrap_or_default();
        let wanted = Wanted {
            sampling,
            arrows: job.arrows,
            layers: job.layers.as_deref(),
            columns,
            transitions: &job.guidance.transitions,
        };
        let quality = results.add_predictions(
            &AnyModel::DynaVelo(model.clone()),
            &loaded,
            wanted,
            compute,
            monitor,
        )?;
        Ok(Some((model, quality)))
    };
    let finished = match finish() {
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

    let Some((model, mut quality)) = finished else {
        monitor.note(format!("Wrote {}, for --merge.", checkpoint.display()));
        return Ok(());
    };
    let held_out = training.validation_cells();
    quality.held_out_guide_agreement = Some(match &guide {
        ReadGuide::Velocity(guide) => velocity_agreement(&model, &loaded.data, guide, held_out)?,
        ReadGuide::Time(times) => time_agreement(&model, &loaded.data, times, held_out)?,
    });
    write_history(&results.stage(TRAINING), &training.term_names(), training.histories())?;
    let progress = training.histories().next().expect("there is a member");
    let best = progress.best_epoch(&plan.schedule).expect("an epoch has run");
    let mut quality = json!(quality);
    quality["epochs"] = progress.epochs.len().into();
    quality["best_epoch"] = (best + 1).into();
    quality["validation_loss"] = progress.epochs[best].validation.total.into();
    let run = json!({
        "command": "fit",
        "backend": B::name(&compute.device),
        "seed": job.seed,
        "recipe": job.recipe,
        "settings": model.settings(),
        "samples": job.samples,
        "inputs": files,
        "layer": loaded.layer,
        "label": label,
        "guide": job.guidance.guide,
        "guidance": job.guidance,
        "guide_evidence": anchors.as_ref().map(|anchors| anchors.evidence()),
        "cells": loaded.data.cells(),
        "guide_genes": guide_genes,
        "solver": solvers(&model),
        "quality": quality,
    });
    results.commit(run, &[CHECKPOINT])?;
    let (epochs, seconds, folder) =
        (progress.epochs.len(), began.elapsed().as_secs_f64(), job.output.folder.display());
    monitor
        .note(format!("Kept epoch {} of {epochs}. Wrote {folder} after {seconds:.1} s.", best + 1));
    Ok(())
}

/// The RNA file, or if it has splicing but no guide, a copy with what it lacks.
pub(crate) fn with_guide(
    rna: AnnData,
    layer: &mut Option<String>,
    job: &FitJob,
    scratch: &Path,
    monitor: &Monitor,
) -> Result<AnnData, Error> {
    if job.guidance.guide != "velocity"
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
    let settings = PrepareSettings { layer, all_genes, seed: job.seed, ..Default::default() };
    AnnData::stand_in_for(rna.path(), scratch, |path| {
        crate::prepare::complete(&rna, settings, path, monitor)
    })
}

/// Runs the schedule. `save` is called after each epoch, and told when it must not put that off.
fn train<B: Backend>(
    training: &mut Training<B>,
    plan: &Plan,
    monitor: &Monitor,
    mut save: impl FnMut(&Training<B>, bool) -> Result<(), Error>,
) -> Result<(), Error> {
    while !training.is_finished() && training.epoch(monitor)? {
        let epochs = &training.progress().epochs;
        let detail = format!("validation loss {:.1}", epochs[epochs.len() - 1].validation.total);
        save(training, false)?;
        let most = plan.schedule.max_epochs;
        let done = (training.histories().count() - 1) * most + epochs.len();
        monitor.progress("Training", done, plan.members.saturating_mul(most), detail);
    }
    if !training.progress().epochs.is_empty() {
        save(training, true)?;
    }
    monitor.check()
}

pub(crate) fn write_history<'a>(
    path: &Path,
    terms: &[String],
    members: impl Iterator<Item = &'a Progress>,
) -> Result<(), IoError> {
    let header = ["member", "epoch", "split", "learning_rate", "total"]
        .map(String::from)
        .into_iter()
        .chain(terms.iter().cloned());
    let epochs = members.enumerate().flat_map(|(member, progress)| {
        progress.epochs.iter().zip(1_usize..).map(move |(epoch, number)| (member, number, epoch))
    });
    let rows = epochs.flat_map(|(member, number, epoch)| {
        [("training", &epoch.training), ("validation", &epoch.validation)].map(|(split, losses)| {
            let values =
                [epoch.learning_rate, losses.total].into_iter().chain(losses.terms.iter().copied());
            let start = [member.to_string(), number.to_string(), split.into()];
            start.into_iter().chain(values.map(|value| (value as f32).to_string())).collect()
        })
    });
    write_csv(path, [header.collect()].into_iter().chain(rows))
}
