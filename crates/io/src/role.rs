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
    /// The one modality of MuData that has a usual name for such data. A lone one counts as RNA.
    pub fn modality_among(self, modalities: &[String]) -> Option<String> {
        let usual: &[&str] = match self {
            Self::Rna => &["rna", "gex", "gene expression", "expression"],
            Self::Motif => &["motif", "motifs", "chromvar"],
            Self::Peaks => &["atac", "peaks"],
        };
        let is_usual = |name: &&String| usual.contains(&name.to_lowercase().as_str());
        let named: Vec<&String> = modalities.iter().filter(is_usual).collect();
        match (&named[..], modalities) {
            ([only], _) => Some(only.to_string()),
            (_, [only]) if self == Self::Rna => Some(only.clone()),
            _ => None,
        }
    }

    /// Cell Ranger's name for such features.
    pub(crate) fn feature_type(self) -> &'static str {
        match self {
            Self::Rna => "Gene Expression",
            Self::Peaks => "Peaks",
            Self::Motif => "Motifs",
        }
    }
}
