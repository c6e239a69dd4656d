//! The gap between mutants and wild types, and how much of it each candidate closes.

use dynavelo_core::parallel::product;
use dynavelo_core::random::Generator;
use dynavelo_core::stats::{percentile, thinned};
use dynavelo_core::{Features, Moments};
use dynavelo_grn::Regression;
use ndarray::{Array1, Array2, Axis, s};
use rand::RngExt;

use super::Genotypes;
use super::animal::Animal;

const MOST_CELLS_A_SIDE: usize = 3000;
/// A knock-out takes a feature to this percentile: its lowest value is mostly noise.
const FLOOR_PERCENT: f64 = 5.0;
/// Added to each feature's standard deviation, so that a gene seen in a few cells does not weigh most.
const UNIT_FLOOR: f32 = 0.1;

/// The rows of each side.
type Rows = Genotypes<Vec<usize>>;

/// What one candidate does at its best dose.
pub(super) struct Closure {
    /// How much of the squared gap it closes.
    pub closed: f32,
    /// The share of a full knock-out that does it.
    pub strength: f32,
}

/// All animals' cells. Its groups are the cell types, and last all cells.
pub(super) struct Pool<'a> {
    features: &'a Features,
    candidates: &'a [Vec<usize>],
    now: Array2<f32>,
    later: Array2<f32>,
    types: Vec<Option<usize>>,
    /// The rows of each side's animals.
    animals: Genotypes<Vec<Vec<usize>>>,
    units: Array1<f32>,
    /// The root of each group's weight. All cells weigh as much as the types together, so the mix of types counts too.
    weights: Array1<f32>,
    /// Where a knock-out takes each feature of each candidate.
    floors: Vec<f32>,
}

/// What the candidates do, in the units of [`Pool::gap`].
pub(super) struct Remedies<'a> {
    candidates: &'a [Vec<usize>],
    /// A row for each feature of each candidate: the response to one unit of it, and its shift in each group.
    responses: Array2<f32>,
    shifts: Array2<f32>,
    /// Each candidate's squared effect.
    sizes: Vec<f32>,
}

impl<'a> Pool<'a> {
    pub fn new(
        sides: Genotypes<Vec<Animal>>,
        features: &'a Features,
        candidates: &'a [Vec<usize>],
    ) -> Self {
        let mut now = Array2::zeros((0, features.count()));
        let mut later = now.clone();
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
        for row in animals.mutant.iter().flatten() {
            for group in types[*row].into_iter().chain([last]) {
                weights[group] += 1.0;
            }
        }
        let floors = candidates
            .iter()
            .flatten()
            .map(|feature| percentile(&mut now.column(*feature).to_vec(), FLOOR_PERCENT))
            .collect();
        let units = Moments::of(now.view()).deviations();
        let weights = (&weights / weights.sum()).sqrt();
        Self { features, candidates, now, later, types, animals, units, weights, floors }
    }

    pub fn all_rows(&self) -> Rows {
        self.animals.as_ref().map(|side| side.concat())
    }

    /// Animals drawn with replacement, and within each its cells.
    pub fn resampled(&self, random: &mut Generator) -> Rows {
        self.animals.as_ref().map(|side| {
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
        let mut sums = Array2::zeros((self.weights.len(), self.features.count()));
        let last = self.weights.len() - 1;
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
    pub fn gap(&self, rows: &Rows) -> Array2<f32> {
        let gap = (self.means(&rows.wild_type) - self.means(&rows.mutant))
            / (&self.units + UNIT_FLOOR)
            * self.weights.view().insert_axis(Axis(1));
        gap.mapv(|gap| if gap.is_nan() { 0.0 } else { gap })
    }

    /// The network comes from both sides, as a TF that only the mutant has on may hardly vary within it.
    pub fn remedies(&self, rows: &Rows) -> Remedies<'a> {
        let both = [&rows.mutant[..], &rows.wild_type].concat();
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
        let sources = self.candidates.concat();
        let responses = regression.responses_of_sets(self.candidates) / (&self.units + UNIT_FLOOR);
        let means = self.means(&rows.mutant);
        let shift = |(source, group): (usize, usize)| {
            self.weights[group] * (self.floors[source] - means[[group, sources[source]]]).min(0.0)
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
    pub fn closures(&self, gap: &Array2<f32>) -> Vec<Closure> {
        let along = (product(self.responses.view(), gap.t()) * &self.shifts).sum_axis(Axis(1));
        let closed = |(rows, size): (std::ops::Range<usize>, &f32)| {
            let along = along.slice(s![rows]).sum();
            let share = if along > 0.0 { (along / size).min(1.0) } else { 1.0 };
            Closure { closed: share * (2.0 * along - share * size), strength: share }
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
