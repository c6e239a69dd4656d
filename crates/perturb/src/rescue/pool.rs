//! Which knock-out would take a mutant back to wild type.

use dynavelo_core::parallel::product;
use dynavelo_core::random::{Generator, Seed};
use dynavelo_core::stats::{mean, percentile, thinned};
use dynavelo_core::{Features, Moments};
use dynavelo_grn::{Observations, Regression};
use ndarray::{Array1, Array2, Axis, s};
use rand::RngExt;
use rayon::prelude::*;

use crate::{PerturbError, SIGNIFICANCE};

const MOST_CELLS_A_SIDE: usize = 3000;
const REFITS: usize = 20;
const NULL_DRAWS: usize = 199;
/// A knock-out takes a feature to this percentile: its lowest value is mostly noise.
const FLOOR_PERCENT: f64 = 5.0;
/// Added to each feature's standard deviation, so that a gene seen in a few cells does not weigh most.
const UNIT_FLOOR: f32 = 0.1;
/// The share of the gap that nearly all refits of a rescue must close.
const SMALLEST_RESCUE: f32 = 0.1;

/// One animal's cells, with the features that all share.
pub struct Animal {
    /// The cells.
    pub observations: Observations,
    /// Each one's cell type, numbered among those that all animals have.
    pub types: Vec<Option<usize>>,
}

/// The verdict on one candidate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rescue {
    /// The share of the squared gap to wild type that it closes at its best dose. Negative if it widens the gap.
    pub score: f32,
    /// That dose: 0 is a full knock-out.
    pub dose: f32,
    /// From 1.
    pub rank: usize,
    /// The 5th and 95th percentile of its score, over refits on resampled animals and cells.
    pub score_range: [f32; 2],
    /// The same of its rank.
    pub rank_range: [f32; 2],
    /// The share of those refits that put it among the first three.
    pub top_three: f32,
    /// The chance that the best candidate would do as well if the two sides differed only by sampling.
    pub p: f64,
    /// Whether it beats that null, closes a tenth of the gap in 95% of the refits, and is among the
    /// first three in 80%. TFs below a true target share its credit, which the last rule allows for.
    pub rescues: bool,
}

/// Scores `candidates`, each a list of features that go down together. `sides` are the mutants, then the wild types.
pub fn rank_rescues(
    sides: [&[Animal]; 2],
    features: &Features,
    candidates: &[Vec<usize>],
    seed: Seed,
) -> Result<Vec<Rescue>, PerturbError> {
    if sides.iter().any(|side| side.is_empty()) {
        return Err(PerturbError::NoSample);
    }
    let pool = Pool::new(sides, features, candidates);
    let all = pool.animals.each_ref().map(|side| side.concat());
    let (remedies, gap) = (pool.remedies(&all), pool.gap(&all));
    let closed = remedies.closed(&gap);
    let scores = shares(&closed, &gap);

    let refit = |index: usize| {
        let rows = pool.resampled(&mut seed.named("refit").numbered(index).generator());
        let gap = pool.gap(&rows);
        let scores = shares(&pool.remedies(&rows).closed(&gap), &gap);
        [ranks(&scores).into_iter().map(|rank| rank as f32).collect(), scores]
    };
    let refits: Vec<[Vec<f32>; 2]> = (0..REFITS).map(refit).collect();
    let best_by_chance = |index: usize| {
        let noise =
            pool.gap(&pool.resampled(&mut seed.named("null").numbered(index).generator())) - &gap;
        remedies.closed(&noise).iter().fold(0.0, |best: f32, (closed, _)| best.max(*closed))
    };
    let null: Vec<f32> = (0..NULL_DRAWS).into_par_iter().map(best_by_chance).collect();

    let verdict = |(index, rank): (usize, usize)| {
        let [mut ranks, mut refitted] =
            [0, 1].map(|part| refits.iter().map(|refit| refit[part][index]).collect::<Vec<_>>());
        let p = (1 + null.iter().filter(|best| **best >= closed[index].0).count()) as f64
            / (NULL_DRAWS + 1) as f64;
        let top_three = mean(ranks.iter().map(|rank| f32::from(*rank <= 3.0)));
        let score_range = [5.0, 95.0].map(|percent| percentile(&mut refitted, percent));
        Rescue {
            score: scores[index],
            dose: 1.0 - closed[index].1,
            top_three,
            rank_range: [5.0, 95.0].map(|percent| percentile(&mut ranks, percent).round()),
            rescues: p < SIGNIFICANCE && score_range[0] >= SMALLEST_RESCUE && top_three >= 0.8,
            rank,
            score_range,
            p,
        }
    };
    Ok(ranks(&scores).into_iter().enumerate().map(verdict).collect())
}

fn shares(closed: &[(f32, f32)], gap: &Array2<f32>) -> Vec<f32> {
    let whole = gap.pow2().sum().max(f32::MIN_POSITIVE);
    closed.iter().map(|(closed, _)| closed / whole).collect()
}

fn ranks(scores: &[f32]) -> Vec<usize> {
    let (mut order, mut ranks): (Vec<usize>, _) =
        ((0..scores.len()).collect(), vec![0; scores.len()]);
    order.sort_by(|a, b| scores[*b].total_cmp(&scores[*a]));
    order.into_iter().zip(1..).for_each(|(index, rank)| ranks[index] = rank);
    ranks
}

/// The rows of each side.
type Rows = [Vec<usize>; 2];

/// All animals' cells. Its groups are the cell types, and last all cells.
struct Pool<'a> {
    features: &'a Features,
    candidates: &'a [Vec<usize>],
    now: Array2<f32>,
    later: Array2<f32>,
    types: Vec<Option<usize>>,
    /// The rows of each side's animals.
    animals: [Vec<Vec<usize>>; 2],
    units: Array1<f32>,
    /// The root of each group's weight. All cells weigh as much as the types together, so the mix of types counts too.
    weights: Array1<f32>,
    /// Where a knock-out takes each feature of each candidate.
    floors: Vec<f32>,
}

/// What the candidates do, in the units of [`Pool::gap`].
struct Remedies<'a> {
    candidates: &'a [Vec<usize>],
    /// A row for each feature of each candidate: the response to one unit of it, and its shift in each group.
    responses: Array2<f32>,
    shifts: Array2<f32>,
    /// Each candidate's squared effect.
    sizes: Vec<f32>,
}

impl<'a> Pool<'a> {
    fn new(sides: [&[Animal]; 2], features: &'a Features, candidates: &'a [Vec<usize>]) -> Self {
        let [mut now, mut later] = [(); 2].map(|()| Array2::zeros((0, features.count())));
        let mut types = Vec::new();
        let animals = sides.map(|side| {
            let add = |animal: &Animal| {
                let first = types.len();
                for row in thinned(
                    &(0..animal.types.len()).collect::<Vec<_>>(),
                    MOST_CELLS_A_SIDE / side.len(),
                ) {
                    now.push_row(animal.observations.now.row(row)).expect("the shared features");
                    later
                        .push_row(animal.observations.later.row(row))
                        .expect("the shared features");
                    types.push(animal.types[row]);
                }
                (first..types.len()).collect::<Vec<_>>()
            };
            side.iter().map(add).collect::<Vec<_>>()
        });
        let mut weights =
            Array1::<f32>::zeros(types.iter().flatten().max().map_or(1, |last| last + 2));
        let last = weights.len() - 1;
        for row in animals[0].iter().flatten() {
            types[*row].into_iter().chain([last]).for_each(|group| weights[group] += 1.0);
        }
        let floors = candidates
            .iter()
            .flatten()
            .map(|feature| percentile(&mut now.column(*feature).to_vec(), FLOOR_PERCENT))
            .collect();
        let (units, weights) =
            (Moments::of(now.view()).deviations(), (&weights / weights.sum()).sqrt());
        Self { features, candidates, now, later, types, animals, units, weights, floors }
    }

    fn resampled(&self, random: &mut Generator) -> Rows {
        self.animals.each_ref().map(|side| {
            let animal = |_| {
                let rows = &side[random.random_range(0..side.len())];
                (0..rows.len())
                    .map(|_| rows[random.random_range(0..rows.len())])
                    .collect::<Vec<_>>()
            };
            (0..side.len()).flat_map(animal).collect()
        })
    }

    /// Groups × features; NaN for a group without cells.
    fn means(&self, rows: &[usize]) -> Array2<f32> {
        let (mut sums, last) =
            (Array2::zeros((self.weights.len(), self.features.count())), self.weights.len() - 1);
        let mut counts = Array1::<f32>::zeros(last + 1);
        for row in rows {
            let group = self.types[*row].unwrap_or(last);
            sums.row_mut(group).scaled_add(1.0, &self.now.row(*row));
            counts[group] += 1.0;
        }
        let total = sums.sum_axis(Axis(0));
        sums.row_mut(last).assign(&total);
        counts[last] = rows.len() as f32;
        sums / counts.insert_axis(Axis(1))
    }

    /// Wild type minus mutant, as groups × features, in units whose squares add up.
    fn gap(&self, [mutant, wild]: &Rows) -> Array2<f32> {
        let gap = (self.means(wild) - self.means(mutant)) / (&self.units + UNIT_FLOOR)
            * self.weights.view().insert_axis(Axis(1));
        gap.mapv(|gap| if gap.is_nan() { 0.0 } else { gap })
    }

    /// The network comes from both sides, as a TF that only the mutant has on may hardly vary within it.
    fn remedies(&self, rows: &Rows) -> Remedies<'a> {
        let both = rows.concat();
        let pick = |values: &Array2<f32>| {
            let mut picked = Array2::zeros((both.len(), values.ncols()));
            picked
                .rows_mut()
                .into_iter()
                .zip(&both)
                .for_each(|(mut picked, row)| picked.assign(&values.row(*row)));
            picked
        };
        let regression =
            Regression::new(self.features, pick(&self.now), pick(&self.later), &self.units);
        let sources: Vec<_> = self
            .candidates
            .iter()
            .flat_map(|held| held.iter().map(move |source| (*source, &held[..])))
            .collect();
        let responses = regression.responses(&sources) / (&self.units + UNIT_FLOOR);
        let means = self.means(&rows[0]);
        let shift = |(source, group): (usize, usize)| {
            self.weights[group] * (self.floors[source] - means[[group, sources[source].0]]).min(0.0)
        };
        let shifts = Array2::from_shape_fn((sources.len(), self.weights.len()), shift);
        let size = |rows: std::ops::Range<usize>| {
            shifts.slice(s![rows.clone(), ..]).t().dot(&responses.slice(s![rows, ..])).pow2().sum()
        };
        Remedies {
            candidates: self.candidates,
            sizes: ranges(self.candidates).map(size).collect(),
            responses,
            shifts,
        }
    }
}

impl Remedies<'_> {
    /// How much of the squared gap each candidate closes, and the share of a full knock-out that does it.
    fn closed(&self, gap: &Array2<f32>) -> Vec<(f32, f32)> {
        let along = (product(self.responses.view(), gap.t()) * &self.shifts).sum_axis(Axis(1));
        let closed = |(rows, size): (std::ops::Range<usize>, &f32)| {
            let along = along.slice(s![rows]).sum();
            let share = if along > 0.0 { (along / size).min(1.0) } else { 1.0 };
            (share * (2.0 * along - share * size), share)
        };
        ranges(self.candidates).zip(&self.sizes).map(closed).collect()
    }
}

fn ranges(candidates: &[Vec<usize>]) -> impl Iterator<Item = std::ops::Range<usize>> {
    candidates.iter().scan(0, |end, features| {
        *end += features.len();
        Some(*end - features.len()..*end)
    })
}
