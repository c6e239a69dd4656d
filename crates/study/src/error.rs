use std::path::PathBuf;

use dynavelo::core::names::Examples;

/// Why a study could not be read or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum StudyError {
    #[error(transparent)]
    Job(#[from] dynavelo::Error),
    #[error("{}: {}", path.display(), source.to_string().trim_end())]
    Syntax { path: PathBuf, source: Box<toml::de::Error> },
    #[error("{}: in the options for {table}: {}", path.display(), source.to_string().trim_end().replace('\n', " "))]
    Options { path: PathBuf, table: &'static str, source: Box<toml::de::Error> },
    #[error("a study needs at least one [[sample]], with a name and an rna file")]
    NoSamples,
    #[error("wild_type must name one of the samples' genotypes: {genotypes}")]
    WildType { genotypes: Examples },
}

impl From<dynavelo::io::IoError> for StudyError {
    fn from(error: dynavelo::io::IoError) -> Self {
        Self::Job(error.into())
    }
}

impl StudyError {
    /// As [`dynavelo::Error::explained`].
    pub fn explained(&self, spell: impl Fn(&str) -> String) -> String {
        match self {
            Self::Job(error) => error.explained(spell),
            other => other.to_string(),
        }
    }
}
