//! From inputs to checked cells.

use std::path::Path;

use dynavelo_core::monitor::Monitor;
use dynavelo_core::names::Pairing;
use dynavelo_core::{Annotations, DataError, Kind, Labels, Multiome, NamedMatrix};

use crate::preparation::OpenSample;
use crate::{AnnData, Axis, Input, IoError, Role};

/// The authors' code reads its labels from this column.
const USUAL_LABEL: &str = "celltype";

/// Where a job's cells come from.
#[derive(Clone, Debug)]
pub struct Inputs {
    /// Log-normalised expression.
    pub rna: Input,
    /// Motif scores. Without them, a MuData file's motif modality is used unless `rna` names its own.
    pub motifs: Option<Input>,
}

/// Open inputs, whose matrices are still to be read.
pub struct Opened {
    /// The expression.
    pub rna: AnnData,
    /// Any motif scores.
    pub motifs: Option<AnnData>,
}

/// Open inputs, with their cells.
pub struct Loaded {
    /// The file of each modality.
    pub files: Vec<AnnData>,
    /// The cells that all of them have.
    pub data: Multiome,
    /// The column of cell types, if there is one.
    pub label: Option<String>,
    /// Its value for each row of the RNA file.
    pub labels: Option<Labels>,
}

impl Inputs {
    /// RNA alone.
    pub fn new(rna: impl Into<Input>) -> Self {
        Self { rna: rna.into(), motifs: None }
    }

    /// Reads and checks the cells, with the expression from `layer` or else `X`, and their types
    /// from `label` or else any column `celltype`.
    pub fn load(
        &self,
        layer: Option<&str>,
        label: Option<&str>,
        monitor: &dyn Monitor,
    ) -> Result<Loaded, IoError> {
        self.open(true, &std::env::temp_dir())?.load(layer, label, monitor)
    }

    /// Files that are not AnnData pass through one in `scratch`.
    pub fn open(&self, look_for_motifs: bool, scratch: &Path) -> Result<Opened, IoError> {
        let rna = self.rna.open(Role::Rna, scratch)?;
        let names_modality = self.rna.source().is_some_and(|source| source.modality.is_some());
        let motifs = match &self.motifs {
            None if look_for_motifs && !names_modality => {
                self.rna.source().and_then(|source| source.sibling(Role::Motif)).map(Input::from)
            }
            named => named.clone(),
        };
        let open = |input: Input| input.open_beside(Role::Motif, rna.names(Axis::Cells), scratch);
        Ok(Opened { motifs: motifs.map(open).transpose()?, rna })
    }
}

impl Opened {
    /// As [`Inputs::load`].
    pub fn load(
        self,
        layer: Option<&str>,
        label: Option<&str>,
        monitor: &dyn Monitor,
    ) -> Result<Loaded, IoError> {
        let expression = self.rna.matrix(layer)?;
        if let others @ 1.. = OpenSample::new(&self.rna, layer).genes_only_in_raw()? {
            monitor.note(format!(
                "{others} genes are only in .raw, and are left out; prepare takes all of them."
            ));
        }
        let names = self.rna.names(Axis::Features);
        let genes = self.rna.features_for(Role::Rna).into_iter().map(|gene| names[gene].clone());
        let genes = genes.collect();
        self.with_expression(expression, genes, label, monitor)
    }

    /// With these `genes` of `expression`, which has the rows of the RNA file.
    pub fn with_expression(
        self,
        expression: NamedMatrix,
        genes: Vec<String>,
        label: Option<&str>,
        monitor: &dyn Monitor,
    ) -> Result<Loaded, IoError> {
        let column = label.unwrap_or(USUAL_LABEL);
        let labels = self.labels(label)?;
        let mut scores = self.motifs.as_ref().map(|file| file.matrix(None)).transpose()?;
        let missing = scores.as_mut().map_or(0, NamedMatrix::zero_missing);
        let mut data = Multiome::new(expression, scores).map_err(|error| self.blame(error))?;
        data.select_features(&[genes]).map_err(IoError::Between)?;
        describe(&data, monitor);
        let read = data.cells();
        let data = data.without_empty_cells();
        if data.cells() < read {
            monitor.note(format!(
                "{} cells have almost no counts, and are left out; their results are NaN.",
                read - data.cells()
            ));
        }
        if missing > 0 {
            monitor.note(format!(
                "{missing} motif scores are missing; they count as 0, the expected z-score."
            ));
        }
        let files = [self.rna].into_iter().chain(self.motifs).collect();
        Ok(Loaded { files, data, label: labels.as_ref().map(|_| column.into()), labels })
    }

    /// The cell types in the column `label`, or else in any column `celltype`.
    pub fn labels(&self, label: Option<&str>) -> Result<Option<Labels>, IoError> {
        match self.rna.labels(label.unwrap_or(USUAL_LABEL)) {
            Err(IoError::Missing { .. }) if label.is_none() => Ok(None),
            labels => labels.map(Some),
        }
    }

    /// Adds the file at fault.
    fn blame(&self, error: DataError) -> IoError {
        let in_rna = IoError::in_file(self.rna.path());
        match error {
            DataError::FewSharedCells { .. }
            | DataError::AmbiguousCell { .. }
            | DataError::RowNumbers { .. } => IoError::Between(error),
            DataError::NotFinite { kind: Kind::Motif, .. } | DataError::Empty(Kind::Motif)
                if let Some(motifs) = &self.motifs =>
            {
                IoError::in_file(motifs.path())(error)
            }
            DataError::NotFinite { .. } => in_rna(error),
            _ => IoError::NotExpression { path: self.rna.path().into(), source: error },
        }
    }
}

fn describe(data: &Multiome, monitor: &dyn Monitor) {
    let sizes = data
        .modalities()
        .iter()
        .map(|own| format!("{} {} features", own.columns().len(), own.kind()));
    monitor.note(format!(
        "Read {} cells with {}.",
        data.cells(),
        Vec::from_iter(sizes).join(" and ")
    ));
    if let [rna, motifs] = data.modalities()
        && let Ok(pairing) = Pairing::new(rna.matrix().cells(), motifs.matrix().cells())
        && let Some(sentence) = pairing.describe()
    {
        monitor.note(sentence);
    }
    for modality in data.modalities() {
        let kind = modality.kind();
        let unmatched = modality.matrix().cells().len() - data.cells();
        if unmatched > 0 {
            monitor.note(format!(
                "{unmatched} cells are only in the {kind} file; their results are NaN."
            ));
        }
    }
}

impl Loaded {
    /// The file of the expression.
    pub fn rna(&self) -> &AnnData {
        &self.files[0]
    }

    /// What the files say of the cells' types and of the features.
    pub fn annotations(&self) -> Annotations {
        Annotations {
            labels: self.labels.clone(),
            genes: Some(self.rna().genes()),
            is_tf: self.rna().marks("is_tf"),
            motif_tfs: self.motif_column("TF"),
            ..Default::default()
        }
    }

    /// The motif that `prepare` chose for each motif feature in use.
    pub fn motif_sources(&self) -> Option<Vec<String>> {
        let all = self.motif_column("motif")?;
        Some(
            self.data.modalities()[1].columns().iter().map(|column| all[*column].clone()).collect(),
        )
    }

    fn motif_column(&self, name: &str) -> Option<Vec<String>> {
        Some(self.files.get(1)?.column(Axis::Features, name).ok()?.to_text())
    }
}
