//! Recognises one backend's tensors in generic code.
//!
//! The test is by type, so the compiler removes it. A trait would shut out every backend that
//! this crate does not name, because users cannot implement it for burn's types.

use std::any::{Any, TypeId};

use burn::tensor::backend::Backend;
use burn::tensor::{DType, Tensor};

/// What `inputs` are made of, if they are 32-bit tensors of `Target`.
pub(crate) fn primitives<B: Backend, Target: Backend, const D: usize, const N: usize>(
    inputs: [&Tensor<B, D>; N],
) -> Option<[Target::FloatTensorPrimitive; N]> {
    if TypeId::of::<B>() != TypeId::of::<Target>() {
        return None;
    }
    let inputs: [Tensor<Target, D>; N] = cast(inputs.map(Tensor::clone))?;
    let single = inputs.iter().all(|input| input.dtype() == DType::F32);
    single.then(|| inputs.map(|input| input.into_primitive().tensor()))
}

pub(crate) fn cast<From: 'static, To: 'static>(value: From) -> Option<To> {
    let value: &mut dyn Any = &mut Some(value);
    value.downcast_mut::<Option<To>>()?.take()
}
