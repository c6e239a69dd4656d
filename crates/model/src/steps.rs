//! The model's solver, and its number of steps.
//!
//! All cells share one fixed schedule, chosen by error control. A cell's result then does not
//! depend on its neighbours, and the difference between two solves holds no solver noise.

use std::num::NonZeroUsize;

use burn::backend::Autodiff;
use burn::tensor::backend::Backend;
use dynavelo_backend::{Rows, host};
use dynavelo_ode::{
    OdeError, Schedule, Solution, Span, Stepping, Tolerance, solve, solve_dense, solve_unchecked,
};
use serde::{Deserialize, Serialize};

use crate::{Draw, Method, ModelError, Network, Outputs};

const MOST_ATTEMPTS: usize = 400;
/// Far below the noise of a posterior sample, so the network cannot learn to use the error.
const TRAINING_TOLERANCE: f64 = 1e-2;
/// The largest error in any coordinate: a quarter of the promised 1e-3, as only some cells are probed.
const PREDICTION_ERROR: f32 = 2.5e-4;
/// The root mean square error of velocities, as a share of their own. Two seeds differ by far more.
const WORKING_ERROR: f32 = 0.01;
/// Cells drop out of a solve this many at a time, as matrix products are slow on a ragged edge.
const STRIDE_ROWS: usize = 16;
const PREDICTION_TOLERANCES: [f64; 7] = [1e-3, 3e-4, 1e-4, 3e-5, 1e-5, 3e-6, 1e-6];

/// A solver with its steps.
#[derive(Clone, Debug)]
pub struct Integrator<B: Backend> {
    /// The solver.
    pub method: Method<B>,
    /// Its steps, as fractions of each cell's time.
    pub schedule: Schedule,
}

/// An [`Integrator`] as files have it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredSteps {
    /// The solver's name.
    pub method: String,
    /// Its steps.
    pub schedule: Schedule,
}

impl StoredSteps {
    /// `own` are the solvers that it may name besides the built-in ones.
    pub(crate) fn restore<B: Backend>(
        self,
        own: &[Method<B>],
    ) -> Result<Integrator<B>, ModelError> {
        Ok(Integrator { method: Method::find(&self.method, own)?, schedule: self.schedule })
    }
}

impl<B: Backend> PartialEq for Integrator<B> {
    fn eq(&self, other: &Self) -> bool {
        self.method == other.method && self.schedule == other.schedule
    }
}

impl<B: Backend> Integrator<B> {
    /// `steps` equal steps; at least one.
    pub fn uniform(method: Method<B>, steps: usize) -> Self {
        let steps = NonZeroUsize::new(steps).unwrap_or(NonZeroUsize::MIN);
        Self { method, schedule: Schedule::uniform(steps) }
    }

    /// What a file keeps of it.
    pub fn stored(&self) -> StoredSteps {
        StoredSteps { method: self.method.name().into(), schedule: self.schedule.clone() }
    }

    /// The number of steps.
    pub fn steps(&self) -> usize {
        self.schedule.ends().len()
    }

    /// z(t) for each cell.
    pub fn solve(&self, network: &Network<B>, draw: Draw<B>) -> Result<Rows<B>, OdeError> {
        Ok(self.path(network, draw, &[])?.end)
    }

    /// Follows the field from each cell's start to its time, and decodes it there.
    pub fn flow(&self, network: &Network<B>, draw: Draw<B>) -> Result<Outputs<B>, OdeError> {
        Ok(network.decode(self.solve(network, draw)?))
    }

    /// z(t) for each cell, with steps that end at these times in place of these fractions of its own.
    ///
    /// An early cell is then done sooner, and z(t) is still continuous in t.
    pub(crate) fn solve_in_strides(
        &self,
        network: &Network<B>,
        draw: Draw<B>,
    ) -> Result<Rows<B>, OdeError> {
        let times = host::download(draw.time);
        let device = draw.start.device();
        if !times.iter().all(|time| time.is_finite()) {
            return Err(OdeError::BlowUp { position: 0.0 });
        }
        let mut latest: Vec<usize> = (0..times.len()).collect();
        latest.sort_by(|a, b| times[*b].total_cmp(&times[*a]));
        let mut moving = host::select_rows(draw.start, &latest);
        let mut done = Vec::new();
        let one_step = Self::uniform(self.method.clone(), 1);
        let mut from = 0.0;
        for to in self.schedule.ends().iter().map(|to| *to as f32) {
            let unfinished = latest.partition_point(|cell| times[*cell] > from);
            let before = moving.dims()[0];
            let rows = unfinished.next_multiple_of(STRIDE_ROWS).min(times.len());
            if rows == 0 {
                break;
            } else if rows < before {
                done.push(moving.clone().narrow(0, rows, before - rows));
                moving = moving.narrow(0, 0, rows);
            }
            let lengths = latest[..rows].iter().map(|cell| times[*cell].clamp(from, to) - from);
            let time = host::upload(lengths.collect(), [rows, 1], &device);
            (moving, from) = (one_step.solve(network, Draw { start: moving, time })?, to);
        }
        let mut places = vec![0; times.len()];
        latest.iter().enumerate().for_each(|(place, cell)| places[*cell] = place);
        Ok(host::select_rows(
            Rows::cat([moving].into_iter().chain(done.into_iter().rev()).collect(), 0),
            &places,
        ))
    }

    /// z(t) for each cell, and its states at ascending `fractions` of t.
    pub fn path(
        &self,
        network: &Network<B>,
        draw: Draw<B>,
        fractions: &[f64],
    ) -> Result<Solution<B>, OdeError> {
        let stepping = Stepping::Fixed(self.schedule.clone());
        let span = Span::to(draw.time);
        solve_dense(self.method.solver(), &stepping, network, draw.start, &span, fractions)
    }

    /// As [`path`](Self::path), for training: a blow-up shows in the loss, so nothing waits to look for it.
    pub(crate) fn unchecked_path(
        &self,
        network: &Network<Autodiff<B>>,
        draw: Draw<Autodiff<B>>,
        fractions: &[f64],
    ) -> Result<Solution<Autodiff<B>>, OdeError> {
        let stepping = Stepping::Fixed(self.schedule.clone());
        let span = Span::to(draw.time);
        solve_unchecked(
            self.method.tracked_solver(),
            &stepping,
            network,
            draw.start,
            &span,
            fractions,
        )
    }

    /// Steps that are good enough for training on cells like these.
    pub(crate) fn for_training(
        method: &Method<B>,
        network: &Network<B>,
        draw: &Draw<B>,
    ) -> Result<Self, OdeError> {
        Ok(Self::controlled(method, network, draw, TRAINING_TOLERANCE)?.0)
    }

    /// Steps whose end states change by very little when each step is halved.
    pub(crate) fn for_prediction(
        method: &Method<B>,
        network: &Network<B>,
        draw: &Draw<B>,
    ) -> Result<Self, OdeError> {
        let mut tolerances = PREDICTION_TOLERANCES.into_iter();
        loop {
            let tolerance = tolerances.next().expect("the loop ends with the last");
            let (integrator, end) = Self::controlled(method, network, draw, tolerance)?;
            let finer = Self { method: method.clone(), schedule: integrator.schedule.halved() };
            let errors = host::download(end - finer.solve(network, draw.clone())?);
            // Past the last tolerance, what is left is rounding.
            if errors.iter().all(|error| error.abs() <= PREDICTION_ERROR) || tolerances.len() == 0 {
                return Ok(integrator);
            }
        }
    }

    /// The longest strides whose velocities are close to those of these steps, if that is less work.
    ///
    /// Tsit5 gives way to RK4 for them. Any other solver was chosen by the user, and stays.
    pub(crate) fn coarsened(&self, network: &Network<B>, draw: &Draw<B>) -> Result<Self, OdeError> {
        let velocities = |latent| {
            let decoded = network.decode(latent).decoded;
            decoded.into_iter().map(|part| part.velocity).collect::<Vec<_>>()
        };
        let size =
            |rows: Rows<B>| host::download(rows.square().sum_dim(1)).iter().sum::<f32>().sqrt();
        let precise = velocities(self.solve(network, draw.clone())?);
        let is_close = |coarse: Vec<Rows<B>>| {
            let mut pairs = coarse.into_iter().zip(precise.iter().cloned());
            pairs.all(|(coarse, precise)| {
                size(coarse - precise.clone()) <= WORKING_ERROR * size(precise)
            })
        };
        // A step of RK4 takes four evaluations of the field, and one of Tsit5 six.
        let (method, coarse_cost, own_cost) = match self.method == Method::tsit5() {
            true => (Method::rk4(), 4, 6),
            false => (self.method.clone(), 1, 1),
        };
        let is_cheaper = |coarse: &Self| coarse_cost * coarse.steps() < own_cost * self.steps();
        let strides = |quarters: usize| {
            let ends = (1..=quarters.div_ceil(4))
                .map(|step| (4.0 * step as f64 / quarters as f64).min(1.0));
            let schedule = Vec::from_iter(ends).try_into().expect("they rise to 1");
            Self { method: method.clone(), schedule }
        };
        let mut cheaper = (4..).map(strides).take_while(is_cheaper);
        Ok(cheaper
            .find(|coarse| {
                coarse.solve_in_strides(network, draw.clone()).map(velocities).is_ok_and(is_close)
            })
            .unwrap_or_else(|| self.clone()))
    }

    fn controlled(
        method: &Method<B>,
        network: &Network<B>,
        draw: &Draw<B>,
        tolerance: f64,
    ) -> Result<(Self, Rows<B>), OdeError> {
        let tolerance =
            Tolerance { max_steps: MOST_ATTEMPTS, first_step: 1.0, ..Tolerance::new(tolerance) };
        let stepping = Stepping::Adaptive(tolerance);
        let span = Span::to(draw.time.clone());
        let solution = solve(method.solver(), &stepping, network, draw.start.clone(), &span)?;
        Ok((Self { method: method.clone(), schedule: solution.schedule }, solution.end))
    }
}
