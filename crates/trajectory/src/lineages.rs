use dynavelo_core::dynamics::{Course, DynamicsError, RollOut};
use dynavelo_core::stats::{keep_largest, mean, thinned};
use dynavelo_core::{Csr, Fitted, Groups};
use ndarray::Array2;

use crate::Landscape;

/// A net flow below this share of its source's whole outflow is left out of paths.
const TRICKLE: f32 = 0.05;
const TERMINAL_CELLS: usize = 30;
/// The cells of each type that are followed, for how long, and how often their type is looked at.
const FOLLOWED: usize = 48;
const COURSE: (Course, usize) = (Course::Onward(0.5), 6);
const VOTERS: usize = 15;

/// How cell types flow into each other.
#[derive(Clone, Debug, PartialEq)]
pub struct Lineages {
    /// From × to: the cells that cross in one step of the transitions, less those that cross back; or zero.
    pub flows: Array2<f32>,
    /// For each type, the share of its cells that the model keeps within it for half a unit of time.
    pub staying: Vec<f32>,
    /// For each type, the 30 of its cells, and at most half, that its cells end nearest to.
    pub ends: Vec<Vec<usize>>,
}

impl Lineages {
    /// `model` is that of `fitted`, and `landscape` its RNA's. Each row of `transitions` sums to one.
    pub fn new(
        fitted: Fitted,
        model: &dyn RollOut,
        landscape: &Landscape,
        transitions: &Csr,
    ) -> Result<Self, DynamicsError> {
        let (codes, mut staying, mut ends) = (fitted.groups.codes(), Vec::new(), Vec::new());
        for (group, (_, mut cells)) in fitted.parts().into_iter().enumerate() {
            let followed = thinned(&cells, FOLLOWED);
            let (mut stays, mut last) = (vec![true; followed.len()], Array2::zeros((0, 0)));
            model.roll_out(
                0,
                &fitted.data.inputs(&followed),
                COURSE,
                None,
                &mut |mut snapshot| {
                    last = snapshot.states.remove(0);
                    for (stays, near) in
                        stays.iter_mut().zip(landscape.nearest(last.view(), VOTERS))
                    {
                        *stays &= 3 * near.iter().filter(|cell| codes[**cell] == group).count()
                            >= near.len().min(cells.len());
                    }
                },
            )?;
            let mut closeness = vec![0.0; codes.len()];
            for near in landscape.nearest(last.view(), 2 * TERMINAL_CELLS) {
                near.into_iter()
                    .zip(1_u8..)
                    .for_each(|(cell, rank)| closeness[cell] += f32::from(rank).sqrt().recip());
            }
            let most = TERMINAL_CELLS.min(cells.len().div_ceil(2));
            keep_largest(&mut cells, most, |cell| closeness[*cell]);
            staying.push(mean(stays.into_iter().map(f32::from)));
            ends.push(cells);
        }
        Ok(Self { flows: net_flows(transitions, fitted.groups), staying, ends })
    }

    /// The types that keep most of their cells, and that more cells enter than leave.
    pub fn terminal_types(&self) -> Vec<usize> {
        (0..self.staying.len())
            .filter(|group| {
                self.staying[*group] > 0.5
                    && self.flows.row(*group).sum() < self.flows.column(*group).sum()
            })
            .collect()
    }

    /// The types that lead to `end`, found by going back along the strongest flow, with `end` last.
    /// It begins at the first type on the way that `is_start`.
    pub fn path_to(&self, end: usize, is_start: impl Fn(usize) -> bool) -> Vec<usize> {
        let (mut path, terminal) = (vec![end], self.terminal_types());
        loop {
            let flow = |from: &usize| self.flows[[*from, path[0]]];
            let sources = (0..self.flows.nrows()).filter(|from| {
                !path.contains(from)
                    && !terminal.contains(from)
                    && flow(from) > TRICKLE * self.flows.row(*from).sum()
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
