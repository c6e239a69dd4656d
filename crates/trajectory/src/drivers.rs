use dynavelo_core::dynamics::joined;
use dynavelo_core::stats::{correlation, mean};
use dynavelo_core::{Features, Fitted, Kind, Moments};
use ndarray::{Array2, ArrayView1, Axis, s};

use crate::Trends;

const MOST_CELLS: usize = 20_000;
const CELLS_AT_ONCE: usize = 256;

/// What speaks for a TF as a driver of a path's fate. Levels are in standard deviations among the
/// path's cells, and are means over its RNA and its motif. What cannot be told is NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Driver {
    /// The TF.
    pub gene: usize,
    /// Its highest level, less its level at the start; or if it falls further than it rises, the fall, as a negative number.
    pub trend: f32,
    /// Its mean level over the second half of the path, less that on the sister path where it is highest.
    pub specificity: f32,
    /// The correlation between the trends of its RNA and its motif.
    pub agreement: f32,
    /// The position at which its RNA is halfway through its trend.
    pub switch: f32,
    /// The same for its motif.
    pub motif_switch: f32,
    /// Its correlation with the fate's probability. Without that, the smaller of trend and
    /// specificity, halved at most where RNA and motif disagree.
    pub score: f32,
    /// Its place in the order of switching, from 1, among the TFs whose trend is at least one standard deviation.
    pub switch_order: Option<usize>,
}

/// Every TF, best first. `sisters` are the paths to other fates, and `with_fate` has each feature's
/// correlation with the probability of this one.
///
/// ```
/// use dynavelo_trajectory::core::{CellPath, example};
/// use dynavelo_trajectory::{Trends, drivers};
///
/// let fitted = example::wild_type();
/// let trends = |path: &str| -> Result<_, Box<dyn std::error::Error>> {
///     let cells = fitted.cells_of(&CellPath::parse(fitted.groups(), path)?.types);
///     Ok(Trends::new(&fitted, &cells, fitted.times()?)?)
/// };
/// let found = drivers(fitted.features(), &trends("stem > B")?, &[&trends("stem > A")?], None);
/// assert_eq!(fitted.features().name(found[0].gene), "FateB");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn drivers(
    features: &Features,
    path: &Trends,
    sisters: &[&Trends],
    with_fate: Option<ArrayView1<f32>>,
) -> Vec<Driver> {
    let late = |trends: &Trends, feature: usize| {
        trends.levels.slice(s![trends.levels.nrows() / 2.., feature]).mean().unwrap_or(0.0)
    };
    let driver = |gene: &usize| {
        let mut own = features.with_partners(*gene);
        own.truncate(2);
        let average = |value: &dyn Fn(usize) -> f32| {
            let spread = |feature: usize| {
                sisters.iter().fold(path.deviations[feature], |most, sister| {
                    most.max(sister.deviations[feature])
                })
            };
            own.iter().map(|feature| value(*feature) / spread(*feature).max(1e-6)).sum::<f32>()
                / own.len() as f32
        };
        let trend = average(&|feature| swing(path.levels.column(feature)));
        let specificity = sisters
            .iter()
            .map(|sister| average(&|feature| late(path, feature) - late(sister, feature)))
            .fold(f32::NAN, f32::min);
        let motif = own
            .iter()
            .find(|feature| features.kind(**feature) == Kind::Motif)
            .map(|motif| path.levels.column(*motif));
        let pairs = |motif: ArrayView1<f32>| {
            correlation(
                path.levels
                    .column(*gene)
                    .iter()
                    .zip(&motif)
                    .map(|(x, y)| (f64::from(*x), f64::from(*y))),
            ) as f32
        };
        let agreement = motif.map_or(f32::NAN, pairs);
        let switch = |levels: ArrayView1<f32>| {
            let swing = swing(levels);
            levels
                .iter()
                .position(|level| (level - levels[0]) / swing >= 0.5)
                .map_or(f32::NAN, |point| path.smoother.positions[point])
        };
        Driver {
            gene: *gene,
            switch: switch(path.levels.column(*gene)),
            motif_switch: motif.map_or(f32::NAN, switch),
            score: match with_fate {
                Some(correlations) => mean(own.iter().map(|feature| correlations[*feature])),
                None => trend.min(specificity) * (0.75 + 0.25 * agreement).min(1.0),
            },
            trend,
            specificity,
            agreement,
            switch_order: None,
        }
    };
    let mut drivers: Vec<Driver> = features.tfs_or_genes().iter().map(driver).collect();
    drivers.sort_by(|a, b| a.switch.total_cmp(&b.switch));
    let switching = drivers.iter_mut().filter(|driver| driver.trend.abs() >= 1.0);
    switching.zip(1..).for_each(|(driver, place)| driver.switch_order = Some(place));
    drivers.sort_by(|a, b| b.score.total_cmp(&a.score));
    drivers
}

/// Fates × features: the correlation of the measured values with each fate's probability.
///
/// A rare fate's cells are a sliver of its path, so its drivers show here and not in a trend.
pub(crate) fn correlations_with_fates(fitted: &Fitted, probabilities: &Array2<f32>) -> Array2<f32> {
    let mut cells = fitted.some_cells(MOST_CELLS);
    cells.retain(|cell| !probabilities.row(*cell).sum().is_nan());
    let mut fates = probabilities.select(Axis(0), &cells);
    for mut fate in fates.columns_mut() {
        fate -= fate.mean().unwrap_or(0.0);
        fate /= fate.std(0.0).max(1e-6) * cells.len() as f32;
    }
    let width = fitted.features().count();
    let mut covariances = Array2::zeros((fates.ncols(), width));
    let mut moments = Moments::new(width);
    for (cells, fates) in
        cells.chunks(CELLS_AT_ONCE).zip(fates.axis_chunks_iter(Axis(0), CELLS_AT_ONCE))
    {
        let levels = joined(&fitted.data().inputs(cells));
        covariances += &fates.t().dot(&levels);
        moments.merge(&Moments::of(levels.view()));
    }
    covariances
        / moments.deviations().mapv(|deviation| if deviation > 1e-6 { deviation } else { f32::MAX })
}

/// The furthest that a curve gets from its start.
fn swing(levels: ArrayView1<f32>) -> f32 {
    levels
        .iter()
        .map(|level| level - levels[0])
        .max_by(|a, b| a.abs().total_cmp(&b.abs()))
        .unwrap_or(0.0)
}
