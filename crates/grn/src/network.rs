//! One group's network, as a value.

use dynavelo_core::Features;
use dynavelo_core::tables::{EdgeRow, HubRow, Optional};

/// The edges among the cells of one group.
#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    /// The cell type or window of time, or [`ALL`](dynavelo_core::ALL).
    pub group: String,
    /// The number of its cells.
    pub cells: usize,
    /// Strongest first.
    pub edges: Vec<Edge>,
    /// The regulators, strongest first, over all edges whether or not they were kept.
    pub regulators: Vec<Hub>,
    /// The same for the targets.
    pub targets: Vec<Hub>,
}

/// How one feature acts on another. [`EdgeRow`] describes the figures.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "they are the columns of EdgeRow")]
pub struct Edge {
    pub regulator: usize,
    pub target: usize,
    pub effect: f32,
    pub jacobian: f32,
    pub magnitude: Option<f32>,
    pub cells_agreeing: Option<f32>,
    pub members_agreeing: Option<f32>,
    pub knockout: Option<f32>,
    pub probability: Option<f32>,
}

/// A feature's weight as a regulator, or as a target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hub {
    /// The feature.
    pub feature: usize,
    /// The root of its summed squared scores.
    pub strength: f32,
}

impl Edge {
    /// What edges are ranked by.
    pub fn score(&self) -> f32 {
        self.effect.abs()
    }
}

impl Network {
    /// The edges with their names.
    pub fn rows<'a>(&'a self, features: &'a Features) -> impl Iterator<Item = EdgeRow<'a>> {
        self.edges.iter().map(|edge| EdgeRow {
            group: &self.group,
            regulator: features.name(edge.regulator),
            regulator_kind: features.kind(edge.regulator),
            target: features.name(edge.target),
            target_kind: features.kind(edge.target),
            jacobian: edge.jacobian,
            score: edge.score(),
            effect: edge.effect,
            jacobian_sum: edge.jacobian * self.cells as f32,
            magnitude: Optional(edge.magnitude),
            cells_agreeing: Optional(edge.cells_agreeing),
            members_agreeing: Optional(edge.members_agreeing),
            knockout: Optional(edge.knockout),
            probability: Optional(edge.probability),
        })
    }

    /// The regulators, and then the targets, with their names.
    pub fn hub_rows<'a>(&'a self, features: &'a Features) -> impl Iterator<Item = HubRow<'a>> {
        let rows = move |role: &'static str, hubs: &'a [Hub]| {
            hubs.iter().zip(1..).map(move |(hub, rank)| HubRow {
                group: &self.group,
                role,
                rank,
                feature: features.name(hub.feature),
                kind: features.kind(hub.feature),
                strength: hub.strength,
            })
        };
        rows("regulator", &self.regulators).chain(rows("target", &self.targets))
    }
}
