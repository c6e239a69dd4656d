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

/// The rows or the columns of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    /// `obs`.
    Cells,
    /// `var`.
    Features,
}

impl Axis {
    fn key(self) -> &'static str {
        match self {
            Self::Cells => "obs",
            Self::Features => "var",
        }
    }
}

/// Lists the keys that dynavelo wrote into a file.
const OWN_KEYS: &str = "uns/dynavelo_keys";
