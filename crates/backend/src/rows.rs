/// A two-dimensional tensor. Rows are cells, or other independent items.
pub type Rows<B> = burn::tensor::Tensor<B, 2>;
