use std::fmt;

use serde::{Deserialize, Serialize};

/// What a feature measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Log-normalised expression of a gene: the paper's x.
    Rna,
    /// The accessibility z-score of a TF motif: the paper's y.
    Motif,
}

impl Kind {
    /// Its name in tables.
    pub fn name(self) -> &'static str {
        match self {
            Self::Rna => "rna",
            Self::Motif => "motif",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Rna => "RNA",
            Self::Motif => "motif",
        })
    }
}
