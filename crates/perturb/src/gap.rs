//! How two sides differ in their levels, and where that is more than depth, batch or mix would give.

mod bulk;
mod side;

use std::ops::Range;

use dynavelo_core::stats::{percentile, weighted_median};
use dynavelo_core::{ALL, Fitted, Kind};
use ndarray::{Array1, Array2, Axis, s};
use statrs::distribution::{ChiSquared, ContinuousCDF};

use self::bulk::Bulk;
pub(crate) use self::bulk::FEWEST_FEATURES;
use self::side::Side;
use crate::t_test::adjusted;
use crate::{GroupProfile, PerturbError, Profile, SIGNIFICANCE};

/// This share of the median gene's level is added before logs are taken.
const FLOOR_SHARE: f32 = 0.05;
/// Another mix of cells within a type moves a mean by this share of the variance between their states.
const MIX_WITHIN_A_TYPE: f32 = 0.005;
const MIX_WITHOUT_TYPES: f32 = 0.25;
const ROUNDS: usize = 3;
/// Of χ² with one degree of freedom.
const MEDIAN_SQUARE: f32 = 0.455;
/// An offset that is known to a tenth has its full say in how large offsets are.
const LARGEST_WEIGHT: f32 = 10.0;

/// The second side minus the first. Its matrices are the shared types × the shared features.
pub(crate) struct Gap {
    /// Each type's weight, which is high where both sides have many cells. They sum to one.
    pub weights: Array1<f32>,
    /// In the units of the first sample's values.
    pub differences: Array2<f32>,
    /// Their standard errors, with that of an offset between batches.
    pub errors: Array2<f32>,
    /// Log ratios, or differences for motifs, less what older or younger cells would give.
    pub residuals: Array2<f32>,
    /// Each feature's residual in the types that express it.
    pub folds: Array1<f32>,
    /// The variance of each feature's offset between the sides.
    pub offset_variances: Array1<f32>,
    /// For each feature, that it differs by an offset and sampling alone.
    pub p: Vec<f64>,
    /// Whether that is significant among all features.
    pub differs: Vec<bool>,
}

impl Gap {
    /// `profiles` are those of `samples`, from [`Profile::of_sides`].
    pub fn new(samples: [&[&Fitted]; 2], profiles: [&[Profile]; 2]) -> Result<Self, PerturbError> {
        let profile = &profiles[0][0];
        let genes = profile.features.of_kind(Kind::Rna).len();
        let batches = on_one_scale(samples, profiles)?;
        let [first, second] = batches.each_ref().map(|side| Side::new(side));
        let weights = (first.cells.recip() + second.cells.recip()).recip();
        let weights = &weights / weights.sum();
        let middle = (&first.means + &second.means) / 2.0;
        let mut detected = weights.dot(&middle).slice(s![..genes]).to_vec();
        detected.retain(|level| *level > 0.0);
        let floor = FLOOR_SHARE * percentile(&mut detected, 50.0);

        let of_genes = |values: &Array2<f32>, change: &dyn Fn(f32) -> f32| {
            let mut values = values.clone();
            values.slice_mut(s![.., ..genes]).mapv_inplace(change);
            values
        };
        let logs = |side: &Side| of_genes(&side.means, &|level| (level + floor).ln());
        let mut slopes = of_genes(&middle, &|level| (level + floor).recip());
        slopes.slice_mut(s![.., genes..]).fill(1.0);
        // From a change in the model's units to one in those logs.
        let mut gains = of_genes(&middle, &|level| (1.0 + level) / (level + floor));
        gains.slice_mut(s![.., genes..]).fill(1.0);

        let mix = if profile.types()[0].0 == ALL { MIX_WITHOUT_TYPES } else { MIX_WITHIN_A_TYPE };
        let of_mix = by_type(profile, |group| group.state.deviations().pow2()) * gains.pow2() * mix;
        let mut test = Test {
            residuals: logs(&second) - logs(&first),
            variances: sampling_variances(&first, &second) * slopes.pow2() + of_mix + 1e-6,
            offset_variances: Array1::zeros(middle.ncols()),
        };
        test.remove_nuisances(
            &(by_type(profile, |group| group.velocity.means()) * &gains),
            profile,
        );
        let between_animals = first.offset_variances(&batches[0], genes, floor)
            + second.offset_variances(&batches[1], genes, floor);
        test.offset_variances.zip_mut_with(&between_animals, |usual, own| *usual = usual.max(*own));
        let p = test.p(genes);

        let levels = |side: &Side| of_genes(&side.means, &f32::ln_1p);
        let units = units_of(profile, &levels(&first), &weights);
        let expression =
            of_genes(&middle.abs(), &|level| level + 1e-9) * weights.view().insert_axis(Axis(1));
        Ok(Self {
            differences: (levels(&second) - levels(&first)) * &units,
            errors: (&test.variances + &test.offset_variances).sqrt() / gains * units,
            folds: (&test.residuals * &expression).sum_axis(Axis(0)) / expression.sum_axis(Axis(0)),
            differs: adjusted(&p).into_iter().map(|p| p < SIGNIFICANCE).collect(),
            residuals: test.residuals,
            offset_variances: test.offset_variances,
            weights,
            p,
        })
    }

    /// Each feature's difference over all types, at one mix.
    pub fn overall(&self) -> Array1<f32> {
        self.weights.dot(&self.differences)
    }
}

/// Each side's batches, on the scale of the first animal.
fn on_one_scale(
    samples: [&[&Fitted]; 2],
    profiles: [&[Profile]; 2],
) -> Result<[Vec<Bulk>; 2], PerturbError> {
    let mut sides = [Vec::new(), Vec::new()];
    let mut reference = None;
    for ((batches, samples), profiles) in sides.iter_mut().zip(samples).zip(profiles) {
        for (sample, profile) in samples.iter().zip(profiles) {
            let own = Bulk::of_batches(sample, profile);
            let reference = reference.get_or_insert_with(|| Side::new(&own).means);
            for mut batch in own {
                batch.match_scale(reference, profile)?;
                batches.push(batch);
            }
        }
    }
    Ok(sides)
}

fn by_type(profile: &Profile, values: impl Fn(&GroupProfile) -> Array1<f32>) -> Array2<f32> {
    let mut table = Array2::zeros((0, profile.columns.len()));
    for (_, group) in profile.types() {
        table.push_row(values(group).view()).expect("one for each feature");
    }
    table
}

/// Of the difference in means. A side that counted nothing is no surer than both together.
fn sampling_variances(first: &Side, second: &Side) -> Array2<f32> {
    Array2::from_shape_fn(first.means.dim(), |(own, feature)| {
        let scatter = |side: &Side| side.cells[own] * side.variances[[own, feature]];
        let pooled = (scatter(first) + scatter(second)) / (first.cells[own] + second.cells[own]);
        let of_mean =
            |side: &Side| side.variances[[own, feature]].max(pooled) / side.effective_cells[own];
        of_mean(first) + of_mean(second)
    })
}

/// For each feature, from the log of a mean to the mean of logs. That is less for a sparse gene.
fn units_of(profile: &Profile, logs_of_means: &Array2<f32>, weights: &Array1<f32>) -> Array1<f32> {
    let means_of_logs = weights.dot(&by_type(profile, |group| group.level.means()));
    let mut units = (means_of_logs + 1e-3) / (weights.dot(logs_of_means) + 1e-3);
    units.slice_mut(s![profile.features.of_kind(Kind::Motif)]).fill(1.0);
    units
}

/// Without a change, a feature's residuals are one offset for all types, plus sampling noise in each.
struct Test {
    residuals: Array2<f32>,
    variances: Array2<f32>,
    offset_variances: Array1<f32>,
}

impl Test {
    /// Each feature's offset, and the variance of that estimate.
    fn offsets(&self) -> (Array1<f32>, Array1<f32>) {
        let variances = self.variances.recip().sum_axis(Axis(0)).recip();
        ((&self.residuals / &self.variances).sum_axis(Axis(0)) * &variances, variances)
    }

    /// Takes off, in each type, a shift along its `velocities` and a factor on all genes. Medians leave a few true changes alone.
    fn remove_nuisances(&mut self, velocities: &Array2<f32>, profile: &Profile) {
        let genes = profile.features.of_kind(Kind::Rna);
        if genes.len() < FEWEST_FEATURES {
            return;
        }
        let mut all_genes = Array1::zeros(velocities.ncols());
        all_genes.slice_mut(s![genes]).fill(1.0);
        let mut known_offsets = Array1::zeros(velocities.ncols());
        for _ in 0..ROUNDS {
            for (own, mut residuals) in self.residuals.rows_mut().into_iter().enumerate() {
                for direction in [velocities.row(own), all_genes.view()] {
                    let shifts = (&residuals - &known_offsets) / direction;
                    let weights = direction.abs() / self.variances.row(own).sqrt();
                    let shift = weighted_median(shifts.into_iter().zip(weights));
                    residuals.scaled_add(if shift.is_finite() { -shift } else { 0.0 }, &direction);
                }
            }
            let (offsets, variances) = self.offsets();
            for (_, features) in profile.features.kinds() {
                let usual = usual_offset_variance(&offsets, &variances, features.clone());
                self.offset_variances.slice_mut(s![features]).fill(usual);
            }
            known_offsets = offsets * &self.offset_variances / (variances + &self.offset_variances);
        }
    }

    /// Where the median of the first `genes` exceeds its expectation, the noise is taken to be that much larger.
    fn p(&self, genes: usize) -> Vec<f64> {
        let (offsets, variances) = self.offsets();
        let between_types =
            ((&self.residuals - &offsets).pow2() / &self.variances).sum_axis(Axis(0));
        let squares = between_types + offsets.pow2() / (variances + &self.offset_variances);
        let law = ChiSquared::new(self.residuals.nrows() as f64).expect("there is a type");
        let usual = f64::from(percentile(&mut squares.slice(s![..genes]).to_vec(), 50.0));
        let inflation =
            if genes < FEWEST_FEATURES { 1.0 } else { (usual / law.inverse_cdf(0.5)).max(1.0) };
        let p = |square: &f32| {
            if square.is_finite() { law.sf(f64::from(*square) / inflation) } else { 1.0 }
        };
        squares.iter().map(p).collect()
    }
}

/// The least variance that, added to their own, makes the median of these features' offsets unremarkable.
fn usual_offset_variance(
    offsets: &Array1<f32>,
    variances: &Array1<f32>,
    features: Range<usize>,
) -> f32 {
    let needed = |feature: usize| offsets[feature].powi(2) / MEDIAN_SQUARE - variances[feature];
    // A feature that is hardly measured would say nothing but zero.
    let weighted = features
        .map(|feature| (needed(feature), variances[feature].sqrt().recip().min(LARGEST_WEIGHT)));
    weighted_median(weighted).max(0.0)
}
