//! Which of a folder's results and analyses are current.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::record::{RUN, checksum};
use crate::{FitLink, IoError, RECORD_ENDING, Record, files_below};

/// In a study's folder: a JSON list of the folders below it that the study no longer has.
pub const DROPPED: &str = "dropped.json";

/// The files below a folder, without those that are out of date.
///
/// ```
/// use dynavelo_io::{Basis, FitLink, Outlet, Survey};
///
/// let result = tempfile::tempdir()?;
/// std::fs::write(result.path().join("run.json"), "{}")?;
/// let fit = FitLink { folder: result.path().to_str().map(String::from), id: "old".into() };
/// let basis = Basis { fits: vec![fit], ..Default::default() };
/// let mut outlet = Outlet::table_file(&result.path().join("a.csv").into(), &["flows.csv"], basis)?;
/// outlet.stage("flows.csv")?.write("")?;
/// outlet.commit_with_record()?;
///
/// assert!(Survey::new(result.path(), 0, |_| Some("old".into()))?.stale.is_empty());
/// assert_eq!(Survey::new(result.path(), 0, |_| Some("new".into()))?.stale, ["a.csv"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Survey {
    /// The current files, in order.
    pub files: Vec<PathBuf>,
    /// The result folders among them.
    pub results: Vec<PathBuf>,
    /// The analyses whose fit was replaced or is gone, each by the way to its first table.
    pub stale: Vec<String>,
    /// The folders that a study no longer has.
    pub dropped: Vec<String>,
    recorded: BTreeSet<PathBuf>,
}

impl Survey {
    /// `fit_id` tells which fit a folder holds, if any.
    pub fn new(
        folder: &Path,
        depth: usize,
        fit_id: impl Fn(&Path) -> Option<String>,
    ) -> Result<Self, IoError> {
        let listed = std::fs::read(folder.join(DROPPED)).unwrap_or_default();
        let mut dropped: Vec<String> = serde_json::from_slice(&listed).unwrap_or_default();
        dropped.retain(|name| folder.join(name).exists());
        let mut files = files_below(folder, depth)?;
        files.retain(|file| !dropped.iter().any(|name| file.starts_with(folder.join(name))));
        let runs = files.iter().filter(|file| file.ends_with(RUN));
        let results: Vec<PathBuf> = runs.filter_map(|run| Some(run.parent()?.into())).collect();
        let ids = results.iter().filter_map(|result| Some((result.clone(), fit_id(result)?)));
        let fits = Fits { folder, within: ids.collect(), fit_id: &fit_id };

        let mut survey = Self { results, dropped, ..Default::default() };
        let mut left_out = BTreeSet::new();
        let mut stale_checksums = BTreeSet::new();
        for path in files.iter().filter(|file| file.to_string_lossy().ends_with(RECORD_ENDING)) {
            let (Some(record), Some(home)) = (Record::read(path), path.parent()) else { continue };
            let existing = |names: &[String]| -> Vec<PathBuf> {
                names.iter().map(|name| home.join(name)).filter(|file| file.exists()).collect()
            };
            let mut outdated = existing(&record.left_over);
            if fits.are_current(&record.fits, home) {
                survey.recorded.extend(existing(&record.files));
            } else {
                outdated.splice(..0, existing(&record.files));
                stale_checksums.extend(record.checksums.into_values());
            }
            survey.name_stale(outdated.iter().find(|file| is_table(file)), folder);
            left_out.extend(outdated);
        }
        // A table may have been given another name.
        for table in files.iter().filter(|file| is_table(file) && !stale_checksums.is_empty()) {
            let is_unknown = !survey.recorded.contains(table) && !left_out.contains(table);
            if is_unknown && checksum(table).is_ok_and(|own| stale_checksums.contains(&own)) {
                survey.name_stale(Some(table), folder);
                left_out.insert(table.clone());
            }
        }
        files.retain(|file| survey.recorded.contains(file) || !left_out.contains(file));
        Ok(Self { files, ..survey })
    }

    fn name_stale(&mut self, table: Option<&PathBuf>, folder: &Path) {
        let way = table.map(|table| table.strip_prefix(folder).unwrap_or(table));
        self.stale.extend(way.map(|way| way.to_string_lossy().into_owned()));
    }

    /// The place among the [`results`](Self::results) of the innermost one that holds `file`.
    pub fn owner_of(&self, file: &Path) -> Option<usize> {
        let above = (0..self.results.len()).filter(|at| file.starts_with(&self.results[*at]));
        above.max_by_key(|at| self.results[*at].as_os_str().len())
    }

    /// Whether a current analysis lists this file as its own.
    pub fn is_recorded(&self, file: &Path) -> bool {
        self.recorded.contains(file)
    }
}

fn is_table(file: &Path) -> bool {
    file.extension().is_some_and(|ending| ending == "csv")
}

struct Fits<'a> {
    folder: &'a Path,
    /// The id of each result that counts within the folder.
    within: BTreeMap<PathBuf, String>,
    fit_id: &'a dyn Fn(&Path) -> Option<String>,
}

impl Fits<'_> {
    /// For an analysis in `home`, which a reader takes to be about the result that it lies in.
    fn are_current(&self, fits: &[FitLink], home: &Path) -> bool {
        let host = home.ancestors().find_map(|folder| self.within.get(folder));
        let is_about_host = host.is_none_or(|id| fits.iter().any(|fit| fit.id == *id));
        fits.is_empty() || (is_about_host && fits.iter().all(|fit| self.is_current(fit, home)))
    }

    /// A fit that has moved away or was in memory cannot be checked, and counts as current.
    fn is_current(&self, fit: &FitLink, home: &Path) -> bool {
        let Some(way) =
            fit.folder.as_ref().filter(|_| !self.within.values().any(|id| *id == fit.id))
        else {
            return true;
        };
        let depth = home.strip_prefix(self.folder).map_or(0, |inner| inner.components().count());
        let steps_up = Path::new(way).iter().filter(|part| *part == "..").count();
        steps_up > depth && (self.fit_id)(&home.join(way)).is_none_or(|id| id == fit.id)
    }
}
