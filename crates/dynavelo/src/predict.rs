use std::path::PathBuf;

use burn::tensor::backend::Backend;
use dynavelo_backend::Compute;

use crate::any_model::AnyModel;
use dynavelo_io::sha256;
use dynavelo_model::{Model, Sampling};
use serde_json::json;

use crate::results::{MODEL, Results, TRAINING, Wanted, solvers};
use crate::{Error, Inputs, Monitor, Output};

/// All that [`predict`] needs.
#[derive(Clone, Debug, PartialEq)]
pub struct PredictJob {
    /// A model file of ours or of the authors, or a result folder.
    pub model: PathBuf,
    /// The cells.
    pub inputs: Inputs,
    /// How the posterior is summarised.
    pub sampling: Sampling,
    /// Whether to write the velocity graph and arrows.
    pub arrows: bool,
    /// The layers of results to write, such as `vx_pred_mean`. Default: all.
    pub layers: Option<Vec<String>>,
    /// The result folder.
    pub output: Output,
}

/// Applies a trained model to cells and writes a result folder.
pub fn predict<B: Backend>(
    job: &PredictJob,
    compute: &Compute<B>,
    monitor: &Monitor,
) -> Result<(), Error> {
    let mut results = Results::open(&job.output)?;
    let path = if job.model.is_dir() { job.model.join(MODEL) } else { job.model.clone() };
    let mut model = AnyModel::<B>::load(&path, &compute.device)?;
    let mut loaded = job.inputs.load_with(
        &results.folder.scratch(),
        model.dynavelo().is_some_and(Model::has_motifs),
        |rna, _| Ok(rna),
        monitor,
    )?;
    results.protect_inputs(&loaded)?;
    results.check_size(&loaded, job.layers.as_deref())?;
    let unnamed = model.dynavelo().is_some_and(|model| model.features().is_none());
    model.align(&mut loaded.data)?;
    let sources =
        model.dynavelo().and_then(|model| model.motif_sources.clone()).zip(loaded.motif_sources());
    if let Some((fitted, found)) = sources.and_then(|(fitted, found)| {
        fitted.into_iter().zip(found).find(|(fitted, found)| fitted != found)
    }) {
        return Err(Error::OtherMotif { fitted, found });
    }
    if unnamed {
        monitor.note(
            "The model has no feature names, so it takes the input's features in their order."
                .into(),
        );
    }
    for modality in loaded.data.modalities() {
        let (kind, unused) =
            (modality.kind(), modality.matrix().features().len() - modality.columns().len());
        if unused > 0 {
            monitor.note(format!(
                "{unused} {kind} features are not in the model; their results are NaN."
            ));
        }
    }
    let wanted = Wanted {
        sampling: job.sampling,
        arrows: job.arrows,
        layers: job.layers.as_deref(),
        columns: Vec::new(),
        transitions: &[],
    };
    let quality = results.add_predictions(&model, &loaded, wanted, compute, monitor)?;
    let run = json!({
        "command": "predict",
        "backend": B::name(&compute.device),
        "seed": job.sampling.seed,
        "model": { "path": path.to_string_lossy(), "sha256": sha256(&path)? },
        "settings": model.dynavelo().map(Model::settings),
        "samples": job.sampling.samples,
        "inputs": loaded.record()?,
        "layer": loaded.layer,
        "label": loaded.labels.as_ref().map(|(name, _)| name),
        "cells": loaded.data.cells(),
        "solver": model.dynavelo().map(solvers),
        "quality": quality,
    });
    if results.folder.holds(&path, &[MODEL]) {
        results.spare(TRAINING);
    }
    results.commit(run, &[])?;
    monitor.note(format!("Wrote {}.", job.output.folder.display()));
    Ok(())
}
