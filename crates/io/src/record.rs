//! What a job notes of the files that it wrote, and of the fits that they rest on.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::Xxh3;

use crate::{IoError, Source};

/// An analysis's record is its stem with this ending.
pub const RECORD_ENDING: &str = ".record.json";
/// That of a fit.
pub(crate) const RUN: &str = "run.json";

/// The files that a run wrote. `run.json` and `prepare.json` have these fields among theirs.
///
/// ```
/// use dynavelo_io::{Basis, Outlet, Record};
///
/// let folder = tempfile::tempdir()?;
/// let table = folder.path().join("mine.csv");
/// let mut outlet = Outlet::table_file(&(&table).into(), &["flows.csv"], Basis::default())?;
/// outlet.stage("flows.csv")?.write("whole")?;
/// outlet.commit_with_record()?;
///
/// let record = Record::read(&folder.path().join("mine.record.json")).expect("it was written");
/// assert_eq!(record.changed_file(folder.path()), None);
/// std::fs::write(&table, "who")?;
/// assert_eq!(record.changed_file(folder.path()), Some(table));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    /// Of the program.
    pub version: String,
    /// For an analysis, the usual name of its first file, which tells it from others.
    #[serde(default)]
    pub job: String,
    /// From the record's folder.
    #[serde(default)]
    pub files: Vec<String>,
    /// Those that were its inputs too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kept_inputs: Vec<String>,
    /// An earlier run's files that stayed: changed ones, or those of a sample that is gone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_over: Vec<String>,
    /// Each file's XXH3-128.
    #[serde(default)]
    pub checksums: BTreeMap<String, String>,
    /// What an analysis rests on, with each folder as the way to it from the record's.
    #[serde(default)]
    pub fits: Vec<FitLink>,
}

/// A fit that an analysis rests on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FitLink {
    /// Its result folder, unless it was in memory.
    pub folder: Option<String>,
    /// What tells it from any other fit, wherever it is.
    pub id: String,
}

/// All that an analysis reads.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Basis {
    /// With each folder as it was given.
    pub fits: Vec<FitLink>,
    /// The files, which it must not replace.
    pub inputs: Vec<PathBuf>,
}

impl Record {
    /// `None` if there is no such file, or it is something else.
    pub fn read(path: &Path) -> Option<Self> {
        let record: Self = serde_json::from_slice(&std::fs::read(path).ok()?).ok()?;
        let is_within = |name: &String| {
            Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
        };
        record.files.iter().all(is_within).then_some(record)
    }

    /// Whether the run wrote this file, other than as its own input.
    pub fn owns(&self, name: &str) -> bool {
        let is_in = |list: &[String]| list.iter().any(|listed| listed == name);
        is_in(&self.files) && !is_in(&self.kept_inputs)
    }

    /// Whether the file in `folder` is as the run left it, as far as the record tells.
    pub fn is_unchanged(&self, folder: &Path, name: &str) -> bool {
        let now = || checksum(&folder.join(name)).ok();
        self.checksums.get(name).is_none_or(|then| now().as_ref() == Some(then))
    }

    /// The first of its files in `folder` that is gone or has changed.
    pub fn changed_file(&self, folder: &Path) -> Option<PathBuf> {
        let name = self.files.iter().find(|name| !self.is_unchanged(folder, name))?;
        Some(folder.join(name))
    }
}

impl FitLink {
    /// With the way to its folder from `base`, so that both can be moved together.
    pub(crate) fn seen_from(&self, base: &Path) -> Self {
        let way = |folder: &String| {
            let base = Path::new(".").join(base).canonicalize().ok()?;
            let way = pathdiff::diff_paths(Path::new(folder).canonicalize().ok()?, base)?;
            Some(Path::new(".").join(way).to_string_lossy().into())
        };
        Self { folder: self.folder.as_ref().and_then(way), id: self.id.clone() }
    }

    /// The reverse of that, for a record in `base`.
    pub fn found_from(&self, base: &Path) -> Self {
        let folder = self.folder.as_ref().map(|way| base.join(way).to_string_lossy().into());
        Self { folder, id: self.id.clone() }
    }
}

/// Hands `visit` each value among `settings` that names a file, such as a list of genes, with that file.
///
/// ```
/// let file = tempfile::NamedTempFile::new()?;
/// let mut settings = serde_json::json!({ "genes": file.path(), "root": "Stem" });
/// dynavelo_io::visit_named_files(&mut settings, &mut |value, _| *value = "found".into());
/// assert_eq!(settings, serde_json::json!({ "genes": "found", "root": "Stem" }));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn visit_named_files(settings: &mut Value, visit: &mut dyn FnMut(&mut Value, Source)) {
    match settings {
        Value::String(text) => {
            let source = Source::from(text.as_str());
            if source.path.is_file() {
                visit(settings, source);
            }
        }
        Value::Object(fields) => {
            for value in fields.values_mut() {
                visit_named_files(value, visit);
            }
        }
        _ => {}
    }
}

impl Basis {
    /// With the files that `settings` name.
    pub fn with_settings(mut self, settings: &impl Serialize) -> Self {
        let mut settings = serde_json::to_value(settings).unwrap_or_default();
        visit_named_files(&mut settings, &mut |_, source| self.inputs.push(source.path));
        self
    }
}

pub(crate) fn checksum(path: &Path) -> Result<String, IoError> {
    let mut hash = Xxh3::new();
    let read = File::open(path).and_then(|mut file| std::io::copy(&mut file, &mut hash));
    read.map_err(IoError::reading(path))?;
    Ok(format!("{:032x}", hash.digest128()))
}
