//! The starts of the .h5ad files that analyses write.

use dynavelo_core::{Csr, Features, Fitted};

use super::AnnDataWriter;
use crate::{Axis, Column, IoError, Place};

impl AnnDataWriter {
    /// Starts a file whose columns are the `chosen` features, with their names and kinds.
    pub fn over_features(
        place: Place,
        rows: &[String],
        features: &Features,
        chosen: &[usize],
    ) -> Result<Self, IoError> {
        let labels: Vec<String> = chosen.iter().map(|feature| features.label(*feature)).collect();
        let mut file = Self::create(place, rows, &labels)?;
        let names = chosen.iter().map(|feature| features.name(*feature).into());
        file.column(Axis::Features, "feature", &Column::Text(names.collect()))?;
        let kinds = chosen.iter().map(|feature| features.kind(*feature).name());
        file.column(Axis::Features, "kind", &Column::of_labels(kinds))?;
        Ok(file)
    }

    /// Starts a file of all features, whose rows are the cells in use, with their types.
    pub fn over_cells(place: Place, fitted: &Fitted) -> Result<Self, IoError> {
        let data = fitted.data();
        let cells: Vec<String> =
            (0..data.cells()).map(|cell| data.cell_name(cell).into()).collect();
        let all = Vec::from_iter(0..fitted.features().count());
        let mut file = Self::over_features(place, &cells, fitted.features(), &all)?;
        // CellRank and others need an X, even an empty one.
        file.sparse("X", &Csr::from_rows(all.len(), cells.iter().map(|_| [])))?;
        file.column(Axis::Cells, "group", &Column::from(fitted.groups()))?;
        Ok(file)
    }
}

/// A user's name as part of a key: a slash would make a group in HDF5.
pub fn key_part(name: &str) -> String {
    name.replace('/', "∕")
}
