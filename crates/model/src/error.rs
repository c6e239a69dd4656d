use dynavelo_core::{DataError, Kind};
use dynavelo_ode::OdeError;
use dynavelo_train::{CheckpointError, TrainError};

/// Why a model could not be trained, loaded or applied.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum ModelError {
    #[error(transparent)]
    Data(#[from] DataError),
    #[error(transparent)]
    Dynamics(#[from] dynavelo_core::dynamics::DynamicsError),
    #[error(transparent)]
    Compute(#[from] dynavelo_backend::ComputeError),
    #[error(transparent)]
    Train(#[from] TrainError),
    #[error(transparent)]
    Checkpoint(#[from] CheckpointError),
    #[error("the latent ODE cannot be solved for these cells ({0})")]
    Solve(#[from] OdeError),
    #[error(
        "the model runs on the solver {name:?}, which is not built in; open it from Rust with Model::load_with and that solver"
    )]
    UnknownSolver { name: String },
    #[error("a built-in solver has the name {name:?}; give yours another")]
    SolverNameTaken { name: String },
    #[error("the model was fitted to RNA and motifs; give it the motif scores too")]
    NeedsMotifs,
    #[error("the model was fitted to RNA alone; leave out the motif scores")]
    TakesNoMotifs,
    #[error(
        "the model has {expected} {kind} features and no names for them, but the data have {found}; give it the features that it was trained on, in the same order"
    )]
    FeatureCount { kind: Kind, expected: usize, found: usize },
    #[error("the data's {0} features are not the model's, in its order; call Model::align first")]
    NotAligned(Kind),
    #[error(
        "the checkpoint cannot be resumed, because {0}; repeat the first run's inputs and settings, or start again"
    )]
    CannotResume(String),
}
