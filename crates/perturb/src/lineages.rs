//! Plain outcomes for lineages, and their test against TFs of like abundance.

use std::sync::OnceLock;

use dynavelo_core::Kind;
use dynavelo_core::stats::keep_largest;
use dynavelo_core::tables::LineageRow;
use dynavelo_trajectory::Fates;
use ndarray::Array1;
use rayon::prelude::*;

use crate::{LineageChange, Outcome, Replay};

/// A smaller change is no outcome, however sure.
const LEAST_CHANGE: f32 = 0.02;
/// One below this is an outcome only if few TFs of like abundance do as much.
const LARGE_CHANGE: f32 = 0.2;
const MOST_P: f32 = 0.1;
const PEERS: usize = 39;

impl LineageChange {
    /// `impaired`, `blocked`, `gained` or `none`, given its [test](Outcome::lineage_tests).
    pub fn outcome(&self, p: f32) -> &'static str {
        let least = if p <= MOST_P { LEAST_CHANGE } else { LARGE_CHANGE };
        let is_lost = self.change <= -least && self.upper < 0.0;
        match self.stage {
            Some(_) if is_lost => "blocked",
            None if is_lost => "impaired",
            _ if self.change >= least && self.lower > 0.0 => "gained",
            _ => "none",
        }
    }
}

/// What editing each TF does to the lineages, found when it is first needed.
pub(crate) struct Peers {
    tfs: Vec<usize>,
    abundances: Array1<f32>,
    changes: Vec<OnceLock<Vec<LineageChange>>>,
}

impl Peers {
    pub fn new(replay: &Replay) -> Self {
        let features = replay.fitted().features();
        let mut tfs = replay.circuit().regulators().to_vec();
        tfs.retain(|feature| features.kind(*feature) == Kind::Rna);
        Self {
            tfs,
            abundances: replay.abundances(),
            changes: vec![OnceLock::new(); features.count()],
        }
    }

    /// Saves replaying a TF again.
    pub fn remember(&self, gene: usize, lineages: &[LineageChange]) {
        self.changes[gene].get_or_init(|| lineages.into());
    }

    /// For each lineage, the share of the TFs most like `genes` in abundance that change it as much.
    pub fn test(
        &self,
        genes: &[usize],
        lineages: &[LineageChange],
        replay_of: impl Fn(usize) -> Vec<LineageChange> + Sync,
    ) -> Vec<f32> {
        if lineages.iter().all(|lineage| lineage.change == 0.0) {
            return vec![1.0; lineages.len()];
        }
        let abundance = genes.iter().map(|gene| self.abundances[*gene]).fold(f32::MIN, f32::max);
        let mut peers = self.tfs.clone();
        peers.retain(|tf| !genes.contains(tf));
        keep_largest(&mut peers, PEERS, |tf| -(self.abundances[*tf] - abundance).abs());
        let found: Vec<_> =
            peers.par_iter().map(|tf| self.changes[*tf].get_or_init(|| replay_of(*tf))).collect();
        let share = |(at, own): (usize, &LineageChange)| {
            let rivals = found.iter().filter(|peer| peer[at].change.abs() >= own.change.abs());
            (1 + rivals.count()) as f32 / (1 + found.len()) as f32
        };
        lineages.iter().enumerate().map(share).collect()
    }
}

/// The lineages of a screen's outcomes, which can be ranked only once all are there.
///
/// ```
/// use dynavelo_perturb::core::monitor::Silent;
/// use dynavelo_perturb::core::{Selection, example};
/// use dynavelo_perturb::trajectory::Fates;
/// use dynavelo_perturb::{LineageTable, ScreenSettings, outcomes};
///
/// let fitted = example::wild_type();
/// let mut table = LineageTable::default();
/// for outcome in outcomes(&fitted, &ScreenSettings::knockouts(Selection::parse("FateB,FateA")), &Silent)? {
///     table.add(&outcome);
/// }
/// let first = table.rows(&Fates::new(&fitted, None)?).into_iter().find(|row| row.lineage == "A" && row.rank == 1);
/// assert_eq!(first.map(|row| row.perturbation), Some("FateA"));
/// # Ok::<(), dynavelo_perturb::PerturbError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LineageTable(Vec<Entry>);

#[derive(Clone, Debug, PartialEq)]
struct Entry {
    perturbation: String,
    lineage: usize,
    change: LineageChange,
    p: f32,
}

impl LineageTable {
    /// Adds an entry for each lineage.
    pub fn add(&mut self, outcome: &Outcome) {
        for (lineage, (change, p)) in
            outcome.prediction.lineages.iter().zip(&outcome.lineage_tests).enumerate()
        {
            self.0.push(Entry {
                perturbation: outcome.perturbation.name.clone(),
                lineage,
                change: *change,
                p: *p,
            });
        }
    }

    /// In the order in which they were added.
    pub fn rows<'a>(&'a self, fates: &Fates<'a>) -> Vec<LineageRow<'a>> {
        let types = fates.fitted().groups().names();
        let row = |entry: &'a Entry| {
            let LineageChange { change, lower, upper, stage } = entry.change;
            let outcome = entry.change.outcome(entry.p);
            LineageRow {
                perturbation: &entry.perturbation,
                lineage: &types[fates.terminal_types()[entry.lineage]],
                stage: stage.filter(|_| outcome == "blocked").map_or("", |stage| &types[stage]),
                rank: 0,
                p: entry.p,
                change,
                lower,
                upper,
                outcome,
            }
        };
        let mut rows: Vec<_> = self.0.iter().map(row).collect();
        rank_lineages(&mut rows);
        rows
    }
}

/// Sets each row's rank within its lineage. Equal changes keep their order.
pub fn rank_lineages(rows: &mut [LineageRow]) {
    let mut order = Vec::from_iter(0..rows.len());
    order.sort_by(|a, b| {
        rows[*a].lineage.cmp(rows[*b].lineage).then(rows[*a].change.total_cmp(&rows[*b].change))
    });
    let mut rank = 0;
    for (at, row) in order.iter().enumerate() {
        let is_first = at == 0 || rows[order[at - 1]].lineage != rows[*row].lineage;
        rank = if is_first { 1 } else { rank + 1 };
        rows[*row].rank = rank;
    }
}
