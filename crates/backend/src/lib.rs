//! The tensor primitives that burn lacks, and the choice of backend.
//!
//! Every function in [`ops`] works on any burn backend. With the `flex` feature, 32-bit tensors of
//! the Flex backend take a fused SIMD path that computes the same values and gradients.
//!
//! ```
//! use dynavelo_backend::{DefaultBackend, host, ops};
//!
//! let x = host::upload::<DefaultBackend>(vec![0.0, 10.0], [1, 2], &Default::default());
//! assert_eq!(host::download(ops::gelu(x)), [0.0, 10.0]);
//! ```

mod compute;
#[cfg(feature = "cuda")]
mod cuda;
mod error;
#[cfg(feature = "flex")]
mod flex;
pub mod host;
pub mod ops;
mod workers;

pub use burn;
pub use compute::Compute;
pub use error::ComputeError;
pub use workers::Workers;

/// A two-dimensional tensor. Rows are cells, or other independent items.
pub type Rows<B> = burn::tensor::Tensor<B, 2>;

cfg_select! {
    feature = "cuda" => {
        /// The backend that the Cargo features select: `cuda`, else `ndarray`, else `flex`.
        pub type DefaultBackend = burn_cuda::Cuda;
    }
    feature = "ndarray" => {
        /// The backend that the Cargo features select: `cuda`, else `ndarray`, else `flex`.
        pub type DefaultBackend = burn_ndarray::NdArray;
    }
    feature = "flex" => {
        /// The backend that the Cargo features select: `cuda`, else `ndarray`, else `flex`.
        pub type DefaultBackend = burn_flex::Flex;
    }
    _ => {}
}
