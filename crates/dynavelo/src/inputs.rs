//! From input files to checked cells.

use std::path::Path;

use dynavelo_core::names::match_cells;
use dynavelo_core::{DataError, Kind, Labels, Multiome, NamedMatrix};
use dynavelo_io::{AnnData, Axis, Contents, IoError, Role, Source, sha256};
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
    pub labels: Option<(String, Labels)>,
    /// The layer of the RNA file that holds the expression, if it is not `X`.
    pub layer: Option<String>,
}

impl Inputs {
    /// RNA alone, in `X`.
    pub fn new(rna: impl Into<Source>) -> Self {
        Self { rna: rna.into(), motifs: None, layer: None, label: None }
    }

    /// Reads and checks the files. Those that are not AnnData pass through a temporary file.
    pub fn load(&self, monitor: &Monitor) -> Result<Loaded, Error> {
        self.load_with(&std::env::temp_dir(), true, |rna, _| Ok(rna), monitor)
    }

    /// `complete` may replace the RNA file by one of the same cells, and change the expression's layer.
    pub(crate) fn load_with(
        &self,
        scratch: &Path,
        look_for_motifs: bool,
        complete: impl FnOnce(AnnData, &mut Option<String>) -> Result<AnnData, Error>,
        monitor: &Monitor,
    ) -> Result<Loaded, Error> {
        monitor.stage("Reading")?;
        let rna = AnnData::open_any(&self.rna, Role::Rna, &[], scratch)?;
        let motif_source = match &self.motifs {
            None if look_for_motifs && self.rna.modality.is_none() => rna.sibling(Role::Motif)?,
            named => named.clone(),
        };
        let motif = motif_source
            .map(|source| open_beside(&source, Role::Motif, rna.names(Axis::Cells), scratch))
            .transpose()?;
        let labels = match (&self.label, rna.labels(self.label.as_deref().unwrap_or(USUAL_LABEL))) {
            (None, Err(IoError::Missing { .. })) => None,
            (name, groups) => Some((name.as_deref().unwrap_or(USUAL_LABEL).into(), groups?)),
        };
        let mut layer = self.layer.clone();
        let rna = complete(rna, &mut layer)?;
        let mut scores = motif.as_ref().map(|file| file.matrix(None)).transpose()?;
        let missing = scores.as_mut().map_or(0, |scores| scores.zero_missing());
        let data = Multiome::new(rna.matrix(layer.as_deref())?, scores);
        let mut data = data.map_err(|error| explain(error, &rna, motif.as_ref()))?;
        let genes = rna
            .features_for(Role::Rna)
            .into_iter()
            .map(|gene| rna.names(Axis::Features)[gene].clone());
        data.select_features(&[genes.collect()])?;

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
        Ok(Loaded { files: [rna].into_iter().chain(motif).collect(), data, labels, layer })
    }
}

impl Loaded {
    /// The motif that `prepare` chose for each motif feature in use.
    pub(crate) fn motif_sources(&self) -> Option<Vec<String>> {
        let all = self.files.get(1)?.column(Axis::Features, "motif").ok()?.to_text();
        Some(
            self.data.modalities()[1].columns().iter().map(|column| all[*column].clone()).collect(),
        )
    }

    /// The path, modality and SHA-256 of each file.
    pub(crate) fn record(&self) -> Result<Vec<serde_json::Value>, Error> {
        let record = |file: &AnnData| {
            let (path, hash) = (file.path().to_string_lossy(), hash_of(file)?);
            Ok(serde_json::json!({ "path": path, "modality": file.modality(), "sha256": hash }))
        };
        self.files.iter().map(record).collect()
    }
}

/// The SHA-256 of a file, or of a folder's matrix as .h5ad.
pub(crate) fn hash_of(file: &AnnData) -> Result<String, IoError> {
    sha256(if file.path().is_dir() { file.stored_at() } else { file.path() })
}

/// Opens another file of `cells`, and turns it round if they are its columns.
pub(crate) fn open_beside(
    source: &Source,
    role: Role,
    cells: &[String],
    scratch: &Path,
) -> Result<AnnData, Error> {
    let file = AnnData::open_any(source, role, cells, scratch)?;
    let [rows, columns] = [Axis::Cells, Axis::Features].map(|axis| file.names(axis));
    if match_cells(cells, rows).is_ok() || match_cells(cells, columns).is_err() {
        return Ok(file);
    }
    let turned = NamedMatrix::new(
        columns.to_vec(),
        rows.to_vec(),
        file.matrix(None)?.values().transposed(),
    )?;
    Ok(AnnData::stand_in_for(file.path(), scratch, |path| Contents::from(turned).write(path))?)
}

/// Adds the file at fault, and the remedy that the job offers.
fn explain(error: DataError, rna: &AnnData, motif: Option<&AnnData>) -> Error {
    let in_file = |file: &AnnData| Error::from(IoError::in_file(file.path())(error.clone()));
    match (&error, motif) {
        (DataError::FewSharedCells { .. } | DataError::AmbiguousCell { .. }, _) => error.into(),
        (DataError::NotFinite { kind: Kind::Motif, .. } | DataError::Empty(Kind::Motif), Some(motif)) => in_file(motif),
        (DataError::NotFinite { .. }, _) => in_file(rna),
        _ => in_file(rna).advised(
            "Name a layer that has such values with --layer, or make them from counts with `dynavelo prepare`",
        ),
    }
}
