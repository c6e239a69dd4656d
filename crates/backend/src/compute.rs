use std::num::NonZeroUsize;

use burn::tensor::backend::Backend;

use crate::{ComputeError, Workers};

/// The arrays of cells × features that a pass holds at once, with room to spare.
const ARRAYS_IN_A_PASS: usize = 16;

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
    /// The free bytes of a device that has memory of its own.
    pub memory: Option<usize>,
}

impl<B: Backend> Compute<B> {
    /// Pieces that fit a core's cache, on `threads` threads or one per core.
    pub fn cpu(threads: Option<NonZeroUsize>) -> Result<Self, ComputeError> {
        let device = Default::default();
        let workers = Workers::new(threads)?;
        Ok(Self { device, workers, shard_rows: 64, chunk_rows: 64, memory: None })
    }

    /// Large pieces, sent from one thread to a `device` with `memory` bytes free.
    pub fn gpu(device: B::Device, memory: usize) -> Result<Self, ComputeError> {
        let workers = Workers::new(Some(NonZeroUsize::MIN))?;
        let chunk_rows = if memory < 8 << 30 { 512 } else { 4096 };
        Ok(Self { device, workers, shard_rows: usize::MAX, chunk_rows, memory: Some(memory) })
    }

    /// Checks that the device has room for `values` numbers, beside a pass over `[rows, features]`.
    pub fn check_memory(
        &self,
        values: usize,
        [rows, features]: [usize; 2],
    ) -> Result<(), ComputeError> {
        let needed = size_of::<f32>() * (values + ARRAYS_IN_A_PASS * rows * features);
        match self.memory {
            Some(free) if free < needed => Err(ComputeError::Memory { needed, free }),
            _ => Ok(()),
        }
    }

    /// Whether to keep this many numbers on the device, in place of sending them piece by piece.
    pub fn keeps(&self, values: usize) -> bool {
        // burn takes at most a quarter of a GPU at once, and joining the pieces takes as much again.
        self.memory.is_some_and(|free| size_of::<f32>() * values <= free / 8)
    }
}
