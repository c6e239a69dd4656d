//! A model's velocities, gathered chunk by chunk into a velocity graph.

use dynavelo_core::stats::thinned;
use dynavelo_core::{Kind, Modality};
use ndarray::{Array2, ArrayView2, Axis, CowArray};

use crate::{
    COMPONENTS, Geometry, NEIGHBOURS, Pca, Smoother, Spacing, StoredGeometry, Transform,
    VelocityGraph, scores_of_rows,
};

/// With more cells × features, velocities are held as principal components.
const MOST_VALUES_HELD: usize = 60_000_000;
const CELLS_FOR_AXES: usize = 5000;

/// The velocities of one modality, in all rows of its matrix. A row without one stays zero.
pub struct VelocityCollector<'a> {
    modality: &'a Modality,
    velocities: Array2<f32>,
    /// For a large matrix, the axes that the velocities are on.
    pca: Option<Pca>,
}

impl Geometry {
    /// Of all rows of a modality's matrix, with at least one picture.
    pub fn of_matrix(modality: &Modality, stored: StoredGeometry, seed: u64) -> Self {
        let values = modality.matrix().values();
        let [rows, columns] = values.shape().map(|count| Vec::from_iter(0..count));
        let mut geometry = Self::new(stored, &rows, NEIGHBOURS, || {
            scores_of_rows(rows.len(), COMPONENTS, |rows| values.sparse_part(rows, &columns))
        });
        let spacing = if modality.kind() == Kind::Rna { Spacing::USUAL } else { Spacing::WIDE };
        geometry.ensure_embedding(spacing, seed);
        geometry
    }
}

impl<'a> VelocityCollector<'a> {
    /// With no velocities yet.
    pub fn new(modality: &'a Modality) -> Self {
        let [rows, columns] = modality.matrix().values().shape();
        let pca = (rows * columns > MOST_VALUES_HELD).then(|| {
            let cells = thinned(&Vec::from_iter(0..modality.rows().len()), CELLS_FOR_AXES);
            Pca::new(&modality.sparse_rows(&cells), COMPONENTS)
        });
        let width = pca.as_ref().map_or(modality.columns().len(), |pca| pca.axes.ncols());
        Self { modality, velocities: Array2::zeros((rows, width)), pca }
    }

    /// Whether the matrix is too large to hold a dense copy of.
    pub fn is_large(&self) -> bool {
        self.pca.is_some()
    }

    /// Takes the velocities of the features in use, for these rows of the matrix.
    pub fn add(&mut self, rows: &[usize], velocities: ArrayView2<f32>) {
        let own: CowArray<f32, _> = match &self.pca {
            Some(pca) => velocities.dot(&pca.axes).into(),
            None => velocities.into(),
        };
        for (row, values) in rows.iter().zip(own.rows()) {
            self.velocities.row_mut(*row).assign(&values);
        }
    }

    /// What it holds.
    pub fn velocities(&self) -> ArrayView2<'_, f32> {
        self.velocities.view()
    }

    /// Compares the velocities with the displacements in the model's input, after smoothing.
    pub fn into_graph(self, geometry: &Geometry) -> VelocityGraph {
        let smoother = Smoother::connected(&geometry.connectivities);
        let values = self.modality.matrix().values();
        let columns = self.modality.columns();
        let reach = geometry.reach();
        if let Some(pca) = &self.pca {
            let state = smoother.smooth(&self.places(pca).into());
            return VelocityGraph::of_cosines(&reach, state.view(), self.velocities());
        }
        let mut state = smoother.smooth(values);
        if !columns.iter().copied().eq(0..state.ncols()) {
            state = state.select(Axis(1), columns);
        }
        VelocityGraph::new(&reach, state.view(), self.velocities(), Transform::None)
    }

    /// Every row of the matrix on the axes, without a dense copy of it.
    fn places(&self, pca: &Pca) -> Array2<f32> {
        let values = self.modality.matrix().values();
        let mut axes = Array2::zeros((values.shape()[1], pca.axes.ncols()));
        for (column, loadings) in self.modality.columns().iter().zip(pca.axes.rows()) {
            axes.row_mut(*column).assign(&loadings);
        }
        let mut places = Array2::zeros(self.velocities.dim());
        for (row, mut place) in places.rows_mut().into_iter().enumerate() {
            values.for_each_in_row(row, |column, value| place.scaled_add(value, &axes.row(column)));
        }
        places
    }
}
