//! Neural network layers.

use burn::tensor::Tensor;
use burn::tensor::activation::relu;
use burn::tensor::backend::Backend;

use crate::Rows;
use crate::operands::Perceptrons;

/// The matrix product.
pub fn matmul<B: Backend>(left: Rows<B>, right: Rows<B>) -> Rows<B> {
    fused!(matmul(&left, &right));
    products(left, right)
}

/// The product of two matrices, or of each pair in two stacks of equally many.
///
/// Unlike burn's own, it keeps full precision on a GPU.
pub fn products<B: Backend, const D: usize>(
    left: Tensor<B, D>,
    right: Tensor<B, D>,
) -> Tensor<B, D> {
    #[cfg(feature = "cuda")]
    if let Some(result) = crate::cuda::matmul(&left, &right) {
        return result;
    }
    left.matmul(right)
}

/// `input · weight + bias`, with `weight` as `[in, out]` and `bias` as `[1, out]`.
pub fn linear<B: Backend>(input: Rows<B>, weight: Rows<B>, bias: Rows<B>) -> Rows<B> {
    fused!(linear(&input, &weight, &bias));
    products(input, weight) + bias
}

/// The exact GELU. burn's own has the gradient of the tanh approximation on some backends.
pub fn gelu<B: Backend>(input: Rows<B>) -> Rows<B> {
    fused!(gelu(&input));
    let erf = input.clone().div_scalar(std::f64::consts::SQRT_2).erf();
    input * erf.add_scalar(1.0).mul_scalar(0.5)
}

/// The derivative of [`gelu`].
pub fn gelu_slope<B: Backend>(input: Rows<B>) -> Rows<B> {
    let below =
        input.clone().div_scalar(std::f64::consts::SQRT_2).erf().add_scalar(1.0).mul_scalar(0.5);
    let density = input
        .clone()
        .square()
        .mul_scalar(-0.5)
        .clamp_min(-40.0)
        .exp()
        .div_scalar(std::f64::consts::TAU.sqrt());
    below + input * density
}

/// `ln(1 + exp(input))`, without overflow.
pub fn softplus<B: Backend>(input: Rows<B>) -> Rows<B> {
    const LINEAR_ABOVE: f32 = 20.0;
    fused!(softplus(&input));
    input.clone().clamp_max(LINEAR_ABOVE).exp().log1p() + relu(input.sub_scalar(LINEAR_ABOVE))
}

/// `values` where `switch` is positive, and zero elsewhere. `gate(x, x)` is the ReLU.
pub fn gate<B: Backend>(values: Rows<B>, switch: Rows<B>) -> Rows<B> {
    fused!(gate(&values, &switch));
    values.mask_fill(switch.lower_equal_elem(0.0), 0.0)
}

impl<B: Backend> Perceptrons<'_, B> {
    /// The outputs of all networks.
    pub fn forward(&self, input: Rows<B>) -> Rows<B> {
        fused!(perceptrons(self, &input));
        let weight = self.hidden_weight.clone();
        let bias = self.hidden_bias.clone();
        let hidden = gelu(linear(input, weight, bias)).chunk(self.widths.len(), 1);
        let weights = self.output_weight.clone();
        let weights = weights.split_with_sizes(self.widths.to_vec(), 1);
        let outputs = hidden.into_iter().zip(weights).map(|(h, w)| products(h, w));
        Rows::cat(outputs.collect(), 1) + self.output_bias.clone()
    }
}
