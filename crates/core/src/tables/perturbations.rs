//! The tables of perturbations.

use super::schema::table;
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
        /// Benjamini-Hochberg's, within the perturbation, group and kind. It is 1 where nothing
        /// changes.
        pub p_adj: f64,
        /// The one-sample t statistic of that change over cells; empty where nothing changes.
        pub t: f32,
        /// Its p-value.
        pub p: f64,
        /// The model's mean change in the decoded level.
        pub delta_state: f32,
        /// The change in level that the regression network predicts, directly and through one
        /// further TF.
        pub network_change: f32,
        /// For a combination, `delta_velocity` less the sum of its parts'.
        pub non_additivity: f32,
    }
}

table! {
    /// From `perturb`: each perturbation in each group.
    pub struct SummaryRow<'a> in "summary.csv" {
        /// The genes that were edited, joined by `+`.
        pub perturbation: &'a str,
        /// The cell type, or `all`.
        pub group: &'a str,
        /// The group's cells.
        pub cells: usize,
        /// What was edited: `rna`, `motif` or `rna and motif`.
        pub moved: &'a str,
        /// The length of the mean change in RNA velocity, as a share of the usual speed.
        pub rna_effect: f32,
        /// The same for motifs.
        pub motif_effect: f32,
        /// The mean change in latent time.
        pub delta_latent_time: f32,
        /// The features with `p_adj` below 0.05.
        pub significant: usize,
        /// For a combination, the length of what its parts do not explain, as a share of its
        /// change.
        pub non_additivity: f32,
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
        /// The same under the perturbed velocities.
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
