//! Every solver on problems with known answers, in 64-bit arithmetic.

use std::assert_matches;

use approx::assert_abs_diff_eq;
use burn::backend::Autodiff;
use burn::tensor::backend::Backend;
use burn::tensor::{DType, Tensor, TensorData};
use dynavelo_backend::{DefaultBackend as B, Rows};
use dynavelo_ode::*;

/// A user's solver, with only the required methods.
struct Midpoint;

impl<B: Backend> Solver<B> for Midpoint {
    fn order(&self) -> u32 {
        2
    }

    fn advance(&self, step: &Step<B>, state: Rows<B>, slope: Rows<B>) -> Advance<B> {
        let middle = step.slope(0.5, step.along(state.clone(), [(0.5, &slope)]));
        step.along(state, [(1.0, &middle)]).into()
    }
}

fn solvers<B: Backend>() -> [&'static dyn Solver<B>; 5] {
    [&EULER, &Midpoint, &RK4, &DOPRI5, &TSIT5]
}

fn matrix<const R: usize, const C: usize>(values: [[f64; C]; R]) -> Rows<B> {
    Rows::from_data(TensorData::from(values), (&Default::default(), DType::F64))
}

fn values<const D: usize>(tensor: Tensor<B, D>) -> Vec<f64> {
    tensor.into_data().into_vec().unwrap()
}

fn distance<const D: usize>(a: Tensor<B, D>, b: Tensor<B, D>) -> f64 {
    values((a - b).square().sum())[0].sqrt()
}

/// A field and its solution, as a function of time, from time zero.
struct Analytic {
    field: fn(Time<B>, Rows<B>) -> Rows<B>,
    exact: fn(Rows<B>) -> Rows<B>,
}

const PROBLEMS: [Analytic; 3] = [
    Analytic {
        field: |_, z| z.matmul(matrix([[0.0, 1.0], [-1.0, 0.0]])),
        exact: |t| Rows::cat(vec![t.clone().cos(), t.sin()], 1),
    },
    Analytic { field: |_, z| z.clone() - z.square(), exact: |t| ((-t).exp() * 4.0 + 1.0).recip() },
    Analytic { field: |t, z| z * t.tensor().cos(), exact: |t| t.sin().exp() },
];

/// Forward, backward and not at all.
fn ends() -> Rows<B> {
    matrix([[1.5], [-1.2], [0.0]])
}

impl Analytic {
    fn solve(&self, solver: &dyn Solver<B>, stepping: &Stepping, at: &[f64]) -> Solution<B> {
        let start = (self.exact)(ends().zeros_like());
        solve_dense(solver, stepping, &self.field, start, &Span::to(ends()), at).unwrap()
    }

    fn error(&self, solver: &dyn Solver<B>, stepping: &Stepping) -> f64 {
        distance(self.solve(solver, stepping, &[]).end, (self.exact)(ends()))
    }
}

#[test]
fn each_solver_converges_at_its_order() {
    for solver in solvers() {
        for problem in &PROBLEMS {
            let [coarse, fine] = [32, 64].map(|n| problem.error(solver, &Stepping::uniform(n)));
            let measured = (coarse / fine).log2();
            assert_abs_diff_eq!(measured, f64::from(solver.order()), epsilon = 0.35);
        }
    }
}

#[test]
fn dense_output_converges_at_its_order() {
    for (solver, order) in solvers().into_iter().zip([1.0, 2.0, 4.0, 5.0, 5.0]) {
        for problem in &PROBLEMS {
            let [coarse, fine] = [16, 32].map(|steps| {
                let at: Vec<f64> = (0..steps).map(|i| (i as f64 + 0.3) / steps as f64).collect();
                let dense = problem.solve(solver, &Stepping::uniform(steps), &at).dense;
                assert_eq!(dense.len(), at.len());
                let errors = dense
                    .into_iter()
                    .zip(at)
                    .map(|(z, s)| distance(z, (problem.exact)(ends() * s)));
                errors.fold(0.0, f64::max)
            });
            assert_abs_diff_eq!((coarse / fine).log2(), order, epsilon = 0.35);
        }
    }
}

#[test]
fn dense_output_reaches_both_ends() {
    for solver in solvers() {
        let solution = PROBLEMS[1].solve(solver, &Stepping::adaptive(1e-4), &[0.0, 1.0]);
        assert_eq!(values(solution.dense[0].clone()), [0.2; 3]);
        assert!(distance(solution.dense[1].clone(), solution.end) < 1e-12);
    }
}

#[test]
fn error_control_follows_the_tolerance_and_its_schedule_replays() {
    for solver in solvers() {
        for problem in &PROBLEMS {
            for tolerance in [1e-4, 1e-7] {
                let solution = problem.solve(solver, &Stepping::adaptive(tolerance), &[]);
                let steps = solution.schedule.ends().len() as f64;
                let error = distance(solution.end.clone(), (problem.exact)(ends()));
                assert!(error < 6.0 * steps * tolerance, "{error} in {steps} steps");
                let again = problem.solve(solver, &Stepping::Fixed(solution.schedule), &[]);
                assert_eq!(values(again.end), values(solution.end));
            }
        }
    }
}

#[test]
fn work_is_pinned() {
    let work =
        |stepping| solvers().map(|solver| PROBLEMS[2].solve(solver, &stepping, &[]).evaluations);
    assert_eq!(work(Stepping::uniform(4)), [4, 8, 16, 24, 24]);
    assert_eq!(work(Stepping::adaptive(1e-6))[3..], [43, 43]);
}

#[test]
fn a_span_may_start_anywhere() {
    let Analytic { field, exact } = PROBLEMS[2];
    let start = exact(ends().zeros_like() + 0.7);
    let span = Span::between(0.7, ends());
    let solution = solve(&TSIT5, &Stepping::adaptive(1e-10), &field, start, &span).unwrap();
    assert!(distance(solution.end, exact(ends())) < 1e-8);
}

fn neural<B: Backend>(parameters: &[Rows<B>], time: Time<B>, state: Rows<B>) -> Rows<B> {
    (state.matmul(parameters[0].clone()) + time.tensor() * parameters[1].clone()).tanh()
}

fn neural_inputs() -> [Rows<B>; 4] {
    let start = matrix([[0.3, -0.8], [1.0, 0.2], [-0.5, 0.4]]);
    [start, ends(), matrix([[0.2, 0.9], [-0.7, 0.1]]), matrix([[0.5, -0.3]])]
}

#[test]
fn adjoint_and_backpropagation_agree_with_each_other_and_with_differences() {
    let end_of = |inputs: &[Rows<B>; 4]| {
        let field = |t: Time<B>, z| neural(&inputs[2..], t, z);
        let span = Span::between(0.1, inputs[1].clone());
        solve(&TSIT5, &Stepping::uniform(40), &field, inputs[0].clone(), &span).unwrap().end
    };
    let end = end_of(&neural_inputs());
    let cases = [
        (0, Stepping::uniform(1000), 2e-2),
        (1, Stepping::uniform(200), 1e-3),
        (2, Stepping::uniform(60), 1e-6),
        (3, Stepping::adaptive(1e-9), 1e-6),
        (4, Stepping::adaptive(1e-9), 1e-6),
    ];
    for (index, stepping, within) in cases {
        let inputs = neural_inputs().map(|x| Rows::<Autodiff<B>>::from_inner(x).require_grad());
        let field = |t: Time<Autodiff<B>>, z| neural(&inputs[2..], t, z);
        let span = Span::between(0.1, inputs[1].clone());
        let solution =
            solve(solvers()[index], &stepping, &field, inputs[0].clone(), &span).unwrap();
        let gradients = solution.end.square().sum().backward();
        let backpropagated = inputs.map(|input| input.grad(&gradients).unwrap());

        let span = Span::between(0.1, ends());
        let ends = (end.clone(), end.clone() * 2.0);
        let found =
            adjoint(solvers()[index], &stepping, neural, &neural_inputs()[2..], &span, ends)
                .unwrap();
        let found = [found.start, found.end_time].into_iter().chain(found.parameters);
        for (input, (a, b)) in found.zip(backpropagated).enumerate() {
            assert!(distance(a.clone(), b) < within, "solver {index}, input {input}");
            let loss = |shift: f64| {
                let mut inputs = neural_inputs();
                inputs[input] = inputs[input].clone() + shift;
                values(end_of(&inputs).square().sum())[0]
            };
            let difference = (loss(1e-5) - loss(-1e-5)) / 2e-5;
            assert_abs_diff_eq!(values(a.sum())[0], difference, epsilon = 3.0 * within);
        }
    }
}

struct Logistic;

impl Field<B> for Logistic {
    fn slope(&self, time: Time<B>, state: Rows<B>) -> Rows<B> {
        (PROBLEMS[1].field)(time, state)
    }
}

impl TangentField<B> for Logistic {
    fn slope_and_tangents(
        &self,
        time: Time<B>,
        state: Rows<B>,
        tangents: Tangents<B>,
    ) -> (Rows<B>, Tangents<B>) {
        let derivative = (state.clone() * -2.0 + 1.0).unsqueeze_dim(1);
        (self.slope(time, state), tangents * derivative)
    }
}

#[test]
fn tangents_are_the_analytic_derivatives_by_start_and_end_time() {
    let start = ends().zeros_like() + 0.2;
    let by_start = matrix([[1.0, 0.0]; 3]);
    let by_time = matrix([[0.0, 1.0]; 3]);
    let start = (start, by_start.unsqueeze_dim(2));
    let span = Span::to(ends());
    let (end, tangents) =
        propagate(&DOPRI5, &Stepping::adaptive(1e-10), &Logistic, start, (&span, Some(by_time)))
            .unwrap();
    let exact = (PROBLEMS[1].exact)(ends());
    let slope = exact.clone() - exact.clone().square();
    assert!(distance(end, exact) < 1e-8);
    assert!(distance(tangents, Tensor::stack(vec![slope.clone() / 0.16, slope], 1)) < 1e-8);
}

#[test]
fn failures_are_errors() {
    // 1 / (1 - t) has a pole halfway.
    let pole = |stepping: &Stepping, end: Rows<B>, at: &[f64]| {
        let field = |_: Time<B>, z: Rows<B>| z.square();
        solve_dense(&TSIT5, stepping, &field, matrix([[1.0]]), &Span::to(end), at).unwrap_err()
    };
    let adaptive = Stepping::adaptive(1e-6);
    let two = || matrix([[2.0]]);
    let OdeError::BlowUp { position } = pole(&adaptive, two(), &[]) else { panic!("no blow-up") };
    assert_abs_diff_eq!(position, 0.5, epsilon = 1e-3);
    assert_matches!(pole(&Stepping::uniform(20), two(), &[]), OdeError::BlowUp { .. });
    assert_matches!(pole(&adaptive, matrix([[f64::NAN]]), &[]), OdeError::BlowUp { .. });
    let few = Stepping::Adaptive(Tolerance { max_steps: 5, ..Tolerance::new(1e-9) });
    assert_matches!(pole(&few, matrix([[0.9]]), &[]), OdeError::TooManySteps { limit: 5, .. });
    assert_matches!(pole(&adaptive, ends(), &[]), OdeError::Shape { .. });
    assert_matches!(pole(&adaptive, two(), &[0.5, 0.1]), OdeError::Positions(_));
    assert_matches!(pole(&Stepping::adaptive(0.0), two(), &[]), OdeError::Tolerance { .. });
    for ends in [vec![], vec![0.5], vec![0.0, 1.0], vec![0.6, 0.4, 1.0], vec![f64::NAN, 1.0]] {
        assert!(Schedule::try_from(ends).is_err());
    }
}
