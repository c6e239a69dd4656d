//! A result's terminal states, and the chances of reaching them.

use dynavelo_core::{Csr, with_total};
use dynavelo_trajectory::{Landscape, Lineages, fate_probabilities};
use ndarray::{Array1, Array2, Axis};

use crate::geometry::Geometry;
use crate::selection::CellPath;
use crate::{Analysis, Error};

/// A path needs this many cells for a trend.
const FEWEST_ON_PATH: usize = 10;

pub(super) struct Fates<'a> {
    analysis: &'a Analysis,
    pub geometry: Geometry,
    pub landscape: Landscape,
    pub transitions: Csr,
    pub lineages: Lineages,
    /// The terminal cell types, and the cells that stand for each.
    pub types: Vec<usize>,
    pub cells: Vec<Vec<usize>>,
}

impl<'a> Fates<'a> {
    /// `terminal` names the terminal types, if the flow is not to decide.
    pub fn new(analysis: &'a Analysis, terminal: Option<&str>) -> Result<Self, Error> {
        let named = terminal.map(|types| analysis.types(types)).transpose()?;
        let (geometry, landscape) = (analysis.geometry(0)?, Landscape::new(analysis.fitted(), 0)?);
        let transitions = landscape.graph(&landscape.velocities).transitions();
        // Without latent times, no type is earlier than another.
        let times = analysis.times().unwrap_or_else(|_| vec![0.0; analysis.loaded.data.cells()]);
        let lineages = Lineages::new(&transitions, &analysis.groups, &times);
        let types = named.unwrap_or_else(|| {
            lineages
                .terminal_types()
                .into_iter()
                .filter(|group| !analysis.is_cycling(&[*group]))
                .collect()
        });
        let cells = types.iter().map(|group| lineages.ends[*group].clone()).collect();
        Ok(Self { analysis, geometry, landscape, transitions, lineages, types, cells })
    }

    pub fn names(&self) -> impl Iterator<Item = &'a String> + Clone {
        self.types.iter().map(|group| &self.analysis.groups.names()[*group])
    }

    /// Under the model's velocities plus `change`, which is in the landscape's coordinates.
    pub fn probabilities(&self, change: Option<&Array2<f32>>) -> Result<Array2<f32>, Error> {
        let changed = change.map(|change| {
            self.landscape.graph(&(change + &self.landscape.velocities)).transitions()
        });
        Ok(fate_probabilities(changed.as_ref().unwrap_or(&self.transitions), &self.cells)?)
    }

    /// The mean row of each group, and of all cells.
    pub fn by_group(&self, values: &Array2<f32>) -> Vec<(String, Array1<f32>)> {
        let groups = with_total(self.analysis.fitted().parts(), |all, cells| all.extend(cells));
        groups
            .into_iter()
            .map(|(name, cells)| {
                (name, values.select(Axis(0), &cells).sum_axis(Axis(0)) / cells.len() as f32)
            })
            .collect()
    }

    /// One to each terminal state; or, if there is none, one through all cells.
    pub fn paths(&self) -> Vec<CellPath> {
        let analysis = self.analysis;
        // Further into a cycle, latent time would mix the types up.
        let paths = self.types.iter().map(|end| {
            analysis.path(
                self.lineages.path_to(*end, &self.types, |group| analysis.is_cycling(&[group])),
            )
        });
        let mut paths: Vec<_> =
            paths.filter(|path| analysis.cells_of(&path.groups).len() >= FEWEST_ON_PATH).collect();
        if paths.is_empty() {
            paths.push(CellPath {
                name: dynavelo_core::ALL.into(),
                groups: (0..analysis.groups.names().len()).collect(),
            });
        }
        paths
    }

    pub fn paths_or_default(
        analysis: &'a Analysis,
        named: &[String],
    ) -> Result<Vec<CellPath>, Error> {
        if named.is_empty() {
            Ok(Self::new(analysis, None)?.paths())
        } else {
            named.iter().map(|path| analysis.named_path(path)).collect()
        }
    }
}
