use dynavelo_core::dynamics::DynamicsError;
use dynavelo_core::{Fitted, Moments};
use ndarray::{Array1, Array2, Axis};

use crate::{Block, Observations, Regression};

const CELLS_FOR_SCALES: usize = 5000;
/// The most edges that are held at a time.
pub(crate) const EDGES_AT_ONCE: usize = 2_000_000;

/// What all groups of a sample share, so that their networks are on one scale.
///
/// ```
/// use dynavelo_grn::core::example;
/// use dynavelo_grn::{Block, Scales};
///
/// let fitted = example::wild_type();
/// let scales = Scales::new(&fitted)?;
/// let regression = scales.regression(&fitted.all_cells())?;
/// // FateA and FateB, on Marker.
/// let effects = scales.effects(&regression, Block { regulators: &[1, 2], targets: &[3] });
/// assert!(effects[[0, 0]] > 2.0 * effects[[1, 0]].abs(), "{effects}");
/// # Ok::<(), dynavelo_grn::GrnError>(())
/// ```
pub struct Scales<'a> {
    fitted: &'a Fitted,
    horizon: f32,
    /// Each feature's standard deviation now: its unit as a regulator.
    regulator_units: Array1<f32>,
    /// The same after the horizon: its unit as a target.
    target_units: Array1<f32>,
    /// Each velocity's root mean square.
    speeds: Array1<f32>,
}

impl<'a> Scales<'a> {
    /// From an even sample of the cells.
    pub fn new(fitted: &'a Fitted) -> Result<Self, DynamicsError> {
        let mut all = Observations::new(fitted, &fitted.some_cells(CELLS_FOR_SCALES), None)?;
        let moves = Moments::of((&all.later - &all.now).view());
        let speed = |feature| moves.mean_square(feature).sqrt() as f32 / all.horizon;
        let speeds = (0..fitted.features().count()).map(speed).collect();
        if let Some(batches) = fitted.batches() {
            all.centre_within(batches);
        }
        Ok(Self {
            fitted,
            horizon: all.horizon,
            regulator_units: Moments::of(all.now.view()).deviations(),
            target_units: Moments::of(all.later.view()).deviations(),
            speeds,
        })
    }

    /// The regression within these cells.
    pub fn regression(&self, cells: &[usize]) -> Result<Regression<'a>, DynamicsError> {
        let mut own = Observations::new(self.fitted, cells, Some(self.horizon))?;
        if let Some(batches) = self.fitted.batches() {
            own.centre_within(batches);
        }
        Ok(Regression::new(self.fitted.features(), own.now, own.later, &self.regulator_units))
    }

    /// The default score of a block's edges, with its sign.
    pub fn effects(&self, regression: &Regression, block: Block) -> Array2<f32> {
        let Block { regulators, targets } = block;
        let all = regression.effects(regulators, &self.target_units);
        if targets.iter().copied().eq(0..all.ncols()) {
            return all;
        }
        Array2::from_shape_fn((regulators.len(), targets.len()), |(row, at)| {
            all[[row, targets[at]]]
        })
    }

    /// Changes in the velocities of `targets`, as shares of their usual velocities.
    pub(crate) fn shares_of_speed(&self, changes: &Array2<f32>, targets: &[usize]) -> Array2<f32> {
        let inverse = |speed: f32| if speed > 0.0 { speed.recip() } else { 0.0 };
        changes * self.speeds.select(Axis(0), targets).mapv(inverse)
    }

    /// A block of Jacobians as such shares, for one unit of each regulator.
    pub(crate) fn scaled_jacobian(&self, jacobian: &Array2<f32>, block: Block) -> Array2<f32> {
        let units = self.regulator_units.select(Axis(0), block.regulators);
        self.shares_of_speed(jacobian, block.targets) * units.insert_axis(Axis(1))
    }
}
