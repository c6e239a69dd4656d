//! Jobs with Dynamo's vector field.

use burn::tensor::backend::Backend;
use dynavelo_backend::Compute;
use dynavelo_core::derivatives::Response;
use dynavelo_core::dynamics::{Dynamics, DynamicsError};
use dynavelo_core::random::Seed;
use dynavelo_core::stats::thinned;
use dynavelo_model::Sampling;
use dynavelo_vectorfield::{ActionPath, Dynamo, Perturbed, Variant, least_action_path};
use ndarray::{Array2, Zip};
use serde_json::json;

use crate::any_model::AnyModel;
use crate::fit::with_guide;
use crate::guidance::{ReadGuide, timed_columns};
use crate::results::{Results, Wanted};
use crate::{Error, FitJob, Monitor};

/// What only a vector field can do, whatever its backend.
pub(crate) trait Field {
    fn response(&self, variant: Variant) -> Box<dyn Response + '_>;

    /// The path near these cells' expression, and the expression along it.
    fn least_action(&self, guess: &[Array2<f32>]) -> Result<(ActionPath, Array2<f32>), Error>;
}

impl<B: Backend> Field for Dynamo<B> {
    fn response(&self, variant: Variant) -> Box<dyn Response + '_> {
        Box::new(Perturbed(self, variant))
    }

    fn least_action(&self, guess: &[Array2<f32>]) -> Result<(ActionPath, Array2<f32>), Error> {
        let path = least_action_path(&self.field, self.place(guess)?.view())?;
        let expression = self.expression(&path.points);
        Ok((path, expression))
    }
}

/// As [`fit`](crate::fit()), with Dynamo's vector field as the model. It takes RNA alone, and has nothing to train.
pub fn fit_dynamo<B: Backend>(
    job: &FitJob,
    compute: &Compute<B>,
    monitor: &Monitor,
) -> Result<(), Error> {
    let FitJob { inputs, guidance, seed, samples, arrows, layers, output, .. } = job.clone();
    if job.inputs.motifs.is_some()
        || guidance.batch.is_some()
        || *job
            != (FitJob {
                inputs,
                guidance,
                seed,
                samples,
                arrows,
                layers,
                output,
                ..FitJob::new("", "")
            })
    {
        return Err(Error::Settings(
            "Dynamo's field takes RNA alone, and none of the options for batches, ensembles or training; leave them out",
        ));
    }
    let mut results = Results::open(&job.output)?;
    let scratch = results.folder.scratch();
    let loaded = job.inputs.load_with(
        &scratch,
        false,
        |rna, layer| with_guide(rna, layer, job, &scratch, monitor),
        monitor,
    )?;
    results.protect_inputs(&loaded)?;
    results.check_size(&loaded, job.layers.as_deref())?;
    let (data, guide) = (&loaded.data, job.guidance.read(&loaded.files[0], false)?);
    let anchors = job.guidance.anchors(&guide, &loaded, monitor)?;

    monitor.stage("Fitting the field")?;
    let velocities = |cells: &[usize], levels: &Array2<f32>| match &guide {
        ReadGuide::Velocity(guide) => {
            let given = Array2::from_shape_vec(levels.dim(), guide.gather(data.rna(), cells))
                .expect("gathered to this shape");
            Zip::from(&given).and(levels).map_collect(|given, level| {
                if given.is_nan() { 0.0 } else { given * (-level.max(0.0)).exp() }
            })
        }
        ReadGuide::Time(_) => anchors.velocities(0, cells),
    };
    let mut model = Dynamo::<B>::fit(data, velocities, Seed(job.seed), &compute.device)?;
    // As for DynaVelo, a unit of time is what the longest lineage takes.
    let probes = thinned(&data.cells_by_name(), 1000);
    let own = |model: &Dynamo<B>| {
        Ok::<_, DynamicsError>(model.observe(&data.inputs(&probes))?.velocities[0].pow2().sum())
    };
    let scale =
        (anchors.velocities(0, &probes).pow2().sum() / own(&model)?.max(f32::MIN_POSITIVE)).sqrt();
    model.field.coefficients *= f64::from(scale);

    let wanted = Wanted {
        sampling: Sampling { samples: 0, seed: job.seed },
        arrows: job.arrows,
        layers: job.layers.as_deref(),
        columns: timed_columns(&anchors),
        transitions: &job.guidance.transitions,
    };
    let (centres, model) = (model.centre_cells.len(), AnyModel::Dynamo(model));
    let quality = results.add_predictions(&model, &loaded, wanted, compute, monitor)?;
    let run = json!({
        "command": "fit", "method": "dynamo", "seed": job.seed, "settings": { "control_points": centres, "speed": scale },
        "inputs": loaded.record()?, "layer": loaded.layer, "label": loaded.labels.as_ref().map(|(name, _)| name),
        "guidance": job.guidance, "guide_evidence": anchors.evidence(), "cells": data.cells(), "quality": quality,
    });
    results.commit(run, &[])?;
    monitor.note(format!("Wrote {}.", job.output.folder.display()));
    Ok(())
}
