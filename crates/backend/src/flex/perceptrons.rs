//! Linear, GELU, Linear as one kernel.
//!
//! The hidden values are stored unit by unit. The products then vectorise over rows, which fills
//! the registers at any layer width and reads the weights where they lie.

use std::ops::Range;

use burn::tensor::backend::Backend;
use dynavelo_core::simd::sum_pairs;
use dynavelo_core::vectorised;
use ndarray::{Array2, Order, ShapeBuilder, s};

use super::activations::{Gelu, activate};
use super::dispatch::{Kernel, run};
use super::matrix::{Matrix, add_product, product_in};
use crate::Rows;
use crate::operands::Perceptrons;

pub fn perceptrons<B: Backend>(layers: &Perceptrons<B>, input: &Rows<B>) -> Option<Rows<B>> {
    let units = layers.output_weight.dims()[0];
    let blocks = layers.widths.iter().enumerate().scan(0, |end, (index, width)| {
        *end += width;
        Some((index * units..(index + 1) * units, *end - width..*end))
    });
    let inputs =
        [input, layers.hidden_weight, layers.hidden_bias, layers.output_weight, layers.output_bias];
    run(Blocks(blocks.collect()), inputs)
}

/// Each network's hidden units and outputs.
#[derive(Debug)]
struct Blocks(Vec<(Range<usize>, Range<usize>)>);

impl Kernel<5> for Blocks {
    /// The hidden values, and the GELU's slopes.
    type Saved = (Array2<f32>, Vec<f32>);

    fn forward(&self, inputs: &[Matrix; 5], tracked: bool) -> (Matrix, Self::Saved) {
        let [input, hidden_weight, hidden_bias, output_weight, output_bias] = inputs;
        let rows = input.shape()[0];
        let mut hidden = product_in(Order::ColumnMajor, input.view(), hidden_weight.view());
        add_by_columns(&mut hidden, hidden_bias);
        let slopes = activate::<Gelu>(values_mut(&mut hidden), tracked);
        let mut output = Array2::zeros((rows, output_bias.shape()[1]).f());
        add_by_columns(&mut output, output_bias);
        for (units, outputs) in &self.0 {
            let units = s![.., units.clone()];
            let outputs = s![.., outputs.clone()];
            add_product(
                output.slice_mut(outputs),
                hidden.slice(units),
                output_weight.view().slice(outputs),
            );
        }
        (output.into(), (hidden, slopes))
    }

    fn backward(
        &self,
        [input, hidden_weight, _, output_weight, _]: &[Matrix; 5],
        (hidden, slopes): Self::Saved,
        gradient: Matrix,
        _: [bool; 5],
    ) -> [Option<Matrix>; 5] {
        let weight = output_weight.view();
        let by_output = gradient.view();
        let mut by_hidden = Array2::zeros(hidden.dim().f());
        let mut by_output_weight = Array2::zeros(weight.dim());
        for (units, outputs) in &self.0 {
            let units = s![.., units.clone()];
            let outputs = s![.., outputs.clone()];
            let by_output = by_output.slice(outputs);
            add_product(by_hidden.slice_mut(units), by_output, weight.slice(outputs).t());
            add_product(by_output_weight.slice_mut(outputs), hidden.slice(units).t(), by_output);
        }
        let (rows, units) = hidden.dim();
        let mut by_hidden_bias = Vec::with_capacity(units);
        vectorised!({
            let units = values_mut(&mut by_hidden).chunks_exact_mut(rows);
            for (unit, slopes) in units.zip(slopes.chunks_exact(rows)) {
                by_hidden_bias.push(sum_pairs(unit, slopes, |gradient, slope| gradient * slope));
                for (gradient, slope) in unit.iter_mut().zip(slopes) {
                    *gradient *= slope;
                }
            }
        });
        let by_input = product_in(Order::ColumnMajor, by_hidden.view(), hidden_weight.view().t());
        let by_hidden_weight = product_in(Order::RowMajor, input.view().t(), by_hidden.view());
        [
            by_input.into(),
            by_hidden_weight.into(),
            Matrix::new(by_hidden_bias, [1, units]),
            by_output_weight.into(),
            gradient.column_sums(),
        ]
        .map(Some)
    }
}

/// Adds a one-row matrix to every row of a column-major one.
fn add_by_columns(array: &mut Array2<f32>, bias: &Matrix) {
    let rows = array.nrows();
    vectorised!({
        for (column, bias) in values_mut(array).chunks_exact_mut(rows).zip(bias.values()) {
            for value in column {
                *value += bias;
            }
        }
    });
}

fn values_mut(array: &mut Array2<f32>) -> &mut [f32] {
    array.as_slice_memory_order_mut().expect("an owned array is contiguous")
}
