//! From users' files to two time points of log expression.

use std::path::Path;

use dynavelo_core::monitor::Monitor;
use dynavelo_core::names::{match_cells, match_features};
use dynavelo_core::{DataError, Kind, present};
use dynavelo_forecast::{Depth, ForecastError, Pairs, ensure_log_scale};
use dynavelo_io::{
    AnnData, Axis, Element, Input, IoError, MemoryFile, Role, read_names, read_unnamed,
};
use ndarray::Array2;

use crate::settings::ForecastSettings;
use crate::{Error, SettingsError};

const USUAL_STEPS: usize = 6;

/// Where the two time points of each cell come from.
#[derive(Clone, Debug)]
pub enum TimePoints {
    /// Two matrices. Forecasts start from the earlier.
    Matrices {
        /// The cells at the first time.
        earlier: Input,
        /// The same cells one step later.
        later: Input,
    },
    /// The layers `spliced` and `unspliced`, of which forecasts start from the first and hold for one
    /// step. Or with the setting `labelled`, that layer and the total, from which they start.
    Layers(Input),
}

/// Cells × genes, as the files have them.
struct Raw {
    genes: Vec<String>,
    earlier: Array2<f32>,
    later: Array2<f32>,
    /// The file that names the cells, and their rows in it.
    origin: Option<(AnnData, Vec<usize>)>,
}

impl TimePoints {
    /// From whichever are given: `earlier` and `later`, or else `rna`.
    pub fn new(
        earlier: Option<Input>,
        later: Option<Input>,
        rna: Option<Input>,
    ) -> Result<Self, SettingsError> {
        match (earlier, later, rna) {
            (Some(earlier), Some(later), None) => Ok(Self::Matrices { earlier, later }),
            (None, None, Some(rna)) => Ok(Self::Layers(rna)),
            _ => Err(SettingsError::NoTimePoints),
        }
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &Path> {
        let inputs = match self {
            Self::Matrices { earlier, later } => vec![earlier, later],
            Self::Layers(input) => vec![input],
        };
        inputs.into_iter().filter_map(|input| Some(input.source()?.path.as_path()))
    }

    /// How far to forecast, if the settings suit these time points.
    pub(super) fn steps(&self, settings: &ForecastSettings) -> Result<usize, SettingsError> {
        let has_layers = matches!(self, Self::Layers(_));
        let is_labelling = settings.labelled.is_some();
        let of_labelling =
            [("total", settings.total.is_some()), ("label_time", settings.label_time.is_some())];
        SettingsError::at_most_one([
            ("gene_names", settings.gene_names.is_some()),
            ("rna", has_layers),
        ])?;
        SettingsError::at_most_one([("labelled", is_labelling), ("earlier", !has_layers)])?;
        match settings.steps {
            _ if !is_labelling && let Some(given) = SettingsError::first_given(of_labelling) => {
                Err(SettingsError::Incomplete { given, missing: "labelled" })
            }
            steps if is_labelling || !has_layers => Ok(steps.unwrap_or(USUAL_STEPS)),
            None | Some(1) => Ok(1),
            Some(steps) => Err(SettingsError::SplicingSteps { steps }),
        }
    }

    /// The pairs to train on, and the state that forecasts start from.
    pub(super) fn read(
        &self,
        settings: &ForecastSettings,
        scratch: &Path,
        monitor: &dyn Monitor,
    ) -> Result<(Pairs, AnnData), Error> {
        monitor.stage("Reading")?;
        let Raw { genes, mut earlier, mut later, origin } = self.read_raw(settings, scratch)?;
        let is_labelling = settings.labelled.is_some();
        let depth = if is_labelling { Depth::OfLater } else { Depth::Own };
        if ensure_log_scale(&mut earlier, &mut later, depth) {
            monitor.note("The values are counts, so their logarithm is taken.");
        }
        let (cells, all) = earlier.dim();
        let mut pairs = Pairs::new(genes, earlier, later)?
            .filtered(settings.most_zeros, settings.most_variable)?;
        if let Some((file, _)) = origin.as_ref().filter(|_| is_labelling) {
            let times = match &settings.label_time {
                Some(name) => {
                    file.cell_column(name)?.to_times().map_err(|_| ForecastError::LabellingTime)?
                }
                None => vec![1.0; cells],
            };
            pairs =
                pairs.from_labelling(&Vec::from_iter(times.into_iter().map(|time| time as f32)))?;
        }
        monitor
            .note(format!("Read {cells} cells, and kept {} of {all} genes.", pairs.genes().len()));
        let [earlier, later] = pairs.matrices();
        let start = start_file(if is_labelling { later } else { earlier }, pairs.genes(), origin)?;
        Ok((pairs, start))
    }

    fn read_raw(&self, settings: &ForecastSettings, scratch: &Path) -> Result<Raw, Error> {
        match self {
            Self::Matrices { .. }
                if let Some(names) = &settings.gene_names
                    && let [earlier, later] = Vec::from_iter(self.paths())[..] =>
            {
                unnamed(earlier, later, names)
            }
            Self::Matrices { earlier, later } => {
                let earlier = earlier.open(Role::Rna, scratch).map_err(Error::NoNames)?;
                let later = later.open_beside(Role::Rna, earlier.names(Axis::Cells), scratch)?;
                matched(earlier, &later)
            }
            Self::Layers(input) => {
                let file = input.open(Role::Rna, scratch)?;
                let (earlier, later) = match &settings.labelled {
                    Some(labelled) => {
                        (dense(&file, Some(labelled))?, dense(&file, settings.total.as_deref())?)
                    }
                    None => {
                        let counts = dynavelo_io::preparation::read_splicing(&file)?;
                        let dense = |counts| dynavelo_core::Matrix::Sparse(counts).to_dense();
                        (dense(counts.spliced), dense(counts.unspliced))
                    }
                };
                let rows = (0..earlier.nrows()).collect();
                Ok(Raw {
                    genes: file.genes().unique_names(),
                    earlier,
                    later,
                    origin: Some((file, rows)),
                })
            }
        }
    }
}

fn dense(file: &AnnData, layer: Option<&str>) -> Result<Array2<f32>, IoError> {
    Ok(file.matrix(layer)?.values().to_dense())
}

fn matched(first: AnnData, second: &AnnData) -> Result<Raw, Error> {
    let (own, other): (Vec<usize>, Vec<usize>) =
        match_cells(first.names(Axis::Cells), second.names(Axis::Cells))?.into_iter().unzip();
    if first.shape() != second.shape() {
        return Err(ForecastError::Shapes(first.shape(), second.shape()).into());
    }
    let columns =
        match_features(Kind::Rna, first.names(Axis::Features), second.names(Axis::Features))?;
    Ok(Raw {
        genes: first.genes().unique_names(),
        earlier: dense(&first, None)?.select(ndarray::Axis(0), &own),
        later: dense(second, None)?
            .select(ndarray::Axis(0), &other)
            .select(ndarray::Axis(1), &columns),
        origin: Some((first, own)),
    })
}

/// The genes are the rows, as RNAForecaster has them, unless only the columns are as many as the names.
fn unnamed(earlier: &Path, later: &Path, names: &Path) -> Result<Raw, Error> {
    let genes = read_names(names)?;
    let mut earlier = read_unnamed(earlier)?;
    let mut later = read_unnamed(later)?;
    if earlier.dim() != later.dim() {
        return Err(ForecastError::Shapes(earlier.dim().into(), later.dim().into()).into());
    }
    if earlier.nrows() == genes.len() || earlier.ncols() != genes.len() {
        earlier = earlier.reversed_axes();
        later = later.reversed_axes();
    }
    DataError::check_length("the list of genes", genes.len(), earlier.ncols())?;
    Ok(Raw { genes, earlier, later, origin: None })
}

/// With the annotations and the pictures of the input.
fn start_file(
    state: &Array2<f32>,
    genes: &[String],
    origin: Option<(AnnData, Vec<usize>)>,
) -> Result<AnnData, IoError> {
    let cells = match &origin {
        Some((file, rows)) => {
            rows.iter().map(|row| file.names(Axis::Cells)[*row].clone()).collect()
        }
        None => (1..=state.nrows()).map(|cell| format!("cell{cell}")).collect(),
    };
    let mut start = MemoryFile::new(cells, genes.into());
    start.add("X", Element::Matrix(state.as_standard_layout().into_owned().into()));
    let Some((file, rows)) = origin else {
        return Ok(AnnData::in_memory("the earlier matrix", start));
    };
    for name in file.columns(Axis::Cells) {
        let column = file.column(Axis::Cells, &name)?.select(&present(rows.iter().copied()));
        start.add(&format!("obs/{name}"), Element::Column(column));
    }
    for picture in file.pictures()?.embeddings_of(&rows) {
        start.add(&format!("obsm/X_{}", picture.name), Element::Matrix(picture.places.into()));
    }
    Ok(AnnData::in_memory(file.path(), start))
}
