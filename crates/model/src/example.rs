//! A tiny model of the cells of [`core::example`](crate::core::example), for trying out the calls.

use std::sync::Arc;

use burn::tensor::backend::Backend;
use dynavelo_anchors::{Anchors, Cue, Hints};
use dynavelo_backend::Compute;
use dynavelo_core::Multiome;

use crate::{Loss, Model, Plan, Sizes, Training};

/// The cells, and their anchors.
pub fn cells() -> (Multiome, Arc<Anchors>) {
    let (data, _) = dynavelo_core::example::cells(1.0);
    let times: Vec<f32> = (0..data.cells()).map(|cell| cell as f32).collect();
    let anchors = Anchors::new(&data, Cue::Time(&times), &Hints::default());
    (data, Arc::new(anchors.expect("the cells are in order of time")))
}

/// One epoch of a small network.
pub fn plan() -> Plan {
    let mut plan = Plan::anchored(0);
    plan.schedule.max_epochs = 1;
    plan.sizes = Sizes { rna_latent: 3, motif_latent: 3, hidden: 8 };
    plan
}

/// The cells, and a model that is trained on them by that plan.
pub fn trained<B: Backend>(compute: &Compute<B>) -> (Multiome, Model<B>) {
    let (data, anchors) = cells();
    let model = Loss::anchored(&data, &anchors, None, Default::default())
        .and_then(|loss| Training::new(&data, loss, plan(), compute)?.run());
    (data, model.expect("the plan suits the cells"))
}
