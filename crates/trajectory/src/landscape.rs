use dynavelo_core::dynamics::{DynamicsError, Snapshot};
use dynavelo_core::{Fitted, Matrix};
use dynavelo_graph::{Neighbours, Pca, VelocityGraph, nearest_in};
use ndarray::{Array2, ArrayView2, Axis};

const COMPONENTS: usize = 30;
/// Decoded states have no noise, so a cell has no stray neighbours in other lineages.
const NEIGHBOURS: usize = 30;
const CELLS_FOR_AXES: usize = 1500;
/// A state lies on an embedding at the mean of this many cells.
const NEAREST: usize = 15;

/// One modality's decoded states and velocities in their principal components: small enough to
/// make a velocity graph for each of many perturbations.
///
/// ```
/// use dynavelo_trajectory::Landscape;
/// use dynavelo_trajectory::core::example;
///
/// let fitted = example::wild_type();
/// let landscape = Landscape::new(&fitted, 0)?;
/// let expression = fitted.data().inputs(&fitted.all_cells()).remove(0);
/// // With expression as the embedding, a cell's arrow points to less Stem.
/// let arrows = landscape.graph(&landscape.velocities).project(expression.view());
/// assert!(arrows[[100, 0]] < 0.0);
/// # Ok::<(), dynavelo_trajectory::TrajectoryError>(())
/// ```
pub struct Landscape {
    pca: Pca,
    places: Array2<f32>,
    neighbours: Neighbours,
    /// Each cell's velocity.
    pub velocities: Array2<f32>,
}

impl Landscape {
    /// Runs the model over its cells.
    pub fn new(fitted: &Fitted, modality: usize) -> Result<Self, DynamicsError> {
        let mut states = Array2::zeros((0, fitted.data().modalities()[modality].columns().len()));
        let state = |_, mut snapshot: Snapshot| snapshot.states.remove(modality);
        fitted.observe(&fitted.some_cells(CELLS_FOR_AXES), state, |_, rows| {
            states.append(Axis(0), rows.view()).expect("of one width")
        })?;
        let pca = Pca::new(&Matrix::from(states).into_sparse(), COMPONENTS);
        let mut all = [(); 2].map(|()| Array2::zeros((0, pca.axes.ncols())));
        let work = |_, snapshot: Snapshot| {
            [
                pca.place(snapshot.states[modality].view()),
                snapshot.velocities[modality].dot(&pca.axes),
            ]
        };
        fitted.observe(&(0..fitted.data().cells()).collect::<Vec<_>>(), work, |_, parts| {
            all.iter_mut()
                .zip(parts)
                .for_each(|(all, part)| all.append(Axis(0), part.view()).expect("of one width"));
        })?;
        let [places, velocities] = all;
        Ok(Self {
            pca,
            neighbours: Neighbours::search(places.view(), NEIGHBOURS),
            places,
            velocities,
        })
    }

    /// Velocities of the modality's features, or changes in them, in these coordinates.
    pub fn project(&self, velocities: ArrayView2<f32>) -> Array2<f32> {
        velocities.dot(&self.pca.axes)
    }

    /// The cosines between `velocities`, in these coordinates, and the ways to nearby cells.
    pub fn graph(&self, velocities: &Array2<f32>) -> VelocityGraph {
        VelocityGraph::of_cosines(&self.neighbours, self.places.view(), velocities.view())
    }

    /// Where decoded `states` lie on an `embedding` of the cells.
    pub fn embed(&self, states: ArrayView2<f32>, embedding: ArrayView2<f32>) -> Array2<f32> {
        let nearest = nearest_in(self.pca.place(states).view(), self.places.view(), NEAREST);
        let mean = |(state, axis): (usize, usize)| {
            nearest[state].iter().map(|cell| embedding[[*cell, axis]]).sum::<f32>()
                / nearest[state].len() as f32
        };
        Array2::from_shape_fn((states.nrows(), embedding.ncols()), mean)
    }
}
