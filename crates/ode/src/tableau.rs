use burn::tensor::backend::Backend;
use dynavelo_backend::Rows;

use crate::{Advance, Solver, Step};

/// An explicit Runge-Kutta method as data.
///
/// `error` and `interpolant` have an entry for each stage, and may have one more for the field at
/// the end of the step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tableau {
    /// The order of the global error.
    pub order: u32,
    /// Butcher's a, without its empty first row. Each node is the sum of its row.
    pub stages: &'static [&'static [f64]],
    /// Butcher's b.
    pub weights: &'static [f64],
    /// b minus the weights of an embedded method of one order less. May be empty.
    pub error: &'static [f64],
    /// Each weight as a polynomial in the fraction θ: the coefficients of θ, θ², and so on. May
    /// be empty.
    pub interpolant: &'static [&'static [f64]],
}

impl<B: Backend> Solver<B> for Tableau {
    fn order(&self) -> u32 {
        self.order
    }

    fn advance(&self, step: &Step<B>, state: Rows<B>, slope: Rows<B>) -> Advance<B> {
        let mut stages = vec![slope];
        for row in self.stages {
            let at = step.along(state.clone(), row.iter().copied().zip(&stages));
            stages.push(step.slope(row.iter().sum(), at));
        }
        let state = step.along(state, self.weights.iter().copied().zip(&stages));
        Advance { state, stages }
    }

    fn error(&self, step: &Step<B>, advance: &Advance<B>) -> Option<Rows<B>> {
        combine(step, advance, advance.state.zeros_like(), self.error)
    }

    fn interpolate(
        &self,
        step: &Step<B>,
        state: &Rows<B>,
        advance: &Advance<B>,
        fraction: f64,
    ) -> Option<Rows<B>> {
        let weight = |powers: &&[f64]| powers.iter().rfold(0.0, |sum, c| (sum + c) * fraction);
        let weights: Vec<f64> = self.interpolant.iter().map(weight).collect();
        combine(step, advance, state.clone(), &weights)
    }
}

fn combine<B: Backend>(
    step: &Step<B>,
    advance: &Advance<B>,
    base: Rows<B>,
    weights: &[f64],
) -> Option<Rows<B>> {
    let end = (weights.len() > advance.stages.len()).then(|| step.end_slope(advance));
    let slopes = advance.stages.iter().chain(&end);
    (!weights.is_empty()).then(|| step.along(base, weights.iter().copied().zip(slopes)))
}
