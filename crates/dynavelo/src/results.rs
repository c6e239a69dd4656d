//! Writing a result. docs/formats.md lists its files and keys.

mod annotated;
mod columns;

use burn::tensor::backend::Backend;
use dynavelo_anchors::quality::Quality;
use dynavelo_anchors::{Anchors, Transition, Verdict};
use dynavelo_backend::Compute;
use dynavelo_core::Labels;
use dynavelo_core::monitor::Monitor;
use dynavelo_core::tables::{RegulationRow, Row, TrainingRow, VarianceRow};
use dynavelo_io::preparation::{Completion, Started};
use dynavelo_io::{AnnDataWriter, IoError, Location, Outlet, Output};
use dynavelo_train::Progress;

use self::annotated::Annotated;
use self::columns::LatentTimes;
pub(crate) use self::columns::{NamedColumn, anchor_columns, timed_columns};
use crate::any_model::AnyModel;
use crate::record::{FORMAT_VERSION, MODEL, MOTIF, RNA, RUN};
use crate::settings::PredictSettings;
use crate::{Error, Loaded, RunRecord};

pub(crate) const TRAINING: &str = TrainingRow::SCHEMA.file;
pub(crate) const FORECAST: &str = "forecast.h5ad";
const FORECAST_FILES: [&str; 3] = [FORECAST, VarianceRow::SCHEMA.file, RegulationRow::SCHEMA.file];
/// Each modality's file.
const COPIES: [&str; 2] = [RNA, MOTIF];
/// The columns of all latent states in one file, at the usual sizes.
const LATENT_COLUMNS: usize = 800;

/// What to write beside a model's predictions.
#[derive(Default)]
pub(crate) struct Extras<'a> {
    /// What to judge a fit by.
    pub anchors: Option<&'a Anchors>,
    /// With an entry for each cell in use.
    pub columns: Vec<NamedColumn>,
    /// The boundaries to score.
    pub transitions: &'a [Transition],
    /// What a fit made of the RNA file, if that had no guide.
    pub completion: Option<Completion>,
}

/// A result that is being written.
pub(crate) struct Results {
    pub outlet: Outlet,
    /// Files that stay when a later run has no use for them.
    spared: Vec<&'static str>,
}

impl Results {
    pub fn open(output: &Output) -> Result<Self, Error> {
        let names = [&[MODEL, RUN, TRAINING, RNA, MOTIF][..], &FORECAST_FILES].concat();
        Ok(Self { outlet: Outlet::folder(output, RUN, &names)?, spared: Vec::new() })
    }

    /// An input may give way only to its own copy, which holds all of it. That of RNA which a fit completed may not.
    pub fn protect_inputs(&mut self, loaded: &Loaded, is_completed: bool) -> Result<(), Error> {
        for (file, own_copy) in loaded.files.iter().zip(COPIES) {
            let is_copied_whole = file.modality().is_none()
                && file.stored_at() == Some(file.path())
                && !(is_completed && own_copy == RNA);
            if is_copied_whole && self.outlet.holds(file.path(), &[own_copy]) {
                self.spare(own_copy);
            } else {
                self.outlet.protect([file.path()]);
            }
        }
        for name in COPIES.iter().take(loaded.files.len()).chain(&[MODEL]) {
            self.outlet.check_replaceable(name)?;
        }
        Ok(())
    }

    /// Refuses, before any work, a result that the disk has no room for.
    pub fn check_room(&self, loaded: &Loaded, settings: &PredictSettings) -> Result<(), Error> {
        let mut bytes = 0.0;
        for (file, modality) in loaded.files.iter().zip(loaded.data.modalities()) {
            let stem = format!("{}_", annotated::letter(modality.kind()));
            let own_layers =
                |names: Vec<String>| names.iter().filter(|name| name.contains(&stem)).count();
            let layers = settings.layer_names().map_or(4, own_layers);
            let [cells, features] = modality.matrix().values().shape();
            let stored = file.stored_at().and_then(|path| path.metadata().ok());
            bytes += stored.map_or(0.0, |file| file.len() as f64);
            bytes += 4.0 * cells as f64 * (layers * features + LATENT_COLUMNS) as f64;
        }
        self.outlet.check_room(bytes).map_err(Error::TooManyLayers)
    }

    /// Keeps a file from being removed as outdated, by this run or a later one.
    pub fn spare(&mut self, name: &'static str) {
        self.spared.push(name);
        self.outlet.adopt(name);
    }

    /// Stages the model, and copies of the inputs with its predictions. Returns the start of the record.
    pub fn add_predictions<B: Backend>(
        &mut self,
        model: &AnyModel<B>,
        loaded: &Loaded,
        settings: &PredictSettings,
        extras: Extras,
        compute: &Compute<B>,
        monitor: &dyn Monitor,
    ) -> Result<RunRecord, Error> {
        let data = &loaded.data;
        let predictions = model.predict(data, settings.sampling(), compute)?;
        self.outlet.stage(MODEL)?.write(model.to_bytes())?;
        monitor.stage("Copying the input")?;
        let latent_sizes = model.dynavelo().map_or(&[0][..], |model| model.architecture().latent());
        let mut copies = Vec::new();
        let mut completion = extras.completion;
        for (index, file) in loaded.files.iter().enumerate() {
            let place = self.outlet.stage(COPIES[index])?;
            let copy = match completion.take() {
                Some(completion) => completion.write(file, place)?,
                None => Started { writer: AnnDataWriter::copy_of(file, place)?, geometry: None },
            };
            copies.push(Annotated::new(file, copy, data, index, latent_sizes, settings)?);
        }

        let mut times = LatentTimes::default();
        for prediction in predictions {
            let prediction = prediction?;
            for copy in &mut copies {
                copy.add(&prediction)?;
            }
            times.add(&prediction.time);
            monitor.progress("Predicting", prediction.cells.end, data.cells())?;
        }

        monitor.stage("Projecting arrows")?;
        let columns = [times.into_columns(), extras.columns].concat();
        let all_alike = || Labels::new(&vec![""; data.rna().matrix().cells().len()]);
        let labels = loaded.labels.clone().unwrap_or_else(all_alike);
        let mut quality = Quality::default();
        let resting = extras.anchors.map(Anchors::resting).unwrap_or_default();
        for (mut copy, name) in copies.into_iter().zip(COPIES) {
            copy.add_columns(&columns)?;
            copy.add_arrows(labels.of_all_rows(), extras.transitions, &resting, &mut quality)?;
            for moved in copy.finish()? {
                monitor.note(format!("The input's {} is {} in {name}.", moved.from, moved.to));
            }
        }
        quality.judge_model(model.dynamics(), data)?;

        let mut run = RunRecord {
            backend: Some(B::name(&compute.device)),
            seed: settings.seed,
            label: loaded.label.clone(),
            cells: data.cells(),
            solver: model.solvers(),
            ..Default::default()
        };
        run.quality.figures = quality;
        if let Some(anchors) = extras.anchors {
            let verdict = run.verdict.insert(Verdict::new(model.dynamics(), data, anchors)?);
            monitor.note(verdict.to_string());
        }
        if let Some(model) = model.dynavelo() {
            run.settings = model.settings().clone();
            run.samples = Some(settings.samples);
        }
        Ok(run)
    }

    /// Stages each member's training curves.
    pub fn add_history<'a>(
        &mut self,
        terms: Vec<String>,
        members: impl Iterator<Item = &'a Progress>,
    ) -> Result<(), IoError> {
        let mut table = self.outlet.table(TrainingRow::SCHEMA)?.with_columns(terms);
        for (member, progress) in members.enumerate() {
            for (row, terms) in progress.rows(member) {
                table.row_with(&row, &terms)?;
            }
        }
        table.finish()
    }

    /// Completes the record, and gives every file its final name.
    pub fn commit(mut self, mut run: RunRecord, also_remove: &[&str]) -> Result<(), Error> {
        run.format_version = FORMAT_VERSION;
        run.version = env!("CARGO_PKG_VERSION").into();
        run.files = self.outlet.staged().into();
        run.kept_inputs = self.spared.iter().map(|name| name.to_string()).collect();
        self.outlet.write_json(RUN, &run)?;
        Ok(self.outlet.commit(also_remove)?)
    }
}

/// Tells where a job's files are, unless they are in memory.
pub(crate) fn note_written(output: &Output, monitor: &dyn Monitor) {
    if let Location::Path(path) = &output.location {
        monitor.note(format!("Wrote {}.", path.display()));
    }
}

/// Ends an analysis.
pub(crate) fn commit_analysis(
    outlet: Outlet,
    output: &Output,
    monitor: &dyn Monitor,
) -> Result<(), Error> {
    monitor.check()?;
    outlet.commit_with_record()?;
    note_written(output, monitor);
    Ok(())
}
