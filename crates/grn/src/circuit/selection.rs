//! Which regulators explain a target, by the sum of single effects (Wang et al. 2020).
//!
//! Each of a few effects belongs to one regulator or to none. Regulators that cannot be told apart
//! share its probability.

use ndarray::{Array1, Array2, ArrayView1, ArrayViewMut1, Axis, Zip};

use super::evidence::Correlations;

const EFFECTS: usize = 5;
const ROUNDS: usize = 5;
/// Of a slope, in standard deviations.
const PRIOR_VARIANCE: f32 = 0.1;
/// Cells are alike in more than their regulators, so this many count as one.
const CELLS_PER_VOTE: f32 = 1.5;
/// Regulation is neither linear nor instant, so no number of cells makes a slope surer than this.
const MISFIT: f32 = 0.04;
/// For that reason too, rivals whose slopes lie within this share of the best one's stay in the running.
const MOTIF_SLACK: f32 = 0.25;
const RNA_SLACK: f32 = 0.4;
const LEAST_NOISE: f32 = 0.02;

/// One effect on some targets. Its matrices are targets × regulators.
pub(super) struct Effect {
    /// That it belongs to each regulator. A row sums to the probability that it exists.
    pub chances: Array2<f32>,
    /// Its size if it does.
    pub slopes: Array2<f32>,
    /// The standard deviation of that, for each target.
    pub errors: Array1<f32>,
}

pub(super) struct Selector<'a> {
    pub correlations: &'a Correlations,
    pub cells: usize,
    /// The regulators from this one on are motifs.
    pub first_motif: usize,
}

impl Selector<'_> {
    /// `priors` are targets × regulators, and zero where there may be no edge.
    pub fn effects(&self, targets: &[usize], priors: &Array2<f32>) -> Vec<Effect> {
        let observed = self.correlations.with_production.select(Axis(0), targets);
        let priors = priors
            / &priors.sum_axis(Axis(1)).mapv(|sum| sum.max(f32::MIN_POSITIVE)).insert_axis(Axis(1));
        let nothing = || Array2::<f32>::zeros(observed.dim());
        let new = |_| Effect {
            chances: nothing(),
            slopes: nothing(),
            errors: Array1::zeros(targets.len()),
        };
        let mut effects: Vec<Effect> = (0..EFFECTS).map(new).collect();
        // What each effect explains of the correlations.
        let mut shares = vec![nothing(); EFFECTS];
        let mut left = observed.clone();
        let mut noises = Array1::ones(targets.len());
        for _ in 0..ROUNDS {
            for (effect, share) in effects.iter_mut().zip(&mut shares) {
                left += &*share;
                for (row, noise) in noises.iter().enumerate() {
                    let variance = noise * CELLS_PER_VOTE / self.cells as f32;
                    let kept = PRIOR_VARIANCE / (PRIOR_VARIANCE + variance);
                    self.weigh(
                        left.row(row),
                        priors.row(row),
                        variance,
                        effect.chances.row_mut(row),
                    );
                    effect.slopes.row_mut(row).assign(&(&left.row(row) * kept));
                    effect.errors[row] = (variance * kept).sqrt();
                }
                *share = (&effect.chances * &effect.slopes).dot(&self.correlations.among);
                left -= &*share;
            }
            let explained = (mean_slopes(&effects) * (&observed + &left)).sum_axis(Axis(1));
            noises = explained.mapv(|share| (1.0 - share).clamp(LEAST_NOISE, 1.0));
        }
        effects
    }

    /// The chance of each regulator, from its slope on what the other effects leave.
    fn weigh(
        &self,
        slopes: ArrayView1<f32>,
        priors: ArrayView1<f32>,
        variance: f32,
        mut chances: ArrayViewMut1<f32>,
    ) {
        let variance = variance + MISFIT * MISFIT;
        let kept = PRIOR_VARIANCE / (PRIOR_VARIANCE + variance);
        let log_factor =
            |slope: f32| 0.5 * (1.0 - kept).ln() + 0.5 * slope * slope / variance * kept;
        let terms = slopes.iter().zip(priors).filter(|(_, prior)| **prior > 0.0);
        let odds: f32 =
            terms.map(|(slope, prior)| prior * log_factor(*slope).min(50.0).exp()).sum();

        // Counting noise flattens a slope, and would hand the credit to abundant TFs.
        let reliabilities = &self.correlations.reliabilities;
        let mut best = 0;
        let mut best_square = 0.0;
        for (at, (slope, prior)) in slopes.iter().zip(priors).enumerate() {
            if *prior > 0.0 && slope * slope / reliabilities[at] > best_square {
                best = at;
                best_square = slope * slope / reliabilities[at];
            }
        }
        let slack = if best >= self.first_motif { MOTIF_SLACK } else { RNA_SLACK };
        let doubt = slack * slack * best_square;
        Zip::from(&mut chances).and(slopes).and(priors).and(reliabilities).for_each(
            |chance, slope, prior, reliability| {
                *chance = prior
                    * (0.5 * slope * slope / (variance + doubt * reliability)).min(50.0).exp();
            },
        );
        let scale = odds / (1.0 + odds) / chances.sum().max(f32::MIN_POSITIVE);
        // Subnormal numbers would slow the products down.
        chances.mapv_inplace(|chance| if chance * scale > 1e-12 { chance * scale } else { 0.0 });
    }
}

/// The posterior mean of each edge.
pub(super) fn mean_slopes(effects: &[Effect]) -> Array2<f32> {
    let nothing = Array2::zeros(effects[0].chances.dim());
    effects.iter().fold(nothing, |sum, effect| sum + &effect.chances * &effect.slopes)
}

/// The probability that any effect belongs to each edge.
pub(super) fn probabilities(effects: &[Effect]) -> Array2<f32> {
    let all = Array2::<f32>::ones(effects[0].chances.dim());
    1.0 - effects.iter().fold(all, |none, effect| none * (1.0 - &effect.chances))
}
