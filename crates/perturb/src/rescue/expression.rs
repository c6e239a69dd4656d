//! How much of the gap in expression an edit closes.

use dynavelo_core::{Fitted, Kind};
use ndarray::{Array2, Axis, s};

use crate::gap::Gap;
use crate::replay::Draw;
use crate::{Perturbation, Prediction, Profile};

/// Wild type minus mutant, as the shared types × the shared genes.
pub(super) struct ExpressionGap<'a> {
    gap: &'a Gap,
    /// Each gene's number in the replayed mutant.
    columns: &'a [usize],
    /// For each of that mutant's features, its number here.
    places: Vec<Option<usize>>,
    /// Each type's number among the groups of a prediction.
    groups: Vec<usize>,
    /// The differences of the genes that truly differ, times the types' weights.
    pull: Array2<f32>,
    /// The weighted squares of all genes' differences.
    whole: f32,
    /// The share of that in the genes that truly differ.
    pub explained: f32,
}

/// What an edit does to it, in shares of the squared gap.
pub(super) struct Closure {
    /// How far it moves toward wild type. It closes twice this, less its `size`.
    pub along: f32,
    pub size: f32,
    /// The standard error of `along` from measuring the gap.
    pub error: f32,
    /// How consistently other genes are off in the way that it would mend, as a z-score.
    pub evidence: f32,
}

impl<'a> ExpressionGap<'a> {
    /// `profile` is that of `mutant`, cut to what all share.
    pub fn new(gap: &'a Gap, mutant: &Fitted, profile: &'a Profile) -> Self {
        let genes = profile.features.of_kind(Kind::Rna).len();
        let columns = &profile.columns[..genes];
        let mut places = vec![None; mutant.features().count()];
        for (place, column) in columns.iter().enumerate() {
            places[*column] = Some(place);
        }
        let names = Vec::from_iter(mutant.parts_and_all().into_iter().map(|(name, _)| name));
        let group = |(name, _): &(String, _)| {
            names.iter().position(|own| own == name).expect("the mutant has every shared group")
        };
        let differences = gap.differences.slice(s![.., ..genes]);
        let mut pull = &differences * &gap.weights.view().insert_axis(Axis(1));
        let whole = (&pull * &differences).sum().max(1e-12);
        for (mut gene, _) in
            pull.columns_mut().into_iter().zip(&gap.differs).filter(|(_, differs)| !**differs)
        {
            gene.fill(0.0);
        }
        Self {
            groups: profile.types().iter().map(group).collect(),
            explained: (&pull * &differences).sum() / whole,
            gap,
            columns,
            places,
            pull,
            whole,
        }
    }

    /// The log ratio of wild type to mutant in one of its genes, if that is far more than an offset between batches.
    pub fn sure_fold(&self, feature: usize) -> Option<f32> {
        let gene = self.places[feature].filter(|gene| self.gap.differs[*gene])?;
        Some(self.gap.folds[gene])
            .filter(|fold| fold.abs() > 3.0 * self.gap.offset_variances[gene].sqrt())
    }

    pub fn along(&self, draw: &Draw) -> f32 {
        let mut along = 0.0;
        for (feature, changes) in draw.features.iter().zip(draw.changes.rows()) {
            if let Some(gene) = self.places[*feature] {
                let parts = self.groups.iter().zip(self.pull.column(gene));
                along += parts.map(|(group, pull)| changes[*group] * pull).sum::<f32>();
            }
        }
        along / self.whole
    }

    pub fn closure(&self, edit: &Perturbation, prediction: &Prediction) -> Closure {
        let genes = self.columns.len();
        let changes =
            prediction.changes.select(Axis(0), &self.groups).select(Axis(1), self.columns);
        let over_types = |values: &Array2<f32>| {
            self.gap.weights.dot(&(&changes * &values.slice(s![.., ..genes])))
        };
        let mut votes = over_types(&self.gap.residuals);
        for gene in edit.features().into_iter().filter_map(|feature| self.places[feature]) {
            votes[gene] = 0.0;
        }
        // By their roots, so that many genes count for more than a few large ones.
        let counted = votes.iter().zip(&self.gap.differs).filter(|(_, differs)| **differs);
        let sum: f32 = counted.clone().map(|(vote, _)| vote.signum() * vote.abs().sqrt()).sum();
        let squares: f32 = counted.map(|(vote, _)| vote.abs()).sum();
        Closure {
            along: (&changes * &self.pull).sum() / self.whole,
            size: over_types(&changes).sum() / self.whole,
            error: over_types(&self.gap.errors).pow2().sum().sqrt() / self.whole,
            evidence: sum / squares.sqrt().max(1e-12),
        }
    }
}
