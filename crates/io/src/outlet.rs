//! A job's files, which appear together once all are whole.

use std::path::{Path, PathBuf};

use dynavelo_core::tables::{Row, Schema};

use crate::{IoError, Location, OutputFolder, Place, Shelf, TableWriter};

/// Where a job writes.
#[derive(Clone, Debug)]
pub struct Output {
    /// A folder, which is made if need be, or for a job that writes a table, its file.
    pub location: Location,
    /// Whether earlier files may be replaced.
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
/// let mut outlet = Outlet::folder(&Location::Memory(shelf.clone()).into(), &["flows.csv"])?;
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
}

#[derive(Debug)]
enum Staging {
    Folder(OutputFolder),
    Memory { staged: Shelf, destination: Shelf },
}

type Opener = fn(&Path, &[&str], bool) -> Result<OutputFolder, IoError>;

impl Outlet {
    /// A folder that no other run may write to. Without `force`, none of `names` may exist in it.
    pub fn folder(output: &Output, names: &[&str]) -> Result<Self, IoError> {
        Self::open(output, same(names), OutputFolder::open)
    }

    /// As [`folder`](Self::folder), where other jobs may write their files at the same time.
    pub fn shared_folder(output: &Output, names: &[&str]) -> Result<Self, IoError> {
        Self::open(output, same(names), OutputFolder::open_shared)
    }

    /// A table, which is the first of `names`, and its companions. They take their stem from its file.
    pub fn table_file(output: &Output, names: &[&str]) -> Result<Self, IoError> {
        let Location::Path(file) = &output.location else { return Self::folder(output, names) };
        let name = file.file_name().and_then(|name| name.to_str());
        let name = name.ok_or_else(|| IoError::NotAFileName { path: file.clone() })?;
        let mut renamed = vec![(names[0].into(), name.into())];
        for companion in &names[1..] {
            let ending = companion.trim_prefix(stem(names[0]));
            renamed.push((companion.to_string(), format!("{}{ending}", stem(name))));
        }
        let folder = Output { location: file.with_file_name("").into(), force: output.force };
        Self::open(&folder, renamed, OutputFolder::open_shared)
    }

    fn open(output: &Output, names: Vec<(String, String)>, open: Opener) -> Result<Self, IoError> {
        let own: Vec<&str> = names.iter().map(|(_, own)| own.as_str()).collect();
        let staging = match &output.location {
            Location::Path(path) => Staging::Folder(open(path, &own, output.force)?),
            Location::Memory(shelf) => {
                Staging::Memory { staged: Shelf::default(), destination: shelf.clone() }
            }
        };
        Ok(Self { staging, names, staged: Vec::new() })
    }

    /// The folder, unless the files go to memory.
    pub fn on_disk(&self) -> Option<&OutputFolder> {
        match &self.staging {
            Staging::Folder(folder) => Some(folder),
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

    /// Those of `names` that an earlier run wrote, and that this one has not staged.
    ///
    /// `record` is that run's JSON file, which lists its `files` and the `kept_inputs` among them.
    pub fn stale<'a>(&self, record: &str, names: &[&'a str]) -> Vec<&'a str> {
        #[derive(Default, serde::Deserialize)]
        #[serde(default)]
        struct Listed {
            files: Vec<String>,
            kept_inputs: Vec<String>,
        }
        let bytes = self.on_disk().and_then(|folder| std::fs::read(folder.path_of(record)).ok());
        let earlier: Listed =
            serde_json::from_slice(&bytes.unwrap_or_default()).unwrap_or_default();
        let is_in = |list: &[String], name: &str| list.iter().any(|listed| listed == name);
        let was_written = |name| is_in(&earlier.files, name) && !is_in(&earlier.kept_inputs, name);
        names
            .iter()
            .copied()
            .filter(|name| was_written(name) && !is_in(&self.staged, name))
            .collect()
    }

    /// Where to write a file.
    pub fn stage(&mut self, name: &str) -> Place {
        self.staged.push(name.into());
        let own = self.names.iter().find(|(usual, _)| usual == name).map_or(name, |(_, own)| own);
        match &mut self.staging {
            Staging::Folder(folder) => Place::File(folder.stage(own)),
            Staging::Memory { staged, .. } => Place::Memory(staged.clone(), own.into()),
        }
    }

    /// Starts a table, for rows that come a few at a time.
    pub fn table(&mut self, schema: &'static Schema) -> Result<TableWriter, IoError> {
        TableWriter::create(self.stage(schema.file), schema)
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
        self.stage(name).write(format!("{value:#}\n"))
    }

    /// Gives the files their names, and removes `outdated` ones.
    pub fn commit(self, outdated: &[&str]) -> Result<(), IoError> {
        match self.staging {
            Staging::Folder(folder) => folder.commit(outdated),
            Staging::Memory { staged, destination } => {
                for (name, item) in staged.take_all() {
                    destination.put(&name, item);
                }
                Ok(())
            }
        }
    }

    /// Commits, and removes the job's other files, which an earlier run left.
    pub fn commit_only(mut self) -> Result<(), IoError> {
        let names = std::mem::take(&mut self.names);
        let unwritten = names.iter().filter(|(usual, _)| !self.staged.contains(usual));
        let outdated: Vec<&str> = unwritten.map(|(_, own)| own.as_str()).collect();
        self.commit(&outdated)
    }
}

fn same(names: &[&str]) -> Vec<(String, String)> {
    names.iter().map(|name| (name.to_string(), name.to_string())).collect()
}

fn stem(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}
