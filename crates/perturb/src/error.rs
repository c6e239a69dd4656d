use dynavelo_core::dynamics::DynamicsError;
use dynavelo_core::monitor::Cancelled;
use dynavelo_core::{DataError, Kind};
use dynavelo_trajectory::TrajectoryError;

/// Why a perturbation or a comparison cannot be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum PerturbError {
    #[error(transparent)]
    Data(#[from] DataError),
    #[error(transparent)]
    Dynamics(#[from] DynamicsError),
    #[error(transparent)]
    Trajectory(#[from] TrajectoryError),
    #[error(transparent)]
    Grn(#[from] dynavelo_grn::GrnError),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
    #[error("the {what} must be between 0 and 1, but is {value}")]
    OutOfRange { what: &'static str, value: f32 },
    #[error("a value to set must lie within ±10,000, but is {0}")]
    TooLarge(f32),
    #[error("there are {levels} levels for {genes} genes; give one for all, or one for each")]
    LevelCount { levels: usize, genes: usize },
    #[error(
        "{genes} genes make more than 100,000 pairs; screen single genes first, and pair a shortlist"
    )]
    TooManyPairs { genes: usize },
    #[error("{genes} has no feature of the kind {kind}; choose TFs with motifs")]
    NothingToMove { genes: String, kind: Kind },
    #[error("{text:?} is not a shard; write it as NUMBER/COUNT, such as 2/8")]
    ShardSyntax { text: String },
    #[error(
        "there is no shard {number}/{count} of {perturbations} perturbations; shards count from 1, and there are no more of them than perturbations"
    )]
    Shard { number: usize, count: usize, perturbations: usize },
    #[error(
        "name from 1 to 1,000 edges, and not {edges}; a network can give whole blocks in each cell"
    )]
    EdgeCount { edges: usize },
    #[error("{0}. Only genes that all samples have can be ranked")]
    CandidateNotShared(DataError),
    #[error(
        "the samples have no gene in common; prepare them together, or with the same gene names"
    )]
    NoSharedGenes,
    #[error(
        "the samples cannot be brought to one scale: their genes' log means correlate at {agreement:.2}, and differ {stretch:.1}-fold in spread. Prepare them together from raw counts"
    )]
    NoCommonScale { agreement: f64, stretch: f32 },
    #[error("the replay is not of the first mutant")]
    OtherSample,
    #[error("each side of a comparison needs at least one sample of two or more cells")]
    NoSample,
}
