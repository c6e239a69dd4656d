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
        /// The larger p-value of two: for this difference, and for the feature's levels over all types.
        pub p: f64,
        /// The first side's mean velocity.
        pub mean_first: f32,
        /// The second's, on the first one's scale of speed.
        pub mean_second: f32,
        /// The difference in levels, on the first sample's scale.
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
        /// The share of the squared gap in expression that it closes at its `dose`, or its
        /// `lineage_score` if that is higher. It is negative if the gap widens.
        pub score: f32,
        /// The paper's predicted rate: the share of differential RNA velocities that the model's
        /// knock-out moves toward wild type, averaged over cell types.
        pub rescue_rate_rna: f32,
        /// The same for motifs.
        pub rescue_rate_motif: f32,
        /// Whether it is called. `reason` says why.
        pub rescues: bool,
        /// That the genes which it would change are off in the mutant by chance, adjusted for the
        /// number of candidates.
        pub p: f64,
        /// 0 for a knock-out, or 0.5 if a heterozygote does better.
        pub dose: f32,
        /// The lower end of the score's 90% range, over 32 circuits and the noise of the gap.
        pub score_low: f32,
        /// The upper end.
        pub score_high: f32,
        /// The lower end of the rank's range.
        pub rank_low: usize,
        /// The upper end.
        pub rank_high: usize,
        /// The share of those circuits that put it among the first three.
        pub top_three: f32,
        /// `animal`, or `cell` if a side has one animal.
        pub unit: &'a str,
        /// Its log expression, mutant minus wild type, on one scale and at one mix of types.
        pub expression_change: f32,
        /// The share of the squared gap in the mix of lineages that it closes. Empty unless a
        /// changed TF explains that gap.
        pub lineage_score: f32,
        /// Why it is or is not called.
        pub reason: &'a str,
    }
}

table! {
    /// From `rescue`: pairs of the best candidates, and overexpression. Best first.
    pub struct OtherRescueRow<'a> in "rescue.other_edits.csv" {
        /// One gene, or a pair as `A+B`.
        pub genes: &'a str,
        /// `pair`, each at its best dose, or `overexpression`.
        pub edit: &'a str,
        /// As for single candidates. A pair is scored by expression alone.
        pub score: f32,
        /// The lower end of its 90% range.
        pub score_low: f32,
        /// The upper end.
        pub score_high: f32,
        /// Whether it is called. A pair must also beat both of its genes by 0.1.
        pub rescues: bool,
        /// Why it is or is not called.
        pub reason: &'a str,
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
