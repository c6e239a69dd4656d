//! Cells to be read, wherever they are.

use std::ffi::OsStr;
use std::path::Path;

use dynavelo_core::NamedMatrix;
use dynavelo_core::names::match_cells;
use tempfile::{NamedTempFile, TempPath};

use crate::{AnnData, Axis, Contents, IoError, Item, Location, MemoryFile, Role, Source, zarr};

/// A matrix with its annotations.
#[derive(Clone, Debug)]
pub enum Input {
    /// In a file of any format that is read.
    File(Source),
    /// In memory.
    Memory {
        /// What messages call it.
        name: String,
        /// The cells.
        file: MemoryFile,
    },
}

impl Input {
    /// The .h5ad file of this name in a folder, or its equal on a shelf.
    pub fn within(location: &Location, name: &str) -> Self {
        match location {
            Location::Memory(shelf) if let Some(Item::Cells(file)) = shelf.get(name) => {
                Self::Memory { name: name.into(), file }
            }
            _ => Self::File(Source { path: location.path_of(name), modality: None }),
        }
    }

    /// Its file, if it has one.
    pub fn source(&self) -> Option<&Source> {
        match self {
            Self::File(source) => Some(source),
            Self::Memory { .. } => None,
        }
    }

    /// Opens it. A file that is not AnnData passes through a temporary one in `scratch`.
    ///
    /// ```
    /// use dynavelo_io::{Axis, Input, Role};
    ///
    /// let file = tempfile::NamedTempFile::new()?;
    /// std::fs::write(&file, "cell,Spi1,Gata1\nAAACCCAAGGAGAGTA-1,1,0\nAAACGCTTCAGCCCAG-1,0,2\n")?;
    /// let cells = Input::from(file.path()).open(Role::Rna, &std::env::temp_dir())?;
    /// assert_eq!(cells.names(Axis::Features), ["Spi1", "Gata1"]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn open(&self, role: Role, scratch: &Path) -> Result<AnnData, IoError> {
        self.open_knowing(role, &[], scratch)
    }

    /// As [`open`](Self::open), for another matrix of `cells`. It is turned round if they are its columns.
    pub fn open_beside(
        &self,
        role: Role,
        cells: &[String],
        scratch: &Path,
    ) -> Result<AnnData, IoError> {
        let file = self.open_knowing(role, cells, scratch)?;
        let rows = file.names(Axis::Cells);
        let columns = file.names(Axis::Features);
        if match_cells(cells, rows).is_ok() || match_cells(cells, columns).is_err() {
            return Ok(file);
        }
        let values = file.matrix(None)?.values().transposed();
        let turned = NamedMatrix::new(columns.into(), rows.into(), values);
        let turned = Contents::from(turned.map_err(IoError::in_file(file.path()))?);
        match self {
            Self::File(source) => stand_in(&turned, &source.path, scratch),
            Self::Memory { name, .. } => Ok(AnnData::in_memory(name, turned.into())),
        }
    }

    /// `cells` are names known from elsewhere, which tell which way round a text table is.
    fn open_knowing(
        &self,
        role: Role,
        cells: &[String],
        scratch: &Path,
    ) -> Result<AnnData, IoError> {
        match self {
            Self::Memory { name, file } => Ok(AnnData::in_memory(name, file.clone())),
            Self::File(source) if zarr::is_store(&source.path) => {
                let copy = temporary_file(scratch)?;
                zarr::copy(&source.path, &copy)?;
                AnnData::standing_in(copy, source, role)
            }
            Self::File(source) => match Contents::read(source, role, cells)? {
                Some(contents) => stand_in(&contents, &source.path, scratch),
                None => AnnData::open(source, role),
            },
        }
    }
}

/// On disk, the layers that a job has no use for yet take no memory.
fn stand_in(contents: &Contents, origin: &Path, scratch: &Path) -> Result<AnnData, IoError> {
    let temporary = temporary_file(scratch)?;
    contents.write(&temporary)?;
    AnnData::standing_in(temporary, &Source { path: origin.into(), modality: None }, Role::Rna)
}

fn temporary_file(scratch: &Path) -> Result<TempPath, IoError> {
    Ok(NamedTempFile::new_in(scratch).map_err(IoError::writing(scratch))?.into_temp_path())
}

impl From<Source> for Input {
    fn from(source: Source) -> Self {
        Self::File(source)
    }
}

impl<T: AsRef<OsStr> + ?Sized> From<&T> for Input {
    fn from(text: &T) -> Self {
        Self::File(text.into())
    }
}
