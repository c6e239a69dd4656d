use burn::tensor::Tensor;
use burn::tensor::backend::Backend;
use dynavelo_backend::Rows;

use crate::error::check_shape;
use crate::{Field, OdeError, Solver, Span, Stepping, Time, solve};

/// Several directions of change for each row, as `[rows, directions, columns]`.
pub type Tangents<B> = Tensor<B, 3>;

/// A field that also gives its Jacobian-vector products.
pub trait TangentField<B: Backend>: Field<B> {
    /// dz/dt, and its derivative by the state in each of the directions.
    fn slope_and_tangents(
        &self,
        time: Time<B>,
        state: Rows<B>,
        tangents: Tangents<B>,
    ) -> (Rows<B>, Tangents<B>);
}

/// Solves the ODE together with its derivatives in given directions (forward mode).
///
/// Each direction changes the start by `start_tangents` and, if given, the end time by
/// `end_time_tangents`, which is `[rows, directions]`. Returns the end state and its tangents.
///
/// ```
/// use dynavelo_ode::backend::{DefaultBackend as B, Rows, host};
/// use dynavelo_ode::{Field, Span, Stepping, TSIT5, TangentField, Tangents, Time, propagate};
///
/// struct Decay;
///
/// impl Field<B> for Decay {
///     fn slope(&self, _: Time<B>, z: Rows<B>) -> Rows<B> {
///         -z
///     }
/// }
///
/// impl TangentField<B> for Decay {
///     fn slope_and_tangents(&self, _: Time<B>, z: Rows<B>, dz: Tangents<B>) -> (Rows<B>, Tangents<B>) {
///         (-z, -dz)
///     }
/// }
///
/// let one = Rows::<B>::ones([1, 1], &Default::default());
/// let start = (one.clone() * 5.0, one.clone().unsqueeze());
/// let (_, by_start) = propagate(&TSIT5, &Stepping::adaptive(1e-6), &Decay, start, (&Span::to(one), None))?;
/// assert!((host::download(by_start.reshape([1, 1]))[0] - (-1f32).exp()).abs() < 1e-4);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn propagate<B: Backend>(
    solver: &dyn Solver<B>,
    stepping: &Stepping,
    field: &dyn TangentField<B>,
    (start, start_tangents): (Rows<B>, Tangents<B>),
    (span, end_time_tangents): (&Span<B>, Option<Rows<B>>),
) -> Result<(Rows<B>, Tangents<B>), OdeError> {
    let [rows, columns] = start.dims();
    let directions = start_tangents.dims()[1];
    check_shape("the start's tangents", start_tangents.dims(), [rows, directions, columns])?;
    let join = |(state, tangents): (Rows<B>, Tangents<B>)| {
        Rows::cat(vec![state, tangents.flatten(1, 2)], 1)
    };
    let part = |joined: Rows<B>| {
        let tangents = joined.clone().narrow(1, columns, directions * columns);
        (joined.narrow(1, 0, columns), tangents.reshape([rows, directions, columns]))
    };
    let joint_field = |time: Time<B>, joined: Rows<B>| {
        let (state, tangents) = part(joined);
        join(field.slope_and_tangents(time, state, tangents))
    };
    let joined = join((start, start_tangents));
    let (end, mut tangents) = part(solve(solver, stepping, &joint_field, joined, span)?.end);
    if let Some(delays) = end_time_tangents {
        check_shape("the end time's tangents", delays.dims(), [rows, directions])?;
        let slope = field.slope(span.at(1.0), end.clone());
        tangents = tangents + delays.unsqueeze_dim::<3>(2) * slope.unsqueeze_dim(1);
    }
    Ok((end, tangents))
}
