use dynavelo_core::DataError;
use dynavelo_core::dynamics::DynamicsError;
use dynavelo_core::monitor::Cancelled;

/// Why a network cannot be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum GrnError {
    #[error(transparent)]
    Data(#[from] DataError),
    #[error(transparent)]
    Dynamics(#[from] DynamicsError),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
    #[error(
        "there must be from 1 to 100 windows, with at least two cells in each, but there are {windows} for {cells} cells"
    )]
    Windows { windows: usize, cells: usize },
    #[error(
        "none of the prior's {edges} edges joins two genes of the model; it needs the columns regulator and target, with gene symbols"
    )]
    UselessPrior { edges: usize },
    #[error(
        "the second sample has none of the {chosen} chosen features; prepare the samples together, or with the same gene names"
    )]
    NothingShared { chosen: usize },
}
