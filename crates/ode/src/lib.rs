//! Differentiable ODE solvers over burn tensors.
//!
//! A state is a matrix whose rows are independent problems, each with its own end time. The
//! solvers work on s in [0, 1], with t = start + s × (end - start), so one batch needs no sorting,
//! an end time before the start runs backward, and gradients reach the end times.
//!
//! ```
//! use dynavelo_ode::backend::{DefaultBackend as B, Rows, host};
//! use dynavelo_ode::{Span, Stepping, TSIT5, Time, solve};
//!
//! let device = Default::default();
//! let decay = |_: Time<B>, z: Rows<B>| -z;
//! let start = Rows::<B>::from_floats([[1.0], [1.0]], &device);
//! let span = Span::to(Rows::from_floats([[1.0], [-2.0]], &device));
//! let solution = solve(&TSIT5, &Stepping::adaptive(1e-6), &decay, start, &span)?;
//!
//! let end = host::download(solution.end);
//! assert!((end[0] - (-1f32).exp()).abs() < 1e-4 && (end[1] - 2f32.exp()).abs() < 1e-4);
//! # Ok::<(), dynavelo_ode::OdeError>(())
//! ```
//!
//! | For | Use |
//! |---|---|
//! | The state at the end | [`solve`] |
//! | States on the way | [`solve_dense`] |
//! | Gradients by backpropagation | [`solve`] on an autodiff backend |
//! | Gradients in constant memory | [`adjoint`] |
//! | Derivatives in given directions | [`propagate`] |
//! | Another method | a [`Tableau`], or an implementation of [`Solver`] |

mod adjoint;
mod control;
mod error;
mod field;
mod methods;
mod solve;
mod solver;
mod stepping;
mod tableau;
mod tangent;

pub use adjoint::{Gradients, adjoint};
pub use dynavelo_backend as backend;
pub use error::OdeError;
pub use field::{Field, Span, Time};
pub use methods::{DOPRI5, EULER, RK4, TSIT5};
pub use solve::{Solution, follow, solve, solve_dense, solve_unchecked};
pub use solver::{Advance, Solver, Step};
pub use stepping::{Schedule, Stepping, Tolerance};
pub use tableau::Tableau;
pub use tangent::{TangentField, Tangents, propagate};
