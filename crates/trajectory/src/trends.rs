use dynavelo_core::dynamics::{Snapshot, joined};
use dynavelo_core::stats::{percentile, ranks};
use dynavelo_core::{Fitted, Moments};
use ndarray::{Array1, Array2, ArrayView2, Axis};

use crate::TrajectoryError;

const POINTS: usize = 51;
/// A path needs this many cells for a trend.
pub(crate) const FEWEST_CELLS: usize = 10;
/// The kernel's standard deviation, as a share of a path's cells, and at least as a number of them.
const WIDTH: f64 = 0.05;
const FEWEST_IN_WIDTH: f64 = 15.0;

/// Local linear regression on the order of cells. Unlike a moving mean, it is unbiased at both ends.
///
/// ```
/// use dynavelo_trajectory::TimeSmoother;
/// use dynavelo_trajectory::core::ndarray::Array2;
///
/// let times: Vec<f32> = (0..100).map(|cell| cell as f32 / 100.0).collect();
/// let smoothed = TimeSmoother::new(&times)?.smooth(0, Array2::from_elem((100, 1), 3.0).view());
/// assert!(smoothed.iter().all(|value| (value - 3.0).abs() < 1e-3));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct TimeSmoother {
    /// Evenly spaced from the first cell, at 0, to the last, at 1.
    pub positions: Vec<f32>,
    /// The time at each.
    pub times: Vec<f32>,
    /// Points × cells.
    weights: Array2<f32>,
}

impl TimeSmoother {
    /// For cells with these times.
    pub fn new(times: &[f32]) -> Result<Self, TrajectoryError> {
        if times.len() < FEWEST_CELLS {
            return Err(TrajectoryError::TooFewCells { found: times.len(), needed: FEWEST_CELLS });
        }
        let places = Array1::from(ranks(times)) / (times.len() - 1) as f64;
        let width = WIDTH.max(FEWEST_IN_WIDTH / times.len() as f64);
        let positions: Vec<f32> =
            (0..POINTS).map(|point| point as f32 / (POINTS - 1) as f32).collect();
        let mut weights = Array2::zeros((POINTS, times.len()));
        for (position, mut row) in positions.iter().zip(weights.rows_mut()) {
            let offsets = &places - f64::from(*position);
            let kernel = offsets.mapv(|offset| (-0.5 * (offset / width).powi(2)).max(-30.0).exp());
            let kernel = &kernel / kernel.sum();
            let centre = kernel.dot(&offsets);
            let variance = kernel.dot(&(&offsets - centre).pow2()).max(1e-9);
            row.assign(
                &(kernel * (1.0 - (offsets - centre) * (centre / variance)))
                    .mapv(|weight| weight as f32),
            );
        }
        let mut sorted = times.to_vec();
        let times = positions
            .iter()
            .map(|position| percentile(&mut sorted, 100.0 * f64::from(*position)))
            .collect();
        Ok(Self { positions, times, weights })
    }

    /// The smoothed columns of `values`, which has the rows of the cells from `first` on, and counts the others as zero.
    pub fn smooth(&self, first: usize, values: ArrayView2<f32>) -> Array2<f32> {
        self.weights.slice(ndarray::s![.., first..first + values.nrows()]).dot(&values)
    }
}

/// Every feature along a path of cells.
///
/// ```
/// use dynavelo_trajectory::Trends;
/// use dynavelo_trajectory::core::example;
///
/// let fitted = example::wild_type();
/// let trends = Trends::new(&fitted, &fitted.all_cells(), fitted.times()?)?;
/// let stem = trends.levels.column(fitted.features().find("Stem")?);
/// assert!(stem[0] > stem[stem.len() - 1]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Trends {
    /// The points.
    pub smoother: TimeSmoother,
    /// The measured values, as points × features.
    pub levels: Array2<f32>,
    /// The model's velocities.
    pub velocities: Array2<f32>,
    /// The commonest group around each point.
    pub groups: Vec<usize>,
    /// Each feature's standard deviation among the path's cells.
    pub deviations: Array1<f32>,
}

impl Trends {
    /// `times` has an entry for every cell, on the path or not.
    pub fn new(fitted: &Fitted, cells: &[usize], times: &[f32]) -> Result<Self, TrajectoryError> {
        let smoother =
            TimeSmoother::new(&cells.iter().map(|cell| times[*cell]).collect::<Vec<_>>())?;
        let width = fitted.features().count();
        let groups = fitted.groups().names().len();
        let mut sums = Array2::zeros((POINTS, 2 * width));
        let mut moments = Moments::new(width);
        let mut first = 0;
        let work = |inputs: Vec<Array2<f32>>, snapshot: Snapshot| {
            let levels = joined(&inputs);
            (Moments::of(levels.view()), joined(&[levels, joined(&snapshot.velocities)]))
        };
        fitted.observe(cells, work, |cells, (part, values)| {
            sums += &smoother.smooth(first, values.view());
            moments.merge(&part);
            first += cells.len();
        })?;
        let members = Array2::from_shape_fn((cells.len(), groups), |(at, group)| {
            f32::from(fitted.groups().codes()[cells[at]] == group)
        });
        let commonest = |shares: ndarray::ArrayView1<f32>| {
            (0..groups).max_by(|a, b| shares[*a].total_cmp(&shares[*b])).unwrap_or(0)
        };
        let groups = smoother.smooth(0, members.view()).rows().into_iter().map(commonest).collect();
        let (levels, velocities) = sums.view().split_at(Axis(1), width);
        Ok(Self {
            levels: levels.to_owned(),
            velocities: velocities.to_owned(),
            groups,
            deviations: moments.deviations(),
            smoother,
        })
    }

    /// How a feature's level differs in `other`, where it is `other_feature`, in pooled standard
    /// deviations: on average, and as a root mean square over the points.
    pub fn difference(&self, feature: usize, other: &Self, other_feature: usize) -> [f32; 2] {
        let unit = (self.deviations[feature].hypot(other.deviations[other_feature]) / 2_f32.sqrt())
            .max(1e-6);
        let gap = (&other.levels.column(other_feature) - &self.levels.column(feature)) / unit;
        [gap.sum() / POINTS as f32, (gap.dot(&gap) / POINTS as f32).sqrt()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_straight_line_is_kept_to_both_ends() {
        let times: Vec<f32> = (0..301).map(|cell| ((cell * 37) % 301) as f32).collect();
        let smoother = TimeSmoother::new(&times).unwrap();
        let smooth = smoother.smooth(0, Array1::from(times).insert_axis(Axis(1)).view());
        assert!(
            smooth.iter().zip(&smoother.times).all(|(found, time)| (found - time).abs() < 1e-2)
        );
        assert_eq!((smoother.times[0], smoother.times[POINTS - 1]), (0.0, 300.0));
    }
}
