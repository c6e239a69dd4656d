//! Gene regulatory networks from a model of cell dynamics.
//!
//! [`Jacobians`] gives the model's exact derivatives (equations 14 to 16), per cell and summed over
//! groups. [`Regression`] gives the ranking that does best against known networks. Matrices are
//! regulators × targets, and features are numbered as [`Features`](dynavelo_core::Features) does.
//! docs/grn.md has the methods.

mod changes;
mod jacobian;
mod observations;
mod regression;

pub use changes::Change;
pub use dynavelo_core as core;
pub use jacobian::{Block, Detail, JacobianSum, Jacobians};
pub use observations::Observations;
pub use regression::Regression;
