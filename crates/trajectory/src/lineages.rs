use dynavelo_core::stats::{chance_below, keep_largest};
use dynavelo_core::{Csr, Groups};
use ndarray::Array2;

/// A net flow below this share of its source's whole outflow is ignored.
const TRICKLE: f32 = 0.05;
/// One type comes before another if a cell of it is the earlier one this often.
const CLEARLY_EARLIER: f32 = 0.85;
const TERMINAL_CELLS: usize = 30;

/// How cell types flow into each other.
#[derive(Clone, Debug, PartialEq)]
pub struct Lineages {
    /// From × to: the cells that cross in one step of the transitions, less those that cross back; or zero.
    pub flows: Array2<f32>,
    /// For each type, its latest cells: 30, and at most half.
    pub ends: Vec<Vec<usize>>,
    /// The times of each type's cells.
    times: Vec<Vec<f32>>,
}

impl Lineages {
    /// Each row of `transitions` sums to one.
    pub fn new(transitions: &Csr, groups: &Groups, times: &[f32]) -> Self {
        let mut ends = groups.members(0..times.len());
        let by_type =
            ends.iter().map(|cells| cells.iter().map(|cell| times[*cell]).collect()).collect();
        for cells in &mut ends {
            keep_largest(cells, TERMINAL_CELLS.min(cells.len().div_ceil(2)), |cell| times[*cell]);
        }
        Self { flows: net_flows(transitions, groups), ends, times: by_type }
    }

    fn feeds(&self, from: usize, to: usize) -> bool {
        self.flows[[from, to]] > TRICKLE * self.flows.row(from).sum()
    }

    /// The types that a clearly earlier type flows into, and that flow into no clearly later one.
    pub fn terminal_types(&self) -> Vec<usize> {
        let leads = |from: usize, to: usize| {
            self.flows[[from, to]] > 0.0
                && chance_below(&self.times[from], &self.times[to]) >= CLEARLY_EARLIER
        };
        let all = 0..self.times.len();
        let is_terminal = |own: &usize| {
            all.clone().any(|from| leads(from, *own))
                && !all.clone().any(|to| self.feeds(*own, to) && leads(*own, to))
        };
        all.clone().filter(is_terminal).collect()
    }

    /// The types that lead to `end`, found by going back along the strongest flow, with `end` last.
    /// It avoids `terminal` types, and begins at the first type on the way that `is_start`.
    pub fn path_to(
        &self,
        end: usize,
        terminal: &[usize],
        is_start: impl Fn(usize) -> bool,
    ) -> Vec<usize> {
        let mut path = vec![end];
        loop {
            let flow = |from: &usize| self.flows[[*from, path[0]]];
            let sources = (0..self.flows.nrows()).filter(|from| {
                !path.contains(from) && !terminal.contains(from) && self.feeds(*from, path[0])
            });
            match sources.max_by(|a, b| flow(a).total_cmp(&flow(b))) {
                Some(source) if path.len() == 1 || !is_start(path[0]) => path.insert(0, source),
                _ => return path,
            }
        }
    }
}

fn net_flows(transitions: &Csr, groups: &Groups) -> Array2<f32> {
    let (codes, count) = (groups.codes(), groups.names().len());
    let mut flows = Array2::<f32>::zeros((count, count));
    for (cell, from) in codes.iter().enumerate() {
        transitions.row(cell).for_each(|(other, chance)| flows[[*from, codes[other]]] += chance);
    }
    (&flows - &flows.t()).mapv(|flow| flow.max(0.0))
}
