//! Count matrices in formats other than AnnData.

mod alevin;
mod cell_ranger;
mod delimited;
mod features;
mod kallisto;
mod loom;
mod matrix_folder;
mod matrix_market;
mod ranger_folder;

use std::io::Read;
use std::path::{Path, PathBuf};

pub use delimited::{read_matrix, read_unnamed};

use self::matrix_folder::MatrixFolder;
use crate::hdf5::Hdf5;
use crate::{AnnDataWriter, Contents, IoError, Place, Role, Source, zarr};

impl Contents {
    /// Reads Cell Ranger's .h5, a counting tool's folder, .loom, CSV or TSV; `None` for AnnData and MuData.
    ///
    /// `cells` are names known from elsewhere, which tell which way round a text table is.
    ///
    /// ```
    /// use dynavelo_io::{Contents, Role};
    ///
    /// let file = tempfile::NamedTempFile::new()?;
    /// std::fs::write(&file, "gene,a,b,c\nSpi1,0,3,1\nGata1,2,0,0\n")?;
    /// let cells = ["a", "b", "c"].map(String::from);
    /// let contents = Contents::read(&file.path().into(), Role::Rna, &cells)?.expect("not AnnData");
    /// assert_eq!(contents.matrix.features(), ["Spi1", "Gata1"]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn read(source: &Source, role: Role, cells: &[String]) -> Result<Option<Self>, IoError> {
        let path = &source.path;
        let name = path.to_string_lossy().to_lowercase();
        let ends_in = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
        let (features, counts) = if zarr::is_store(path) {
            return Ok(None);
        } else if is_matrix_folder(path) {
            match MatrixFolder::locate(path)? {
                folder if alevin::holds(&folder) => alevin::read(&folder)?,
                folder if kallisto::holds(&folder) => kallisto::read(&folder)?,
                folder => ranger_folder::read(&folder)?,
            }
        } else if ends_in(&[".rds", ".rda", ".rdata", ".qs", ".h5seurat"]) {
            return Err(IoError::RObject { path: path.clone() });
        } else if !is_hdf5(path)? && !ends_in(&[".h5", ".h5ad", ".h5mu", ".loom"]) {
            return delimited::read(source, role, cells).map(Some);
        } else {
            let file = Hdf5::open(path)?;
            if file.has("row_attrs")? {
                return loom::read(&file).map(Some);
            }
            let Some(group) = cell_ranger::group(&file, source)? else { return Ok(None) };
            cell_ranger::read(&file, &group)?
        };
        features.contents(source, role, counts).map(Some)
    }

    /// Writes an .h5ad file.
    pub fn write(&self, place: impl Into<Place>) -> Result<(), IoError> {
        let mut file = AnnDataWriter::create(place, self.matrix.cells(), self.matrix.features())?;
        file.matrix("X", self.matrix.values())?;
        for (name, layer) in &self.layers {
            file.matrix(&format!("layers/{name}"), layer)?;
        }
        for (axis, name, column) in &self.columns {
            file.column(*axis, name, column)?;
        }
        file.finish().map(drop)
    }
}

/// The files that reading `path` depends on: itself, or those of a folder's matrix or store.
pub fn files_of_input(path: &Path) -> Result<Vec<PathBuf>, IoError> {
    if zarr::is_store(path) {
        return zarr::files(path).map_err(IoError::reading(path));
    } else if !is_matrix_folder(path) {
        return Ok(vec![path.into()]);
    }
    let folder = MatrixFolder::locate(path)?;
    let is_part = |name: &&String| {
        [".mtx", ".tsv", ".txt", ".bed"]
            .iter()
            .any(|ending| name.trim_suffix(".gz").ends_with(ending))
    };
    let files = folder.names.iter().filter(is_part).map(|name| folder.path.join(name));
    Ok(files.chain(alevin::symbols_file(&folder)).collect())
}

fn is_matrix_folder(path: &Path) -> bool {
    path.is_dir() || path.to_string_lossy().to_lowercase().trim_suffix(".gz").ends_with(".mtx")
}

/// MuData puts 512 bytes of its own before the signature.
fn is_hdf5(path: &Path) -> Result<bool, IoError> {
    let mut start = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(516).read_to_end(&mut start))
        .map_err(IoError::reading(path))?;
    Ok([0, 512].iter().any(|at| start.get(*at..at + 4) == Some(b"\x89HDF")))
}
