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
mod fates;
mod generate;
mod landscape;
mod lineages;
mod trends;

pub use drivers::{Driver, drivers};
pub use dynavelo_core as core;
pub use dynavelo_graph as graph;
pub use fates::fate_probabilities;
pub use generate::{Curve, Generation, Trajectory, generate};
pub use landscape::Landscape;
pub use lineages::Lineages;
pub use trends::{TimeSmoother, Trends};

/// Why a trend or a fate cannot be computed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum TrajectoryError {
    #[error(transparent)]
    Dynamics(#[from] dynavelo_core::dynamics::DynamicsError),
    #[error(
        "a trend needs at least {needed} cells, and this path has {found}; add cell types to it"
    )]
    TooFewCells { found: usize, needed: usize },
    #[error(
        "the fate probabilities do not converge, as many cells flow to none of the terminal states; name more of them"
    )]
    NoConvergence,
    #[error(
        "a trajectory needs from 2 to 10,000 points and at most 10,000 draws, but has {points} and {draws}"
    )]
    Size { points: usize, draws: usize },
}
