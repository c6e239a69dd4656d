//! SparseVFC (Ma et al. 2013): a sum of Gaussian kernels, fitted by EM with a share of outliers.

use std::f64::consts::TAU;

use dynavelo_core::DataError;
use dynavelo_core::parallel::product;
use nalgebra::DMatrix;
use ndarray::{Array1, Array2, ArrayView2, Axis};

use crate::FieldError;

const SMOOTHNESS: f64 = 3.0;
const OUTLIER_VOLUME: f64 = 5.0;
const SMALLEST_WEIGHT: f64 = 1e-5;
const MOST_ROUNDS: usize = 500;

/// f(x) = Σ coefficient × exp(-β |x - centre|²).
#[derive(Clone, Debug, PartialEq)]
pub struct VectorField {
    /// The control points, as rows.
    pub centres: Array2<f64>,
    /// A row for each.
    pub coefficients: Array2<f64>,
    /// One over the squared bandwidth.
    pub beta: f64,
}

impl VectorField {
    /// Fits `velocities` at `points`, with the rows `centres` as control points.
    pub fn fit(
        points: ArrayView2<f64>,
        velocities: ArrayView2<f64>,
        centres: &[usize],
    ) -> Result<Self, FieldError> {
        DataError::check_length("a column of the velocities", velocities.nrows(), points.nrows())?;
        DataError::check_length("a row of the velocities", velocities.ncols(), points.ncols())?;
        if centres.len() < 2 || centres.iter().any(|centre| *centre >= points.nrows()) {
            return Err(FieldError::Degenerate);
        }
        let centres = points.select(Axis(0), centres);
        let mut field = Self {
            beta: bandwidth(&centres).powi(-2),
            coefficients: Array2::zeros(centres.dim()),
            centres,
        };
        let gram = field.kernels(field.centres.view());
        let kernels = field.kernels(points);
        let dimensions = points.ncols() as f64;
        let mut errors = velocities.pow2().sum_axis(Axis(1));
        let mut variance = errors.sum() / velocities.len() as f64;
        let mut inliers = 0.9;
        let mut energy = 1.0;
        variance = if variance < 1e-8 { 1e-7 } else { variance };
        for _ in 0..MOST_ROUNDS {
            let outlier = (TAU * variance).powf(dimensions / 2.0) * (1.0 - inliers)
                / (inliers * OUTLIER_VOLUME);
            let fits = (&errors / (-2.0 * variance)).exp();
            let floor = fits.iter().copied().filter(|fit| *fit > 0.0).fold(1.0, f64::min);
            let weights = fits.mapv(|fit| fit.max(floor) / (fit.max(floor) + outlier));
            let roughness = (gram.dot(&field.coefficients) * &field.coefficients).sum();
            let now = weights.dot(&errors) / (2.0 * variance)
                + weights.sum() * variance.ln() * dimensions / 2.0
                + SMOOTHNESS / 2.0 * roughness;
            let change = ((now - std::mem::replace(&mut energy, now)) / now).abs();

            let weights = weights.mapv(|weight| weight.max(SMALLEST_WEIGHT));
            let weighted = &kernels * &weights.view().insert_axis(Axis(1));
            let system = product(weighted.t(), kernels.view()) + &gram * (SMOOTHNESS * variance);
            field.coefficients = solved(&system, &product(weighted.t(), velocities))
                .ok_or(FieldError::Degenerate)?;
            errors = (product(kernels.view(), field.coefficients.view()) - velocities)
                .pow2()
                .sum_axis(Axis(1));
            variance = weights.dot(&errors) / (weights.sum() * dimensions);
            inliers = (weights.iter().filter(|weight| **weight > 0.75).count() as f64
                / weights.len() as f64)
                .clamp(0.05, 0.95);
            if change <= 1e-5 || variance <= 1e-8 {
                break;
            }
        }
        Ok(field)
    }

    /// The velocity at each row.
    pub fn at(&self, points: ArrayView2<f64>) -> Array2<f64> {
        self.kernels(points).dot(&self.coefficients)
    }

    /// At each row, the derivative of each velocity (columns) by each coordinate (rows).
    pub fn jacobians(&self, points: ArrayView2<f64>) -> Vec<Array2<f64>> {
        let jacobian = |(point, kernels): (ndarray::ArrayView1<f64>, ndarray::ArrayView1<f64>)| {
            ((&self.centres - &point) * (&kernels * (2.0 * self.beta)).insert_axis(Axis(1)))
                .t()
                .dot(&self.coefficients)
        };
        points.rows().into_iter().zip(self.kernels(points).rows()).map(jacobian).collect()
    }

    fn kernels(&self, points: ArrayView2<f64>) -> Array2<f64> {
        squared_distances(points, self.centres.view())
            .mapv_into(|square| (-self.beta * square).exp())
    }
}

fn squared_distances(from: ArrayView2<f64>, to: ArrayView2<f64>) -> Array2<f64> {
    let [rows, columns]: [Array1<f64>; 2] =
        [from.pow2().sum_axis(Axis(1)), to.pow2().sum_axis(Axis(1))];
    (product(from.view(), to.t()) * -2.0 + rows.insert_axis(Axis(1)) + columns)
        .mapv_into(|square| square.max(0.0))
}

/// From the mean distance between each centre and its nearest fifth.
fn bandwidth(centres: &Array2<f64>) -> f64 {
    let near = (centres.nrows() / 5).max(2) - 1;
    let total = |row: ndarray::ArrayView1<f64>| {
        let mut squares = row.to_vec();
        squares.sort_by(f64::total_cmp);
        squares[1..=near].iter().map(|square| square.sqrt()).sum::<f64>()
    };
    2_f64.sqrt() / 1.5
        * squared_distances(centres.view(), centres.view())
            .rows()
            .into_iter()
            .map(total)
            .sum::<f64>()
        / (near * centres.nrows()) as f64
}

fn solved(system: &Array2<f64>, targets: &Array2<f64>) -> Option<Array2<f64>> {
    let [left, right] = [system, targets].map(|array| {
        DMatrix::from_fn(array.nrows(), array.ncols(), |row, column| array[[row, column]])
    });
    let solution = left
        .lu()
        .solve(&right)
        .filter(|solution| solution.iter().all(|value| value.is_finite()))?;
    Some(Array2::from_shape_fn(targets.dim(), |at| solution[at]))
}

#[cfg(test)]
pub(crate) mod tests {
    use ndarray::array;

    use super::*;

    /// A rotation, of which every twentieth velocity is wild.
    pub fn rotation() -> VectorField {
        let points = Array2::from_shape_fn((400, 2), |(cell, axis)| {
            [cell / 20, cell % 20][axis] as f64 / 6.0 - 1.6
        });
        let mut velocities = points.dot(&array![[0.0, 0.1], [-0.1, 0.0]]);
        (0..400).step_by(21).for_each(|cell| velocities.row_mut(cell).fill(1.0));
        VectorField::fit(points.view(), velocities.view(), &(0..400).step_by(7).collect::<Vec<_>>())
            .unwrap()
    }

    #[test]
    fn a_rotation_is_found_among_outliers_with_its_jacobian() {
        let field = rotation();
        let point = array![[0.5, 0.5]];
        assert!(
            (field.at(point.view()) - array![[-0.05, 0.05]]).iter().all(|error| error.abs() < 2e-3)
        );
        let jacobian = field.jacobians(point.view()).remove(0);
        let steps = Array2::<f64>::eye(2) * 1e-5;
        let [ahead, behind] = [&point + &steps, &point - &steps].map(|at| field.at(at.view()));
        let errors = &jacobian - (ahead - behind) / 2e-5;
        assert!(errors.iter().all(|error| error.abs() < 1e-8), "{errors}");
        let spin = (jacobian[[0, 1]] - jacobian[[1, 0]]) / 2.0;
        assert!((spin - 0.1).abs() < 5e-3, "{spin}");
    }
}
