//! Perturbations replayed through a circuit, along the cells' histories.

mod cascade;
mod census;

use dynavelo_core::dynamics::joined;
use dynavelo_core::stats::percentile;
use dynavelo_core::{Fitted, Kind, Moments};
use dynavelo_grn::Circuit;
use dynavelo_trajectory::{Fates, Milestones};
use ndarray::{Array1, Array2, Axis, Zip};

use self::cascade::{Cascade, Departures, Hold, Rows};
use self::census::Census;
use crate::{PerturbError, Perturbation};

/// A feature changes in a draw if it moves by this share of its standard deviation.
const LEAST_CHANGE: f32 = 0.1;
/// A mean change under this share of that is the trace of a few stray edges, with any sign, and is given as none.
const TRACE: f32 = 0.02;
const CELLS_FOR_SPREADS: usize = 1000;
/// The percentiles of an interval.
const INTERVAL: [f64; 2] = [5.0, 95.0];

/// Predicts what perturbations do to a sample. docs/perturb.md has the method.
///
/// ```
/// use dynavelo_perturb::core::example;
/// use dynavelo_perturb::core::monitor::Silent;
/// use dynavelo_perturb::grn::Circuit;
/// use dynavelo_perturb::trajectory::Fates;
/// use dynavelo_perturb::{Levels, Replay};
///
/// let fitted = example::wild_type();
/// let circuit = Circuit::of(&fitted, &Silent)?;
/// let fates = Fates::new(&fitted, None)?;
/// let knockout = Levels::knockout(&fitted).perturbation(&[1], None);
/// let found = Replay::new(&circuit, &fates)?.predict(&knockout);
/// // Without FateA, cells of type A lose Marker, and that lineage shrinks.
/// assert!(found.changes[[0, 3]] < -0.3 && found.lineages[0].upper < 0.0);
/// # Ok::<(), dynavelo_perturb::PerturbError>(())
/// ```
pub struct Replay<'a> {
    circuit: &'a Circuit,
    fates: &'a Fates<'a>,
    cascade: Cascade,
    census: Census,
    /// Milestones × groups: each one's share of the group's cells.
    memberships: Array2<f32>,
    /// Each feature's least change that counts.
    thresholds: Array1<f32>,
}

/// What a replay finds, as means over the circuit's draws. Its groups are the cell types, and last all cells.
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    /// Groups × features: the change in level, in the cells that would have been of that group.
    pub changes: Array2<f32>,
    /// The share of draws in which the level changes that way by a tenth of its standard deviation.
    pub probabilities: Array2<f32>,
    /// The change in each cell type's share of all cells.
    pub type_changes: Array1<f32>,
    /// For each terminal type.
    pub lineages: Vec<LineageChange>,
    /// Groups × terminal types: the change in the probability of each fate.
    pub fate_shifts: Array2<f32>,
    /// For each milestone, the change of the other genes in the coordinates of the fates' landscape.
    shifts: Array2<f32>,
}

/// What one of the circuit's draws says.
pub(crate) struct Draw<'a> {
    /// Those that change.
    pub features: &'a [usize],
    /// Those features × groups.
    pub changes: &'a Array2<f32>,
    pub lineages: &'a Array1<f32>,
}

/// The share of its cells that a lineage gains, or if negative loses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LineageChange {
    /// The estimate.
    pub change: f32,
    /// The lower end of its 90% interval.
    pub lower: f32,
    /// The upper end.
    pub upper: f32,
    /// If most of a loss is from cells that stall, the cell type that most of them fail to pass.
    pub stage: Option<usize>,
}

impl<'a> Replay<'a> {
    /// `circuit` must have the features of the fates' sample.
    pub fn new(circuit: &'a Circuit, fates: &'a Fates<'a>) -> Result<Self, PerturbError> {
        let fitted = fates.fitted();
        let milestones = Milestones::new(fates)?;
        let types = fitted.groups().names().len();
        let groups = fitted.parts_and_all().len();
        let memberships =
            Array2::from_shape_fn((milestones.types.len(), groups), |(own, group)| {
                f32::from(group == types || milestones.types[own] == group) * milestones.shares[own]
            });
        let levels = joined(&fitted.data().inputs(&fitted.some_cells(CELLS_FOR_SPREADS)));
        Ok(Self {
            cascade: Cascade::new(circuit, &milestones, fitted.features()),
            census: Census::new(milestones, fates.terminal_types(), types, Cascade::step(circuit)),
            memberships: &memberships / &memberships.sum_axis(Axis(0)),
            thresholds: Moments::of(levels.view()).deviations() * LEAST_CHANGE,
            circuit,
            fates,
        })
    }

    /// The sample.
    pub fn fitted(&self) -> &'a Fitted {
        self.fates.fitted()
    }

    /// Its fates.
    pub fn fates(&self) -> &'a Fates<'a> {
        self.fates
    }

    /// The circuit.
    pub fn circuit(&self) -> &'a Circuit {
        self.circuit
    }

    /// This cell type and those after it: where an edit holds that starts there.
    pub fn types_from(&self, first: usize) -> Vec<usize> {
        self.census.types_from(first)
    }

    /// Each feature's mean level.
    pub(crate) fn abundances(&self) -> Array1<f32> {
        let milestones = self.census.milestones();
        milestones.shares.dot(&milestones.levels)
    }

    /// Each cell's predicted change, in the coordinates of the fates' landscape.
    pub fn shifts_of_cells(&self, prediction: &Prediction) -> Array2<f32> {
        prediction.shifts.select(Axis(0), &self.census.milestones().of_cell)
    }

    /// Replays one perturbation through each of the circuit's draws.
    pub fn predict(&self, perturbation: &Perturbation) -> Prediction {
        let mut prediction = self.predict_draws(perturbation, |_| {});
        prediction.changes.zip_mut_with(&self.thresholds, |change, least| {
            if change.abs() < TRACE * least {
                *change = 0.0;
            }
        });
        prediction
    }

    /// Also shows `visit` what each draw says.
    pub(crate) fn predict_draws(
        &self,
        perturbation: &Perturbation,
        mut visit: impl FnMut(Draw),
    ) -> Prediction {
        let milestones = self.census.milestones();
        let holds = self.cascade.holds(perturbation, milestones);
        let regulates =
            |hold: &Hold| self.circuit.regulators().binary_search(&hold.feature).is_ok();
        // Without a regulator, every draw says the same.
        let draws = &self.circuit.draws()
            [..if holds.iter().any(regulates) { self.circuit.draws().len() } else { 1 }];
        let weight = 1.0 / draws.len() as f32;

        let mut tally = Tally::new(self.thresholds.len(), self.memberships.ncols());
        let mut mean = self.census.nothing();
        let mut shifts = Array2::zeros(milestones.places.dim());
        let mut lineages = Array2::zeros((0, mean.lineages.len()));
        for wiring in draws {
            let Departures { all: departures, of_programme } = self.cascade.run(&holds, wiring);
            let changes = departures.values.dot(&self.memberships);
            tally.add(&departures.features, &changes, &self.thresholds, weight);
            let own = self.shifts(&departures, &holds);
            let is_moved = own.iter().any(|shift| *shift != 0.0);
            let count = match is_moved {
                true => self.census.count(&own, &self.shifts(&of_programme, &holds)),
                false => self.census.nothing(),
            };
            visit(Draw {
                features: &departures.features,
                changes: &changes,
                lineages: &count.lineages,
            });
            shifts.scaled_add(weight, &own);
            mean.lineages.scaled_add(weight, &count.lineages);
            mean.types.scaled_add(weight, &count.types);
            mean.stalls.scaled_add(weight, &count.stalls);
            mean.fates.scaled_add(weight, &count.fates);
            lineages.push_row(count.lineages.view()).expect("of one width");
        }
        let lineage = |at: usize| {
            LineageChange::new(
                mean.lineages[at],
                lineages.column(at).to_vec(),
                mean.stalls.row(at).to_vec(),
            )
        };
        Prediction {
            probabilities: tally.probabilities().reversed_axes(),
            changes: tally.means.reversed_axes(),
            lineages: (0..lineages.ncols()).map(lineage).collect(),
            fate_shifts: self.memberships.t().dot(&mean.fates),
            type_changes: mean.types,
            shifts,
        }
    }

    /// The edited genes are left out: a cell that lacks one marker is still of its type.
    fn shifts(&self, departures: &Rows, holds: &[Hold]) -> Array2<f32> {
        let axes = self.fates.landscape().axes();
        let mut own = Array2::zeros((departures.features.len(), axes.ncols()));
        for (feature, mut row) in departures.features.iter().zip(own.rows_mut()) {
            if self.fitted().features().kind(*feature) == Kind::Rna
                && holds.iter().all(|hold| hold.feature != *feature)
            {
                row.assign(&axes.row(*feature));
            }
        }
        departures.values.t().dot(&own)
    }
}

impl LineageChange {
    fn new(change: f32, draws: Vec<f32>, stalls: Vec<f32>) -> Self {
        let [lower, upper] = interval(change, draws);
        let stage = (0..stalls.len()).max_by(|a, b| stalls[*a].total_cmp(&stalls[*b]));
        let is_stalled = change < 0.0 && stalls.iter().sum::<f32>() > -change / 2.0;
        Self { change, lower, upper, stage: stage.filter(|_| is_stalled) }
    }
}

/// The middle 90% of the draws, widened if need be to hold the estimate.
pub(crate) fn interval(estimate: f32, mut draws: Vec<f32>) -> [f32; 2] {
    let [lower, upper] = INTERVAL.map(|percent| percentile(&mut draws, percent));
    [lower.min(estimate), upper.max(estimate)]
}

/// Features × groups, over the draws.
struct Tally {
    means: Array2<f32>,
    rises: Array2<f32>,
    falls: Array2<f32>,
}

impl Tally {
    fn new(features: usize, groups: usize) -> Self {
        let nothing = || Array2::zeros((features, groups));
        Self { means: nothing(), rises: nothing(), falls: nothing() }
    }

    fn add(
        &mut self,
        features: &[usize],
        changes: &Array2<f32>,
        thresholds: &Array1<f32>,
        weight: f32,
    ) {
        for ((row, group), change) in changes.indexed_iter() {
            let at = [features[row], group];
            self.means[at] += weight * change;
            self.rises[at] += weight * f32::from(*change > thresholds[features[row]]);
            self.falls[at] += weight * f32::from(*change < -thresholds[features[row]]);
        }
    }

    fn probabilities(&self) -> Array2<f32> {
        let all = Zip::from(&self.means).and(&self.rises).and(&self.falls);
        all.map_collect(|mean, rise, fall| if *mean > 0.0 { *rise } else { *fall })
    }
}
