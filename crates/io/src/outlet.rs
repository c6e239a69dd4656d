//! A job's files, which appear together once all are whole.

use std::path::{Path, PathBuf};

use dynavelo_core::tables::{Row, Schema};

use crate::ownership::Ownership;
use crate::record::checksum;
use crate::{
    Basis, FitLink, IoError, Location, OutputFolder, Place, RECORD_ENDING, Record, Shelf,
    TableWriter,
};

/// Where a job writes.
#[derive(Clone, Debug)]
pub struct Output {
    /// A folder, which is made if need be, or for a job that writes a table, its file.
    pub location: Location,
    /// Whether the files of an earlier run of the same job may be replaced.
    pub force: bool,
}

impl<L: Into<Location>> From<L> for Output {
    fn from(location: L) -> Self {
        Self { location: location.into(), force: false }
    }
}

/// An [`Output`] that is being written. Files are named to it by their usual names.
///
/// ```
/// use dynavelo_io::core::tables::FlowRow;
/// use dynavelo_io::{Item, Location, Outlet, Shelf};
///
/// let shelf = Shelf::default();
/// let mut outlet = Outlet::folder(&Location::Memory(shelf.clone()).into(), "run.json", &["flows.csv"])?;
/// outlet.write_table([FlowRow { from: "stem", to: "late", net_flow: 0.4 }])?;
/// assert!(shelf.get("flows.csv").is_none());
/// outlet.commit(&[])?;
/// assert!(matches!(shelf.get("flows.csv"), Some(Item::Table(_))));
/// # Ok::<(), dynavelo_io::IoError>(())
/// ```
#[derive(Debug)]
pub struct Outlet {
    staging: Staging,
    /// The usual name of each file that the job can write, and its name here.
    names: Vec<(String, String)>,
    /// The usual names of the files so far.
    staged: Vec<String>,
    /// The name of the file that lists the others.
    record: String,
    fits: Vec<FitLink>,
}

#[derive(Debug)]
enum Staging {
    Folder(OutputFolder, Box<Ownership>),
    Memory { staged: Shelf, destination: Shelf },
}

type Opener = fn(&Path, &[&str], bool) -> Result<OutputFolder, IoError>;

impl Outlet {
    /// A folder that no other run may write to. Without `force`, none of `names` may exist in it.
    ///
    /// `record` is the JSON file in which the job lists its `files`.
    pub fn folder(output: &Output, record: &str, names: &[&str]) -> Result<Self, IoError> {
        Self::open(output, record.into(), same(names), OutputFolder::open)
    }

    /// An analysis's files, in a folder where other jobs may write at the same time. Its record is named after `stem`.
    pub fn shared_folder(
        output: &Output,
        stem: &str,
        names: &[&str],
        basis: Basis,
    ) -> Result<Self, IoError> {
        Self::for_analysis(output, stem, same(names), basis)
    }

    /// An analysis's table, which is the first of `names`, and its companions. They take their stem from its file.
    pub fn table_file(output: &Output, names: &[&str], basis: Basis) -> Result<Self, IoError> {
        let Location::Path(file) = &output.location else {
            return Self::shared_folder(output, stem(names[0]), names, basis);
        };
        let name = file.file_name().and_then(|name| name.to_str());
        let name = name.ok_or_else(|| IoError::NotAFileName { path: file.clone() })?;
        let mut renamed = vec![(names[0].into(), name.into())];
        for companion in &names[1..] {
            let ending = companion.trim_prefix(stem(names[0]));
            renamed.push((companion.to_string(), format!("{}{ending}", stem(name))));
        }
        let folder = Output { location: file.with_file_name("").into(), force: output.force };
        Self::for_analysis(&folder, name.trim_suffix(".csv"), renamed, basis)
    }

    fn for_analysis(
        output: &Output,
        stem: &str,
        names: Vec<(String, String)>,
        basis: Basis,
    ) -> Result<Self, IoError> {
        let record = format!("{stem}{RECORD_ENDING}");
        let mut outlet = Self::open(output, record, names, OutputFolder::open_shared)?;
        outlet.fits = basis.fits;
        outlet.protect(&basis.inputs);
        // Tables are often written last, and a refusal should come before the work.
        for (usual, _) in outlet.names.iter().filter(|(usual, _)| usual.ends_with(".csv")) {
            outlet.check_replaceable(usual)?;
        }
        Ok(outlet)
    }

    fn open(
        output: &Output,
        record: String,
        names: Vec<(String, String)>,
        open: Opener,
    ) -> Result<Self, IoError> {
        let own: Vec<&str> = names.iter().map(|(_, own)| own.as_str()).collect();
        let staging = match &output.location {
            Location::Path(path) => {
                let folder = open(path, &own, output.force)?;
                let ownership = Ownership::new(path, &record, &names, output.force);
                ownership.check_replaceable(&record)?;
                Staging::Folder(folder, ownership.into())
            }
            Location::Memory(shelf) => {
                Staging::Memory { staged: Shelf::default(), destination: shelf.clone() }
            }
        };
        Ok(Self { staging, names, staged: Vec::new(), record, fits: Vec::new() })
    }

    /// Keeps these files from being replaced or removed.
    pub fn protect(&mut self, inputs: impl IntoIterator<Item = impl AsRef<Path>>) {
        if let Staging::Folder(_, ownership) = &mut self.staging {
            for input in inputs {
                ownership.protect(input.as_ref());
            }
        }
    }

    /// Lets the job replace this file, though no record lists it, and keeps it otherwise.
    pub fn adopt(&mut self, name: &str) {
        if let Staging::Folder(_, ownership) = &mut self.staging {
            ownership.adopt(name);
        }
    }

    /// Fails if the file is there, and is an input or not an earlier run's.
    pub fn check_replaceable(&self, name: &str) -> Result<(), IoError> {
        match &self.staging {
            Staging::Folder(_, ownership) => ownership.check_replaceable(self.own_name(name)),
            Staging::Memory { .. } => Ok(()),
        }
    }

    fn own_name<'a>(&'a self, name: &'a str) -> &'a str {
        self.names.iter().find(|(usual, _)| usual == name).map_or(name, |(_, own)| own)
    }

    /// The folder, unless the files go to memory.
    pub fn on_disk(&self) -> Option<&OutputFolder> {
        match &self.staging {
            Staging::Folder(folder, _) => Some(folder),
            Staging::Memory { .. } => None,
        }
    }

    /// A folder for temporary files.
    pub fn scratch(&self) -> PathBuf {
        self.on_disk().map_or_else(std::env::temp_dir, OutputFolder::scratch)
    }

    /// Fails if the disk has no room for about this many bytes.
    pub fn check_room(&self, needed: f64) -> Result<(), IoError> {
        self.on_disk().map_or(Ok(()), |folder| folder.check_room(needed))
    }

    /// Whether `file` is one of the folder's files under any of these names.
    pub fn holds(&self, file: &Path, names: &[&str]) -> bool {
        self.on_disk().is_some_and(|folder| folder.holds(file, names))
    }

    /// The usual names of the files so far.
    pub fn staged(&self) -> &[String] {
        &self.staged
    }

    /// Where to write a file.
    pub fn stage(&mut self, name: &str) -> Result<Place, IoError> {
        self.check_replaceable(name)?;
        self.staged.push(name.into());
        let own = self.own_name(name).to_string();
        Ok(match &mut self.staging {
            Staging::Folder(folder, _) => Place::File(folder.stage(&own)),
            Staging::Memory { staged, .. } => Place::Memory(staged.clone(), own),
        })
    }

    /// Starts a table, for rows that come a few at a time.
    pub fn table(&mut self, schema: &'static Schema) -> Result<TableWriter, IoError> {
        TableWriter::create(self.stage(schema.file)?, schema)
    }

    /// Writes a whole table.
    pub fn write_table<R: Row>(
        &mut self,
        rows: impl IntoIterator<Item = R>,
    ) -> Result<(), IoError> {
        let mut table = self.table(R::SCHEMA)?;
        table.rows(rows)?;
        table.finish()
    }

    /// Writes a value as JSON.
    pub fn write_json(&mut self, name: &str, value: &impl serde::Serialize) -> Result<(), IoError> {
        let value = serde_json::to_value(value).map_err(IoError::writing(name.as_ref()))?;
        self.stage(name)?.write(format!("{value:#}\n"))
    }

    /// Gives the files their names. An earlier run's other files go, and so do `also_outdated` ones.
    pub fn commit(self, also_outdated: &[&str]) -> Result<(), IoError> {
        let written = self.written();
        match self.staging {
            Staging::Folder(folder, ownership) => {
                folder.commit(&[&ownership.outdated(&written), also_outdated].concat())
            }
            Staging::Memory { staged, destination } => {
                for (name, item) in staged.take_all() {
                    destination.put(&name, item);
                }
                Ok(())
            }
        }
    }

    /// Commits an analysis, and in a folder its [`Record`].
    pub fn commit_with_record(mut self) -> Result<(), IoError> {
        if let Some(folder) = self.on_disk() {
            let files = self.written();
            let mut record =
                Record { version: env!("CARGO_PKG_VERSION").into(), ..Default::default() };
            for (name, path) in files.iter().zip(folder.staged_paths()) {
                record.checksums.insert(name.clone(), checksum(&path)?);
            }
            record.job.clone_from(&self.names[0].0);
            record.left_over = self.left_over(&files);
            record.files = files;
            record.fits = self.fits.iter().map(|fit| fit.seen_from(&folder.path_of(""))).collect();
            self.write_json(&self.record.clone(), &record)?;
        }
        self.commit(&[])
    }

    /// The files of earlier runs that will stay beside these, for the record to list as `left_over`.
    pub fn left_over(&self, written: &[String]) -> Vec<String> {
        match &self.staging {
            Staging::Folder(_, ownership) => ownership.left_over(written),
            Staging::Memory { .. } => Vec::new(),
        }
    }

    fn written(&self) -> Vec<String> {
        self.staged.iter().map(|name| self.own_name(name).into()).collect()
    }
}

fn same(names: &[&str]) -> Vec<(String, String)> {
    names.iter().map(|name| (name.to_string(), name.to_string())).collect()
}

fn stem(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}
