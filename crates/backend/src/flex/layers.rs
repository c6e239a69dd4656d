use burn::tensor::backend::Backend;
use burn_flex::FlexTensor;
use dynavelo_core::vectorised;

use super::dispatch::{Kernel, read, run};
use super::matrix::{Matrix, add_product, extend_pairs, product, repeated};
use crate::Rows;

pub fn matmul<B: Backend>(left: &Rows<B>, right: &Rows<B>) -> Option<Rows<B>> {
    run(Product, [left, right])
}

pub fn linear<B: Backend>(input: &Rows<B>, weight: &Rows<B>, bias: &Rows<B>) -> Option<Rows<B>> {
    run(Linear, [input, weight, bias])
}

pub fn gate<B: Backend>(values: &Rows<B>, switch: &Rows<B>) -> Option<Rows<B>> {
    run(Gate(read(switch)?), [values])
}

#[derive(Debug)]
struct Product;

impl Kernel<2> for Product {
    type Saved = ();

    fn arrange(input: &FlexTensor) -> Matrix {
        Matrix::either_order(input)
    }

    fn forward(&self, [left, right]: &[Matrix; 2], _: bool) -> (Matrix, ()) {
        (product(left.view(), right.view()).into(), ())
    }

    fn backward(
        &self,
        [left, right]: &[Matrix; 2],
        _: (),
        gradient: Matrix,
        wanted: [bool; 2],
    ) -> [Option<Matrix>; 2] {
        [
            wanted[0].then(|| product(gradient.view(), right.view().t()).into()),
            wanted[1].then(|| product(left.view().t(), gradient.view()).into()),
        ]
    }
}

#[derive(Debug)]
struct Linear;

impl Kernel<3> for Linear {
    type Saved = ();

    fn forward(&self, [input, weight, bias]: &[Matrix; 3], _: bool) -> (Matrix, ()) {
        let mut output = repeated(bias, input.shape()[0]);
        add_product(output.view_mut(), input.view(), weight.view());
        (output.into(), ())
    }

    fn backward(
        &self,
        [input, weight, _]: &[Matrix; 3],
        _: (),
        gradient: Matrix,
        wanted: [bool; 3],
    ) -> [Option<Matrix>; 3] {
        let by_bias = wanted[2].then(|| gradient.column_sums());
        let factors = [input.clone(), weight.clone()];
        let [by_input, by_weight] =
            Product.backward(&factors, (), gradient, [wanted[0], wanted[1]]);
        [by_input, by_weight, by_bias]
    }
}

/// Holds the switch.
#[derive(Debug)]
struct Gate(Matrix);

impl Gate {
    fn apply(&self, input: &Matrix) -> Matrix {
        let values = input.values();
        let switch = self.0.values();
        let mut output = Vec::with_capacity(values.len());
        vectorised!({
            extend_pairs(&mut output, values, switch, |v, s| if s <= 0.0 { 0.0 } else { v })
        });
        Matrix::new(output, input.shape())
    }
}

impl Kernel<1> for Gate {
    type Saved = ();

    fn forward(&self, [values]: &[Matrix; 1], _: bool) -> (Matrix, ()) {
        (self.apply(values), ())
    }

    fn backward(
        &self,
        _: &[Matrix; 1],
        _: (),
        gradient: Matrix,
        _: [bool; 1],
    ) -> [Option<Matrix>; 1] {
        [Some(self.apply(&gradient))]
    }
}
