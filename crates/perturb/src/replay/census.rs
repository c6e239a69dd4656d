//! What becomes of cells whose expression has departed from their path.
//!
//! They count as the milestone that they now look like. Those that lose their way in a stage before
//! the terminal types stall there. A lineage that suffers less than its siblings takes up their cells.

use dynavelo_core::stats::{mean, percentile};
use dynavelo_trajectory::Milestones;
use ndarray::{Array1, Array2, Axis};

/// The squared distance over which milestones are mistaken for each other, in usual squared steps.
const BLUR: f32 = 3.0;
/// Cells stall at this many times the share of their way that they lose. Noise flattens the circuit's slopes.
const STALLING: f32 = 4.0;
/// Near the start, any departure is a large share of the way. This share of the usual squared way is added.
const SHORT_WAY: f32 = 0.3;
/// A lineage takes up a sibling's cells if it loses under one in this many of what the sibling loses.
const ADVANTAGE: f32 = 2.0;
/// The types within this much latent time of the earliest are where cells start.
const START: f32 = 0.05;
const GENERATIONS: usize = 20;

pub(super) struct Census {
    milestones: Milestones,
    terminal: Vec<usize>,
    groups: usize,
    /// Each milestone's lineage, if its type is terminal.
    lineages: Vec<Option<usize>>,
    /// Each lineage's share of all cells.
    sizes: Array1<f32>,
    /// Whether each lies between the start and the terminal types.
    is_passage: Vec<bool>,
    /// Milestones × the earlier ones that they come from. A row sums to one.
    parents: Array2<f32>,
    /// The same over all generations.
    ancestry: Array2<f32>,
    /// The same without those of their own type: where cells stay that cannot enter it.
    forerunners: Array2<f32>,
    /// From the start to each milestone, over its squared length.
    ways: Array2<f32>,
    /// Milestones × milestones: the log of how far the first looks like the second, unedited.
    likeness: Array2<f32>,
    unedited: Array2<f32>,
    blur: f32,
}

/// The cells after one edit.
pub(super) struct Count {
    /// The change in each cell type's share of all cells.
    pub types: Array1<f32>,
    /// The change in each lineage, as a share of its own cells.
    pub lineages: Array1<f32>,
    /// Lineages × cell types: the share of each that stalls at each.
    pub stalls: Array2<f32>,
    /// Milestones × lineages: the change in the probability of each fate.
    pub fates: Array2<f32>,
}

impl Census {
    /// `step` is the model's time between a milestone and its parents.
    pub fn new(milestones: Milestones, terminal: &[usize], groups: usize, step: f32) -> Self {
        let Milestones { types, shares, times, places, resting, .. } = &milestones;
        let count = types.len();
        let lineages: Vec<_> =
            types.iter().map(|group| terminal.iter().position(|own| own == group)).collect();
        let of_type = |group: usize| (0..count).filter(move |own| types[*own] == group);
        let type_times: Vec<f32> =
            types.iter().map(|group| mean(of_type(*group).map(|own| times[own]))).collect();
        let moving = || (0..count).filter(|own| !resting[*own]);
        let earliest = moving().map(|own| type_times[own]).fold(f32::MAX, f32::min);
        let starts: Vec<usize> =
            moving().filter(|own| type_times[*own] <= earliest + START).collect();

        let mut parents = milestones.ancestors(step);
        for ((own, parent), share) in parents.indexed_iter_mut() {
            *share = if times[parent] < times[own] { *share } else { 0.0 };
        }
        let parents = with_unit_rows(parents);
        let mut ancestry = Array2::eye(count);
        for _ in 1..GENERATIONS {
            ancestry = parents.dot(&ancestry) + Array2::<f32>::eye(count);
        }
        let of_others = |(own, other): (usize, usize)| {
            f32::from(types[own] != types[other]) * ancestry[[own, other]]
        };
        let forerunners = with_unit_rows(Array2::from_shape_fn((count, count), of_others));

        let first = places
            .select(Axis(0), &starts)
            .mean_axis(Axis(0))
            .unwrap_or_else(|| Array1::zeros(places.ncols()));
        let ways = places - &first;
        let lengths = ways.pow2().sum_axis(Axis(1));
        let short = (SHORT_WAY * mean(lengths.iter().copied())).max(f32::MIN_POSITIVE);

        let squares = Array2::from_shape_fn((count, count), |(own, other)| {
            (&places.row(own) - &places.row(other)).pow2().sum()
        });
        let blur = (BLUR * usual_step(&squares)).max(1e-12);
        let likeness = shares.ln() - squares / blur;
        Self {
            sizes: terminal
                .iter()
                .map(|group| of_type(*group).map(|own| shares[own]).sum())
                .collect(),
            is_passage: (0..count)
                .map(|own| lineages[own].is_none() && !resting[own] && !starts.contains(&own))
                .collect(),
            ways: ways / (lengths + short).insert_axis(Axis(1)),
            unedited: as_shares(likeness.clone()),
            terminal: terminal.into(),
            groups,
            lineages,
            parents,
            ancestry,
            forerunners,
            likeness,
            blur,
            milestones,
        }
    }

    pub fn milestones(&self) -> &Milestones {
        &self.milestones
    }

    /// This cell type, and those whose cells mostly come through it.
    pub fn types_from(&self, first: usize) -> Vec<usize> {
        let Milestones { types, shares, .. } = &self.milestones;
        let passed =
            self.inherited(&types.iter().map(|group| f32::from(*group == first)).collect());
        let comes_through = |group: &usize| {
            let own = (0..types.len()).filter(|own| types[*own] == *group);
            *group == first || own.map(|own| shares[own] * (passed[own] - 0.5)).sum::<f32>() > 0.0
        };
        (0..self.groups).filter(comes_through).collect()
    }

    /// For each milestone, the most of `values` that its cells met on their way there.
    fn inherited(&self, values: &Array1<f32>) -> Array1<f32> {
        let mut met = Array1::<f32>::zeros(values.len());
        for _ in 0..GENERATIONS {
            met.zip_mut_with(values, |met, value| *met = met.max(*value));
            met = self.parents.dot(&met);
        }
        met
    }

    pub fn nothing(&self) -> Count {
        let lineages = self.terminal.len();
        Count {
            types: Array1::zeros(self.groups),
            lineages: Array1::zeros(lineages),
            stalls: Array2::zeros((lineages, self.groups)),
            fates: Array2::zeros((self.lineages.len(), lineages)),
        }
    }

    /// `shifts` has each milestone's departure, in the landscape's coordinates, and `programme` the part of it that stalls cells.
    pub fn count(&self, shifts: &Array2<f32>, programme: &Array2<f32>) -> Count {
        let Milestones { types, shares, .. } = &self.milestones;
        let mut count = self.nothing();
        let way_lost = -(programme * &self.ways).sum_axis(Axis(1));
        let stalling = |(lost, is_passage): (&f32, &bool)| {
            f32::from(*is_passage) * -(-STALLING * lost.max(0.0)).exp_m1()
        };
        let stalling: Array1<f32> = way_lost.iter().zip(&self.is_passage).map(stalling).collect();
        let mut stalled = self.inherited(&stalling);
        let changes = self.changes_of_look(shifts);

        // What each lineage loses, and where its stalled cells stay.
        let mut losses = Array1::<f32>::zeros(self.terminal.len());
        let mut stopped = Array1::<f32>::zeros(types.len());
        let blame = &stalling * shares;
        for (own, lineage) in self.lineages.iter().enumerate() {
            let Some(lineage) = *lineage else {
                stalled[own] = 0.0;
                continue;
            };
            let weight = shares[own] / self.sizes[lineage];
            let kept: f32 = (0..types.len())
                .filter(|other| types[*other] == types[own])
                .map(|other| changes[[own, other]])
                .sum();
            losses[lineage] += weight * (stalled[own] - kept);
            let causes = &self.ancestry.row(own) * &blame;
            let causes = &causes * (stalled[own] / causes.sum().max(f32::MIN_POSITIVE));
            stopped.scaled_add(shares[own], &causes);
            for (cause, group) in causes.iter().zip(types) {
                count.stalls[[lineage, *group]] += weight * cause;
            }
        }
        let lost = shares * &stalled;
        let moved = (shares - &lost).dot(&changes) - &lost + stopped.dot(&self.forerunners);
        for (change, group) in moved.iter().zip(types) {
            count.types[*group] += change;
        }
        self.divert(&losses, &mut count.types);
        count.lineages = count.types.select(Axis(0), &self.terminal) / &self.sizes;
        count.fates = self.fate_changes(&count.lineages, &changes, &stalled);
        count
    }

    /// Milestones × milestones: how much more the first looks like the second than it did.
    fn changes_of_look(&self, shifts: &Array2<f32>) -> Array2<f32> {
        let pulls = shifts.dot(&self.milestones.places.t()) * (2.0 / self.blur);
        let mut changes = as_shares(pulls + &self.likeness) - &self.unedited;
        for (own, mut row) in changes.rows_mut().into_iter().enumerate() {
            // A cell does not reach a terminal type by losing what it had.
            if self.lineages[own].is_none() {
                for (change, _) in
                    row.iter_mut().zip(&self.lineages).filter(|(_, lineage)| lineage.is_some())
                {
                    *change = 0.0;
                }
                row[own] -= row.sum();
            }
        }
        changes
    }

    /// Moves cells from the other types into the lineages that are spared.
    fn divert(&self, losses: &Array1<f32>, types: &mut Array1<f32>) {
        let mut gains = Array1::<f32>::zeros(losses.len());
        for (from, loss) in losses.iter().enumerate().filter(|(_, loss)| **loss > 0.0) {
            let siblings = self.sizes.sum() - self.sizes[from];
            for to in (0..losses.len()).filter(|to| *to != from) {
                let advantage = (loss - ADVANTAGE * losses[to].max(0.0)).max(0.0);
                gains[to] += advantage * self.sizes[from] * self.sizes[to] / siblings;
            }
        }
        // Only cells that have left the terminal types are there to be taken up.
        let is_waiting = |group: &usize| types[*group] > 0.0 && !self.terminal.contains(group);
        let waiting: Vec<usize> = (0..self.groups).filter(is_waiting).collect();
        let available: f32 = waiting.iter().map(|group| types[*group]).sum();
        let taken = gains.sum().min(available);
        if taken > 0.0 {
            for group in waiting {
                types[group] *= 1.0 - taken / available;
            }
            for (group, gain) in self.terminal.iter().zip(&gains) {
                types[*group] += gain * taken / gains.sum();
            }
        }
    }

    fn fate_changes(
        &self,
        lineages: &Array1<f32>,
        changes: &Array2<f32>,
        stalled: &Array1<f32>,
    ) -> Array2<f32> {
        let before =
            self.milestones.fates.mapv(|chance| if chance.is_nan() { 0.0 } else { chance });
        let mut of_terminal = before.clone();
        for (mut row, _) in of_terminal
            .rows_mut()
            .into_iter()
            .zip(&self.lineages)
            .filter(|(_, lineage)| lineage.is_none())
        {
            row.fill(0.0);
        }
        let mut after = changes.dot(&of_terminal) + &before;
        for (own, mut row) in after.rows_mut().into_iter().enumerate() {
            match self.lineages[own] {
                Some(_) => row.mapv_inplace(|chance| chance.max(0.0) * (1.0 - stalled[own])),
                None => row.assign(&(&before.row(own) * &(lineages + 1.0))),
            }
            row /= row.sum().max(1.0);
        }
        after - before
    }
}

/// The median squared distance from a milestone to its second nearest.
fn usual_step(squares: &Array2<f32>) -> f32 {
    let second_nearest = |row: ndarray::ArrayView1<f32>| {
        let mut row = row.to_vec();
        row.sort_by(f32::total_cmp);
        row[2.min(row.len() - 1)]
    };
    percentile(&mut Vec::from_iter(squares.rows().into_iter().map(second_nearest)), 50.0)
}

/// An empty row points to itself.
fn with_unit_rows(mut weights: Array2<f32>) -> Array2<f32> {
    for (own, mut row) in weights.rows_mut().into_iter().enumerate() {
        if row.sum() < 1e-9 {
            row[own] = 1.0;
        }
        row /= row.sum();
    }
    weights
}

/// From logs of weights to rows that sum to one.
fn as_shares(mut logs: Array2<f32>) -> Array2<f32> {
    for mut row in logs.rows_mut() {
        let largest = row.fold(f32::MIN, |most, log| most.max(*log));
        row.mapv_inplace(|log| if log - largest > -20.0 { (log - largest).exp() } else { 0.0 });
        row /= row.sum();
    }
    logs
}
