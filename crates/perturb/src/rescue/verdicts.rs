//! Each candidate's score, with its range over refits and its test against resampling noise.

use dynavelo_core::Features;
use dynavelo_core::random::Seed;
use dynavelo_core::stats::{mean, percentile};
use ndarray::Array2;
use rayon::prelude::*;

use super::Genotypes;
use super::animal::Animal;
use super::pool::{Closure, Pool};
use crate::SIGNIFICANCE;

const REFITS: usize = 20;
const NULL_DRAWS: usize = 199;
/// The share of the gap that nearly all refits of a rescue must close.
const SMALLEST_RESCUE: f32 = 0.1;
/// TFs below a true target share its credit, so a rescue must mostly be among the first three.
const LEAST_TOP_THREE: f32 = 0.8;

/// The verdict on one candidate. [`RescueRow`](dynavelo_core::tables::RescueRow) describes the figures.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "they are the columns of RescueRow")]
pub struct Verdict {
    pub score: f32,
    pub dose: f32,
    pub rank: usize,
    pub score_low: f32,
    pub score_high: f32,
    pub rank_low: usize,
    pub rank_high: usize,
    pub top_three: f32,
    pub p: f64,
    pub rescues: bool,
}

/// Every candidate's score and rank in one fit.
struct Standings {
    scores: Vec<f32>,
    ranks: Vec<usize>,
}

impl Standings {
    fn new(closures: &[Closure], gap: &Array2<f32>) -> Self {
        let whole = gap.pow2().sum().max(f32::MIN_POSITIVE);
        let scores: Vec<f32> = closures.iter().map(|closure| closure.closed / whole).collect();
        let mut order: Vec<usize> = (0..scores.len()).collect();
        order.sort_by(|a, b| scores[*b].total_cmp(&scores[*a]));
        let mut ranks = vec![0; scores.len()];
        for (candidate, rank) in order.into_iter().zip(1..) {
            ranks[candidate] = rank;
        }
        Self { scores, ranks }
    }
}

/// Each of `candidates` is a list of features that go down together.
pub(super) fn verdicts(
    animals: Genotypes<Vec<Animal>>,
    features: &Features,
    candidates: &[Vec<usize>],
    seed: Seed,
) -> Vec<Verdict> {
    let pool = Pool::new(animals, features, candidates);
    let all = pool.all_rows();
    let remedies = pool.remedies(&all);
    let gap = pool.gap(&all);
    let closures = remedies.closures(&gap);
    let standings = Standings::new(&closures, &gap);

    let refit = |index: usize| {
        let rows = pool.resampled(&mut seed.named("refit").numbered(index).generator());
        let gap = pool.gap(&rows);
        Standings::new(&pool.remedies(&rows).closures(&gap), &gap)
    };
    let refits: Vec<Standings> = (0..REFITS).map(refit).collect();
    let best_by_chance = |index: usize| {
        let rows = pool.resampled(&mut seed.named("null").numbered(index).generator());
        let noise = pool.gap(&rows) - &gap;
        remedies.closures(&noise).iter().map(|closure| closure.closed).fold(0.0, f32::max)
    };
    let null: Vec<f32> = (0..NULL_DRAWS).into_par_iter().map(best_by_chance).collect();

    let verdict = |(index, closure): (usize, &Closure)| {
        let mut scores: Vec<f32> = refits.iter().map(|refit| refit.scores[index]).collect();
        let mut ranks: Vec<f32> = refits.iter().map(|refit| refit.ranks[index] as f32).collect();
        let as_good = null.iter().filter(|best| **best >= closure.closed).count();
        let p = (1 + as_good) as f64 / (1 + NULL_DRAWS) as f64;
        let top_three = mean(ranks.iter().map(|rank| f32::from(*rank <= 3.0)));
        let score_low = percentile(&mut scores, 5.0);
        Verdict {
            score: standings.scores[index],
            dose: 1.0 - closure.strength,
            rank: standings.ranks[index],
            score_low,
            score_high: percentile(&mut scores, 95.0),
            rank_low: percentile(&mut ranks, 5.0).round() as usize,
            rank_high: percentile(&mut ranks, 95.0).round() as usize,
            top_three,
            p,
            rescues: p < SIGNIFICANCE
                && score_low >= SMALLEST_RESCUE
                && top_three >= LEAST_TOP_THREE,
        }
    };
    closures.iter().enumerate().map(verdict).collect()
}
