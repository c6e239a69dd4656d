//! A sample as about a hundred sets of like cells, with the history of each.

use dynavelo_core::dynamics::joined;
use dynavelo_core::stats::{mean, thinned};
use dynavelo_core::{Fitted, Moments};
use dynavelo_graph::nearest_in;
use ndarray::{Array1, Array2, Axis};

use crate::{Fates, TrajectoryError, Walks};

const USUAL_COUNT: usize = 100;
const FEWEST_CELLS: usize = 15;
const CLUSTERING_ROUNDS: usize = 8;
const CELLS_FOR_LEVELS: usize = 200;

/// Small sets of like cells, each of one type. Replays run on these, whatever the number of cells.
///
/// ```
/// use dynavelo_trajectory::core::example;
/// use dynavelo_trajectory::{Fates, Milestones};
///
/// let fitted = example::wild_type();
/// let milestones = Milestones::new(&Fates::new(&fitted, None)?)?;
/// // A late cell's ancestors, a while ago, had more Stem.
/// let stem = milestones.levels.column(0);
/// let late = milestones.of_cell[299];
/// assert!(milestones.ancestors(0.3).row(late).dot(&stem) > stem[late] + 0.2);
/// # Ok::<(), dynavelo_trajectory::TrajectoryError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Milestones {
    /// Each cell's milestone.
    pub of_cell: Vec<usize>,
    /// Each milestone's cell type.
    pub types: Vec<usize>,
    /// Its share of all cells.
    pub shares: Array1<f32>,
    /// Its cells' mean latent time; zero if there is none.
    pub times: Vec<f32>,
    /// Whether most of them rest.
    pub resting: Vec<bool>,
    /// Milestones × features: their mean as measured.
    pub levels: Array2<f32>,
    /// Their mean in the coordinates of the fates' landscape.
    pub places: Array2<f32>,
    /// Milestones × fates: their mean probability; NaN if they have none.
    pub fates: Array2<f32>,
    rates_back: Array2<f32>,
}

impl Milestones {
    /// Cuts each cell type by k-means.
    pub fn new(fates: &Fates) -> Result<Self, TrajectoryError> {
        let fitted = fates.fitted;
        let cells = fitted.data().cells();
        let no_times = vec![0.0; cells];
        let times = fitted.times().unwrap_or(&no_times);
        let places = &fates.landscape().places;
        let size = FEWEST_CELLS.max(cells / USUAL_COUNT);
        let mut members = Vec::new();
        for (_, mut own) in fitted.parts() {
            own.sort_by(|a, b| times[*a].total_cmp(&times[*b]));
            members.extend(clusters(&own, places, own.len().div_ceil(size)));
        }
        let mut of_cell = vec![0; cells];
        for (milestone, cells) in members.iter().enumerate() {
            for cell in cells {
                of_cell[*cell] = milestone;
            }
        }
        let mean_of = |value: &dyn Fn(usize) -> f32| {
            Vec::from_iter(members.iter().map(|cells| mean(cells.iter().map(|cell| value(*cell)))))
        };
        Ok(Self {
            types: members.iter().map(|cells| fitted.groups().codes()[cells[0]]).collect(),
            shares: members.iter().map(|own| own.len() as f32 / cells as f32).collect(),
            times: mean_of(&|cell| times[cell]),
            resting: mean_of(&|cell| f32::from(fitted.resting()[cell]))
                .iter()
                .map(|share| *share > 0.5)
                .collect(),
            levels: levels(fitted, &members),
            places: centres(&members, places),
            fates: centres(&members, fates.probabilities()),
            rates_back: Walks::new(fates, None)?.rates_back(&of_cell, members.len()),
            of_cell,
        })
    }

    /// Milestones × milestones: where each one's cells were this long ago, in the model's time. A row sums to one.
    pub fn ancestors(&self, duration: f32) -> Array2<f32> {
        // A quarter of the time, then squared twice, so that a cell may pass several milestones.
        let mut step = self.rates_back.clone();
        for (own, mut row) in step.rows_mut().into_iter().enumerate() {
            let leaving = row.sum();
            let stay = (-leaving * duration / 4.0).exp();
            row *= (1.0 - stay) / leaving.max(f32::MIN_POSITIVE);
            row[own] = stay;
        }
        let half = step.dot(&step);
        half.dot(&half).mapv(|share| if share > 1e-6 { share } else { 0.0 })
    }
}

/// At most `count` sets, none of them empty, from starts that are evenly spaced among `cells`.
fn clusters(cells: &[usize], places: &Array2<f32>, count: usize) -> Vec<Vec<usize>> {
    let own = places.select(Axis(0), cells);
    let mut members: Vec<Vec<usize>> =
        thinned(cells, count).into_iter().map(|cell| vec![cell]).collect();
    for _ in 0..CLUSTERING_ROUNDS {
        let nearest = nearest_in(own.view(), centres(&members, places).view(), 1);
        members.iter_mut().for_each(Vec::clear);
        for (cell, near) in cells.iter().zip(nearest) {
            members[near[0]].push(*cell);
        }
        members.retain(|cells| !cells.is_empty());
    }
    members
}

fn centres(members: &[Vec<usize>], rows: &Array2<f32>) -> Array2<f32> {
    Array2::from_shape_fn((members.len(), rows.ncols()), |(set, column)| {
        mean(members[set].iter().map(|cell| rows[[*cell, column]]))
    })
}

fn levels(fitted: &Fitted, members: &[Vec<usize>]) -> Array2<f32> {
    let mut levels = Array2::zeros((members.len(), fitted.features().count()));
    for (cells, mut row) in members.iter().zip(levels.rows_mut()) {
        let values = joined(&fitted.data().inputs(&thinned(cells, CELLS_FOR_LEVELS)));
        row.assign(&Moments::of(values.view()).means());
    }
    levels
}
