//! Figures of merit for velocities (Gao, Qiao and Huang 2022).

use dynavelo_core::Groups;
use dynavelo_core::stats::{cosine, mean};
use ndarray::ArrayView2;
use rayon::prelude::*;

use crate::Neighbours;

/// Cross-boundary direction, UniTVelo's CBDir: the mean cosine between a cell's arrow and the way to
/// its neighbours of the next group, in an embedding. NaN if the groups do not touch.
pub fn cross_boundary_direction(
    neighbours: &Neighbours,
    [places, arrows]: [ArrayView2<f32>; 2],
    groups: &Groups,
    [from, to]: [usize; 2],
) -> f32 {
    let score =
        |cell: usize| {
            let across = neighbours.of(cell).filter(|other| groups.codes()[*other] == to);
            mean(across.map(|other| {
                cosine((&places.row(other) - &places.row(cell)).view(), arrows.row(cell))
            }))
        };
    let cells = (0..neighbours.cells()).filter(|cell| groups.codes()[*cell] == from);
    mean(cells.map(score).filter(|score| score.is_finite()))
}

/// In-cluster coherence: the mean cosine between the velocities of neighbours in one group, with
/// the same weight for each group. A constant field scores 1, so it says nothing of direction.
pub fn coherence(neighbours: &Neighbours, velocities: ArrayView2<f32>, groups: &Groups) -> f32 {
    /// Per group; enough for two digits.
    const MOST_CELLS: usize = 300;
    let score = |cell: &usize| {
        let own =
            neighbours.of(*cell).filter(|other| groups.codes()[*other] == groups.codes()[*cell]);
        mean(own.map(|other| cosine(velocities.row(*cell), velocities.row(other))))
    };
    let of_group = |cells: Vec<usize>| {
        let scores: Vec<f32> =
            cells.par_iter().step_by(cells.len().div_ceil(MOST_CELLS).max(1)).map(score).collect();
        mean(scores.into_iter().filter(|score| score.is_finite()))
    };
    mean(
        groups
            .members(0..neighbours.cells())
            .into_iter()
            .map(of_group)
            .filter(|score| score.is_finite()),
    )
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;

    #[test]
    fn a_line_scores_by_the_angle_of_its_arrows() {
        let places = Array2::from_shape_fn((20, 2), |(cell, axis)| (cell * (1 - axis)) as f32);
        let labels: Vec<_> = (0..20).map(|cell| ["a", "b", "c", "d"][cell / 5]).collect();
        let neighbours = Neighbours::search(places.view(), 2);
        let groups = Groups::new(&labels);
        let arrows = Array2::from_shape_fn((20, 2), |(_, axis)| [3.0, 4.0][axis]);
        let direction = |pair| {
            cross_boundary_direction(&neighbours, [places.view(), arrows.view()], &groups, pair)
        };
        assert_eq!([direction([0, 1]), direction([2, 1])], [0.6, -0.6]);
        assert!(direction([0, 3]).is_nan());

        // Only the arrows of the last group disagree with each other.
        let mut flipped = arrows.clone();
        flipped.row_mut(17).mapv_inplace(|part| -part);
        assert_eq!(coherence(&neighbours, arrows.view(), &groups), 1.0);
        assert!((coherence(&neighbours, flipped.view(), &groups) - 0.75).abs() < 1e-6);
    }
}
