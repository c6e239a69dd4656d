//! What a guide says about every gene, motif and cell: the anchors of the anchored recipe.
//!
//! A guide is a layer of RNA velocities for some genes, a time for each cell, or just a root. It tells which way
//! cells move among their neighbours. The neighbours then tell how every other feature changes, in
//! what order the cells come, and which cells lie before and after each one. docs/model.md has the
//! method.
//!
//! ```
//! use dynavelo_anchors::{Anchors, Cue, Hints};
//! use dynavelo_core::{Multiome, NamedMatrix};
//! use ndarray::Array2;
//!
//! // One gene rises with time and one falls.
//! let times: Vec<f32> = (0..200).map(|cell| cell as f32 / 200.0).collect();
//! let values = Array2::from_shape_fn((200, 2), |(cell, gene)| (gene as f32 - times[cell]).abs());
//! let names = |count: usize| (0..count).map(|number| number.to_string()).collect();
//! let data = Multiome::new(NamedMatrix::new(names(200), names(2), values.into())?, None)?;
//!
//! let anchors = Anchors::new(&data, Cue::Time(&times), &Hints::default())?;
//! let velocity = anchors.velocities(0, &[100]);
//! assert!(velocity[[0, 0]] > 0.0 && velocity[[0, 1]] < 0.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod anchors;
mod basins;
mod batches;
mod check;
mod course;
mod distances;
mod error;
mod evidence;
mod flow;
mod islands;
mod layout;
mod links;
mod loadings;
mod notes;
mod of_model;
mod order;
pub mod quality;
mod redirect;
mod time_guide;
mod transition;
mod velocity_guide;
mod verdict;
mod votes;

pub use anchors::{Anchors, Cue, Hints, TimeStatus};
pub use dynavelo_core as core;
pub use dynavelo_graph as graph;
pub use error::AnchorError;
pub use evidence::{Evidence, GuideKind};
pub use links::Direction;
pub use transition::Transition;
pub use verdict::{Grade, Verdict};
