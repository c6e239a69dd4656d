//! From count matrices to DynaVelo's input, as the paper's Methods describe.
//!
//! [`Sample::new`] and [`prepare`] do all of it, in memory. Each step can also be used alone.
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
//! | Each gene's peaks | [`link_peaks`] |

mod chromvar;
mod counts;
mod error;
mod genes;
mod guide;
mod input;
mod links;
mod motif_choice;
mod motifs;
mod normalise;
mod preparation;
mod quality;
mod sample;
mod scan;
mod settings;
mod variable;
mod velocity;

pub use chromvar::{Deviations, chromvar};
pub use dynavelo_core as core;
pub use dynavelo_graph as graph;
pub use error::PrepError;
pub use guide::{GuideVelocity, Velocities};
pub use input::{Accessibility, RawExpression, SampleInput, SplicingInput};
pub use links::{GeneStarts, link_peaks};
pub use motif_choice::{Outcome, choose_motifs};
pub use motifs::{MotifFate, MotifList, MotifReference, PeakGc, PeakScores, PreparedMotifs, Sites};
pub use normalise::{log_normalise, lsi, median_total, scale_rows};
pub use preparation::{Kept, Places, Prepared, PreparedSample, prepare};
pub use quality::{Quality, Thresholds};
pub use sample::Sample;
pub use scan::{gc_share, scan};
pub use settings::PrepSettings;
pub use variable::variable_genes;
pub use velocity::{Kinetics, Splicing, VelocityModel};
