//! Parallel work whose result does not depend on the number of threads.

use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView2, Axis, LinalgScalar};
use rayon::prelude::*;

/// Runs `work` on chunks of `items` in parallel, and hands the results to `take` in order. Only a few are held at a time.
pub fn in_chunks<I: Sync, T: Send, E: Send>(
    items: &[I],
    size: usize,
    work: impl Fn(&[I]) -> Result<T, E> + Sync,
    mut take: impl FnMut(&[I], T) -> Result<(), E>,
) -> Result<(), E> {
    for wave in items.chunks(4 * size * rayon::current_num_threads()) {
        let results: Vec<T> = wave.par_chunks(size).map(&work).collect::<Result<_, E>>()?;
        wave.chunks(size).zip(results).try_for_each(|(chunk, result)| take(chunk, result))?;
    }
    Ok(())
}

/// The matrix product.
pub fn product<A: LinalgScalar + Send + Sync>(
    left: ArrayView2<A>,
    right: ArrayView2<A>,
) -> Array2<A> {
    const BLOCK: usize = 256;
    let mut result = Array2::zeros((left.nrows(), right.ncols()));
    let axis = Axis(usize::from(right.ncols() > left.nrows()));
    let blocks: Vec<_> = result.axis_chunks_iter_mut(axis, BLOCK).collect();
    blocks.into_par_iter().enumerate().for_each(|(index, mut block)| {
        let mut operands = [left.view(), right.view()];
        let first = index * BLOCK;
        operands[axis.0].slice_axis_inplace(axis, (first..first + block.len_of(axis)).into());
        general_mat_mul(A::one(), &operands[0], &operands[1], A::zero(), &mut block);
    });
    result
}
