//! Running the steps whose inputs have changed.

use std::fs;

use burn::tensor::backend::Backend;
use dynavelo::backend::Compute;
use dynavelo::core::monitor::Monitor;
use dynavelo::io::{DROPPED, IoError, OutputFolder};
use dynavelo::{Error, SettingsError};

use crate::step::{STAMPS, Stamp, Step};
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
        self.list_dropped(&steps)?;
        for step in &steps {
            let path = step.stamp_path(&self.out);
            let mut earlier = Stamp::read(&path);
            monitor.stage("Looking for changes").map_err(Error::from)?;
            let sources = step.sources()?;
            if !force && step.is_whole(&earlier) && earlier.sources == sources {
                monitor.note(format!("== {}: unchanged", step.name));
                continue;
            }
            monitor.note(format!("== {}", step.name));
            earlier.sources.clear();
            earlier.write(&path)?;
            step.clear_unrecorded(&earlier)?;
            step.job.run(&step.out, force, compute, monitor)?;
            // A screen may have set the terminal types that it depends on.
            let sources = if step.results.is_empty() { sources } else { step.sources()? };
            step.stamp(sources).write(&path)?;
        }
        Ok(())
    }

    /// Samples and genotypes that the study once had stay on disk, and the report leaves them out.
    fn list_dropped(&self, steps: &[Step]) -> Result<(), IoError> {
        let mut dropped = Vec::new();
        for folder in self.possible_folders() {
            let path = self.out.join(&folder);
            let is_in_use = steps.iter().any(|step| step.out.starts_with(&path));
            if path.is_dir() && !is_in_use {
                dropped.push(folder);
            }
        }
        let path = self.out.join(DROPPED);
        match dropped.is_empty() {
            true if path.exists() => fs::remove_file(&path),
            true => Ok(()),
            false => fs::write(&path, format!("{:#}\n", serde_json::json!(dropped))),
        }
        .map_err(IoError::writing(&path))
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
