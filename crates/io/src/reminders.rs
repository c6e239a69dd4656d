//! Small things that a result remembers between jobs, each in a JSON object of texts.

use std::collections::BTreeMap;
use std::io::ErrorKind;

use crate::{IoError, Location, OutputFolder, Place};

impl Location {
    /// What [`remember`](Self::remember) stored under `key` in this file, if anything.
    pub fn recall(&self, file: &str, key: &str) -> Result<Option<String>, IoError> {
        Ok(self.reminders(file)?.remove(key))
    }

    /// Stores `value` under `key`, and keeps the file's other keys.
    ///
    /// ```
    /// let folder = tempfile::tempdir()?;
    /// let result = dynavelo_io::Location::from(folder.path());
    /// assert_eq!(result.recall("notes.json", "clusters")?, None);
    /// result.remember("notes.json", "clusters", "A,B")?;
    /// assert_eq!(result.recall("notes.json", "clusters")?.as_deref(), Some("A,B"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn remember(&self, file: &str, key: &str, value: &str) -> Result<(), IoError> {
        let mut all = self.reminders(file)?;
        if all.insert(key.into(), value.into()).is_some_and(|before| before == value) {
            return Ok(());
        }
        let text = format!("{:#}\n", serde_json::json!(all));
        match self {
            Self::Memory(shelf) => Place::Memory(shelf.clone(), file.into()).write(text),
            Self::Path(path) => {
                let mut folder = OutputFolder::open_shared(path, &[file], true)?;
                folder.stage_text(file, &text)?;
                folder.commit(&[])
            }
        }
    }

    fn reminders(&self, file: &str) -> Result<BTreeMap<String, String>, IoError> {
        let bytes = match self.read(file) {
            Err(IoError::Read { source, .. }) if source.kind() == ErrorKind::NotFound => {
                return Ok(BTreeMap::new());
            }
            bytes => bytes?,
        };
        serde_json::from_slice(&bytes)
            .map_err(|error| IoError::reading(&self.path_of(file))(error.into()))
    }
}
