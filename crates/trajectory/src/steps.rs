//! The steps that a cell can take, and how the velocities weigh them.

use dynavelo_core::Csr;
use dynavelo_core::stats::cosine;
use dynavelo_graph::Neighbours;
use ndarray::Array2;
use rayon::prelude::*;

use crate::Landscape;

const NEIGHBOURS: usize = 30;
/// How sharply steps favour the velocity. A sharper walk gives each cell one fate, which changes with the seed.
pub(crate) const SHARPNESS: f32 = 5.0;

/// For each cell, the others that it can step to.
///
/// They are neighbours as measured, whose noise joins lineages that the model decodes apart. Each
/// step can be taken back, so no loop traps a walk.
pub(crate) struct Steps {
    pub neighbours: Neighbours,
    others: Vec<Vec<usize>>,
}

impl Steps {
    /// No step leads to or from a `resting` cell.
    pub fn new(landscape: &Landscape, resting: &[bool]) -> Self {
        let count = NEIGHBOURS.min(resting.len() / 10).max(4);
        let neighbours = Neighbours::search(landscape.measured.view(), count);
        let mut others = neighbours.either_way();
        for (cell, others) in others.iter_mut().enumerate() {
            others.retain(|other| !resting[cell] && !resting[*other]);
        }
        Self { neighbours, others }
    }

    /// The probability of each step. A cell that has none stays.
    pub fn transitions(
        &self,
        landscape: &Landscape,
        velocities: &Array2<f32>,
        sharpness: f32,
    ) -> Csr {
        let row = |(cell, others): (usize, &Vec<usize>)| {
            let mut step = landscape.places.row(cell).to_owned();
            let weight = |other: &usize| {
                step.assign(&landscape.places.row(*other));
                step -= &landscape.places.row(cell);
                (*other, (sharpness * cosine(step.view(), velocities.row(cell))).exp())
            };
            as_chances(cell, others.iter().map(weight).collect())
        };
        Csr::from_rows(
            self.others.len(),
            self.others.par_iter().enumerate().map(row).collect::<Vec<_>>(),
        )
    }
}

/// Multiplies each step's probability by a `factor` of its two cells, and scales them to sum to one again.
pub(crate) fn reweighted(transitions: &Csr, factor: impl Fn(usize, usize) -> f32) -> Csr {
    let [cells, _] = transitions.shape();
    let row = |cell: usize| {
        let steps =
            transitions.row(cell).map(|(other, chance)| (other, chance * factor(cell, other)));
        as_chances(cell, steps.collect())
    };
    Csr::from_rows(cells, (0..cells).map(row))
}

fn as_chances(cell: usize, mut weights: Vec<(usize, f32)>) -> Vec<(usize, f32)> {
    let total: f32 = weights.iter().map(|(_, weight)| weight).sum();
    if total == 0.0 {
        return vec![(cell, 1.0)];
    }
    for (_, weight) in &mut weights {
        *weight /= total;
    }
    weights
}
