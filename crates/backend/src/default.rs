//! The backend that the Cargo features select.

use std::num::NonZeroUsize;

use crate::{Compute, ComputeError};

/// The backend that the Cargo features select: `cuda`, else `ndarray`, else `flex`.
pub type DefaultBackend = cfg_select! {
    feature = "cuda" => burn_cuda::Cuda,
    feature = "ndarray" => burn_ndarray::NdArray,
    _ => burn_flex::Flex,
};

impl Compute<DefaultBackend> {
    /// What suits the backend that the Cargo features select. A GPU is driven by one thread.
    #[cfg_attr(feature = "cuda", allow(unused_variables))]
    pub fn for_default_backend(threads: Option<NonZeroUsize>) -> Result<Self, ComputeError> {
        cfg_select! {
            feature = "cuda" => Self::gpu(Default::default(), crate::cuda::open()?),
            _ => Self::cpu(threads),
        }
    }
}
