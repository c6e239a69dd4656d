//! DynaVelo (Karbalayghareh et al.): a variational latent neural ODE that learns the joint
//! dynamics of RNA expression and TF motif accessibility, generic over the burn backend.
//!
//! | To | Use |
//! |---|---|
//! | Choose the loss | [`Loss::anchored`] or [`Loss::paper`], and [`Loss::with`] for a [`LossTerm`] of your own |
//! | Train | [`Training`] |
//! | Use a solver of your own | [`Method::new`], [`Training::with_solver`], [`Model::load_with`] |
//! | Predict | [`Model::predict`] |
//! | Save and load | [`Model::save`], [`Model::load`], which also reads the authors' `.pth` |
//! | Work with tensors | [`Network`] |

mod architecture;
pub mod beta;
mod dynamics;
mod elbo;
mod error;
pub mod example;
mod jacobian;
pub mod loss;
mod method;
mod model;
mod network;
mod objective;
mod posterior;
mod predict;
mod recipes;
mod steps;
mod storage;
mod training;

pub use architecture::{Architecture, Sizes};
pub use dynavelo_anchors as anchors;
pub use dynavelo_backend as backend;
pub use dynavelo_core as core;
pub use dynavelo_ode as ode;
pub use dynavelo_train as train;
pub use error::ModelError;
pub use loss::{Loss, LossTerm, Pass, Pooled};
pub use method::Method;
pub use model::{Member, Model};
pub use network::{Decoded, Network, Outputs};
pub use objective::BatchLoss;
pub use posterior::{Draw, Posterior};
pub use predict::{Estimate, Prediction, Sampling};
pub use recipes::{AnchoredWeights, PaperWeights, Plan};
pub use steps::{Integrator, StoredSteps};
pub use training::Training;
