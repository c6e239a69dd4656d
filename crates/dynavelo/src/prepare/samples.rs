use std::collections::HashSet;
use std::path::{Path, PathBuf};

use dynavelo_io::{Input, IoError, Role, SampleFiles, read_sample_sheet};
use dynavelo_prep::PrepError;

use crate::settings::PrepareSettings;
use crate::{Error, SettingsError};

/// What [`prepare`](crate::prepare()) reads.
#[derive(Clone, Debug)]
pub struct Samples {
    /// One sample, or several with names.
    pub files: Vec<SampleFiles>,
    /// The sheet that they came from, if any, so that the output does not replace it.
    pub sheet: Option<PathBuf>,
}

impl From<SampleFiles> for Samples {
    fn from(only: SampleFiles) -> Self {
        Self { files: vec![only], sheet: None }
    }
}

impl Samples {
    /// Those of a [sample sheet](read_sample_sheet).
    pub fn from_sheet(path: &Path) -> Result<Self, IoError> {
        Ok(Self { files: read_sample_sheet(path)?, sheet: Some(path.into()) })
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().flat_map(SampleFiles::paths).chain(self.sheet.as_deref())
    }

    /// Takes the motifs of each MuData file, unless a modality or other motif input is named.
    pub(super) fn with_motif_modalities(&self, settings: &PrepareSettings) -> Self {
        let mut samples = self.clone();
        for files in &mut samples.files {
            if files.motifs.is_none()
                && !settings.scores_peaks()
                && let Some(source) = files.rna.source().filter(|source| source.modality.is_none())
            {
                files.motifs = source.sibling(Role::Motif).map(Input::from);
            }
        }
        samples
    }

    pub(super) fn check(&self, settings: &PrepareSettings) -> Result<(), Error> {
        let samples = self.files.len();
        let with = self.files.iter().filter(|files| files.motifs.is_some()).count();
        if samples == 0 {
            return Err(PrepError::NoSamples.into());
        } else if with != 0 && with != samples {
            return Err(PrepError::MotifsForSome { with, samples }.into());
        }
        self.check_names()?;
        let has_peaks = self.files.iter().any(|files| files.peaks.is_some());
        let wants_peaks = has_peaks
            || settings.genome.is_some()
            || settings.peak_gc.is_some()
            || settings.gtf.is_some();
        let problem = if with > 0 && (wants_peaks || settings.scores_peaks()) {
            SettingsError::ScoresAndPeaks
        } else if wants_peaks && !settings.scores_peaks() {
            SettingsError::NoSites
        } else if settings.motif_profiles.is_some() && settings.matches.is_some() {
            SettingsError::MatchesAndProfiles
        } else if settings.motif_profiles.is_some() && settings.genome.is_none() {
            SettingsError::NoGenome
        } else {
            return Ok(());
        };
        Err(problem.into())
    }

    fn check_names(&self) -> Result<(), SettingsError> {
        let mut seen = HashSet::new();
        for files in &self.files {
            let name = files.name.clone().unwrap_or_default();
            if name.starts_with('.')
                || name.contains(|letter: char| letter.is_control() || "/\\:".contains(letter))
            {
                return Err(SettingsError::FolderName { name });
            } else if self.files.len() > 1 && (name.is_empty() || !seen.insert(name.to_lowercase()))
            {
                return Err(SettingsError::SampleName { name });
            }
        }
        Ok(())
    }
}
