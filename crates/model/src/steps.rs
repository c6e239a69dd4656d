//! The model's solver, and its number of steps.
//!
//! All cells share one fixed schedule, chosen by error control. A cell's result then does not
//! depend on its neighbours, and the difference between two solves holds no solver noise.

use std::num::NonZeroUsize;

use burn::tensor::backend::Backend;
use dynavelo_backend::{Rows, host};
use dynavelo_ode::{DOPRI5, EULER, OdeError, RK4, Schedule, Span, Stepping, TSIT5, Tableau, solve};
use serde::{Deserialize, Serialize};

use crate::{Draw, Network};

const MOST_STEPS: usize = 100;

pub(crate) const PREDICTION_METHOD: Method = Method::Tsit5;
/// A quarter of the promised 1e-3, since only some cells are probed.
pub(crate) const PREDICTION_TOLERANCE: f32 = 2.5e-4;
pub(crate) const TRAINING_METHOD: Method = Method::Tsit5;
/// Far below the noise of a posterior sample, so the network cannot learn to use the error.
pub(crate) const TRAINING_TOLERANCE: f32 = 1e-2;

/// A solver with its steps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Integrator {
    /// The solver.
    pub method: Method,
    /// Its steps, as fractions of each cell's time.
    pub schedule: Schedule,
}

/// The solvers that a stored model can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "they are the constants of dynavelo_ode")]
pub enum Method {
    Euler,
    Rk4,
    Dopri5,
    Tsit5,
}

impl Method {
    fn tableau(self) -> &'static Tableau {
        match self {
            Self::Euler => &EULER,
            Self::Rk4 => &RK4,
            Self::Dopri5 => &DOPRI5,
            Self::Tsit5 => &TSIT5,
        }
    }
}

impl Integrator {
    /// `steps` equal steps; at least one.
    pub fn uniform(method: Method, steps: usize) -> Self {
        let steps = NonZeroUsize::new(steps).unwrap_or(NonZeroUsize::MIN);
        Self { method, schedule: Schedule::uniform(steps) }
    }

    /// The number of steps.
    pub fn steps(&self) -> usize {
        self.schedule.ends().len()
    }

    /// z(t) for each cell.
    pub fn solve<B: Backend>(
        &self,
        network: &Network<B>,
        draw: Draw<B>,
    ) -> Result<Rows<B>, OdeError> {
        let stepping = Stepping::Fixed(self.schedule.clone());
        Ok(solve(self.method.tableau(), &stepping, network, draw.start, &Span::to(draw.time))?.end)
    }

    /// The fewest equal steps, from `at_least` on, that keep every coordinate of z(t) within
    /// `tolerance` of a solve with twice as many steps of a fifth-order method.
    pub(crate) fn calibrated<B: Backend>(
        network: &Network<B>,
        draw: &Draw<B>,
        method: Method,
        at_least: usize,
        tolerance: f32,
    ) -> Result<Self, OdeError> {
        let end = |method, steps| Self::uniform(method, steps).solve(network, draw.clone());
        let mut steps = at_least.max(1);
        while steps <= MOST_STEPS {
            if let (Ok(found), Ok(finer)) = (end(method, steps), end(Method::Tsit5, 2 * steps)) {
                let errors = host::download((found - finer.clone()).abs());
                // Rounding alone moves a large coordinate by more than the tolerance.
                let rounding =
                    host::download(finer.abs().max_dim(0)).into_iter().fold(0.0, f32::max) * 4e-6;
                if errors.iter().all(|error| *error <= tolerance.max(rounding)) {
                    return Ok(Self::uniform(method, steps));
                }
            }
            steps += 1 + steps / 8;
        }
        Err(OdeError::TooManySteps { limit: MOST_STEPS, position: 1.0 })
    }
}
