//! What a job leaves in memory, as Python objects. Arrays are moved, and not copied.

use std::any::Any;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use dynavelo::core::Matrix;
use dynavelo::io::{Column, Element, Entry, Frame, FrameColumn, Item, MemoryFile, Shelf};
use numpy::{IntoPyArray, ToPyArray};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::call::failure;
use crate::lent::Lender;

/// A kind of value, and what the Python package builds it from.
type Parts = (&'static str, Py<PyAny>);
/// By their file names.
pub type Files = BTreeMap<String, Parts>;

/// One of the tables that jobs write.
#[pyclass(frozen, module = "dynavelo._native")]
pub struct Table(Frame);

#[pymethods]
impl Table {
    /// Each column's heading and parts.
    fn columns(&self, py: Python) -> PyResult<Vec<(&str, Parts)>> {
        let parts = |column: &FrameColumn| match column {
            FrameColumn::Labels { names, codes } => {
                tagged(py, "categories", (tagged(py, "text", names)?, codes.to_pyarray(py), false))
            }
            FrameColumn::Numbers(values) => {
                let wide: Vec<f64> = values.iter().copied().map(f64::from).collect();
                tagged(py, "numbers", wide.into_pyarray(py))
            }
            FrameColumn::Precise(values) => tagged(py, "numbers", values.to_pyarray(py)),
            FrameColumn::Counts(values) => {
                let signed: Vec<i64> = values.iter().map(|count| *count as i64).collect();
                tagged(py, "integers", signed.into_pyarray(py))
            }
            FrameColumn::Flags(values) => tagged(py, "flags", values.to_pyarray(py)),
        };
        self.0
            .columns
            .iter()
            .map(|(heading, column)| Ok((heading.as_str(), parts(column)?)))
            .collect()
    }

    /// Writes the CSV file that the command would.
    fn write(&self, path: PathBuf) -> PyResult<()> {
        self.0.write(&path).map_err(failure)
    }
}

/// Reads a CSV file, if it is one of the tables that jobs write.
#[pyfunction]
pub fn read_table(py: Python, path: PathBuf) -> PyResult<Option<Table>> {
    Ok(py.detach(|| Frame::read(&path)).map_err(failure)?.map(Table))
}

pub fn files_of(py: Python, shelf: &Shelf) -> PyResult<Files> {
    let parts = |item| match item {
        Item::Bytes(bytes) => tagged(py, "bytes", bytes),
        Item::Table(frame) => tagged(py, "table", Table(frame)),
        Item::Cells(file) => anndata_of(py, file),
    };
    shelf.take_all().into_iter().map(|(name, item)| Ok((name, parts(item)?))).collect()
}

fn anndata_of(py: Python, file: MemoryFile) -> PyResult<Parts> {
    let store = file.store();
    let lender = store.as_deref().and_then(|store| (store as &dyn Any).downcast_ref::<Lender>());
    let mut entries = Vec::new();
    for (key, entry) in file.entries {
        let parts = match entry {
            Entry::Own(element) => parts_of(py, Arc::unwrap_or_clone(element))?,
            Entry::Lent(key) => {
                let lender = lender.expect("only Python lends entries here");
                ("lent", lender.object.call_method1(py, "original", (key,))?)
            }
        };
        entries.push((key, parts));
    }
    tagged(py, "anndata", (file.cells, file.features, entries))
}

fn parts_of(py: Python, element: Element) -> PyResult<Parts> {
    match element {
        Element::Matrix(Matrix::Dense(values)) => tagged(py, "dense", values.into_pyarray(py)),
        Element::Array(values) => tagged(py, "dense", values.into_pyarray(py)),
        Element::Matrix(Matrix::Sparse(matrix)) => {
            let [_, columns] = matrix.shape();
            let (starts, indices, values) = matrix.parts();
            tagged(
                py,
                "sparse",
                (columns, starts.to_pyarray(py), indices.to_pyarray(py), values.to_pyarray(py)),
            )
        }
        Element::Column(column) => column_parts(py, column),
        Element::Settings(settings) => tagged(py, "json", settings.to_string()),
    }
}

fn column_parts(py: Python, column: Column) -> PyResult<Parts> {
    match column {
        Column::Numbers(values) => tagged(py, "numbers", values.into_pyarray(py)),
        Column::Integers(values) => tagged(py, "integers", values.into_pyarray(py)),
        Column::Flags(values) => tagged(py, "flags", values.into_pyarray(py)),
        Column::Text(values) => tagged(py, "text", values),
        Column::Categories { names, codes, is_ordered } => {
            let codes: Vec<i64> =
                codes.into_iter().map(|code| code.map_or(-1, |code| code as i64)).collect();
            tagged(
                py,
                "categories",
                (column_parts(py, *names)?, codes.into_pyarray(py), is_ordered),
            )
        }
        Column::Nullable { values, missing } => {
            tagged(py, "nullable", (column_parts(py, *values)?, missing.into_pyarray(py)))
        }
    }
}

fn tagged<'py>(
    py: Python<'py>,
    kind: &'static str,
    parts: impl IntoPyObject<'py>,
) -> PyResult<Parts> {
    Ok((kind, parts.into_py_any(py)?))
}
