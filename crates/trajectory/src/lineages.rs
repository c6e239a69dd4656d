use dynavelo_core::stats::chance_below;
use dynavelo_core::{Csr, Groups};
use ndarray::Array2;
use petgraph::algo::astar;
use petgraph::graph::{DiGraph, NodeIndex};

/// A net flow below this share of its source's whole outflow is ignored.
const TRICKLE: f32 = 0.05;
/// One type comes before another if a cell of it is the earlier one this often.
const CLEARLY_EARLIER: f32 = 0.85;

/// How cell types flow into each other.
#[derive(Clone, Debug, PartialEq)]
pub struct Lineages {
    /// From × to: the cells that cross in one step of the transitions, less those that cross back; or zero.
    pub flows: Array2<f32>,
    /// The cells that cross either way.
    contacts: Array2<f32>,
    /// The times of each type's cells.
    times: Vec<Vec<f32>>,
}

impl Lineages {
    /// Each row of `transitions` sums to one.
    pub fn new(transitions: &Csr, groups: &Groups, times: &[f32]) -> Self {
        let of_cells = |cells: Vec<usize>| cells.into_iter().map(|cell| times[cell]).collect();
        let by_type = groups.members(0..times.len()).into_iter().map(of_cells).collect();
        let crossings = crossings(transitions, groups);
        let flows = (&crossings - &crossings.t()).mapv(|flow| flow.max(0.0));
        Self { flows, contacts: &crossings + &crossings.t(), times: by_type }
    }

    fn feeds(&self, from: usize, to: usize) -> bool {
        self.flows[[from, to]] > TRICKLE * self.flows.row(from).sum()
    }

    fn is_clearly_before(&self, first: usize, second: usize) -> bool {
        chance_below(&self.times[first], &self.times[second]) >= CLEARLY_EARLIER
    }

    /// Whether a clearly earlier type flows into this one, directly or through others.
    pub(crate) fn has_forerunner(&self, own: usize) -> bool {
        let mut sources = vec![own];
        let mut next = 0;
        while let Some(&to) = sources.get(next) {
            for from in 0..self.times.len() {
                if self.flows[[from, to]] > 0.0 && !sources.contains(&from) {
                    sources.push(from);
                }
            }
            next += 1;
        }
        sources[1..].iter().any(|source| self.is_clearly_before(*source, own))
    }

    /// For each type, whether it is the main source of a clearly later one, or of one that is.
    pub(crate) fn on_the_way(&self) -> Vec<bool> {
        let types = 0..self.times.len();
        let main_source = |own: usize| {
            let touching = types.clone().filter(|other| self.contacts[[*other, own]] > 0.0);
            let earlier =
                touching.filter(|other| chance_below(&self.times[*other], &self.times[own]) > 0.5);
            earlier.max_by(|a, b| self.contacts[[*a, own]].total_cmp(&self.contacts[[*b, own]]))
        };
        let sources: Vec<Option<usize>> = types.clone().map(main_source).collect();
        let mut marks = vec![false; sources.len()];
        for (own, source) in sources.iter().enumerate() {
            let mut next = source.filter(|source| self.is_clearly_before(*source, own));
            while let Some(source) = next.filter(|source| !marks[*source]) {
                marks[source] = true;
                next = sources[source];
            }
        }
        marks
    }

    /// The likeliest types on the way from `root` to `end`, both included, without any other `terminal` ones.
    pub fn path_between(&self, root: usize, end: usize, terminal: &[usize]) -> Option<Vec<usize>> {
        // Where nothing flows, touching will do.
        let links = &self.flows + &self.contacts * TRICKLE;
        // The loop only makes sure that the root is a node.
        let mut edges = vec![(root as u32, root as u32, 0.0)];
        for to in 0..links.ncols() {
            let inflow = links.column(to).sum() - links[[to, to]];
            for from in (0..links.nrows()).filter(|from| *from != to && links[[*from, to]] > 0.0) {
                edges.push((from as u32, to as u32, (inflow / links[[from, to]]).ln().max(0.0)));
            }
        }
        let graph = DiGraph::<(), f32>::from_edges(edges);
        let is_end = |group: NodeIndex| group.index() == end;
        let (_, path) =
            astar(&graph, NodeIndex::new(root), is_end, |edge| *edge.weight(), |_| 0.0)?;
        let belongs = |group: &usize| [root, end].contains(group) || !terminal.contains(group);
        Some(path.into_iter().map(NodeIndex::index).filter(belongs).collect())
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
        assert_eq!(lineages.path_between(3, 2, &[2]), Some(vec![3, 1, 2]));
    }
}
