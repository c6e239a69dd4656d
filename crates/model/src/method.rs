//! The solver that a model trains and runs with.

use std::fmt;
use std::sync::Arc;

use burn::backend::Autodiff;
use burn::tensor::backend::Backend;
use dynavelo_ode::{DOPRI5, EULER, RK4, Solver, TSIT5};

use crate::ModelError;

/// A [`Solver`] with the name that it has in model files.
///
/// ```
/// use dynavelo_model::Method;
/// use dynavelo_model::backend::DefaultBackend;
/// use dynavelo_model::ode::Tableau;
///
/// let midpoint =
///     Tableau { order: 2, stages: &[&[0.5]], weights: &[0.0, 1.0], error: &[], interpolant: &[] };
/// assert_eq!(Method::<DefaultBackend>::new("midpoint", midpoint)?.name(), "midpoint");
/// assert!(Method::<DefaultBackend>::new("rk4", midpoint).is_err());
/// # Ok::<(), dynavelo_model::ModelError>(())
/// ```
#[derive(Clone)]
pub struct Method<B: Backend> {
    name: String,
    plain: Arc<dyn Solver<B> + Send + Sync>,
    /// The same solver, for tensors that carry gradients.
    tracked: Arc<dyn Solver<Autodiff<B>> + Send + Sync>,
}

impl<B: Backend> Method<B> {
    /// Your own solver. It is an error to give it the name of a built-in one, which would load in its place.
    pub fn new<S>(name: &str, solver: S) -> Result<Self, ModelError>
    where
        S: Solver<B> + Solver<Autodiff<B>> + Send + Sync + 'static,
    {
        if Self::built_in().iter().any(|method| method.name == name) {
            return Err(ModelError::SolverNameTaken { name: name.into() });
        }
        Ok(Self::named(name, solver))
    }

    /// Euler's method.
    pub fn euler() -> Self {
        Self::named("euler", EULER)
    }

    /// The classical Runge-Kutta method.
    pub fn rk4() -> Self {
        Self::named("rk4", RK4)
    }

    /// Dormand and Prince's method.
    pub fn dopri5() -> Self {
        Self::named("dopri5", DOPRI5)
    }

    /// Tsitouras' method, which models use unless they are given another.
    pub fn tsit5() -> Self {
        Self::named("tsit5", TSIT5)
    }

    /// Its name in model files.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The built-in method of this name, or one of the user's `own`.
    pub(crate) fn find(name: &str, own: &[Self]) -> Result<Self, ModelError> {
        let mut known = Self::built_in().into_iter().chain(own.iter().cloned());
        known
            .find(|method| method.name == name)
            .ok_or_else(|| ModelError::UnknownSolver { name: name.into() })
    }

    pub(crate) fn solver(&self) -> &dyn Solver<B> {
        &*self.plain
    }

    pub(crate) fn tracked_solver(&self) -> &dyn Solver<Autodiff<B>> {
        &*self.tracked
    }

    fn built_in() -> [Self; 4] {
        [Self::euler(), Self::rk4(), Self::dopri5(), Self::tsit5()]
    }

    fn named<S>(name: &str, solver: S) -> Self
    where
        S: Solver<B> + Solver<Autodiff<B>> + Send + Sync + 'static,
    {
        let solver = Arc::new(solver);
        Self { name: name.into(), plain: solver.clone(), tracked: solver }
    }
}

impl<B: Backend> PartialEq for Method<B> {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl<B: Backend> fmt::Debug for Method<B> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}
