//! A job of a study, and the stamp that tells whether it must be redone.

use std::fs;
use std::path::{Path, PathBuf};

use dynavelo::io::{IoError, Record, files_of_input, sha256, sha256_of, visit_named_files};
use dynavelo::{Error, RunRecord};
use serde::{Deserialize, Serialize};

use crate::job::Job;

/// Holds a stamp for each finished step.
pub(crate) const STAMPS: &str = ".steps";

/// A job, with the files that decide whether it is redone.
pub(crate) struct Step<'a> {
    pub name: String,
    pub job: Job<'a>,
    /// The folder or the table that it writes.
    pub out: PathBuf,
    /// The file in which it lists what it wrote.
    pub record: PathBuf,
    /// The result folders that it opens.
    pub results: Vec<PathBuf>,
    /// Further files, besides those that its settings name.
    pub inputs: Vec<PathBuf>,
    /// Those that need not be there.
    pub optional_inputs: Vec<PathBuf>,
}

/// What a step was last made from, and what it wrote.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Stamp {
    /// Empty while it runs.
    pub sources: String,
    /// From the folder of its record.
    files: Vec<String>,
}

impl<'a> Step<'a> {
    /// With no inputs yet.
    pub fn new(name: String, job: Job<'a>, out: PathBuf, record: PathBuf) -> Self {
        Self {
            name,
            job,
            out,
            record,
            results: Vec::new(),
            inputs: Vec::new(),
            optional_inputs: Vec::new(),
        }
    }

    /// Names may differ only in letters that a file's name cannot have.
    pub fn stamp_path(&self, study: &Path) -> PathBuf {
        study.join(STAMPS).join(&sha256_of(self.name.as_bytes())[..16])
    }

    /// The program's version, the job, and the hash of all that it reads.
    pub fn sources(&self) -> Result<String, Error> {
        let mut job = serde_json::to_value(&self.job).map_err(IoError::writing(&self.out))?;
        let mut files = Vec::new();
        visit_named_files(&mut job, &mut |value, source| {
            *value = serde_json::json!({ "file": source.modality });
            files.push(source.path);
        });
        for input in &self.inputs {
            files.extend(files_of_input(input)?);
        }
        let mut sources = format!("{} {job}", env!("CARGO_PKG_VERSION"));
        for file in &files {
            sources += &format!(" {}", sha256(file)?);
        }
        for file in &self.optional_inputs {
            sources += &format!(" {}", sha256(file).unwrap_or_default());
        }
        for result in &self.results {
            sources += &format!(" {}", RunRecord::fit_id_of(&result.into())?);
        }
        Ok(sources)
    }

    /// Whether all that it wrote is still there.
    pub fn is_whole(&self, stamp: &Stamp) -> bool {
        self.record.exists() && self.paths(stamp).all(|path| path.exists())
    }

    /// Without its record, the job would not know its earlier files as its own, so they go.
    pub fn clear_unrecorded(&self, stamp: &Stamp) -> Result<(), IoError> {
        for path in self.paths(stamp).filter(|path| !self.record.exists() && path.exists()) {
            fs::remove_file(&path).map_err(IoError::writing(&path))?;
        }
        Ok(())
    }

    /// For a step that has just run.
    pub fn stamp(&self, sources: String) -> Stamp {
        let record = Record::read(&self.record).unwrap_or_default();
        let files = record.files.iter().filter(|name| record.owns(name)).cloned().collect();
        Stamp { sources, files }
    }

    fn paths(&self, stamp: &Stamp) -> impl Iterator<Item = PathBuf> {
        stamp.files.iter().map(|name| self.record.with_file_name(name))
    }
}

impl Stamp {
    /// An empty one if there is none.
    pub fn read(path: &Path) -> Self {
        serde_json::from_slice(&fs::read(path).unwrap_or_default()).unwrap_or_default()
    }

    pub fn write(&self, path: &Path) -> Result<(), IoError> {
        fs::write(path, serde_json::json!(self).to_string()).map_err(IoError::writing(path))
    }
}
