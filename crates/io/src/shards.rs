//! The folders of a job that was run in parts.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{Basis, IoError, RECORD_ENDING, Record, ShardError};

/// The field of a part's settings that says which part it is.
const SHARD: &str = "shard";

/// All parts of one job, each once and as it was written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shards {
    /// In order.
    pub folders: Vec<PathBuf>,
    /// What they all have, with a `shard` that is the whole.
    pub settings: Map<String, Value>,
    /// Their fits, and their files.
    pub basis: Basis,
}

#[derive(Clone, Copy, Deserialize)]
struct Place {
    number: usize,
    count: usize,
}

impl Shards {
    /// Each folder has its settings in `STEM.json`, and its record beside that.
    ///
    /// ```
    /// let folder = tempfile::tempdir()?;
    /// std::fs::write(folder.path().join("job.json"), r#"{"shard": {"number": 2, "count": 2}}"#)?;
    /// let error = dynavelo_io::Shards::read(&[folder.path().into()], "job").unwrap_err();
    /// assert!(error.to_string().contains("the shards [2] of 2"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn read(folders: &[PathBuf], stem: &str) -> Result<Self, IoError> {
        let mut parts = Vec::new();
        for folder in folders {
            let (place, settings) = read_settings(&folder.join(format!("{stem}.json")))?;
            parts.push((place, settings, folder));
        }
        parts.sort_by_key(|(place, ..)| place.number);
        let Some((Place { count, .. }, mut settings, first)) = parts.first().cloned() else {
            return Err(ShardError::NotEachOnce { found: Vec::new(), count: 0 }.into());
        };
        for (place, own, other) in &parts {
            let mut fields = settings.keys().chain(own.keys()).map(String::as_str);
            let field = fields.find(|field| settings.get(*field) != own.get(*field));
            if let Some(field) = field.or((place.count != count).then_some("number of shards")) {
                let other = other.to_path_buf();
                return Err(ShardError::Differs {
                    first: first.clone(),
                    other,
                    field: field.into(),
                }
                .into());
            }
        }
        let found: Vec<usize> = parts.iter().map(|(place, ..)| place.number).collect();
        if !found.iter().copied().eq(1..=count) {
            return Err(ShardError::NotEachOnce { found, count }.into());
        }
        let folders: Vec<PathBuf> = parts.into_iter().map(|(.., folder)| folder.clone()).collect();
        // Shards of format version 1 name no fits, and have no record to check.
        let basis = basis_of(&folders, stem, settings.contains_key("fits"))?;
        settings.insert(SHARD.into(), serde_json::json!({ "number": 1, "count": 1 }));
        Ok(Self { folders, settings, basis })
    }
}

fn read_settings(path: &Path) -> Result<(Place, Map<String, Value>), IoError> {
    let bytes = std::fs::read(path).map_err(IoError::reading(path))?;
    let mut settings: Map<_, _> = serde_json::from_slice(&bytes).map_err(IoError::damaged(path))?;
    let place = serde_json::from_value(settings.remove(SHARD).unwrap_or_default());
    Ok((place.map_err(IoError::damaged(path))?, settings))
}

/// Checks each file against its record.
fn basis_of(folders: &[PathBuf], stem: &str, have_records: bool) -> Result<Basis, ShardError> {
    let mut basis = Basis::default();
    for folder in folders {
        basis.inputs.push(folder.join(format!("{stem}.json")));
        if have_records {
            let path = folder.join(format!("{stem}{RECORD_ENDING}"));
            let record = Record::read(&path).ok_or(ShardError::Changed { path })?;
            if let Some(path) = record.changed_file(folder) {
                return Err(ShardError::Changed { path });
            }
            basis.fits = record.fits.iter().map(|fit| fit.found_from(folder)).collect();
        }
    }
    Ok(basis)
}
