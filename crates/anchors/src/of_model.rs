use dynavelo_core::dynamics::{Dynamics, DynamicsError};
use dynavelo_core::{Guide, Multiome};

use crate::{Anchors, Cue, Hints};

const CELLS_AT_ONCE: usize = 256;

impl Anchors {
    /// With a model's own RNA velocities as the guide, to order the cells of a model that has no clock.
    pub fn of_model(model: &dyn Dynamics, data: &Multiome) -> Result<Self, DynamicsError> {
        let on_count_scale = |cells: &[usize]| {
            let mut snapshot = model.observe(&data.inputs(cells))?;
            Ok::<_, Box<dyn std::error::Error + Send + Sync>>(
                snapshot.velocities.remove(0) * snapshot.states[0].exp(),
            )
        };
        let cells = Vec::from_iter(0..data.cells());
        let blocks = cells.chunks(CELLS_AT_ONCE).map(on_count_scale);
        let guide = Guide::from_blocks(data.rna().columns().len(), blocks)?;
        Self::new(data, Cue::Velocity(&guide), &Hints::default())
            .map_err(|error| DynamicsError(error.into()))
    }
}
