use dynavelo_core::Csr;
use ndarray::{Array1, Array2};
use rayon::prelude::*;

use crate::TrajectoryError;

const TOLERANCE: f64 = 1e-9;
const MOST_ITERATIONS: usize = 3000;

/// Cells × terminal states: the chance that a walk over `transitions` reaches each before any other.
///
/// A state is a list of cells. A row sums to less than one where a walk can miss them all.
///
/// ```
/// use dynavelo_trajectory::core::Csr;
///
/// // The middle cell steps to the right three times as often as to the left.
/// let steps = [vec![(0, 1.0)], vec![(0, 0.25), (2, 0.75)], vec![(2, 1.0)]];
/// let chances = dynavelo_trajectory::fate_probabilities(&Csr::from_rows(3, steps), &[vec![0], vec![2]])?;
/// assert_eq!(chances.row(1).to_vec(), [0.25, 0.75]);
/// # Ok::<(), dynavelo_trajectory::TrajectoryError>(())
/// ```
pub fn fate_probabilities(
    transitions: &Csr,
    terminal: &[Vec<usize>],
) -> Result<Array2<f32>, TrajectoryError> {
    let cells = transitions.shape()[0];
    let mut states = vec![None; cells];
    terminal
        .iter()
        .enumerate()
        .for_each(|(state, cells)| cells.iter().for_each(|cell| states[*cell] = Some(state)));
    // Staying in place changes no fate. The rest is scaled to sum to one in double precision, or a slow walk would leak.
    let leaving = |cell: usize| {
        transitions
            .row(cell)
            .filter(|(other, _)| *other != cell)
            .map(|(_, chance)| f64::from(chance))
            .sum::<f64>()
    };
    let leaving: Vec<f64> = (0..cells).into_par_iter().map(leaving).collect();
    let excess = |values: &Array1<f64>| {
        let values = values.as_slice().expect("an owned vector");
        let row = |cell: usize| match states[cell].is_some() || leaving[cell] == 0.0 {
            true => values[cell],
            false => drift(transitions, cell, values) / leaving[cell],
        };
        Array1::from((0..cells).into_par_iter().with_min_len(256).map(row).collect::<Vec<_>>())
    };
    let solve = |state: usize| {
        bicgstab(excess, states.iter().map(|own| f64::from(*own == Some(state))).collect())
    };
    let columns: Vec<_> = (0..terminal.len())
        .into_par_iter()
        .map(solve)
        .collect::<Option<_>>()
        .ok_or(TrajectoryError::NoConvergence)?;
    Ok(Array2::from_shape_fn((cells, terminal.len()), |(cell, state)| {
        columns[state][cell].clamp(0.0, 1.0) as f32
    }))
}

/// The expected fall in `values` over one step from `cell`.
fn drift(transitions: &Csr, cell: usize, values: &[f64]) -> f64 {
    let (starts, others, chances) = transitions.parts();
    let range = starts[cell]..starts[cell + 1];
    let mut sums = [0.0; 4];
    for (others, chances) in others[range.clone()].chunks(4).zip(chances[range].chunks(4)) {
        for ((sum, other), chance) in sums.iter_mut().zip(others).zip(chances) {
            *sum += f64::from(*chance) * (values[cell] - values[*other as usize]);
        }
    }
    sums.iter().sum()
}

/// Van der Vorst's method (1992), restarted where it breaks down.
fn bicgstab(
    apply: impl Fn(&Array1<f64>) -> Array1<f64>,
    target: Array1<f64>,
) -> Option<Array1<f64>> {
    let small = TOLERANCE * TOLERANCE * target.dot(&target);
    let mut residual = &target - &apply(&target);
    let mut solution = target;
    let mut shadow = residual.clone();
    let mut direction = residual.clone();
    for _ in 0..MOST_ITERATIONS {
        if residual.dot(&residual) <= small {
            return Some(solution);
        }
        let image = apply(&direction);
        let before = shadow.dot(&residual);
        let step = before / shadow.dot(&image);
        residual.scaled_add(-step, &image);
        let pushed = apply(&residual);
        let damping = pushed.dot(&residual) / pushed.dot(&pushed).max(f64::MIN_POSITIVE);
        solution = solution + &direction * step + &residual * damping;
        residual.scaled_add(-damping, &pushed);
        let after = shadow.dot(&residual);
        if after * after <= 1e-16 * shadow.dot(&shadow) * residual.dot(&residual) {
            (shadow, direction) = (residual.clone(), residual.clone());
        } else {
            direction =
                &residual + (direction - image * damping) * (after / before * step / damping);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_biased_walk_has_the_gamblers_odds_and_an_island_none() {
        let row = |cell: usize| match cell {
            0 | 40 | 41 => vec![(cell, 1.0)],
            _ => vec![(cell - 1, 0.24), (cell, 0.5), (cell + 1, 0.26)],
        };
        let found = fate_probabilities(&Csr::from_rows(42, (0..42).map(row)), &[vec![0], vec![40]])
            .unwrap();
        let power = |cell: usize| 1.0 - (0.24_f32 / 0.26).powi(cell as i32);
        assert!((0..=40).all(|cell| (found[[cell, 1]] - power(cell) / power(40)).abs() < 1e-5
            && (found.row(cell).sum() - 1.0).abs() < 1e-5));
        assert_eq!(found.row(41).sum(), 0.0);
    }
}
