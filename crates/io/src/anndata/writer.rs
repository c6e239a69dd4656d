use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use dynavelo_core::{Csr, Matrix};
use ndarray::ArrayView2;
use rust_hdf5::H5File;

use super::file::StoredFile;
use super::reader::Backing;
use super::target::{Target, Whole, relink, split};
use super::{AnnData, RowWriter, annotations, elements};
use crate::{Axis, Column, IoError, MemoryFile, Place};

/// The entry of `uns` that lists the keys that dynavelo wrote into a file.
const OWN_KEYS: &str = "dynavelo_keys";
const SLOTS: [&str; 8] = ["obs", "var", "layers", "obsm", "varm", "obsp", "varp", "uns"];
/// Where MuData's shared entries wait while a modality takes their place.
const PARKED: &str = "mod/.shared";

/// An .h5ad file being written, on disk or in memory: a new one, or a copy of an input with additions.
///
/// Nothing of the input is overwritten. An entry that is in the way gets another name, unless
/// dynavelo wrote it as an earlier result.
///
/// ```
/// use dynavelo_io::{AnnData, AnnDataWriter, Axis, Column, Role};
///
/// let folder = tempfile::tempdir()?;
/// let first = folder.path().join("a.h5ad");
/// let second = folder.path().join("b.h5ad");
/// let mut file = AnnDataWriter::create(&first, &["cell".into()], &["Spi1".into()])?;
/// file.column(Axis::Cells, "score", &Column::Numbers(vec![1.0]))?;
/// file.finish()?;
///
/// let mut copy = AnnDataWriter::copy_of(&AnnData::open(&(&first).into(), Role::Rna)?, &second)?;
/// copy.column(Axis::Cells, "score", &Column::Numbers(vec![2.0]))?;
/// assert_eq!(copy.finish()?[0].to, "obs/score_input");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct AnnDataWriter {
    target: Target,
    path: PathBuf,
    shape: [usize; 2],
    /// Every slot, and every entry of one as `slot/name`.
    keys: BTreeSet<String>,
    /// The order of the columns in `obs` and `var`.
    columns: BTreeMap<String, Vec<String>>,
    /// The results in the file, which a later run may replace.
    results: Option<Vec<String>>,
    moved: Vec<Moved>,
    /// The frames in the layout of anndata 0.7.
    old_frames: Vec<&'static str>,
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
    pub fn create(
        place: impl Into<Place>,
        cells: &[String],
        features: &[String],
    ) -> Result<Self, IoError> {
        let place = place.into();
        let path = place.path().to_path_buf();
        let target = match place {
            Place::File(_) => {
                let file = H5File::options().no_locking().create(&path);
                let file = file.map_err(IoError::writing(&path))?;
                elements::mark(&file.root_group(), "anndata").map_err(IoError::writing(&path))?;
                Target::File(file)
            }
            Place::Memory(shelf, name) => {
                Target::in_memory(MemoryFile::new(Vec::new(), Vec::new()), shelf, name)
            }
        };
        let mut writer = Self::on(target, &path, [cells.len(), features.len()]);
        writer.start_frame("obs", cells)?;
        writer.start_frame("var", features)?;
        Ok(writer)
    }

    /// Starts from a copy of `input`.
    ///
    /// Of MuData, the copy holds the input's modality, with all shared annotations in
    /// `uns["mudata"]`. From a file to memory or back, only matrices and columns are copied.
    pub fn copy_of(input: &AnnData, place: impl Into<Place>) -> Result<Self, IoError> {
        let place = place.into();
        let path = place.path().to_path_buf();
        match (&input.backing, place) {
            (Backing::File(file), Place::File(_)) => Self::copy_file(input, file, &path),
            (Backing::Memory(file), Place::Memory(shelf, name)) => {
                Self::holding(input, Target::in_memory(file.clone(), shelf, name), &path)
            }
            (_, place) => Self::copy_elements(input, place),
        }
    }

    fn copy_file(input: &AnnData, stored: &StoredFile, path: &Path) -> Result<Self, IoError> {
        // `fs::copy` would carry over a read-only mode.
        let mut original =
            File::open(stored.stored_at()).map_err(IoError::reading(input.path()))?;
        File::create(path)
            .and_then(|mut copy| std::io::copy(&mut original, &mut copy))
            .map_err(IoError::writing(path))?;
        let file = H5File::options().no_locking().open_rw(path);
        let file = file.map_err(IoError::damaged(input.path()))?;
        if let Some(modality) = &stored.modality {
            unwrap_modality(&file, modality, &stored.keys("")?, &stored.hdf5.children("")?)
                .map_err(IoError::writing(path))?;
        }
        let mut writer = Self::holding(input, Target::File(file), path)?;
        for frame in ["obs", "var"] {
            let index = annotations::index_name(&stored.hdf5, &stored.key(frame));
            writer.keys.insert(format!("{frame}/{index}"));
            if stored.hdf5.attribute(&stored.key(frame), "encoding-version") == ["0.1.0"] {
                writer.old_frames.push(frame);
            }
        }
        if stored.modality.is_some() {
            writer.make_room("uns/mudata")?;
            writer.change(|target| {
                target.rename(PARKED, "uns/mudata")?;
                target.remove("mod")
            })?;
        }
        Ok(writer)
    }

    fn copy_elements(input: &AnnData, place: Place) -> Result<Self, IoError> {
        let mut writer =
            Self::create(place, input.names(Axis::Cells), input.names(Axis::Features))?;
        if input.has("X") {
            writer.matrix("X", input.matrix(None)?.values())?;
        }
        for name in input.keys("layers")? {
            writer.matrix(&format!("layers/{name}"), input.matrix(Some(&name))?.values())?;
        }
        for name in input.keys("obsp")? {
            writer.matrix(&format!("obsp/{name}"), &input.graph(&name)?)?;
        }
        for axis in [Axis::Cells, Axis::Features] {
            let all = dynavelo_core::present(0..input.names(axis).len());
            writer.carry_annotations(input, axis, &all)?;
        }
        Ok(writer)
    }

    /// For a target that has all of `input` already.
    fn holding(input: &AnnData, target: Target, path: &Path) -> Result<Self, IoError> {
        let mut writer = Self::on(target, path, input.shape());
        for slot in input.keys("")? {
            if SLOTS.contains(&slot.as_str()) {
                writer.keys.extend(input.keys(&slot)?.iter().map(|name| format!("{slot}/{name}")));
            }
            writer.keys.insert(slot);
        }
        for axis in [Axis::Cells, Axis::Features] {
            writer.columns.insert(axis.key().into(), input.columns(axis));
        }
        Ok(writer)
    }

    fn on(target: Target, path: &Path, shape: [usize; 2]) -> Self {
        Self {
            target,
            path: path.into(),
            shape,
            keys: BTreeSet::new(),
            columns: BTreeMap::new(),
            results: None,
            moved: Vec::new(),
            old_frames: Vec::new(),
        }
    }

    /// Removes the results that an earlier run left in `input`, of which this is a copy.
    pub fn remove_results(&mut self, input: &AnnData) -> Result<(), IoError> {
        for key in input.texts(OWN_KEYS) {
            self.remove(&key)?;
        }
        self.remove(&format!("uns/{OWN_KEYS}"))
    }

    /// Marks all that is added from here on as results, which a later run may replace.
    pub fn begin_results(&mut self) {
        self.results = Some(Vec::new());
    }

    /// Gives the file other features, and removes all that had an entry for each feature.
    pub fn replace_features(&mut self, features: &[String]) -> Result<(), IoError> {
        for slot in ["X", "layers", "var", "varm", "varp"] {
            self.remove(slot)?;
            self.keys.retain(|key| split(key).0 != slot);
        }
        self.shape[1] = features.len();
        self.start_frame("var", features)
    }

    /// Whether the file has an entry such as `layers/Ms`.
    pub fn has(&self, key: &str) -> bool {
        self.keys.contains(key)
    }

    /// Adds an entry of `uns`: nested objects of numbers, text and lists of text.
    pub fn settings(&mut self, name: &str, value: &serde_json::Value) -> Result<(), IoError> {
        self.add(&format!("uns/{name}"), Whole::Settings(value))
    }

    /// Adds a sparse matrix.
    pub fn sparse(&mut self, key: &str, matrix: &Csr) -> Result<(), IoError> {
        self.add(key, Whole::Sparse(matrix))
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
        self.rows(key, values.ncols())?.write_from(0, values)
    }

    /// Adds a dense matrix that is to be filled before [`finish`](Self::finish).
    pub fn rows(&mut self, key: &str, width: usize) -> Result<RowWriter, IoError> {
        self.slabs(key, &[width])
    }

    /// As [`rows`](Self::rows), for an array in which each row has this shape.
    pub fn slabs(&mut self, key: &str, slab: &[usize]) -> Result<RowWriter, IoError> {
        let [cells, features] = self.shape;
        let rows = if key.starts_with("varm/") { features } else { cells };
        self.claim(key)?;
        let values = self.change(|target| target.add_array(key, [&[rows], slab].concat()))?;
        Ok(RowWriter { values, slab: slab.into(), path: self.path.clone() })
    }

    /// Adds an annotation column.
    pub fn column(&mut self, axis: Axis, name: &str, column: &Column) -> Result<(), IoError> {
        let [cells, features] = self.shape;
        let expected = if axis == Axis::Cells { cells } else { features };
        if column.entries() != expected {
            let problem = format!("column {name} needs {expected} entries");
            return Err(IoError::writing(&self.path)(problem));
        }
        // anndata cannot read today's categories or masks in such a frame.
        let plain = match column {
            _ if !self.old_frames.contains(&axis.key()) => None,
            Column::Nullable { .. } if column.is_numeric() => {
                Some(Column::Numbers(column.to_numbers()))
            }
            Column::Categories { .. } | Column::Nullable { .. } => {
                Some(Column::Text(column.to_text()))
            }
            _ => None,
        };
        let column = plain.as_ref().unwrap_or(column);
        self.add(&format!("{}/{name}", axis.key()), Whole::Column(column))?;
        self.columns.entry(axis.key().into()).or_default().push(name.into());
        Ok(())
    }

    /// Copies the annotation columns, their colours and the dense embeddings of these cells or features of `input`.
    pub fn carry_annotations(
        &mut self,
        input: &AnnData,
        axis: Axis,
        entries: &[Option<usize>],
    ) -> Result<(), IoError> {
        for name in input.columns(axis) {
            self.column(axis, &name, &input.column(axis, &name)?.select(entries))?;
            let key = format!("{name}_colors");
            let colours = input.texts(&key);
            if !colours.is_empty() && !self.has(&format!("uns/{key}")) {
                self.settings(&key, &colours.into())?;
            }
        }
        let slot = format!("{}m", axis.key());
        for name in input.keys(&slot)? {
            if let Ok(values) = input.embedding(axis, &name) {
                let columns = dynavelo_core::present(0..values.ncols());
                let own = Matrix::from(values).into_selection(entries, &columns);
                self.matrix(&format!("{slot}/{name}"), &own)?;
            }
        }
        Ok(())
    }

    /// Gives the input's entry at `key`, if it has one, the name `to` or a numbered form of it.
    pub fn move_aside(&mut self, key: &str, to: &str) -> Result<(), IoError> {
        if !self.keys.remove(key) {
            return Ok(());
        }
        let (slot, name) = split(key);
        let numbered = [to.into()].into_iter().chain((2..).map(|number| format!("{to}_{number}")));
        let mut free = numbered.filter(|to| !self.keys.contains(&format!("{slot}/{to}")));
        let to: String = free.next().expect("the numbers never end");
        let to_key = format!("{slot}/{to}");
        self.change(|target| target.rename(key, &to_key))?;
        if let Some(columns) = self.columns.get_mut(slot)
            && let Some(column) = columns.iter_mut().find(|column| *column == name)
        {
            *column = to;
        }
        self.keys.insert(to_key.clone());
        self.moved.push(Moved { from: key.into(), to: to_key });
        Ok(())
    }

    /// Completes the file, and tells which entries of the input got other names.
    pub fn finish(mut self) -> Result<Vec<Moved>, IoError> {
        if let Some(results) = self.results.take() {
            self.add(&format!("uns/{OWN_KEYS}"), Whole::Column(&Column::Text(results)))?;
        }
        self.target.finish(&self.columns).map_err(IoError::writing(&self.path))?;
        Ok(self.moved)
    }

    fn start_frame(&mut self, frame: &str, names: &[String]) -> Result<(), IoError> {
        self.keys.extend([frame.into(), format!("{frame}/_index")]);
        self.columns.insert(frame.into(), Vec::new());
        self.old_frames.retain(|old| *old != frame);
        self.change(|target| target.start_frame(frame, names))
    }

    fn change<T>(
        &mut self,
        change: impl FnOnce(&mut Target) -> rust_hdf5::Result<T>,
    ) -> Result<T, IoError> {
        change(&mut self.target).map_err(IoError::writing(&self.path))
    }

    fn add(&mut self, key: &str, entry: Whole) -> Result<(), IoError> {
        self.claim(key)?;
        self.change(|target| target.add(key, entry))
    }

    /// Makes room for an entry, and lists it if it is a result.
    fn claim(&mut self, key: &str) -> Result<(), IoError> {
        if let Some(results) = &mut self.results {
            results.push(key.into());
        }
        self.make_room(key)
    }

    fn make_room(&mut self, key: &str) -> Result<(), IoError> {
        let (slot, name) = split(key);
        self.move_aside(key, &format!("{name}_input"))?;
        self.keys.insert(key.into());
        if !slot.is_empty() && self.keys.insert(slot.into()) {
            self.change(|target| target.start_slot(slot))?;
        }
        Ok(())
    }

    fn remove(&mut self, key: &str) -> Result<(), IoError> {
        let (slot, name) = split(key);
        if let Some(columns) = self.columns.get_mut(slot) {
            columns.retain(|column| column != name);
        }
        if self.keys.remove(key) { self.change(|target| target.remove(key)) } else { Ok(()) }
    }
}

/// Moves a modality's `slots` to the top of a copy of MuData, and the `shared` entries to [`PARKED`].
fn unwrap_modality(
    file: &H5File,
    modality: &str,
    slots: &[String],
    shared: &[String],
) -> rust_hdf5::Result<()> {
    elements::group(&file.root_group(), PARKED, "dict")?;
    for name in shared.iter().filter(|name| *name != "mod") {
        relink(file, name, &format!("{PARKED}/{name}"))?;
    }
    for slot in slots {
        relink(file, &format!("mod/{modality}/{slot}"), slot)?;
    }
    elements::mark(&file.root_group(), "anndata")
}
