use dynavelo_core::Fitted;
use dynavelo_core::dynamics::{DynamicsError, Snapshot};
use dynavelo_graph::{Neighbours, Pca, VelocityGraph, Ways, nearest_in};
use ndarray::{Array2, ArrayView2, Axis};

const COMPONENTS: usize = 30;
/// Decoded states have no noise, so a cell has no stray neighbours in other lineages.
const NEIGHBOURS: usize = 30;
const NEIGHBOURS_ON_WAYS: usize = 10;
const CELLS_FOR_AXES: usize = 3000;
/// A state lies on an embedding at the mean of this many cells.
const NEAREST: usize = 15;

/// One modality's decoded states and velocities in the cells' principal components: small enough
/// to make a velocity graph for each of many perturbations.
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
    /// Each cell as it was measured.
    pub(crate) measured: Array2<f32>,
    /// Each cell as the model decodes it.
    pub(crate) places: Array2<f32>,
    /// Among the decoded places.
    neighbours: Neighbours,
    /// Each cell's velocity.
    pub velocities: Array2<f32>,
}

impl Landscape {
    /// Runs the model over its cells.
    pub fn new(fitted: &Fitted, modality: usize) -> Result<Self, DynamicsError> {
        let values = &fitted.data().modalities()[modality];
        let pca = Pca::new(&values.sparse_rows(&fitted.some_cells(CELLS_FOR_AXES)), COMPONENTS);
        let mut all = [(); 3].map(|()| Array2::zeros((0, pca.axes.ncols())));
        let work = |inputs: Vec<Array2<f32>>, snapshot: Snapshot| {
            [
                pca.place(inputs[modality].view()),
                pca.place(snapshot.states[modality].view()),
                snapshot.velocities[modality].dot(&pca.axes),
            ]
        };
        fitted.observe(&fitted.all_cells(), work, |_, parts| {
            for (all, part) in all.iter_mut().zip(parts) {
                all.append(Axis(0), part.view()).expect("of one width");
            }
        })?;
        let [measured, places, velocities] = all;
        let neighbours = Neighbours::search(places.view(), NEIGHBOURS);
        Ok(Self { pca, measured, places, neighbours, velocities })
    }

    /// Between the decoded places.
    pub(crate) fn ways(&self) -> Ways {
        ways_among(&self.places, &self.neighbours)
    }

    /// Velocities of the modality's features, or changes in them, in these coordinates.
    pub fn project(&self, velocities: ArrayView2<f32>) -> Array2<f32> {
        velocities.dot(&self.pca.axes)
    }

    /// The modality's features × these coordinates.
    pub fn axes(&self) -> &Array2<f32> {
        &self.pca.axes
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

/// Between each place and the nearest few of its neighbours.
pub(crate) fn ways_among(places: &Array2<f32>, neighbours: &Neighbours) -> Ways {
    let length = |from: usize, to: usize| {
        let pairs = places.row(from).into_iter().zip(places.row(to));
        pairs.map(|(from, to)| (to - from).powi(2)).sum::<f32>().sqrt()
    };
    Ways::new(&neighbours.nearest(NEIGHBOURS_ON_WAYS), length)
}
