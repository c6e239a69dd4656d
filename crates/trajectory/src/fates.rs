//! A sample's terminal states, and the chances of reaching them.

use dynavelo_core::tables::{FateRow, FlowRow};
use dynavelo_core::{ALL, CellPath, Csr, Fitted};
use ndarray::{Array1, Array2, Axis};

use crate::trends::FEWEST_CELLS;
use crate::{Landscape, Lineages, TrajectoryError, fate_probabilities};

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
/// let means = fates.by_group(&fates.probabilities()?);
/// assert!(means[0].group == "A" && means[0].probabilities[0] > 0.9);
/// # Ok::<(), dynavelo_trajectory::TrajectoryError>(())
/// ```
pub struct Fates<'a> {
    fitted: &'a Fitted,
    landscape: Landscape,
    transitions: Csr,
    lineages: Lineages,
    terminal_types: Vec<usize>,
    terminal_cells: Vec<Vec<usize>>,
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
        let transitions = landscape.graph(&landscape.velocities).transitions();
        // Without latent times, no type is earlier than another.
        let no_times = vec![0.0; fitted.data().cells()];
        let times = fitted.times().unwrap_or(&no_times);
        let lineages = Lineages::new(&transitions, fitted.groups(), times);
        let terminal_types = named.unwrap_or_else(|| {
            let mut found = lineages.terminal_types();
            found.retain(|group| !fitted.is_cycling(&[*group]));
            found
        });
        let terminal_cells =
            terminal_types.iter().map(|group| lineages.ends[*group].clone()).collect();
        Ok(Self { fitted, landscape, transitions, lineages, terminal_types, terminal_cells })
    }

    /// The names of the terminal types.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &'a str> + Clone {
        let names = self.fitted.groups().names();
        self.terminal_types.iter().map(|group| names[*group].as_str())
    }

    /// The cells that stand for each.
    pub fn terminal_cells(&self) -> &[Vec<usize>] {
        &self.terminal_cells
    }

    /// The coordinates in which cells move.
    pub fn landscape(&self) -> &Landscape {
        &self.landscape
    }

    /// The probability of moving from each cell to each other.
    pub fn transitions(&self) -> &Csr {
        &self.transitions
    }

    /// Cells × fates: the chance of reaching each first.
    pub fn probabilities(&self) -> Result<Array2<f32>, TrajectoryError> {
        fate_probabilities(&self.transitions, &self.terminal_cells)
    }

    /// The same if the velocities had this `change`, in the landscape's coordinates.
    pub fn probabilities_after(
        &self,
        change: &Array2<f32>,
    ) -> Result<Array2<f32>, TrajectoryError> {
        let graph = self.landscape.graph(&(change + &self.landscape.velocities));
        fate_probabilities(&graph.transitions(), &self.terminal_cells)
    }

    /// The mean of `probabilities` in each cell type, and last in all cells.
    pub fn by_group(&self, probabilities: &Array2<f32>) -> Vec<GroupFates> {
        let mean = |(group, cells): (String, Vec<usize>)| {
            let sums = probabilities.select(Axis(0), &cells).sum_axis(Axis(0));
            GroupFates { group, probabilities: sums / cells.len() as f32 }
        };
        self.fitted.parts_and_all().into_iter().map(mean).collect()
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

    /// A path to each terminal state; or, if there is none, one through all cells.
    pub fn paths(&self) -> Vec<CellPath> {
        let groups = self.fitted.groups();
        // Further into a cycle, latent time would mix the types up.
        let is_start = |group| self.fitted.is_cycling(&[group]);
        let path_to = |end: &usize| {
            CellPath::new(groups, self.lineages.path_to(*end, &self.terminal_types, is_start))
        };
        let mut paths: Vec<CellPath> = self.terminal_types.iter().map(path_to).collect();
        paths.retain(|path| self.fitted.cells_of(&path.types).len() >= FEWEST_CELLS);
        if paths.is_empty() {
            paths.push(CellPath { name: ALL.into(), types: (0..groups.names().len()).collect() });
        }
        paths
    }
}
