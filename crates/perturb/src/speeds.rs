//! Brings one fit's velocities to the scale of another's.

use dynavelo_core::Kind;
use dynavelo_core::stats::{percentile, weighted_median};
use ndarray::Array1;

use crate::Profile;
use crate::gap::FEWEST_FEATURES;

/// Depth and normalisation change a scarce gene's log more than an abundant one's, so each of these sets gets its own factor.
const MOST_SETS: usize = 5;
const SMALLEST_SET: usize = 100;

/// Of the genes of one group.
pub(crate) fn squared_speed(profile: &Profile, group: usize) -> f64 {
    let velocity = &profile.groups[group].1.velocity;
    profile.features.of_kind(Kind::Rna).map(|gene| velocity.mean_square(gene)).sum()
}

/// A factor for each feature. `weights` are those of the types.
pub(crate) fn gains(profile: &Profile, reference: &Profile, weights: &Array1<f32>) -> Vec<f64> {
    let over_types = |profile: &Profile, value: fn(&crate::GroupProfile) -> Array1<f32>| {
        let parts =
            profile.types().iter().zip(weights).map(|((_, group), weight)| value(group) * *weight);
        parts.reduce(|sum, part| sum + part).expect("there is a type")
    };
    let speeds = |profile| over_types(profile, |group| group.velocity.means().pow2()).sqrt();
    let levels = |profile| over_types(profile, |group| group.level.means());
    let own = speeds(profile);
    let wanted = speeds(reference);
    let abundances = levels(profile) * levels(reference);

    let mut gains = vec![overall_gain(profile, reference); profile.features.count()];
    for (kind, features) in profile.features.kinds().filter(|(_, own)| own.len() >= FEWEST_FEATURES)
    {
        let mut order = Vec::from_iter(features);
        order.sort_by(|a, b| abundances[*a].total_cmp(&abundances[*b]));
        let sets =
            if kind == Kind::Rna { (order.len() / SMALLEST_SET).clamp(1, MOST_SETS) } else { 1 };
        for set in order.chunks(order.len().div_ceil(sets)) {
            let ratio = |at: &usize| (wanted[*at] / own[*at], (wanted[*at] * own[*at]).sqrt());
            let gain = weighted_median(set.iter().map(ratio));
            for feature in set.iter().filter(|_| gain > 0.0) {
                gains[*feature] = f64::from(gain);
            }
        }
    }
    gains
}

/// The median over groups, so that one that a genotype speeds up does not set the scale.
fn overall_gain(profile: &Profile, reference: &Profile) -> f64 {
    let ratios = (0..profile.groups.len())
        .map(|group| (squared_speed(reference, group) / squared_speed(profile, group)).ln() as f32);
    let median = percentile(&mut Vec::from_iter(ratios.filter(|ratio| ratio.is_finite())), 50.0);
    if median.is_nan() { 1.0 } else { f64::from(median / 2.0).exp() }
}
