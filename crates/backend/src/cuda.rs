//! What the CUDA backend needs besides burn's own.

mod device;
mod kernel;
mod product;

pub(crate) use device::open;
pub(crate) use product::matmul;
