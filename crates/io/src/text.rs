//! Text files as people save them: plain or gzip, in UTF-8 or with a byte-order mark.

mod cell_annotations;
mod decoding;
mod gene_starts;
mod genome;
mod names;
mod profiles;
mod records;
mod sample_sheet;
mod table;

pub use cell_annotations::CellAnnotations;
pub use decoding::read_text;
pub(crate) use decoding::{lines, open, unreadable};
pub use gene_starts::read_gene_starts;
pub use genome::read_regions;
pub use names::{read_edges, read_list, read_names, read_selection};
pub use profiles::read_profiles;
pub(crate) use records::Records;
pub use sample_sheet::{SampleFiles, read_sample_sheet};
pub use table::Table;
