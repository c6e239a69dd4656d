//! Mean levels of each cell type, on a scale that depth and normalisation do not change.

use dynavelo_core::dynamics::joined;
use dynavelo_core::stats::{correlation, percentile, thinned};
use dynavelo_core::{ALL, Fitted, Kind, Moments};
use ndarray::{Array1, Array2, Axis, s};

use crate::{PerturbError, Profile};

/// With fewer of a kind, the median feature may be one that truly changes. They are then taken as they are.
pub(crate) const FEWEST_FEATURES: usize = 20;
const MOST_CELLS: usize = 4000;
const CELLS_AT_ONCE: usize = 256;
const CELLS_FOR_BASE: usize = 50;
/// Two samples of one tissue agree better than this in their genes' log means, and in the spread of those.
const LEAST_AGREEMENT: f64 = 0.5;
const MOST_STRETCH: f32 = 1.5;

/// One animal, or one batch of it. Genes are in normalised counts, and the matrices are types × features.
pub(super) struct Bulk {
    pub cells: Array1<f32>,
    pub means: Array2<f32>,
    /// Between cells.
    pub variances: Array2<f32>,
}

impl Bulk {
    /// One for each batch, with the types and the features of `profile`.
    pub fn of_batches(sample: &Fitted, profile: &Profile) -> Vec<Self> {
        let genes = profile.features.of_kind(Kind::Rna);
        let to_natural = natural_log_factor(sample);
        let moments = |cells: &[usize]| {
            let mut moments = Moments::new(profile.columns.len());
            for cells in thinned(cells, MOST_CELLS).chunks(CELLS_AT_ONCE) {
                let mut values =
                    joined(&sample.data().inputs(cells)).select(Axis(1), &profile.columns);
                let linear =
                    |level: f32| if level > 0.0 { (level * to_natural).exp_m1() } else { 0.0 };
                values.slice_mut(s![.., genes.clone()]).mapv_inplace(linear);
                moments.merge(&Moments::of(values.view()));
            }
            moments
        };
        let all = sample.data().cells_by_name();
        let batches =
            sample.batches().map_or_else(|| vec![all.clone()], |own| own.members(all.clone()));
        let of_batch = |cells: &Vec<usize>| {
            let of_type = |(name, _): &(String, _)| {
                let groups = sample.groups();
                let belongs =
                    |cell: &usize| name == ALL || groups.names()[groups.codes()[*cell]] == *name;
                moments(&Vec::from_iter(cells.iter().copied().filter(belongs)))
            };
            Self::new(&Vec::from_iter(profile.types().iter().map(of_type)), profile.columns.len())
        };
        batches.iter().map(of_batch).filter(|batch| batch.cells.sum() > 0.0).collect()
    }

    fn new(types: &[Moments], features: usize) -> Self {
        let table = |value: fn(&Moments, usize) -> f64| {
            let entry = |(own, feature): (usize, usize)| value(&types[own], feature) as f32;
            Array2::from_shape_fn((types.len(), features), entry)
                .mapv(|value| if value.is_finite() { value } else { 0.0 })
        };
        Self {
            cells: types.iter().map(|own| own.count as f32).collect(),
            means: table(Moments::mean),
            variances: table(Moments::variance),
        }
    }

    /// Multiplies the genes, and the motifs, so that the median one matches `reference`.
    pub fn match_scale(
        &mut self,
        reference: &Array2<f32>,
        profile: &Profile,
    ) -> Result<(), PerturbError> {
        let shares = &self.cells / self.cells.sum();
        for (kind, features) in profile.features.kinds() {
            let sizes = |means: &Array2<f32>| {
                let means = means.slice(s![.., features.clone()]);
                match kind {
                    Kind::Rna => shares.dot(&means).ln(),
                    // A score's zero is arbitrary, so its size is how far the types differ.
                    Kind::Motif => shares.dot(&(&means - &shares.dot(&means)).pow2()).sqrt().ln(),
                }
            };
            let mut pairs: Vec<(f32, f32)> =
                sizes(&self.means).into_iter().zip(sizes(reference)).collect();
            pairs.retain(|(own, other)| own.is_finite() && other.is_finite());
            if pairs.len() < FEWEST_FEATURES {
                continue;
            }
            if kind == Kind::Rna {
                check_agreement(&pairs)?;
            }
            let factor =
                percentile(&mut Vec::from_iter(pairs.iter().map(|(own, other)| other - own)), 50.0)
                    .exp();
            self.means.slice_mut(s![.., features.clone()]).mapv_inplace(|mean| mean * factor);
            self.variances
                .slice_mut(s![.., features])
                .mapv_inplace(|variance| variance * factor * factor);
        }
        Ok(())
    }
}

/// `pairs` have each gene's log mean in two samples.
fn check_agreement(pairs: &[(f32, f32)]) -> Result<(), PerturbError> {
    let agreement =
        correlation(pairs.iter().map(|(own, other)| (f64::from(*own), f64::from(*other))));
    let spread = |side: fn(&(f32, f32)) -> f32| {
        let mut logs = Vec::from_iter(pairs.iter().map(side));
        percentile(&mut logs, 95.0) - percentile(&mut logs, 50.0)
    };
    let stretch = spread(|pair| pair.0) / spread(|pair| pair.1);
    let stretch = stretch.max(stretch.recip());
    match agreement < LEAST_AGREEMENT || stretch > MOST_STRETCH {
        true => Err(PerturbError::NoCommonScale { agreement, stretch }),
        false => Ok(()),
    }
}

/// What turns a sample's logs into natural ones. A cell's two smallest values are of one count and of two, in the right base alone.
fn natural_log_factor(sample: &Fitted) -> f32 {
    let levels = sample.data().inputs(&sample.some_cells(CELLS_FOR_BASE)).remove(0);
    let misfit = |factor: f32| {
        let of_cell = |levels: ndarray::ArrayView1<f32>| {
            let above = |bound: f32| {
                levels.iter().copied().filter(|level| *level > bound).fold(f32::MAX, f32::min)
            };
            let one = above(0.0);
            let two = above(one * 1.001);
            ((two * factor).exp_m1() / (one * factor).exp_m1() - 2.0).abs()
        };
        percentile(&mut Vec::from_iter(levels.rows().into_iter().map(of_cell)), 50.0)
    };
    let fits = |factor: &f32| misfit(*factor) < misfit(1.0) / 10.0;
    [std::f32::consts::LN_2, std::f32::consts::LN_10].into_iter().find(fits).unwrap_or(1.0)
}
