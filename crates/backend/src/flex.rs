//! Fused kernels for the Flex backend. Each entry point returns `None` for any other tensor.

mod dispatch;
mod gelu;
mod layers;
mod matrix;
mod perceptrons;
mod rowwise;
mod updates;

pub(crate) use gelu::gelu;
pub(crate) use layers::{gate, linear, matmul};
pub(crate) use perceptrons::perceptrons;
pub(crate) use rowwise::{add_scaled, cosine_to, squared_distance, unit_rows};
pub(crate) use updates::{adam, welford};

/// Compiles a block once per instruction set, and runs the best one that this processor has.
///
/// Only code inlined into the block gains, so it should use plain `for` loops.
macro_rules! vectorised {
    ($body:block) => {
        pulp::Arch::new().dispatch(
            #[inline(always)]
            || $body,
        )
    };
}
use vectorised;
