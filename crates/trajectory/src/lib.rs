//! Where cells come from and where they go.
//!
//! | To | Use |
//! |---|---|
//! | Find terminal states, fate probabilities and paths | [`Fates`] |
//! | See features along a path, and the TFs that drive its fate | [`trends_along`] |
//! | Compare those trends with another sample's | [`trend_differences`] |
//! | Follow a cell's past and future among the real cells | [`trajectories`] or [`Walks`], with [`named_cells`] or [`late_cells`] |
//! | Follow the model's own flow through a cell (equations 10 to 12) | [`generate`] |
//! | Get arrows and transitions from any velocities | [`Landscape`] |
//! | Get fate probabilities from any transitions | [`fate_probabilities`] |
//!
//! docs/trajectory.md has the methods.

mod absorption;
mod calibration;
mod curve;
mod drivers;
mod error;
mod fates;
mod generate;
mod landscape;
mod lineages;
mod milestones;
mod paths;
mod starts;
mod steps;
mod terminal;
mod trajectories;
mod trends;
mod walks;

pub use absorption::fate_probabilities;
pub use curve::Curve;
pub use drivers::{Driver, drivers};
pub use dynavelo_core as core;
pub use dynavelo_graph as graph;
pub use error::TrajectoryError;
pub use fates::{Fates, GroupFates};
pub use generate::{Generation, Trajectory, generate};
pub use landscape::Landscape;
pub use lineages::Lineages;
pub use milestones::Milestones;
pub use paths::{PathTrends, trend_differences, trends_along};
pub use starts::{late_cells, named_cells};
pub use trajectories::trajectories;
pub use trends::{TimeSmoother, Trends};
pub use walks::{Edit, Visit, Walks};
