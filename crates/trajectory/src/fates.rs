//! A sample's terminal states, and the chances of reaching them.

use dynavelo_core::stats::{keep_largest, mean, thinned};
use dynavelo_core::tables::{FateRow, FlowRow};
use dynavelo_core::{ALL, CellPath, Csr, Fitted};
use ndarray::{Array1, Array2, ArrayView1, Axis};

use crate::calibration::{fate_weights, weighted};
use crate::landscape::ways_among;
use crate::steps::{SHARPNESS, Steps, reweighted};
use crate::terminal::{Tip, terminal_types};
use crate::trends::FEWEST_CELLS;
use crate::{Landscape, Lineages, TrajectoryError, fate_probabilities};

/// The most progenitors that the fates are calibrated on.
const MOST_PROGENITORS: usize = 5000;

/// Where cells go under the model's velocities.
///
/// ```
/// use dynavelo_trajectory::Fates;
/// use dynavelo_trajectory::core::example;
///
/// let fitted = example::wild_type();
/// let fates = Fates::new(&fitted, None)?;
/// assert_eq!(Vec::from_iter(fates.names()), ["A", "B"]);
/// assert_eq!(fates.paths()[0].name, "stem > A");
///
/// let means = fates.by_group(fates.probabilities());
/// assert!(means[0].group == "A" && means[0].probabilities[0] > 0.9);
/// # Ok::<(), dynavelo_trajectory::TrajectoryError>(())
/// ```
pub struct Fates<'a> {
    pub(crate) fitted: &'a Fitted,
    landscape: Landscape,
    pub(crate) steps: Steps,
    transitions: Csr,
    lineages: Lineages,
    pub(crate) terminal_types: Vec<usize>,
    terminal_cells: Vec<Vec<usize>>,
    /// How far each cell of a terminal type lies from the other types.
    pub(crate) depths: Vec<f32>,
    weights: Array1<f32>,
    probabilities: Array2<f32>,
    /// For each cell, the mean weight of the fates that a plain walk reaches.
    pub(crate) promise: Vec<f32>,
}

/// One group's mean probability of each fate.
#[derive(Clone, Debug, PartialEq)]
pub struct GroupFates {
    /// The cell type, or [`ALL`].
    pub group: String,
    /// In the order of [`Fates::names`].
    pub probabilities: Array1<f32>,
}

impl<'a> Fates<'a> {
    /// `terminal` lists the terminal types, as in `A,B`. Without it, the flow decides.
    pub fn new(fitted: &'a Fitted, terminal: Option<&str>) -> Result<Self, TrajectoryError> {
        let named = terminal.map(|types| fitted.groups().find_all(types)).transpose()?;
        let landscape = Landscape::new(fitted, 0)?;
        let steps = Steps::new(&landscape, fitted.resting());
        let plain = steps.transitions(&landscape, &landscape.velocities, SHARPNESS);
        // Without latent times, no type is earlier than another.
        let no_times = vec![0.0; fitted.data().cells()];
        let times = fitted.times().unwrap_or(&no_times);
        let lineages = Lineages::new(&plain, fitted.groups(), times);
        let terminal_types = named
            .unwrap_or_else(|| terminal_types(fitted, &landscape.ways(), &steps, &lineages, times));
        // As measured, so that the mature cells do not change with the fit's seed.
        let ways = ways_among(&landscape.measured, &steps.neighbours);
        let mut terminal_cells = Vec::new();
        let mut depths = vec![0.0; times.len()];
        for group in &terminal_types {
            let tip = Tip::new(fitted, *group, &ways, times);
            for cell in fitted.cells_of(&[*group]) {
                depths[cell] = tip.depths[cell];
            }
            terminal_cells.push(tip.cells);
        }

        let chances = fate_probabilities(&plain, &terminal_cells)?;
        let sizes = terminal_types.iter().map(|group| fitted.cells_of(&[*group]).len());
        let early = chances.select(Axis(0), &progenitors(fitted, &terminal_types, times));
        let weights = fate_weights(&early, &sizes.collect::<Vec<_>>());
        let promise =
            chances.dot(&weights).mapv(|mean| if mean > 0.0 { mean } else { 1.0 }).to_vec();
        Ok(Self {
            transitions: reweighted(&plain, |_, to| promise[to]),
            probabilities: weighted(&chances, &weights),
            fitted,
            landscape,
            steps,
            lineages,
            terminal_types,
            terminal_cells,
            depths,
            weights,
            promise,
        })
    }

    /// The names of the terminal types.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &'a str> + Clone {
        let names = self.fitted.groups().names();
        self.terminal_types.iter().map(|group| names[*group].as_str())
    }

    /// The sample.
    pub fn fitted(&self) -> &'a Fitted {
        self.fitted
    }

    /// Those types, by their numbers among its groups.
    pub fn terminal_types(&self) -> &[usize] {
        &self.terminal_types
    }

    /// The cells that stand for each.
    pub fn terminal_cells(&self) -> &[Vec<usize>] {
        &self.terminal_cells
    }

    /// A typical one of those, if this type is terminal.
    pub fn mature_cell(&self, group: usize) -> Option<usize> {
        let cells =
            &self.terminal_cells[self.terminal_types.iter().position(|own| *own == group)?];
        Some(cells[cells.len() / 2])
    }

    /// The coordinates in which cells move.
    pub fn landscape(&self) -> &Landscape {
        &self.landscape
    }

    /// The probability of moving from each cell to each other.
    pub fn transitions(&self) -> &Csr {
        &self.transitions
    }

    /// Cells × fates: the chance of ending in each. A row sums to one, or is NaN if no way leads to any fate.
    pub fn probabilities(&self) -> &Array2<f32> {
        &self.probabilities
    }

    /// The same if the velocities had this `change`, in the landscape's coordinates.
    pub fn probabilities_after(
        &self,
        change: &Array2<f32>,
    ) -> Result<Array2<f32>, TrajectoryError> {
        let velocities = change + &self.landscape.velocities;
        let plain = self.steps.transitions(&self.landscape, &velocities, SHARPNESS);
        Ok(weighted(&fate_probabilities(&plain, &self.terminal_cells)?, &self.weights))
    }

    /// The mean of `probabilities` in each cell type whose cells have any, and last in all cells.
    pub fn by_group(&self, probabilities: &Array2<f32>) -> Vec<GroupFates> {
        let of_group = |(group, mut cells): (String, Vec<usize>)| {
            cells.retain(|cell| !self.probabilities.row(*cell).sum().is_nan());
            let of_fate = |fate: ArrayView1<f32>| mean(cells.iter().map(|cell| fate[*cell]));
            let probabilities = probabilities.columns().into_iter().map(of_fate).collect();
            (!cells.is_empty()).then_some(GroupFates { group, probabilities })
        };
        self.fitted.parts_and_all().into_iter().filter_map(of_group).collect()
    }

    /// Those means, with their names.
    pub fn rows<'r>(&'r self, groups: &'r [GroupFates]) -> impl Iterator<Item = FateRow<'r>> {
        groups.iter().flat_map(|GroupFates { group, probabilities }| {
            let pairs = self.names().zip(probabilities);
            pairs.map(|(fate, &probability)| FateRow { group, fate, probability })
        })
    }

    /// The net flows between cell types.
    pub fn flow_rows(&self) -> impl Iterator<Item = FlowRow<'a>> {
        let names = self.fitted.groups().names();
        let flows = self.lineages.flows.indexed_iter().filter(|(_, flow)| **flow > 0.0);
        flows.map(|((from, to), &net_flow)| FlowRow {
            from: &names[from],
            to: &names[to],
            net_flow,
        })
    }

    /// A path to each terminal state, from the root if that is known. If there is no such state, one through all cells.
    pub fn paths(&self) -> Vec<CellPath> {
        let groups = self.fitted.groups();
        // Further into a cycle, latent time would mix the types up.
        let is_start = |group| self.fitted.is_cycling(&[group]);
        let path_to = |end: &usize| {
            let terminal = &self.terminal_types;
            let from_root = self
                .fitted
                .root()
                .and_then(|root| self.lineages.path_between(root, *end, terminal));
            CellPath::new(
                groups,
                from_root.unwrap_or_else(|| self.lineages.path_to(*end, terminal, is_start)),
            )
        };
        let mut paths: Vec<CellPath> = self.terminal_types.iter().map(path_to).collect();
        paths.retain(|path| self.fitted.cells_of(&path.types).len() >= FEWEST_CELLS);
        if paths.is_empty() {
            paths.push(CellPath { name: ALL.into(), types: (0..groups.names().len()).collect() });
        }
        paths
    }
}

/// The earlier half of the moving cells that are of no terminal type.
fn progenitors(fitted: &Fitted, terminal: &[usize], times: &[f32]) -> Vec<usize> {
    let mut cells = fitted.data().cells_by_name();
    cells.retain(|cell| {
        !fitted.resting()[*cell] && !terminal.contains(&fitted.groups().codes()[*cell])
    });
    let mut cells = thinned(&cells, 2 * MOST_PROGENITORS);
    let half = cells.len().div_ceil(2);
    keep_largest(&mut cells, half, |cell| -times[*cell]);
    cells
}
