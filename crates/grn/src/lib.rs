//! Gene regulatory networks from a model of cell dynamics.
//!
//! | To | Use |
//! |---|---|
//! | Find which TF drives each feature | [`Circuit`], from the [`Evidence`] of any samples |
//! | Get each cell type's network | [`networks`], or [`Inference`] for one too large to hold |
//! | Find the edges that differ between two samples | [`network_changes`] |
//! | Get the model's exact derivatives (equations 14 to 16) | [`Jacobians`] |
//! | Work with a ridge regression on all TFs | [`Scales`], [`Regression`] |
//!
//! Matrices are regulators × targets, and features are numbered as
//! [`Features`](dynavelo_core::Features) does. docs/grn.md has the methods.

mod activity;
mod changes;
mod circuit;
mod comparison;
mod error;
mod inference;
mod jacobian;
mod network;
mod observations;
mod regression;
mod ridge;
mod scales;
mod scope;
mod tally;

pub use changes::Change;
pub use circuit::{Circuit, CircuitEdges, Evidence, Link, Measurements, Transcripts, Wiring};
pub use comparison::{ChangedEdge, GroupChanges, network_changes};
pub use dynavelo_core as core;
pub use error::GrnError;
pub use inference::{Finding, Inference, Knockouts, NetworkSettings, Score, ScoredBlock, networks};
pub use jacobian::{Block, Detail, JacobianSum, Jacobians, Spread};
pub use network::{Edge, Hub, Network};
pub use observations::Observations;
pub use regression::Regression;
pub use scales::Scales;
pub use scope::Scope;
