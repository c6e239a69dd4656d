//! The vocabulary that the dynavelo crates share: named cell × feature matrices, cells paired
//! across modalities, groups of cells, and seeded random numbers.
//!
//! ```
//! use dynavelo_core::{Multiome, NamedMatrix};
//! use ndarray::array;
//!
//! let names = |names: &[&str]| names.iter().map(|name| name.to_string()).collect();
//! let rna = NamedMatrix::new(names(&["a", "b"]), names(&["Spi1"]), array![[0.7], [0.0]].into())?;
//! let motif = NamedMatrix::new(names(&["b", "a"]), names(&["Spi1"]), array![[-1.0], [2.0]].into())?;
//! let cells = Multiome::new(rna, Some(motif))?;
//! assert_eq!(cells.modalities()[1].gather(&[0, 1]), [2.0, -1.0]);
//! # Ok::<(), dynavelo_core::DataError>(())
//! ```

mod advice;
mod annotations;
mod checks;
pub mod derivatives;
pub mod dynamics;
mod error;
pub mod example;
mod features;
mod fitted;
mod footprint;
mod groups;
mod guide;
mod kind;
mod matrix;
mod moments;
pub mod monitor;
mod motifs;
mod multiome;
pub mod names;
pub mod parallel;
mod paths;
pub mod random;
mod selection;
pub mod simd;
mod sparse;
pub mod stats;
pub mod tables;
mod type_lists;

pub use advice::Advice;
pub use annotations::Annotations;
pub use checks::{check_expression, empty_cells};
pub use error::DataError;
pub use features::Features;
pub use fitted::{ALL, Fitted, with_total};
pub use footprint::{Footprint, FootprintError};
pub use groups::{Groups, Labels};
pub use guide::Guide;
pub use kind::Kind;
pub use matrix::{Matrix, NamedMatrix};
pub use moments::Moments;
pub use motifs::{MotifProfile, Region};
pub use multiome::{Modality, Multiome};
pub use ndarray;
pub use paths::CellPath;
pub use selection::{NamedEdge, Selection};
pub use sparse::{Csr, absent, present};
pub use type_lists::Word;
