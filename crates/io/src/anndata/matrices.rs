//! Dense, CSR and CSC matrices.

use dynavelo_core::{Csr, Matrix};
use ndarray::Array2;

use crate::IoError;
use crate::hdf5::Hdf5;

type Blocks<'a> = Box<dyn Iterator<Item = Result<Array2<f32>, IoError>> + 'a>;

pub fn read(file: &Hdf5, key: &str, shape: [usize; 2]) -> Result<Matrix, IoError> {
    if file.group(key).is_none() {
        check_dense(file, key, shape)?;
        return Ok(Array2::from_shape_vec(shape, file.numbers(key)?)
            .map_err(|e| file.damaged(key, e))?
            .into());
    }
    let encoding =
        [file.attribute(key, "encoding-type"), file.attribute(key, "h5sparse_format")].concat();
    match encoding.first().map(String::as_str) {
        Some("csr_matrix" | "csr") => Ok(compressed(file, key, shape)?.into()),
        Some("csc_matrix" | "csc") => {
            Ok(compressed(file, key, [shape[1], shape[0]])?.transposed().into())
        }
        _ => Err(file.damaged(key, "it is not a matrix")),
    }
}

/// The matrix as consecutive blocks of rows.
pub fn dense_blocks(file: &Hdf5, key: String, shape: [usize; 2]) -> Result<Blocks<'_>, IoError> {
    if file.group(&key).is_some() {
        return Ok(rows_of(read(file, &key, shape)?));
    }
    check_dense(file, &key, shape)?;
    Ok(Box::new(file.blocks(&key)?.into_iter().map(move |rows| {
        let mut values = Vec::new();
        file.append_rows(&key, rows.clone(), &mut values)?;
        Array2::from_shape_vec((rows.len(), shape[1]), values).map_err(|e| file.damaged(&key, e))
    })))
}

/// Each row as a block of its own.
pub fn rows_of(matrix: Matrix) -> Blocks<'static> {
    let [rows, columns] = matrix.shape();
    Box::new((0..rows).map(move |row| {
        let mut values = Array2::zeros((1, columns));
        matrix.for_each_in_row(row, |column, value| values[[0, column]] += value);
        Ok(values)
    }))
}

/// A group of `indptr`, `indices` and `data` whose offsets run over `shape`'s first axis.
pub fn compressed(file: &Hdf5, key: &str, shape: [usize; 2]) -> Result<Csr, IoError> {
    let part = |name| format!("{key}/{name}");
    let starts = file.numbers(&part("indptr"))?;
    let indices = file.numbers(&part("indices"))?;
    if starts.len() != shape[0] + 1 {
        return Err(file.damaged(key, "its size does not fit the names of the cells and features"));
    }
    Csr::new(shape[1], starts, indices, file.numbers(&part("data"))?)
        .map_err(IoError::in_file(&file.path))
}

fn check_dense(file: &Hdf5, key: &str, shape: [usize; 2]) -> Result<(), IoError> {
    match file.dataset(key)?.1 {
        found if found == shape => Ok(()),
        found => Err(file.damaged(key, format!("its shape is {found:?}, not {shape:?}"))),
    }
}
