use std::ops::Range;

use dynavelo_core::{Features, Moments};

use crate::t_test::{PTables, TTest, adjusted};

/// The level for adjusted p-values.
pub const SIGNIFICANCE: f64 = 0.05;

/// The paper's test of each feature, with cells as the replicates. Genes and motifs are adjusted apart.
#[derive(Clone, Debug, PartialEq)]
pub struct Calls {
    /// The statistics.
    pub t: Vec<f64>,
    /// The p-values.
    pub p: Vec<f64>,
    /// The adjusted ones.
    pub adjusted: Vec<f64>,
}

impl Calls {
    /// Whether each feature's change is zero on average.
    pub fn of_changes(changes: &Moments, features: &Features, tables: &PTables) -> Self {
        Self::new(features, tables, |feature| TTest::one_sample(changes, feature))
    }

    /// Whether each feature's mean in `first` exceeds that in `second`, or falls short of it.
    pub fn between(
        first: &Moments,
        second: &Moments,
        features: &Features,
        tables: &PTables,
    ) -> Self {
        Self::new(features, tables, |feature| TTest::two_samples(first, second, feature))
    }

    fn new(features: &Features, tables: &PTables, test: impl Fn(usize) -> TTest) -> Self {
        let tests: Vec<TTest> = (0..features.count()).map(test).collect();
        let p = tables.p(&tests);
        let adjusted = features.kinds().flat_map(|(_, features)| adjusted(&p[features])).collect();
        Self { t: tests.iter().map(|test| test.t).collect(), p, adjusted }
    }

    fn is_significant(&self, feature: usize) -> bool {
        self.adjusted[feature] < SIGNIFICANCE
    }
}

/// How far predicted differential velocities (DV) match observed ones. A share of nothing is NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Agreement {
    /// DV overlap as the paper's Results define it: significant in both, over significant in either.
    pub overlap_jaccard: f32,
    /// DV overlap as its Methods define it: significant in both, over all features.
    pub overlap_of_all: f32,
    /// Of those significant in both, the share with the same sign. The true rescue rate is this too.
    pub direction: f32,
    /// Of those significant in the observed test, the share with the same sign: the predicted rescue rate.
    pub toward: f32,
}

impl Agreement {
    /// Over some features.
    pub fn new(predicted: &Calls, observed: &Calls, features: Range<usize>) -> Self {
        let count = |holds: &dyn Fn(usize) -> bool| {
            features.clone().filter(|feature| holds(*feature)).count() as f32
        };
        let both = |feature| predicted.is_significant(feature) && observed.is_significant(feature);
        let alike = |feature: usize| predicted.t[feature] * observed.t[feature] > 0.0;
        Self {
            overlap_jaccard: count(&both)
                / count(&|feature| {
                    predicted.is_significant(feature) || observed.is_significant(feature)
                }),
            overlap_of_all: count(&both) / features.len() as f32,
            direction: count(&|feature| both(feature) && alike(feature)) / count(&both),
            toward: count(&|feature| observed.is_significant(feature) && alike(feature))
                / count(&|feature| observed.is_significant(feature)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_share_has_its_own_denominator() {
        let calls = |t: [f64; 6], significant: [u8; 6]| Calls {
            t: t.into(),
            p: Vec::new(),
            adjusted: significant.map(|is| f64::from(1 - is)).into(),
        };
        let predicted = calls([1.0, 1.0, -1.0, 1.0, 1.0, 1.0], [1, 1, 1, 0, 1, 0]);
        let found = Agreement::new(&predicted, &calls([1.0; 6], [1, 1, 1, 1, 0, 0]), 0..6);
        assert_eq!(
            found,
            Agreement {
                overlap_jaccard: 0.6,
                overlap_of_all: 0.5,
                direction: 2.0 / 3.0,
                toward: 0.75
            }
        );
    }
}
