//! Running the steps whose inputs have changed.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use burn::tensor::backend::Backend;
use dynavelo::backend::Compute;
use dynavelo::core::monitor::Monitor;
use dynavelo::io::{IoError, OutputFolder, Source, sha256};
use dynavelo::{Error, SettingsError};
use serde_json::Value;

use crate::plan::{STAMPS, Step};
use crate::{Study, StudyError};

impl Study {
    /// Runs each step whose settings or inputs have changed.
    ///
    /// `force` redoes them all, and allows a folder that has files from elsewhere.
    pub fn run<B: Backend>(
        &self,
        force: bool,
        compute: &Compute<B>,
        monitor: &dyn Monitor,
    ) -> Result<(), StudyError> {
        self.check().map_err(Error::from)?;
        let steps = self.steps()?;
        let stamps = self.out.join(STAMPS);
        let has_files = fs::read_dir(&self.out).is_ok_and(|mut entries| entries.next().is_some());
        if has_files && !stamps.exists() && !force {
            return Err(IoError::Exists { path: self.out.clone() }.into());
        }
        let _lock = OutputFolder::open(&stamps, &[], false)?;
        for step in &steps {
            let stamp = step.stamp(&self.out);
            let sources = sources_of(step)?;
            let is_whole = step.outputs.iter().all(|output| output.exists());
            if !force
                && is_whole
                && fs::read_to_string(&stamp).is_ok_and(|earlier| earlier == sources)
            {
                monitor.note(format!("== {}: unchanged", step.name));
                continue;
            }
            monitor.note(format!("== {}", step.name));
            fs::write(&stamp, "").map_err(IoError::writing(&stamp))?;
            step.job.run(&step.out, compute, monitor)?;
            fs::write(&stamp, sources).map_err(IoError::writing(&stamp))?;
        }
        Ok(())
    }

    /// Settings that conflict are refused before anything runs.
    fn check(&self) -> Result<(), SettingsError> {
        self.fit.check()?;
        self.perturb.settings.levels()?;
        self.trajectory.settings.level()?;
        self.trajectory.settings.generation()?;
        Ok(())
    }
}

/// The program's version, the job, and the hash of each file that it reads.
fn sources_of(step: &Step) -> Result<String, IoError> {
    let job = serde_json::to_value(&step.job).map_err(IoError::writing(&step.out))?;
    let mut inputs = step.inputs.clone();
    add_named_files(&job, &mut inputs);
    let mut sources = format!("{} {job}\n", env!("CARGO_PKG_VERSION"));
    for file in inputs.iter().flat_map(|input| files_of(input)) {
        sources += &sha256(&file)?;
        sources.push('\n');
    }
    Ok(sources)
}

/// Any setting that names a file, such as a list of genes, is an input.
fn add_named_files(settings: &Value, files: &mut Vec<PathBuf>) {
    match settings {
        Value::String(text) => {
            files.extend(Some(Source::from(text).path).filter(|path| path.is_file()))
        }
        Value::Object(fields) => {
            for value in fields.values() {
                add_named_files(value, files);
            }
        }
        _ => {}
    }
}

/// A file, or a folder's files.
fn files_of(path: &Path) -> BTreeSet<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => {
            entries.flatten().map(|entry| entry.path()).filter(|path| path.is_file()).collect()
        }
        Err(_) => [path.into()].into(),
    }
}
