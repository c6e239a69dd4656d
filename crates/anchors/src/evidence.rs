use serde::Serialize;

use crate::Transition;

/// What speaks for or against a guide.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Evidence {
    /// For velocities, the correlation between two random halves of the genes in which neighbours
    /// they put ahead. For times, that of a cell's time with its neighbours'.
    pub agreement: f32,
    /// With less, the guide counts as noise.
    pub agreement_needed: f32,
    /// For velocities, the same correlation between neighbouring cells, with all the genes.
    pub neighbour_agreement: Option<f32>,
    /// For each named transition, from -1 to 1: the mean cosine between the flow and the way across
    /// the boundary. Where that is unclear, how much more often than not the first is earlier.
    pub transitions: Vec<(Transition, f32)>,
    /// The chance that a cell of the root is earlier than another cell, unless the root is on a cycle.
    pub root_is_earlier: Option<f32>,
    /// The cell types, in order of their mean time.
    pub types_by_time: Vec<String>,
}
