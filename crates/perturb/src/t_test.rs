//! Two-sided t-tests and the Benjamini-Hochberg adjustment, as SciPy computes them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use dynavelo_core::Moments;
use statrs::function::beta::checked_beta_reg;

/// A t statistic. It is NaN where there is nothing to test, and infinite for a constant that is not zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TTest {
    /// Its value.
    pub t: f64,
    /// Its degrees of freedom.
    pub freedom: f64,
}

impl TTest {
    /// Whether a column's mean is zero.
    pub fn one_sample(sample: &Moments, column: usize) -> Self {
        let count = sample.count as f64;
        Self {
            t: sample.mean(column) / (sample.variance(column) / count).sqrt(),
            freedom: count - 1.0,
        }
    }

    /// Student's test of `first` minus `second`, with a pooled variance.
    pub fn two_samples(first: &Moments, second: &Moments, column: usize) -> Self {
        let [m, n] = [first, second].map(|sample| sample.count as f64);
        // One cell has no variance, and adds nothing.
        let scatter = (m - 1.0) * first.variance(column).max(0.0)
            + (n - 1.0) * second.variance(column).max(0.0);
        let error = (scatter / (m + n - 2.0) * (m.recip() + n.recip())).sqrt();
        Self { t: (first.mean(column) - second.mean(column)) / error, freedom: m + n - 2.0 }
    }

    /// The p-value.
    pub fn p(self) -> f64 {
        let Self { t, freedom } = self;
        let share = freedom / (freedom + t * t);
        if share.is_nan() {
            f64::NAN
        } else {
            checked_beta_reg(freedom / 2.0, 0.5, share).unwrap_or(f64::NAN)
        }
    }
}

/// P-values from tables, one for each number of degrees of freedom. They are within 1e-5 of their
/// own size, and worth it from some thousand tests on.
#[derive(Debug, Default)]
pub struct PTables(Mutex<HashMap<u64, Arc<Vec<f64>>>>);

impl PTables {
    /// The logarithm of p is close to a parabola in the root of `freedom × ln(1 + t² / freedom)`.
    const STEP: f64 = 1.0 / 256.0;
    const KNOTS: usize = 37 * 256;

    /// The p-values of tests that all have the same degrees of freedom.
    pub fn p(&self, tests: &[TTest]) -> Vec<f64> {
        let freedom = tests.first().map_or(0.0, |test| test.freedom);
        let knot = |index: usize| {
            TTest {
                t: (freedom * ((index as f64 * Self::STEP).powi(2) / freedom).exp_m1()).sqrt(),
                freedom,
            }
            .p()
            .ln()
        };
        let mut tables = self.0.lock().expect("no test panics");
        let table = tables
            .entry(freedom.to_bits())
            .or_insert_with(|| Arc::new((0..Self::KNOTS).map(knot).collect()))
            .clone();
        drop(tables);
        let p = |test: &TTest| {
            let place = (freedom * (test.t * test.t / freedom).ln_1p()).sqrt() / Self::STEP;
            match table.get(place as usize..).filter(|_| place.is_finite()) {
                Some([below, above, ..]) if above.is_finite() => {
                    (below + (above - below) * place.fract()).exp()
                }
                _ => test.p(),
            }
        };
        tests.iter().map(p).collect()
    }
}

/// Benjamini and Hochberg's adjusted p-values. A NaN counts as 1.
pub fn adjusted(p: &[f64]) -> Vec<f64> {
    let mut order: Vec<(f64, usize)> = p.iter().map(|p| p.min(1.0)).zip(0..).collect();
    order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut adjusted = vec![1.0; p.len()];
    let mut lowest = 1.0_f64;
    for (rank, (value, index)) in order.into_iter().enumerate().rev() {
        lowest = lowest.min(value * p.len() as f64 / (rank + 1) as f64);
        adjusted[index] = lowest;
    }
    adjusted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tables_give_the_exact_values() {
        for freedom in [0.0, 1.0, 2.0, 17.0, 7000.0, 1e6] {
            let values = (0..400).map(|step| 1.05_f64.powi(step) / 1e3).chain([
                0.0,
                f64::NAN,
                f64::INFINITY,
            ]);
            let tests: Vec<_> = values.map(|t| TTest { t, freedom }).collect();
            for (test, p) in tests.iter().zip(PTables::default().p(&tests)) {
                assert!(
                    (p - test.p()).abs() <= 1e-5 * p || (p.is_nan() && test.p().is_nan()),
                    "{test:?}: {p}"
                );
            }
        }
    }
}
