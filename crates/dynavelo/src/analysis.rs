//! A result folder, opened for analysis.

use std::path::{Path, PathBuf};

use burn::tensor::backend::Backend;
use dynavelo_backend::Compute;
use dynavelo_core::derivatives::Analysable;
use dynavelo_core::{Annotations, Features, Fitted, Groups};
use dynavelo_graph::{Spacing, scores_of_rows};
use dynavelo_io::Axis;

use serde_json::Value;

use crate::any_model::AnyModel;
use crate::dynamo::Field;
use crate::geometry::{COMPONENTS, Geometry, NEIGHBOURS};
use crate::results::{DATA, FORMAT_VERSION, MODEL, RUN};
use crate::{Error, Inputs, Loaded, Monitor};

/// How to open a result folder.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Opening {
    /// The column of cell types, in place of the one that the fit had.
    pub label: Option<String>,
    /// Whether edits and derivatives take the solver steps of the best estimates, which is slower.
    pub precise: bool,
}

/// Every thread of an analysis has a chunk on the device, and several on the host.
const MOST_CHUNK_CELLS: usize = 512;

/// A model with its cells.
pub struct Analysis {
    /// The result folder.
    pub folder: PathBuf,
    /// Its `run.json`.
    pub run: Value,
    /// Its cells.
    pub loaded: Loaded,
    /// Its model, of whatever kind.
    pub fitted: Box<Fitted<dyn Analysable>>,
    /// The model's features.
    pub features: Features,
    /// The type of each cell in use.
    pub groups: Groups,
    pub(crate) dynamo: Option<Box<dyn Field>>,
}

impl Analysis {
    /// Reads a folder that `fit`, `predict` or `forecast` wrote.
    pub fn open<B: Backend>(
        folder: &Path,
        opening: &Opening,
        compute: &Compute<B>,
        monitor: &Monitor,
    ) -> Result<Self, Error> {
        let run = read_run(folder)?;
        let text = |key: &str| run[key].as_str().map(String::from);
        let has_motifs =
            run["files"].as_array().is_some_and(|files| files.contains(&DATA[1].into()));
        let inputs = Inputs {
            rna: (&folder.join(DATA[0])).into(),
            motifs: has_motifs.then(|| (&folder.join(DATA[1])).into()),
            layer: text("layer"),
            label: opening.label.clone().or(text("label")),
        };
        let mut loaded = inputs.load(monitor)?;
        let mut model = AnyModel::<B>::load(&folder.join(MODEL), &compute.device)?;
        model.align(&mut loaded.data)?;
        let mut dynamo = None::<Box<dyn Field>>;
        match &mut model {
            AnyModel::DynaVelo(model) => {
                model.chunk_cells = compute.chunk_rows.min(MOST_CHUNK_CELLS);
                if opening.precise {
                    model.use_precise_steps();
                }
            }
            AnyModel::Dynamo(model) => dynamo = Some(Box::new(model.clone())),
            AnyModel::Forecaster(_) => {}
        }
        let fitted = model.fitted(loaded.data.clone(), &annotations(&loaded))?;
        Ok(Self {
            folder: folder.into(),
            run,
            dynamo,
            features: fitted.features().clone(),
            groups: fitted.groups().clone(),
            fitted,
            loaded,
        })
    }

    /// What the analysis crates take.
    pub fn fitted(&self) -> &Fitted<dyn Analysable> {
        &self.fitted
    }

    /// Each cell's latent time.
    pub fn times(&self) -> Result<Vec<f32>, Error> {
        let all = self.loaded.files[0].column(Axis::Cells, "latent_time")?.to_numbers();
        Ok(self.loaded.data.rna().rows().iter().map(|row| all[*row] as f32).collect())
    }

    /// Whether most cells of these types lie on a cycle.
    pub(crate) fn is_cycling(&self, groups: &[usize]) -> bool {
        let statuses = self.loaded.files[0]
            .column(Axis::Cells, "latent_time_status")
            .map(|column| column.to_text())
            .unwrap_or_default();
        let cycles = |cell: usize| {
            f32::from(
                statuses
                    .get(self.loaded.data.rna().rows()[cell])
                    .is_some_and(|status| status == "cycle"),
            )
        };
        dynavelo_core::stats::mean(self.cells_of(groups).into_iter().map(cycles)) > 0.5
    }

    /// The batches that the fit was told of.
    pub(crate) fn batches(&self) -> Result<Option<Groups>, Error> {
        let column = self.run["guidance"]["batch"].as_str();
        column
            .map(|name| Ok(self.loaded.data.groups_in_use(&self.loaded.files[0].labels(name)?)?))
            .transpose()
    }

    /// A modality's neighbours among the cells in use, and its embeddings with the UMAP first.
    pub(crate) fn geometry(&self, modality: usize) -> Result<Geometry, Error> {
        let values = &self.loaded.data.modalities()[modality];
        let mut geometry =
            Geometry::of(&self.loaded.files[modality], values.rows(), NEIGHBOURS, || {
                scores_of_rows(values.rows().len(), COMPONENTS, |cells| values.sparse_rows(cells))
            })?;
        geometry.ensure_embedding(Spacing::USUAL, 0);
        geometry.embeddings.sort_by_key(|(name, _)| !name.starts_with("umap"));
        Ok(geometry)
    }

    pub(crate) fn cell_names(&self) -> Vec<String> {
        (0..self.loaded.data.cells()).map(|cell| self.loaded.data.cell_name(cell).into()).collect()
    }
}

pub(crate) fn read_run(folder: &Path) -> Result<Value, Error> {
    let refuse = |reason: String| Error::NotAResult { folder: folder.into(), reason };
    let bytes =
        std::fs::read(folder.join(RUN)).map_err(|error| refuse(format!("{RUN}: {error}")))?;
    let run: Value =
        serde_json::from_slice(&bytes).map_err(|error| refuse(format!("{RUN}: {error}")))?;
    match run["format_version"].as_u64() {
        Some(version) if version <= FORMAT_VERSION.into() => Ok(run),
        _ => Err(refuse(format!(
            "its format version is {}, and this release reads up to {FORMAT_VERSION}",
            run["format_version"]
        ))),
    }
}

pub(crate) fn annotations(loaded: &Loaded) -> Annotations {
    let rna = &loaded.files[0];
    let marks = rna.column(Axis::Features, "is_tf").ok();
    let tfs = loaded.files.get(1).and_then(|file| file.column(Axis::Features, "TF").ok());
    Annotations {
        labels: loaded.labels.as_ref().map(|(_, labels)| labels.clone()),
        genes: Some(rna.genes()),
        is_tf: marks.map(|marks| marks.to_numbers().iter().map(|mark| *mark > 0.0).collect()),
        motif_tfs: tfs.map(|tfs| tfs.to_text()),
        ..Default::default()
    }
}
