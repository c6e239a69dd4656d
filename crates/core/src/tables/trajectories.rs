//! The tables of fates, trends and paths.

use super::schema::table;
use crate::Kind;

table! {
    /// From `trajectory`: how cell types flow into each other.
    pub struct FlowRow<'a> in "flows.csv" {
        /// A cell type.
        pub from: &'a str,
        /// Another.
        pub to: &'a str,
        /// The cells that cross in one step, less those that cross back.
        pub net_flow: f32,
    }
}

table! {
    /// From `trajectory`, if any type is terminal.
    pub struct FateRow<'a> in "fates.csv" {
        /// The cell type, or `all`.
        pub group: &'a str,
        /// The terminal type.
        pub fate: &'a str,
        /// The group's mean probability of ending in it.
        pub probability: f32,
    }
}

table! {
    /// From `trajectory`: every feature at 51 points of each path.
    pub struct TrendRow<'a> in "trends.csv" {
        /// The path of cell types.
        pub path: &'a str,
        /// The gene or motif.
        pub feature: &'a str,
        /// `rna` or `motif`.
        pub kind: Kind,
        /// From 0 at the path's first cell to 1 at its last.
        pub position: f32,
        /// The latent time there.
        pub latent_time: f32,
        /// The commonest cell type there.
        pub group: &'a str,
        /// The trend of the measured values.
        pub level: f32,
        /// The trend of the model's velocities.
        pub velocity: f32,
    }
}

table! {
    /// From `trajectory`: the TFs of each path, best first. Levels are in standard deviations,
    /// averaged over RNA and motif.
    pub struct DriverRow<'a> in "drivers.csv" {
        /// The path of cell types.
        pub path: &'a str,
        /// From 1.
        pub rank: usize,
        /// The TF.
        pub gene: &'a str,
        /// Its correlation over all cells with the probability of the path's fate. For a path to no
        /// fate or to the only one: the smaller of `trend` and `specificity`, times 0.75 + 0.25 × `agreement`.
        pub score: f32,
        /// The furthest that it gets from its level at the start.
        pub trend: f32,
        /// Its level in the path's second half, less the highest on a path to another fate.
        pub specificity: f32,
        /// The correlation between its RNA's and its motif's trends.
        pub agreement: f32,
        /// The position, from 0 to 1, at which its RNA is halfway.
        pub switch: f32,
        /// The same for its motif.
        pub motif_switch: f32,
        /// Its place by `switch`, among the TFs with a trend of at least 1.
        pub switch_order: Option<usize>,
    }
}

table! {
    /// From `trajectory` with a second sample: the other sample minus this one at equal positions,
    /// in standard deviations.
    pub struct TrendDifferenceRow<'a> in "trend_differences.csv" {
        /// The path of cell types.
        pub path: &'a str,
        /// The gene or motif.
        pub feature: &'a str,
        /// `rna` or `motif`.
        pub kind: Kind,
        /// The mean over the positions.
        pub mean_difference: f32,
        /// The root mean square.
        pub distance: f32,
    }
}

table! {
    /// From `path`: the TFs that change most along a least action path come first.
    pub struct DisplacementRow<'a> in "path.csv" {
        /// The TF, or any gene if none is known as one.
        pub gene: &'a str,
        /// From its level at the start, over the path's points.
        pub mean_squared_displacement: f32,
        /// From 1.
        pub rank: usize,
        /// Its level at the end, less that at the start.
        pub change: f32,
    }
}
