//! Files made of the parts of others.

use std::path::PathBuf;

use dynavelo_core::{Matrix, absent};

use super::{AnnData, AnnDataWriter};
use crate::{Axis, Column, IoError, Place, Role};

impl AnnDataWriter {
    /// Adds some rows and columns of `input`'s layer `from`, or of its `X`, as the layer `to`.
    ///
    /// A column that the input lacks is NaN.
    pub fn carry_layer(
        &mut self,
        input: &AnnData,
        from: Option<&str>,
        to: &str,
        rows: &[Option<usize>],
        columns: &[Option<usize>],
    ) -> Result<(), IoError> {
        let values = match input.matrix(from)?.into_values().into_selection(rows, columns) {
            Matrix::Sparse(values) => values.with_missing_columns(&absent(columns)).into(),
            dense => dense,
        };
        self.matrix(&format!("layers/{to}"), &values)
    }
}

/// Writes the rows of several .h5ad files of the same features, with their labels and dense layers.
///
/// ```
/// use dynavelo_io::core::ndarray::array;
/// use dynavelo_io::{AnnData, AnnDataWriter, Role, stack};
///
/// let folder = tempfile::tempdir()?;
/// let [first, second, both] = ["first", "second", "both"].map(|name| folder.path().join(name));
/// for (path, cell) in [(&first, "a"), (&second, "b")] {
///     let mut file = AnnDataWriter::create(path, &[cell.into()], &["Spi1".into()])?;
///     file.rows("layers/change", 1)?.write(&[0], array![[0.5]].view())?;
///     file.finish()?;
/// }
/// stack(&[first, second], (&both).into())?;
/// assert_eq!(AnnData::open(&(&both).into(), Role::Rna)?.matrix(Some("change"))?.cells(), ["a", "b"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn stack(parts: &[PathBuf], place: Place) -> Result<(), IoError> {
    let parts = parts.iter().map(|part| AnnData::open(&part.into(), Role::Rna));
    let parts = parts.collect::<Result<Vec<_>, _>>()?;
    let Some(first) = parts.first() else { return Ok(()) };
    let rows: Vec<String> =
        parts.iter().flat_map(|part| part.names(Axis::Cells).to_vec()).collect();
    let features = first.names(Axis::Features);
    let mut file = AnnDataWriter::create(place, &rows, features)?;
    file.carry_annotations(first, Axis::Features, &dynavelo_core::present(0..features.len()))?;
    for name in first.columns(Axis::Cells) {
        let mut labels = Vec::new();
        for part in &parts {
            labels.extend(part.column(Axis::Cells, &name)?.to_text());
        }
        file.column(Axis::Cells, &name, &Column::of_labels(labels))?;
    }
    for layer in &first.keys("layers")? {
        let array = file.rows(&format!("layers/{layer}"), features.len())?;
        let mut written = 0;
        for part in &parts {
            let values = part.matrix(Some(layer))?.values().to_dense();
            array.write_from(written, values.view())?;
            written += values.nrows();
        }
    }
    file.finish().map(drop)
}
