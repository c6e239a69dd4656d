//! Data frames, in the encodings of anndata 0.7 and later.

use ndarray::Array2;
use rust_hdf5::DatatypeMessage;

use crate::hdf5::Hdf5;
use crate::{Column, IoError};

pub fn index_name(file: &Hdf5, frame: &str) -> String {
    file.attribute(frame, "_index").pop().unwrap_or("_index".into())
}

pub fn index(file: &Hdf5, frame: &str) -> Result<Vec<String>, IoError> {
    Ok(decode(file, frame, &index_name(file, frame))?.to_text())
}

pub fn column(file: &Hdf5, frame: &str, name: &str, entries: usize) -> Result<Column, IoError> {
    let column = decode(file, frame, name)?;
    match column.entries() {
        found if found == entries => Ok(column),
        found => Err(file.damaged(name, format!("it has {found} entries, not {entries}"))),
    }
}

/// A data frame whose columns are all numeric.
pub fn numbers(file: &Hdf5, frame: &str, rows: usize) -> Result<Array2<f32>, IoError> {
    let numeric = |name: &String| match column(file, frame, name, rows)? {
        column if column.is_numeric() => Ok(column.to_numbers()),
        _ => Err(file.damaged(frame, "it is not a matrix")),
    };
    let columns =
        file.attribute(frame, "column-order").iter().map(numeric).collect::<Result<Vec<_>, _>>()?;
    Ok(Array2::from_shape_fn((rows, columns.len()), |(row, column)| columns[column][row] as f32))
}

fn decode(file: &Hdf5, frame: &str, name: &str) -> Result<Column, IoError> {
    let key = format!("{frame}/{name}");
    let old_labels = format!("{frame}/__categories/{name}");
    let codes = format!("{key}/codes");
    if file.has(&codes)? {
        categories(file, &codes, &format!("{key}/categories"), file.flag(&key, "ordered"))
    } else if file.has(&old_labels)? {
        categories(file, &key, &old_labels, file.flag(&old_labels, "ordered"))
    } else {
        array(file, &key)
    }
}

fn categories(
    file: &Hdf5,
    codes_key: &str,
    names_key: &str,
    is_ordered: bool,
) -> Result<Column, IoError> {
    let names = array(file, names_key)?;
    let codes: Vec<_> = file
        .numbers::<f64>(codes_key)?
        .into_iter()
        .map(|code| (code >= 0.0).then_some(code as usize))
        .collect();
    match codes.iter().flatten().all(|code| *code < names.entries()) {
        true => Ok(Column::Categories { names: names.into(), codes, is_ordered }),
        false => Err(file.damaged(codes_key, "a code has no category")),
    }
}

/// A plain array, or pandas' nullable one: values with a mask.
fn array(file: &Hdf5, key: &str) -> Result<Column, IoError> {
    if file.group(key).is_none() {
        return plain(file, key);
    }
    let values = plain(file, &format!("{key}/values"))?;
    let missing = plain(file, &format!("{key}/mask"))?.to_flags();
    if missing.len() != values.entries() {
        return Err(file.damaged(key, "its mask has another length than its values"));
    }
    Ok(match values {
        // pandas 3 stores all text in this way.
        Column::Text(_) if !missing.contains(&true) => values,
        _ => Column::Nullable { values: values.into(), missing },
    })
}

pub fn plain(file: &Hdf5, key: &str) -> Result<Column, IoError> {
    Ok(match file.datatype(key)? {
        DatatypeMessage::FixedString { .. } | DatatypeMessage::VarLenString { .. } => {
            Column::Text(file.strings(key)?)
        }
        DatatypeMessage::Enum { .. } => {
            Column::Flags(file.numbers::<f32>(key)?.iter().map(|flag| *flag != 0.0).collect())
        }
        DatatypeMessage::FixedPoint { .. } => Column::Integers(file.integers(key)?),
        _ => Column::Numbers(file.numbers(key)?),
    })
}
