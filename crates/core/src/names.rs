//! Matching cells and features by name.

mod cells;
mod examples;
mod features;
mod genes;
mod jaspar;
mod motif_genes;
mod positions;

pub use cells::{has_barcode, match_cells, rows_of_cells};
pub use examples::Examples;
pub use features::match_features;
pub use genes::{Genes, without_version};
pub use jaspar::{is_known_tf, jaspar_name};
pub use motif_genes::MotifGenes;
