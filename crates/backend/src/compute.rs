use std::num::NonZeroUsize;

use burn::tensor::backend::Backend;

use crate::{Workers, WorkersError};

/// Where work runs, and the size of its pieces.
///
/// The sizes set the order of sums, so they are fixed rather than derived from the thread count.
#[derive(Debug)]
pub struct Compute<B: Backend> {
    /// The device that holds the tensors.
    pub device: B::Device,
    /// The threads that drive it.
    pub workers: Workers,
    /// The most rows of a training batch that one thread takes at a time.
    pub shard_rows: usize,
    /// The rows that one thread takes at a time in prediction.
    pub chunk_rows: usize,
}

impl<B: Backend> Compute<B> {
    /// Pieces that fit a core's cache, on `threads` threads or one per core.
    pub fn cpu(threads: Option<NonZeroUsize>) -> Result<Self, WorkersError> {
        let workers = Workers::new(threads)?;
        Ok(Self { device: Default::default(), workers, shard_rows: 64, chunk_rows: 64 })
    }

    /// Large pieces, sent to `device` from one thread.
    pub fn gpu(device: B::Device) -> Result<Self, WorkersError> {
        let workers = Workers::new(Some(NonZeroUsize::MIN))?;
        Ok(Self { device, workers, shard_rows: usize::MAX, chunk_rows: 4096 })
    }
}

#[cfg(any(feature = "flex", feature = "ndarray", feature = "cuda"))]
impl Compute<crate::DefaultBackend> {
    /// What suits the backend that the Cargo features select.
    pub fn for_default_backend(threads: Option<NonZeroUsize>) -> Result<Self, WorkersError> {
        if cfg!(feature = "cuda") { Self::gpu(Default::default()) } else { Self::cpu(threads) }
    }
}
