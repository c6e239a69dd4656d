//! The values of a network's edges, group by group and block by block.

use dynavelo_core::{Fitted, Groups, Moments};
use dynavelo_grn::{Observations, Regression};
use dynavelo_perturb::{Level, Levels, Screen};
use ndarray::{Array1, Array2, Axis};

use crate::{Analysis, Error};

/// What all groups of a sample share, so that their networks are on one scale.
pub(super) struct Scales<'a> {
    analysis: &'a Analysis,
    batches: Option<Groups>,
    horizon: f32,
    /// Each feature's standard deviation, now and later.
    units: [Array1<f32>; 2],
    /// Each velocity's root mean square.
    speeds: Array1<f32>,
}

impl<'a> Scales<'a> {
    pub fn new(analysis: &'a Analysis) -> Result<Self, Error> {
        let batches = analysis.batches()?;
        let mut all =
            Observations::new(analysis.fitted(), &analysis.fitted().some_cells(5000), None)?;
        let moves = Moments::of((&all.later - &all.now).view());
        let speeds = (0..analysis.features.count())
            .map(|feature| moves.mean_square(feature).sqrt() as f32 / all.horizon)
            .collect();
        batches.iter().for_each(|batches| all.centre_within(batches));
        Ok(Self {
            analysis,
            batches,
            horizon: all.horizon,
            units: [&all.now, &all.later].map(|values| Moments::of(values.view()).deviations()),
            speeds,
        })
    }

    pub fn regression(&self, cells: &[usize]) -> Result<Regression<'a>, Error> {
        let mut own = Observations::new(self.analysis.fitted(), cells, Some(self.horizon))?;
        self.batches.iter().for_each(|batches| own.centre_within(batches));
        Ok(Regression::new(&self.analysis.features, own.now, own.later, &self.units[0]))
    }

    pub fn effects(
        &self,
        regression: &Regression,
        regulators: &[usize],
        targets: &[usize],
    ) -> Array2<f32> {
        let all = regression.effects(regulators, &self.units[1]);
        if targets.iter().copied().eq(0..all.ncols()) {
            all
        } else {
            Array2::from_shape_fn((regulators.len(), targets.len()), |(row, at)| {
                all[[row, targets[at]]]
            })
        }
    }

    /// Changes in velocity as shares of each target's usual velocity. With `regulators`, they are for one unit of each.
    pub fn relative(
        &self,
        changes: &Array2<f32>,
        regulators: Option<&[usize]>,
        targets: &[usize],
    ) -> Array2<f32> {
        let shares = changes
            * self
                .speeds
                .select(Axis(0), targets)
                .mapv(|speed| if speed > 0.0 { speed.recip() } else { 0.0 });
        match regulators {
            Some(regulators) => {
                shares * self.units[0].select(Axis(0), regulators).insert_axis(Axis(1))
            }
            None => shares,
        }
    }
}

/// Minus the mean change in each target's velocity in `cells` when each regulator is knocked out (equations 19 and 20).
pub(super) fn knockouts(
    analysis: &Analysis,
    levels: &Levels,
    cells: &[usize],
    [regulators, targets]: [&[usize]; 2],
) -> Result<Array2<f32>, Error> {
    let perturbations: Vec<_> =
        regulators.iter().map(|regulator| levels.perturbation(&[*regulator], None)).collect();
    let effects = Screen::new(analysis.fitted(), None).run_on(cells, &perturbations)?;
    Ok(Array2::from_shape_fn((regulators.len(), targets.len()), |(row, at)| {
        -effects[row].velocity.mean(targets[at]) as f32
    }))
}

pub(super) fn knockout_levels(fitted: &Fitted) -> Result<Levels<'_>, Error> {
    Ok(Levels::new(fitted, Level::Dose(0.0))?)
}
