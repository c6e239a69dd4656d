//! The geometry of a set of cells: PCA, neighbours, smoothing, UMAP, and velocities as a graph.
//!
//! Results follow scanpy and scVelo, and do not depend on the number of threads.
//!
//! ```
//! use dynavelo_graph::{Neighbours, Transform, VelocityGraph};
//! use ndarray::Array2;
//!
//! // Cells on a line in three genes, all moving along it.
//! let state = Array2::from_shape_fn((50, 3), |(cell, gene)| (cell * gene) as f32);
//! let velocity = Array2::from_shape_fn((50, 3), |(_, gene)| gene as f32);
//! let neighbours = Neighbours::search(state.view(), 4);
//! let graph = VelocityGraph::new(&neighbours, state.view(), velocity.view(), Transform::None);
//! assert!(graph.project(state.view())[[25, 2]] > 0.0);
//! ```

mod collector;
mod geometry;
mod neighbours;
mod pca;
mod quality;
mod search;
mod smoothing;
mod umap;
mod velocity;
mod ways;

pub use collector::VelocityCollector;
pub use dynavelo_core as core;
pub use geometry::{
    COMPONENTS, Embedding, Geometry, NEIGHBOURS, StoredGeometry, StoredNeighbours, layout,
    usual_components,
};
pub use neighbours::Neighbours;
pub use pca::{Centring, Pca, principal_components, scores_of_rows};
pub use quality::{coherence, cross_boundary_direction};
pub use search::nearest_in;
pub use smoothing::Smoother;
pub use umap::{Spacing, umap};
pub use velocity::{Transform, VelocityGraph};
pub use ways::{Shortest, Ways};
