//! Seeded single-cell multiomes with known truth.
//!
//! A small circuit of TFs with noisy inputs decides each cell's path. It drives further TFs and
//! their target genes. Every gene is transcribed, spliced and degraded; a TF's protein opens its
//! motif after a delay; and sequencing thins the molecules to counts. docs/simulator.md has the
//! equations.
//!
//! ```
//! use dynavelo_sim::{SimSettings, simulate};
//!
//! let settings = SimSettings { cells: 50, genes: 60, tfs: 20, ..Default::default() };
//! let simulation = simulate(&settings)?;
//! assert_eq!(simulation.true_velocity.dim(), (50, 60));
//! # Ok::<(), dynavelo_sim::SimError>(())
//! ```

mod chromatin;
mod circuit;
mod courses;
mod dynamics;
mod network;
mod scenario;
mod sequencing;
mod settings;

pub use chromatin::Chromatin;
pub use circuit::Topology;
pub use courses::{Courses, Wiring, follow};
pub use dynavelo_core as core;
pub use network::Edge;
pub use scenario::Scenario;
pub use sequencing::{Simulation, simulate};
pub use settings::{SimError, SimSettings};
