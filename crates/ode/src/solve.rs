use burn::tensor::backend::Backend;
use dynavelo_backend::{Rows, host};

use crate::control::Controller;
use crate::error::check_shape;
use crate::solver::Problem;
use crate::{Advance, Field, OdeError, Schedule, Solver, Span, Step, Stepping};

/// The result of a solve.
#[derive(Clone, Debug)]
pub struct Solution<B: Backend> {
    /// Each row's state at its end time.
    pub end: Rows<B>,
    /// The states at the positions given to [`solve_dense`].
    pub dense: Vec<Rows<B>>,
    /// The steps taken. As [`Stepping::Fixed`] they give the same result again.
    pub schedule: Schedule,
    /// How often the field was evaluated.
    pub evaluations: usize,
}

/// Solves dz/dt = `field` from `start` over `span`.
///
/// On an autodiff backend, gradients flow back to `start`, the end times and whatever the field
/// uses. Step sizes count as constants.
///
/// ```
/// use dynavelo_ode::backend::{DefaultBackend as B, Rows, host};
/// use dynavelo_ode::{DOPRI5, Span, Stepping, Time, solve};
///
/// let decay = |_: Time<B>, z: Rows<B>| -z;
/// let one = Rows::<B>::ones([1, 1], &Default::default());
/// let solution = solve(&DOPRI5, &Stepping::adaptive(1e-6), &decay, one.clone(), &Span::to(one))?;
/// assert!((host::download(solution.end)[0] - (-1f32).exp()).abs() < 1e-4);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn solve<B: Backend>(
    solver: &dyn Solver<B>,
    stepping: &Stepping,
    field: &dyn Field<B>,
    start: Rows<B>,
    span: &Span<B>,
) -> Result<Solution<B>, OdeError> {
    solve_dense(solver, stepping, field, start, span, &[])
}

/// As [`solve`], with the states at `positions`: ascending fractions of each row's span.
///
/// They are interpolated, so they do not change the steps.
///
/// ```
/// use dynavelo_ode::backend::{DefaultBackend as B, Rows, host};
/// use dynavelo_ode::{Span, Stepping, TSIT5, Time, solve_dense};
///
/// let decay = |_: Time<B>, z: Rows<B>| -z;
/// let one = Rows::<B>::ones([1, 1], &Default::default());
/// let span = Span::to(one.clone());
/// let mut solution = solve_dense(&TSIT5, &Stepping::adaptive(1e-6), &decay, one, &span, &[0.5])?;
/// assert!((host::download(solution.dense.remove(0))[0] - (-0.5f32).exp()).abs() < 1e-4);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn solve_dense<B: Backend>(
    solver: &dyn Solver<B>,
    stepping: &Stepping,
    field: &dyn Field<B>,
    start: Rows<B>,
    span: &Span<B>,
    positions: &[f64],
) -> Result<Solution<B>, OdeError> {
    let solution = solve_unchecked(solver, stepping, field, start, span, positions)?;
    // A non-finite value never leaves the state, so one look at the end is enough.
    let sums = host::download(host::constant(solution.end.clone()).sum_dim(1));
    match sums.iter().all(|sum| sum.is_finite()) {
        true => Ok(solution),
        false => Err(OdeError::BlowUp { position: 1.0 }),
    }
}

/// As [`solve_dense`], but a blow-up under fixed steps is left in the result.
///
/// Such a solve reads nothing back, so a GPU need not finish before more work is sent to it.
///
/// ```
/// use dynavelo_ode::backend::{DefaultBackend as B, Rows, host};
/// use dynavelo_ode::{RK4, Span, Stepping, Time, solve, solve_unchecked};
///
/// let explosion = |_: Time<B>, z: Rows<B>| z * f32::MAX;
/// let one = Rows::<B>::ones([1, 1], &Default::default());
/// let span = Span::to(one.clone());
/// let steps = Stepping::uniform(2);
/// assert!(solve(&RK4, &steps, &explosion, one.clone(), &span).is_err());
/// let solution = solve_unchecked(&RK4, &steps, &explosion, one, &span, &[])?;
/// assert!(!host::download(solution.end)[0].is_finite());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn solve_unchecked<B: Backend>(
    solver: &dyn Solver<B>,
    stepping: &Stepping,
    field: &dyn Field<B>,
    start: Rows<B>,
    span: &Span<B>,
    positions: &[f64],
) -> Result<Solution<B>, OdeError> {
    check_shape("the end time", span.length.dims(), [start.dims()[0], 1])?;
    if !(positions.is_sorted() && positions.iter().all(|s| (0.0..=1.0).contains(s))) {
        return Err(OdeError::Positions(positions.to_vec()));
    }
    let (fixed, mut controller) = match stepping {
        Stepping::Fixed(schedule) => (schedule.ends(), None),
        Stepping::Adaptive(tolerance) => (&[][..], Some(Controller::new(*tolerance)?)),
    };
    let problem = Problem { field, span, evaluations: 0.into() };
    let mut slope = problem.slope(0.0, start.clone());
    check_shape("the field's value", slope.dims(), start.dims())?;
    let mut state = start;
    let mut from = 0.0;
    let mut ends = Vec::new();
    let mut dense = Vec::new();

    while from < 1.0 {
        let to = match &mut controller {
            Some(controller) => controller.propose(from)?,
            None => fixed[ends.len()],
        };
        let step = problem.step(from, to);
        let advance = solver.advance(&step, state.clone(), slope.clone());
        if let Some(controller) = &mut controller {
            let (error, power) = match solver.error(&step, &advance) {
                Some(error) => (error, solver.order()),
                None => {
                    let halves = two_halves(solver, &problem, [from, to], &state, &slope);
                    let richardson = 1.0 - 0.5_f64.powi(solver.order() as i32);
                    ((halves - advance.state.clone()).div_scalar(richardson), solver.order() + 1)
                }
            };
            if !controller.accepts(error, state.clone(), power) {
                continue;
            }
        }
        for position in positions[dense.len()..].iter().take_while(|s| **s <= to) {
            let fraction = (position - from) / (to - from);
            let own = solver.interpolate(&step, &state, &advance, fraction);
            dense.push(own.unwrap_or_else(|| hermite(&step, &state, &slope, &advance, fraction)));
        }
        if to < 1.0 {
            slope = step.end_slope(&advance);
        }
        ends.push(to);
        (state, from) = (advance.state, to);
    }

    Ok(Solution {
        end: state,
        dense,
        schedule: Schedule(ends),
        evaluations: problem.evaluations.get(),
    })
}

/// The times and states at `points` even steps from zero to `end`, both included, by Tsit5 under error control.
///
/// ```
/// use dynavelo_ode::backend::{DefaultBackend as B, Rows, host};
/// use dynavelo_ode::{Time, follow};
///
/// let decay = |_: Time<B>, z: Rows<B>| -z;
/// let one = Rows::<B>::ones([1, 1], &Default::default());
/// let (time, state) = follow(&decay, one, 2.0, 3)?.remove(1);
/// assert!(time == 1.0 && (host::download(state)[0] - (-1f32).exp()).abs() < 1e-3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn follow<B: Backend>(
    field: &dyn Field<B>,
    start: Rows<B>,
    end: f32,
    points: usize,
) -> Result<Vec<(f32, Rows<B>)>, OdeError> {
    let positions: Vec<f64> =
        (0..points).map(|point| point as f64 / (points - 1).max(1) as f64).collect();
    let span = Span::to(Rows::full([start.dims()[0], 1], end, &start.device()));
    let states =
        solve_dense(&crate::TSIT5, &Stepping::adaptive(1e-5), field, start, &span, &positions)?
            .dense;
    Ok(positions.iter().map(|position| end * *position as f32).zip(states).collect())
}

fn two_halves<B: Backend>(
    solver: &dyn Solver<B>,
    problem: &Problem<B>,
    [from, to]: [f64; 2],
    state: &Rows<B>,
    slope: &Rows<B>,
) -> Rows<B> {
    let middle = from.midpoint(to);
    let first = problem.step(from, middle);
    let half = solver.advance(&first, state.clone(), slope.clone());
    let slope = first.end_slope(&half);
    solver.advance(&problem.step(middle, to), half.state, slope).state
}

fn hermite<B: Backend>(
    step: &Step<B>,
    state: &Rows<B>,
    slope: &Rows<B>,
    advance: &Advance<B>,
    fraction: f64,
) -> Rows<B> {
    let done = fraction;
    let left = 1.0 - fraction;
    let change =
        (advance.state.clone() - state.clone()).mul_scalar(done * done * (1.0 + 2.0 * left));
    let end_slope = step.end_slope(advance);
    step.along(
        state.clone() + change,
        [(done * left * left, slope), (-done * done * left, &end_slope)],
    )
}
