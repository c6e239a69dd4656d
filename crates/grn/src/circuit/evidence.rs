//! What samples show of how production goes with each regulator.

use dynavelo_core::dynamics::DynamicsError;
use dynavelo_core::parallel::product;
use dynavelo_core::{Features, Fitted, Kind, Moments};
use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::production::{Measurements, observe};
use crate::Observations;
use crate::regression::predictors;
use crate::ridge::Ridge;

/// Counting noise is taken to leave at least this share of a TF's variance.
const LEAST_RELIABILITY: f32 = 0.2;

/// The sums that a [`Circuit`](crate::Circuit) is fitted to.
///
/// A feature's production is its level plus its velocity times a horizon, with any unspliced counts
/// in place of part of that. Each sample and batch is centred apart, so an offset makes no edge.
///
/// ```
/// use dynavelo_grn::core::example;
/// use dynavelo_grn::Evidence;
///
/// let wild_type = example::wild_type();
/// let mut evidence = Evidence::new(&wild_type, &Default::default())?;
/// evidence.add(&example::mutant(), &Default::default())?;
/// assert_eq!(evidence.cells(), 600);
/// # Ok::<(), dynavelo_grn::GrnError>(())
/// ```
pub struct Evidence<'a> {
    pub(super) features: &'a Features,
    /// In ascending order.
    pub(super) regulators: Vec<usize>,
    pub(super) horizon: f32,
    cells: usize,
    /// Regulators × regulators.
    among: Array2<f32>,
    /// Features' production × regulators.
    with_production: Array2<f32>,
    production_squares: Array1<f32>,
    /// What counting alone adds to each regulator's squares.
    noise_squares: Array1<f32>,
}

/// The same as correlations.
pub(super) struct Correlations {
    pub among: Array2<f32>,
    pub with_production: Array2<f32>,
    pub ridge: Ridge,
    /// The share of each regulator's variance that is not counting noise. One for a motif, and a TF that has one.
    pub reliabilities: Array1<f32>,
    pub regulator_units: Array1<f32>,
    pub target_units: Array1<f32>,
}

impl<'a> Evidence<'a> {
    /// From the sample whose features the circuit is to have.
    pub fn new(fitted: &'a Fitted, measurements: &Measurements) -> Result<Self, DynamicsError> {
        let features = fitted.features();
        let observed = observe(fitted, measurements)?;
        let regulators = predictors(features, &Moments::of(observed.now.view()).deviations());
        let count = regulators.len();
        let mut evidence = Self {
            features,
            regulators,
            horizon: observed.horizon,
            cells: 0,
            among: Array2::zeros((count, count)),
            with_production: Array2::zeros((features.count(), count)),
            production_squares: Array1::zeros(features.count()),
            noise_squares: Array1::zeros(count),
        };
        evidence.add_observed(fitted, observed);
        Ok(evidence)
    }

    /// Adds another sample, such as a mutant. It says nothing of the features that it lacks.
    pub fn add(
        &mut self,
        fitted: &Fitted,
        measurements: &Measurements,
    ) -> Result<(), DynamicsError> {
        self.add_observed(fitted, observe(fitted, measurements)?);
        Ok(())
    }

    /// The cells behind it.
    pub fn cells(&self) -> usize {
        self.cells
    }

    fn add_observed(&mut self, fitted: &Fitted, mut observed: Observations) {
        let in_sample = |feature: usize| self.features.counterpart(feature, fitted.features());
        let columns: Vec<Option<usize>> = match std::ptr::eq(self.features, fitted.features()) {
            true => dynavelo_core::present(0..self.features.count()),
            false => (0..self.features.count()).map(in_sample).collect(),
        };
        let genes = fitted.features().of_kind(Kind::Rna);
        let units = count_units(observed.now.slice(s![.., genes]));
        for (noise, regulator) in self.noise_squares.iter_mut().zip(&self.regulators) {
            if let Some(column) =
                columns[*regulator].filter(|_| self.features.kind(*regulator) == Kind::Rna)
            {
                let values = observed.now.column(column).into_iter().zip(&units);
                *noise += values.map(|(value, unit)| counting_variance(*value, *unit)).sum::<f32>();
            }
        }

        if let Some(batches) = fitted.batches() {
            observed.centre_within(batches);
        }
        let Observations { mut now, later: mut production, .. } = observed;
        for values in [&mut now, &mut production] {
            *values -= &Moments::of(values.view()).means();
        }
        let regulators =
            Array2::from_shape_fn((now.nrows(), self.regulators.len()), |(cell, at)| {
                columns[self.regulators[at]].map_or(0.0, |column| now[[cell, column]])
            });
        drop(now);
        self.cells += regulators.nrows();
        self.among += &product(regulators.t(), regulators.view());
        let products = product(production.t(), regulators.view());
        let spread = Moments::of(production.view());
        for (feature, column) in columns.iter().enumerate() {
            if let Some(column) = *column {
                self.with_production.row_mut(feature).scaled_add(1.0, &products.row(column));
                self.production_squares[feature] +=
                    spread.mean_square(column) as f32 * spread.count as f32;
            }
        }
    }

    pub(super) fn correlations(&self) -> Correlations {
        let cells = self.cells as f32;
        let squares = self.among.diag();
        let regulator_units = (&squares / cells).sqrt();
        let target_units = (&self.production_squares / cells).sqrt();
        let across = crate::regression::inverse(&regulator_units);
        let down = |units| crate::regression::inverse(units).insert_axis(Axis(1)) / cells;
        let among = &self.among * &across * down(&regulator_units);
        let ridge = Ridge::new(&among, self.cells, 0.0);
        let shared = ridge.shared_variances();
        let reliability = |(at, regulator): (usize, &usize)| {
            let is_alone = self.features.kind(*regulator) == Kind::Rna
                && self.features.with_partners(*regulator).len() == 1;
            let noise = if is_alone {
                self.noise_squares[at] / squares[at].max(f32::MIN_POSITIVE)
            } else {
                0.0
            };
            // What other regulators explain is no noise, whatever the values look like as counts.
            (1.0 - noise).max(shared[at]).clamp(LEAST_RELIABILITY, 1.0)
        };
        Correlations {
            among,
            ridge,
            with_production: &self.with_production * &across * down(&target_units),
            reliabilities: self.regulators.iter().enumerate().map(reliability).collect(),
            regulator_units,
            target_units,
        }
    }
}

/// What one count is worth in each cell: its smallest normalised value.
fn count_units(expression: ArrayView2<f32>) -> Vec<f32> {
    let least = |levels: ndarray::ArrayView1<f32>| {
        levels.iter().copied().filter(|level| *level > 0.0).fold(f32::MAX, f32::min)
    };
    expression.rows().into_iter().map(|levels| least(levels).exp_m1()).collect()
}

/// A Poisson count's variance on the log scale: the count, times the square of what one less would change.
fn counting_variance(level: f32, unit: f32) -> f32 {
    if level <= 0.0 {
        return 0.0;
    }
    let value = level.exp_m1();
    value / unit * (level - (value - unit).max(0.0).ln_1p()).powi(2)
}
