//! Recognises Flex tensors in generic code, and ties a kernel into burn's gradient graph.

use std::fmt::Debug;

use burn::backend::Autodiff;
use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::tensor::TensorPrimitive;
use burn::tensor::backend::Backend;
use burn_flex::{Flex, FlexTensor};

use super::matrix::Matrix;
use crate::Rows;
use crate::downcast::{cast, primitives};

/// A differentiable function of `N` matrices.
pub trait Kernel<const N: usize>: Debug + Send + 'static {
    /// What the backward pass needs besides the inputs.
    type Saved: Clone + Debug + Send + 'static;

    /// Brings an input into the memory order that the kernel reads.
    fn arrange(input: &FlexTensor) -> Matrix {
        Matrix::row_major(input)
    }

    /// `tracked` says whether `backward` may follow.
    fn forward(&self, inputs: &[Matrix; N], tracked: bool) -> (Matrix, Self::Saved);

    /// The gradient by each input. Those that are not `wanted` may be left out.
    fn backward(
        &self,
        inputs: &[Matrix; N],
        saved: Self::Saved,
        gradient: Matrix,
        wanted: [bool; N],
    ) -> [Option<Matrix>; N];
}

/// Runs `kernel` if the inputs are 32-bit Flex tensors, with or without gradient tracking.
pub fn run<B: Backend, K: Kernel<N>, const N: usize>(
    kernel: K,
    inputs: [&Rows<B>; N],
) -> Option<Rows<B>> {
    if let Some(inputs) = primitives::<B, Flex, 2, N>(inputs) {
        let (output, _) = kernel.forward(&inputs.each_ref().map(K::arrange), false);
        return wrap(output);
    }
    let inputs = primitives::<B, Autodiff<Flex>, 2, N>(inputs)?;
    let nodes = inputs.each_ref().map(|input| input.node.clone());
    let tracked = inputs.iter().any(|input| input.is_tracked());
    let inputs = inputs.each_ref().map(|input| K::arrange(&input.primitive));
    let (output, saved) = kernel.forward(&inputs, tracked);
    let step = Step(kernel).prepare::<NoCheckpointing>(nodes);
    let output = match step.compute_bound().stateful() {
        OpsKind::Tracked(step) => step.finish((inputs, saved), output.0),
        OpsKind::UnTracked(step) => step.finish(output.0),
    };
    let output = TensorPrimitive::Float(output);
    cast(Rows::<Autodiff<Flex>>::from_primitive(output))
}

/// The values of a 32-bit Flex tensor, outside the gradient graph.
pub fn read<B: Backend>(tensor: &Rows<B>) -> Option<Matrix> {
    let plain = primitives::<B, Flex, 2, 1>([tensor]).map(|[tensor]| tensor);
    let tracked =
        || primitives::<B, Autodiff<Flex>, 2, 1>([tensor]).map(|[tensor]| tensor.primitive);
    plain.or_else(tracked).as_ref().map(Matrix::row_major)
}

/// Lends out the values of untracked 32-bit Flex tensors, copying only those that are shared.
pub fn modify<B: Backend, const N: usize>(
    mut tensors: [&mut Rows<B>; N],
    change: impl FnOnce([&mut [f32]; N]),
) -> Option<()> {
    let mut matrices = primitives::<B, Flex, 2, N>(tensors.each_ref().map(|tensor| &**tensor))?
        .map(|tensor| Matrix::row_major(&tensor));
    for tensor in &mut tensors {
        // Drops the caller's handle, which would count as sharing.
        **tensor = wrap(Matrix::new(vec![0.0], [1, 1]))?;
    }
    change(matrices.each_mut().map(|Matrix(tensor)| {
        let start = tensor.layout().start_offset();
        let length = tensor.layout().num_elements();
        &mut tensor.storage_mut()[start..][..length]
    }));
    for (tensor, matrix) in tensors.into_iter().zip(matrices) {
        *tensor = wrap(matrix)?;
    }
    Some(())
}

fn wrap<B: Backend>(matrix: Matrix) -> Option<Rows<B>> {
    cast(Rows::<Flex>::from_primitive(TensorPrimitive::Float(matrix.0)))
}

#[derive(Debug)]
struct Step<K>(K);

impl<K: Kernel<N>, const N: usize> Backward<Flex, N> for Step<K> {
    type State = ([Matrix; N], K::Saved);

    fn backward(self, ops: Ops<Self::State, N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let gradient = Matrix::row_major(&gradients.consume::<Flex>(&ops.node));
        let wanted = ops.parents.each_ref().map(Option::is_some);
        let (inputs, saved) = ops.state;
        let results = self.0.backward(&inputs, saved, gradient, wanted);
        for (parent, result) in ops.parents.into_iter().zip(results) {
            if let Some(parent) = parent {
                let result = result.expect("a kernel returns every wanted gradient");
                gradients.register::<Flex>(parent.id, result.0);
            }
        }
    }
}
