use std::collections::VecDeque;

use ndarray::Array2;

const MEMORY: usize = 10;
const MOST_ITERATIONS: usize = 500;

/// Minimises a function that gives its value and gradient, by L-BFGS with backtracking (Nocedal 1980).
pub(crate) fn minimise(
    mut point: Array2<f64>,
    function: impl Fn(&Array2<f64>) -> (f64, Array2<f64>),
) -> Array2<f64> {
    let dot = |left: &Array2<f64>, right: &Array2<f64>| (left * right).sum();
    let (mut value, mut gradient) = function(&point);
    let mut history = VecDeque::<[Array2<f64>; 2]>::new();
    for _ in 0..MOST_ITERATIONS {
        let mut direction = -&gradient;
        let mut shares = Vec::new();
        for [step, change] in &history {
            shares.push(dot(step, &direction) / dot(step, change));
            direction.scaled_add(-shares[shares.len() - 1], change);
        }
        direction *=
            history.front().map_or(1.0, |[step, change]| dot(step, change) / dot(change, change));
        for ([step, change], share) in history.iter().zip(shares).rev() {
            let excess = share - dot(change, &direction) / dot(step, change);
            direction.scaled_add(excess, step);
        }
        let mut attempts = (0..40)
            .map(|halvings| &direction * 0.5_f64.powi(halvings))
            .map(|step| (function(&(&point + &step)), step));
        let Some(((next, slope), step)) =
            attempts.find(|((next, _), step)| *next < value + 1e-4 * dot(&gradient, step))
        else {
            break;
        };
        let change = &slope - &gradient;
        let gain = value - next;
        (point, value, gradient) = (point + &step, next, slope);
        if gain <= 1e-10 * value.abs() {
            break;
        } else if dot(&step, &change) > 0.0 {
            history.truncate(MEMORY - 1);
            history.push_front([step, change]);
        }
    }
    point
}
