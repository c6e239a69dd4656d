//! Dynamo (Qiu et al. 2022): a vector field in PCA space, its perturbations, and least action paths.
//!
//! [`Dynamo`] has the traits of [`dynavelo_core::dynamics`], so the analysis crates take it as they
//! take any model. docs/dynamo.md has the methods.

mod action;
mod error;
mod field;
mod lbfgs;
mod model;
mod perturbation;

pub use action::{ActionPath, least_action_path, likeliest_cells};
pub use dynavelo_backend as backend;
pub use dynavelo_core as core;
pub use dynavelo_graph as graph;
pub use dynavelo_ode as ode;
pub use dynavelo_train as train;
pub use error::FieldError;
pub use field::VectorField;
pub use model::{Dynamo, KIND};
pub use perturbation::{Perturbed, Variant};
