//! Dynamo (Qiu et al. 2022): a vector field in PCA space, its perturbations, and least action paths.
//!
//! [`Dynamo`] has the traits of [`dynavelo_core::dynamics`], so the analysis crates take it as they
//! take any model. docs/dynamo.md has the methods.

mod action;
mod any_field;
mod error;
mod field;
mod guided;
mod lbfgs;
mod model;
mod perturbation;

pub use action::{ActionPath, least_action_path, likeliest_cells};
pub use any_field::{AnyField, LeastAction};
pub use dynavelo_anchors as anchors;
pub use dynavelo_backend as backend;
pub use dynavelo_core as core;
pub use dynavelo_graph as graph;
pub use dynavelo_ode as ode;
pub use dynavelo_train as train;
pub use error::FieldError;
pub use field::VectorField;
pub use guided::Guided;
pub use model::{Dynamo, KIND};
pub use perturbation::{Perturbed, Variant};
