use burn::tensor::backend::Backend;
use dynavelo_core::simd::sum_pairs;
use dynavelo_core::vectorised;

use super::dispatch::{Kernel, read, run};
use super::matrix::{Matrix, extend_pairs};
use crate::Rows;
use crate::operands::MIN_LENGTH;

pub fn add_scaled<B: Backend>(
    base: &Rows<B>,
    slope: &Rows<B>,
    scale: &Rows<B>,
    factor: f64,
) -> Option<Rows<B>> {
    run(AddScaled(factor as f32), [base, slope, scale])
}

pub fn squared_distance<B: Backend>(rows: &Rows<B>, target: &Rows<B>) -> Option<Rows<B>> {
    run(SquaredDistance(read(target)?), [rows])
}

pub fn unit_rows<B: Backend>(rows: &Rows<B>) -> Option<Rows<B>> {
    run(UnitRows, [rows])
}

pub fn cosine_to<B: Backend>(rows: &Rows<B>, target: &Rows<B>) -> Option<Rows<B>> {
    run(CosineTo(read(target)?), [rows])
}

/// `value(the row's constant, left element, right element)` for every element.
fn map<C: Copy>(
    left: &Matrix,
    right: &Matrix,
    constant: impl Fn(usize) -> C,
    value: impl Fn(C, f32, f32) -> f32,
) -> Matrix {
    assert_eq!(left.shape(), right.shape());
    let mut output = Vec::with_capacity(left.values().len());
    vectorised!({
        for (row, (left, right)) in left.rows().zip(right.rows()).enumerate() {
            let constant = constant(row);
            extend_pairs(&mut output, left, right, |l, r| value(constant, l, r));
        }
    });
    Matrix::new(output, left.shape())
}

/// The sum of `term(left element, right element)` over each row.
fn row_sums(left: &Matrix, right: &Matrix, term: impl Fn(f32, f32) -> f32) -> Vec<f32> {
    assert_eq!(left.shape(), right.shape());
    let mut sums = Vec::with_capacity(left.shape()[0]);
    vectorised!({
        for (left, right) in left.rows().zip(right.rows()) {
            sums.push(sum_pairs(left, right, &term));
        }
    });
    sums
}

fn column(values: Vec<f32>) -> Matrix {
    let rows = values.len();
    Matrix::new(values, [rows, 1])
}

fn inverse_lengths(squares: Vec<f32>) -> Vec<f32> {
    // Not `max`, which would hide a NaN.
    let floored = |length: f32| if length < MIN_LENGTH { MIN_LENGTH } else { length };
    squares.into_iter().map(|square| floored(square.sqrt()).recip()).collect()
}

/// Holds the constant factor.
#[derive(Debug)]
struct AddScaled(f32);

impl Kernel<3> for AddScaled {
    type Saved = ();

    fn forward(&self, [base, slope, scale]: &[Matrix; 3], _: bool) -> (Matrix, ()) {
        let factor = self.0;
        let scale = scale.values();
        (map(base, slope, |row| factor * scale[row], |h, b, s| b + h * s), ())
    }

    fn backward(
        &self,
        [_, slope, scale]: &[Matrix; 3],
        _: (),
        gradient: Matrix,
        wanted: [bool; 3],
    ) -> [Option<Matrix>; 3] {
        let factor = self.0;
        let scale = scale.values();
        let by_slope = map(&gradient, slope, |row| factor * scale[row], |h, g, _| h * g);
        let by_scale = wanted[2].then(|| column(row_sums(&gradient, slope, |g, s| factor * g * s)));
        [Some(gradient), Some(by_slope), by_scale]
    }
}

/// Holds the target.
#[derive(Debug)]
struct SquaredDistance(Matrix);

impl Kernel<1> for SquaredDistance {
    type Saved = ();

    fn forward(&self, [rows]: &[Matrix; 1], _: bool) -> (Matrix, ()) {
        (column(row_sums(rows, &self.0, |x, t| (x - t) * (x - t))), ())
    }

    fn backward(
        &self,
        [rows]: &[Matrix; 1],
        _: (),
        gradient: Matrix,
        _: [bool; 1],
    ) -> [Option<Matrix>; 1] {
        let gradient = gradient.values();
        [Some(map(rows, &self.0, |row| 2.0 * gradient[row], |g, x, t| g * (x - t)))]
    }
}

#[derive(Debug)]
struct UnitRows;

impl Kernel<1> for UnitRows {
    /// The unit rows, and the inverse of each length.
    type Saved = (Matrix, Vec<f32>);

    fn forward(&self, [rows]: &[Matrix; 1], _: bool) -> (Matrix, Self::Saved) {
        let inverse = inverse_lengths(row_sums(rows, rows, |x, _| x * x));
        let units = map(rows, rows, |row| inverse[row], |inverse, x, _| x * inverse);
        (units.clone(), (units, inverse))
    }

    fn backward(
        &self,
        _: &[Matrix; 1],
        (units, inverse): Self::Saved,
        gradient: Matrix,
        _: [bool; 1],
    ) -> [Option<Matrix>; 1] {
        let along = row_sums(&gradient, &units, |g, u| g * u);
        [Some(map(
            &gradient,
            &units,
            |row| (along[row], inverse[row]),
            |(along, inverse), g, u| (g - along * u) * inverse,
        ))]
    }
}

/// Holds the target.
#[derive(Debug)]
struct CosineTo(Matrix);

#[inline(always)]
fn if_known(target: f32, value: f32) -> f32 {
    if target.is_nan() { 0.0 } else { value }
}

impl Kernel<1> for CosineTo {
    /// Each row's gradient is `first × target - second × row`.
    type Saved = Vec<(f32, f32)>;

    fn forward(&self, [rows]: &[Matrix; 1], _: bool) -> (Matrix, Self::Saved) {
        let own = inverse_lengths(row_sums(rows, &self.0, |x, t| if_known(t, x * x)));
        let target = inverse_lengths(row_sums(rows, &self.0, |_, t| if_known(t, t * t)));
        let dots = row_sums(rows, &self.0, |x, t| if_known(t, x * t));
        let per_row = (dots.iter().zip(own).zip(target)).map(|((dot, own), target)| {
            let cosine = dot * own * target;
            (cosine, (own * target, cosine * own * own))
        });
        let (cosines, factors) = per_row.unzip();
        (column(cosines), factors)
    }

    fn backward(
        &self,
        [rows]: &[Matrix; 1],
        factors: Self::Saved,
        gradient: Matrix,
        _: [bool; 1],
    ) -> [Option<Matrix>; 1] {
        let gradient = gradient.values();
        [Some(map(
            rows,
            &self.0,
            |row| (gradient[row], factors[row]),
            |(g, (first, second)), x, t| if_known(t, g * (first * t - second * x)),
        ))]
    }
}
