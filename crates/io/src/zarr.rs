//! AnnData and MuData as Zarr stores, which are read through a copy in HDF5.

use std::error::Error;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rust_hdf5::{H5Dataset, H5File, H5Group, H5Type, HBool, VarLenUnicode};
use serde_json::Value;
use zarrs::array::data_type::FixedLengthUTF32DataType;
use zarrs::array::{Array, ArraySubset, ElementOwned, data_type};
use zarrs::filesystem::FilesystemStore;
use zarrs::group::Group;

use crate::IoError;
use crate::hdf5::is_plausible;

/// Arrays are copied in pieces of about this many values.
const BLOCK_VALUES: u64 = 1 << 23;
/// What marks a group or an array, in versions 3 and 2.
const MARKS: [&str; 3] = ["zarr.json", ".zgroup", ".zarray"];

type Failure = Box<dyn Error>;
type Stored = Array<FilesystemStore>;

pub(crate) fn is_store(path: &Path) -> bool {
    MARKS.iter().any(|mark| path.join(mark).is_file())
}

/// All files of a store, hidden ones too, in order.
pub(crate) fn files(path: &Path) -> std::io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut all = Vec::new();
    for entry in entries(path)? {
        all.extend(files(&entry)?);
    }
    Ok(all)
}

/// Writes the store at `path` as an .h5ad file. Both formats lay out their entries alike.
pub(crate) fn copy(path: &Path, to: &Path) -> Result<(), IoError> {
    let file = H5File::options().no_locking().create(to).map_err(IoError::writing(to))?;
    let store = FilesystemStore::new(path).map_err(IoError::damaged(path))?;
    let files = files(path).map_err(IoError::reading(path))?;
    let bytes = files.iter().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum();
    let copier = Copier { store: Arc::new(store), path, bytes };
    copier.group("", &file.root_group())?;
    file.close_no_sync().map_err(IoError::writing(to))
}

fn entries(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let entries = std::fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut entries = entries.collect::<std::io::Result<Vec<_>>>()?;
    entries.sort();
    Ok(entries)
}

struct Copier<'a> {
    store: Arc<FilesystemStore>,
    path: &'a Path,
    /// Of all its files.
    bytes: u64,
}

impl Copier<'_> {
    /// `key` is empty for the root, and otherwise begins with a slash.
    fn group(&self, key: &str, to: &H5Group) -> Result<(), IoError> {
        let failed =
            |key: &str, reason: Failure| IoError::damaged(self.path)(format!("{key}: {reason}"));
        let group = Group::open(self.store.clone(), if key.is_empty() { "/" } else { key });
        let group = group.map_err(|error| failed(key, error.into()))?;
        for (name, value) in group.attributes() {
            copy_attribute(name, value, to).map_err(|error| failed(key, error.into()))?;
        }
        let folder = self.path.join(key.trim_prefix('/'));
        for child in entries(&folder).map_err(IoError::reading(&folder))? {
            let name = child.file_name().unwrap_or_default().to_string_lossy();
            let key = format!("{key}/{name}");
            if !is_store(&child) {
                continue;
            } else if Group::open(self.store.clone(), &key).is_ok() {
                let inner = to.create_group(&name).map_err(|error| failed(&key, error.into()))?;
                self.group(&key, &inner)?;
                continue;
            }
            match Array::open(self.store.clone(), &key) {
                Ok(array) if !is_plausible(array.shape(), self.bytes) => {
                    let reason =
                        format!("its shape {:?} is too large for the store", array.shape());
                    return Err(failed(&key, reason.into()));
                }
                Ok(array) => match copy_array(&array, &name, to) {
                    Ok(true) => {}
                    Ok(false) => self.pass_over(&key, &"its type")?,
                    Err(error) => return Err(failed(&key, error)),
                },
                Err(error) => self.pass_over(&key, &error)?,
            }
        }
        Ok(())
    }

    /// For an array that cannot be read. scanpy keeps marker genes in `uns` as arrays of records, which no job needs.
    fn pass_over(&self, key: &str, reason: &dyn std::fmt::Display) -> Result<(), IoError> {
        let reason = format!("{key}: {reason}");
        if key.contains("/uns/") {
            Ok(())
        } else {
            Err(IoError::Unsupported { path: self.path.into(), reason })
        }
    }
}

fn copy_attribute(name: &str, value: &Value, to: &H5Group) -> rust_hdf5::Result<()> {
    match value {
        Value::String(text) => to.set_attr_string(name, text),
        Value::Bool(flag) => to.set_attr_numeric(name, &HBool::from(*flag)),
        Value::Number(number) => to.set_attr_numeric(name, &number.as_i64().unwrap_or(0)),
        Value::Array(items) if items.first().is_some_and(Value::is_number) => {
            to.set_attr_array_numeric(name, &Vec::from_iter(items.iter().filter_map(Value::as_i64)))
        }
        Value::Array(items) => {
            to.set_attr_string_array(name, &Vec::from_iter(items.iter().filter_map(Value::as_str)))
        }
        Value::Null | Value::Object(_) => Ok(()),
    }
}

/// False if it is of a type that is not copied.
fn copy_array(array: &Stored, name: &str, to: &H5Group) -> Result<bool, Failure> {
    let dataset = match array.data_type() {
        kind if *kind == data_type::float16() => numbers::<half::f16, f32>(array, name, to),
        kind if *kind == data_type::float32() => numbers::<f32, f32>(array, name, to),
        kind if *kind == data_type::float64() => numbers::<f64, f64>(array, name, to),
        kind if *kind == data_type::int8() => numbers::<i8, i8>(array, name, to),
        kind if *kind == data_type::int16() => numbers::<i16, i16>(array, name, to),
        kind if *kind == data_type::int32() => numbers::<i32, i32>(array, name, to),
        kind if *kind == data_type::int64() => numbers::<i64, i64>(array, name, to),
        kind if *kind == data_type::uint8() => numbers::<u8, u8>(array, name, to),
        kind if *kind == data_type::uint16() => numbers::<u16, u16>(array, name, to),
        kind if *kind == data_type::uint32() => numbers::<u32, u32>(array, name, to),
        kind if *kind == data_type::uint64() => numbers::<u64, u64>(array, name, to),
        kind if *kind == data_type::bool() => numbers::<bool, HBool>(array, name, to),
        kind if *kind == data_type::string() || kind.is::<FixedLengthUTF32DataType>() => {
            strings(array, name, to)
        }
        _ => return Ok(false),
    }?;
    for (name, value) in array.attributes() {
        if let Some(text) = value.as_str() {
            dataset.new_attr::<VarLenUnicode>().shape(()).create(name)?.write_string(text)?;
        }
    }
    Ok(true)
}

fn numbers<S: ElementOwned, T: H5Type + From<S>>(
    array: &Stored,
    name: &str,
    to: &H5Group,
) -> Result<H5Dataset, Failure> {
    let read = |part: &ArraySubset| -> Result<Vec<T>, Failure> {
        Ok(array.retrieve_array_subset::<Vec<S>>(part)?.into_iter().map(T::from).collect())
    };
    let Some((rows, slab)) = array.shape().split_first() else {
        let dataset = to.new_dataset::<T>().scalar().create(name)?;
        dataset.write_raw(&read(&array.subset_all())?)?;
        return Ok(dataset);
    };
    let dataset = to.new_dataset::<T>().shape(array.shape()).create(name)?;
    let width: u64 = slab.iter().product();
    let step = (BLOCK_VALUES / width.max(1)).max(1);
    for first in (0..*rows).step_by(step as usize).filter(|_| width > 0) {
        let mut ranges: Vec<Range<u64>> = array.shape().iter().map(|size| 0..*size).collect();
        ranges[0] = first..(first + step).min(*rows);
        let part = ArraySubset::new_with_ranges(&ranges);
        dataset.write_slice(part.start(), part.shape(), &read(&part)?)?;
    }
    Ok(dataset)
}

fn strings(array: &Stored, name: &str, to: &H5Group) -> Result<H5Dataset, Failure> {
    let all = array.subset_all();
    let texts: Vec<String> = match *array.data_type() == data_type::string() {
        true => array.retrieve_array_subset(&all)?,
        false => {
            let letters: Vec<Vec<char>> = array.retrieve_array_subset(&all)?;
            letters.into_iter().map(String::from_iter).collect()
        }
    };
    let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
    Ok(to.write_vlen_strings_nd(name, &texts, array.shape())?)
}
