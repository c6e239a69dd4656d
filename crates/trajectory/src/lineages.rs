use dynavelo_core::stats::keep_largest;
use dynavelo_core::{Csr, Groups};
use ndarray::Array2;

/// A type is terminal if its net flow out is below this share of its net flow in.
const LEAK: f32 = 0.35;
/// A net flow below this share of its source's whole outflow is left out of paths.
const TRICKLE: f32 = 0.05;
const TERMINAL_CELLS: usize = 30;
const SETTLING_STEPS: usize = 30;

/// How cell types flow into each other.
pub struct Lineages<'a> {
    transitions: &'a Csr,
    groups: &'a Groups,
    /// From × to: the cells that cross in one step, less those that cross back; or zero.
    pub flows: Array2<f32>,
}

impl<'a> Lineages<'a> {
    /// Each row of `transitions` sums to one.
    pub fn new(transitions: &'a Csr, groups: &'a Groups) -> Self {
        let (codes, count) = (groups.codes(), groups.names().len());
        let mut flows = Array2::<f32>::zeros((count, count));
        for (cell, from) in codes.iter().enumerate() {
            transitions
                .row(cell)
                .for_each(|(other, chance)| flows[[*from, codes[other]]] += chance);
        }
        Self { transitions, groups, flows: (&flows - &flows.t()).mapv(|flow| flow.max(0.0)) }
    }

    /// The types that cells flow into and hardly out of.
    pub fn terminal_types(&self) -> Vec<usize> {
        (0..self.flows.nrows())
            .filter(|group| self.flows.row(*group).sum() < LEAK * self.flows.column(*group).sum())
            .collect()
    }

    /// For each of `types`, the cells in which the others of the type gather: 30, and at most half.
    pub fn terminal_cells(&self, types: &[usize]) -> Vec<Vec<usize>> {
        let codes = self.groups.codes();
        let members = self.groups.members(0..codes.len());
        let gather = |group: &usize| {
            let (mut cells, mut mass) = (members[*group].clone(), vec![1.0_f32; codes.len()]);
            for _ in 0..SETTLING_STEPS {
                let mut next = vec![0.0; codes.len()];
                for cell in &cells {
                    self.transitions
                        .row(*cell)
                        .for_each(|(other, chance)| next[other] += chance * mass[*cell]);
                }
                let total =
                    cells.iter().map(|cell| next[*cell]).sum::<f32>().max(f32::MIN_POSITIVE);
                cells.iter().for_each(|cell| mass[*cell] = next[*cell] / total);
            }
            let most = TERMINAL_CELLS.min(cells.len().div_ceil(2));
            keep_largest(&mut cells, most, |cell| mass[*cell]);
            cells
        };
        types.iter().map(gather).collect()
    }

    /// The types that lead to `end`, found by going back along the strongest flow, with `end` last.
    pub fn path_to(&self, end: usize) -> Vec<usize> {
        let (mut path, terminal) = (vec![end], self.terminal_types());
        loop {
            let flow = |from: &usize| self.flows[[*from, path[0]]];
            let sources = (0..self.flows.nrows()).filter(|from| {
                !path.contains(from)
                    && !terminal.contains(from)
                    && flow(from) > TRICKLE * self.flows.row(*from).sum()
            });
            match sources.max_by(|a, b| flow(a).total_cmp(&flow(b))) {
                Some(source) => path.insert(0, source),
                None => return path,
            }
        }
    }
}
