use dynavelo_core::Csr;
use dynavelo_core::stats::{correlation, percentile};
use dynavelo_graph::{Centring, principal_components};
use ndarray::{Array2, Axis};

const LSI_PEAKS: usize = 50_000;
const LSI_COMPONENTS: usize = 30;
const MOST_DEPTH_CORRELATION: f64 = 0.75;

/// The median of the totals that are not zero.
pub fn median_total(totals: impl IntoIterator<Item = f32>) -> f32 {
    percentile(&mut totals.into_iter().filter(|total| *total > 0.0).collect::<Vec<_>>(), 50.0)
}

/// Scales each row so that its entry of `totals` becomes `target`.
pub fn scale_rows(counts: &mut Csr, totals: &[f32], target: f32) {
    counts.update(
        |row, _, count| if totals[row] > 0.0 { count * (target / totals[row]) } else { 0.0 },
    );
}

/// As [`scale_rows`], then log1p.
pub fn log_normalise(counts: &mut Csr, totals: &[f32], target: f32) {
    scale_rows(counts, totals, target);
    counts.update(|_, _, value| value.ln_1p());
}

/// Latent semantic indexing of cells × peaks: the SVD of log TF-IDF over the commonest peaks.
///
/// Components that follow sequencing depth are left out, and each cell has length one.
pub fn lsi(peaks: &Csr) -> Array2<f32> {
    let depths = peaks.row_sums();
    let totals = peaks.column_sums(f64::from);
    let mut common: Vec<usize> = (0..totals.len()).collect();
    common.sort_by(|a, b| totals[*b].total_cmp(&totals[*a]));
    common.truncate(LSI_PEAKS);
    common.sort_unstable();
    let mut weighted = peaks.select_columns(&common);
    let cells = depths.len() as f32;
    weighted.update(|cell, peak, count| {
        (1e4 * count / depths[cell] * cells / totals[common[peak]] as f32).ln_1p()
    });
    let components = principal_components(&weighted, LSI_COMPONENTS, Centring::None);
    let follows_depth = |component: usize| {
        let pairs = components
            .column(component)
            .into_iter()
            .zip(&depths)
            .map(|(score, depth)| (f64::from(*score), f64::from(depth.ln_1p())));
        correlation(pairs).abs() > MOST_DEPTH_CORRELATION
    };
    let mut kept = components.select(
        Axis(1),
        &(0..components.ncols()).filter(|component| !follows_depth(*component)).collect::<Vec<_>>(),
    );
    kept.rows_mut()
        .into_iter()
        .for_each(|mut cell| cell /= cell.dot(&cell).sqrt().max(f32::MIN_POSITIVE));
    kept
}
