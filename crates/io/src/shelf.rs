//! Files in a folder, or their equals in memory.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use crate::{Frame, IoError, MemoryFile};

/// What stands for a file in memory.
#[derive(Clone, Debug)]
pub enum Item {
    /// For a .csv file.
    Table(Frame),
    /// For an .h5ad file.
    Cells(MemoryFile),
    /// For any other.
    Bytes(Vec<u8>),
}

/// What stands for a folder in memory. A clone is the same shelf.
///
/// ```
/// use dynavelo_io::{Location, Place, Shelf};
///
/// let shelf = Shelf::default();
/// Place::Memory(shelf.clone(), "note".into()).write("text")?;
/// assert_eq!(Location::Memory(shelf).read("note")?, b"text");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Shelf(Arc<Mutex<BTreeMap<String, Item>>>);

/// A folder, or a shelf.
#[derive(Clone, Debug)]
pub enum Location {
    /// On disk.
    Path(PathBuf),
    /// In memory.
    Memory(Shelf),
}

/// Where one file is written.
#[derive(Clone, Debug)]
pub enum Place {
    /// On disk.
    File(PathBuf),
    /// On a shelf, under this name.
    Memory(Shelf, String),
}

impl Shelf {
    /// Adds an item, in place of any other of its name.
    pub fn put(&self, name: &str, item: Item) {
        self.items().insert(name.into(), item);
    }

    /// A copy of the item of this name.
    pub fn get(&self, name: &str) -> Option<Item> {
        self.items().get(name).cloned()
    }

    /// Empties it.
    pub fn take_all(&self) -> BTreeMap<String, Item> {
        std::mem::take(&mut self.items())
    }

    fn items(&self) -> MutexGuard<'_, BTreeMap<String, Item>> {
        self.0.lock().expect("nothing panics while it holds the lock")
    }
}

impl Location {
    /// Its folder, unless it is in memory.
    pub fn folder(&self) -> Option<&Path> {
        match self {
            Self::Path(folder) => Some(folder),
            Self::Memory(_) => None,
        }
    }

    /// What messages call a file in it.
    pub fn path_of(&self, name: &str) -> PathBuf {
        match self {
            Self::Path(folder) => folder.join(name),
            Self::Memory(_) => name.into(),
        }
    }

    /// The bytes of a file in it.
    pub fn read(&self, name: &str) -> Result<Vec<u8>, IoError> {
        let path = self.path_of(name);
        let bytes = match self {
            Self::Path(_) => std::fs::read(&path),
            Self::Memory(shelf) if let Some(Item::Bytes(bytes)) = shelf.get(name) => Ok(bytes),
            Self::Memory(_) => Err(ErrorKind::NotFound.into()),
        };
        bytes.map_err(IoError::reading(&path))
    }
}

impl<P: AsRef<Path>> From<P> for Location {
    fn from(path: P) -> Self {
        Self::Path(path.as_ref().into())
    }
}

impl Place {
    /// Writes a whole file.
    pub fn write(&self, bytes: impl Into<Vec<u8>>) -> Result<(), IoError> {
        match self {
            Self::File(path) => std::fs::write(path, bytes.into()).map_err(IoError::writing(path)),
            Self::Memory(shelf, name) => {
                shelf.put(name, Item::Bytes(bytes.into()));
                Ok(())
            }
        }
    }

    /// What messages call it.
    pub(crate) fn path(&self) -> &Path {
        match self {
            Self::File(path) => path,
            Self::Memory(_, name) => name.as_ref(),
        }
    }
}

impl<P: AsRef<Path>> From<P> for Place {
    fn from(path: P) -> Self {
        Self::File(path.as_ref().into())
    }
}
