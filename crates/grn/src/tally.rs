//! What is kept of a group's edges while they go by, block after block.

use dynavelo_core::stats::keep_largest;
use ndarray::{Array1, Array2, Axis};

use crate::{Block, Edge, Hub, Network};

pub(crate) struct Tally {
    most: usize,
    edges: Vec<Edge>,
    /// A later edge must score more than this.
    weakest: f32,
    /// The summed squared scores of the regulators so far.
    regulators: Vec<f32>,
    /// The same of each target.
    targets: Array1<f32>,
}

impl Tally {
    /// Keeps the `most` strongest edges.
    pub fn new(most: usize, targets: usize) -> Self {
        let targets = Array1::zeros(targets);
        Self { most, edges: Vec::new(), weakest: -1.0, regulators: Vec::new(), targets }
    }

    /// `edge` is called only if an edge with this effect can be among the strongest.
    pub fn offer(&mut self, effect: f32, edge: impl FnOnce() -> Edge) {
        if effect.abs() > self.weakest {
            self.edges.push(edge());
        }
    }

    /// Ends a block, which had these effects.
    pub fn end_block(&mut self, effects: &Array2<f32>) {
        if self.edges.len() > self.most {
            keep_largest(&mut self.edges, self.most, Edge::score);
            self.weakest = self.edges.iter().map(Edge::score).fold(f32::MAX, f32::min);
        }
        let squares = effects.pow2();
        self.regulators.extend(squares.sum_axis(Axis(1)));
        self.targets += &squares.sum_axis(Axis(0));
    }

    /// `whole` is all the blocks together.
    pub fn into_network(mut self, group: &str, cells: usize, whole: Block) -> Network {
        self.edges.sort_by(|a, b| b.score().total_cmp(&a.score()));
        Network {
            group: group.into(),
            cells,
            edges: self.edges,
            regulators: hubs(whole.regulators, self.regulators),
            targets: hubs(whole.targets, self.targets),
        }
    }
}

fn hubs(features: &[usize], squares: impl IntoIterator<Item = f32>) -> Vec<Hub> {
    let mut ranked: Vec<(usize, f32)> = features.iter().copied().zip(squares).collect();
    ranked.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    ranked.into_iter().map(|(feature, square)| Hub { feature, strength: square.sqrt() }).collect()
}
