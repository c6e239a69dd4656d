use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use dynavelo_core::{Csr, Matrix};
use ndarray::ArrayView2;
use rust_hdf5::{H5File, H5Group};

use super::elements::{self, RowWriter, borrowed};
use super::{AnnData, annotations};
use crate::{Axis, Column, IoError};

/// Lists the keys that dynavelo wrote into a file.
const OWN_KEYS: &str = "uns/dynavelo_keys";
const SLOTS: [&str; 8] = ["obs", "var", "layers", "obsm", "varm", "obsp", "varp", "uns"];

/// An .h5ad file being written: a new one, or a copy of an input with additions.
///
/// Nothing of the input is overwritten. An entry that is in the way gets another name, unless
/// dynavelo wrote it as an earlier result.
pub struct AnnDataWriter {
    file: H5File,
    path: PathBuf,
    shape: [usize; 2],
    /// Every slot, and every entry of one as `slot/name`.
    keys: BTreeSet<String>,
    /// The order of the columns in `obs` and `var`.
    columns: BTreeMap<String, Vec<String>>,
    /// The results in the file, which a later run may replace.
    results: Option<Vec<String>>,
    moved: Vec<Moved>,
}

/// An entry of the input that got another name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Moved {
    /// Its old key.
    pub from: String,
    /// Its new key.
    pub to: String,
}

impl AnnDataWriter {
    /// Starts a file that has only the names of its cells and features.
    pub fn create(path: &Path, cells: &[String], features: &[String]) -> Result<Self, IoError> {
        let file = H5File::options().no_locking().create(path).map_err(IoError::writing(path))?;
        let mut writer = Self::on(file, path, [cells.len(), features.len()]);
        writer.attempt(|writer| {
            elements::mark(&writer.file.root_group(), "anndata")?;
            writer.start_frame("obs", cells)?;
            writer.start_frame("var", features)
        })?;
        Ok(writer)
    }

    /// Starts from a copy of `input`.
    ///
    /// Of MuData, the copy holds the input's modality, with all shared annotations in
    /// `uns["mudata"]`.
    pub fn copy_of(input: &AnnData, path: &Path) -> Result<Self, IoError> {
        // `fs::copy` would carry over a read-only mode.
        let mut original = File::open(input.stored_at()).map_err(IoError::reading(input.path()))?;
        File::create(path)
            .and_then(|mut copy| std::io::copy(&mut original, &mut copy))
            .map_err(IoError::writing(path))?;
        let file =
            H5File::options().no_locking().open_rw(path).map_err(IoError::damaged(input.path()))?;
        let mut writer = Self::on(file, path, input.shape());
        let slots = input.keys("")?;
        for slot in slots.iter().filter(|slot| SLOTS.contains(&slot.as_str())) {
            writer.keys.extend(input.keys(slot)?.iter().map(|name| format!("{slot}/{name}")));
        }
        for axis in [Axis::Cells, Axis::Features] {
            writer.columns.insert(axis.key().into(), input.columns(axis));
            let index = annotations::index_name(&input.file, &input.key(axis.key()));
            writer.keys.insert(format!("{}/{index}", axis.key()));
        }
        writer.keys.extend(slots.iter().cloned());
        if let Some(modality) = input.modality() {
            let shared = input.file.children("")?;
            writer.attempt(|writer| writer.unwrap_modality(modality, &slots, &shared))?;
        }
        Ok(writer)
    }

    /// Removes the results that an earlier run left in `input`, of which this is a copy.
    pub fn remove_results(&mut self, input: &AnnData) -> Result<(), IoError> {
        if !self.has(OWN_KEYS) {
            return Ok(());
        }
        let earlier = input.file.strings(&input.key(OWN_KEYS))?;
        self.attempt(|writer| {
            earlier
                .iter()
                .map(String::as_str)
                .chain([OWN_KEYS])
                .try_for_each(|key| writer.remove(key))
        })
    }

    /// Marks all that is added from here on as results, which a later run may replace.
    pub fn begin_results(&mut self) {
        self.results = Some(Vec::new());
    }

    /// Gives the file other features, and removes all that had an entry for each feature.
    pub fn replace_features(&mut self, features: &[String]) -> Result<(), IoError> {
        let by_feature = |key: &&String| {
            ["X", "layers", "var", "varm", "varp"]
                .contains(&key.split('/').next().unwrap_or_default())
        };
        let keys: Vec<String> = self.keys.iter().filter(by_feature).cloned().collect();
        self.shape[1] = features.len();
        self.attempt(|writer| {
            keys.iter()
                .filter(|key| !key.contains('/'))
                .try_for_each(|slot| writer.remove(slot))?;
            keys.iter().for_each(|key| _ = writer.keys.remove(key));
            writer.start_frame("var", features)
        })
    }

    /// Whether the file has an entry such as `layers/Ms`.
    pub fn has(&self, key: &str) -> bool {
        self.keys.contains(key)
    }

    /// Adds an entry of `uns`: nested objects of numbers, text and lists of text.
    pub fn settings(&mut self, name: &str, value: &serde_json::Value) -> Result<(), IoError> {
        self.add(&format!("uns/{name}"), |uns, name| elements::settings(uns, name, value))
    }

    /// Adds a sparse matrix.
    pub fn sparse(&mut self, key: &str, matrix: &Csr) -> Result<(), IoError> {
        self.add(key, |slot, name| elements::sparse(slot, name, matrix))
    }

    /// Adds `X`, or a matrix at a key such as `layers/spliced`.
    pub fn matrix(&mut self, key: &str, matrix: &Matrix) -> Result<(), IoError> {
        match matrix {
            Matrix::Dense(values) => self.dense(key, values.view()),
            Matrix::Sparse(values) => self.sparse(key, values),
        }
    }

    /// Adds a dense matrix.
    pub fn dense(&mut self, key: &str, values: ArrayView2<f32>) -> Result<(), IoError> {
        self.rows(key, values.ncols())?.write(&(0..values.nrows()).collect::<Vec<_>>(), values)
    }

    /// Adds a dense matrix that is to be filled before [`finish`](Self::finish).
    pub fn rows(&mut self, key: &str, width: usize) -> Result<RowWriter, IoError> {
        self.slabs(key, &[width])
    }

    /// As [`rows`](Self::rows), for an array in which each row has this shape.
    pub fn slabs(&mut self, key: &str, slab: &[usize]) -> Result<RowWriter, IoError> {
        let shape = [&[self.shape[usize::from(key.starts_with("varm/"))]], slab].concat();
        let dataset =
            self.add(key, |slot, name| elements::empty_array::<f32>(slot, name, &shape))?;
        Ok(RowWriter {
            dataset,
            slab: slab.iter().map(|size| *size as u64).collect(),
            path: self.path.clone(),
        })
    }

    /// Adds an annotation column.
    pub fn column(&mut self, axis: Axis, name: &str, column: &Column) -> Result<(), IoError> {
        let expected = self.shape[usize::from(axis == Axis::Features)];
        if column.entries() != expected {
            return Err(IoError::writing(&self.path)(format!(
                "column {name} needs {expected} entries"
            )));
        }
        self.add(&format!("{}/{name}", axis.key()), |frame, name| {
            elements::column(frame, name, column)
        })?;
        self.columns.entry(axis.key().into()).or_default().push(name.into());
        Ok(())
    }

    /// Gives the input's entry at `key`, if it has one, the name `to` or a numbered form of it.
    pub fn move_aside(&mut self, key: &str, to: &str) -> Result<(), IoError> {
        self.attempt(|writer| writer.rename(key, to))
    }

    /// Completes the file, and tells which entries of the input got other names.
    pub fn finish(mut self) -> Result<Vec<Moved>, IoError> {
        if let Some(results) = self.results.take() {
            self.add(OWN_KEYS, |uns, name| elements::strings(uns, name, &results))?;
        }
        self.attempt(|writer| {
            writer.columns.iter().try_for_each(|(frame, names)| {
                writer
                    .file
                    .root_group()
                    .group(frame)?
                    .set_attr_string_array("column-order", &borrowed(names))
            })
        })?;
        self.file.close_no_sync().map_err(IoError::writing(&self.path))?;
        Ok(self.moved)
    }

    fn on(file: H5File, path: &Path, shape: [usize; 2]) -> Self {
        Self {
            file,
            path: path.into(),
            shape,
            keys: BTreeSet::new(),
            columns: BTreeMap::new(),
            results: None,
            moved: Vec::new(),
        }
    }

    fn start_frame(&mut self, frame: &str, names: &[String]) -> rust_hdf5::Result<()> {
        let group = elements::group(&self.file.root_group(), frame, "dataframe")?;
        group.set_attr_string("_index", "_index")?;
        self.keys.extend([frame.into(), format!("{frame}/_index")]);
        self.columns.insert(frame.into(), Vec::new());
        elements::strings(&group, "_index", names)
    }

    fn attempt<T>(
        &mut self,
        change: impl FnOnce(&mut Self) -> rust_hdf5::Result<T>,
    ) -> Result<T, IoError> {
        change(self).map_err(IoError::writing(&self.path))
    }

    fn add<T>(
        &mut self,
        key: &str,
        write: impl FnOnce(&H5Group, &str) -> rust_hdf5::Result<T>,
    ) -> Result<T, IoError> {
        self.attempt(|writer| {
            let (slot, name) = writer.make_room(key)?;
            writer.results.iter_mut().for_each(|results| results.push(key.into()));
            write(&slot, name)
        })
    }

    /// The group that is to hold `key`, and the name within it, which is now free.
    fn make_room<'k>(&mut self, key: &'k str) -> rust_hdf5::Result<(H5Group, &'k str)> {
        let (root, (slot, name)) = (self.file.root_group(), split(key));
        self.rename(key, &format!("{name}_input"))?;
        self.keys.insert(key.into());
        match slot {
            "" => Ok((root, name)),
            _ if self.keys.insert(slot.into()) => Ok((elements::group(&root, slot, "dict")?, name)),
            _ => Ok((root.group(slot)?, name)),
        }
    }

    fn rename(&mut self, key: &str, to: &str) -> rust_hdf5::Result<()> {
        if !self.keys.remove(key) {
            return Ok(());
        }
        let (slot, name) = split(key);
        let numbered = [to.into()].into_iter().chain((2..).map(|number| format!("{to}_{number}")));
        let mut free = numbered.filter(|to| !self.keys.contains(&format!("{slot}/{to}")));
        let to: String = free.next().expect("the numbers never end");
        let to_key = format!("{slot}/{to}");
        self.relink(key, &to_key)?;
        self.columns
            .get_mut(slot)
            .into_iter()
            .flatten()
            .filter(|column| *column == name)
            .for_each(|column| column.clone_from(&to));
        self.keys.insert(to_key.clone());
        self.moved.push(Moved { from: key.into(), to: to_key });
        Ok(())
    }

    fn remove(&mut self, key: &str) -> rust_hdf5::Result<()> {
        let (slot, name) = split(key);
        self.columns
            .get_mut(slot)
            .into_iter()
            .for_each(|columns| columns.retain(|column| column != name));
        if self.keys.remove(key) { self.file.delete_link(key) } else { Ok(()) }
    }

    /// Moves an object by its link, so that it stays the same whatever its type.
    fn relink(&self, from: &str, to: &str) -> rust_hdf5::Result<()> {
        self.file.root_group().link(to, from)?;
        self.file.delete_link(from)
    }

    /// Turns a copy of MuData into AnnData.
    fn unwrap_modality(
        &mut self,
        modality: &str,
        slots: &[String],
        shared: &[String],
    ) -> rust_hdf5::Result<()> {
        const PARKED: &str = "mod/.shared";
        let root = self.file.root_group();
        elements::group(&root, PARKED, "dict")?;
        for name in shared.iter().filter(|name| *name != "mod") {
            self.relink(name, &format!("{PARKED}/{name}"))?;
        }
        for slot in slots {
            self.relink(&format!("mod/{modality}/{slot}"), slot)?;
        }
        self.make_room("uns/mudata")?;
        self.relink(PARKED, "uns/mudata")?;
        self.file.delete_link("mod")?;
        elements::mark(&root, "anndata")
    }
}

fn split(key: &str) -> (&str, &str) {
    key.split_once('/').unwrap_or(("", key))
}
