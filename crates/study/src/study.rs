use std::path::PathBuf;

use dynavelo::SampleFiles;
use dynavelo::settings::{
    FitSettings, GrnSettings, Opening, PerturbSettings, PrepareSettings, ReportSettings,
    RescueSettings, TrajectorySettings,
};
use serde::Serialize;

/// The samples, and the settings of each job.
#[derive(Clone, Debug)]
pub struct Study {
    /// The folder to write.
    pub out: PathBuf,
    /// The genotype that the others are compared with.
    pub wild_type: Option<String>,
    /// Each with a name.
    pub samples: Vec<SampleFiles>,
    /// For all samples together.
    pub prepare: PrepareSettings,
    /// For each sample.
    pub fit: FitSettings,
    /// For each sample; against the first of the others, if there is one.
    pub grn: OnResults<GrnSettings>,
    /// Likewise.
    pub trajectory: OnResults<TrajectorySettings>,
    /// For each sample. The others are observed animals.
    pub perturb: OnResults<PerturbSettings>,
    /// For each mutant genotype. The others are double mutants.
    pub rescue: OnResults<RescueSettings>,
    /// For the whole folder.
    pub report: ReportSettings,
}

/// An analysis's settings, and how it opens results.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct OnResults<S> {
    /// Its own.
    pub settings: S,
    /// For every result that it opens.
    pub opening: Opening,
    /// Result folders from outside the study.
    #[serde(serialize_with = "counted")]
    pub others: Vec<PathBuf>,
}

/// Results count by their contents, however the way to them is written.
pub(crate) fn counted<S: serde::Serializer>(
    folders: &[PathBuf],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    folders.len().serialize(serializer)
}

impl<S> From<S> for OnResults<S> {
    fn from(settings: S) -> Self {
        Self { settings, opening: Opening::default(), others: Vec::new() }
    }
}

impl Study {
    /// With default settings, but for networks and screens of the TFs.
    pub fn new(samples: Vec<SampleFiles>, out: impl Into<PathBuf>) -> Self {
        Self {
            out: out.into(),
            wild_type: None,
            samples,
            prepare: PrepareSettings::default(),
            fit: FitSettings::default(),
            grn: GrnSettings { regulators: "tfs".into(), ..Default::default() }.into(),
            trajectory: OnResults::default(),
            perturb: PerturbSettings { genes: "tfs".into(), ..Default::default() }.into(),
            rescue: OnResults::default(),
            report: ReportSettings::default(),
        }
    }
}
