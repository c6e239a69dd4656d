//! The .h5ad files that analyses write.

use std::path::Path;

use dynavelo_core::{Csr, Features, Groups, Kind};
use dynavelo_io::{AnnDataWriter, Axis, Column, IoError};

use crate::Analysis;

/// Names that differ between a gene and its motif.
pub(super) fn labels(features: &Features, chosen: &[usize]) -> Vec<String> {
    let label = |feature: &usize| {
        format!(
            "{}{}",
            if features.kind(*feature) == Kind::Motif { "motif:" } else { "" },
            features.name(*feature)
        )
    };
    chosen.iter().map(label).collect()
}

/// Starts a file whose columns are these features.
pub(super) fn over_features(
    path: &Path,
    rows: &[String],
    features: &Features,
    chosen: &[usize],
) -> Result<AnnDataWriter, IoError> {
    let mut file = AnnDataWriter::create(path, rows, &labels(features, chosen))?;
    file.column(
        Axis::Features,
        "feature",
        &Column::Text(chosen.iter().map(|feature| features.name(*feature).into()).collect()),
    )?;
    file.column(
        Axis::Features,
        "kind",
        &categories(chosen.iter().map(|feature| features.kind(*feature).name())),
    )?;
    Ok(file)
}

/// Starts a file whose rows are the cells in use, with their types.
pub(super) fn over_cells(path: &Path, analysis: &Analysis) -> Result<AnnDataWriter, IoError> {
    let all: Vec<usize> = (0..analysis.features.count()).collect();
    let mut file = over_features(path, &analysis.cell_names(), &analysis.features, &all)?;
    // CellRank and others need an X, even an empty one.
    file.sparse("X", &Csr::from_rows(all.len(), analysis.groups.codes().iter().map(|_| [])))?;
    file.column(Axis::Cells, "group", &Column::from(&analysis.groups))?;
    Ok(file)
}

pub(super) fn categories<'a>(labels: impl Iterator<Item = &'a str>) -> Column {
    Column::from(&Groups::new(&labels.collect::<Vec<_>>()))
}

/// A user's name as part of a key: a slash would make a group in HDF5.
pub(crate) fn key_part(name: &str) -> String {
    name.replace('/', "∕")
}
