use std::path::PathBuf;

/// Why training could not start or go on.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum TrainError {
    #[error("the {name} must be {allowed}, but is {value}")]
    Setting { name: &'static str, allowed: &'static str, value: f64 },
    #[error(
        "too few cells: training needs at least {needed}, and there are {found}; supply more cells"
    )]
    TooFewCells { found: usize, needed: usize },
    #[error(
        "training diverged in epoch {epoch}: {symptom}; lower the learning rate, and check the input for extreme values"
    )]
    Diverged { epoch: usize, symptom: Symptom },
}

/// A sign that training has diverged.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum Symptom {
    #[error("the loss became {loss}")]
    NotFinite { loss: f64 },
    #[error("the loss rose from {untrained:.3e} to {best:.3e} and stayed up")]
    Rose { untrained: f64, best: f64 },
    /// The objective's own words for an ODE that it cannot solve.
    #[error("{reason}")]
    Unsolvable { reason: String },
}

impl TrainError {
    /// A [`TrainError::Setting`] unless `valid`.
    pub fn require(
        valid: bool,
        name: &'static str,
        allowed: &'static str,
        value: f64,
    ) -> Result<(), Self> {
        if valid { Ok(()) } else { Err(Self::Setting { name, allowed, value }) }
    }
}

/// Why a model file could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum CheckpointError {
    #[error("cannot read {}: {source}; check the path", path.display())]
    Read { path: PathBuf, source: std::io::Error },
    #[error("cannot write {}: {source}; check the folder and the free space", path.display())]
    Write { path: PathBuf, source: std::io::Error },
    #[error("{} is truncated, damaged or not a model ({reason}); use a model.safetensors that dynavelo wrote, or a .pth file of DynaVelo", path.display())]
    Damaged { path: PathBuf, reason: String },
    #[error("{} has format version {version}, which is newer than this program; upgrade dynavelo", path.display())]
    Newer { path: PathBuf, version: u32 },
}

impl CheckpointError {
    /// A [`CheckpointError::Damaged`].
    pub fn damaged(path: &std::path::Path, reason: impl ToString) -> Self {
        Self::Damaged { path: path.into(), reason: reason.to_string() }
    }

    /// For a file that cannot be read.
    pub fn reading(path: &std::path::Path) -> impl Fn(std::io::Error) -> Self {
        |source| Self::Read { path: path.into(), source }
    }
}
