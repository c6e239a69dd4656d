//! From input files to checked cells.

use dynavelo_core::names::match_cells;
use dynavelo_core::{DataError, Groups, Kind, Multiome};
use dynavelo_io::{AnnData, Axis, IoError, Source, sha256};
use serde::Serialize;

use crate::{Error, Monitor};

/// The authors' code reads its labels from this column.
const USUAL_LABEL: &str = "celltype";

/// Where a job's cells come from.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Inputs {
    /// Log-normalised expression.
    pub rna: Source,
    /// Motif scores. Without them, a MuData file's motif modality is used unless `rna` names its own.
    pub motifs: Option<Source>,
    /// The layer that holds the expression, if it is not `X`.
    pub layer: Option<String>,
    /// The column of cell types. Default: `celltype`, if there is one.
    pub label: Option<String>,
}

/// Open input files, with their cells.
pub struct Loaded {
    /// The file of each modality.
    pub files: Vec<AnnData>,
    /// The cells that all of them have.
    pub data: Multiome,
    /// The label column's name, and its value for each row of the RNA file.
    pub labels: Option<(String, Groups)>,
}

impl Inputs {
    /// RNA alone, in `X`.
    pub fn new(rna: impl Into<Source>) -> Self {
        Self { rna: rna.into(), motifs: None, layer: None, label: None }
    }

    /// Reads and checks the files.
    pub fn load(&self, monitor: &Monitor) -> Result<Loaded, Error> {
        let rna = AnnData::open(&self.rna, Kind::Rna)?;
        let motif_source = match &self.motifs {
            None if self.rna.modality.is_none() => rna.sibling(Kind::Motif)?,
            named => named.clone(),
        };
        let motif = motif_source.map(|source| AnnData::open(&source, Kind::Motif)).transpose()?;
        let labels = match (&self.label, rna.groups(self.label.as_deref().unwrap_or(USUAL_LABEL))) {
            (None, Err(IoError::Missing { .. })) => None,
            (name, groups) => Some((name.as_deref().unwrap_or(USUAL_LABEL).into(), groups?)),
        };
        let mut scores = motif.as_ref().map(|file| file.matrix(None)).transpose()?;
        let missing = scores.as_mut().map_or(0, |scores| scores.zero_missing());
        let data = Multiome::new(rna.matrix(self.layer.as_deref())?, scores);
        let data = data.map_err(|error| explain(error, &rna, motif.as_ref()))?;

        let counts: Vec<_> = data
            .modalities()
            .iter()
            .map(|m| format!("{} {} features", m.columns().len(), m.kind()))
            .collect();
        monitor.note(format!("Read {} cells with {}.", data.cells(), counts.join(" and ")));
        for modality in data.modalities() {
            let (kind, unmatched) =
                (modality.kind(), modality.matrix().cells().len() - data.cells());
            if unmatched > 0 {
                monitor.note(format!(
                    "{unmatched} cells are only in the {kind} file; their results are NaN."
                ));
            }
        }
        if missing > 0 {
            monitor.note(format!(
                "{missing} motif scores are missing; they count as 0, the expected z-score."
            ));
        }
        Ok(Loaded { files: [rna].into_iter().chain(motif).collect(), data, labels })
    }
}

impl Loaded {
    /// The path, modality and SHA-256 of each file.
    pub(crate) fn record(&self) -> Result<Vec<serde_json::Value>, Error> {
        let record = |file: &AnnData| {
            let (path, hash) = (file.path().to_string_lossy(), sha256(file.path())?);
            Ok(serde_json::json!({ "path": path, "modality": file.modality(), "sha256": hash }))
        };
        self.files.iter().map(record).collect()
    }
}

/// Adds the file at fault, and the remedy that the job offers.
fn explain(error: DataError, rna: &AnnData, motif: Option<&AnnData>) -> Error {
    let in_file = |file: &AnnData| Error::from(IoError::in_file(file.path())(error.clone()));
    match (&error, motif) {
        (DataError::FewSharedCells { .. }, Some(motif))
            if match_cells(rna.names(Axis::Cells), motif.names(Axis::Features)).is_ok() =>
        {
            Error::TransposedMotifs { path: motif.path().into() }
        }
        (DataError::FewSharedCells { .. } | DataError::AmbiguousCell { .. }, _) => error.into(),
        (DataError::NotFinite { kind: Kind::Motif, .. } | DataError::Empty(Kind::Motif), Some(motif)) => in_file(motif),
        (DataError::NotFinite { .. }, _) => in_file(rna),
        _ => in_file(rna).advised(
            "Name a layer that has such values with --layer, or make them with scanpy's normalize_total and log1p",
        ),
    }
}
