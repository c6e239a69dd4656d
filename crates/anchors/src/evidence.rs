use serde::{Deserialize, Deserializer, Serialize};

use crate::Transition;

/// What speaks for or against a guide.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Evidence {
    /// For velocities, the correlation between two random halves of the genes in which neighbours
    /// they put ahead. For times, that of a cell's time with its neighbours'.
    #[serde(deserialize_with = "number_or_nan")]
    pub agreement: f32,
    /// With less, the guide counts as noise.
    pub agreement_needed: f32,
    /// For velocities, the same correlation between neighbouring cells, with all the genes.
    pub neighbour_agreement: Option<f32>,
    /// For each named transition, from -1 to 1: the mean cosine between the flow and the way across
    /// the boundary. Where that is unclear, how much more often than not the first is earlier.
    #[serde(deserialize_with = "scores_or_nan")]
    pub transitions: Vec<(Transition, f32)>,
    /// The chance that a cell of the root is earlier than another cell, unless the root is on a cycle.
    pub root_is_earlier: Option<f32>,
    /// The cell types, in order of their mean time.
    pub types_by_time: Vec<String>,
}

/// JSON has null for NaN.
fn number_or_nan<'de, D: Deserializer<'de>>(source: D) -> Result<f32, D::Error> {
    Ok(Option::deserialize(source)?.unwrap_or(f32::NAN))
}

pub(crate) fn scores_or_nan<'de, D: Deserializer<'de>>(
    source: D,
) -> Result<Vec<(Transition, f32)>, D::Error> {
    let scores = Vec::<(Transition, Option<f32>)>::deserialize(source)?;
    Ok(scores
        .into_iter()
        .map(|(transition, score)| (transition, score.unwrap_or(f32::NAN)))
        .collect())
}
