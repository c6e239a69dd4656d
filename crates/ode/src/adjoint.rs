use burn::backend::Autodiff;
use burn::tensor::backend::Backend;
use dynavelo_backend::Rows;

use crate::error::check_shape;
use crate::{OdeError, Solver, Span, Stepping, Time, solve};

/// The gradients of a loss by everything that a solve depends on.
#[derive(Clone, Debug)]
pub struct Gradients<B: Backend> {
    /// By the starting state.
    pub start: Rows<B>,
    /// By each row's end time, as `[rows, 1]`.
    pub end_time: Rows<B>,
    /// By each of the field's parameters.
    pub parameters: Vec<Rows<B>>,
}

/// Gradients by the adjoint method (Chen et al. 2018), in memory that does not grow with the steps.
///
/// Solve forward without gradient tracking, then give this the end state and the loss's gradient
/// by it. `field` computes dz/dt from the parameters, the time and the state. The state is solved
/// backward again, which is unstable for a strongly contracting field; backpropagate through
/// [`solve`] there. Fixed steps run from the end to the start.
///
/// ```
/// use dynavelo_ode::backend::{DefaultBackend as B, Rows, host};
/// use dynavelo_ode::{Span, Stepping, TSIT5, adjoint};
///
/// // With dz/dt = rate × z and a start at 1, the end is e^rate, and so is its derivative by the rate.
/// let one = Rows::<B>::ones([1, 1], &Default::default());
/// let mut gradients = adjoint(
///     &TSIT5,
///     &Stepping::adaptive(1e-6),
///     |rate, _, z| rate[0].clone() * z,
///     &[one.clone()],
///     &Span::to(one.clone()),
///     (one.clone().exp(), one),
/// )?;
/// assert!((host::download(gradients.parameters.remove(0))[0] - 1f32.exp()).abs() < 1e-3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn adjoint<B: Backend>(
    solver: &dyn Solver<B>,
    stepping: &Stepping,
    field: impl Fn(&[Rows<Autodiff<B>>], Time<Autodiff<B>>, Rows<Autodiff<B>>) -> Rows<Autodiff<B>>,
    parameters: &[Rows<B>],
    span: &Span<B>,
    (end, by_end): (Rows<B>, Rows<B>),
) -> Result<Gradients<B>, OdeError> {
    check_shape("the end time", span.length.dims(), [end.dims()[0], 1])?;
    check_shape("the gradient", by_end.dims(), end.dims())?;
    let whole = Span::to(end.clone().slice([0..1, 0..1]).ones_like());

    // The parameters' gradients belong to no row, so all parts are solved as one long row.
    let mut parts = vec![end, by_end, span.length.zeros_like()];
    parts.extend(parameters.iter().map(Rows::zeros_like));
    let shapes: Vec<[usize; 2]> = parts.iter().map(Rows::dims).collect();
    let join = |parts: Vec<Rows<B>>| {
        Rows::cat(parts.into_iter().map(|part| part.reshape([1, -1])).collect(), 1)
    };
    let split = |row: Rows<B>| -> Vec<Rows<B>> {
        let parts = row.split_with_sizes(shapes.iter().map(|[r, c]| r * c).collect(), 1);
        parts.into_iter().zip(&shapes).map(|(part, shape)| part.reshape(*shape)).collect()
    };

    let backward = |time: Time<B>, row: Rows<B>| {
        let parts = split(row);
        let inputs = [&parts[0], &span.length].into_iter().chain(parameters);
        let inputs: Vec<Rows<Autodiff<B>>> =
            inputs.map(|input| Rows::from_inner(input.clone()).require_grad()).collect();
        let span = Span { start: span.start, length: inputs[1].clone() };
        let slope = field(&inputs[2..], span.at(1.0 - time.position), inputs[0].clone());
        let slope = slope * span.length;
        let gradients = (slope.clone() * Rows::from_inner(parts[1].clone())).sum().backward();
        let pulled = inputs.iter().map(|input| {
            input.grad(&gradients).unwrap_or_else(|| input.clone().inner().zeros_like())
        });
        join([-slope.inner()].into_iter().chain(pulled).collect())
    };

    let mut parts = split(solve(solver, stepping, &backward, join(parts), &whole)?.end);
    let parameters = parts.split_off(3);
    Ok(Gradients { start: parts[1].clone(), end_time: parts[2].clone(), parameters })
}
