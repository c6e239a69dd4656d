//! A result, opened for analysis.

use std::path::Path;

use burn::tensor::backend::Backend;
use dynavelo_anchors::TimeStatus;
use dynavelo_backend::Compute;
use dynavelo_core::derivatives::Analysable;
use dynavelo_core::monitor::Monitor;
use dynavelo_core::names::Examples;
use dynavelo_core::{Annotations, Fitted};
use dynavelo_graph::{COMPONENTS, Embedding, Geometry, NEIGHBOURS, Spacing, scores_of_rows};
use dynavelo_grn::{Circuit, Evidence, Measurements, Transcripts};
use dynavelo_io::preparation::{candidate_edges, has_splicing, read_splicing, read_unsmoothed};
use dynavelo_io::{Axis, Basis, FitLink, Input, Location, read_edges, read_list};
use dynavelo_prep::Splicing;
use dynavelo_trajectory::Fates;
use dynavelo_vectorfield::AnyField;

use crate::any_model::AnyModel;
use crate::record::{MODEL, MOTIF, RNA};
use crate::settings::Opening;
use crate::{Error, Inputs, Loaded, RunRecord};

/// Every thread of an analysis has a chunk on the device, and several on the host.
const MOST_CHUNK_CELLS: usize = 512;

/// A model with its cells.
pub struct Analysis {
    /// Where the result is.
    pub location: Location,
    /// How it was made.
    pub run: RunRecord,
    /// Its files.
    pub loaded: Loaded,
    fitted: Box<Fitted<dyn Analysable>>,
    field: Option<Box<dyn AnyField>>,
    informants: Vec<Self>,
    pub(crate) opening: Opening,
    id: String,
}

impl Analysis {
    /// The file in which a result remembers its terminal types.
    pub const TERMINAL: &str = "terminal.json";

    /// Reads what `fit`, `predict` or `forecast` wrote.
    pub fn open<B: Backend>(
        result: impl Into<Location>,
        opening: &Opening,
        compute: &Compute<B>,
        monitor: &dyn Monitor,
    ) -> Result<Self, Error> {
        monitor.stage("Reading")?;
        let location = result.into();
        let run = RunRecord::read(&location)?;
        let motifs = run.lists(MOTIF).then(|| Input::within(&location, MOTIF));
        let inputs = Inputs { rna: Input::within(&location, RNA), motifs };
        let label = opening.label.as_deref().or(run.label.as_deref());
        let mut loaded = inputs.load(run.layer.as_deref(), label, monitor)?;

        let bytes = location.read(MODEL)?;
        let mut model =
            AnyModel::<B>::from_bytes(&bytes, &location.path_of(MODEL), &compute.device)?;
        model.align(&mut loaded.data)?;
        let mut field = None::<Box<dyn AnyField>>;
        match &mut model {
            AnyModel::DynaVelo(model) => {
                model.chunk_cells = compute.chunk_rows.min(MOST_CHUNK_CELLS);
                if opening.precise {
                    model.use_precise_steps();
                }
            }
            AnyModel::Dynamo(model) => field = Some(Box::new(model.clone())),
            AnyModel::Forecaster(_) => {}
        }
        let mut annotations = annotations(&loaded, &run)?;
        if let Some(tfs) = &opening.tfs {
            annotations.is_tf = Some(loaded.rna().genes().marks(&read_list(tfs)?)?);
        }
        let fitted = model.fitted(loaded.data.clone(), &annotations)?;
        let id = run.fit_id(&bytes);
        let opening = opening.clone();
        Ok(Self { location, run, loaded, fitted, field, informants: Vec::new(), opening, id })
    }

    /// With other samples of the tissue, mutants too, which then inform its circuit.
    pub fn informed_by(self, informants: Vec<Self>) -> Self {
        Self { informants, ..self }
    }

    /// Its regulatory circuit. The candidate edges are those of the table `prior`, or else any that `prepare` found in peaks.
    pub fn circuit(&self, prior: Option<&Path>, monitor: &dyn Monitor) -> Result<Circuit, Error> {
        self.circuit_with(&self.informants, prior, monitor)
    }

    pub(crate) fn circuit_with<'a>(
        &self,
        informants: impl IntoIterator<Item = &'a Self>,
        prior: Option<&Path>,
        monitor: &dyn Monitor,
    ) -> Result<Circuit, Error> {
        let prior = match prior {
            Some(table) => read_edges(&table.to_string_lossy(), self.fitted.features())?,
            None => candidate_edges(self.loaded.rna()),
        };
        monitor.stage("Observing cells")?;
        let mut evidence = Evidence::new(self.fitted(), &self.measurements()?)?;
        for other in informants {
            monitor.check()?;
            evidence.add(other.fitted(), &other.measurements()?)?;
        }
        Ok(Circuit::new(&evidence, &prior, monitor)?)
    }

    /// What its files have for a circuit, besides the model's input.
    pub fn measurements(&self) -> Result<Measurements, Error> {
        let rna = self.loaded.rna();
        let counts = has_splicing(rna).then(|| read_splicing(rna)).transpose()?;
        Ok(Measurements {
            transcripts: counts
                .map(|Splicing { spliced, unspliced }| Transcripts { spliced, unspliced }),
            unsmoothed_motifs: self.loaded.files.get(1).map(read_unsmoothed).transpose()?.flatten(),
        })
    }

    /// What the analysis crates take.
    pub fn fitted(&self) -> &Fitted<dyn Analysable> {
        &self.fitted
    }

    /// The model, if it is Dynamo's field.
    pub fn field(&self) -> Option<&dyn AnyField> {
        self.field.as_deref()
    }

    /// With these `terminal` types, which the result then remembers; or else with those that it remembers for this label.
    pub fn fates(&self, terminal: Option<&str>, monitor: &dyn Monitor) -> Result<Fates<'_>, Error> {
        let label = self.loaded.label.as_deref().unwrap_or_default();
        let known = terminal
            .is_none()
            .then(|| self.location.recall(Self::TERMINAL, label))
            .transpose()?
            .flatten();
        let fates = Fates::new(self.fitted(), terminal.or(known.as_deref()))?;
        if let Some(Err(error)) =
            terminal.map(|types| self.location.remember(Self::TERMINAL, label, types))
        {
            monitor.note(format!("Later analyses will not know the terminal states: {error}."));
        }
        if fates.names().len() > 0 {
            let source = if known.is_some() { ", as named before" } else { "" };
            monitor.note(format!(
                "The terminal states are {}{source}.",
                Examples::up_to(40, fates.names())
            ));
        }
        Ok(fates)
    }

    /// The cells in use in each picture of a modality, with any UMAP first. It makes one if there is none.
    pub(crate) fn pictures(&self, modality: usize) -> Result<Vec<Embedding>, Error> {
        let file = &self.loaded.files[modality];
        let values = &self.loaded.data.modalities()[modality];
        let mut pictures = file.pictures()?.embeddings_of(values.rows());
        if pictures.is_empty() {
            let components = || {
                scores_of_rows(values.rows().len(), COMPONENTS, |cells| values.sparse_rows(cells))
            };
            let mut geometry =
                Geometry::new(file.geometry()?, values.rows(), NEIGHBOURS, components);
            geometry.ensure_embedding(Spacing::USUAL, 0);
            pictures = geometry.embeddings;
        }
        pictures.sort_by_key(Embedding::rank);
        Ok(pictures)
    }
}

/// With the times and the batches of the fit.
fn annotations(loaded: &Loaded, run: &RunRecord) -> Result<Annotations, Error> {
    let column = |name| loaded.rna().column(Axis::Cells, name).ok();
    let times = column("latent_time")
        .map(|times| times.to_numbers().into_iter().map(|time| time as f32).collect());
    let statuses = column("latent_time_status").map(|statuses| statuses.to_text());
    let having = |status: TimeStatus| {
        Some(statuses.as_ref()?.iter().map(|own| own == status.name()).collect())
    };
    let root = run.guidance.as_ref().and_then(|guidance| guidance.root.clone());
    let batch = run.guidance.as_ref().and_then(|guidance| guidance.batch.as_deref());
    let batches = batch.map(|name| loaded.rna().labels(name)).transpose()?;
    Ok(Annotations {
        on_cycle: having(TimeStatus::Cycle),
        resting: having(TimeStatus::Resting),
        root: root.filter(|_| loaded.label == run.label),
        times,
        batches,
        ..loaded.annotations()
    })
}

/// One animal each.
pub(crate) fn animals(analyses: &[Analysis]) -> Vec<&Fitted> {
    analyses.iter().map(|analysis| analysis.fitted() as &Fitted).collect()
}

/// What a job reads, if it has these `settings` and works on `analyses`.
pub(crate) fn basis<'a>(
    analyses: impl IntoIterator<Item = &'a Analysis>,
    settings: &impl serde::Serialize,
) -> Basis {
    let mut basis = Basis::default().with_settings(settings);
    for own in analyses.into_iter().flat_map(|own| [own].into_iter().chain(&own.informants)) {
        let folder = own.location.folder().map(|folder| folder.to_string_lossy().into());
        basis.fits.push(FitLink { folder, id: own.id.clone() });
        basis.inputs.extend(own.run.files.iter().map(|name| own.location.path_of(name)));
        basis = basis.with_settings(&own.opening);
    }
    basis
}
