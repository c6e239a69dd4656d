//! What one step of a study does.

use std::path::{Path, PathBuf};

use burn::tensor::backend::Backend;
use dynavelo::backend::Compute;
use dynavelo::core::monitor::Monitor;
use dynavelo::io::preparation::{MOTIF, RNA};
use dynavelo::io::{IoError, read_rows};
use dynavelo::perturb::Genotypes;
use dynavelo::settings::{
    FitSettings, GrnSettings, Opening, PerturbSettings, PrepareSettings, ReportSettings,
    RescueSettings, TrajectorySettings,
};
use dynavelo::{Analysis, Error, Inputs, Output, Samples};
use serde::Serialize;

use crate::OnResults;
use crate::study::counted;

const BEST_TARGETS: usize = 3;

/// A job with all that it is given. Its serial form tells whether it has changed, so that has no paths.
#[derive(Serialize)]
pub(crate) enum Job<'a> {
    Prepare {
        #[serde(serialize_with = "described")]
        samples: Samples,
        settings: &'a PrepareSettings,
    },
    Fit {
        #[serde(skip)]
        prepared: PathBuf,
        settings: &'a FitSettings,
    },
    Grn {
        #[serde(skip)]
        result: PathBuf,
        #[serde(serialize_with = "counted")]
        informants: Vec<PathBuf>,
        how: OnResults<GrnSettings>,
    },
    Trajectory {
        #[serde(skip)]
        result: PathBuf,
        how: &'a OnResults<TrajectorySettings>,
        /// The result forgets its terminal types before this job, which is due if those of the screen change.
        screen_terminal: Option<&'a str>,
    },
    Perturb {
        #[serde(skip)]
        result: PathBuf,
        #[serde(serialize_with = "counted")]
        informants: Vec<PathBuf>,
        how: &'a OnResults<PerturbSettings>,
    },
    Compare {
        #[serde(serialize_with = "counted")]
        wild_types: Vec<PathBuf>,
        #[serde(serialize_with = "counted")]
        mutants: Vec<PathBuf>,
    },
    Rescue {
        #[serde(serialize_with = "counted")]
        wild_types: Vec<PathBuf>,
        #[serde(serialize_with = "counted")]
        mutants: Vec<PathBuf>,
        how: &'a OnResults<RescueSettings>,
    },
    BestTargets {
        #[serde(skip)]
        result: PathBuf,
        #[serde(serialize_with = "counted")]
        informants: Vec<PathBuf>,
        #[serde(skip)]
        ranking: PathBuf,
    },
    Report {
        settings: &'a ReportSettings,
    },
}

fn described<S: serde::Serializer>(samples: &Samples, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(samples.files.iter().map(|files| {
        let inputs = [
            Some(&files.rna),
            files.splicing.as_ref(),
            files.motifs.as_ref(),
            files.peaks.as_ref(),
        ];
        let sources = inputs.map(|input| input?.source());
        // The files themselves count by their contents.
        let parts = sources.map(|source| source.map(|source| &source.modality));
        (&files.name, &files.genotype, parts, files.annotations.is_some())
    }))
}

impl Job<'_> {
    /// Replaces its own earlier files at `out`, and with `force` anyone's report.
    pub fn run<B: Backend>(
        &self,
        out: &Path,
        force: bool,
        compute: &Compute<B>,
        monitor: &dyn Monitor,
    ) -> Result<(), Error> {
        let output = &Output { location: out.into(), force: true };
        let open =
            |folder: &PathBuf, opening: &Opening| Analysis::open(folder, opening, compute, monitor);
        let open_all = |folders: &[PathBuf], opening: &Opening| -> Result<Vec<_>, _> {
            folders.iter().map(|folder| open(folder, opening)).collect()
        };
        let informed = |result, informants, opening| {
            Ok::<_, Error>(open(result, opening)?.informed_by(open_all(informants, opening)?))
        };
        let usual = &Opening::default();
        match self {
            Self::Prepare { samples, settings } => {
                dynavelo::prepare(samples, settings, output, monitor)
            }
            Self::Fit { prepared, settings } => {
                let motifs = Some(prepared.join(MOTIF)).filter(|file| file.exists());
                let inputs = Inputs {
                    rna: (&prepared.join(RNA)).into(),
                    motifs: motifs.as_ref().map(Into::into),
                };
                dynavelo::fit(&inputs, settings, output, compute, monitor)
            }
            Self::Grn { result, informants, how } => {
                let analysis = informed(result, informants, &how.opening)?;
                match open_all(&how.others, &how.opening)?.first() {
                    Some(other) => {
                        dynavelo::grn_changes(&analysis, other, &how.settings, output, monitor)
                    }
                    None => dynavelo::grn(&analysis, &how.settings, output, monitor),
                }
            }
            Self::Trajectory { result, how, .. } => {
                let remembered = result.join(Analysis::TERMINAL);
                if remembered.exists() {
                    std::fs::remove_file(&remembered).map_err(IoError::writing(&remembered))?;
                }
                let others = open_all(&how.others, &how.opening)?;
                dynavelo::trajectory(
                    &open(result, &how.opening)?,
                    others.first(),
                    &how.settings,
                    output,
                    monitor,
                )
            }
            Self::Perturb { result, informants, how } => {
                let observed = open_all(&how.others, &how.opening)?;
                dynavelo::perturb(
                    &informed(result, informants, &how.opening)?,
                    &observed,
                    &how.settings,
                    output,
                    monitor,
                )
            }
            Self::Compare { wild_types, mutants } => dynavelo::compare(
                &open_all(wild_types, usual)?,
                &open_all(mutants, usual)?,
                output,
                monitor,
            ),
            Self::Rescue { wild_types, mutants, how } => {
                let mutants = open_all(mutants, &how.opening)?;
                let wild_types = open_all(wild_types, &how.opening)?;
                let samples = Genotypes { mutant: &mutants[..], wild_type: &wild_types[..] };
                dynavelo::rescue(
                    samples,
                    &open_all(&how.others, &how.opening)?,
                    &how.settings,
                    output,
                    monitor,
                )
            }
            Self::BestTargets { result, informants, ranking } => {
                let settings =
                    PerturbSettings { genes: best_targets(ranking)?, ..Default::default() };
                dynavelo::perturb(
                    &informed(result, informants, usual)?,
                    &[],
                    &settings,
                    output,
                    monitor,
                )
            }
            Self::Report { settings } => dynavelo::report(out, settings, force, monitor),
        }
    }
}

fn best_targets(ranking: &Path) -> Result<String, IoError> {
    let rows = read_rows(ranking)?;
    Ok(Vec::from_iter(rows.iter().take(BEST_TARGETS).map(|row| row[0].as_str())).join(","))
}
