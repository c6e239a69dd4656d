//! AnnData's entries in an HDF5 file.

use std::path::Path;

use dynavelo_core::Matrix;
use dynavelo_core::names::{Examples, rows_of_cells};
use ndarray::Array2;
use tempfile::TempPath;

use super::{annotations, matrices};
use crate::hdf5::Hdf5;
use crate::{Column, IoError, Role, Source};

/// An .h5ad file, or one modality of an .h5mu file.
pub(super) struct StoredFile {
    pub hdf5: Hdf5,
    pub modality: Option<String>,
    /// The temporary file that is read, if the user's is of another format.
    pub stand_in: Option<TempPath>,
}

impl StoredFile {
    pub fn of(hdf5: Hdf5, source: &Source, role: Role) -> Result<Self, IoError> {
        let modality = choose_modality(source, role, &hdf5.children("mod")?)?;
        let file = Self { hdf5, modality, stand_in: None };
        if ["obs", "var"].iter().any(|frame| file.hdf5.group(&file.key(frame)).is_none()) {
            let path = source.path.clone();
            // Before version 0.7, the frames were datasets.
            return Err(match file.hdf5.has(&file.key("obs"))? {
                true => IoError::NotAnnData { path },
                false => IoError::OtherHdf5 { path, present: Examples::up_to(10, file.keys("")?) },
            });
        }
        Ok(file)
    }

    /// The HDF5 file that is read.
    pub fn stored_at(&self) -> &Path {
        self.stand_in.as_deref().unwrap_or(&self.hdf5.path)
    }

    /// Where an entry of the modality is in the file.
    pub fn key(&self, key: &str) -> String {
        self.modality.as_ref().map_or(key.into(), |name| format!("mod/{name}/{key}"))
    }

    pub fn keys(&self, slot: &str) -> Result<Vec<String>, IoError> {
        self.hdf5.children(self.key(slot).trim_end_matches('/'))
    }

    pub fn index(&self, frame: &str) -> Result<Vec<String>, IoError> {
        annotations::index(&self.hdf5, &self.key(frame))
    }

    pub fn matrix(&self, key: &str, shape: [usize; 2]) -> Result<Matrix, IoError> {
        matrices::read(&self.hdf5, &self.key(key), shape)
    }

    pub fn embedding(&self, key: &str, rows: usize) -> Result<Array2<f32>, IoError> {
        let place = self.key(key);
        if self.hdf5.attribute(&place, "encoding-type") == ["dataframe"] {
            return annotations::numbers(&self.hdf5, &place, rows);
        }
        let (_, shape) = self.hdf5.dataset(&place)?;
        Ok(self.matrix(key, [rows, shape.last().copied().unwrap_or(0)])?.to_dense())
    }

    /// MuData's shared annotations, for these cells.
    pub fn shared_columns(&self, cells: &[String]) -> Result<Vec<(String, Column)>, IoError> {
        let names = self.hdf5.attribute("obs", "column-order");
        if self.modality.is_none() || names.is_empty() {
            return Ok(Vec::new());
        }
        let all = annotations::index(&self.hdf5, "obs")?;
        let rows = rows_of_cells(cells, &all).map_err(IoError::in_file(&self.hdf5.path))?;
        let column = |name: String| {
            let column = annotations::column(&self.hdf5, "obs", &name, all.len())?;
            Ok((name, column.select(&rows)))
        };
        names.into_iter().map(column).collect()
    }
}

fn choose_modality(
    source: &Source,
    role: Role,
    modalities: &[String],
) -> Result<Option<String>, IoError> {
    let path = source.path.clone();
    let present = Examples::up_to(10, modalities);
    match &source.modality {
        Some(name) if modalities.contains(name) => Ok(Some(name.clone())),
        Some(name) => Err(IoError::Missing { path, what: "modality", name: name.clone(), present }),
        None if modalities.is_empty() => Ok(None),
        None => match role.modality_among(modalities) {
            Some(name) => Ok(Some(name)),
            None => Err(IoError::WhichModality { path, role, present }),
        },
    }
}
