//! Velocities as a graph between cells, and as arrows on an embedding (Bergen et al. 2020).

use std::collections::HashSet;

use dynavelo_core::simd::add_scaled;
use dynavelo_core::stats::percentile;
use dynavelo_core::{Csr, vectorised};
use ndarray::{Array1, Array2, ArrayView2};
use rayon::prelude::*;

use crate::Neighbours;

/// How sharply transitions favour the best-aligned neighbours.
const SHARPNESS: f32 = 10.0;
const LANES: usize = 16;
/// Nearby cells are handled together, a few genes at a time, so that their neighbours stay in cache.
const CELLS_AT_ONCE: usize = 128;
const GENES_AT_ONCE: usize = 768;

/// What is applied to velocities and displacements before they are correlated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transform {
    /// Nothing.
    None,
    /// The signed square root, as scVelo does for its stochastic model.
    SquareRoot,
}

/// The correlation of each cell's velocity with its displacement to each cell within two steps.
#[derive(Clone, Debug, PartialEq)]
pub struct VelocityGraph {
    correlations: Csr,
    self_transitions: Vec<f32>,
}

impl VelocityGraph {
    /// `state` and `velocity` are finite and have the same shape, with a row for each cell.
    pub fn new(
        neighbours: &Neighbours,
        state: ArrayView2<f32>,
        velocity: ArrayView2<f32>,
        transform: Transform,
    ) -> Self {
        assert_eq!((state.dim(), state.nrows()), (velocity.dim(), neighbours.cells()));
        let state = state.as_standard_layout();
        let order = neighbours.local_order();
        let rows = |cells: &[usize]| match transform {
            Transform::None => correlate(neighbours, cells, state.view(), velocity, |value| value),
            Transform::SquareRoot => {
                correlate(neighbours, cells, state.view(), velocity, signed_root)
            }
        };
        let mut rows: Vec<_> = order.par_chunks(CELLS_AT_ONCE).flat_map_iter(rows).collect();
        rows.sort_unstable_by_key(|(cell, _)| *cell);
        let rows = rows
            .into_iter()
            .map(|(_, row)| row.into_iter().map(|(other, value)| (other as usize, value)));
        let correlations = Csr::from_rows(order.len(), rows);
        let best: Vec<f32> = (0..order.len())
            .map(|cell| correlations.row(cell).fold(0.0, |best, (_, value)| value.max(best)))
            .collect();
        let confident = percentile(&mut best.clone(), 98.0);
        Self {
            correlations,
            self_transitions: best.iter().map(|best| (confident - best).clamp(0.0, 1.0)).collect(),
        }
    }

    /// As [`new`](Self::new), with cosines in place of correlations: for coordinates such as principal components.
    pub fn of_cosines(
        neighbours: &Neighbours,
        places: ArrayView2<f32>,
        velocities: ArrayView2<f32>,
    ) -> Self {
        // Beside its own negative, a vector has mean zero.
        let mirrored =
            |rows: ArrayView2<f32>| ndarray::concatenate![ndarray::Axis(1), rows, -&rows];
        Self::new(neighbours, mirrored(places).view(), mirrored(velocities).view(), Transform::None)
    }

    /// With no way out of these cells, so that they get no arrow.
    pub fn stopped_at(self, cells: impl IntoIterator<Item = usize>) -> Self {
        let stopped: HashSet<usize> = cells.into_iter().collect();
        if stopped.is_empty() {
            return self;
        }
        let count = self.self_transitions.len();
        let row = |cell: usize| {
            self.correlations.row(cell).take(if stopped.contains(&cell) { 0 } else { count })
        };
        Self { correlations: Csr::from_rows(count, (0..count).map(row)), ..self }
    }

    /// The correlations, of either sign.
    pub fn correlations(&self) -> &Csr {
        &self.correlations
    }

    /// How much worse each cell's best correlation is than that of the most confident cells.
    pub fn self_transitions(&self) -> &[f32] {
        &self.self_transitions
    }

    /// The probability of moving from each cell to each other.
    pub fn transitions(&self) -> Csr {
        let row = |cell| {
            let own = Some((cell, self.self_transitions[cell])).filter(|(_, value)| *value > 0.0);
            let weights = self
                .correlations
                .row(cell)
                .chain(own)
                .map(|(other, value)| (other, (SHARPNESS * value).exp()));
            let total: f32 = weights.clone().map(|(_, weight)| weight).sum();
            // A cell with nowhere to go stays.
            weights
                .map(move |(other, weight)| (other, weight / total))
                .chain((total == 0.0).then_some((cell, 1.0)))
        };
        Csr::from_rows(self.self_transitions.len(), (0..self.self_transitions.len()).map(row))
    }

    /// Each cell's arrow in an embedding: its expected direction, less that of moving at random.
    pub fn project(&self, embedding: ArrayView2<f32>) -> Array2<f32> {
        let weight = |value: f32| (SHARPNESS * value.abs()).exp_m1().copysign(value);
        let mut arrows = Array2::zeros(embedding.dim());
        arrows.rows_mut().into_iter().collect::<Vec<_>>().into_par_iter().enumerate().for_each(
            |(cell, mut arrow)| {
                let weights: Vec<_> = self
                    .correlations
                    .row(cell)
                    .map(|(other, value)| (other, weight(value)))
                    .collect();
                let total = weights.iter().map(|(_, weight)| weight.abs()).sum::<f32>()
                    + weight(self.self_transitions[cell]);
                let mean =
                    weights.iter().map(|(_, weight)| weight).sum::<f32>() / weights.len() as f32;
                for (other, weight) in weights {
                    let offset = || {
                        embedding
                            .row(other)
                            .into_iter()
                            .zip(embedding.row(cell))
                            .map(|(to, from)| to - from)
                    };
                    let length = offset().map(|part| part * part).sum::<f32>().sqrt();
                    if length > 0.0 {
                        arrow.iter_mut().zip(offset()).for_each(|(sum, part)| {
                            *sum += (weight - mean) / total * part / length
                        });
                    }
                }
            },
        );
        arrows
    }
}

/// Within 5e-6, by Newton's method on the inverse root. The instruction is several times slower.
#[inline(always)]
fn signed_root(value: f32) -> f32 {
    let half = 0.5 * value.abs();
    let mut inverse = f32::from_bits(0x5f37_5a86 - (value.abs().to_bits() >> 1));
    for _ in 0..2 {
        inverse *= (-half * inverse).mul_add(inverse, 1.5);
    }
    value * inverse
}

/// The graph's row for each of `cells`.
fn correlate(
    neighbours: &Neighbours,
    cells: &[usize],
    state: ArrayView2<f32>,
    velocity: ArrayView2<f32>,
    transform: impl Fn(f32) -> f32 + Copy,
) -> Vec<(usize, Vec<(u32, f32)>)> {
    let genes = state.ncols();
    let state = state.to_slice().expect("in standard layout");
    let direction = |cell: &usize| {
        let mut direction: Array1<f32> =
            velocity.row(*cell).iter().map(|value| transform(*value)).collect();
        direction -= direction.mean().unwrap_or(0.0);
        (&direction / direction.dot(&direction).sqrt()).to_vec()
    };
    let directions: Vec<_> = cells.iter().map(direction).collect();
    let others: Vec<_> = cells.iter().map(|cell| neighbours.within_two_steps(*cell)).collect();
    let mut pairs: Vec<(u32, u32)> = Vec::new();
    for (member, others) in others.iter().enumerate() {
        pairs.extend(others.iter().map(|other| (*other as u32, member as u32)));
    }
    pairs.sort_unstable();
    let mut sums = vec![[0.0_f32; 3]; pairs.len()];
    vectorised!({
        for first in (0..genes).step_by(GENES_AT_ONCE) {
            let last = genes.min(first + GENES_AT_ONCE);
            for ((other, member), sums) in pairs.iter().zip(&mut sums) {
                let to = *other as usize * genes;
                let from = cells[*member as usize] * genes;
                let direction = &directions[*member as usize][first..last];
                add_sums(
                    sums,
                    &state[to + first..to + last],
                    &state[from + first..from + last],
                    direction,
                    transform,
                );
            }
        }
    });
    let mut rows: Vec<_> = cells
        .iter()
        .zip(&others)
        .map(|(cell, others)| (*cell, Vec::with_capacity(others.len())))
        .collect();
    for ((other, member), [sum, squares, along]) in pairs.into_iter().zip(sums) {
        let correlation = along / (squares - sum * sum / genes as f32).sqrt();
        if correlation.is_finite() {
            rows[member as usize].1.push((other, correlation.clamp(-1.0, 1.0)));
        }
    }
    rows
}

/// Adds the displacement's sum, its sum of squares, and its product with `direction`.
#[inline(always)]
fn add_sums(
    sums: &mut [f32; 3],
    to: &[f32],
    from: &[f32],
    direction: &[f32],
    transform: impl Fn(f32) -> f32,
) {
    let (to, to_rest) = to.as_chunks::<LANES>();
    let (from, from_rest) = from.as_chunks::<LANES>();
    let (direction, direction_rest) = direction.as_chunks::<LANES>();
    let mut plain = [0.0; LANES];
    let mut squares = [0.0; LANES];
    let mut along = [0.0; LANES];
    for ((to, from), direction) in to.iter().zip(from).zip(direction) {
        for lane in 0..LANES {
            let step = transform(to[lane] - from[lane]);
            plain[lane] += step;
            squares[lane] = step.mul_add(step, squares[lane]);
            along[lane] = step.mul_add(direction[lane], along[lane]);
        }
    }
    add_scaled(sums, 1.0, &[total(plain), total(squares), total(along)]);
    for ((to, from), direction) in to_rest.iter().zip(from_rest).zip(direction_rest) {
        let step = transform(to - from);
        add_scaled(sums, step, &[1.0, step, *direction]);
    }
}

#[inline(always)]
fn total(lanes: [f32; LANES]) -> f32 {
    let quarters: &[[f32; 4]] = lanes.as_chunks().0;
    quarters
        .iter()
        .fold([0.0; 4], |sum, quarter| std::array::from_fn(|lane| sum[lane] + quarter[lane]))
        .iter()
        .sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn transitions_are_a_softmax_with_the_self_transition() {
        let correlations = Csr::from_rows(3, [vec![(1, 0.3), (2, -0.1)], vec![(0, 0.2)], vec![]]);
        let graph = VelocityGraph { correlations, self_transitions: vec![0.0, 0.1, 0.0] };
        let share = |difference: f32| 1.0 / (1.0 + difference.exp());
        let expected = ndarray::array![
            [0.0, share(-4.0), share(4.0)],
            [share(-1.0), share(1.0), 0.0],
            [0.0, 0.0, 1.0]
        ];
        let found = dynavelo_core::Matrix::from(graph.transitions()).to_dense();
        assert!((found - expected).iter().all(|error| error.abs() < 1e-6));
    }
}
