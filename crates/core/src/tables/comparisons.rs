//! The tables of comparisons between samples.

use super::schema::table;
use crate::Kind;

table! {
    /// From `compare`: each feature's velocity in each group.
    pub struct DifferenceRow<'a> in "compare.csv" {
        /// The cell type, or `all`.
        pub group: &'a str,
        /// The gene or motif.
        pub feature: &'a str,
        /// `rna` or `motif`.
        pub kind: Kind,
        /// The second side's mean velocity minus the first's.
        pub difference: f32,
        /// Benjamini-Hochberg's, within the group and kind.
        pub p_adj: f64,
        /// Whether `p_adj` is below 0.05.
        pub differential: bool,
        /// `animal` if both sides have several, and otherwise `fit`.
        pub unit: &'a str,
        /// The standard error of `difference`.
        pub error: f32,
        /// Its p-value.
        pub p: f64,
        /// The first side's mean velocity.
        pub mean_first: f32,
        /// The second's, on the first one's scale of speed.
        pub mean_second: f32,
        /// The difference in measured values.
        pub level_difference: f32,
        /// The paper's two-sample t statistic over cells.
        pub paper_t: f64,
        /// Its adjusted p-value.
        pub paper_p_adj: f64,
    }
}

table! {
    /// From `rescue`: the candidates, best first.
    pub struct RescueRow<'a> in "rescue.csv" {
        /// The knock-out.
        pub gene: &'a str,
        /// From 1.
        pub rank: usize,
        /// The share of the squared gap to wild type that it closes at its best dose. It is
        /// negative if the gap widens.
        pub score: f32,
        /// The paper's predicted rate: the share of differential RNA velocities that the model's
        /// knock-out moves toward wild type, averaged over cell types.
        pub rescue_rate_rna: f32,
        /// The same for motifs.
        pub rescue_rate_motif: f32,
        /// Whether `p` is below 0.05, `score_low` is at least 0.1, and `top_three` is at least 0.8.
        pub rescues: bool,
        /// How often the best candidate closes as much of a gap that is only resampling noise, in
        /// 199 draws.
        pub p: f64,
        /// The best dose: 0 is a full knock-out.
        pub dose: f32,
        /// The 5th percentile of the score over 20 refits on resampled animals and cells.
        pub score_low: f32,
        /// Its 95th percentile.
        pub score_high: f32,
        /// The 5th percentile of the rank over those refits.
        pub rank_low: usize,
        /// Its 95th percentile.
        pub rank_high: usize,
        /// The share of those refits that put it among the first three.
        pub top_three: f32,
        /// `animal`, or `cell` if a side has one animal.
        pub unit: &'a str,
        /// Its mean log expression, mutant minus wild type.
        pub expression_change: f32,
    }
}

table! {
    /// From `rescue` with double mutants: the paper's measured rescue rates.
    pub struct TrueRescueRow<'a> in "rescue.double_mutant.csv" {
        /// The cell type, or `all`.
        pub group: &'a str,
        /// `rna` or `motif`.
        pub kind: Kind,
        /// `level` or `velocity`.
        pub quantity: &'a str,
        /// Among the features where both the cross and wild type differ from the mutant, the share
        /// where they do so in one direction.
        pub true_rescue_rate: f32,
        /// That share among all features where wild type differs.
        pub shifted_toward_wild_type: f32,
    }
}
