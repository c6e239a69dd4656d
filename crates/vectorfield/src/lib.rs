//! Dynamo (Qiu et al. 2022): a vector field in PCA space, its perturbations, and least action paths.
//!
//! [`Dynamo`] has the traits of [`dynavelo_core::dynamics`], so the analysis crates take it as they
//! take any model. docs/dynamo.md has the methods.

mod action;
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
pub use field::VectorField;
pub use model::{Dynamo, KIND};
pub use perturbation::{Perturbed, Variant};

/// Why a field could not be fitted, loaded or used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum FieldError {
    #[error(transparent)]
    Data(#[from] dynavelo_core::DataError),
    #[error(transparent)]
    Checkpoint(#[from] dynavelo_train::CheckpointError),
    #[error(
        "no vector field fits: the cells must differ, and have finite velocities that are not all zero"
    )]
    Degenerate,
    #[error(
        "no chain of neighbours leads from one state to the other; choose two different states that are connected"
    )]
    NoPath,
}
