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
#[cfg(any(feature = "flex", feature = "ndarray", feature = "cuda"))]
mod default;
#[cfg(any(feature = "flex", feature = "cuda"))]
mod downcast;
mod error;
#[cfg(feature = "flex")]
mod flex;
pub mod host;
mod operands;
pub mod ops;
mod rows;
mod workers;

pub use burn;
pub use compute::Compute;
#[cfg(any(feature = "flex", feature = "ndarray", feature = "cuda"))]
pub use default::DefaultBackend;
pub use error::ComputeError;
pub use rows::Rows;
pub use workers::Workers;
