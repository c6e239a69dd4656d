//! What a report takes of an analysis.

use dynavelo_core::tables::Schema;
use dynavelo_graph::Embedding;
use ndarray::Array2;

use crate::ReadError;

/// A table as text, which is read row by row because it may be large.
pub trait Rows {
    /// Hands `visit` the header and then each row.
    fn read(&self, visit: &mut dyn FnMut(&[&str])) -> Result<(), ReadError>;
}

/// One of the tables of [`core::tables`](crate::core::tables).
pub struct Table {
    /// What the page calls it, such as its file.
    pub name: String,
    /// Which table it is.
    pub schema: &'static Schema,
    /// Its contents.
    pub rows: Box<dyn Rows>,
    /// What else its figures need.
    pub companion: Companion,
}

/// What the analysis that wrote a table found besides.
#[derive(Default)]
pub enum Companion {
    /// Nothing.
    #[default]
    None,
    /// For the fates: a column of probabilities for each.
    Fates(CellValues),
    /// For the summary of a screen: each perturbation's arrows in the sample's picture.
    Arrows {
        /// Each one's name and arrows.
        perturbations: Vec<(String, CellValues)>,
        /// Whether they are a circuit's prediction, and not the model's change in velocity.
        are_predicted: bool,
    },
    /// For the drivers.
    Paths {
        /// The table of trends.
        trends: Option<Box<dyn Rows>>,
        /// The generated trajectories.
        generated: Option<Box<Generated>>,
    },
}

/// A row of numbers for each of some cells.
#[derive(Clone, Debug, PartialEq)]
pub struct CellValues {
    /// Their names.
    pub cells: Vec<String>,
    /// Their rows.
    pub values: Array2<f32>,
}

/// The points of generated trajectories, one trajectory after another.
#[derive(Clone, Debug, PartialEq)]
pub struct Generated {
    /// Each point's cell.
    pub cells: Vec<String>,
    /// That cell's type.
    pub groups: Vec<String>,
    /// Its perturbation, or `none`.
    pub perturbations: Vec<String>,
    /// Its time.
    pub times: Vec<f64>,
    /// The columns of `states` and `velocities`, with `motif:` before a motif.
    pub features: Vec<String>,
    /// Points × features.
    pub states: Band,
    /// Likewise.
    pub velocities: Band,
    /// Their places in the sample's pictures, with `motif_` before the name of a picture of motifs.
    pub pictures: Vec<Embedding>,
}

/// Means with their limits.
#[derive(Clone, Debug, PartialEq)]
pub struct Band {
    /// The means.
    pub mean: Array2<f32>,
    /// Their lower limits.
    pub lower: Array2<f32>,
    /// Their upper limits.
    pub upper: Array2<f32>,
}
