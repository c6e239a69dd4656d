use std::path::PathBuf;

use dynavelo_core::DataError;
use dynavelo_io::IoError;
use dynavelo_model::ModelError;
use dynavelo_sim::SimError;

/// Why a job failed. Each message names the cause and a remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum Error {
    #[error(transparent)]
    Io(#[from] IoError),
    #[error(transparent)]
    Data(#[from] DataError),
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error(transparent)]
    Sim(#[from] SimError),
    /// A library's error, with the remedy that this job offers.
    #[error("{source}. {advice}")]
    Advised { source: Box<Error>, advice: &'static str },
    #[error("{} has motifs as rows and cells as columns; transpose it", path.display())]
    TransposedMotifs { path: PathBuf },
    #[error("{} holds an unfinished fit; go on with --resume, or start again with --force", folder.display())]
    Unfinished { folder: PathBuf },
    #[error("the result would replace its own input {}; choose another output folder", path.display())]
    ReplacesInput { path: PathBuf },
    #[error("interrupted{}", checkpoint.as_ref().map(|path| format!("; the best model so far is in {}, and --resume goes on from there", path.display())).unwrap_or_default())]
    Interrupted { checkpoint: Option<PathBuf> },
}

impl Error {
    pub(crate) fn advised(self, advice: &'static str) -> Self {
        Self::Advised { source: Box::new(self), advice }
    }
}
