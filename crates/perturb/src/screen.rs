use dynavelo_core::derivatives::Response;
use dynavelo_core::dynamics::{DynamicsError, Snapshot};
use dynavelo_core::parallel::{in_chunks, product};
use dynavelo_core::random::Seed;
use dynavelo_core::stats::thinned;
use dynavelo_core::{Fitted, Moments, vectorised, with_total};
use ndarray::{Array1, Array2, ArrayView1, Axis};
use rayon::prelude::*;

use crate::Perturbation;
use crate::edit::locate;

/// The chunks of cells whose unperturbed values are held at a time.
const CHUNKS_AT_ONCE: usize = 16;
const FEWEST_OF_A_TYPE: usize = 30;

/// Posterior samples, which have the same noise before and after a perturbation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Draws {
    /// Per cell. Zero uses the best estimate.
    pub samples: usize,
    /// Together with a cell's name, fixes its samples.
    pub seed: Seed,
}

/// Perturbed minus unperturbed, summed over a group of cells.
#[derive(Clone, Debug, PartialEq)]
pub struct Effects {
    /// Each feature's velocity (equations 17 and 18).
    pub velocity: Moments,
    states: Array1<f32>,
    time: f32,
}

impl Effects {
    fn new(features: usize) -> Self {
        Self { velocity: Moments::new(features), states: Array1::zeros(features), time: 0.0 }
    }

    fn add(&mut self, other: &Self) {
        self.velocity.merge(&other.velocity);
        self.states += &other.states;
        self.time += other.time;
    }

    /// The mean change in each feature's decoded state.
    pub fn states(&self) -> Array1<f32> {
        &self.states / self.velocity.count as f32
    }

    /// The mean change in latent time; zero for a model without one.
    pub fn time(&self) -> f32 {
        self.time / self.velocity.count as f32
    }
}

/// Applies perturbations to a model's cells. A cell that an edit leaves as it is costs nothing.
///
/// ```
/// use dynavelo_perturb::core::example;
/// use dynavelo_perturb::{Levels, Screen};
///
/// let fitted = example::wild_type();
/// let knockout = Levels::knockout(&fitted).perturbation(&[1], None);
/// let effects = Screen::new(&fitted, None).run_on(&fitted.all_cells(), &[knockout])?;
/// // Without FateA, Marker rises more slowly.
/// assert!(effects[0].velocity.mean(3) < 0.0);
/// # Ok::<(), dynavelo_perturb::PerturbError>(())
/// ```
pub struct Screen<'a> {
    fitted: &'a Fitted,
    draws: Draws,
    /// For each member.
    encoders: Vec<Option<Vec<Array2<f32>>>>,
    response: Option<&'a dyn Response>,
    /// One in this many cells of each type is asked about.
    thinning: usize,
}

/// Some cells before any edit.
struct Baseline<'c> {
    cells: &'c [usize],
    inputs: Vec<Array2<f32>>,
    /// For each member and modality.
    codes: Vec<Vec<Array2<f32>>>,
    /// For each chunk.
    snapshots: Vec<Snapshot>,
}

/// A row of a baseline, and how far each edit moves it.
type Moved = (usize, Vec<f32>);

impl<'a> Screen<'a> {
    /// Without `draws`, it uses the best estimates.
    pub fn new(fitted: &'a Fitted, draws: Option<Draws>) -> Self {
        let encoders = (0..fitted.model().member_count())
            .map(|member| fitted.model().encoders(member))
            .collect();
        Self {
            fitted,
            draws: draws.unwrap_or(Draws { samples: 0, seed: Seed(0) }),
            encoders,
            response: None,
            thinning: 1,
        }
    }

    /// Takes changes in velocity from `response`. States and times then stay as they are.
    pub fn with_response(self, response: Option<&'a dyn Response>) -> Self {
        Self { response, ..self }
    }

    /// Lets [`run`](Self::run) take an even sample of about this many cells. A small type keeps more.
    pub fn on_about(self, cells: usize) -> Self {
        Self { thinning: self.fitted.data().cells().div_ceil(cells), ..self }
    }

    /// Each type's name, and the cells of it that [`run`](Self::run) takes.
    pub(crate) fn parts(&self) -> Vec<(String, Vec<usize>)> {
        let mut parts = self.fitted.parts();
        for (_, cells) in &mut parts {
            *cells = thinned(cells, FEWEST_OF_A_TYPE.max(cells.len().div_ceil(self.thinning)));
        }
        parts
    }

    /// How many perturbations to [`run`](Self::run) at a time, so that their sums take about 100 MB.
    /// Each run solves the unperturbed cells again.
    pub fn batch_size(&self) -> usize {
        let sums = self.fitted.features().count() * (self.fitted.groups().names().len() + 1);
        (5_000_000 / sums).clamp(1, 256)
    }

    /// For each perturbation, its effects on each group and on all cells. It holds 20 bytes for each of those and each feature.
    pub fn run(
        &self,
        perturbations: &[Perturbation],
    ) -> Result<Vec<Vec<(String, Effects)>>, DynamicsError> {
        let mut results = vec![Vec::new(); perturbations.len()];
        for (name, cells) in self.parts() {
            results
                .iter_mut()
                .zip(self.run_on(&cells, perturbations)?)
                .for_each(|(groups, sum)| groups.push((name.clone(), sum)));
        }
        Ok(results.into_iter().map(|groups| with_total(groups, Effects::add)).collect())
    }

    /// Each perturbation's effects on these cells.
    pub fn run_on(
        &self,
        cells: &[usize],
        perturbations: &[Perturbation],
    ) -> Result<Vec<Effects>, DynamicsError> {
        let mut sums: Vec<_> = perturbations.iter().map(|_| self.nothing()).collect();
        for cells in cells.chunks(CHUNKS_AT_ONCE * self.size()) {
            let baseline = self.baseline(cells)?;
            sums.par_iter_mut().zip(perturbations).try_for_each(|(sum, perturbation)| {
                sum.velocity.count += cells.len();
                let work = |moved: &[Moved]| self.effects(&baseline, perturbation, moved);
                // Cells of like times need like numbers of solver steps.
                let mut moved = self.moved(&baseline, perturbation);
                let time = |(row, _): &Moved| {
                    baseline.snapshots[row / self.size()]
                        .times
                        .as_ref()
                        .map_or(0.0, |times| times[row % self.size()])
                };
                moved.sort_by(|a, b| time(a).total_cmp(&time(b)));
                in_chunks(&moved, self.size(), work, |_, part| {
                    sum.add(&part);
                    Ok(())
                })
            })?;
        }
        Ok(sums)
    }

    /// Hands `visit` the change in each cell, chunk by chunk in the cells' order.
    pub fn per_cell<E: From<DynamicsError> + Send>(
        &self,
        perturbation: &Perturbation,
        visit: impl FnMut(&[usize], Snapshot) -> Result<(), E>,
    ) -> Result<(), E> {
        let work = |cells: &[usize]| {
            let mut baseline = self.baseline(cells)?;
            let mut moved: Vec<Moved> =
                (0..cells.len()).map(|row| (row, vec![0.0; perturbation.edits.len()])).collect();
            self.moved(&baseline, perturbation)
                .into_iter()
                .for_each(|(row, shifts)| moved[row].1 = shifts);
            let mut after = self.edited(&baseline, perturbation, &moved)?;
            let before = baseline.snapshots.remove(0);
            let arrays = after.states.iter_mut().chain(&mut after.velocities);
            arrays
                .zip(before.states.iter().chain(&before.velocities))
                .for_each(|(after, before)| *after -= before);
            after
                .times
                .iter_mut()
                .flatten()
                .zip(before.times.iter().flatten())
                .for_each(|(after, before)| *after -= before);
            Ok(after)
        };
        in_chunks(&(0..self.fitted.data().cells()).collect::<Vec<_>>(), self.size(), work, visit)
    }

    fn size(&self) -> usize {
        self.fitted.model().chunk_cells()
    }

    fn nothing(&self) -> Effects {
        Effects::new(self.fitted.features().count())
    }

    fn baseline<'c>(&self, cells: &'c [usize]) -> Result<Baseline<'c>, DynamicsError> {
        let inputs = self.fitted.data().inputs(cells);
        let encode = |encoders: &Option<Vec<Array2<f32>>>| match encoders {
            Some(encoders) => inputs
                .iter()
                .zip(encoders)
                .map(|(input, encoder)| product(input.view(), encoder.view()))
                .collect(),
            None => inputs.clone(),
        };
        let codes = self.encoders.iter().map(encode).collect();
        let mut baseline = Baseline { cells, inputs, codes, snapshots: Vec::new() };
        let rows: Vec<Moved> = (0..cells.len()).map(|row| (row, Vec::new())).collect();
        let nothing = Perturbation { name: String::new(), edits: Vec::new(), groups: None };
        baseline.snapshots = rows
            .par_chunks(self.size())
            .map(|rows| self.edited(&baseline, &nothing, rows))
            .collect::<Result<_, _>>()?;
        Ok(baseline)
    }

    fn moved(&self, baseline: &Baseline, perturbation: &Perturbation) -> Vec<Moved> {
        let shifts = |row: usize| {
            perturbation.edits.iter().map(move |edit| {
                let (modality, column) = locate(&baseline.inputs, edit.feature);
                let value = baseline.inputs[modality][[row, column]];
                edit.apply(value) - value
            })
        };
        let is_chosen = |row: usize| self.is_chosen(perturbation, baseline.cells[row]);
        let rows = (0..baseline.cells.len()).filter(|row| {
            is_chosen(*row) && (self.response.is_some() || shifts(*row).any(|shift| shift != 0.0))
        });
        rows.map(|row| (row, shifts(row).collect())).collect()
    }

    /// The mean over members and draws.
    fn edited(
        &self,
        baseline: &Baseline,
        perturbation: &Perturbation,
        moved: &[Moved],
    ) -> Result<Snapshot, DynamicsError> {
        let mut mean = None::<Snapshot>;
        let mut count = 0.0;
        for (member, (codes, encoders)) in baseline.codes.iter().zip(&self.encoders).enumerate() {
            let rows = |codes: &Array2<f32>| {
                let mut rows = Array2::zeros((moved.len(), codes.ncols()));
                rows.rows_mut()
                    .into_iter()
                    .zip(moved)
                    .for_each(|(mut out, (row, _))| out.assign(&codes.row(*row)));
                rows
            };
            let mut codes: Vec<_> = codes.iter().map(rows).collect();
            for (at, (_, shifts)) in moved.iter().enumerate() {
                for (edit, shift) in
                    perturbation.edits.iter().zip(shifts).filter(|_| self.response.is_none())
                {
                    let (modality, column) = locate(&baseline.inputs, edit.feature);
                    match encoders {
                        Some(encoders) => codes[modality]
                            .row_mut(at)
                            .scaled_add(*shift, &encoders[modality].row(column)),
                        None => codes[modality][[at, column]] += shift,
                    }
                }
            }
            let generator = |(row, _): &Moved| {
                self.draws
                    .seed
                    .numbered(member)
                    .named(self.fitted.data().cell_name(baseline.cells[*row]))
                    .generator()
            };
            let mut generators =
                (self.draws.samples > 0).then(|| moved.iter().map(generator).collect::<Vec<_>>());
            for _ in 0..self.draws.samples.div_ceil(self.encoders.len()).max(1) {
                let snapshot =
                    self.fitted.model().observe_codes(member, &codes, generators.as_deref_mut())?;
                count += 1.0;
                match &mut mean {
                    Some(mean) => mean.blend(&snapshot, 1.0 / count),
                    None => mean = Some(snapshot),
                }
            }
        }
        let mut mean = mean.expect("a model has a member");
        if let Some(response) = self.response.filter(|_| !perturbation.edits.is_empty()) {
            let rows: Vec<usize> = moved.iter().map(|(row, _)| *row).collect();
            let before: Vec<_> =
                baseline.inputs.iter().map(|input| input.select(Axis(0), &rows)).collect();
            let mut after = before.clone();
            let edited: Vec<usize> = perturbation.edits.iter().map(|edit| edit.feature).collect();
            perturbation.apply(&mut after);
            let changes = response.change(&before, &after, &edited)?;
            for (at, change) in changes
                .rows()
                .into_iter()
                .enumerate()
                .filter(|(at, _)| self.is_chosen(perturbation, baseline.cells[rows[*at]]))
            {
                let (rna, motifs) = change.split_at(Axis(0), before[0].ncols());
                mean.velocities.iter_mut().zip([rna, motifs]).for_each(|(velocities, change)| {
                    velocities.row_mut(at).scaled_add(1.0, &change)
                });
            }
        }
        Ok(mean)
    }

    fn is_chosen(&self, perturbation: &Perturbation, cell: usize) -> bool {
        perturbation.covers(self.fitted.groups().codes()[cell])
    }

    fn effects(
        &self,
        baseline: &Baseline,
        perturbation: &Perturbation,
        moved: &[Moved],
    ) -> Result<Effects, DynamicsError> {
        let after = self.edited(baseline, perturbation, moved)?;
        let mut effects = self.nothing();
        let states = effects.states.as_slice_mut().expect("a new array");
        for (at, (row, _)) in moved.iter().enumerate() {
            let before = &baseline.snapshots[row / self.size()];
            let row = row % self.size();
            let mut first = 0;
            for modality in 0..after.states.len() {
                let [new, old] = [(&after, at), (before, row)].map(|(snapshot, row)| {
                    [&snapshot.velocities, &snapshot.states]
                        .map(|arrays| arrays[modality].index_axis(Axis(0), row))
                });
                let [new, old] = [new, old].map(|rows| rows.map(values));
                let totals = states[first..].iter_mut().zip(effects.velocity.totals_from(first));
                // One loop, so that both of the baseline's rows come from memory at once.
                vectorised!({
                    let velocities = new[0].iter().zip(old[0].iter());
                    let changes = velocities.zip(new[1].iter().zip(old[1].iter()));
                    for ((state, (sum, squares)), (velocities, states)) in totals.zip(changes) {
                        let change = f64::from(velocities.0 - velocities.1);
                        (*sum, *squares) = (*sum + change, *squares + change * change);
                        *state += states.0 - states.1;
                    }
                });
                first += new[0].len();
            }
            effects.time += after
                .times
                .as_ref()
                .zip(before.times.as_ref())
                .map_or(0.0, |(after, before)| after[at] - before[row]);
        }
        Ok(effects)
    }
}

fn values(row: ArrayView1<'_, f32>) -> std::borrow::Cow<'_, [f32]> {
    row.to_slice().map_or_else(|| row.to_vec().into(), Into::into)
}
