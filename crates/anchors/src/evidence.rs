use serde::{Deserialize, Deserializer, Serialize};

use crate::Transition;

/// What a guide consists of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum GuideKind {
    /// RNA velocities.
    #[default]
    Velocities,
    /// An order of the cells from another program.
    Pseudotime,
    /// The few times at which cells were collected.
    CollectionTimes,
    /// Each cell's distance from a named root.
    Root,
}

/// What speaks for or against a guide.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Evidence {
    /// What it consists of.
    pub kind: GuideKind,
    /// For velocities, the correlation between two random halves of the genes in which neighbours
    /// they put ahead. For times, that of a cell's time with its neighbours'.
    #[serde(deserialize_with = "number_or_nan")]
    pub agreement: f32,
    /// With less, the guide counts as noise.
    pub agreement_needed: f32,
    /// For velocities, the same correlation between neighbouring cells, with all the genes.
    pub neighbour_agreement: Option<f32>,
    /// For velocities, how clearly the genes favour the order of the cells over its reverse, as a
    /// z-score. A cycle has no order.
    pub support: Option<f32>,
    /// With less, the order cannot be trusted.
    pub support_needed: f32,
    /// For each named transition, from -1 to 1: the mean cosine between the flow and the way across
    /// the boundary. Where that is unclear, how much more often than not the first is earlier.
    #[serde(deserialize_with = "scores_or_nan")]
    pub transitions: Vec<(Transition, f32)>,
    /// The chance that a cell of the root is earlier than another cell, unless the root is on a cycle.
    pub root_is_earlier: Option<f32>,
    /// The share of the moving cells whose guide was overruled.
    pub turned: f32,
    /// For velocities, the number of places that the flow springs from.
    pub sources: Option<usize>,
    /// And the number in which it ends.
    pub ends: Option<usize>,
    /// The cell types that do not rest, in order of their mean time.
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
