//! How well genes, and neighbouring cells, agree on which way is ahead.

use ndarray::ArrayView1;

/// With less agreement, an island rests. A whole guide needs more to pass its check.
const LEAST_BETWEEN_GENES: f32 = 0.2;
const LEAST_BETWEEN_NEIGHBOURS: f32 = 0.4;

/// Sums over steps between cells. Each gene votes on whether a step leads forward.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Votes {
    /// The squares of the cells' totals.
    totals: f64,
    /// The squares of the single votes.
    singles: f64,
    /// The squares of their neighbours' totals.
    neighbours: f64,
    /// The products of the two totals.
    products: f64,
}

impl Votes {
    /// Adds the votes of a cell's genes on one step, and those of its neighbour's.
    pub fn add(&mut self, own: ArrayView1<f64>, neighbour: ArrayView1<f64>) {
        self.merge(&Self {
            totals: own.sum().powi(2),
            singles: own.dot(&own),
            neighbours: neighbour.sum().powi(2),
            products: own.sum() * neighbour.sum(),
        });
    }

    pub fn merge(&mut self, other: &Self) {
        self.totals += other.totals;
        self.singles += other.singles;
        self.neighbours += other.neighbours;
        self.products += other.products;
    }

    pub fn show_motion(&self) -> bool {
        self.between_genes() >= LEAST_BETWEEN_GENES
            && self.between_neighbours() >= LEAST_BETWEEN_NEIGHBOURS
    }

    /// The correlation between two random halves of the genes, in closed form over all splits.
    pub fn between_genes(&self) -> f32 {
        ((self.totals - self.singles) / (self.totals + self.singles).max(f64::MIN_POSITIVE)) as f32
    }

    /// Not centred, so that a shared direction counts as agreement.
    pub fn between_neighbours(&self) -> f32 {
        (self.products / (self.totals * self.neighbours).sqrt().max(f64::MIN_POSITIVE)) as f32
    }
}
