//! Count matrices in formats other than AnnData.

mod cell_ranger;
mod delimited;
mod loom;
mod matrix_market;

use std::io::Read;
use std::path::Path;

pub use delimited::{read_matrix, read_unnamed};

use crate::hdf5::Hdf5;
use crate::{AnnDataWriter, Contents, IoError, Place, Role, Source};

impl Contents {
    /// Reads Cell Ranger's .h5, a MatrixMarket folder, .loom, CSV or TSV; `None` for AnnData and MuData.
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
        if path.is_dir() || name.trim_suffix(".gz").ends_with(".mtx") {
            return matrix_market::read(path, role).map(Some);
        } else if !is_hdf5(path)?
            && ![".h5", ".h5ad", ".h5mu", ".loom"].iter().any(|ending| name.ends_with(ending))
        {
            return delimited::read(source, role, cells).map(Some);
        }
        let file = Hdf5::open(path)?;
        if file.has("row_attrs")? {
            loom::read(&file).map(Some)
        } else {
            cell_ranger::group(&file)?
                .map(|group| cell_ranger::read(&file, &group, role))
                .transpose()
        }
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

/// MuData puts 512 bytes of its own before the signature.
fn is_hdf5(path: &Path) -> Result<bool, IoError> {
    let mut start = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(516).read_to_end(&mut start))
        .map_err(IoError::reading(path))?;
    Ok([0, 512].iter().any(|at| start.get(*at..at + 4) == Some(b"\x89HDF")))
}
