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

/// Compiles a block once per instruction set, and runs the best one that this processor has.
///
/// Only code inlined into the block gains, so it should use plain `for` loops.
macro_rules! vectorised {
    ($body:block) => {
        $crate::flex::dispatch_once(
            #[inline(always)]
            || $body,
        )
    };
}
use vectorised;

/// The `FnOnce` bound matters: any other closure is called through a shim that is not inlined.
fn dispatch_once<R>(block: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(block)
}
