use std::cell::Cell;

use burn::tensor::backend::Backend;
use dynavelo_backend::{Rows, ops};

use crate::{Field, Span};

/// A one-step method.
///
/// [`order`](Self::order) and [`advance`](Self::advance) are enough for fixed and error-controlled
/// steps, dense output, tangents and both kinds of gradient.
///
/// ```
/// use dynavelo_ode::backend::{DefaultBackend as B, Rows, host};
/// use dynavelo_ode::{Advance, Solver, Span, Step, Stepping, Time, solve};
///
/// struct Midpoint;
///
/// impl Solver<B> for Midpoint {
///     fn order(&self) -> u32 {
///         2
///     }
///
///     fn advance(&self, step: &Step<B>, state: Rows<B>, slope: Rows<B>) -> Advance<B> {
///         let halfway = step.slope(0.5, step.along(state.clone(), [(0.5, &slope)]));
///         step.along(state, [(1.0, &halfway)]).into()
///     }
/// }
///
/// let decay = |_: Time<B>, z: Rows<B>| -z;
/// let one = Rows::<B>::ones([1, 1], &Default::default());
/// let solution = solve(&Midpoint, &Stepping::adaptive(1e-5), &decay, one.clone(), &Span::to(one))?;
/// assert!((host::download(solution.end)[0] - (-1f32).exp()).abs() < 1e-3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Solver<B: Backend> {
    /// The order of the global error.
    fn order(&self) -> u32;

    /// Takes one step from `state`, where the field is `slope`.
    fn advance(&self, step: &Step<B>, state: Rows<B>, slope: Rows<B>) -> Advance<B>;

    /// An estimate of the step's error that shrinks as the step size to the power `order`.
    ///
    /// Without one, error control compares the step with two of half its size.
    fn error(&self, _step: &Step<B>, _advance: &Advance<B>) -> Option<Rows<B>> {
        None
    }

    /// The state at `fraction` of the step that began at `state`.
    ///
    /// Without this, dense output is the cubic through the states and slopes at both ends.
    fn interpolate(
        &self,
        _step: &Step<B>,
        _state: &Rows<B>,
        _advance: &Advance<B>,
        _fraction: f64,
    ) -> Option<Rows<B>> {
        None
    }
}

/// The outcome of a step.
#[derive(Clone, Debug)]
pub struct Advance<B: Backend> {
    /// The state at its end.
    pub state: Rows<B>,
    /// Whatever the solver's own error estimate and interpolant need.
    pub stages: Vec<Rows<B>>,
}

impl<B: Backend> From<Rows<B>> for Advance<B> {
    fn from(state: Rows<B>) -> Self {
        Self { state, stages: Vec::new() }
    }
}

/// What a solver may do within one step, whose length h differs between rows.
pub struct Step<'a, B: Backend> {
    problem: &'a Problem<'a, B>,
    from: f64,
    to: f64,
    end_slope: std::cell::OnceCell<Rows<B>>,
}

impl<B: Backend> Step<'_, B> {
    /// The field at `state`, at `fraction` of the way through the step.
    pub fn slope(&self, fraction: f64, state: Rows<B>) -> Rows<B> {
        self.problem.slope(self.from + fraction * (self.to - self.from), state)
    }

    /// The field at the end of the step. It is evaluated once, and the next step starts from it.
    pub fn end_slope(&self, advance: &Advance<B>) -> Rows<B> {
        let evaluate = || self.slope(1.0, advance.state.clone());
        self.end_slope.get_or_init(evaluate).clone()
    }

    /// `state + h × Σ weight × slope`.
    pub fn along<'s>(
        &self,
        state: Rows<B>,
        terms: impl IntoIterator<Item = (f64, &'s Rows<B>)>,
    ) -> Rows<B> {
        let terms = terms.into_iter().filter(|(weight, _)| *weight != 0.0);
        terms.fold(state, |sum, (weight, slope)| {
            let length = self.problem.span.length.clone();
            ops::add_scaled(sum, slope.clone(), length, weight * (self.to - self.from))
        })
    }
}

/// A field on its span, with a count of its evaluations.
pub(crate) struct Problem<'a, B: Backend> {
    pub field: &'a dyn Field<B>,
    pub span: &'a Span<B>,
    pub evaluations: Cell<usize>,
}

impl<B: Backend> Problem<'_, B> {
    pub fn slope(&self, position: f64, state: Rows<B>) -> Rows<B> {
        self.evaluations.set(self.evaluations.get() + 1);
        self.field.slope(self.span.at(position), state)
    }

    pub fn step(&self, from: f64, to: f64) -> Step<'_, B> {
        Step { problem: self, from, to, end_slope: Default::default() }
    }
}
