//! Tensor primitives. Each is defined here by burn's own operations, for every backend.

/// Returns from the calling function if the tensors belong to a backend with a fused kernel.
macro_rules! fused {
    ($call:ident($($argument:expr),*)) => {
        #[cfg(feature = "flex")]
        if let Some(result) = crate::flex::$call($($argument),*) {
            return result;
        }
    };
}

mod layers;
mod rowwise;
mod updates;

pub use layers::{gate, gelu, gelu_slope, linear, matmul, products, softplus};
pub use rowwise::{add_scaled, cosine_to, squared_distance, unit_rows};
pub use updates::Moments;

pub use crate::operands::{AdamStep, Perceptrons};
