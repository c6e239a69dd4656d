//! Text files as people save them: plain or gzip, in UTF-8 or with a byte-order mark.

mod decoding;
mod genome;
mod profiles;
mod records;
mod table;

pub use decoding::read_text;
pub(crate) use decoding::{lines, open, unreadable};
pub use genome::read_regions;
pub use profiles::read_profiles;
pub(crate) use records::Records;
pub use table::{Table, read_names};
