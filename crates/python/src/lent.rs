//! AnnData that Python holds, read entry by entry.

use std::path::PathBuf;
use std::sync::Arc;

use dynavelo::core::{Csr, Matrix};
use dynavelo::io::{Column, Element, Input, IoError, MemoryFile, Role, Store};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// A `Lent` of the Python package.
#[derive(Debug)]
pub struct Lender {
    name: String,
    pub object: Py<PyAny>,
}

/// A file's name, or a `Lent`.
pub struct Cells(pub Input);

impl FromPyObject<'_, '_> for Cells {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if let Ok(path) = object.extract::<PathBuf>() {
            return Ok(Self((&path).into()));
        }
        let name: String = object.getattr("name")?.extract()?;
        let lender = Lender { name: name.clone(), object: object.to_owned().unbind() };
        let file = MemoryFile::new(
            object.getattr("cells")?.extract()?,
            object.getattr("features")?.extract()?,
        );
        let file = file.lent_by(Arc::new(lender), object.getattr("keys")?.extract()?);
        Ok(Self(Input::Memory { name, file }))
    }
}

impl Store for Lender {
    fn element(&self, key: &str) -> Result<Option<Element>, IoError> {
        let read = Python::attach(|py| {
            let (kind, parts): (String, Bound<PyAny>) =
                self.object.call_method1(py, "element", (key,))?.extract(py)?;
            element_of(&kind, &parts)
        });
        read.map_err(|error| IoError::Table {
            path: (&self.name).into(),
            problem: format!("{key} cannot be read ({error})"),
        })
    }
}

/// The reverse of `results::parts_of`.
fn element_of(kind: &str, parts: &Bound<PyAny>) -> PyResult<Option<Element>> {
    Ok(match kind {
        "dense" => {
            let values: PyReadonlyArray2<f32> = parts.extract()?;
            Some(Element::Matrix(values.as_array().as_standard_layout().into_owned().into()))
        }
        "sparse" => {
            let [columns, starts, indices, values]: [Bound<PyAny>; 4] = parts.extract()?;
            let matrix =
                Csr::new(columns.extract()?, vector(&starts)?, vector(&indices)?, vector(&values)?);
            Some(Element::Matrix(Matrix::Sparse(
                matrix.map_err(|error| PyValueError::new_err(error.to_string()))?,
            )))
        }
        "other" => None,
        _ => Some(Element::Column(column_of(kind, parts)?)),
    })
}

fn column_of(kind: &str, parts: &Bound<PyAny>) -> PyResult<Column> {
    type Inner<'py> = (String, Bound<'py, PyAny>);
    let inner = |(kind, parts): Inner| column_of(&kind, &parts).map(Box::new);
    Ok(match kind {
        "numbers" => Column::Numbers(vector(parts)?),
        "integers" => Column::Integers(vector(parts)?),
        "flags" => Column::Flags(vector(parts)?),
        "categories" => {
            let (names, codes, is_ordered): (Inner, Bound<PyAny>, bool) = parts.extract()?;
            let codes = vector::<i64>(&codes)?.into_iter().map(|code| code.try_into().ok());
            Column::Categories { names: inner(names)?, codes: codes.collect(), is_ordered }
        }
        "nullable" => {
            let (values, missing): (Inner, Bound<PyAny>) = parts.extract()?;
            Column::Nullable { values: inner(values)?, missing: vector(&missing)? }
        }
        _ => Column::Text(parts.extract()?),
    })
}

fn vector<T: numpy::Element + Copy>(array: &Bound<PyAny>) -> PyResult<Vec<T>> {
    Ok(array.extract::<PyReadonlyArray1<T>>()?.as_array().to_vec())
}

/// The modality of a MuData that holds `rna`, `motif` or `peaks`, if its name tells.
#[pyfunction]
pub fn modality_among(role: &str, modalities: Vec<String>) -> Option<String> {
    let role = match role {
        "motif" => Role::Motif,
        "peaks" => Role::Peaks,
        _ => Role::Rna,
    };
    role.modality_among(&modalities)
}
