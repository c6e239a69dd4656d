//! Differential velocity, with an error that allows for the fit itself.

use dynavelo_core::Kind;
use dynavelo_core::stats::percentile;

use crate::Profile;
use crate::gap::Gap;
use crate::speeds::{gains, squared_speed};
use crate::t_test::{TTest, adjusted};

/// A fit's error in a feature's velocity, beyond that of sampling cells: a multiple of the error
/// of regressing the feature on the group's motion, and a share of the velocity itself.
const SLOPE_ERRORS: f64 = 2.0;
const RELATIVE_ERROR: f64 = 0.02;
/// The weight of that error beside the animals' own variance, in degrees of freedom.
const PRIOR_FREEDOM: f64 = 20.0;
/// Stands for an error that is taken as known.
const KNOWN: f64 = 1e4;

/// One feature's mean velocity in one group, on the first sample's scale of speed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Difference {
    /// On the first side.
    pub mean_first: f32,
    /// On the second.
    pub mean_second: f32,
    /// The standard error of the second minus the first.
    pub error: f32,
    /// The larger p-value of two: that the velocity does not differ, and that the levels do not.
    pub p: f64,
    /// Adjusted within its group and kind.
    pub adjusted: f64,
}

/// One sample's estimate: its mean, and the variance of that from its cells and from its fit.
struct Estimate {
    mean: f64,
    of_cells: f64,
    of_fit: f64,
    cells: f64,
}

/// For each group and feature of two sides from [`Profile::of_sides`].
///
/// Each sample is one animal. With more than two in all, their spread enters the error.
pub(crate) fn differences(
    first: &[Profile],
    second: &[Profile],
    gap: &Gap,
) -> Vec<Vec<Difference>> {
    let reference = &first[0];
    let of_animal = |profile: &Profile| {
        let gains = gains(profile, reference, &gap.weights);
        let mut groups =
            Vec::from_iter((0..profile.types().len()).map(|own| estimates(profile, own, &gains)));
        if groups.len() < profile.groups.len() {
            groups.push(at_one_mix(&groups, gap));
        }
        groups
    };
    let sides = [first, second].map(|side| Vec::from_iter(side.iter().map(of_animal)));
    let of_group = |group: usize| {
        let of_feature = |feature: usize| {
            sides.each_ref().map(|side| side.iter().map(|animal| &animal[group][feature]).collect())
        };
        let of_kind = |(_, features): (Kind, std::ops::Range<usize>)| {
            tested(features.clone().map(of_feature).collect(), &gap.p[features])
        };
        reference.features.kinds().flat_map(of_kind).collect()
    };
    (0..reference.groups.len()).map(of_group).collect()
}

fn estimates(profile: &Profile, group: usize, gains: &[f64]) -> Vec<Estimate> {
    let velocity = &profile.groups[group].1.velocity;
    let spread: f32 = profile.features.of_kind(Kind::Rna).map(|gene| profile.spread[gene]).sum();
    let rate = squared_speed(profile, group) / f64::from(spread).max(1e-12);
    let cells = velocity.count as f64;
    let estimate = |(feature, gain): (usize, &f64)| {
        let of_fit = SLOPE_ERRORS.powi(2) * f64::from(profile.noise[feature]) * rate
            + RELATIVE_ERROR.powi(2) * velocity.mean_square(feature);
        Estimate {
            mean: gain * velocity.mean(feature),
            of_cells: gain * gain * velocity.variance(feature) / cells,
            of_fit: gain * gain * of_fit,
            cells,
        }
    };
    gains.iter().enumerate().map(estimate).collect()
}

/// All `types` together, with the same weights in every animal.
fn at_one_mix(types: &[Vec<Estimate>], gap: &Gap) -> Vec<Estimate> {
    let of_feature = |feature: usize| {
        let mut all = Estimate { mean: 0.0, of_cells: 0.0, of_fit: 0.0, cells: 0.0 };
        for (own, weight) in types.iter().zip(&gap.weights) {
            let own = &own[feature];
            let weight = f64::from(*weight);
            all.mean += weight * own.mean;
            all.of_cells += weight * weight * own.of_cells;
            all.of_fit += weight * weight * own.of_fit;
            all.cells += own.cells;
        }
        all
    };
    (0..gap.p.len()).map(of_feature).collect()
}

/// `features` have the animals of each side, and `level_p` the test of each one's levels.
fn tested(features: Vec<[Vec<&Estimate>; 2]>, level_p: &[f64]) -> Vec<Difference> {
    let mean = |side: &Vec<&Estimate>| {
        side.iter().map(|animal| animal.mean).sum::<f64>() / side.len() as f64
    };
    let [m, n] = features[0].each_ref().map(|side| side.len() as f64);
    let own_freedom = m + n - 2.0;
    let expected = |sides: &[Vec<&Estimate>; 2]| {
        sides.iter().flatten().map(|animal| animal.of_cells + animal.of_fit).sum::<f64>() / (m + n)
    };
    let scatter = |sides: &[Vec<&Estimate>; 2]| {
        sides
            .iter()
            .flat_map(|side| side.iter().map(move |animal| (animal.mean - mean(side)).powi(2)))
            .sum::<f64>()
    };
    // Animals may differ by more than fits do. The median of χ² over its freedom is Wilson and Hilferty's.
    let mut ratios: Vec<f32> = features
        .iter()
        .map(|sides| (scatter(sides) / own_freedom / expected(sides)) as f32)
        .filter(|ratio| ratio.is_finite())
        .collect();
    let inflation = (f64::from(percentile(&mut ratios, 50.0))
        / (1.0 - 2.0 / (9.0 * own_freedom)).powi(3))
    .max(1.0);

    let test = |(sides, level_p): (&[Vec<&Estimate>; 2], &f64)| {
        let variance = (PRIOR_FREEDOM * inflation * expected(sides) + scatter(sides))
            / (PRIOR_FREEDOM + own_freedom)
            * (m.recip() + n.recip());
        let freedom = match own_freedom > 0.0 {
            true => PRIOR_FREEDOM + own_freedom,
            // Satterthwaite's, so that a group of a few cells is not trusted.
            false => (variance.powi(2)
                / sides
                    .iter()
                    .flatten()
                    .map(|animal| animal.of_cells.powi(2) / (animal.cells - 1.0))
                    .sum::<f64>())
            .min(KNOWN),
        };
        let means = sides.each_ref().map(mean);
        let p = TTest { t: (means[1] - means[0]) / variance.sqrt(), freedom }.p();
        Difference {
            mean_first: means[0] as f32,
            mean_second: means[1] as f32,
            error: variance.sqrt() as f32,
            // A velocity that truly differs leaves a trace in the levels, and a fit's error does not.
            p: if p < *level_p { *level_p } else { p },
            adjusted: 1.0,
        }
    };
    let mut tests: Vec<Difference> = features.iter().zip(level_p).map(test).collect();
    let adjusted = adjusted(&tests.iter().map(|test| test.p).collect::<Vec<_>>());
    tests.iter_mut().zip(adjusted).for_each(|(test, adjusted)| test.adjusted = adjusted);
    tests
}
