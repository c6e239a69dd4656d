//! The model's solver, and its number of steps.
//!
//! All cells share one fixed schedule, chosen by error control. A cell's result then does not
//! depend on its neighbours, and the difference between two solves holds no solver noise.

use std::num::NonZeroUsize;

use burn::tensor::backend::Backend;
use dynavelo_backend::{Rows, host};
use dynavelo_ode::{
    DOPRI5, EULER, OdeError, RK4, Schedule, Solution, Span, Stepping, TSIT5, Tableau, Tolerance,
    solve, solve_dense,
};
use serde::{Deserialize, Serialize};

use crate::{Draw, Network};

const MOST_ATTEMPTS: usize = 400;
/// Far below the noise of a posterior sample, so the network cannot learn to use the error.
const TRAINING_TOLERANCE: f64 = 1e-2;
/// The largest error in any coordinate: a quarter of the promised 1e-3, as only some cells are probed.
const PREDICTION_ERROR: f32 = 2.5e-4;
/// The root mean square error of velocities, as a share of their own. Two seeds differ by far more.
const WORKING_ERROR: f32 = 0.01;
const PREDICTION_TOLERANCES: [f64; 7] = [1e-3, 3e-4, 1e-4, 3e-5, 1e-5, 3e-6, 1e-6];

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
    pub(crate) fn tableau(self) -> &'static Tableau {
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
        Ok(self.path(network, draw, &[])?.end)
    }

    /// z(t) for each cell, and its states at ascending `fractions` of t.
    pub fn path<B: Backend>(
        &self,
        network: &Network<B>,
        draw: Draw<B>,
        fractions: &[f64],
    ) -> Result<Solution<B>, OdeError> {
        let (stepping, span) = (Stepping::Fixed(self.schedule.clone()), Span::to(draw.time));
        solve_dense(self.method.tableau(), &stepping, network, draw.start, &span, fractions)
    }

    /// Steps that are good enough for training on cells like these.
    pub(crate) fn for_training<B: Backend>(
        network: &Network<B>,
        draw: &Draw<B>,
    ) -> Result<Self, OdeError> {
        Ok(Self::controlled(network, draw, TRAINING_TOLERANCE)?.0)
    }

    /// Steps whose end states change by very little when each step is halved.
    pub(crate) fn for_prediction<B: Backend>(
        network: &Network<B>,
        draw: &Draw<B>,
    ) -> Result<Self, OdeError> {
        let mut tolerances = PREDICTION_TOLERANCES.into_iter();
        loop {
            let tolerance = tolerances.next().expect("the loop ends with the last");
            let (integrator, end) = Self::controlled(network, draw, tolerance)?;
            let finer = Self { schedule: integrator.schedule.halved(), ..integrator };
            let errors = host::download(end - finer.solve(network, draw.clone())?);
            // Past the last tolerance, what is left is rounding.
            if errors.iter().all(|error| error.abs() <= PREDICTION_ERROR) || tolerances.len() == 0 {
                return Ok(integrator);
            }
        }
    }

    /// The fewest RK4 steps whose velocities are close to those of these steps, if that is less work.
    pub(crate) fn coarsened<B: Backend>(
        &self,
        network: &Network<B>,
        draw: &Draw<B>,
    ) -> Result<Self, OdeError> {
        let velocities = |integrator: &Self| {
            let decoded = network.flow(draw.clone(), integrator)?.decoded;
            Ok::<_, OdeError>(decoded.into_iter().map(|part| part.velocity).collect::<Vec<_>>())
        };
        let size =
            |rows: Rows<B>| host::download(rows.square().sum_dim(1)).iter().sum::<f32>().sqrt();
        let precise = velocities(self)?;
        let is_close = |coarse: Vec<Rows<B>>| {
            let mut pairs = coarse.into_iter().zip(precise.iter().cloned());
            pairs.all(|(coarse, precise)| {
                size(coarse - precise.clone()) <= WORKING_ERROR * size(precise)
            })
        };
        let mut cheaper = (1..)
            .take_while(|steps| 4 * steps < 6 * self.steps())
            .map(|steps| Self::uniform(Method::Rk4, steps));
        Ok(cheaper
            .find(|coarse| velocities(coarse).is_ok_and(is_close))
            .unwrap_or_else(|| self.clone()))
    }

    fn controlled<B: Backend>(
        network: &Network<B>,
        draw: &Draw<B>,
        tolerance: f64,
    ) -> Result<(Self, Rows<B>), OdeError> {
        let method = Method::Tsit5;
        let tolerance =
            Tolerance { max_steps: MOST_ATTEMPTS, first_step: 1.0, ..Tolerance::new(tolerance) };
        let (stepping, span) = (Stepping::Adaptive(tolerance), Span::to(draw.time.clone()));
        let solution = solve(method.tableau(), &stepping, network, draw.start.clone(), &span)?;
        Ok((Self { method, schedule: solution.schedule }, solution.end))
    }
}
