/// Why a field could not be fitted, loaded or used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum FieldError {
    #[error(transparent)]
    Data(#[from] dynavelo_core::DataError),
    #[error(transparent)]
    Dynamics(#[from] dynavelo_core::dynamics::DynamicsError),
    #[error(transparent)]
    Checkpoint(#[from] dynavelo_train::CheckpointError),
    #[error(
        "no vector field fits: the cells must differ, and have finite velocities that are not all zero"
    )]
    Degenerate,
    #[error(
        "no chain of neighbours leads from one state to the other; choose two different states that are connected"
    )]
    NoPath,
}
