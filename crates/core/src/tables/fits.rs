//! The tables of preparation, training and forecasts.

use super::schema::{Rounded, table};

table! {
    /// From `prepare`: what became of each motif, for each of its genes.
    pub struct MotifRow<'a> in "motifs.csv" {
        /// Its name in the input.
        pub motif: &'a str,
        /// Empty if it matches no gene.
        pub gene: &'a str,
        /// Between its score and the gene's expression.
        pub correlation: Rounded,
        /// `kept`, or why it was not.
        pub outcome: &'a str,
    }
}

table! {
    /// From `prepare` with named samples.
    pub struct SampleRow<'a> in "samples.csv" {
        /// Its name.
        pub sample: &'a str,
        /// Empty if none was given.
        pub genotype: &'a str,
        /// The cells that were kept.
        pub cells: usize,
        /// Its RNA file, within the folder.
        pub rna: &'a str,
        /// Its motif file, if it has one.
        pub motifs: &'a str,
    }
}

table! {
    /// From `fit` and `forecast`. Each loss term, before weighting, follows in a column of its own.
    pub struct TrainingRow<'a> in "training.csv" {
        /// Of the ensemble, from 0.
        pub member: usize,
        /// From 1.
        pub epoch: usize,
        /// `training` or `validation`.
        pub split: &'a str,
        /// At the end of the epoch.
        pub learning_rate: f32,
        /// The weighted sum of the terms.
        pub total: f32,
    }
}

table! {
    /// From `forecast`: the genes that change most come first.
    pub struct VarianceRow<'a> in "variable_genes.csv" {
        /// The gene.
        pub gene: &'a str,
        /// Over the steps of a cell's forecast, averaged over the cells.
        pub variance: f32,
    }
}

table! {
    /// From `forecast` with regulators: what each knock-out does by the last step.
    pub struct RegulationRow<'a> in "regulation.csv" {
        /// The genes that are held at zero.
        pub regulator: &'a str,
        /// Any other gene.
        pub target: &'a str,
        /// Its mean change in log expression.
        pub change: f32,
        /// The one-sample t statistic over cells.
        pub t: f32,
        /// Its p-value.
        pub p: f64,
        /// Whether `p` is below 0.05.
        pub significant: bool,
        /// Benjamini-Hochberg's, over the regulator's targets.
        pub p_adj: f64,
        /// The regulator's summed absolute change over all targets.
        pub impact: f32,
    }
}
