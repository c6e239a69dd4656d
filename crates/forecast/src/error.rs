/// Why a forecaster could not be trained, loaded or applied.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum ForecastError {
    #[error(transparent)]
    Data(#[from] dynavelo_core::DataError),
    #[error(transparent)]
    Compute(#[from] dynavelo_backend::ComputeError),
    #[error(transparent)]
    Train(#[from] dynavelo_train::TrainError),
    #[error(transparent)]
    Checkpoint(#[from] dynavelo_train::CheckpointError),
    #[error("the two matrices must have the same cells and genes, but are {} × {} and {} × {}", .0[0], .0[1], .1[0], .1[1])]
    Shapes([usize; 2], [usize; 2]),
    #[error(
        "expression must be finite and not negative, but {0} is not; give counts, or log-normalised values from before scaling"
    )]
    Values(String),
    #[error("every labelling time must be a positive number")]
    LabellingTime,
    #[error(
        "the labelled counts of {gene} rise with its total at a slope of {slope:.2}, so none of its older RNA is left to tell its earlier state; leave such genes out, and check that the total includes the labelled counts"
    )]
    Slope { gene: String, slope: f32 },
    #[error("a forecast has from 1 to 1,000 steps, and not {steps}")]
    Steps { steps: usize },
    #[error("a clamped level is a log expression, from 0 to 100, and not {level}")]
    ClampLevel { level: f32 },
    #[error("no gene passes the filters; allow more zeros, or less variance")]
    NoGenes,
    #[error(
        "the forecast blows up in step {0}; train for more epochs, or with the stability check"
    )]
    BlowUp(usize),
    #[error(
        "none of {0} networks stayed below twice the highest expression for 50 steps; train for more epochs or at a lower rate, or turn the stability check off"
    )]
    Unstable(usize),
    #[error(transparent)]
    Cancelled(#[from] dynavelo_core::monitor::Cancelled),
}
