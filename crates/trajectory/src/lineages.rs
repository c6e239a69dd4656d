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
    /// The cells that cross either way.
    contacts: Array2<f32>,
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
        let crossings = crossings(transitions, groups);
        let flows = (&crossings - &crossings.t()).mapv(|flow| flow.max(0.0));
        Self { flows, contacts: &crossings + &crossings.t(), ends, times: by_type }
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
    /// It avoids `terminal` types, and begins at the first type on the way that `is_start`. If nothing
    /// flows into `end`, it comes from the type that it touches most.
    pub fn path_to(
        &self,
        end: usize,
        terminal: &[usize],
        is_start: impl Fn(usize) -> bool,
    ) -> Vec<usize> {
        let mut path = vec![end];
        loop {
            let others = (0..self.flows.nrows())
                .filter(|from| !path.contains(from) && !terminal.contains(from));
            let strongest = |links: &Array2<f32>, counts: &dyn Fn(&usize) -> bool| {
                others
                    .clone()
                    .filter(counts)
                    .max_by(|a, b| links[[*a, path[0]]].total_cmp(&links[[*b, path[0]]]))
            };
            let touches = |from: &usize| path.len() == 1 && self.contacts[[*from, end]] > 0.0;
            let source = strongest(&self.flows, &|from| self.feeds(*from, path[0]));
            match source.or_else(|| strongest(&self.contacts, &touches)) {
                Some(source) if path.len() == 1 || !is_start(path[0]) => path.insert(0, source),
                _ => return path,
            }
        }
    }
}

fn crossings(transitions: &Csr, groups: &Groups) -> Array2<f32> {
    let codes = groups.codes();
    let count = groups.names().len();
    let mut flows = Array2::<f32>::zeros((count, count));
    for (cell, from) in codes.iter().enumerate() {
        transitions.row(cell).for_each(|(other, chance)| flows[[*from, codes[other]]] += chance);
    }
    flows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_reaches_a_type_that_only_flows_outwards() {
        let steps = [1, 2, 2, 1].map(|next| [(next, 1.0)]);
        let groups = Groups::new(&["a", "b", "c", "d"]);
        let lineages = Lineages::new(&Csr::from_rows(4, steps), &groups, &[0.0, 0.5, 1.0, 0.6]);
        let path = |end| lineages.path_to(end, &[2, 3], |_| false);
        assert_eq!([path(2), path(3)], [[0, 1, 2], [0, 1, 3]]);
    }
}
