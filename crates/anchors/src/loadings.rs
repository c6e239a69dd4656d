//! Each feature as a linear function of a cell's point.

use dynavelo_core::simd::add_scaled;
use dynavelo_core::{Csr, Modality, vectorised};
use nalgebra::{SMatrix, SVector};
use ndarray::{Array2, Axis};
use rayon::prelude::*;

use crate::layout::{DIMENSIONS, Layout, Point, to_rows};

type Vector = SVector<f64, DIMENSIONS>;
type Square = SMatrix<f64, DIMENSIONS, DIMENSIONS>;

/// Columns per pass: few enough that their sums stay in cache.
const COLUMNS_AT_ONCE: usize = 512;
const CELLS_AT_ONCE: usize = 2048;

#[derive(Debug)]
pub(crate) struct Loadings {
    /// Dimensions × features.
    pub slopes: Array2<f32>,
    /// Batches × features.
    pub intercepts: Array2<f32>,
}

impl Loadings {
    /// Regresses within batches, so that a difference between them never enters a slope.
    pub fn new(modality: &Modality, layout: &Layout) -> Self {
        let members = layout.batches.members(0..layout.cells());
        let centres: Vec<Point> = members.iter().map(|cells| layout.mean(cells)).collect();
        let codes = layout.batches.codes();
        let centred = layout.each(|cell| layout.points[cell] - centres[codes[cell]]);
        let features = modality.columns().len();

        let mut means = Array2::<f64>::zeros((members.len(), features));
        let mut scatters = vec![0.0; features];
        let mut products = vec![Point::zeros(); features];
        for cells in (0..layout.cells()).collect::<Vec<_>>().chunks(CELLS_AT_ONCE) {
            let values = modality.sparse_rows(cells);
            for (row, batch) in codes[cells[0]..][..cells.len()].iter().enumerate() {
                let mut means = means.row_mut(*batch);
                let share = 1.0 / members[*batch].len() as f64;
                for (column, value) in values.row(row) {
                    means[column] += share * f64::from(value);
                    scatters[column] += f64::from(value).powi(2);
                }
            }
            add_products(&mut products, &values, &centred[cells[0]..][..cells.len()]);
        }
        for (means, cells) in means.rows().into_iter().zip(&members) {
            let size = cells.len() as f64;
            scatters
                .iter_mut()
                .zip(means)
                .for_each(|(scatter, mean)| *scatter -= size * mean * mean);
        }

        let whiten = whitening(&centred);
        let fits = products.into_iter().zip(scatters).map(|(product, scatter)| {
            let fit = whiten * product.cast::<f64>();
            // The floor keeps a feature without noise from being the only one that counts.
            let left = (scatter - fit.norm_squared()).max(1e-4 * scatter).max(1e-12);
            let noise = (left / layout.cells() as f64).sqrt();
            (fit / noise, noise)
        });
        let (scores, noises): (Vec<Vector>, Vec<f64>) = fits.unzip();
        let slopes = shrunk(&scores).into_iter().zip(noises);
        let slopes = to_rows(slopes.map(|(score, noise)| (whiten.tr_mul(&score) * noise).cast()));
        let slopes = slopes.t().as_standard_layout().into_owned();
        Self { intercepts: means.mapv(|mean| mean as f32) - to_rows(centres).dot(&slopes), slopes }
    }

    /// The features at `points`, as cells of these batches would show them.
    pub fn at(&self, points: &Array2<f32>, batches: &[usize]) -> Array2<f32> {
        points.dot(&self.slopes) + self.intercepts.select(Axis(0), batches)
    }

    pub fn of_features(&self, features: &[usize]) -> Self {
        let pick =
            |array: &Array2<f32>| array.select(Axis(1), features).as_standard_layout().into_owned();
        Self { slopes: pick(&self.slopes), intercepts: pick(&self.intercepts) }
    }
}

/// Adds value × point to each column's sum.
fn add_products(sums: &mut [Point], values: &Csr, points: &[Point]) {
    sums.par_chunks_mut(COLUMNS_AT_ONCE).enumerate().for_each(|(block, sums)| {
        let first = block * COLUMNS_AT_ONCE;
        vectorised!({
            for (cell, point) in points.iter().enumerate() {
                for (column, value) in values.row_within(cell, first..first + sums.len()) {
                    add_scaled(&mut sums[column - first].data.0[0], value, &point.data.0[0]);
                }
            }
        });
    });
}

/// Makes the points' coordinates orthonormal. Directions without spread become zero.
fn whitening(points: &[Point]) -> Square {
    let eigen = outer_sum(points.iter().map(|point| point.cast())).symmetric_eigen();
    let floor = 1e-9 * eigen.eigenvalues.max();
    let scales = eigen.eigenvalues.map(|value| if value > floor { value.powf(-0.5) } else { 0.0 });
    Square::from_diagonal(&scales) * eigen.eigenvectors.transpose()
}

fn outer_sum(vectors: impl Iterator<Item = Vector>) -> Square {
    let mut sum = Square::zeros();
    vectors.for_each(|vector| sum.ger(1.0, &vector, &vector, 1.0));
    sum
}

/// Posterior means of coefficients that have noise of variance one.
///
/// The prior is learned from all features: its shape is their covariance, and each feature has a
/// scale of its own. A weakly expressed gene thereby keeps only the broad trends.
fn shrunk(scores: &[Vector]) -> Vec<Vector> {
    let eigen = (outer_sum(scores.iter().copied()) / scores.len() as f64).symmetric_eigen();
    let shape = eigen.eigenvalues.map(|variance| (variance - 1.0).max(1e-3));
    let priors = (-9..=6).map(|step| shape * 10_f64.powf(f64::from(step) / 3.0));
    let priors: Vec<(Vector, f64)> = priors
        .map(|variances| (variances.map(|v| v / (1.0 + v)), variances.map(f64::ln_1p).sum()))
        .collect();
    let shrink = |score: &Vector| {
        let turned = eigen.eigenvectors.tr_mul(score);
        let squares = turned.component_mul(&turned);
        let fit = |(kept, volume): &(Vector, f64)| 0.5 * (kept.dot(&squares) - volume);
        let best = priors.iter().map(fit).fold(f64::MIN, f64::max);
        let (kept, total) = priors.iter().fold((Vector::zeros(), 0.0), |(sum, total), prior| {
            let weight = (fit(prior) - best).exp();
            (sum + prior.0 * weight, total + weight)
        });
        eigen.eigenvectors * turned.component_mul(&kept) / total
    };
    scores.par_iter().map(shrink).collect()
}
