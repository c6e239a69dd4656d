//! All animals and batches of one side, as one.

use ndarray::{Array1, Array2, Axis, s};

use super::bulk::Bulk;

/// A batch has its full weight in a type from this many cells.
const ENOUGH_CELLS: f32 = 10.0;

/// Its matrices are types × features.
pub(super) struct Side {
    pub cells: Array1<f32>,
    /// A batch weighs the same in every type, so its offset does too.
    pub means: Array2<f32>,
    /// Between cells.
    pub variances: Array2<f32>,
    /// In each type, the cells of one batch that would give as sure a mean.
    pub effective_cells: Array1<f32>,
}

impl Side {
    pub fn new(batches: &[Bulk]) -> Self {
        let mut means = Array2::zeros(batches[0].means.dim());
        let mut variances = means.clone();
        let mut cells = Array1::zeros(means.nrows());
        let mut weights = cells.clone();
        let mut errors = cells.clone();
        for batch in batches {
            let weight = batch.cells.mapv(|own| batch.cells.sum() * (own / ENOUGH_CELLS).min(1.0));
            let down = weight.view().insert_axis(Axis(1));
            means += &(&batch.means * &down);
            variances += &(&batch.variances * &down);
            errors += &(weight.pow2() / batch.cells.mapv(|own| own.max(1.0)));
            weights += &weight;
            cells += &batch.cells;
        }
        let effective_cells = weights.pow2() / errors;
        let weights = weights.insert_axis(Axis(1));
        Self { cells, means: means / &weights, variances: variances / &weights, effective_cells }
    }

    /// The variance of each feature's mean that the spread of the `batches` shows. The first `genes` are in logs above a `floor`.
    pub fn offset_variances(&self, batches: &[Bulk], genes: usize, floor: f32) -> Array1<f32> {
        let mut squares = Array1::zeros(self.means.ncols());
        for batch in batches {
            let shares = &batch.cells / batch.cells.sum();
            let overall = |means: &Array2<f32>| {
                let mut levels = shares.dot(means);
                levels.slice_mut(s![..genes]).mapv_inplace(|level| (level + floor).ln());
                levels
            };
            squares += &(overall(&batch.means) - overall(&self.means)).pow2();
        }
        squares / (batches.len() * (batches.len() - 1)).max(1) as f32
    }
}
