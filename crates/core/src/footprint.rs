//! Whether cells are like those that a model was fitted to.

use serde::{Deserialize, Serialize};

use crate::Multiome;
use crate::dynamics::{Dynamics, DynamicsError};
use crate::monitor::Monitor;
use crate::parallel::in_chunks;
use crate::stats::{mean, percentile, thinned};

const PROBE_CELLS: usize = 1000;
/// How far outside the fitted cells' totals the median of new cells may lie, as a factor.
const TOTAL_SLACK: f32 = 1.25;
/// A cell is foreign if its error is this many times the largest among the fitted cells.
const ERROR_SLACK: f32 = 1.5;
const MOST_FOREIGN: f32 = 0.1;

/// What a model's own cells look like. Its least and largest values are the 1st and 99th percentiles.
///
/// ```
/// use dynavelo_core::monitor::Silent;
/// use dynavelo_core::{Footprint, example};
///
/// let (own, _) = example::cells(1.0);
/// let footprint = Footprint::new(&example::Toy, &own)?;
/// footprint.check(&example::Toy, &own.select_cells(&[0, 150]), false, &Silent)?;
/// let (other, _) = example::cells(5.0);
/// assert!(footprint.check(&example::Toy, &other.select_cells(&[298]), false, &Silent).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Footprint {
    /// Of the normalised counts in the model's genes.
    pub least_total: f32,
    /// Likewise.
    pub median_total: f32,
    /// Likewise.
    pub largest_total: f32,
    /// Of the root mean square difference between a cell's expression and its reconstruction.
    pub largest_error: f32,
}

/// Why a model does not suit some cells.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum FootprintError {
    #[error(transparent)]
    Dynamics(#[from] DynamicsError),
    #[error(
        "these cells are normalised otherwise than the model's: their counts in its genes sum to {found:.0}, and those of its own cells to {fitted:.0}; scale them to the same total before log1p, or prepare both samples together"
    )]
    OtherScale { found: f32, fitted: f32 },
    #[error(
        "the model cannot reconstruct {:.0}% of these cells, whose error is above {limit:.2}, so they are unlike any that it was fitted to; fit a model to them",
        100.0 * share
    )]
    ForeignCells { share: f32, limit: f32 },
}

/// Each of some cells' figures.
#[derive(Default)]
struct Measures {
    totals: Vec<f32>,
    errors: Vec<f32>,
}

impl Footprint {
    /// Of a model's own cells.
    pub fn new(model: &dyn Dynamics, data: &Multiome) -> Result<Self, DynamicsError> {
        let Measures { mut totals, mut errors } = Measures::new(model, data)?;
        Ok(Self {
            least_total: percentile(&mut totals, 1.0),
            median_total: percentile(&mut totals, 50.0),
            largest_total: percentile(&mut totals, 99.0),
            largest_error: percentile(&mut errors, 99.0),
        })
    }

    /// Fails for cells that are normalised otherwise, or many of which the model cannot reconstruct.
    /// It notes a few such cells, and any fault if it is to go on `anyway`.
    pub fn check(
        &self,
        model: &dyn Dynamics,
        data: &Multiome,
        anyway: bool,
        monitor: &dyn Monitor,
    ) -> Result<(), FootprintError> {
        let Measures { mut totals, errors } = Measures::new(model, data)?;
        let found = percentile(&mut totals, 50.0);
        let limit = ERROR_SLACK * self.largest_error;
        let share = mean(errors.iter().map(|error| f32::from(*error > limit)));
        let fault = if found < self.least_total / TOTAL_SLACK
            || found > self.largest_total * TOTAL_SLACK
        {
            FootprintError::OtherScale { found, fitted: self.median_total }
        } else if share > MOST_FOREIGN {
            FootprintError::ForeignCells { share, limit }
        } else {
            if share > 0.0 {
                monitor.note(format!("The model cannot reconstruct about {:.1}% of the cells, so their results mean little.", 100.0 * share));
            }
            return Ok(());
        };
        if !anyway {
            return Err(fault);
        }
        monitor.note(format!("Going on, although {fault}."));
        Ok(())
    }
}

impl Measures {
    fn new(model: &dyn Dynamics, data: &Multiome) -> Result<Self, DynamicsError> {
        let of_chunk = |cells: &[usize]| {
            let inputs = data.inputs(cells);
            let misses = model.observe(&inputs)?.states.remove(0) - &inputs[0];
            let totals = inputs[0]
                .rows()
                .into_iter()
                .map(|row| row.iter().map(|value| value.exp_m1()).sum());
            let errors =
                misses.rows().into_iter().map(|row| (row.dot(&row) / row.len() as f32).sqrt());
            Ok::<_, DynamicsError>(Self { totals: totals.collect(), errors: errors.collect() })
        };
        let mut all = Self::default();
        let probes = thinned(&data.cells_by_name(), PROBE_CELLS);
        in_chunks(&probes, model.chunk_cells(), of_chunk, |_, chunk| {
            all.totals.extend(chunk.totals);
            all.errors.extend(chunk.errors);
            Ok(())
        })?;
        Ok(all)
    }
}
