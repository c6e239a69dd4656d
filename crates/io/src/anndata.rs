//! The AnnData format, alone or as a modality of MuData.

mod annotations;
mod elements;
mod matrices;
mod reader;
mod writer;

pub(crate) use annotations::plain as plain_column;
pub use elements::RowWriter;
pub(crate) use matrices::{compressed, dense_blocks};
pub use reader::AnnData;
pub use writer::{AnnDataWriter, Moved};
