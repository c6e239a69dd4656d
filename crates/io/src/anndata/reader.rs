use std::path::Path;

use dynavelo_core::names::{Examples, match_cells};
use dynavelo_core::{DataError, Groups, Guide, Kind, NamedMatrix};
use ndarray::Array2;

use super::{Axis, annotations, matrices};
use crate::hdf5::Hdf5;
use crate::{Column, IoError, Source};

/// An open .h5ad file, or one modality of an .h5mu file. The content decides which, not the name.
pub struct AnnData {
    pub(super) file: Hdf5,
    modality: Option<String>,
    cells: Vec<String>,
    features: Vec<String>,
}

fn usual_names(kind: Kind) -> &'static [&'static str] {
    match kind {
        Kind::Rna => &["rna", "gex", "gene expression", "expression"],
        Kind::Motif => &["motif", "motifs", "chromvar"],
    }
}

impl AnnData {
    /// Opens a file. Unless `source` names a modality, MuData's is the one named as `kind` usually is.
    pub fn open(source: &Source, kind: Kind) -> Result<Self, IoError> {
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
            None => Some(usual_modality(&modalities, kind).ok_or(IoError::WhichModality {
                path,
                kind,
                present,
            })?),
        };
        let mut data = Self { file, modality, cells: Vec::new(), features: Vec::new() };
        if data.file.group(&data.key("obs")).is_none()
            || data.file.group(&data.key("var")).is_none()
        {
            return Err(IoError::NotAnnData { path: source.path.clone() });
        }
        data.cells = annotations::index(&data.file, &data.key("obs"))?;
        data.features = annotations::index(&data.file, &data.key("var"))?;
        Ok(data)
    }

    /// The modality of the same MuData file that is named as `kind` usually is.
    pub fn sibling(&self, kind: Kind) -> Result<Option<Source>, IoError> {
        let modality = usual_modality(&self.file.children("mod")?, kind);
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

    /// A layer, or `X`.
    pub fn matrix(&self, layer: Option<&str>) -> Result<NamedMatrix, IoError> {
        let values = matrices::read(&self.file, &self.layer_key(layer)?, self.shape())?;
        NamedMatrix::new(self.cells.clone(), self.features.clone(), values)
            .map_err(IoError::in_file(self.path()))
    }

    /// A layer of velocities.
    pub fn guide(&self, layer: &str) -> Result<Guide, IoError> {
        let key = self.layer_key(Some(layer))?;
        let mut failure = None;
        let blocks = matrices::dense_blocks(&self.file, &key, self.shape())?;
        let blocks = blocks.map_while(|block| block.map_err(|error| failure = Some(error)).ok());
        let guide = Guide::from_blocks(self.features.len(), blocks.map(Ok::<_, DataError>));
        failure.map_or(guide.map_err(IoError::in_file(self.path())), Err)
    }

    /// An entry of `obsm`.
    pub fn embedding(&self, name: &str) -> Result<Array2<f32>, IoError> {
        let key = self.existing("obsm", "embedding", name)?;
        let columns = self.file.dataset(&key)?.1.last().copied().unwrap_or(0);
        Ok(matrices::read(&self.file, &key, [self.cells.len(), columns])?.to_dense())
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

    /// The labels in a column of the cells' annotations, or else of MuData's shared ones.
    ///
    /// Cells without a label form a group of their own.
    pub fn groups(&self, name: &str) -> Result<Groups, IoError> {
        let own = self.column(Axis::Cells, name);
        let shared = self.modality.is_some()
            && self.file.attribute("obs", "column-order").iter().any(|c| c == name);
        if own.is_ok() || !shared {
            return Ok(Groups::new(&own?.to_text()));
        }
        let all = annotations::index(&self.file, "obs")?;
        let column = annotations::column(&self.file, "obs", name, all.len())?.to_text();
        let mut labels = vec![""; self.cells.len()];
        for (cell, row) in match_cells(&self.cells, &all).map_err(IoError::in_file(self.path()))? {
            labels[cell] = &column[row];
        }
        Ok(Groups::new(&labels))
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

fn usual_modality(modalities: &[String], kind: Kind) -> Option<String> {
    let mut usual =
        modalities.iter().filter(|name| usual_names(kind).contains(&name.to_lowercase().as_str()));
    let only = if kind == Kind::Rna && modalities.len() == 1 { modalities.first() } else { None };
    usual.next().filter(|_| usual.next().is_none()).or(only).cloned()
}
