//! The matrix product in full 32-bit precision.
//!
//! burn's own goes to the tensor cores, which keep ten bits of each factor. A knock-out's effect is a
//! small difference of two results, and would be lost in that rounding.

use burn_cubecl::CubeRuntime;
use burn_cubecl::ops::numeric::empty_device_dtype;
use burn_cubecl::tensor::CubeTensor;
use cubecl::calculate_cube_count_elemwise;
use cubecl::prelude::*;

/// Fixed, because each size would be compiled anew.
const THREADS: u32 = 128;

/// Of two matrices, or of two stacks of equally many, with any strides.
pub(super) fn product<R: CubeRuntime>(left: CubeTensor<R>, right: CubeTensor<R>) -> CubeTensor<R> {
    let mut shape = left.meta.shape().clone();
    let last = shape.num_dims() - 1;
    assert_eq!(shape[last], right.meta.shape()[last - 1], "the factors' inner sizes differ");
    assert!(last == 1 || shape[0] == right.meta.shape()[0], "the stacks' sizes differ");
    shape[last] = right.meta.shape()[last];
    let entries = shape.num_elements();
    let output = empty_device_dtype(left.client.clone(), left.device.clone(), shape, left.dtype);
    if entries > 0 {
        let threads = CubeDim::new_1d(THREADS);
        one_entry::launch(
            &output.client,
            calculate_cube_count_elemwise(&output.client, entries, threads),
            threads,
            left.into_tensor_arg(),
            right.into_tensor_arg(),
            output.clone().into_tensor_arg(),
        );
    }
    output
}

#[cube(launch)]
fn one_entry(left: &Tensor<f32>, right: &Tensor<f32>, output: &mut Tensor<f32>) {
    if ABSOLUTE_POS >= output.len() {
        terminate!();
    }
    let last = output.rank() - 1;
    let rows = output.shape(last - 1);
    let columns = output.shape(last);
    let column = ABSOLUTE_POS % columns;
    let row = ABSOLUTE_POS / columns % rows;
    // Zero for single matrices.
    let matrix = ABSOLUTE_POS / columns / rows;

    let left_start = matrix * left.stride(0) + row * left.stride(last - 1);
    let left_step = left.stride(last);
    let right_start = matrix * right.stride(0) + column * right.stride(last);
    let right_step = right.stride(last - 1);
    let mut sum = 0.0f32;
    for inner in 0..left.shape(last) {
        sum += left[left_start + inner * left_step] * right[right_start + inner * right_step];
    }
    let place = matrix * output.stride(0) + row * output.stride(last - 1);
    output[place + column * output.stride(last)] = sum;
}
