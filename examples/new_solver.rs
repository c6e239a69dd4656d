//! Adds Heun's method, which then has error control and dense output like any other solver.
#![allow(clippy::print_stdout)]

use burn::tensor::backend::Backend;
use dynavelo::backend::{DefaultBackend, Rows, host};
use dynavelo::ode::{Advance, OdeError, Solver, Span, Step, Stepping, Time, solve_dense};

struct Heun;

impl<B: Backend> Solver<B> for Heun {
    fn order(&self) -> u32 {
        2
    }

    fn advance(&self, step: &Step<B>, state: Rows<B>, slope: Rows<B>) -> Advance<B> {
        let predicted = step.slope(1.0, step.along(state.clone(), [(1.0, &slope)]));
        step.along(state, [(0.5, &slope), (0.5, &predicted)]).into()
    }
}

fn main() -> Result<(), OdeError> {
    let scalar = |value| host::upload::<DefaultBackend>(vec![value], [1, 1], &Default::default());
    let decay = |_: Time<DefaultBackend>, state: Rows<DefaultBackend>| -state;
    let (span, positions) = (Span::to(scalar(2.0)), [0.25, 0.5, 1.0]);
    let solution =
        solve_dense(&Heun, &Stepping::adaptive(1e-5), &decay, scalar(1.0), &span, &positions)?;

    println!("{} steps, {} evaluations", solution.schedule.ends().len(), solution.evaluations);
    for (position, state) in positions.into_iter().zip(solution.dense) {
        let (time, found) = (2.0 * position as f32, host::download(state)[0]);
        println!("t = {time}: {found:.4}, exactly {:.4}", (-time).exp());
        assert!((found - (-time).exp()).abs() < 1e-3);
    }
    Ok(())
}
