//! The tables of regulatory networks.

use super::schema::{Optional, table};
use crate::Kind;

table! {
    /// From `grn`: each group's edges, strongest first.
    pub struct EdgeRow<'a> in "grn.csv" {
        /// The cell type or window of time, or `all`.
        pub group: &'a str,
        /// The gene or motif that acts.
        pub regulator: &'a str,
        /// `rna` or `motif`.
        pub regulator_kind: Kind,
        /// The gene or motif that responds.
        pub target: &'a str,
        /// `rna` or `motif`.
        pub target_kind: Kind,
        /// The derivative of the target's velocity by the regulator (equation 14), averaged over
        /// the group's cells.
        pub jacobian: f32,
        /// The magnitude of `effect`.
        pub score: f32,
        /// The ranking, with its sign. It is 0 from a gene or its motif to itself.
        pub effect: f32,
        /// That derivative summed over the cells (equation 15).
        pub jacobian_sum: f32,
        /// The derivative's mean magnitude. Only for chosen regulators, up to 1.5 million edges.
        pub magnitude: Optional,
        /// With `magnitude`, the share of cells that have the mean's sign.
        pub cells_agreeing: Optional,
        /// For an ensemble, the share of members that have the mean's sign.
        pub members_agreeing: Optional,
        /// With the method `knockout`, minus the mean change in the target's velocity (equations 19
        /// and 20), so that activation is positive.
        pub knockout: Optional,
        /// With the method `circuit`, the probability that the edge exists.
        pub probability: Optional,
    }
}

table! {
    /// From `grn`: each group's regulators, and then its targets, strongest first.
    pub struct HubRow<'a> in "grn.hubs.csv" {
        /// As in the table of edges.
        pub group: &'a str,
        /// `regulator` or `target`.
        pub role: &'a str,
        /// From 1, within the group and role.
        pub rank: usize,
        /// The gene or motif.
        pub feature: &'a str,
        /// `rna` or `motif`.
        pub kind: Kind,
        /// The root of its summed squared scores.
        pub strength: f32,
    }
}

table! {
    /// From `grn` with a second sample: the edges that differ, by the size of the difference.
    pub struct EdgeChangeRow<'a> in "edge_changes.csv" {
        /// As in the table of edges.
        pub group: &'a str,
        /// The gene or motif that acts.
        pub regulator: &'a str,
        /// `rna` or `motif`.
        pub regulator_kind: Kind,
        /// The gene or motif that responds.
        pub target: &'a str,
        /// `rna` or `motif`.
        pub target_kind: Kind,
        /// `gained`, `lost` or `reversed`.
        pub change: &'a str,
        /// The edge's `effect` in the first sample.
        pub effect_first: f32,
        /// The same in the second.
        pub effect_second: f32,
    }
}

table! {
    /// From `edges`: each chosen edge in each cell.
    pub struct EdgeInCellRow<'a> in "edges_by_cell.csv" {
        /// A gene, or `motif:` and a motif.
        pub regulator: &'a str,
        /// The same.
        pub target: &'a str,
        /// The cell's name.
        pub cell: &'a str,
        /// Its type.
        pub group: &'a str,
        /// Its latent time.
        pub latent_time: f32,
        /// The derivative of the target's velocity by the regulator.
        pub jacobian: f32,
        /// Minus the change in that velocity when the regulator is knocked out.
        pub knockout: f32,
    }
}

table! {
    /// From `edges`: the trend of each chosen edge along each path.
    pub struct EdgeInTimeRow<'a> in "edges_by_time.csv" {
        /// The path of cell types.
        pub path: &'a str,
        /// A gene, or `motif:` and a motif.
        pub regulator: &'a str,
        /// The same.
        pub target: &'a str,
        /// From 0 at the path's first cell to 1 at its last.
        pub position: f32,
        /// The latent time there.
        pub latent_time: f32,
        /// The trend of the cells' `jacobian`.
        pub jacobian: f32,
        /// The trend of their `knockout`.
        pub knockout: f32,
    }
}

table! {
    /// From `simulate`: the true network.
    pub struct TrueEdgeRow<'a> in "network.csv" {
        /// A TF.
        pub regulator: &'a str,
        /// Any gene.
        pub target: &'a str,
        /// Positive for activation.
        pub weight: f32,
    }
}
