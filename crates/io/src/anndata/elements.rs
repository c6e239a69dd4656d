//! Writing single elements in anndata's encodings.

use dynavelo_core::Csr;
use rust_hdf5::{H5Dataset, H5Group, H5Type, HBool, Result, VarLenUnicode};

use serde_json::Value;

use crate::Column;

pub fn mark(group: &H5Group, encoding: &str) -> Result<()> {
    let version = if matches!(encoding, "dataframe" | "categorical") { "0.2.0" } else { "0.1.0" };
    group.set_attr_string("encoding-type", encoding)?;
    group.set_attr_string("encoding-version", version)
}

pub fn group(parent: &H5Group, name: &str, encoding: &str) -> Result<H5Group> {
    let group = parent.create_group(name)?;
    mark(&group, encoding).map(|()| group)
}

fn mark_dataset(dataset: &H5Dataset, encoding: &str) -> Result<()> {
    [("encoding-type", encoding), ("encoding-version", "0.2.0")].into_iter().try_for_each(
        |(name, value)| {
            dataset.new_attr::<VarLenUnicode>().shape(()).create(name)?.write_string(value)
        },
    )
}

pub fn empty_array<T: H5Type>(parent: &H5Group, name: &str, shape: &[usize]) -> Result<H5Dataset> {
    let shape: Vec<u64> = shape.iter().map(|size| *size as u64).collect();
    let dataset = parent.new_dataset::<T>().shape(shape).create(name)?;
    mark_dataset(&dataset, "array").map(|()| dataset)
}

fn vector<T: H5Type>(parent: &H5Group, name: &str, values: &[T]) -> Result<()> {
    empty_array::<T>(parent, name, &[values.len()])?.write_raw(values)
}

pub fn borrowed(texts: &[String]) -> Vec<&str> {
    texts.iter().map(String::as_str).collect()
}

pub fn strings(parent: &H5Group, name: &str, values: &[String]) -> Result<()> {
    mark_dataset(&parent.write_vlen_strings(name, &borrowed(values))?, "string-array")
}

pub fn column(parent: &H5Group, name: &str, column: &Column) -> Result<()> {
    match column {
        Column::Numbers(values) => vector(parent, name, values),
        Column::Flags(values) => {
            vector(parent, name, &values.iter().map(|flag| HBool::from(*flag)).collect::<Vec<_>>())
        }
        Column::Integers(values) => vector(parent, name, values),
        Column::Text(values) => strings(parent, name, values),
        Column::Nullable { values, missing } => {
            let encoding = match **values {
                Column::Integers(_) => "nullable-integer",
                Column::Flags(_) => "nullable-boolean",
                _ => "nullable-string-array",
            };
            let group = group(parent, name, encoding)?;
            self::column(&group, "values", values)?;
            self::column(&group, "mask", &Column::Flags(missing.clone()))
        }
        Column::Categories { names, codes, is_ordered } => {
            let group = group(parent, name, "categorical")?;
            group.set_attr_numeric("ordered", &HBool::from(*is_ordered))?;
            self::column(&group, "categories", names)?;
            vector(
                &group,
                "codes",
                &codes.iter().map(|code| code.map_or(-1, |code| code as i32)).collect::<Vec<_>>(),
            )
        }
    }
}

/// Settings as scanpy keeps them in `uns`: nested dictionaries of numbers, text and lists of text.
pub fn settings(parent: &H5Group, name: &str, value: &Value) -> Result<()> {
    fn scalar<T: H5Type>(parent: &H5Group, name: &str, value: T) -> Result<()> {
        let dataset = parent.new_dataset::<T>().scalar().create(name)?;
        dataset.write_raw(&[value]).and_then(|()| mark_dataset(&dataset, "numeric-scalar"))
    }
    match value {
        Value::Null => Ok(()),
        Value::Bool(flag) => scalar(parent, name, HBool::from(*flag)),
        Value::Number(number) => match number.as_i64() {
            Some(whole) => scalar(parent, name, whole),
            None => scalar(parent, name, number.as_f64().unwrap_or(f64::NAN)),
        },
        Value::String(text) => {
            mark_dataset(&parent.write_vlen_strings_nd(name, &[text], &[])?, "string")
        }
        Value::Array(items) => strings(
            parent,
            name,
            &items.iter().filter_map(Value::as_str).map(String::from).collect::<Vec<_>>(),
        ),
        Value::Object(entries) => {
            let group = group(parent, name, "dict")?;
            entries.iter().try_for_each(|(name, value)| settings(&group, name, value))
        }
    }
}

pub fn sparse(parent: &H5Group, name: &str, matrix: &Csr) -> Result<()> {
    let group = group(parent, name, "csr_matrix")?;
    group.set_attr_array_numeric("shape", &matrix.shape().map(|size| size as i64))?;
    let (starts, indices, values) = matrix.parts();
    // Some of SciPy's routines need offsets of the indices' type, which is possible up to this size.
    match starts
        .iter()
        .map(|start| i32::try_from(*start))
        .collect::<std::result::Result<Vec<_>, _>>()
    {
        Ok(starts) => vector(&group, "indptr", &starts)?,
        Err(_) => {
            vector(&group, "indptr", &starts.iter().map(|start| *start as i64).collect::<Vec<_>>())?
        }
    }
    vector::<i32>(&group, "indices", bytemuck::cast_slice(indices))?;
    vector(&group, "data", values)
}
