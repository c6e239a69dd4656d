//! Jobs on result folders.

mod action;
mod compare;
mod edges;
mod fates;
mod graphml;
mod grn;
mod matrices;
mod merge;
mod perturb;

mod rescue;
mod scoring;
mod trajectory;

pub use action::least_action;
pub use compare::compare;
pub use edges::{EdgesJob, edges};
pub use grn::{GrnJob, GrnMethod, grn, grn_changes};
pub(crate) use matrices::key_part;
pub use merge::merge;
pub use perturb::{PerturbJob, ResponseKind, Shard, perturb};
pub use rescue::{RescueJob, rescue};
pub use trajectory::{TrajectoryJob, trajectory};

/// A larger table has only its strongest rows, and comes with an .h5ad file of everything.
const MOST_ROWS: usize = 5_000_000;
/// A generous size for a row of a table.
const ROW_BYTES: f64 = 120.0;
