//! The few changes that a writer makes, in a file or in memory.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use dynavelo_core::Csr;
use ndarray::{ArrayD, Ix2};
use rust_hdf5::{H5File, H5Group, Result};

use super::elements::{self, borrowed};
use super::rows::Values;
use crate::{Column, Element, Item, MemoryFile, Shelf};

pub(super) enum Target {
    File(H5File),
    Memory(Draft),
}

pub(super) struct Draft {
    file: MemoryFile,
    arrays: Vec<Unfilled>,
    shelf: Shelf,
    name: String,
}

/// A dense array that joins the file once it is filled.
struct Unfilled {
    key: String,
    shape: Vec<usize>,
    values: Arc<Mutex<Vec<f32>>>,
}

/// An entry that is written whole.
#[derive(Clone, Copy)]
pub(super) enum Whole<'a> {
    Sparse(&'a Csr),
    Column(&'a Column),
    Settings(&'a serde_json::Value),
}

pub(super) fn split(key: &str) -> (&str, &str) {
    key.split_once('/').unwrap_or(("", key))
}

impl Target {
    /// `file` goes to `shelf` when it is finished.
    pub fn in_memory(file: MemoryFile, shelf: Shelf, name: String) -> Self {
        Self::Memory(Draft { file, arrays: Vec::new(), shelf, name })
    }

    /// Adds `obs` or `var`, with no columns.
    pub fn start_frame(&mut self, frame: &str, names: &[String]) -> Result<()> {
        match self {
            Self::File(file) => {
                let group = elements::group(&file.root_group(), frame, "dataframe")?;
                group.set_attr_string("_index", "_index")?;
                elements::strings(&group, "_index", names)?;
            }
            Self::Memory(draft) if frame == "obs" => draft.file.cells = names.into(),
            Self::Memory(draft) => draft.file.features = names.into(),
        }
        Ok(())
    }

    pub fn start_slot(&self, slot: &str) -> Result<()> {
        if let Self::File(file) = self {
            elements::group(&file.root_group(), slot, "dict")?;
        }
        Ok(())
    }

    pub fn add(&mut self, key: &str, entry: Whole) -> Result<()> {
        match self {
            Self::File(file) => {
                let (slot, name) = place(file, key)?;
                match entry {
                    Whole::Sparse(matrix) => elements::sparse(&slot, name, matrix),
                    Whole::Column(column) => elements::column(&slot, name, column),
                    Whole::Settings(value) => elements::settings(&slot, name, value),
                }
            }
            Self::Memory(draft) => {
                let element = match entry {
                    Whole::Sparse(matrix) => Element::Matrix(matrix.clone().into()),
                    Whole::Column(column) => Element::Column(column.clone()),
                    Whole::Settings(value) => Element::Settings(value.clone()),
                };
                draft.file.add(key, element);
                Ok(())
            }
        }
    }

    pub fn add_array(&mut self, key: &str, shape: Vec<usize>) -> Result<Values> {
        match self {
            Self::File(file) => {
                let (slot, name) = place(file, key)?;
                Ok(Values::File(elements::empty_array::<f32>(&slot, name, &shape)?))
            }
            Self::Memory(draft) => {
                let values = Arc::new(Mutex::new(vec![0.0; shape.iter().product()]));
                draft.arrays.push(Unfilled { key: key.into(), shape, values: values.clone() });
                Ok(Values::Memory(values))
            }
        }
    }

    pub fn rename(&mut self, from: &str, to: &str) -> Result<()> {
        match self {
            Self::File(file) => relink(file, from, to)?,
            Self::Memory(Draft { file, arrays, .. }) => {
                let finished = file.entries.iter_mut().map(|(key, _)| key);
                let keys = finished.chain(arrays.iter_mut().map(|array| &mut array.key));
                for key in keys.filter(|key| *key == from) {
                    *key = to.into();
                }
            }
        }
        Ok(())
    }

    /// Removes an entry, or a slot with all its entries.
    pub fn remove(&mut self, key: &str) -> Result<()> {
        match self {
            Self::File(file) => file.delete_link(key)?,
            Self::Memory(draft) => {
                let stays = |own: &str| own != key && split(own).0 != key;
                draft.file.entries.retain(|(own, _)| stays(own));
                draft.arrays.retain(|array| stays(&array.key));
            }
        }
        Ok(())
    }

    /// `columns` has the order of the columns in each data frame.
    pub fn finish(self, columns: &BTreeMap<String, Vec<String>>) -> Result<()> {
        match self {
            Self::File(file) => {
                for (frame, names) in columns {
                    let frame = file.root_group().group(frame)?;
                    frame.set_attr_string_array("column-order", &borrowed(names))?;
                }
                file.close_no_sync()
            }
            Self::Memory(Draft { mut file, arrays, shelf, name }) => {
                for array in arrays {
                    file.add(&array.key, array.element());
                }
                shelf.put(&name, Item::Cells(file));
                Ok(())
            }
        }
    }
}

impl Unfilled {
    fn element(&self) -> Element {
        let mut values = self.values.lock().expect("nothing panics while it holds the lock");
        let array = ArrayD::from_shape_vec(&self.shape[..], std::mem::take(&mut *values));
        match array.expect("made for this shape") {
            array if array.ndim() > 2 => Element::Array(array),
            array => Element::Matrix(array.into_dimensionality::<Ix2>().expect("of rows").into()),
        }
    }
}

/// The group that holds `key`, and the name within it.
fn place<'k>(file: &H5File, key: &'k str) -> Result<(H5Group, &'k str)> {
    match split(key) {
        ("", name) => Ok((file.root_group(), name)),
        (slot, name) => Ok((file.root_group().group(slot)?, name)),
    }
}

/// Moves an object by its link, so that it stays the same whatever its type.
pub(super) fn relink(file: &H5File, from: &str, to: &str) -> Result<()> {
    file.root_group().link(to, from)?;
    file.delete_link(from)
}
