//! How far each feature is on in each group of cells.

use dynavelo_core::dynamics::joined;
use dynavelo_core::stats::thinned;
use dynavelo_core::{Fitted, Kind, Moments};
use ndarray::{Array2, s};

const CELLS_OF_A_GROUP: usize = 500;

/// Groups × features: the mean level in each of `parts`, as a share of the highest. For a motif, it
/// is counted from the lowest. Any further rows, up to `groups`, are for all cells and hold ones.
pub(crate) fn activities(
    fitted: &Fitted,
    parts: &[(String, Vec<usize>)],
    groups: usize,
) -> Array2<f32> {
    let mut all = Array2::ones((groups, fitted.features().count()));
    let mut means = all.slice_mut(s![..parts.len(), ..]);
    for ((_, cells), mut row) in parts.iter().zip(means.rows_mut()) {
        let levels = joined(&fitted.data().inputs(&thinned(cells, CELLS_OF_A_GROUP)));
        row.assign(&Moments::of(levels.view()).means());
    }
    for (feature, mut column) in means.columns_mut().into_iter().enumerate() {
        let highest = column.fold(f32::MIN, |most, mean| most.max(*mean));
        let lowest = match fitted.features().kind(feature) {
            Kind::Rna => 0.0,
            Kind::Motif => column.fold(f32::MAX, |least, mean| least.min(*mean)),
        };
        column.mapv_inplace(|mean| {
            if highest > lowest { (mean - lowest) / (highest - lowest) } else { 1.0 }
        });
    }
    all
}
