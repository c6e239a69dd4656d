//! A baseline after GRNBoost2 (Moerman et al. 2019): each gene is regressed on the TFs by stochastic
//! gradient boosting with early stopping, and an edge's score is its regulator's importance.

use dynavelo::core::random::{Generator, Seed};
use dynavelo::core::stats::ranks;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2};
use rand::RngExt;
use rayon::prelude::*;

const BINS: usize = 32;
const DEPTH: usize = 3;
const RATE: f32 = 0.01;
const MOST_TREES: usize = 5000;
/// Boosting stops when this many trees together have not helped on the tenth of the cells that each left out.
const PATIENCE: usize = 25;

/// Predictors × targets. `may_use` tells whether a predictor may explain a target.
pub fn importances(
    predictors: ArrayView2<f32>,
    targets: ArrayView2<f32>,
    may_use: impl Fn(usize, usize) -> bool + Sync,
) -> Array2<f32> {
    let binned = |column: ArrayView1<f32>| {
        ranks(&column.to_vec())
            .iter()
            .map(|rank| (*rank as usize * BINS / column.len()) as u8)
            .collect()
    };
    let bins: Vec<Vec<u8>> = predictors.columns().into_iter().map(binned).collect();
    let boost = |target: usize| {
        let mut booster = Booster {
            bins: &bins,
            usable: (0..bins.len()).filter(|predictor| may_use(*predictor, target)).collect(),
            residuals: &targets.column(target) - targets.column(target).mean().unwrap_or(0.0),
            gains: Array1::zeros(bins.len()),
            random: Seed(0).numbered(target).generator(),
        };
        let mut improvements = Vec::new();
        while improvements.len() < MOST_TREES
            && (improvements.len() < PATIENCE
                || improvements.iter().rev().take(PATIENCE).sum::<f32>() > 0.0)
        {
            let (inside, outside): (Vec<usize>, Vec<usize>) =
                (0..targets.nrows()).partition(|_| booster.random.random_bool(0.9));
            improvements.push(booster.grow(&inside, &outside, DEPTH));
        }
        &booster.gains * (improvements.len() as f32 / booster.gains.sum().max(f32::MIN_POSITIVE))
    };
    let columns: Vec<Array1<f32>> = (0..targets.ncols()).into_par_iter().map(boost).collect();
    Array2::from_shape_fn((bins.len(), columns.len()), |(predictor, target)| {
        columns[target][predictor]
    })
}

struct Booster<'a> {
    bins: &'a [Vec<u8>],
    usable: Vec<usize>,
    residuals: Array1<f32>,
    gains: Array1<f32>,
    random: Generator,
}

impl Booster<'_> {
    /// Fits a tree to `inside`, and returns how much it lowers the squared error of `outside`.
    fn grow(&mut self, inside: &[usize], outside: &[usize], depth: usize) -> f32 {
        let total: f32 = inside.iter().map(|cell| self.residuals[*cell]).sum();
        let mut best = (0.0, 0, 0);
        for _ in 0..if depth > 0 { (self.usable.len() / 10).max(1) } else { 0 } {
            let predictor = self.usable[self.random.random_range(0..self.usable.len())];
            let mut sums = [(0.0, 0.0); BINS];
            for cell in inside {
                let (sum, count) = &mut sums[usize::from(self.bins[predictor][*cell])];
                (*sum, *count) = (*sum + self.residuals[*cell], *count + 1.0);
            }
            let mut below = 0.0;
            let mut count = 0.0;
            let all = inside.len() as f32;
            for (bin, (sum, cells)) in sums.into_iter().enumerate() {
                (below, count) = (below + sum, count + cells);
                let gain = (below - count * total / all).powi(2) * all / (count * (all - count));
                if count > 0.0 && count < all && gain > best.0 {
                    best = (gain, predictor, bin);
                }
            }
        }
        let (gain, predictor, bin) = best;
        if gain == 0.0 {
            let step = RATE * total / inside.len().max(1) as f32;
            let improvement =
                outside.iter().map(|cell| step * (2.0 * self.residuals[*cell] - step)).sum();
            inside.iter().chain(outside).for_each(|cell| self.residuals[*cell] -= step);
            return improvement;
        }
        self.gains[predictor] += gain;
        let split = |cells: &[usize]| {
            cells
                .iter()
                .partition::<Vec<usize>, _>(|cell| usize::from(self.bins[predictor][**cell]) <= bin)
        };
        let inside = split(inside);
        let outside = split(outside);
        self.grow(&inside.0, &outside.0, depth - 1) + self.grow(&inside.1, &outside.1, depth - 1)
    }
}
