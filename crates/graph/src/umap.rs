//! UMAP's layout (McInnes, Healy and Melville 2018).
//!
//! Within an epoch each cell moves against the others' previous places. The usual lock-free
//! updates would make the picture depend on the threads.

use dynavelo_core::Csr;
use dynavelo_core::random::Seed;
use ndarray::{Array2, ArrayView2};
use rand::{Rng, RngExt};
use rayon::prelude::*;

/// UMAP repels from five cells for each edge. Four at a time fill a vector, and count for five.
const REPULSIONS: usize = 4;
const REPULSION_SHARE: f32 = 1.25;

/// How tightly cells pack: the constants of the similarity 1 / (1 + a d^2b).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spacing {
    a: f32,
    b: f32,
}

impl Spacing {
    /// `min_dist` 0.5, scanpy's default.
    pub const USUAL: Self = Self { a: 0.583_03, b: 1.334_167 };
    /// `min_dist` 1, which the DynaVelo paper uses for motifs.
    pub const WIDE: Self = Self { a: 0.114_976, b: 1.929_237 };
}

/// Two coordinates for each cell, starting from the first two columns of `start`.
pub fn umap(
    connectivities: &Csr,
    start: ArrayView2<f32>,
    spacing: Spacing,
    seed: Seed,
) -> Array2<f32> {
    let cells = start.nrows();
    let Spacing { a, b } = spacing;
    let epochs = if cells <= 10_000 { 500 } else { 200 };
    let mut places = starting_places(start, seed);
    for epoch in 0..epochs {
        let rate = 1.0 - epoch as f32 / epochs as f32;
        let attraction = |square: f32| {
            let near = a * power(square, b);
            -2.0 * b * near / (square * (1.0 + near))
        };
        let repulsion = |square: f32| 2.0 * b / ((0.001 + square) * (1.0 + a * power(square, b)));
        let moved = |(cell, place): (usize, &[f32; 2])| {
            let mut place = *place;
            let mut random = seed.numbered(epoch * cells + cell).generator();
            // An edge acts in the share of epochs that its weight gives.
            let due =
                |weight: f32| ((epoch + 1) as f32 * weight) as u32 > (epoch as f32 * weight) as u32;
            for (other, _) in connectivities.row(cell).filter(|(_, weight)| due(*weight)) {
                let mut stranger =
                    || places[((u64::from(random.next_u32()) * cells as u64) >> 32) as usize];
                let strangers = [(); REPULSIONS].map(|()| stranger());
                // Twice, for the edge and its mirror image.
                for _ in 0..2 {
                    push(&mut place, places[other].map(|at| [at]), rate, attraction);
                }
                push(
                    &mut place,
                    [0, 1].map(|axis| strangers.map(|at| at[axis])),
                    rate * REPULSION_SHARE,
                    repulsion,
                );
            }
            place
        };
        places = places.par_iter().enumerate().with_min_len(128).map(moved).collect();
    }
    places.into()
}

/// Moves `place` by a force from each of the points, which are given axis by axis.
#[inline(always)]
fn push<const N: usize>(
    place: &mut [f32; 2],
    points: [[f32; N]; 2],
    rate: f32,
    force: impl Fn(f32) -> f32,
) {
    let mut moves = [[0.0; N]; 2];
    for index in 0..N {
        let x = place[0] - points[0][index];
        let y = place[1] - points[1][index];
        let force = force(x * x + y * y + 1e-9);
        (moves[0][index], moves[1][index]) =
            ((force * x).clamp(-4.0, 4.0), (force * y).clamp(-4.0, 4.0));
    }
    place[0] += rate * moves[0].iter().sum::<f32>();
    place[1] += rate * moves[1].iter().sum::<f32>();
}

/// Scaled into [0, 10], with a little noise to part identical cells.
fn starting_places(start: ArrayView2<f32>, seed: Seed) -> Vec<[f32; 2]> {
    let mut random = seed.named("start").generator();
    let mut places: Vec<[f32; 2]> =
        (0..start.nrows()).map(|_| [(); 2].map(|()| random.random_range(0.0..0.01))).collect();
    for (axis, values) in start.columns().into_iter().take(2).enumerate() {
        let (low, high) = values
            .fold((f32::MAX, f32::MIN), |(low, high), value| (low.min(*value), high.max(*value)));
        places.iter_mut().zip(values).for_each(|(place, value)| {
            place[axis] += 10.0 * (value - low) / (high - low).max(1e-12)
        });
    }
    places
}

/// `base^exponent` within a few percent, by reading a float's bits as its logarithm.
#[inline(always)]
fn power(base: f32, exponent: f32) -> f32 {
    const BIAS: f32 = 1_064_866_805.0;
    f32::from_bits((exponent * (base.to_bits() as i32 as f32 - BIAS) + BIAS) as i32 as u32)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Neighbours;

    #[test]
    fn clusters_that_overlap_at_the_start_come_apart() {
        let mut random = Seed(0).generator();
        let points = Array2::from_shape_fn((600, 8), |(cell, axis)| {
            random.random::<f32>() + f32::from(axis == 2 + cell % 6) * 3.0
        });
        let layout = umap(
            &Neighbours::search(points.view(), 14).connectivities(),
            points.view(),
            Spacing::USUAL,
            Seed(0),
        );
        let near = Neighbours::search(layout.view(), 10);
        assert!((0..600).all(|cell| near.of(cell).all(|other| other % 6 == cell % 6)));
    }
}
