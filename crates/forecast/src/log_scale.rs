//! From counts to the log expression that a forecaster takes.

use dynavelo_core::stats::percentile;
use ndarray::{Array1, Array2, Axis};

/// With fewer genes, a cell's total says little of its depth.
const FEWEST_FOR_DEPTH: usize = 100;
/// Larger values are not on a log scale.
const LARGEST_LOG: f32 = 30.0;

/// What tells how deeply the earlier matrix was sequenced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Its own totals.
    Own,
    /// The later matrix's, as labelled counts are a part of the total.
    OfLater,
}

/// If the two matrices of cells × genes hold counts, scales each cell to the median depth and
/// takes the logarithm. Returns whether they did.
pub fn ensure_log_scale(earlier: &mut Array2<f32>, later: &mut Array2<f32>, depth: Depth) -> bool {
    let values = || earlier.iter().chain(later.iter());
    let is_counts =
        values().all(|value| value.fract() == 0.0) || values().any(|value| *value > LARGEST_LOG);
    if is_counts {
        let later_depths = later.sum_axis(Axis(1));
        let earlier_depths = match depth {
            Depth::Own => earlier.sum_axis(Axis(1)),
            Depth::OfLater => later_depths.clone(),
        };
        log_normalise(earlier, &earlier_depths);
        log_normalise(later, &later_depths);
    }
    is_counts
}

fn log_normalise(counts: &mut Array2<f32>, depths: &Array1<f32>) {
    if counts.ncols() >= FEWEST_FOR_DEPTH {
        let factors = percentile(&mut depths.to_vec(), 50.0) / depths.mapv(|depth| depth.max(1.0));
        *counts *= &factors.insert_axis(Axis(1));
    }
    // A negative value stays, for `Pairs::new` to refuse.
    counts.mapv_inplace(|count| if count < 0.0 { count } else { count.ln_1p() });
}
