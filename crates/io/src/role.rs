/// What an input is read for. It picks the part of a file that holds several kinds of data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Gene expression.
    Rna,
    /// Motif scores.
    Motif,
    /// Fragment counts in peaks.
    Peaks,
}

impl Role {
    /// Cell Ranger's name for such features.
    pub(crate) fn feature_type(self) -> &'static str {
        match self {
            Self::Rna => "Gene Expression",
            Self::Peaks => "Peaks",
            Self::Motif => "Motifs",
        }
    }
}
