//! Chosen edges in each cell, and along latent time.

use std::collections::BTreeSet;

use dynavelo_core::derivatives::Differentiable;
use dynavelo_core::dynamics::joined;
use dynavelo_core::monitor::Monitor;
use dynavelo_core::tables::{EdgeInCellRow, EdgeInTimeRow};
use dynavelo_core::{CellPath, Fitted, NamedEdge};
use dynavelo_grn::{Block, Jacobians};
use dynavelo_trajectory::TimeSmoother;
use ndarray::{Array2, Axis};

use crate::{Levels, PerturbError, Screen};

const MOST_EDGES: usize = 1000;

/// Some edges in every cell, by Jacobian and by knock-out.
///
/// ```
/// use dynavelo_perturb::CellEdges;
/// use dynavelo_perturb::core::monitor::Silent;
/// use dynavelo_perturb::core::{CellPath, NamedEdge, example};
///
/// let fitted = example::wild_type();
/// let edges = CellEdges::new(&fitted, &NamedEdge::parse_all("FateA>Marker")?, &Silent)?;
/// let path = CellPath::parse(fitted.groups(), "stem > A")?;
/// let trend = edges.along(&fitted, &path)?;
/// // The slope is the same everywhere, but late cells have more FateA to lose.
/// assert!((trend[50].jacobian - 1.5).abs() < 1e-3 && trend[50].knockout > trend[0].knockout);
/// # Ok::<(), dynavelo_perturb::PerturbError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct CellEdges {
    /// The edges, with `motif:` before the names of motifs.
    pub edges: Vec<NamedEdge>,
    /// Cells × edges: the derivative of the target's velocity by the regulator.
    pub jacobian: Array2<f32>,
    /// Cells × edges: minus the change in that velocity when the regulator is knocked out.
    pub knockout: Array2<f32>,
}

impl CellEdges {
    /// For 1 to 1,000 edges.
    pub fn new(
        fitted: &Fitted<dyn Differentiable>,
        edges: &[NamedEdge],
        monitor: &dyn Monitor,
    ) -> Result<Self, PerturbError> {
        if !(1..=MOST_EDGES).contains(&edges.len()) {
            return Err(PerturbError::EdgeCount { edges: edges.len() });
        }
        let features = fitted.features();
        let mut regulators = Vec::new();
        let mut targets = Vec::new();
        for edge in edges {
            regulators.push(features.find(&edge.regulator)?);
            targets.push(features.find(&edge.target)?);
        }
        let label = |(regulator, target): (&usize, &usize)| NamedEdge {
            regulator: features.label(*regulator),
            target: features.label(*target),
        };
        let ends = Block { regulators: &regulators, targets: &targets };
        monitor.stage("Edges")?;
        Ok(Self {
            edges: regulators.iter().zip(&targets).map(label).collect(),
            jacobian: jacobians(fitted, ends, monitor)?,
            knockout: knockouts(fitted, ends, monitor)?,
        })
    }

    /// Each edge in each cell of the sample that it is from.
    pub fn rows<'a>(
        &'a self,
        fitted: &'a Fitted,
    ) -> Result<impl Iterator<Item = EdgeInCellRow<'a>>, PerturbError> {
        let times = fitted.times()?;
        let groups = fitted.groups();
        let places = ndarray::indices((self.edges.len(), times.len())).into_iter();
        Ok(places.map(move |(edge, cell)| EdgeInCellRow {
            regulator: &self.edges[edge].regulator,
            target: &self.edges[edge].target,
            cell: fitted.data().cell_name(cell),
            group: &groups.names()[groups.codes()[cell]],
            latent_time: times[cell],
            jacobian: self.jacobian[[cell, edge]],
            knockout: self.knockout[[cell, edge]],
        }))
    }

    /// Each edge's trend along a path of that sample.
    pub fn along<'a>(
        &'a self,
        fitted: &Fitted,
        path: &'a CellPath,
    ) -> Result<Vec<EdgeInTimeRow<'a>>, PerturbError> {
        let times = fitted.times()?;
        let cells = fitted.cells_of(&path.types);
        let smoother = TimeSmoother::new(&Vec::from_iter(cells.iter().map(|cell| times[*cell])))?;
        let jacobian = smoother.smooth(0, self.jacobian.select(Axis(0), &cells).view());
        let knockout = smoother.smooth(0, self.knockout.select(Axis(0), &cells).view());
        let row = |(edge, point): (usize, usize)| EdgeInTimeRow {
            path: &path.name,
            regulator: &self.edges[edge].regulator,
            target: &self.edges[edge].target,
            position: smoother.positions[point],
            latent_time: smoother.times[point],
            jacobian: jacobian[[point, edge]],
            knockout: knockout[[point, edge]],
        };
        let places = ndarray::indices((self.edges.len(), smoother.positions.len()));
        Ok(places.into_iter().map(row).collect())
    }
}

/// The edges are the diagonal of `ends`.
fn jacobians(
    fitted: &Fitted<dyn Differentiable>,
    ends: Block,
    monitor: &dyn Monitor,
) -> Result<Array2<f32>, PerturbError> {
    let mut values = Array2::zeros((fitted.data().cells(), ends.targets.len()));
    let diagonal = |block: Array2<f32>| block.diag().to_owned();
    let jacobians = Jacobians::new(fitted.model(), fitted.data());
    jacobians.per_cell(&fitted.all_cells(), ends, diagonal, |cell, edges| {
        values.row_mut(cell).assign(&edges);
        monitor.check().map_err(PerturbError::from)
    })?;
    Ok(values)
}

fn knockouts(
    fitted: &Fitted,
    ends: Block,
    monitor: &dyn Monitor,
) -> Result<Array2<f32>, PerturbError> {
    let mut values = Array2::zeros((fitted.data().cells(), ends.targets.len()));
    let levels = Levels::knockout(fitted);
    let screen = Screen::new(fitted, None);
    for regulator in BTreeSet::from_iter(ends.regulators) {
        screen.per_cell(&levels.perturbation(&[*regulator], None), |cells, change| {
            let changes = joined(&change.velocities);
            for edge in (0..ends.targets.len()).filter(|edge| ends.regulators[*edge] == *regulator)
            {
                for (cell, change) in cells.iter().zip(changes.column(ends.targets[edge])) {
                    values[[*cell, edge]] = -change;
                }
            }
            monitor.check().map_err(PerturbError::from)
        })?;
    }
    Ok(values)
}
