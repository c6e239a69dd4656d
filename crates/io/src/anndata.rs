//! The AnnData format, alone or as a modality of MuData.

mod annotations;
mod copying;
mod elements;
mod file;
mod frames;
mod genes;
mod geometry;
mod matrices;
mod reader;
mod rows;
mod target;
mod writer;

pub(crate) use annotations::plain as plain_column;
pub use copying::stack;
pub use frames::key_part;
pub use genes::RawGenes;
pub(crate) use geometry::picture_in_columns;
pub(crate) use matrices::{compressed, dense_blocks};
pub use reader::AnnData;
pub use rows::RowWriter;
pub use writer::{AnnDataWriter, Moved};
