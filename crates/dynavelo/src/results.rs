//! The result folder. docs/formats.md lists its files and keys.

use std::path::PathBuf;

use burn::tensor::backend::Backend;
use dynavelo_anchors::Transition;
use dynavelo_backend::Compute;
use dynavelo_io::{Column, OutputFolder};
use dynavelo_model::{Model, Sampling};
use serde_json::{Value, json};

use crate::annotated::Annotated;
use crate::any_model::AnyModel;
use crate::quality::{Quality, genes_switched_off, member_agreement};
use crate::{Error, Loaded, Monitor};

pub(crate) const MODEL: &str = "model.safetensors";
pub(crate) const DATA: [&str; 2] = ["rna.h5ad", "motif.h5ad"];
pub(crate) const TRAINING: &str = "training.csv";
pub(crate) const FORECASTS: [&str; 3] = ["forecast.h5ad", "variable_genes.csv", "regulation.csv"];
/// The columns of all latent states in one file, at the usual sizes.
const LATENT_COLUMNS: f64 = 800.0;
pub(crate) const RUN: &str = "run.json";
pub(crate) const FORMAT_VERSION: u32 = 1;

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

/// Where a job writes a table. Further files go beside it, with its name before their endings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TableOutput {
    /// The CSV file.
    pub file: PathBuf,
    /// Whether earlier files may be replaced.
    pub force: bool,
}

impl From<PathBuf> for TableOutput {
    fn from(file: PathBuf) -> Self {
        Self { file, force: false }
    }
}

/// A table and its companions, while they are being written.
pub(crate) struct Tables {
    pub folder: OutputFolder,
    /// The table's name, then those of the companions that have not been staged.
    names: Vec<String>,
}

impl Tables {
    pub fn open(output: &TableOutput, endings: &[&str]) -> Result<Self, Error> {
        let name = output
            .file
            .file_name()
            .and_then(|name| name.to_str())
            .ok_or(Error::Settings("the output must be a file, with a name in UTF-8"))?;
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        let names: Vec<String> = [name.into()]
            .into_iter()
            .chain(endings.iter().map(|ending| format!("{stem}{ending}")))
            .collect();
        let borrowed: Vec<&str> = names.iter().map(String::as_str).collect();
        Ok(Self {
            folder: OutputFolder::open_shared(
                &output.file.with_file_name(""),
                &borrowed,
                output.force,
            )?,
            names,
        })
    }

    pub fn table(&mut self) -> PathBuf {
        self.folder.stage(&self.names[0])
    }

    pub fn companion(&mut self, ending: &str) -> PathBuf {
        let place = self.names[1..]
            .iter()
            .position(|name| name.ends_with(ending))
            .expect("named when opened");
        self.folder.stage(&self.names.remove(place + 1))
    }

    /// Companions of an earlier table go too.
    pub fn commit(self, monitor: &Monitor) -> Result<(), Error> {
        monitor.check()?;
        let table = self.folder.path_of(&self.names[0]);
        self.folder.commit(&self.names[1..].iter().map(String::as_str).collect::<Vec<_>>())?;
        monitor.note(format!("Wrote {}.", table.display()));
        Ok(())
    }
}

/// What to write beside the predictions.
pub(crate) struct Wanted<'a> {
    pub sampling: Sampling,
    pub arrows: bool,
    /// The layers to write, if not all.
    pub layers: Option<&'a [String]>,
    /// With an entry for each cell in use.
    pub columns: Vec<(&'static str, Column)>,
    /// The boundaries to score.
    pub transitions: &'a [Transition],
}

/// A result folder that is being written.
pub(crate) struct Results {
    pub folder: OutputFolder,
    files: Vec<&'static str>,
    /// Files that stay when a later run has no use for them.
    spared: Vec<&'static str>,
}

impl Results {
    pub fn open(output: &Output) -> Result<Self, Error> {
        let folder = OutputFolder::open(
            &output.folder,
            &[&[MODEL, RUN, TRAINING, DATA[0], DATA[1]][..], &FORECASTS].concat(),
            output.force,
        )?;
        Ok(Self { folder, files: Vec::new(), spared: Vec::new() })
    }

    /// An input may give way only to its own copy, which holds all of it.
    pub fn protect_inputs(&mut self, loaded: &Loaded) -> Result<(), Error> {
        for (index, file) in loaded.files.iter().enumerate() {
            let is_copied_whole = file.modality().is_none() && file.stored_at() == file.path();
            let replaced_by_others = if is_copied_whole { &DATA[1 - index..][..1] } else { &DATA };
            if self.folder.holds(file.path(), replaced_by_others) {
                return Err(Error::ReplacesInput { path: file.path().into() });
            } else if self.folder.holds(file.path(), &DATA) {
                self.spare(DATA[index]);
            }
        }
        Ok(())
    }

    /// Refuses, before any work, layers that do not exist and a result that the disk has no room for.
    pub fn check_size(&self, loaded: &Loaded, layers: Option<&[String]>) -> Result<(), Error> {
        let letters = ["x", "vx", "y", "vy"];
        let is_known = |name: &String| {
            name == "none"
                || name.split_once("_pred_").is_some_and(|(letter, part)| {
                    letters.contains(&letter) && ["mean", "std", "spread"].contains(&part)
                })
        };
        if !layers.unwrap_or_default().iter().all(is_known) {
            return Err(Error::Settings(
                "the layers are x, vx, y or vy, then _pred_mean, _pred_std or _pred_spread, such as vx_pred_mean; or none",
            ));
        }
        let size = |(file, letter): (&dynavelo_io::AnnData, &str)| {
            let count = layers.map_or(4, |names| {
                names.iter().filter(|name| name.contains(&format!("{letter}_"))).count()
            });
            let [cells, features] = [dynavelo_io::Axis::Cells, dynavelo_io::Axis::Features]
                .map(|axis| file.names(axis).len() as f64);
            std::fs::metadata(file.stored_at()).map_or(0.0, |file| file.len() as f64)
                + 4.0 * cells * (count as f64 * features + LATENT_COLUMNS)
        };
        let room = self.folder.check_room(loaded.files.iter().zip(["x", "y"]).map(size).sum());
        room.map_err(|error| Error::from(error).advised("--layers chooses fewer layers"))
    }

    /// Keeps a file from being removed as outdated, by this run or a later one.
    pub fn spare(&mut self, name: &'static str) {
        self.spared.push(name);
    }

    pub fn stage(&mut self, name: &'static str) -> PathBuf {
        self.files.push(name);
        self.folder.stage(name)
    }

    /// Stages the model, and copies of the inputs with its predictions.
    pub fn add_predictions<B: Backend>(
        &mut self,
        model: &AnyModel<B>,
        loaded: &Loaded,
        Wanted { sampling, arrows, layers, mut columns, transitions }: Wanted,
        compute: &Compute<B>,
        monitor: &Monitor,
    ) -> Result<Quality, Error> {
        let (data, latent) = (
            &loaded.data,
            model.dynavelo().map_or(&[0][..], |model| model.architecture().latent()),
        );
        let predictions = model.predict(data, sampling, compute)?;
        model.save(&self.stage(MODEL))?;
        let mut copies = Vec::new();
        monitor.stage("Copying the input")?;
        for (index, (file, modality)) in loaded.files.iter().zip(data.modalities()).enumerate() {
            let own_latent = latent[..index].iter().sum::<usize>();
            copies.push(Annotated::new(
                file,
                self.stage(DATA[index]),
                modality,
                index,
                own_latent..own_latent + latent[index],
                arrows.then_some(sampling.seed),
                layers,
            )?);
        }
        let (mut means, mut stds, mut spreads) = (Vec::new(), Vec::new(), Vec::new());
        for prediction in predictions {
            monitor.check()?;
            let prediction = prediction?;
            copies.iter_mut().try_for_each(|copy| copy.add(&prediction))?;
            means.extend(&prediction.time.mean);
            stds.extend(prediction.time.std.iter().flatten());
            spreads.extend(prediction.time.spread.iter().flatten());
            monitor.progress("Predicting", prediction.cells.end, data.cells(), String::new());
        }
        monitor.stage("Projecting arrows")?;
        let times = [
            ("latent_time", dynavelo_core::stats::scaled_ranks(&means)),
            ("latent_time_mean", means),
            ("latent_time_std", stds),
            ("latent_time_spread", spreads),
        ];
        let times = times.into_iter().filter(|(_, values)| !values.is_empty());
        columns.splice(0..0, times.map(|(name, values)| (name, Column::from(&values[..]))));
        let mut copies = copies.into_iter();
        let labels = loaded.labels.as_ref().map(|(_, labels)| labels.of_all_rows());
        let quality = copies.next().expect("there is RNA").finish(
            &columns,
            (labels, transitions),
            monitor,
        )?;
        copies.try_for_each(|copy| copy.finish(&columns, (None, &[]), monitor).map(drop))?;
        Ok(Quality {
            genes_switched_off: Some(genes_switched_off(model.dynamics(), data)?),
            member_agreement: Some(member_agreement(model.dynamics(), data)?)
                .filter(|value| value.is_finite()),
            ..quality
        })
    }

    /// Completes `run.json`, and gives every file its final name.
    pub fn commit(mut self, mut run: Value, also_remove: &[&str]) -> Result<(), Error> {
        let staying = [&self.files[..], &self.spared].concat();
        let mut outdated = stale_files(
            &self.folder,
            RUN,
            &[&[DATA[1], TRAINING][..], &FORECASTS].concat(),
            &staying,
        );
        outdated.extend(also_remove);
        run["format_version"] = json!(FORMAT_VERSION);
        run["version"] = json!(env!("CARGO_PKG_VERSION"));
        run["files"] = json!(self.files);
        run["kept_inputs"] = json!(self.spared);
        self.folder.stage_text(RUN, &format!("{run:#}\n"))?;
        Ok(self.folder.commit(&outdated)?)
    }
}

/// Each member's solver and steps; for a single model, just its own.
pub(crate) fn solvers<B: Backend>(model: &Model<B>) -> Value {
    match model.members() {
        [only] => json!(only.integrator.stored()),
        members => members.iter().map(|member| json!(member.integrator.stored())).collect(),
    }
}

/// Those of `names` that an earlier run lists in its `record`, and that this one has not `written`.
pub(crate) fn stale_files<'a>(
    folder: &OutputFolder,
    record: &str,
    names: &[&'a str],
    written: &[&str],
) -> Vec<&'a str> {
    let earlier = std::fs::read(folder.path_of(record))
        .ok()
        .and_then(|text| serde_json::from_slice::<Value>(&text).ok());
    let lists = |key: &str, name: &str| {
        earlier
            .iter()
            .filter_map(|run| run[key].as_array())
            .any(|files| files.contains(&name.into()))
    };
    let was_written = |name: &str| lists("files", name) && !lists("kept_inputs", name);
    names.iter().copied().filter(|name| was_written(name) && !written.contains(name)).collect()
}
