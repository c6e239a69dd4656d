//! The most probable way from one state to another, under the field and some noise.

use dynavelo_core::Csr;
use ndarray::{Array2, ArrayView2, Axis, s};
use petgraph::algo::astar;
use petgraph::graph::DiGraph;

use crate::lbfgs::minimise;
use crate::{FieldError, VectorField};

const DIFFUSION: f64 = 10.0;
/// With both ends.
const POINTS: usize = 27;
const ROUNDS: usize = 2;

/// A least action path.
#[derive(Clone, Debug, PartialEq)]
pub struct ActionPath {
    /// Its points in the field's coordinates.
    pub points: Array2<f64>,
    /// The time from each to the next.
    pub step: f64,
    /// Its action S. The mean time until a cell takes it grows as exp(S).
    pub action: f64,
}

/// The chain of cells from one to another that `transitions` make most probable.
pub fn likeliest_cells(
    transitions: &Csr,
    [from, to]: [usize; 2],
) -> Result<Vec<usize>, FieldError> {
    let edges = (0..transitions.shape()[0]).flat_map(|cell| {
        transitions
            .row(cell)
            .map(move |(other, chance)| (cell as u32, other as u32, -chance.min(1.0).ln()))
    });
    let found = astar(
        &DiGraph::<(), f32>::from_edges(edges),
        (from as u32).into(),
        |cell| cell.index() == to,
        |edge| *edge.weight(),
        |_| 0.0,
    );
    found
        .filter(|_| from != to)
        .map(|(_, cells)| cells.iter().map(|cell| cell.index()).collect())
        .ok_or(FieldError::NoPath)
}

/// Improves on a `guess` of two or more points, whose ends stay.
pub fn least_action_path(
    field: &VectorField,
    guess: ArrayView2<f64>,
) -> Result<ActionPath, FieldError> {
    let mut path = timed(field, evenly_spaced(guess).ok_or(FieldError::NoPath)?);
    for _ in 0..ROUNDS {
        path = timed(field, minimise(path.points, |points| action(field, points, path.step)));
    }
    if path.action.is_finite() { Ok(path) } else { Err(FieldError::Degenerate) }
}

/// Each segment's displacement and its middle.
fn segments(points: ArrayView2<f64>) -> [Array2<f64>; 2] {
    let from = points.slice(s![..-1, ..]);
    let to = points.slice(s![1.., ..]);
    [&to - &from, (&to + &from) / 2.0]
}

fn evenly_spaced(guess: ArrayView2<f64>) -> Option<Array2<f64>> {
    let [moves, _] = segments(Some(guess).filter(|guess| guess.nrows() > 1)?);
    let lengths = moves.pow2().sum_axis(Axis(1)).sqrt();
    let mut points = Array2::zeros((POINTS, guess.ncols())) + guess.row(0);
    for (index, mut point) in points.rows_mut().into_iter().enumerate() {
        let mut left = lengths.sum() * index as f64 / (POINTS - 1) as f64;
        for (segment, length) in
            moves.rows().into_iter().zip(&lengths).filter(|(_, length)| **length > 0.0)
        {
            point.scaled_add((left / length).clamp(0.0, 1.0), &segment);
            left -= length;
        }
    }
    (lengths.sum() > 0.0).then_some(points)
}

/// With the best step, which has a closed form.
fn timed(field: &VectorField, points: Array2<f64>) -> ActionPath {
    let [moves, middles] = segments(points.view());
    let step = (moves.pow2().sum() / field.at(middles.view()).pow2().sum()).sqrt();
    ActionPath { action: action(field, &points, step).0, points, step }
}

/// The action, and its gradient by the inner points.
fn action(field: &VectorField, points: &Array2<f64>, step: f64) -> (f64, Array2<f64>) {
    let [moves, middles] = segments(points.view());
    let excess = moves / step - field.at(middles.view());
    let mut gradient = Array2::zeros(points.dim());
    for (index, (excess, jacobian)) in
        excess.rows().into_iter().zip(field.jacobians(middles.view())).enumerate()
    {
        let by_middle = jacobian.dot(&excess) * (-step / 2.0);
        for (end, sign) in [(index, -1.0), (index + 1, 1.0)]
            .into_iter()
            .filter(|(end, _)| (1..POINTS - 1).contains(end))
        {
            gradient.row_mut(end).scaled_add(1.0 / DIFFUSION, &(&excess * sign + &by_middle));
        }
    }
    (step / (2.0 * DIFFUSION) * excess.pow2().sum(), gradient)
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn the_way_round_a_rotation_is_nearly_free_and_the_way_back_is_not() {
        let field = crate::field::tests::rotation();
        let [along, against] = [array![[1.0, 0.0], [0.0, 1.0]], array![[0.0, 1.0], [1.0, 0.0]]]
            .map(|guess| least_action_path(&field, guess.view()).unwrap());
        assert!(
            along
                .points
                .rows()
                .into_iter()
                .all(|point| (point.dot(&point).sqrt() - 1.0).abs() < 0.05)
        );
        assert!(
            along.action < 0.01 * against.action,
            "{} against {}",
            along.action,
            against.action
        );
    }
}
