//! The fused kernels against the portable definitions, which 64-bit tensors take.
#![cfg(feature = "flex")]

use burn::backend::Autodiff;
use burn::tensor::DType;
use burn_flex::Flex;
use dynavelo_backend::ops::{self, AdamStep, Moments, Perceptrons};
use dynavelo_backend::{Rows, host};

type Tracked = Rows<Autodiff<Flex>>;

/// Irregular values in (-3, 3), the same for the same arguments.
fn values(shape: [usize; 2], salt: usize) -> Rows<Flex> {
    let value = |i: usize| 3.0 * ((i * i + 7 * salt) as f64 * 0.731 + 0.2).sin() as f32;
    host::upload((0..shape[0] * shape[1]).map(value).collect(), shape, &Default::default())
}

#[track_caller]
fn assert_close(fused: Rows<Flex>, portable: Rows<Flex>) {
    assert_eq!((fused.dtype(), portable.dtype()), (DType::F32, DType::F64));
    assert_eq!(fused.dims(), portable.dims());
    let fused = host::download(fused);
    let portable = host::download(portable);
    let scale = portable.iter().fold(1e-6_f32, |most, x| most.max(x.abs()));
    for (a, b) in fused.iter().zip(&portable) {
        assert!((a - b).abs() <= 5e-6 * scale, "{a} against {b}");
    }
}

#[track_caller]
fn assert_same_function<const N: usize>(
    shapes: [[usize; 2]; N],
    op: impl Fn([Tracked; N]) -> Tracked,
) {
    let [fused, portable] = [DType::F32, DType::F64].map(|dtype| {
        let inputs: [Tracked; N] = std::array::from_fn(|i| {
            Rows::from_inner(values(shapes[i], i).cast(dtype)).require_grad()
        });
        let output = op(inputs.clone());
        let weights = Rows::from_inner(values(output.dims(), 99).cast(dtype));
        let gradients = (output.clone() * weights).sum().backward();
        let gradients = inputs.iter().filter_map(|input| input.grad(&gradients));
        gradients.chain([output.inner()]).collect::<Vec<_>>()
    });
    assert!(fused.len() > 1 && fused.len() == portable.len());
    for (fused, portable) in fused.into_iter().zip(portable) {
        assert_close(fused, portable);
    }
}

#[test]
fn values_and_gradients_agree_at_awkward_sizes() {
    for (rows, columns) in [(1, 2), (3, 7), (65, 33), (20, 130)] {
        let shape = [rows, columns];
        assert_same_function([shape], |[x]| ops::gelu(x));
        assert_same_function([shape], |[x]| ops::gelu(x.mul_scalar(20.0)));
        assert_same_function([shape], |[x]| ops::softplus(x));
        assert_same_function([shape], |[x]| ops::softplus(x.mul_scalar(40.0)));
        assert_same_function([shape], |[x]| ops::unit_rows(x));
        assert_same_function([[columns, rows]], |[x]| ops::unit_rows(x.transpose()));
        assert_same_function([shape; 2], |[x, switch]| ops::gate(x, switch));
        assert_same_function([shape; 2], |[x, target]| ops::squared_distance(x, target));
        assert_same_function([shape, shape, [rows, 1]], |[y, k, h]| ops::add_scaled(y, k, h, -0.3));
        assert_same_function([shape, [columns, 5], [1, 5]], |[x, w, b]| ops::linear(x, w, b));
        assert_same_function([shape, [70, columns]], |[x, w]| ops::matmul(x, w.transpose()));
        let shapes = [shape, [columns, 18], [1, 18], [9, 7], [1, 7]];
        assert_same_function(
            shapes,
            |[x, hidden_weight, hidden_bias, output_weight, output_bias]| {
                let layers = Perceptrons {
                    hidden_weight: &hidden_weight.mul_scalar(0.1),
                    hidden_bias: &hidden_bias,
                    output_weight: &output_weight,
                    output_bias: &output_bias,
                    widths: &[4, 3],
                };
                layers.forward(x)
            },
        );
    }
}

#[test]
fn cosine_leaves_out_unknown_entries() {
    assert_same_function([[9, 70]; 2], |[x, target]| {
        ops::cosine_to(x, target.clone().mask_fill(target.greater_elem(1.0), f32::NAN))
    });
    let row = |values: [f32; 3]| host::upload::<Flex>(values.to_vec(), [1, 3], &Default::default());
    let cosine = |a, b| host::download(ops::cosine_to(row(a), row(b)))[0];
    assert_eq!(cosine([2.0, 100.0, 0.0], [-4.0, f32::NAN, 0.0]), -1.0);
    assert_eq!(cosine([0.0; 3], [1.0; 3]), 0.0);
    assert_eq!(cosine([1.0; 3], [f32::NAN; 3]), 0.0);
}

#[test]
fn adam_agrees_and_leaves_shared_tensors_alone() {
    let start = values([40, 70], 0);
    let [fused, portable] = [DType::F32, DType::F64].map(|dtype| {
        let start = start.clone().cast(dtype);
        let mut state = [start.clone(), start.zeros_like(), start.zeros_like()];
        for number in 1..=5 {
            let gradients = [1, 9].map(|salt| values([40, 70], salt * number).abs().cast(dtype));
            AdamStep::new(0.1, number as u64).apply(&mut state, &gradients);
        }
        state
    });
    for (fused, portable) in fused.into_iter().zip(portable) {
        assert_close(fused, portable);
    }
    assert_eq!(host::download(start), host::download(values([40, 70], 0)));
}

#[test]
fn adams_first_step_is_the_learning_rate() {
    let one = |value| host::upload::<Flex>(vec![value], [1, 1], &Default::default());
    let mut state = [one(1.0), one(0.0), one(0.0)];
    AdamStep::new(0.25, 1).apply(&mut state, &[one(-3.0), one(-4.0)]);
    assert!((host::download(state[0].clone())[0] - 1.25).abs() < 1e-6);
}

#[test]
fn moments_divide_by_n_and_survive_a_large_mean() {
    for dtype in [DType::F32, DType::F64] {
        let one = |x: f32| {
            host::upload::<Flex>(vec![4096.0 + x], [1, 1], &Default::default()).cast(dtype)
        };
        let mut moments = Moments::new(one(2.0));
        [4.0, 4.0, 4.0, 5.0, 5.0, 7.0, 9.0].into_iter().for_each(|x| moments.push(one(x)));
        let (mean, spread) = moments.finish();
        assert!((host::download(mean)[0] - 4101.0).abs() < 1e-3);
        assert!((host::download(spread)[0] - 2.0).abs() < 1e-3);
    }
}
