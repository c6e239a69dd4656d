use std::path::{Path, PathBuf};

use dynavelo::backend::{Compute, DefaultBackend};
use dynavelo::core::monitor::Monitor;
use dynavelo::settings::Opening;
use dynavelo::{Analysis, Error};

/// What every command runs with.
pub struct Session<'a> {
    /// Zero for one per core.
    pub threads: usize,
    pub monitor: &'a dyn Monitor,
}

impl Session<'_> {
    /// Only the jobs that run a model ask for it, so the others need no GPU.
    pub fn compute(&self) -> Result<Compute<DefaultBackend>, Error> {
        Ok(Compute::for_default_backend(self.threads.try_into().ok())?)
    }

    pub fn open(&self, folder: &Path, opening: &Opening) -> Result<Analysis, Error> {
        Analysis::open(folder, opening, &self.compute()?, self.monitor)
    }

    /// An entry that is not itself a folder may be several, with commas between them.
    pub fn open_all(&self, folders: &[PathBuf], opening: &Opening) -> Result<Vec<Analysis>, Error> {
        let split = |folder: &PathBuf| match folder.to_str().filter(|_| !folder.exists()) {
            Some(list) => list.split(',').map(|folder| PathBuf::from(folder.trim())).collect(),
            None => vec![folder.clone()],
        };
        folders.iter().flat_map(split).map(|folder| self.open(&folder, opening)).collect()
    }
}
