use std::path::PathBuf;

use dynavelo_core::DataError;
use dynavelo_core::names::Examples;
use dynavelo_io::IoError;
use dynavelo_model::ModelError;
use dynavelo_sim::SimError;

/// Why a job failed. Each message names the cause and a remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum Error {
    #[error(transparent)]
    Io(#[from] IoError),
    #[error(transparent)]
    Data(#[from] DataError),
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error(transparent)]
    Compute(#[from] dynavelo_backend::ComputeError),
    #[error(transparent)]
    Render(#[from] dynavelo_report::RenderError),
    #[error(transparent)]
    Forecast(#[from] dynavelo_forecast::ForecastError),
    #[error(transparent)]
    Field(#[from] dynavelo_vectorfield::FieldError),
    #[error(transparent)]
    Sim(#[from] SimError),
    #[error(transparent)]
    Perturb(#[from] dynavelo_perturb::PerturbError),
    #[error(transparent)]
    Trajectory(#[from] dynavelo_trajectory::TrajectoryError),
    #[error("{} is not a result folder ({reason}); name a folder that `dynavelo fit` or `dynavelo predict` wrote", folder.display())]
    NotAResult { folder: PathBuf, reason: String },
    #[error(
        "{0:?} is not an edge; write edges as \"Regulator>Target\", separated by commas, or name a table of them"
    )]
    EdgeSyntax(String),
    #[error(
        "there is no cell or cell type {name:?}; cells have names such as {cells}, and the types are {types}"
    )]
    UnknownCell { name: String, cells: Examples, types: Examples },
    #[error(transparent)]
    Anchor(#[from] dynavelo_anchors::AnchorError),
    #[error(transparent)]
    Dynamics(#[from] dynavelo_core::dynamics::DynamicsError),
    #[error(
        "the column {column} cannot be a guide, as it has labels such as {labels}; give times as numbers, or as labels that differ only in one number"
    )]
    NotTimes { column: String, labels: Examples },
    #[error(
        "the column {column} has {found} values, which leaves fewer than ten cells for each; name the column of donors or batches"
    )]
    TooManyBatches { column: String, found: usize },
    /// A library's error, with the remedy that this job offers.
    #[error("{source}. {advice}")]
    Advised { source: Box<Error>, advice: &'static str },
    #[error("{}: {source}", path.display())]
    Prep { path: PathBuf, source: dynavelo_prep::PrepError },
    #[error("{0}")]
    Settings(&'static str),

    #[error("of {} and {}, one has counts and the other is normalised; give counts for every sample, so that they get one scale", paths[0].display(), paths[1].display())]
    MixedScales { paths: [PathBuf; 2] },
    #[error(
        "the files have only {shared} {what} in common, with names such as {examples}; use the same names in all, and one set of peaks for all samples"
    )]
    FewShared { what: &'static str, shared: usize, examples: String },
    #[error("{}: the {what} has negative, NaN or infinite values; it must hold counts", path.display())]
    BadCounts { path: PathBuf, what: String },
    #[error("the peak {name:?} cannot be found in a genome; name peaks as chr1:100-600")]
    PeakName { name: String },
    #[error(
        "no motif has scores and an expressed gene; motifs are named {motifs} and genes {genes}. Pair them in a table for --motif-genes, or lower --min-tf-cells"
    )]
    NoMotifs { motifs: Examples, genes: Examples },
    #[error(
        "the model was fitted to the motif {fitted} where these data have {found}; prepare them with --motif-genes and the motifs.csv of the training data"
    )]
    OtherMotif { fitted: String, found: String },
    #[error("{} holds an unfinished fit; go on with --resume, or start again with --force", folder.display())]
    Unfinished { folder: PathBuf },
    #[error("the result would replace its own input {}; choose another output folder", path.display())]
    ReplacesInput { path: PathBuf },
    #[error("interrupted{}", checkpoint.as_ref().map(|path| format!("; the best model so far is in {}, and --resume goes on from there", path.display())).unwrap_or_default())]
    Interrupted { checkpoint: Option<PathBuf> },
}

impl Error {
    pub(crate) fn advised(self, advice: &'static str) -> Self {
        Self::Advised { source: Box::new(self), advice }
    }
}
