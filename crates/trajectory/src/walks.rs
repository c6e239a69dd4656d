//! Trajectories that pass from one real cell to the next.

use std::collections::HashMap;
use std::sync::OnceLock;

use dynavelo_core::dynamics::{Course, DynamicsError, Snapshot, joined};
use dynavelo_core::parallel::in_chunks;
use dynavelo_core::random::Generator;
use dynavelo_core::stats::{distinct, percentile};
use dynavelo_core::{Csr, DataError, Fitted};
use ndarray::{Array1, Array2, Axis};
use rand::RngExt;

use crate::curve::Curve;
use crate::steps::reweighted;
use crate::{Fates, Generation, Trajectory, TrajectoryError};

/// How sharply a path favours the velocity. With less, it turns back into a cycle too often.
const SHARPNESS: f32 = 20.0;
/// A step takes at least this share of the median step's time.
const BRIEFEST: f32 = 0.3;
/// A past begins among the earliest cells, up to this percentile of those that move, if it gets
/// there in this many times the cell's own time.
const EARLIEST: f64 = 20.0;
const LONGEST_PAST: f32 = 3.0;
const MOST_STEPS: usize = 10_000;

/// Changes cells' inputs, as a perturbation does.
pub type Edit<'a> = &'a (dyn Fn(&mut [Array2<f32>]) + Sync);

/// Random walks over the cells, along the model's velocities and at its speed.
///
/// Unlike the model's own flow, a walk cannot leave the data, and chance decides at each fork.
///
/// ```
/// use dynavelo_trajectory::core::example;
/// use dynavelo_trajectory::{Fates, Generation, Walks};
///
/// let fitted = example::wild_type();
/// let fates = Fates::new(&fitted, None)?;
/// let path = Walks::new(&fates, None)?.generate(251, Generation::default())?;
/// // The cell is of type B. Its path starts with Stem, and ends with FateB and without FateA.
/// let states = path.states.mean;
/// assert!(states[[0, 0]] > 1.5 && states[[100, 2]] > 1.3 && states[[100, 1]] == 0.0);
/// # Ok::<(), dynavelo_trajectory::TrajectoryError>(())
/// ```
pub struct Walks<'a> {
    fitted: &'a Fitted,
    edit: Option<Edit<'a>>,
    forward: Chain,
    back: Chain,
    /// Each gene's highest measured level, once it is needed.
    ceilings: OnceLock<Vec<f32>>,
}

/// Steps in one direction of time.
struct Chain {
    transitions: Csr,
    /// The time that the step out of each cell takes.
    durations: Vec<f32>,
}

/// A walk's arrival at a cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Visit {
    /// The cell.
    pub cell: usize,
    /// The time since the walk began.
    pub time: f32,
}

impl<'a> Walks<'a> {
    /// With an `edit`, it applies to every cell on the way.
    pub fn new(fates: &Fates<'a>, edit: Option<Edit<'a>>) -> Result<Self, TrajectoryError> {
        let fitted = fates.fitted;
        let landscape = fates.landscape();
        let mut velocities = landscape.velocities.clone();
        if edit.is_some() {
            let project = |snapshot: Snapshot| landscape.project(snapshot.velocities[0].view());
            velocities = observe(fitted, edit, &fitted.all_cells(), project)?;
        }
        let types = fitted.groups().codes();
        let leaves_end = |from: usize, to: usize| {
            types[from] != types[to] && fates.terminal_types.contains(&types[from])
        };
        let chain = |velocities: &Array2<f32>, factor: &dyn Fn(usize, usize) -> f32| {
            let plain = fates.steps.transitions(landscape, velocities, SHARPNESS);
            Chain::new(reweighted(&plain, factor), &landscape.places, velocities)
        };
        // No path leads out of a terminal type, so no past runs through one.
        let back = chain(&-&velocities, &|from, to| f32::from(!leaves_end(to, from)));

        // Within such a type, a path goes deeper until it is among the mature cells, where it drifts.
        let mut is_mature = vec![false; types.len()];
        for cell in fates.terminal_cells().iter().flatten() {
            is_mature[*cell] = true;
            velocities.row_mut(*cell).fill(0.0);
        }
        let turns_back = |from: usize, to: usize| {
            !is_mature[to] && (is_mature[from] || fates.depths[to] < fates.depths[from])
        };
        let onward = |from, to| {
            if leaves_end(from, to) || turns_back(from, to) { 0.0 } else { fates.promise[to] }
        };
        let forward = chain(&velocities, &onward);
        Ok(Self { fitted, edit, forward, back, ceilings: OnceLock::new() })
    }

    /// From × to: how often in a unit of time a cell's past crosses between these `sets` of cells.
    pub(crate) fn rates_back(&self, sets: &[usize], count: usize) -> Array2<f32> {
        let mut rates = Array2::zeros((count, count));
        let mut stays = Array1::<f32>::zeros(count);
        for (cell, own) in sets.iter().enumerate() {
            stays[*own] += self.back.durations[cell];
            for (other, chance) in
                self.back.transitions.row(cell).filter(|(other, _)| sets[*other] != *own)
            {
                rates[[*own, sets[other]]] += chance;
            }
        }
        rates / stays.insert_axis(Axis(1))
    }

    /// The cells of one walk that lasts at least `duration`, which is negative for a walk back.
    pub fn walk(&self, cell: usize, duration: f32, random: &mut Generator) -> Vec<Visit> {
        let chain = if duration < 0.0 { &self.back } else { &self.forward };
        let mut visit = Visit { cell, time: 0.0 };
        let mut visits = vec![visit];
        while visit.time < duration.abs() && visits.len() < MOST_STEPS {
            let mut left: f32 = random.random();
            let next = chain.transitions.row(visit.cell).find(|(_, chance)| {
                left -= chance;
                left < 0.0
            });
            let time = visit.time + chain.durations[visit.cell];
            visit = Visit { cell: next.map_or(visit.cell, |(other, _)| other), time };
            visits.push(visit);
        }
        visits
    }

    fn earliest_cells(&self) -> Result<Vec<bool>, DynamicsError> {
        let times = self.fitted.times()?;
        let moving = times.iter().zip(self.fitted.resting()).filter(|(_, rests)| !**rests);
        let limit = percentile(&mut Vec::from_iter(moving.map(|(time, _)| *time)), EARLIEST);
        Ok(times.iter().map(|time| *time <= limit).collect())
    }

    /// A walk back to the earliest cells, at the pace that brings it there in the cell's own time.
    fn walk_to_start(
        &self,
        cell: usize,
        own_time: f32,
        is_early: &[bool],
        random: &mut Generator,
    ) -> Vec<Visit> {
        let mut visits = self.walk(cell, -LONGEST_PAST * own_time, random);
        let arrival = visits.iter().find(|visit| is_early[visit.cell]).map(|visit| visit.time);
        if let Some(arrival) = arrival.filter(|arrival| *arrival > own_time) {
            for visit in &mut visits {
                visit.time *= own_time / arrival;
            }
        }
        visits
    }

    /// The model's states and velocities along walks through a cell, one for each draw. The model needs a clock.
    pub fn generate(
        &self,
        cell: usize,
        generation: Generation,
    ) -> Result<Trajectory, TrajectoryError> {
        generation.check()?;
        let Generation { course, points, draws, seed, .. } = generation;
        let clock = self.fitted.model().observe(&self.fitted.data().inputs(&[cell]))?.times;
        let own_time = clock.ok_or(DataError::NoTimes)?[0];
        let (first, last) = match course {
            Course::Whole => (0.0, 1.0),
            Course::Past => (0.0, own_time),
            Course::Onward(length) => (own_time, own_time + length),
        };
        let times = Array1::linspace(first, last, points).to_vec();
        let is_early = &self.earliest_cells()?;
        let cells_at_times = |draw: usize| {
            let random = &mut seed.numbered(draw).generator();
            let past = match course {
                Course::Onward(length) => self.walk(cell, length.min(0.0), random),
                Course::Whole | Course::Past => {
                    self.walk_to_start(cell, own_time, is_early, random)
                }
            };
            let future = self.walk(cell, (last - own_time).max(0.0), random);
            let at = |time: &f32| {
                nearest(if *time < own_time { &past } else { &future }, (time - own_time).abs())
            };
            times.iter().map(at).collect::<Vec<usize>>()
        };
        let walks: Vec<Vec<usize>> = (0..draws.max(1)).map(cells_at_times).collect();

        let visited = distinct(walks.iter().flatten().copied());
        let row_of: HashMap<usize, usize> = visited.iter().copied().zip(0..).collect();
        let side_by_side =
            |snapshot: Snapshot| joined(&[snapshot.states, snapshot.velocities].concat());
        let mut values = observe(self.fitted, self.edit, &visited, side_by_side)?;
        // The decoder is linear, and can overshoot in a rare type.
        let ceilings = self.ceilings.get_or_init(|| highest_levels(self.fitted));
        for (mut levels, ceiling) in values.columns_mut().into_iter().zip(ceilings) {
            levels.mapv_inplace(|level| level.min(*ceiling));
        }
        let (states, velocities) = values.view().split_at(Axis(1), values.ncols() / 2);
        let [states, velocities] = [states, velocities].map(|values| {
            Curve::over(points, |point| {
                values
                    .select(Axis(0), &Vec::from_iter(walks.iter().map(|walk| row_of[&walk[point]])))
            })
        });
        Ok(Trajectory { times, states, velocities })
    }
}

impl Chain {
    /// A step takes the time in which the velocity covers the mean step's way along it.
    fn new(transitions: Csr, places: &Array2<f32>, velocities: &Array2<f32>) -> Self {
        let duration = |cell: usize| {
            let velocity = velocities.row(cell);
            let own = places.row(cell).dot(&velocity);
            let gains = transitions
                .row(cell)
                .map(|(other, chance)| chance * (places.row(other).dot(&velocity) - own));
            gains.sum::<f32>() / velocity.dot(&velocity).max(f32::MIN_POSITIVE)
        };
        let mut durations: Vec<f32> = (0..places.nrows()).map(duration).collect();
        let mut onward = durations.clone();
        onward.retain(|duration| *duration > 0.0);
        let briefest = (BRIEFEST * percentile(&mut onward, 50.0)).max(1.0 / MOST_STEPS as f32);
        for duration in &mut durations {
            *duration = duration.max(briefest);
        }
        Self { transitions, durations }
    }
}

fn highest_levels(fitted: &Fitted) -> Vec<f32> {
    let rna = fitted.data().rna();
    let mut highest = vec![0.0; rna.columns().len()];
    for cells in fitted.all_cells().chunks(1000) {
        let rows = rna.sparse_rows(cells);
        for (gene, level) in (0..cells.len()).flat_map(|row| rows.row(row)) {
            highest[gene] = level.max(highest[gene]);
        }
    }
    highest
}

/// The cell that a walk visits nearest to this time.
fn nearest(visits: &[Visit], time: f32) -> usize {
    let after = visits.partition_point(|visit| visit.time < time).min(visits.len() - 1);
    let before = after.saturating_sub(1);
    let is_nearer = time - visits[before].time < visits[after].time - time;
    visits[if is_nearer { before } else { after }].cell
}

/// A row for each cell, which `rows` makes of the model's estimate after the edit.
fn observe(
    fitted: &Fitted,
    edit: Option<Edit>,
    cells: &[usize],
    rows: impl Fn(Snapshot) -> Array2<f32> + Sync,
) -> Result<Array2<f32>, DynamicsError> {
    let of_chunk = |cells: &[usize]| {
        let mut inputs = fitted.data().inputs(cells);
        if let Some(edit) = edit {
            edit(&mut inputs);
        }
        Ok::<_, DynamicsError>(rows(fitted.model().observe(&inputs)?))
    };
    let mut all: Option<Array2<f32>> = None;
    in_chunks(cells, fitted.model().chunk_cells(), of_chunk, |_, chunk| {
        let all = all.get_or_insert_with(|| Array2::zeros((0, chunk.ncols())));
        all.append(Axis(0), chunk.view()).expect("of one width");
        Ok(())
    })?;
    Ok(all.unwrap_or_default())
}
