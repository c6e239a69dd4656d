//! Jobs on results.
//!
//! Where a job writes one table, its [`Output`](crate::Output) is that file. Further files go beside
//! it, with its name before their endings.

mod action;
mod compare;
mod edges;
mod grn;
mod limits;
mod perturb;
mod rescue;
mod trajectory;

pub use action::least_action;
pub use compare::compare;
pub use edges::edges;
pub use grn::{grn, grn_changes};
pub(crate) use perturb::CELLS;
pub use perturb::{merge, perturb};
pub use rescue::rescue;
pub use trajectory::trajectory;
pub(crate) use trajectory::{FATES, GENERATED};
