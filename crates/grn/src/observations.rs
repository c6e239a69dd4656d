use dynavelo_core::dynamics::{DynamicsError, Snapshot, joined};
use dynavelo_core::stats::thinned;
use dynavelo_core::{Fitted, Groups, Moments};
use ndarray::{Array2, Axis, s};

/// The horizon is the time in which a cell of usual speed covers this share of the spread of all cells.
const REACH: f32 = 0.8;
/// The cells of a sample that are held, and the values that more than the fewest may take.
const FEWEST_CELLS: usize = 3000;
const MOST_VALUES: usize = 25_000_000;

/// Cells as they were measured, and where their velocities take them.
///
/// ```
/// use dynavelo_grn::Observations;
/// use dynavelo_grn::core::example;
///
/// let fitted = example::wild_type();
/// let observed = Observations::new(&fitted, &[0, 1, 2], None)?;
/// let stem = fitted.features().find("Stem")?;
/// assert!(observed.later[[0, stem]] < observed.now[[0, stem]]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Observations {
    /// Which cells.
    pub cells: Vec<usize>,
    /// Cells × features, as measured.
    pub now: Array2<f32>,
    /// `now` plus the velocities times the horizon.
    pub later: Array2<f32>,
    /// The time between the two.
    pub horizon: f32,
}

impl Observations {
    /// Of `cells`, or an even sample if they are too many to hold. Without a `horizon`, it follows from them.
    pub fn new(
        fitted: &Fitted,
        cells: &[usize],
        horizon: Option<f32>,
    ) -> Result<Self, DynamicsError> {
        let width = fitted.features().count();
        let cells = thinned(cells, FEWEST_CELLS.max(MOST_VALUES / width));
        let [mut now, mut later] = [(); 2].map(|()| Array2::zeros((cells.len(), width)));
        let mut states = Moments::new(fitted.data().rna().columns().len());
        let mut squares = 0.0;
        let mut first = 0;
        let work = |inputs: Vec<Array2<f32>>, Snapshot { states, velocities, .. }| {
            (
                joined(&inputs),
                joined(&velocities),
                Moments::of(states[0].view()),
                velocities[0].pow2().sum(),
            )
        };
        fitted.observe(&cells, work, |cells, (inputs, velocities, spread, speed)| {
            let rows = s![first..first + cells.len(), ..];
            now.slice_mut(rows).assign(&inputs);
            later.slice_mut(rows).assign(&velocities);
            states.merge(&spread);
            (squares, first) = (squares + speed, first + cells.len());
        })?;
        let own = REACH * (states.deviations().pow2().sum() * cells.len() as f32 / squares).sqrt();
        let horizon = horizon.unwrap_or(if own.is_finite() { own } else { 0.0 });
        later.zip_mut_with(&now, |later, now| *later = now + horizon * *later);
        Ok(Self { cells, now, later, horizon })
    }

    /// Takes each batch's mean off its cells, so that an offset between batches makes no edge.
    pub fn centre_within(&mut self, batches: &Groups) {
        for rows in batches.select(&self.cells).members(0..self.cells.len()) {
            for values in [&mut self.now, &mut self.later] {
                let mean = values.select(Axis(0), &rows).sum_axis(Axis(0)) / rows.len() as f32;
                rows.iter().for_each(|row| values.row_mut(*row).scaled_add(-1.0, &mean));
            }
        }
    }
}
