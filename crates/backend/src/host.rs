//! Moving values between host memory and a backend.

use burn::tensor::backend::Backend;
use burn::tensor::{Int, Tensor, TensorData};

use crate::Rows;
use ndarray::{Array2, ArrayView2};

/// Makes a tensor from row-major values.
///
/// # Panics
/// If `values` does not have `shape`'s number of elements.
pub fn upload<B: Backend>(values: Vec<f32>, shape: [usize; 2], device: &B::Device) -> Rows<B> {
    Rows::from_data(TensorData::new(values, shape), device)
}

/// Returns a tensor's values in row-major order.
pub fn download<B: Backend>(tensor: Rows<B>) -> Vec<f32> {
    let data = tensor.into_data().convert::<f32>();
    data.into_vec().expect("the data was converted to f32")
}

/// Makes a tensor from an array.
pub fn from_array<B: Backend>(array: ArrayView2<f32>, device: &B::Device) -> Rows<B> {
    let values = array.as_slice().map_or_else(|| array.iter().copied().collect(), <[f32]>::to_vec);
    upload(values, array.dim().into(), device)
}

/// Returns a tensor as an array.
pub fn to_array<B: Backend>(tensor: Rows<B>) -> Array2<f32> {
    Array2::from_shape_vec(tensor.dims(), download(tensor)).expect("its own shape")
}

/// These rows of a tensor.
pub fn select_rows<B: Backend>(tensor: Rows<B>, rows: &[usize]) -> Rows<B> {
    let rows = TensorData::new(rows.iter().map(|row| *row as i32).collect(), [rows.len()]);
    let rows = Tensor::<B, 1, Int>::from_data(rows, &tensor.device());
    tensor.select(0, rows)
}

/// The same values, through which no gradient flows.
pub fn constant<B: Backend>(tensor: Rows<B>) -> Rows<B> {
    // `detach` alone leaves a tracked leaf tracked.
    tensor.detach().set_require_grad(false)
}

/// Gives `value` a derivative that was computed outside burn, without changing it.
///
/// `derivative` is that of each element of `value` by the same element of `input`.
pub fn with_derivative<B: Backend>(value: Rows<B>, input: Rows<B>, derivative: Rows<B>) -> Rows<B> {
    value + (input.clone() - constant(input)) * derivative
}
