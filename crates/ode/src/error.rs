/// Why a solve failed. Positions are fractions of the span, from 0 to 1.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum OdeError {
    /// The state became infinite or NaN, or the step size shrank to nothing.
    #[error("the solution blew up by {:.1}% of its span; check the field and the starting state, or take smaller steps", 100.0 * position)]
    BlowUp {
        /// The failure lies at or before this position.
        position: f64,
    },
    /// Error control used up its steps.
    #[error("{limit} steps covered only {:.1}% of the span; raise the step limit or loosen the tolerance", 100.0 * position)]
    TooManySteps {
        /// The number of steps allowed, rejected ones included.
        limit: usize,
        /// How far the solve came.
        position: f64,
    },
    /// A tensor does not fit the state.
    #[error("{what} has shape {found:?}, but the state needs {expected:?}")]
    Shape {
        /// Which tensor.
        what: &'static str,
        /// Its shape.
        found: Vec<usize>,
        /// The shape that it needs.
        expected: Vec<usize>,
    },
    /// The positions of a schedule are not valid.
    #[error("a schedule must rise from above 0 to exactly 1, but is {0:?}")]
    Schedule(Vec<f64>),
    /// The positions asked of dense output are not valid.
    #[error("output positions must be in ascending order within [0, 1], but are {0:?}")]
    Positions(Vec<f64>),
    /// The tolerances are not valid.
    #[error(
        "the absolute tolerance must be positive and the relative one not negative, but they are {absolute} and {relative}"
    )]
    Tolerance {
        /// The absolute tolerance.
        absolute: f64,
        /// The relative tolerance.
        relative: f64,
    },
}

pub(crate) fn check_shape<const D: usize>(
    what: &'static str,
    found: [usize; D],
    expected: [usize; D],
) -> Result<(), OdeError> {
    if found == expected {
        return Ok(());
    }
    let found = found.to_vec();
    let expected = expected.to_vec();
    Err(OdeError::Shape { what, found, expected })
}
