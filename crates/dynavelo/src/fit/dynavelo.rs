//! A fit of the latent neural ODE.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use burn::tensor::backend::Backend;
use dynavelo_anchors::quality::guide_agreement;
use dynavelo_anchors::{Anchors, Hints};
use dynavelo_backend::Compute;
use dynavelo_core::monitor::{Event, Monitor};
use dynavelo_model::{AnchoredWeights, Loss, PaperWeights, Plan, Training};

use super::cells::GuidedCells;
use super::checkpoints::Checkpoint;
use crate::any_model::AnyModel;
use crate::guidance::ReadGuide;
use crate::results::{Extras, Results, anchor_columns};
use crate::settings::{FitSettings, Recipe};
use crate::{Error, RunRecord, SettingsError};

/// Returns no record if just one member is trained, as that leaves only its checkpoint.
pub(super) fn fit<B: Backend>(
    mut cells: GuidedCells,
    settings: &FitSettings,
    checkpoint: Option<PathBuf>,
    results: &mut Results,
    compute: &Compute<B>,
    monitor: &dyn Monitor,
) -> Result<Option<RunRecord>, Error> {
    let (loss, anchors) = loss(&mut cells, settings, monitor)?;
    describe(&cells, monitor);
    let data = cells.loaded.data.clone();
    let plan = settings.plan(data.cells());
    let training = Training::new(&data, loss, plan.clone(), compute)?;
    let mut training = training.with_motif_sources(cells.loaded.motif_sources());
    let mut checkpoint = checkpoint.map(|path| Checkpoint::new(path, &cells, settings));

    let finished =
        train(&mut training, &plan, &mut checkpoint, monitor).and_then(|()| match &checkpoint {
            Some(checkpoint) if settings.member.is_some() => {
                checkpoint.note_member(monitor);
                Ok(None)
            }
            _ => write(&training, cells, anchors.as_deref(), settings, results, compute, monitor)
                .map(Some),
        });
    match (finished, checkpoint) {
        (Err(error), Some(checkpoint)) => Err(checkpoint.after(error)),
        (finished, _) => finished,
    }
}

/// The recipe's loss, with the guide's anchors.
fn loss<B: Backend>(
    cells: &mut GuidedCells,
    settings: &FitSettings,
    monitor: &dyn Monitor,
) -> Result<(Loss<B>, Option<Arc<Anchors>>), Error> {
    let data = &cells.loaded.data.clone();
    let labels = cells.loaded.labels.clone();
    if settings.recipe == Recipe::Anchored {
        let anchors = Arc::new(cells.anchors(monitor)?);
        let mut weights = AnchoredWeights::default();
        weights.kl = settings.kl.unwrap_or(weights.kl);
        return Ok((Loss::anchored(data, &anchors, labels.as_ref(), weights)?, Some(anchors)));
    }
    // This recipe needs anchors only for its check and its verdict.
    let anchors = match cells.guidance.names_direction() {
        true => Some(cells.anchors(monitor)?),
        false => Anchors::new(data, cells.guide.cue(), &Hints::default()).ok(),
    };
    let ReadGuide::Velocity(guide) = &cells.guide else {
        return Err(
            SettingsError::NotForPaper { given: "guide other than usable velocities" }.into()
        );
    };
    if let Some(marks) = cells.guidance.marked_genes(cells.loaded.rna())
        && let marked = marks.iter().filter(|mark| **mark).count()
        && marked < guide.genes().len()
    {
        monitor.note(format!("Only {marked} genes are marked as velocity genes, but the paper's recipe uses every finite value."));
    }
    let mut weights = PaperWeights::default();
    weights.kl = settings.kl.unwrap_or(weights.kl);
    Ok((Loss::paper(data, guide.clone(), labels.as_ref(), weights)?, anchors.map(Arc::new)))
}

fn describe(cells: &GuidedCells, monitor: &dyn Monitor) {
    if let ReadGuide::Velocity(guide) = &cells.guide {
        monitor.note(format!("The guide covers {} genes.", guide.genes().len()));
    }
    match cells.loaded.label.as_ref().zip(cells.loaded.labels.as_ref()) {
        Some((column, labels)) => {
            let groups = labels.of_all_rows().names().len();
            monitor.note(format!("The {groups} groups of {column} have equal weight."));
        }
        None => monitor.note("Without a label column, all cells have equal weight."),
    }
}

fn train<B: Backend>(
    training: &mut Training<B>,
    plan: &Plan,
    checkpoint: &mut Option<Checkpoint>,
    monitor: &dyn Monitor,
) -> Result<(), Error> {
    let began = Instant::now();
    if let Some(checkpoint) = checkpoint {
        checkpoint.restore(training, monitor)?;
    }
    let most = plan.schedule.max_epochs;
    while !training.is_finished() && training.epoch(monitor)? {
        if let Some(checkpoint) = checkpoint.as_mut().filter(|checkpoint| checkpoint.is_due()) {
            checkpoint.save(training)?;
        }
        let epochs = &training.progress().epochs;
        monitor.report(Event::Progress {
            stage: "Training",
            done: (training.histories().count() - 1) * most + epochs.len(),
            total: plan.members.saturating_mul(most),
            detail: format!("validation loss {:.1}", epochs[epochs.len() - 1].validation.total),
        });
    }
    if let Some(checkpoint) = checkpoint.as_mut().filter(|_| !training.progress().epochs.is_empty())
    {
        checkpoint.save(training)?;
    }
    monitor.check()?;
    monitor.note(format!("Trained in {:.1} s.", began.elapsed().as_secs_f64()));
    Ok(())
}

/// Stages the best model's predictions and the training curves.
fn write<B: Backend>(
    training: &Training<B>,
    mut cells: GuidedCells,
    anchors: Option<&Anchors>,
    settings: &FitSettings,
    results: &mut Results,
    compute: &Compute<B>,
    monitor: &dyn Monitor,
) -> Result<RunRecord, Error> {
    let model = AnyModel::DynaVelo(training.best_model()?);
    let in_training = anchors.filter(|_| settings.recipe == Recipe::Anchored);
    let extras = Extras {
        columns: in_training.map(anchor_columns).unwrap_or_default(),
        anchors,
        transitions: &cells.guidance.transitions,
        completion: cells.completion.take(),
    };
    let mut run = results.add_predictions(
        &model,
        &cells.loaded,
        &settings.prediction(),
        extras,
        compute,
        monitor,
    )?;
    results.add_history(training.term_names(), training.histories())?;
    run.recipe = Some(settings.recipe);

    if let ReadGuide::Velocity(guide) = &mut cells.guide {
        run.guide_genes = Some(guide.genes().len());
        let withheld = in_training.map_or(&[][..], Anchors::withheld_genes);
        guide.retain(|gene| withheld.is_empty() || withheld.contains(&gene));
    }
    let data = &cells.loaded.data;
    let agreement =
        guide_agreement(model.dynamics(), data, cells.guide.cue(), training.validation_cells())?;
    run.quality.figures.held_out_guide_agreement = agreement.is_finite().then_some(agreement);

    let first = training.histories().next().expect("there is a member");
    let best = first.best_epoch(&settings.plan(data.cells()).schedule).expect("an epoch has run");
    run.quality.epochs = Some(first.epochs.len());
    run.quality.best_epoch = Some(best + 1);
    run.quality.validation_loss = Some(first.epochs[best].validation.total);
    monitor.note(format!("Kept epoch {} of {}.", best + 1, first.epochs.len()));
    Ok(cells.into_record(run, anchors))
}
