//! Files in and out: AnnData, MuData, Cell Ranger, loom, text tables, genomes and motifs.
//!
//! | To | Use |
//! |---|---|
//! | Read cells | [`AnnData`], from a file or from a [`MemoryFile`] |
//! | Write cells | [`AnnDataWriter`] |
//! | Read users' tables and lists | [`Table`], [`read_names`], [`read_selection`], [`read_edges`], [`read_sample_sheet`] |
//! | Write the rows that analyses return | [`TableWriter`] |
//! | Write several files together, to a folder or to memory | [`Outlet`] |

mod anndata;
mod axis;
mod column;
mod contents;
mod error;
mod folder;
mod formats;
mod hdf5;
mod input;
mod listing;
mod loading;
mod memory;
mod outlet;
mod ownership;
pub mod preparation;
mod record;
mod reminders;
mod role;
mod shards;
mod shelf;
pub mod simulation;
mod source;
mod survey;
mod tables;
mod text;
mod times;
mod zarr;

pub use anndata::{AnnData, AnnDataWriter, Moved, RawGenes, RowWriter, key_part, stack};
pub use axis::Axis;
pub use column::Column;
pub use contents::Contents;
pub use dynavelo_core as core;
pub use dynavelo_graph as graph;
pub use dynavelo_prep as prep;
pub use error::{IoError, ShardError};
pub use folder::OutputFolder;
pub use formats::{files_of_input, read_matrix, read_unnamed};
pub use input::Input;
pub use listing::files_below;
pub use loading::{Inputs, Loaded, Opened};
pub use memory::{Element, Entry, MemoryFile, Store};
pub use outlet::{Outlet, Output};
pub use record::{Basis, FitLink, RECORD_ENDING, Record, visit_named_files};
pub use role::Role;
pub use shards::Shards;
pub use shelf::{Item, Location, Place, Shelf};
pub use source::{Source, sha256, sha256_of};
pub use survey::{DROPPED, Survey};
pub use tables::{Frame, FrameColumn, TableWriter, join_csv, read_csv, read_rows, write_csv};
pub use text::{
    CellAnnotations, SampleFiles, Table, read_edges, read_gene_starts, read_list, read_names,
    read_profiles, read_regions, read_sample_sheet, read_selection, read_text,
};
