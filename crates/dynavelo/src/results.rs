//! The result folder. docs/formats.md lists its files and keys.

use std::path::PathBuf;

use burn::tensor::backend::Backend;
use dynavelo_backend::Compute;
use dynavelo_io::OutputFolder;
use dynavelo_model::{Model, Sampling, latent_time};
use serde_json::{Value, json};

use crate::annotated::Annotated;
use crate::{Error, Loaded, Monitor};

pub(crate) const MODEL: &str = "model.safetensors";
pub(crate) const DATA: [&str; 2] = ["rna.h5ad", "motif.h5ad"];
pub(crate) const TRAINING: &str = "training.csv";
pub(crate) const RUN: &str = "run.json";
const FORMAT_VERSION: u32 = 1;

/// Where a job writes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    /// The folder. It is made if need be.
    pub folder: PathBuf,
    /// Whether files of an earlier result may be replaced.
    pub force: bool,
}

impl From<PathBuf> for Output {
    fn from(folder: PathBuf) -> Self {
        Self { folder, force: false }
    }
}

/// A result folder that is being written.
pub(crate) struct Results {
    pub folder: OutputFolder,
    files: Vec<&'static str>,
}

impl Results {
    pub fn open(output: &Output) -> Result<Self, Error> {
        let folder = OutputFolder::open(
            &output.folder,
            &[MODEL, RUN, TRAINING, DATA[0], DATA[1]],
            output.force,
        )?;
        Ok(Self { folder, files: Vec::new() })
    }

    /// An input may give way only to its own copy, which holds all of it.
    pub fn check_spares(&self, loaded: &Loaded) -> Result<(), Error> {
        for (index, file) in loaded.files.iter().enumerate() {
            let is_input = |name| {
                self.folder.path_of(name).canonicalize().ok() == file.path().canonicalize().ok()
            };
            if is_input(DATA[1 - index]) || (is_input(DATA[index]) && file.modality().is_some()) {
                return Err(Error::ReplacesInput { path: file.path().into() });
            }
        }
        Ok(())
    }

    pub fn stage(&mut self, name: &'static str) -> PathBuf {
        self.files.push(name);
        self.folder.stage(name)
    }

    /// Stages the model, and copies of the inputs with its predictions.
    pub fn add_predictions<B: Backend>(
        &mut self,
        model: &Model<B>,
        loaded: &Loaded,
        sampling: Sampling,
        compute: &Compute<B>,
        monitor: &Monitor,
    ) -> Result<(), Error> {
        let (data, latent) = (&loaded.data, model.network.architecture().latent());
        let predictions = model.predict(data, sampling, compute)?;
        model.save(&self.stage(MODEL))?;
        let mut copies = Vec::new();
        for (index, (file, modality)) in loaded.files.iter().zip(data.modalities()).enumerate() {
            let own_latent = latent[..index].iter().sum::<usize>();
            copies.push(Annotated::new(
                file,
                self.stage(DATA[index]),
                modality,
                index,
                own_latent..own_latent + latent[index],
            )?);
        }
        let (mut means, mut spreads) = (Vec::new(), Vec::new());
        for prediction in predictions {
            monitor.check()?;
            let prediction = prediction?;
            copies.iter_mut().try_for_each(|copy| copy.add(&prediction))?;
            means.extend(&prediction.time.mean);
            spreads.extend(prediction.time.std.iter().flatten());
            monitor.progress("Predicting", prediction.cells.end, data.cells(), String::new());
        }
        let times = [
            ("latent_time", latent_time(&means)),
            ("latent_time_mean", means),
            ("latent_time_std", spreads),
        ];
        copies.into_iter().try_for_each(|copy| copy.finish(&times, monitor))
    }

    /// Completes `run.json`, and gives every file its final name.
    pub fn commit(mut self, mut run: Value, also_remove: &[&str]) -> Result<(), Error> {
        let earlier = std::fs::read(self.folder.path_of(RUN))
            .ok()
            .and_then(|text| serde_json::from_slice::<Value>(&text).ok());
        let was_result = |name: &str| {
            earlier
                .iter()
                .filter_map(|run| run["files"].as_array())
                .any(|files| files.contains(&name.into()))
        };
        let stale = [DATA[1], TRAINING]
            .into_iter()
            .filter(|name| was_result(name) && !self.files.contains(name));
        let outdated: Vec<&str> = stale.chain(also_remove.iter().copied()).collect();
        run["format_version"] = json!(FORMAT_VERSION);
        run["version"] = json!(env!("CARGO_PKG_VERSION"));
        run["files"] = json!(self.files);
        self.folder.stage_text(RUN, &format!("{run:#}\n"))?;
        Ok(self.folder.commit(&outdated)?)
    }
}
