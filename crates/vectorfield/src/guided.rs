//! A field that follows a guide.

use burn::tensor::backend::Backend;
use dynavelo_anchors::{Anchors, Cue};
use dynavelo_core::Multiome;
use dynavelo_core::dynamics::Dynamics;
use dynavelo_core::random::Seed;
use dynavelo_core::stats::thinned;
use ndarray::{Array2, Zip};

use crate::{Dynamo, FieldError};

const PROBE_CELLS: usize = 1000;

/// A field for which, as for DynaVelo, a unit of time is what the longest lineage takes.
#[derive(Clone, Debug)]
pub struct Guided<B: Backend> {
    /// The field.
    pub model: Dynamo<B>,
    /// What the guide's velocities were multiplied by.
    pub speed: f32,
}

impl<B: Backend> Guided<B> {
    /// Fits the guide's own velocities, or for any other guide, those of its `anchors`.
    pub fn fit(
        data: &Multiome,
        cue: Cue,
        anchors: &Anchors,
        seed: Seed,
        device: &B::Device,
    ) -> Result<Self, FieldError> {
        let velocities = |cells: &[usize], levels: &Array2<f32>| match cue {
            Cue::Velocity(guide) => on_log_scale(guide.gather(data.rna(), cells), levels),
            Cue::Time(_) | Cue::Root => anchors.velocities(0, cells),
        };
        let mut model = Dynamo::fit(data, velocities, seed, device)?;

        let probes = thinned(&data.cells_by_name(), PROBE_CELLS);
        let own = model.observe(&data.inputs(&probes))?.velocities[0].pow2().sum();
        let wanted = anchors.velocities(0, &probes).pow2().sum();
        let speed = (wanted / own.max(f32::MIN_POSITIVE)).sqrt();
        model.field.coefficients *= f64::from(speed);
        Ok(Self { model, speed })
    }
}

fn on_log_scale(velocities: Vec<f32>, levels: &Array2<f32>) -> Array2<f32> {
    let given = Array2::from_shape_vec(levels.dim(), velocities).expect("gathered to this shape");
    Zip::from(&given).and(levels).map_collect(|given, level| {
        if given.is_nan() { 0.0 } else { given * (-level.max(0.0)).exp() }
    })
}
