//! Files in and out: AnnData (.h5ad) and MuData (.h5mu), tables, and output folders.
//!
//! ```no_run
//! use dynavelo_io::{AnnData, AnnDataWriter, Axis, Column, Source};
//! use dynavelo_core::Kind;
//!
//! let input = AnnData::open(&Source::from("cells.h5mu:rna"), Kind::Rna)?;
//! let expression = input.matrix(None)?;
//!
//! let mut copy = AnnDataWriter::copy_of(&input, "scored.h5ad".as_ref())?;
//! copy.column(Axis::Cells, "score", &Column::Numbers(vec![0.0; expression.cells().len()]))?;
//! copy.finish()?;
//! # Ok::<(), dynavelo_io::IoError>(())
//! ```

mod anndata;
mod column;
mod error;
mod folder;
mod hdf5;
mod source;
mod table;

pub use anndata::{AnnData, AnnDataWriter, Axis, Moved, RowWriter};
pub use column::Column;
pub use error::IoError;
pub use folder::OutputFolder;
pub use source::{Source, sha256};
pub use table::write_csv;
