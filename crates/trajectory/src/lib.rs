//! Where cells come from and where they go.
//!
//! | To | Use |
//! |---|---|
//! | Follow the model through a cell (equations 10 to 13) | [`generate`] |
//! | See features along latent time, and the TFs that drive a fate | [`Trends`], [`drivers`] |
//! | Get arrows and transitions from any velocities | [`Landscape`] |
//! | Find terminal states and fate probabilities | [`Lineages`], [`fate_probabilities`] |
//!
//! docs/trajectory.md has the methods.

mod drivers;
mod error;
mod fates;
mod generate;
mod landscape;
mod lineages;
mod trends;

pub use drivers::{Driver, drivers};
pub use dynavelo_core as core;
pub use dynavelo_graph as graph;
pub use error::TrajectoryError;
pub use fates::fate_probabilities;
pub use generate::{Curve, Generation, Trajectory, generate};
pub use landscape::Landscape;
pub use lineages::Lineages;
pub use trends::{TimeSmoother, Trends};
