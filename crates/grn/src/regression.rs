use std::sync::OnceLock;

use dynavelo_core::parallel::product;
use dynavelo_core::stats::keep_largest;
use dynavelo_core::{Features, Kind, Moments};
use ndarray::{Array1, Array2, Axis};

use crate::ridge::Ridge;

/// The ridge on standardised regulators. It grows by their number per cell.
const RIDGE: f32 = 0.1;
const MOST_PREDICTORS: usize = 1000;
/// With fewer known TFs, every gene counts as one.
const FEWEST_TFS: usize = 10;

/// Where each feature is going, explained by all TFs at once.
///
/// A ridge regression of each feature's later value on the TFs' RNA and motifs, leaving out its own.
/// Any other gene gets the coefficient that it would have if it alone were added.
///
/// ```
/// use dynavelo_grn::core::{Moments, example};
/// use dynavelo_grn::{Observations, Regression};
///
/// let fitted = example::wild_type();
/// let Observations { now, later, .. } = Observations::new(&fitted, &fitted.all_cells(), None)?;
/// let units = Moments::of(now.view()).deviations();
/// let regression = Regression::new(fitted.features(), now, later, &units);
/// // Raising FateA raises Marker.
/// assert!(regression.responses(&[(1, &[1])])[[0, 3]] > 0.3);
/// # Ok::<(), dynavelo_grn::GrnError>(())
/// ```
pub struct Regression<'a> {
    features: &'a Features,
    predictors: Vec<usize>,
    /// One over each feature's unit as a regulator.
    weights: Array1<f32>,
    /// Centred, and `now` standardised.
    now: Array2<f32>,
    later: Array2<f32>,
    ridge: Ridge,
    /// Predictors × features.
    slopes: Array2<f32>,
    /// The predictors' values, and what they leave of `later`.
    leftovers: OnceLock<[Array2<f32>; 2]>,
}

impl<'a> Regression<'a> {
    /// From the matrices of [`Observations`](crate::Observations). `units` are the regulators'
    /// standard deviations, which a part of the cells takes from the whole.
    pub fn new(
        features: &'a Features,
        mut now: Array2<f32>,
        mut later: Array2<f32>,
        units: &Array1<f32>,
    ) -> Self {
        let weights = inverse(units);
        for values in [&mut now, &mut later] {
            *values -= &Moments::of(values.view()).means();
        }
        now *= &weights;
        let predictors = predictors(features, units);
        let own = now.select(Axis(1), &predictors);
        let cells = now.nrows() as f32;
        let ridge = Ridge::new(&(product(own.t(), own.view()) / cells), now.nrows(), RIDGE);
        let mut slopes =
            product((&ridge.precision / cells).view(), product(own.t(), later.view()).view());
        for target in 0..features.count() {
            let own: Vec<usize> = features
                .with_partners(target)
                .iter()
                .filter_map(|own| predictors.binary_search(own).ok())
                .collect();
            ridge.leave_out(&own, slopes.column_mut(target));
        }
        Self {
            features,
            predictors,
            weights,
            now,
            later,
            ridge,
            slopes,
            leftovers: OnceLock::new(),
        }
    }

    /// The cells behind it.
    pub fn cells(&self) -> usize {
        self.now.nrows()
    }

    /// The change in every feature, in `target_units`, for one unit of each regulator.
    ///
    /// A TF's row has the effects of its motifs too. Its effect on itself is zero.
    pub fn effects(&self, regulators: &[usize], target_units: &Array1<f32>) -> Array2<f32> {
        let mut effects = self.slopes_of(regulators);
        for (regulator, mut row) in regulators.iter().zip(effects.rows_mut()) {
            let own = self.features.with_partners(*regulator);
            for place in own[1..]
                .iter()
                .filter(|partner| self.features.kind(**partner) == Kind::Motif)
                .filter_map(|motif| self.place(*motif))
            {
                row += &self.slopes.row(place);
            }
            own.iter().for_each(|own| row[*own] = 0.0);
        }
        effects * inverse(target_units)
    }

    /// The change in every feature when each source rises by one, directly and through other TFs.
    ///
    /// Each source comes with the features that are held along with it, itself included.
    pub fn responses(&self, sources: &[(usize, &[usize])]) -> Array2<f32> {
        let regulators: Vec<usize> = sources.iter().map(|(source, _)| *source).collect();
        let mut direct = self.slopes_of(&regulators)
            * self.weights.select(Axis(0), &regulators).insert_axis(Axis(1));
        let hold = |rows: &mut Array2<f32>, own: f32| {
            for ((source, held), mut row) in sources.iter().zip(rows.rows_mut()) {
                held.iter().for_each(|held| row[*held] = 0.0);
                row[*source] = own;
            }
        };
        hold(&mut direct, 0.0);
        let moved = (&direct * &self.weights).select(Axis(1), &self.predictors);
        let mut all = product(moved.view(), self.slopes.view()) + direct;
        hold(&mut all, 1.0);
        all
    }

    fn place(&self, feature: usize) -> Option<usize> {
        self.predictors.binary_search(&feature).ok()
    }

    fn slopes_of(&self, regulators: &[usize]) -> Array2<f32> {
        let others: Vec<usize> = regulators
            .iter()
            .copied()
            .filter(|regulator| self.place(*regulator).is_none())
            .collect();
        let added = if others.is_empty() { Array2::zeros((0, 1)) } else { self.if_added(&others) };
        let mut slopes = Array2::zeros((regulators.len(), self.features.count()));
        let mut added = added.rows().into_iter();
        for (regulator, mut row) in regulators.iter().zip(slopes.rows_mut()) {
            row.assign(
                &self
                    .place(*regulator)
                    .map(|place| self.slopes.row(place))
                    .or_else(|| added.next())
                    .expect("one for each"),
            );
        }
        slopes
    }

    fn if_added(&self, regulators: &[usize]) -> Array2<f32> {
        let [predictors, residuals] = self.leftovers.get_or_init(|| {
            let predictors = self.now.select(Axis(1), &self.predictors);
            let mut residuals = product(predictors.view(), self.slopes.view());
            residuals.zip_mut_with(&self.later, |fitted, later| *fitted = later - *fitted);
            [predictors, residuals]
        });
        let own = self.now.select(Axis(1), regulators);
        let cells = self.cells() as f32;
        let shared = product(own.t(), predictors.view()) / cells;
        let explained = (shared.dot(&self.ridge.precision) * shared).sum_axis(Axis(1));
        let left = own.pow2().sum_axis(Axis(0)) + (self.ridge.penalty - explained) * cells;
        product(own.t(), residuals.view()) / left.insert_axis(Axis(1))
    }
}

/// In ascending order.
pub(crate) fn predictors(features: &Features, units: &Array1<f32>) -> Vec<usize> {
    let motifs = features.of_kind(Kind::Motif);
    let mut all: Vec<usize> = match features.tfs().len() + motifs.len() < FEWEST_TFS {
        true => (0..features.count()).collect(),
        false => features.tfs().iter().copied().chain(motifs).collect(),
    };
    keep_largest(&mut all, MOST_PREDICTORS, |feature| units[*feature]);
    all.sort_unstable();
    all
}

/// A constant feature has no effect, and feels none.
pub(crate) fn inverse(units: &Array1<f32>) -> Array1<f32> {
    units.mapv(|unit| if unit > 1e-6 { unit.recip() } else { 0.0 })
}
