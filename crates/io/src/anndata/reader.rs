use std::path::Path;

use dynavelo_core::names::{Examples, Genes, match_features, rows_of_cells};
use dynavelo_core::{DataError, Guide, Kind, Labels, Matrix, NamedMatrix};
use ndarray::Array2;
use tempfile::TempPath;

use super::{annotations, matrices};
use crate::hdf5::Hdf5;
use crate::{Axis, Column, Contents, IoError, Role, Source};

/// An open .h5ad file, or one modality of an .h5mu file. The content decides which, not the name.
pub struct AnnData {
    pub(super) file: Hdf5,
    modality: Option<String>,
    cells: Vec<String>,
    features: Vec<String>,
    /// The temporary file that is read in place of `path`, if there is one.
    stand_in: Option<TempPath>,
}

fn usual_names(role: Role) -> &'static [&'static str] {
    match role {
        Role::Rna => &["rna", "gex", "gene expression", "expression"],
        Role::Motif => &["motif", "motifs", "chromvar"],
        Role::Peaks => &["atac", "peaks"],
    }
}

impl AnnData {
    /// Opens a file. Unless `source` names a modality, MuData's is the one named as `role` usually is.
    pub fn open(source: &Source, role: Role) -> Result<Self, IoError> {
        let file = Hdf5::open(&source.path)?;
        let (path, modalities) = (source.path.clone(), file.children("mod")?);
        let present = Examples::up_to(10, &modalities);
        let modality = match &source.modality {
            Some(name) if modalities.contains(name) => Some(name.clone()),
            Some(name) => {
                return Err(IoError::Missing {
                    path,
                    what: "modality",
                    name: name.clone(),
                    present,
                });
            }
            None if modalities.is_empty() => None,
            None => Some(usual_modality(&modalities, role).ok_or(IoError::WhichModality {
                path,
                role,
                present,
            })?),
        };
        let mut data =
            Self { file, modality, cells: Vec::new(), features: Vec::new(), stand_in: None };
        if data.file.group(&data.key("obs")).is_none()
            || data.file.group(&data.key("var")).is_none()
        {
            return Err(IoError::NotAnnData { path: source.path.clone() });
        }
        data.cells = annotations::index(&data.file, &data.key("obs"))?;
        data.features = annotations::index(&data.file, &data.key("var"))?;
        Ok(data)
    }

    /// Opens a file of any format that [`Contents::read`] knows, through a temporary .h5ad file in
    /// `scratch`. `cells` are as there.
    pub fn open_any(
        source: &Source,
        role: Role,
        cells: &[String],
        scratch: &Path,
    ) -> Result<Self, IoError> {
        match Contents::read(source, role, cells)? {
            Some(contents) => {
                Self::stand_in_for(&source.path, scratch, |path| contents.write(path))
            }
            None => Self::open(source, role),
        }
    }

    /// Opens what `write` puts into a temporary file in `scratch`, under the name of `origin`.
    pub fn stand_in_for<E: From<IoError>>(
        origin: &Path,
        scratch: &Path,
        write: impl FnOnce(&Path) -> Result<(), E>,
    ) -> Result<Self, E> {
        let temporary = tempfile::NamedTempFile::new_in(scratch)
            .map_err(IoError::writing(scratch))?
            .into_temp_path();
        write(&temporary)?;
        let mut data =
            Self::open(&Source { path: temporary.to_path_buf(), modality: None }, Role::Rna)?;
        (data.file.path, data.stand_in) = (origin.into(), Some(temporary));
        Ok(data)
    }

    /// The HDF5 file that is read: [`path`](Self::path), or a temporary one.
    pub fn stored_at(&self) -> &Path {
        self.stand_in.as_deref().unwrap_or(self.path())
    }

    /// The modality of the same MuData file that is named as `role` usually is.
    pub fn sibling(&self, role: Role) -> Result<Option<Source>, IoError> {
        let modality = usual_modality(&self.file.children("mod")?, role);
        Ok(modality.map(|name| Source { path: self.path().into(), modality: Some(name) }))
    }

    /// The file.
    pub fn path(&self) -> &Path {
        &self.file.path
    }

    /// The modality, if the file is MuData.
    pub fn modality(&self) -> Option<&str> {
        self.modality.as_deref()
    }

    /// The names along an axis.
    pub fn names(&self, axis: Axis) -> &[String] {
        if axis == Axis::Cells { &self.cells } else { &self.features }
    }

    /// The names within a slot, such as `layers` or `obsm`.
    pub fn keys(&self, slot: &str) -> Result<Vec<String>, IoError> {
        self.file.children(self.key(slot).trim_end_matches('/'))
    }

    /// Whether there is an entry such as `layers/spliced`.
    pub fn has(&self, key: &str) -> bool {
        self.file.has(&self.key(key)).unwrap_or(false)
    }

    /// A list of text in `uns`, such as scanpy's colours; empty if there is none.
    pub fn texts(&self, name: &str) -> Vec<String> {
        self.file.strings(&self.key(&format!("uns/{name}"))).unwrap_or_default()
    }

    /// The features' symbols and Ensembl ids. Either may be the index, with the other in a column.
    pub fn genes(&self) -> Genes {
        let first_of = |names: &[&str]| {
            names.iter().find_map(|name| Some(self.column(Axis::Features, name).ok()?.to_text()))
        };
        let symbols =
            first_of(&["gene_symbols", "gene_symbol", "gene_name", "feature_name", "symbol"]);
        let ids_in_index = 2 * self.features.iter().filter(|name| name.starts_with("ENS")).count()
            > self.features.len();
        match symbols.filter(|_| ids_in_index) {
            Some(names) => Genes { names, ids: Some(self.features.clone()) },
            None => Genes {
                names: self.features.clone(),
                ids: first_of(&["gene_ids", "gene_id", "Accession", "ensembl_id"]),
            },
        }
    }

    /// The features for `role`: all, unless `var["feature_types"]` marks some as such, as Cell Ranger does.
    pub fn features_for(&self, role: Role) -> Vec<usize> {
        let types = self
            .column(Axis::Features, "feature_types")
            .map_or(Vec::new(), |column| column.to_text());
        let marked: Vec<usize> =
            (0..types.len()).filter(|feature| types[*feature] == role.feature_type()).collect();
        if marked.is_empty() { (0..self.features.len()).collect() } else { marked }
    }

    /// `.raw`, with its own genes, if there is one.
    pub fn raw(&self) -> Result<Option<NamedMatrix>, IoError> {
        if !self.has("raw/X") {
            return Ok(None);
        }
        let genes = annotations::index(&self.file, &self.key("raw/var"))?;
        let values =
            matrices::read(&self.file, &self.key("raw/X"), [self.cells.len(), genes.len()])?;
        NamedMatrix::new(self.cells.clone(), genes, values)
            .map(Some)
            .map_err(IoError::in_file(self.path()))
    }

    /// A cells × cells matrix of `obsp`.
    pub fn graph(&self, name: &str) -> Result<Matrix, IoError> {
        matrices::read(&self.file, &self.existing("obsp", "graph", name)?, [self.cells.len(); 2])
    }

    /// `X`, a layer, or as `raw` the same genes of `.raw`.
    pub fn matrix(&self, layer: Option<&str>) -> Result<NamedMatrix, IoError> {
        let raw = if layer == Some("raw") && !self.has("layers/raw") { self.raw()? } else { None };
        let values = match raw {
            Some(raw) => {
                let columns = match_features(Kind::Rna, &self.features, raw.features())
                    .map_err(IoError::in_file(self.path()))?;
                raw.into_values().into_selection(
                    &(0..self.cells.len()).map(Some).collect::<Vec<_>>(),
                    &columns.into_iter().map(Some).collect::<Vec<_>>(),
                )
            }
            None => matrices::read(&self.file, &self.layer_key(layer)?, self.shape())?,
        };
        NamedMatrix::new(self.cells.clone(), self.features.clone(), values)
            .map_err(IoError::in_file(self.path()))
    }

    /// A layer of velocities.
    pub fn guide(&self, layer: &str) -> Result<Guide, IoError> {
        self.guide_of(layer, |_| true)
    }

    /// A layer of velocities, for the `wanted` genes alone.
    pub fn guide_of(&self, layer: &str, wanted: impl Fn(usize) -> bool) -> Result<Guide, IoError> {
        let key = self.layer_key(Some(layer))?;
        let mut failure = None;
        let blocks = matrices::dense_blocks(&self.file, &key, self.shape())?;
        let blocks = blocks.map_while(|block| block.map_err(|error| failure = Some(error)).ok());
        let others: Vec<usize> = (0..self.features.len()).filter(|gene| !wanted(*gene)).collect();
        let masked = |mut block: Array2<f32>| {
            block
                .rows_mut()
                .into_iter()
                .for_each(|mut row| others.iter().for_each(|gene| row[*gene] = f32::NAN));
            Ok::<_, DataError>(block)
        };
        let guide = Guide::from_blocks(self.features.len(), blocks.map(masked));
        failure.map_or(guide.map_err(IoError::in_file(self.path())), Err)
    }

    /// An entry of `obsm` or `varm` that is a dense array or a data frame of numbers.
    pub fn embedding(&self, axis: Axis, name: &str) -> Result<Array2<f32>, IoError> {
        let key = self.existing(&format!("{}m", axis.key()), "embedding", name)?;
        if self.file.attribute(&key, "encoding-type") == ["dataframe"] {
            return annotations::numbers(&self.file, &key, self.names(axis).len());
        }
        let columns = self.file.dataset(&key)?.1.last().copied().unwrap_or(0);
        Ok(matrices::read(&self.file, &key, [self.names(axis).len(), columns])?.to_dense())
    }

    /// The names of the annotation columns, in their order.
    pub fn columns(&self, axis: Axis) -> Vec<String> {
        self.file.attribute(&self.key(axis.key()), "column-order")
    }

    /// An annotation column.
    pub fn column(&self, axis: Axis, name: &str) -> Result<Column, IoError> {
        let (frame, columns) = (self.key(axis.key()), self.columns(axis));
        if !columns.iter().any(|column| column == name) {
            return Err(self.missing("column", name, &columns));
        }
        annotations::column(&self.file, &frame, name, self.names(axis).len())
    }

    /// A column of the cells' annotations, or else of MuData's shared ones.
    pub fn cell_column(&self, name: &str) -> Result<Column, IoError> {
        self.column(Axis::Cells, name).or_else(|error| {
            let shared = self.shared_columns()?.into_iter().find(|(shared, _)| shared == name);
            shared.map(|(_, column)| column).ok_or(error)
        })
    }

    /// The labels in a [column](Self::cell_column). Cells without one form a group of their own.
    pub fn labels(&self, name: &str) -> Result<Labels, IoError> {
        Ok(Labels::new(&self.cell_column(name)?.to_text()))
    }

    /// MuData's shared annotations for this modality's cells; none for AnnData.
    pub fn shared_columns(&self) -> Result<Vec<(String, Column)>, IoError> {
        let names = self.file.attribute("obs", "column-order");
        if self.modality.is_none() || names.is_empty() {
            return Ok(Vec::new());
        }
        let all = annotations::index(&self.file, "obs")?;
        let rows = rows_of_cells(&self.cells, &all).map_err(IoError::in_file(self.path()))?;
        let column = |name: String| {
            Ok((
                name.clone(),
                annotations::column(&self.file, "obs", &name, all.len())?.select(&rows),
            ))
        };
        names.into_iter().map(column).collect()
    }

    pub(super) fn key(&self, key: &str) -> String {
        self.modality.as_ref().map_or(key.into(), |name| format!("mod/{name}/{key}"))
    }

    pub(super) fn shape(&self) -> [usize; 2] {
        [self.cells.len(), self.features.len()]
    }

    fn layer_key(&self, layer: Option<&str>) -> Result<String, IoError> {
        match layer {
            None | Some("X") if self.file.has(&self.key("X"))? => Ok(self.key("X")),
            _ => self.existing("layers", "layer", layer.unwrap_or("X")),
        }
    }

    fn existing(&self, slot: &str, what: &'static str, name: &str) -> Result<String, IoError> {
        let present = self.keys(slot)?;
        match present.iter().any(|key| key == name) {
            true => Ok(self.key(&format!("{slot}/{name}"))),
            false => Err(self.missing(what, name, &present)),
        }
    }

    fn missing(&self, what: &'static str, name: &str, present: &[String]) -> IoError {
        IoError::Missing {
            path: self.path().into(),
            what,
            name: name.into(),
            present: Examples::up_to(30, present),
        }
    }
}

fn usual_modality(modalities: &[String], role: Role) -> Option<String> {
    let mut usual =
        modalities.iter().filter(|name| usual_names(role).contains(&name.to_lowercase().as_str()));
    let only = if role == Role::Rna && modalities.len() == 1 { modalities.first() } else { None };
    usual.next().filter(|_| usual.next().is_none()).or(only).cloned()
}
