//! Which files of a folder a job may replace or remove.

use std::path::{Path, PathBuf};

use dynavelo_core::tables::schema_of;

use crate::record::RUN;
use crate::{IoError, RECORD_ENDING, Record, read_csv};

/// Only what an earlier run of the same job wrote may go, and never an input.
#[derive(Debug)]
pub(crate) struct Ownership {
    folder: PathBuf,
    earlier: Record,
    /// Further files that may be replaced, though not removed.
    adopted: Vec<String>,
    /// Those of a fit in the same folder, if this job is another.
    fitted: Vec<String>,
    /// Whether earlier files may be removed.
    is_forced: bool,
    /// Canonical.
    inputs: Vec<PathBuf>,
}

impl Ownership {
    /// `names` has the usual name of each file that the job can write, and its name in the folder.
    pub fn new(folder: &Path, record: &str, names: &[(String, String)], is_forced: bool) -> Self {
        let is_this_job = |earlier: &Record| {
            earlier.job.is_empty() || names.first().is_some_and(|(usual, _)| *usual == earlier.job)
        };
        let earlier = Record::read(&folder.join(record)).filter(is_this_job);
        let fit = Record::read(&folder.join(RUN)).filter(|_| record != RUN);
        let fitted = fit.unwrap_or_default().files;
        let mut adopted = Vec::from_iter(earlier.is_some().then(|| record.to_string()));
        let earlier = earlier.unwrap_or_default();
        // A table's header says which job wrote it. Analyses of format version 1 have no other record.
        let tables = names.iter().filter(|(usual, own)| is_table(&folder.join(own), usual));
        adopted.extend(tables.clone().map(|(_, own)| own.clone()));
        if earlier.files.is_empty() && tables.count() > 0 && record.ends_with(RECORD_ENDING) {
            adopted.extend(names.iter().map(|(_, own)| own.clone()).filter(|own| own != record));
        }
        Self { folder: folder.into(), earlier, adopted, fitted, is_forced, inputs: Vec::new() }
    }

    pub fn adopt(&mut self, name: &str) {
        self.adopted.push(name.into());
        self.earlier.kept_inputs.push(name.into());
    }

    pub fn protect(&mut self, input: &Path) {
        self.inputs.extend(input.canonicalize());
    }

    pub fn check_replaceable(&self, name: &str) -> Result<(), IoError> {
        let path = self.folder.join(name);
        let is_empty = path.metadata().map_or(true, |file| file.len() == 0);
        if self.is_input(&path) {
            Err(IoError::ReplacesInput { path })
        } else if is_empty || self.owns(name) || self.adopted.iter().any(|own| own == name) {
            Ok(())
        } else {
            Err(IoError::NotOurs { path })
        }
    }

    /// The earlier run's files besides those `written`, unless someone has changed them since.
    pub fn outdated(&self, written: &[String]) -> Vec<&str> {
        let may_go = |name: &&String| {
            // A preparation keeps no checksums, and spares the folders of samples that it has no more.
            let is_beside = |own: &String| Path::new(own).parent() == Path::new(name).parent();
            self.is_forced
                && !written.contains(name)
                && self.owns(name)
                && (self.earlier.checksums.contains_key(*name) || written.iter().any(is_beside))
                && !self.is_input(&self.folder.join(name))
                && self.earlier.is_unchanged(&self.folder, name)
        };
        self.earlier.files.iter().filter(may_go).map(String::as_str).collect()
    }

    /// The earlier runs' files that will still be there beside those `written`.
    pub fn left_over(&self, written: &[String]) -> Vec<String> {
        let outdated = self.outdated(written);
        let stays = |name: &&String| {
            !written.contains(name)
                && !outdated.contains(&name.as_str())
                && self.folder.join(name).exists()
        };
        self.earlier.files.iter().chain(&self.earlier.left_over).filter(stays).cloned().collect()
    }

    fn owns(&self, name: &str) -> bool {
        let is_left_over = self.earlier.left_over.iter().any(|own| own == name);
        (self.earlier.owns(name) || is_left_over) && !self.fitted.iter().any(|own| own == name)
    }

    fn is_input(&self, path: &Path) -> bool {
        path.canonicalize().is_ok_and(|path| self.inputs.contains(&path))
    }
}

/// Whether the file has the header of the table of this usual name.
fn is_table(path: &Path, usual: &str) -> bool {
    let mut is_it = false;
    if usual.ends_with(".csv") {
        _ = read_csv(path, |header| {
            is_it = schema_of(header).is_some_and(|schema| schema.file == usual);
            false
        });
    }
    is_it
}
