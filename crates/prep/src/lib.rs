//! From count matrices to DynaVelo's input, as the paper's Methods describe.
//!
//! | Step | Use |
//! |---|---|
//! | Quality control | [`Thresholds::apply`] |
//! | Normalisation | [`median_total`], [`scale_rows`], [`log_normalise`] |
//! | Highly variable genes | [`variable_genes`] |
//! | The guide velocity | [`Splicing`] |
//! | Motif matches in peaks | [`scan`] |
//! | Motif scores | [`chromvar`], [`lsi`] |
//! | One motif per TF | [`choose_motifs`] |

mod chromvar;
mod error;
mod motif_choice;
mod normalise;
mod quality;
mod scan;
mod variable;
mod velocity;

pub use chromvar::{Deviations, chromvar};
pub use dynavelo_core as core;
pub use dynavelo_graph as graph;
pub use error::PrepError;
pub use motif_choice::{Outcome, choose_motifs};
pub use normalise::{log_normalise, lsi, median_total, scale_rows};
pub use quality::{Quality, Thresholds};
pub use scan::{gc_share, scan};
pub use variable::variable_genes;
pub use velocity::{Kinetics, Splicing, VelocityModel};
