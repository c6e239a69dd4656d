//! Operations that treat each row as a vector.

use burn::tensor::backend::Backend;

use crate::Rows;
use crate::host::constant;
use crate::operands::MIN_LENGTH;

/// `base + factor × scale × slope`, with one `scale` per row as `[rows, 1]`.
pub fn add_scaled<B: Backend>(
    base: Rows<B>,
    slope: Rows<B>,
    scale: Rows<B>,
    factor: f64,
) -> Rows<B> {
    fused!(add_scaled(&base, &slope, &scale, factor));
    base + slope * scale.mul_scalar(factor)
}

/// The squared Euclidean distance of each row from a constant `target`'s, as `[rows, 1]`.
pub fn squared_distance<B: Backend>(rows: Rows<B>, target: Rows<B>) -> Rows<B> {
    fused!(squared_distance(&rows, &target));
    (rows - constant(target)).square().sum_dim(1)
}

/// Each row scaled to length one. A zero row stays zero.
pub fn unit_rows<B: Backend>(rows: Rows<B>) -> Rows<B> {
    fused!(unit_rows(&rows));
    let squares = rows.clone().square().sum_dim(1);
    rows / squares.clamp_min(MIN_LENGTH * MIN_LENGTH).sqrt()
}

/// The cosine of each row to a constant `target`'s, as `[rows, 1]`.
///
/// Entries where `target` is NaN are left out of both vectors.
pub fn cosine_to<B: Backend>(rows: Rows<B>, target: Rows<B>) -> Rows<B> {
    fused!(cosine_to(&rows, &target));
    let unknown = target.clone().is_nan();
    let target = constant(target).mask_fill(unknown.clone(), 0.0);
    (unit_rows(rows.mask_fill(unknown, 0.0)) * unit_rows(target)).sum_dim(1)
}
