//! Files in and out: AnnData, MuData, Cell Ranger, loom, text tables, genomes and motifs.
//!
//! ```no_run
//! use dynavelo_io::{AnnData, AnnDataWriter, Axis, Column, Role, Source};
//!
//! let input = AnnData::open(&Source::from("cells.h5mu:rna"), Role::Rna)?;
//! let expression = input.matrix(None)?;
//!
//! let mut copy = AnnDataWriter::copy_of(&input, "scored.h5ad".as_ref())?;
//! copy.column(Axis::Cells, "score", &Column::Numbers(vec![0.0; expression.cells().len()]))?;
//! copy.finish()?;
//! # Ok::<(), dynavelo_io::IoError>(())
//! ```

mod anndata;
mod axis;
mod column;
mod contents;
mod csv_tables;
mod error;
mod folder;
mod formats;
mod hdf5;
mod role;
mod source;
mod text;

pub use anndata::{AnnData, AnnDataWriter, Moved, RowWriter};
pub use axis::Axis;
pub use column::Column;
pub use contents::Contents;
pub use csv_tables::{Field, TableWriter, join_csv, read_csv, write_csv};
pub use dynavelo_core as core;
pub use error::IoError;
pub use folder::OutputFolder;
pub use formats::{read_matrix, read_unnamed};
pub use role::Role;
pub use source::{Source, sha256};
pub use text::{Table, read_names, read_profiles, read_regions, read_text};
