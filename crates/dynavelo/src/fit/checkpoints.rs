//! Training that can be interrupted, resumed, and split by member.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use burn::tensor::backend::Backend;
use dynavelo_core::Advice;
use dynavelo_core::monitor::Monitor;
use dynavelo_io::{IoError, Location, Output};
use dynavelo_model::{ModelError, Training};
use dynavelo_train::{TrainError, kind_of};

use super::cells::GuidedCells;
use crate::settings::{FitMethod, FitSettings};
use crate::{Error, Inputs, SettingsError};

pub(super) const CHECKPOINT: &str = "checkpoint.safetensors";
/// A small data set has epochs that take less time than a checkpoint does.
const BETWEEN_CHECKPOINTS: Duration = Duration::from_secs(1);

/// A fit's checkpoint.
pub(super) struct Checkpoint<'a> {
    path: PathBuf,
    settings: &'a FitSettings,
    /// What the inputs and the guide were, so that other ones cannot go on from it.
    identity: String,
    last_saved: Option<Instant>,
}

/// Where the checkpoint goes, if the output is a folder.
pub(super) fn checkpoint_path(
    inputs: &Inputs,
    settings: &FitSettings,
    output: &Output,
) -> Result<Option<PathBuf>, Error> {
    let are_files = inputs.motifs.iter().chain([&inputs.rna]).all(|input| input.source().is_some());
    let folder = match &output.location {
        Location::Path(folder) if are_files => folder,
        _ if let Some(setting) = settings.checkpoint_setting() => {
            return Err(SettingsError::NeedsFiles { setting }.into());
        }
        _ => return Ok(None),
    };
    let path = folder.join(CHECKPOINT);
    if settings.method == FitMethod::Dynavelo && path.exists() && !settings.resume {
        let is_same = |member: &PathBuf| member.canonicalize().ok() == folder.canonicalize().ok();
        if settings.merge.iter().any(is_same) {
            return Err(IoError::ReplacesInput { path }.into());
        } else if std::fs::read(&path).ok().and_then(|bytes| kind_of(&bytes)).is_none() {
            return Err(IoError::NotOurs { path }.into());
        } else if !output.force {
            return Err(Error::Unfinished { folder: folder.clone() });
        }
    }
    Ok(Some(path))
}

impl<'a> Checkpoint<'a> {
    pub fn new(path: PathBuf, cells: &GuidedCells, settings: &'a FitSettings) -> Self {
        let contents: Vec<_> =
            cells.files.iter().map(|file| [&file.sha256, &file.modality]).collect();
        let mut identity =
            serde_json::json!([contents, settings.layer, cells.loaded.label, cells.guidance]);
        // Any crate in a build can make serde_json keep the order of fields, and zarrs does.
        identity.sort_all_objects();
        Self { path, settings, identity: identity.to_string(), last_saved: None }
    }

    fn identity_of(&self, member: Option<usize>) -> String {
        format!("{}{}", self.identity, member.map_or(String::new(), |member| member.to_string()))
    }

    /// Takes up the work that the settings point to.
    pub fn restore<B: Backend>(
        &self,
        training: &mut Training<B>,
        monitor: &dyn Monitor,
    ) -> Result<(), Error> {
        let settings = self.settings;
        if let Some(member) = settings.member {
            training.only_member(member - 1);
        }
        if !settings.merge.is_empty() {
            let of_member = |(folder, member): (&PathBuf, usize)| {
                (folder.join(CHECKPOINT), self.identity_of(Some(member)))
            };
            let members: Vec<_> = settings.merge.iter().zip(1..).map(of_member).collect();
            training.adopt(&members).map_err(Error::Members)?;
        } else if settings.resume && self.path.exists() {
            training.resume(&self.path, &self.identity_of(settings.member))?;
            monitor.note(format!("Resuming after epoch {}.", training.progress().epochs.len()));
        } else if settings.resume {
            monitor.note("There is no checkpoint to resume, so training starts afresh.");
        }
        Ok(())
    }

    pub fn is_due(&self) -> bool {
        self.last_saved.is_none_or(|at| at.elapsed() >= BETWEEN_CHECKPOINTS)
    }

    pub fn save<B: Backend>(&mut self, training: &Training<B>) -> Result<(), ModelError> {
        training.save(&self.path, &self.identity_of(self.settings.member))?;
        self.last_saved = Some(Instant::now());
        Ok(())
    }

    pub fn note_member(&self, monitor: &dyn Monitor) {
        monitor
            .advise(format!("Wrote {}.", self.path.display()), Advice("{merge} joins the members"));
    }

    /// The error that ends a fit, with what has become of the checkpoint.
    pub fn after(self, error: Error) -> Error {
        match error {
            _ if self.last_saved.is_none() => error,
            _ if error.is_cancelled() => Error::Interrupted { checkpoint: self.path },
            Error::Model(ModelError::Train(TrainError::Diverged { .. })) => {
                // Resuming would only diverge again.
                _ = std::fs::remove_file(self.path);
                error
            }
            _ => error,
        }
    }
}
