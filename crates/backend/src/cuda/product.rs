//! That product for CUDA tensors in generic code, and in burn's gradient graph.

use burn::backend::Autodiff;
use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::tensor::backend::Backend;
use burn::tensor::ops::{FloatTensor, FloatTensorOps};
use burn::tensor::{Tensor, TensorPrimitive};
use burn_cuda::Cuda;

use super::kernel::product;
use crate::downcast::{cast, primitives};

/// `None` for the tensors of any other backend.
pub(crate) fn matmul<B: Backend, const D: usize>(
    left: &Tensor<B, D>,
    right: &Tensor<B, D>,
) -> Option<Tensor<B, D>> {
    if let Some([left, right]) = primitives::<B, Cuda, D, 2>([left, right]) {
        let output = TensorPrimitive::Float(product(left, right));
        return cast(Tensor::<Cuda, D>::from_primitive(output));
    }
    let [left, right] = primitives::<B, Autodiff<Cuda>, D, 2>([left, right])?;
    let output = product(left.primitive.clone(), right.primitive.clone());
    let step = Product.prepare::<NoCheckpointing>([left.node.clone(), right.node.clone()]);
    let output = match step.compute_bound().stateful() {
        OpsKind::Tracked(step) => step.finish([left.primitive, right.primitive], output),
        OpsKind::UnTracked(step) => step.finish(output),
    };
    cast(Tensor::<Autodiff<Cuda>, D>::from_primitive(TensorPrimitive::Float(output)))
}

#[derive(Debug)]
struct Product;

impl Backward<Cuda, 2> for Product {
    type State = [FloatTensor<Cuda>; 2];

    fn backward(self, ops: Ops<Self::State, 2>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let gradient = gradients.consume::<Cuda>(&ops.node);
        let [left, right] = ops.state.map(<Cuda as FloatTensorOps<Cuda>>::float_transpose);
        let [left_parent, right_parent] = ops.parents;
        if let Some(parent) = left_parent {
            gradients.register::<Cuda>(parent.id, product(gradient.clone(), right));
        }
        if let Some(parent) = right_parent {
            gradients.register::<Cuda>(parent.id, product(left, gradient));
        }
    }
}
