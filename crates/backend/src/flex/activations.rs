use burn::tensor::backend::Backend;
use dynavelo_core::vectorised;

use super::dispatch::{Kernel, run};
use super::matrix::{Matrix, extend_pairs};
use crate::Rows;

pub fn gelu<B: Backend>(input: &Rows<B>) -> Option<Rows<B>> {
    run(Gelu, [input])
}

pub fn softplus<B: Backend>(input: &Rows<B>) -> Option<Rows<B>> {
    run(Softplus, [input])
}

/// An elementwise function, written without branches or calls so that it vectorises.
pub trait Activation: std::fmt::Debug + Send + 'static {
    fn value_and_slope(x: f32) -> (f32, f32);
}

impl<A: Activation> Kernel<1> for A {
    type Saved = Vec<f32>;

    fn forward(&self, [input]: &[Matrix; 1], tracked: bool) -> (Matrix, Vec<f32>) {
        let mut values = input.values().to_vec();
        let slopes = activate::<A>(&mut values, tracked);
        (Matrix::new(values, input.shape()), slopes)
    }

    fn backward(
        &self,
        _: &[Matrix; 1],
        slopes: Vec<f32>,
        gradient: Matrix,
        _: [bool; 1],
    ) -> [Option<Matrix>; 1] {
        let mut result = Vec::with_capacity(slopes.len());
        extend_pairs(&mut result, gradient.values(), &slopes, |g, s| g * s);
        [Some(Matrix::new(result, gradient.shape()))]
    }
}

/// Applies the function in place. Returns its slope at each value, if `tracked`.
pub fn activate<A: Activation>(values: &mut [f32], tracked: bool) -> Vec<f32> {
    let mut slopes = vec![0.0; if tracked { values.len() } else { 0 }];
    vectorised!({
        if tracked {
            for (value, slope) in values.iter_mut().zip(&mut slopes) {
                (*value, *slope) = A::value_and_slope(*value);
            }
        } else {
            for value in values {
                *value = A::value_and_slope(*value).0;
            }
        }
    });
    slopes
}

#[derive(Debug)]
struct Softplus;

impl Activation for Softplus {
    /// Uses ln(1 + e) = 2 artanh(e / (2 + e)), whose series converges fast for e in (0, 1].
    #[inline(always)]
    fn value_and_slope(x: f32) -> (f32, f32) {
        const ARTANH: [f32; 7] =
            [1.0 / 13.0, 1.0 / 11.0, 1.0 / 9.0, 1.0 / 7.0, 1.0 / 5.0, 1.0 / 3.0, 1.0];
        let small = exp2_of_negative(-x.abs() * std::f32::consts::LOG2_E);
        let ratio = small / (2.0 + small);
        let (linear, numerator) = if x < 0.0 { (0.0, small) } else { (x, 1.0) };
        (linear + 2.0 * ratio * horner(ARTANH, ratio * ratio), numerator / (1.0 + small))
    }
}

#[derive(Debug)]
pub struct Gelu;

impl Activation for Gelu {
    /// Uses formula 26.2.17 of Abramowitz and Stegun for the normal tail, which is within 7.5e-8.
    #[inline(always)]
    fn value_and_slope(x: f32) -> (f32, f32) {
        const TAIL: [f32; 5] = [1.330_274_4, -1.821_256, 1.781_477_9, -0.356_563_78, 0.319_381_53];
        let density = 0.398_942_3 * exp2_of_negative(x * x * (-0.5 * std::f32::consts::LOG2_E));
        let t = 1.0 / x.abs().mul_add(0.231_641_9, 1.0);
        let tail = density * t * horner(TAIL, t);
        let below = if x < 0.0 { tail } else { 1.0 - tail };
        (x * below, x.mul_add(density, below))
    }
}

/// Stops at 2^-60, which keeps later products away from slow subnormal numbers.
#[inline(always)]
fn exp2_of_negative(x: f32) -> f32 {
    // Taylor's series of 2^x, on [-1/2, 1/2].
    const SERIES: [f32; 7] = [
        1.540_353e-4,
        1.333_355_8e-3,
        9.618_129e-3,
        5.550_411e-2,
        0.240_226_5,
        std::f32::consts::LN_2,
        1.0,
    ];
    // Adding 1.5 × 2^23 rounds to an integer and leaves it in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let x = if x < -60.0 { -60.0 } else { x };
    let rounded = x + ROUNDER;
    let power = f32::from_bits(rounded.to_bits().wrapping_add(127) << 23);
    power * horner(SERIES, x - (rounded - ROUNDER))
}

#[inline(always)]
fn horner<const N: usize>(coefficients: [f32; N], x: f32) -> f32 {
    let mut sum = coefficients[0];
    for coefficient in &coefficients[1..] {
        sum = sum.mul_add(x, *coefficient);
    }
    sum
}
