//! The beta distribution of latent time, with the derivatives that training needs.

use rand::{Rng, RngExt};
use special::{Beta as _, Gamma};

/// Samples stay this far from 0 and 1, where their gradient is singular.
const EDGE: f64 = 1e-7;
const MOST_TERMS: usize = 1_000_000;

/// A beta distribution. Shapes that are not positive and finite give NaN, never a panic.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Beta {
    /// The first shape, α.
    pub alpha: f64,
    /// The second shape, β.
    pub beta: f64,
}

impl Beta {
    /// The mean.
    pub fn mean(self) -> f64 {
        self.alpha / (self.alpha + self.beta)
    }

    /// The standard deviation.
    pub fn std(self) -> f64 {
        (self.mean() * (1.0 - self.mean()) / (self.alpha + self.beta + 1.0)).sqrt()
    }

    /// A random value.
    pub fn sample(self, generator: &mut impl Rng) -> f64 {
        match rand_distr::Beta::new(self.alpha, self.beta) {
            Ok(distribution) if self.is_valid() => {
                generator.sample(distribution).clamp(EDGE, 1.0 - EDGE)
            }
            _ => f64::NAN,
        }
    }

    /// The value below which this `share` of the samples lie.
    pub fn quantile(self, share: f64) -> f64 {
        match self.is_valid() {
            true => share.inv_inc_beta(self.alpha, self.beta, self.alpha.ln_beta(self.beta)),
            false => f64::NAN,
        }
    }

    /// The derivatives of a sample `t` by α and β at a fixed quantile (Figurnov et al. 2018).
    pub fn sample_gradient(self, t: f64) -> [f64; 2] {
        let Self { alpha: a, beta: b } = self;
        if !self.is_valid() {
            [f64::NAN; 2]
        } else if t <= (a + 1.0) / (a + b + 2.0) {
            lower_tail_gradient(a, b, t)
        } else {
            let [by_beta, by_alpha] = lower_tail_gradient(b, a, 1.0 - t);
            [-by_alpha, -by_beta]
        }
    }

    /// The Kullback-Leibler divergence from `prior`, and its derivatives by α and β.
    pub fn divergence(self, prior: Self) -> (f64, [f64; 2]) {
        if !(self.is_valid() && prior.is_valid()) {
            return (f64::NAN, [f64::NAN; 2]);
        }
        let Self { alpha: a, beta: b } = self;
        let extra_a = a - prior.alpha;
        let extra_b = b - prior.beta;
        let value = prior.alpha.ln_beta(prior.beta) - a.ln_beta(b)
            + extra_a * a.digamma()
            + extra_b * b.digamma()
            - (extra_a + extra_b) * (a + b).digamma();
        let shared = (extra_a + extra_b) * (a + b).trigamma();
        (value, [extra_a * a.trigamma() - shared, extra_b * b.trigamma() - shared])
    }

    fn is_valid(self) -> bool {
        self.alpha > 0.0 && self.beta > 0.0 && (self.alpha + self.beta).is_finite()
    }
}

/// Minus the distribution function's derivatives, over the density.
///
/// That function is the density × t (1 - t) / a × Σ tⁿ (a + b)ₙ / (a + 1)ₙ, so the density cancels
/// and nothing underflows. The series is differentiated term by term.
fn lower_tail_gradient(a: f64, b: f64, t: f64) -> [f64; 2] {
    let both = (a + b).digamma();
    let mut logarithmic = [t.ln() + both - (a + 1.0).digamma(), (-t).ln_1p() + both - b.digamma()];
    let mut term = 1.0;
    let mut sums = [0.0; 2];
    for n in (0..MOST_TERMS).map(|n| n as f64).take_while(|_| t > 0.0) {
        sums = [sums[0] + term * logarithmic[0], sums[1] + term * logarithmic[1]];
        let above = a + b + n;
        let below = a + 1.0 + n;
        logarithmic =
            [logarithmic[0] + above.recip() - below.recip(), logarithmic[1] + above.recip()];
        term *= t * above / below;
        if term < 1e-13 {
            break;
        }
    }
    sums.map(|sum| -sum * t * (1.0 - t) / a)
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn the_sample_gradient_has_a_closed_form_when_a_shape_is_one() {
        // With β = 1, t = u^(1/α).
        for (alpha, t) in [(0.05, 1e-6), (0.7, 0.3), (3.0, 0.95), (2000.0, 0.9995_f64)] {
            let expected = -t * t.ln() / alpha;
            assert_relative_eq!(
                Beta { alpha, beta: 1.0 }.sample_gradient(t)[0],
                expected,
                max_relative = 1e-6
            );
            assert_relative_eq!(
                Beta { alpha: 1.0, beta: alpha }.sample_gradient(1.0 - t)[1],
                -expected,
                max_relative = 1e-6
            );
        }
    }

    #[test]
    fn broken_shapes_give_nan() {
        for alpha in [0.0, -1.0, f64::NAN, f64::INFINITY] {
            let broken = Beta { alpha, beta: 1.0 };
            assert!(broken.sample(&mut dynavelo_core::random::Seed(0).generator()).is_nan());
            assert!(
                broken.sample_gradient(0.5)[0].is_nan() && broken.divergence(broken).0.is_nan()
            );
        }
    }
}
