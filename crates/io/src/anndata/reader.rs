use std::path::{Path, PathBuf};

use dynavelo_core::names::Examples;
use dynavelo_core::{DataError, Guide, Labels, Matrix, NamedMatrix, present};
use ndarray::Array2;
use tempfile::TempPath;

use super::file::StoredFile;
use super::{annotations, matrices};
use crate::hdf5::Hdf5;
use crate::{Axis, Column, Element, IoError, MemoryFile, Role, Source, sha256};

/// An open .h5ad file, one modality of an .h5mu file, or the same in memory.
///
/// ```
/// use dynavelo_io::core::NamedMatrix;
/// use dynavelo_io::core::ndarray::array;
/// use dynavelo_io::{AnnData, Axis, Contents, Role};
///
/// let file = tempfile::NamedTempFile::new()?;
/// let matrix = NamedMatrix::new(vec!["cell".into()], vec!["Spi1".into()], array![[0.7]].into())?;
/// Contents::from(matrix.clone()).write(file.path())?;
///
/// let cells = AnnData::open(&file.path().into(), Role::Rna)?;
/// assert_eq!(cells.matrix(None)?, matrix);
/// assert!(cells.column(Axis::Cells, "celltype").is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct AnnData {
    pub(super) backing: Backing,
    /// What messages call it.
    path: PathBuf,
    cells: Vec<String>,
    features: Vec<String>,
}

pub(super) enum Backing {
    File(StoredFile),
    Memory(MemoryFile),
}

impl AnnData {
    /// Opens a file. Its content tells its format, and not its name.
    ///
    /// Unless `source` names a modality, MuData's is the one named as `role` usually is.
    pub fn open(source: &Source, role: Role) -> Result<Self, IoError> {
        Self::of_file(StoredFile::of(Hdf5::open(&source.path)?, source, role)?)
    }

    /// Cells that messages call `name`.
    pub fn in_memory(name: impl Into<PathBuf>, file: MemoryFile) -> Self {
        Self {
            path: name.into(),
            cells: file.cells.clone(),
            features: file.features.clone(),
            backing: Backing::Memory(file),
        }
    }

    /// Opens a temporary file under the name of `origin`.
    pub(crate) fn standing_in(
        temporary: TempPath,
        origin: &Source,
        role: Role,
    ) -> Result<Self, IoError> {
        let mut hdf5 = Hdf5::open(&temporary)?;
        hdf5.path.clone_from(&origin.path);
        Self::of_file(StoredFile {
            stand_in: Some(temporary),
            ..StoredFile::of(hdf5, origin, role)?
        })
    }

    fn of_file(file: StoredFile) -> Result<Self, IoError> {
        Ok(Self {
            path: file.hdf5.path.clone(),
            cells: file.index("obs")?,
            features: file.index("var")?,
            backing: Backing::File(file),
        })
    }

    fn file(&self) -> Option<&StoredFile> {
        match &self.backing {
            Backing::File(file) => Some(file),
            Backing::Memory(_) => None,
        }
    }

    /// The file, or the name of cells in memory.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The HDF5 file that is read: [`path`](Self::path), or a temporary one. Cells in memory have none.
    pub fn stored_at(&self) -> Option<&Path> {
        self.file().map(StoredFile::stored_at)
    }

    /// The SHA-256 of its file, or of a folder's matrix as .h5ad.
    pub fn sha256(&self) -> Result<Option<String>, IoError> {
        let hash = |stored| sha256(if self.path.is_dir() { stored } else { &self.path });
        self.stored_at().map(hash).transpose()
    }

    /// The modality, if the file is MuData.
    pub fn modality(&self) -> Option<&str> {
        self.file()?.modality.as_deref()
    }

    /// The names along an axis.
    pub fn names(&self, axis: Axis) -> &[String] {
        if axis == Axis::Cells { &self.cells } else { &self.features }
    }

    /// The numbers of cells and of features.
    pub fn shape(&self) -> [usize; 2] {
        [self.cells.len(), self.features.len()]
    }

    /// The names within a slot, such as `layers` or `obsm`.
    pub fn keys(&self, slot: &str) -> Result<Vec<String>, IoError> {
        match &self.backing {
            Backing::File(file) => file.keys(slot),
            Backing::Memory(file) => Ok(file.keys(slot)),
        }
    }

    /// Whether there is an entry such as `layers/spliced`.
    pub fn has(&self, key: &str) -> bool {
        let (slot, name) = key.rsplit_once('/').unwrap_or(("", key));
        self.keys(slot).is_ok_and(|names| names.iter().any(|own| own == name))
    }

    /// A list of text in `uns`, such as scanpy's colours; empty if there is none.
    pub fn texts(&self, name: &str) -> Vec<String> {
        let key = format!("uns/{name}");
        match &self.backing {
            Backing::File(file) => file.hdf5.strings(&file.key(&key)).unwrap_or_default(),
            Backing::Memory(file) => match file.element(&key) {
                Ok(Some(Element::Column(Column::Text(texts)))) => texts,
                Ok(Some(Element::Settings(list))) => {
                    serde_json::from_value(list).unwrap_or_default()
                }
                _ => Vec::new(),
            },
        }
    }

    /// `X`, in the [features for](Self::features_for) a role.
    pub fn matrix_for(&self, role: Role) -> Result<NamedMatrix, IoError> {
        let columns = self.features_for(role);
        let names = columns.iter().map(|column| self.features[*column].clone()).collect();
        let values = self.matrix(None)?.into_values();
        let values = values.into_selection(&present(0..self.cells.len()), &present(columns));
        NamedMatrix::new(self.cells.clone(), names, values).map_err(IoError::in_file(&self.path))
    }

    /// A cells × cells matrix of `obsp`.
    pub fn graph(&self, name: &str) -> Result<Matrix, IoError> {
        self.values(&self.existing("obsp", "graph", name)?, [self.cells.len(); 2])
    }

    /// `X`, a layer, or as `raw` the same genes of `.raw`.
    pub fn matrix(&self, layer: Option<&str>) -> Result<NamedMatrix, IoError> {
        let in_file = IoError::in_file(&self.path);
        let values = match self.is_raw(layer) {
            true => self.raw_as_layer()?,
            false => self.values(&self.layer_key(layer)?, self.shape())?,
        };
        NamedMatrix::new(self.cells.clone(), self.features.clone(), values).map_err(in_file)
    }

    /// A layer of velocities.
    pub fn guide(&self, layer: &str) -> Result<Guide, IoError> {
        self.guide_of(layer, |_| true)
    }

    /// A layer of velocities, for the `wanted` genes alone.
    pub fn guide_of(&self, layer: &str, wanted: impl Fn(usize) -> bool) -> Result<Guide, IoError> {
        let key = self.layer_key(Some(layer))?;
        let blocks = match &self.backing {
            Backing::File(file) => {
                matrices::dense_blocks(&file.hdf5, file.key(&key), self.shape())?
            }
            Backing::Memory(_) => matrices::rows_of(self.values(&key, self.shape())?),
        };
        let mut failure = None;
        let blocks = blocks.map_while(|block| block.map_err(|error| failure = Some(error)).ok());
        let others: Vec<usize> = (0..self.features.len()).filter(|gene| !wanted(*gene)).collect();
        let masked = |mut block: Array2<f32>| {
            for mut row in block.rows_mut() {
                for gene in &others {
                    row[*gene] = f32::NAN;
                }
            }
            Ok::<_, DataError>(block)
        };
        let guide = Guide::from_blocks(self.features.len(), blocks.map(masked));
        failure.map_or(guide.map_err(IoError::in_file(&self.path)), Err)
    }

    /// An entry of `obsm` or `varm` that is a dense array or a data frame of numbers.
    pub fn embedding(&self, axis: Axis, name: &str) -> Result<Array2<f32>, IoError> {
        let key = self.existing(&format!("{}m", axis.key()), "embedding", name)?;
        let rows = self.names(axis).len();
        match &self.backing {
            Backing::File(file) => file.embedding(&key, rows),
            Backing::Memory(file) => match file.element(&key)? {
                Some(Element::Matrix(Matrix::Dense(values))) if values.nrows() == rows => {
                    Ok(values)
                }
                _ => Err(self.unreadable(&key, "a dense matrix")),
            },
        }
    }

    /// The names of the annotation columns, in their order.
    pub fn columns(&self, axis: Axis) -> Vec<String> {
        match &self.backing {
            Backing::File(file) => file.hdf5.attribute(&file.key(axis.key()), "column-order"),
            Backing::Memory(file) => file.keys(axis.key()),
        }
    }

    /// An annotation column.
    pub fn column(&self, axis: Axis, name: &str) -> Result<Column, IoError> {
        let columns = self.columns(axis);
        if !columns.iter().any(|column| column == name) {
            return Err(self.missing("column", name, &columns));
        }
        let entries = self.names(axis).len();
        match &self.backing {
            Backing::File(file) => {
                annotations::column(&file.hdf5, &file.key(axis.key()), name, entries)
            }
            Backing::Memory(file) => match file.element(&format!("{}/{name}", axis.key()))? {
                Some(Element::Column(column)) if column.entries() == entries => Ok(column),
                _ => Err(self.unreadable(name, "a column of the right length")),
            },
        }
    }

    /// A column of the features' annotations as yes or no, if there is one.
    pub fn marks(&self, name: &str) -> Option<Vec<bool>> {
        Some(self.column(Axis::Features, name).ok()?.to_flags())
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
        self.file().map_or(Ok(Vec::new()), |file| file.shared_columns(&self.cells))
    }

    pub(super) fn values(&self, key: &str, shape: [usize; 2]) -> Result<Matrix, IoError> {
        match &self.backing {
            Backing::File(file) => file.matrix(key, shape),
            Backing::Memory(file) => match file.element(key)? {
                Some(Element::Matrix(values)) if values.shape() == shape => Ok(values),
                _ => Err(self.unreadable(key, "a matrix of the right shape")),
            },
        }
    }

    fn layer_key(&self, layer: Option<&str>) -> Result<String, IoError> {
        match layer {
            None | Some("X") if self.has("X") => Ok("X".into()),
            _ => self.existing("layers", "layer", layer.unwrap_or("X")),
        }
    }

    fn existing(&self, slot: &str, what: &'static str, name: &str) -> Result<String, IoError> {
        let present = self.keys(slot)?;
        match present.iter().any(|key| key == name) {
            true => Ok(format!("{slot}/{name}")),
            false => Err(self.missing(what, name, &present)),
        }
    }

    fn missing(&self, what: &'static str, name: &str, present: &[String]) -> IoError {
        let present = Examples::up_to(30, present);
        IoError::Missing { path: self.path.clone(), what, name: name.into(), present }
    }

    pub(super) fn unreadable(&self, key: &str, expected: &str) -> IoError {
        IoError::Table { path: self.path.clone(), problem: format!("{key} is not {expected}") }
    }
}
