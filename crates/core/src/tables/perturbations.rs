//! The tables of perturbations.

use super::schema::{Optional, table};
use crate::Kind;

table! {
    /// From `perturb`: each feature's response in each group.
    pub struct EffectRow<'a> in "effects.csv" {
        /// The genes that were edited, joined by `+`.
        pub perturbation: &'a str,
        /// The cell type, or `all`.
        pub group: &'a str,
        /// The gene or motif.
        pub feature: &'a str,
        /// `rna` or `motif`.
        pub kind: Kind,
        /// The model's mean change in velocity (equations 17 and 18).
        pub delta_velocity: f32,
        /// The paper's test of that change, adjusted by Benjamini-Hochberg's method within the perturbation, group and kind. It is 1 where nothing
        /// changes.
        pub p_adj: f64,
        /// The one-sample t statistic of that change over cells; empty where nothing changes.
        pub t: f32,
        /// Its p-value.
        pub p: f64,
        /// The model's mean change in the decoded level.
        pub delta_state: f32,
        /// The predicted change in level, from replaying the edit through the circuit.
        pub network_change: f32,
        /// For a combination, `delta_velocity` less the sum of its parts'.
        pub non_additivity: f32,
        /// That the level changes that way, by a tenth of its standard deviation or more. From 0.9, the change is called.
        pub probability: Optional,
    }
}

table! {
    /// From `perturb`: each perturbation in each group.
    pub struct SummaryRow<'a> in "summary.csv" {
        /// The genes that were edited, joined by `+`.
        pub perturbation: &'a str,
        /// The cell type, or `all`.
        pub group: &'a str,
        /// The group's cells that the model was asked about.
        pub cells: usize,
        /// What was edited: `rna`, `motif` or `rna and motif`.
        pub moved: &'a str,
        /// The length of the mean change in RNA velocity, as a share of the usual speed.
        pub rna_effect: f32,
        /// The same for motifs.
        pub motif_effect: f32,
        /// The mean change in latent time.
        pub delta_latent_time: f32,
        /// The features whose change is called, the edited ones aside.
        pub significant: usize,
        /// For a combination, the length of what its parts do not explain, as a share of its
        /// change.
        pub non_additivity: f32,
        /// The length of `network_change` in the other genes.
        pub network_effect: Optional,
        /// The predicted change in the group's share of all cells.
        pub share_change: Optional,
        /// The features with `p_adj` below 0.05.
        pub paper_significant: Optional,
    }
}

table! {
    /// From `perturb`: each perturbation against each lineage.
    pub struct LineageRow<'a> in "lineages.csv" {
        /// The genes that were edited, joined by `+`.
        pub perturbation: &'a str,
        /// The terminal type.
        pub lineage: &'a str,
        /// The predicted share of its cells that it gains, or if negative loses.
        pub change: f32,
        /// Within the lineage, from 1 for the most impaired.
        pub rank: usize,
        /// The lower end of the change's 90% interval, over the circuits that the data allow.
        pub lower: f32,
        /// Its upper end.
        pub upper: f32,
        /// `impaired`, `gained`, `blocked` or `none`.
        pub outcome: &'a str,
        /// If it is blocked, the cell type that its cells fail to pass.
        pub stage: &'a str,
        /// The share of TFs of like abundance whose edit changes the lineage as much, this one included.
        pub p: f32,
    }
}

table! {
    /// From `perturb`, for up to 20 perturbations if there are two or more fates.
    pub struct FateShiftRow<'a> in "fate_shifts.csv" {
        /// The genes that were edited, joined by `+`.
        pub perturbation: &'a str,
        /// The cell type, or `all`.
        pub group: &'a str,
        /// The terminal type.
        pub fate: &'a str,
        /// The group's mean probability of that fate.
        pub before: f32,
        /// The same after the edit. A group's fates sum to less than one if some of its cells stall.
        pub after: f32,
        /// `after` minus `before`.
        pub shift: f32,
    }
}

table! {
    /// From `perturb` with observed animals: predicted against observed differential velocities
    /// (DV).
    pub struct AgreementRow<'a> in "agreement.csv" {
        /// The genes that were edited, joined by `+`.
        pub perturbation: &'a str,
        /// The cell type, or `all`.
        pub group: &'a str,
        /// `rna` or `motif`.
        pub kind: Kind,
        /// Significant in both, over significant in either, as in the paper's Results.
        pub dv_overlap_jaccard: f32,
        /// Significant in both, over all features, as in its Methods.
        pub dv_overlap_of_all: f32,
        /// Of those significant in both, the share with the same sign.
        pub direction_agreement: f32,
    }
}

impl<'a> LineageRow<'a> {
    /// From the fields of a row of its file.
    pub fn parse(fields: &'a [String]) -> Option<Self> {
        let [perturbation, lineage, change, rank, lower, upper, outcome, stage, p] = fields else {
            return None;
        };
        Some(Self {
            perturbation,
            lineage,
            change: change.parse().ok()?,
            rank: rank.parse().ok()?,
            lower: lower.parse().ok()?,
            upper: upper.parse().ok()?,
            outcome,
            stage,
            p: p.parse().ok()?,
        })
    }
}
