//! `run.json`. docs/formats.md describes the result folder.

use dynavelo_anchors::quality::Quality;
use dynavelo_anchors::{Evidence, Verdict};
pub(crate) use dynavelo_io::preparation::{MOTIF, RNA};
use dynavelo_io::{AnnData, IoError, Location, sha256_of};
use dynavelo_model::StoredSteps;
use serde::{Deserialize, Serialize};

use crate::settings::Recipe;
use crate::{Error, Guidance};

pub(crate) const RUN: &str = "run.json";
pub(crate) const MODEL: &str = "model.safetensors";
pub(crate) const FORMAT_VERSION: u32 = 1;

/// How a result was made. What a job has no use for is empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunRecord {
    /// Of the result folder.
    pub format_version: u32,
    /// Of the program.
    pub version: String,
    /// `fit`, `predict` or `forecast`.
    pub command: String,
    /// `dynamo` or `rnaforecaster`, for a fit of one of those.
    pub method: Option<String>,
    /// burn's name for it.
    pub backend: Option<String>,
    /// The seed.
    pub seed: u64,
    /// Of a fit of DynaVelo.
    pub recipe: Option<Recipe>,
    /// The model's own, which differ with its kind and its loss.
    pub settings: serde_json::Value,
    /// Posterior samples per cell.
    pub samples: Option<usize>,
    /// The model that a prediction applied.
    pub model: Option<FileRecord>,
    /// The cells' files.
    pub inputs: Vec<FileRecord>,
    /// The layer of `rna.h5ad` that holds the expression, if it is not `X`.
    pub layer: Option<String>,
    /// The column of cell types.
    pub label: Option<String>,
    /// The guide's name, unless the guide came from the root.
    pub guide: Option<String>,
    /// The guide, and what it was checked against.
    pub guidance: Option<Guidance>,
    /// What that found.
    pub guide_evidence: Option<Evidence>,
    /// The genes that a guide of velocities covers.
    pub guide_genes: Option<usize>,
    /// The cells in use.
    pub cells: usize,
    /// DynaVelo's solver and steps.
    pub solver: Option<Solvers>,
    /// Of a forecast.
    pub steps: Option<usize>,
    /// The genes that a forecast held, with their levels.
    pub clamps: Vec<(String, f32)>,
    /// Whether to trust a fit.
    pub verdict: Option<Verdict>,
    /// The figures that tell more.
    pub quality: RunQuality,
    /// The files that the job wrote.
    pub files: Vec<String>,
    /// Those in the folder that it read, and that a later job must not remove.
    pub kept_inputs: Vec<String>,
}

/// One input.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct FileRecord {
    /// As it was given.
    pub path: String,
    /// Of a MuData file.
    pub modality: Option<String>,
    /// None for an input in memory.
    pub sha256: Option<String>,
}

/// Each member's steps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Solvers {
    /// Of a single network.
    One(StoredSteps),
    /// Of an ensemble.
    Each(Vec<StoredSteps>),
}

/// The quality figures, with those of training.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RunQuality {
    /// Those of the model on its cells.
    #[serde(flatten)]
    pub figures: Quality,
    /// The epochs of the first member.
    pub epochs: Option<usize>,
    /// The one that was kept, from 1.
    pub best_epoch: Option<usize>,
    /// Its loss on held-out cells.
    pub validation_loss: Option<f64>,
    /// A forecaster's squared error on held-out cells.
    pub validation_mse: Option<f64>,
    /// That of a forecast that nothing changes.
    pub no_change_mse: Option<f32>,
}

impl RunRecord {
    /// Reads that of a result.
    pub fn read(result: &Location) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Version {
            format_version: u32,
        }
        let folder: std::path::PathBuf = result.path_of("").components().collect();
        let refuse = |reason: String| Error::NotAResult { folder: folder.clone(), reason };
        let bytes = result.read(RUN).map_err(|error| match error {
            IoError::Read { source, .. } => refuse(format!("{RUN}: {source}")),
            other => other.into(),
        })?;
        let damaged = |error: serde_json::Error| refuse(format!("{RUN}: {error}"));
        // A later format may not fit this type.
        let Version { format_version } = serde_json::from_slice(&bytes).map_err(damaged)?;
        if format_version > FORMAT_VERSION {
            return Err(refuse(format!(
                "its format version is {format_version}, and this release reads up to {FORMAT_VERSION}"
            )));
        }
        serde_json::from_slice(&bytes).map_err(damaged)
    }

    /// What tells the fit of this `model` file from any other, wherever its files are.
    pub fn fit_id(&self, model: &[u8]) -> String {
        let inputs = Vec::from_iter(self.inputs.iter().map(|input| &input.sha256));
        let root = self.guidance.as_ref().and_then(|guidance| guidance.root.as_ref());
        let parts =
            serde_json::json!([sha256_of(model), inputs, self.cells, self.layer, self.label, root]);
        sha256_of(parts.to_string().as_bytes())
    }

    /// The [`fit_id`](Self::fit_id) of a result.
    pub fn fit_id_of(result: &Location) -> Result<String, Error> {
        Ok(Self::read(result)?.fit_id(&result.read(MODEL)?))
    }

    /// Whether the job wrote this file.
    pub fn lists(&self, file: &str) -> bool {
        self.files.iter().any(|own| own == file)
    }
}

impl FileRecord {
    pub(crate) fn of(file: &AnnData) -> Result<Self, IoError> {
        Ok(Self {
            path: file.path().to_string_lossy().into(),
            modality: file.modality().map(String::from),
            sha256: file.sha256()?,
        })
    }
}
