/// Why a trend or a fate cannot be computed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum TrajectoryError {
    #[error(transparent)]
    Data(#[from] dynavelo_core::DataError),
    #[error(transparent)]
    Cancelled(#[from] dynavelo_core::monitor::Cancelled),
    #[error(transparent)]
    Dynamics(#[from] dynavelo_core::dynamics::DynamicsError),
    #[error(
        "a trend needs at least {needed} cells, and this path has {found}; add cell types to it"
    )]
    TooFewCells { found: usize, needed: usize },
    #[error(
        "the fate probabilities do not converge, as many cells flow to none of the terminal states; name more of them"
    )]
    NoConvergence,
    #[error(
        "a trajectory needs from 2 to 10,000 points and at most 10,000 draws, but has {points} and {draws}"
    )]
    Size { points: usize, draws: usize },
    #[error("the length of a trajectory must be from -100 to 100, but is {0}")]
    Length(f32),
}
