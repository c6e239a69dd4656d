//! The anchors' loadings, kept on the device.

use std::sync::{Arc, OnceLock};

use burn::backend::Autodiff;
use burn::tensor::backend::Backend;
use dynavelo_anchors::Anchors;
use dynavelo_backend::{Rows, host, ops};
use ndarray::{Array2, Axis, concatenate};

/// Anchors, and the means to turn their few coordinates into features. Clones share the tensors.
#[derive(Clone, Debug)]
pub struct Targets<B: Backend> {
    pub(super) anchors: Arc<Anchors>,
    /// For each modality its basis, and that with each batch's intercepts below it.
    loadings: Arc<[OnceLock<[Rows<B>; 2]>; 2]>,
}

impl<B: Backend> Targets<B> {
    /// The loadings go to the device when they are first used.
    pub fn new(anchors: Arc<Anchors>) -> Self {
        Self { anchors, loadings: Arc::default() }
    }

    /// The velocities of a modality's features in these cells.
    pub(super) fn velocities(
        &self,
        modality: usize,
        cells: &[usize],
        device: &B::Device,
    ) -> Rows<Autodiff<B>> {
        product(&self.anchors.moves(cells), &self.loadings(modality, device)[0])
    }

    /// A modality's features at `points`, as the batches of these cells would show them.
    pub(super) fn states(
        &self,
        modality: usize,
        (points, cells): (&Array2<f32>, &[usize]),
        device: &B::Device,
    ) -> Rows<Autodiff<B>> {
        let loadings = &self.loadings(modality, device)[1];
        let mut weights = Array2::zeros((cells.len(), loadings.dims()[0]));
        weights.slice_mut(ndarray::s![.., ..points.ncols()]).assign(points);
        for (row, cell) in cells.iter().enumerate() {
            weights[[row, points.ncols() + self.anchors.batch(*cell)]] = 1.0;
        }
        product(&weights, loadings)
    }

    fn loadings(&self, modality: usize, device: &B::Device) -> &[Rows<B>; 2] {
        self.loadings[modality].get_or_init(|| {
            let parts =
                [self.anchors.basis(modality).view(), self.anchors.intercepts(modality).view()];
            let both = concatenate(Axis(0), &parts).expect("of the same features");
            [parts[0], both.view()].map(|rows| host::from_array(rows, device))
        })
    }
}

fn product<B: Backend>(weights: &Array2<f32>, loadings: &Rows<B>) -> Rows<Autodiff<B>> {
    let weights = host::from_array(weights.view(), &loadings.device());
    Rows::from_inner(ops::matmul(weights, loadings.clone()))
}
