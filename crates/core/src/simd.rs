//! Loops that use the widest vector instructions of the processor that runs them.

/// Compiles a block once per instruction set, and runs the best one that this processor has.
///
/// Only code inlined into the block gains, so it should use plain `for` loops.
#[macro_export]
macro_rules! vectorised {
    ($body:block) => {
        $crate::simd::dispatch(
            #[inline(always)]
            || $body,
        )
    };
}

/// The `FnOnce` bound matters: any other closure is called through a shim that is not inlined.
#[doc(hidden)]
pub fn dispatch<R>(block: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(block)
}

/// The sum of `term` over pairs of elements, in an order that the compiler can vectorise.
#[inline(always)]
pub fn sum_pairs(left: &[f32], right: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    const LANES: usize = 32;
    let (left, left_rest) = left.as_chunks::<LANES>();
    let (right, right_rest) = right.as_chunks::<LANES>();
    let mut lanes = [0.0; LANES];
    for (left, right) in left.iter().zip(right) {
        for lane in 0..LANES {
            lanes[lane] += term(left[lane], right[lane]);
        }
    }
    for ((lane, left), right) in lanes.iter_mut().zip(left_rest).zip(right_rest) {
        *lane += term(*left, *right);
    }
    lanes.iter().sum()
}

/// `sum += factor × values`.
#[inline(always)]
pub fn add_scaled(sum: &mut [f32], factor: f32, values: &[f32]) {
    for (sum, value) in sum.iter_mut().zip(values) {
        *sum += factor * value;
    }
}
