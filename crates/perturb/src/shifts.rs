//! A perturbation cell by cell: its arrows, its shift in time, and its shift in fate.

use dynavelo_core::dynamics::{DynamicsError, Snapshot};
use dynavelo_core::stats::{mean, percentile};
use dynavelo_core::tables::FateShiftRow;
use dynavelo_trajectory::{Fates, GroupFates};
use ndarray::{Array1, Array2, ArrayView2, Axis};

use crate::{PerturbError, Perturbation, Replay, Screen};

/// A predicted change gets an arrow of full length from this share of the way that cells go in a horizon.
const FULL_ARROW: f32 = 0.25;
/// The model's changes in velocity get one from this percentile of size.
const FULL_PAPER_ARROW: f64 = 90.0;

/// How one perturbation moves each cell.
///
/// ```
/// use dynavelo_perturb::core::example;
/// use dynavelo_perturb::trajectory::Fates;
/// use dynavelo_perturb::{CellShifts, Levels, PerturbError, Screen};
///
/// let fitted = example::wild_type();
/// let fates = Fates::new(&fitted, None)?;
/// let knockout = Levels::knockout(&fitted).perturbation(&[1], None);
/// let ignore = |_: &[usize], _: &_| Ok::<_, PerturbError>(());
/// let shifts = CellShifts::new(&Screen::new(&fitted, None), &knockout, Some(&fates), ignore)?;
///
/// // With expression as the embedding, a cell of type A turns toward less FateA.
/// let expression = fitted.data().inputs(&fitted.all_cells()).remove(0);
/// assert!(shifts.arrows(&[expression.view()])[0][[250, 1]] < 0.0);
/// # Ok::<(), PerturbError>(())
/// ```
pub struct CellShifts<'a> {
    /// Each cell's change in latent time; zero for a model without one.
    pub delays: Vec<f32>,
    perturbation: &'a Perturbation,
    fates: Option<&'a Fates<'a>>,
    /// Each cell's change, in the coordinates of the fates' landscape.
    moves: Array2<f32>,
    /// The size of a change that gets an arrow of full length.
    full_size: f32,
    /// The circuit's shifts in fate, if they stand in for the model's.
    predicted_shifts: Option<Array2<f32>>,
}

impl<'a> CellShifts<'a> {
    /// Without `fates` there are only delays. `visit` sees every feature's change, chunk by chunk.
    pub fn new<E: From<DynamicsError> + Send>(
        screen: &Screen,
        perturbation: &'a Perturbation,
        fates: Option<&'a Fates<'a>>,
        mut visit: impl FnMut(&[usize], &Snapshot) -> Result<(), E>,
    ) -> Result<Self, E> {
        let width = fates.map_or(0, |fates| fates.landscape().velocities.ncols());
        let mut moves = Array2::zeros((0, width));
        let mut delays = Vec::new();
        screen.per_cell(perturbation, |cells, change| {
            delays.extend(change.times.clone().unwrap_or_else(|| vec![0.0; cells.len()]));
            if let Some(fates) = fates {
                let projected = fates.landscape().project(change.velocities[0].view());
                moves.append(Axis(0), projected.view()).expect("of one width");
            }
            visit(cells, &change)
        })?;
        let full_size = percentile(&mut sizes(&moves).to_vec(), FULL_PAPER_ARROW);
        Ok(Self { delays, perturbation, fates, moves, full_size, predicted_shifts: None })
    }

    /// With the arrows and the shifts in fate that `replay` predicts, in place of the model's own.
    pub fn replayed(self, replay: &Replay<'a>) -> Self {
        let prediction = replay.predict(self.perturbation);
        let speed = mean(sizes(&replay.fates().landscape().velocities));
        Self {
            fates: Some(replay.fates()),
            moves: replay.shifts_of_cells(&prediction),
            full_size: FULL_ARROW * speed * replay.circuit().horizon(),
            predicted_shifts: Some(prediction.fate_shifts),
            ..self
        }
    }

    /// The change as arrows on each of these embeddings of the cells; none without fates.
    pub fn arrows(&self, embeddings: &[ArrayView2<f32>]) -> Vec<Array2<f32>> {
        let Some(fates) = self.fates else { return Vec::new() };
        // The graph knows only directions, so a cell that hardly feels the edit would get a full arrow.
        let lengths = sizes(&self.moves)
            .mapv(|size| (size / self.full_size.max(f32::MIN_POSITIVE)).min(1.0))
            .insert_axis(Axis(1));
        let graph = fates.landscape().graph(&self.moves);
        embeddings.iter().map(|places| graph.project(*places) * &lengths).collect()
    }

    /// Each group's fates after the edit, beside those from `before`; none without fates.
    pub fn fate_shifts(
        &self,
        before: &'a [GroupFates],
    ) -> Result<Vec<FateShiftRow<'a>>, PerturbError> {
        let Some(fates) = self.fates else { return Ok(Vec::new()) };
        let after = match &self.predicted_shifts {
            Some(shifts) => shifted(before, shifts, fates),
            None => fates.by_group(&fates.probabilities_after(&self.moves)?),
        };
        let after = after.into_iter().flat_map(|group| group.probabilities);
        let shifts = fates.rows(before).zip(after).map(|(before, after)| FateShiftRow {
            perturbation: &self.perturbation.name,
            group: before.group,
            fate: before.fate,
            before: before.probability,
            after,
            shift: after - before.probability,
        });
        Ok(shifts.collect())
    }
}

fn sizes(rows: &Array2<f32>) -> Array1<f32> {
    rows.pow2().sum_axis(Axis(1)).sqrt()
}

/// `shifts` has a row for every cell type, and last for all cells.
fn shifted(before: &[GroupFates], shifts: &Array2<f32>, fates: &Fates) -> Vec<GroupFates> {
    let types = fates.fitted().groups().names();
    let after = |GroupFates { group, probabilities }: &GroupFates| {
        let row = types.iter().position(|name| name == group).unwrap_or(types.len());
        GroupFates {
            group: group.clone(),
            probabilities: (probabilities + &shifts.row(row)).clamp(0.0, 1.0),
        }
    };
    before.iter().map(after).collect()
}
