//! Fused kernels for the Flex backend. Each entry point returns `None` for any other tensor.

mod activations;
mod dispatch;
mod layers;
mod matrix;
mod perceptrons;
mod rowwise;
mod updates;

pub(crate) use activations::{gelu, softplus};
pub(crate) use layers::{gate, linear, matmul};
pub(crate) use perceptrons::perceptrons;
pub(crate) use rowwise::{add_scaled, cosine_to, squared_distance, unit_rows};
pub(crate) use updates::{adam, welford};
