//! Matching cells and features by name.

mod aliases;
mod barcodes;
mod cells;
mod examples;
mod features;
mod gene_pairs;
mod genes;
mod jaspar;
mod libraries;
mod motif_genes;
mod motif_names;
mod positions;
mod tfs;

pub use barcodes::has_barcode;
pub use cells::{Pairing, as_numbers, counts_rows, match_cells, rows_of_cells};
pub use examples::Examples;
pub use features::match_features;
pub use genes::{Genes, are_ids, without_version};
pub use jaspar::jaspar_name;
pub use motif_genes::MotifGenes;
pub use tfs::is_known_tf;
