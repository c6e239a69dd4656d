mod advice;
mod settings;

use std::path::PathBuf;

use dynavelo_core::names::Examples;
use dynavelo_io::IoError;

pub use self::settings::SettingsError;

/// Why a job failed. Each message names the cause; [`explained`](Self::explained) adds the settings that are a remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum Error {
    #[error(transparent)]
    Settings(#[from] SettingsError),
    #[error(transparent)]
    Io(#[from] IoError),
    #[error(transparent)]
    Data(#[from] dynavelo_core::DataError),
    #[error(transparent)]
    Dynamics(#[from] dynavelo_core::dynamics::DynamicsError),
    #[error(transparent)]
    Footprint(#[from] dynavelo_core::FootprintError),
    #[error(transparent)]
    Cancelled(#[from] dynavelo_core::monitor::Cancelled),
    #[error(transparent)]
    Prep(#[from] dynavelo_prep::PrepError),
    #[error(transparent)]
    Anchor(#[from] dynavelo_anchors::AnchorError),
    #[error(transparent)]
    Compute(#[from] dynavelo_backend::ComputeError),
    #[error(transparent)]
    Model(#[from] dynavelo_model::ModelError),
    #[error(transparent)]
    Forecast(#[from] dynavelo_forecast::ForecastError),
    #[error(transparent)]
    Field(#[from] dynavelo_vectorfield::FieldError),
    #[error(transparent)]
    Grn(#[from] dynavelo_grn::GrnError),
    #[error(transparent)]
    Perturb(#[from] dynavelo_perturb::PerturbError),
    #[error(transparent)]
    Trajectory(#[from] dynavelo_trajectory::TrajectoryError),
    #[error(transparent)]
    Sim(#[from] dynavelo_sim::SimError),
    #[error(transparent)]
    Render(#[from] dynavelo_report::RenderError),
    #[error(transparent)]
    Table(#[from] dynavelo_report::ReadError),
    /// There is neither a layer nor a column of the guide's name.
    #[error(transparent)]
    NoGuide(IoError),
    /// The earlier matrix of a forecast cannot be read with names.
    #[error(transparent)]
    NoNames(IoError),
    /// The disk has no room for a fit's layers.
    #[error(transparent)]
    TooManyLayers(IoError),
    /// The checkpoints of an ensemble's members do not belong together.
    #[error(transparent)]
    Members(dynavelo_model::ModelError),
    #[error("{} is not a result folder ({reason}); name a folder that a fit or a prediction wrote", folder.display())]
    NotAResult { folder: PathBuf, reason: String },
    #[error("{what} needs the result of a fit with Dynamo's field")]
    NeedsField { what: &'static str },
    #[error(
        "the column {column} cannot be a guide, as it has labels such as {labels}; give times as numbers, or as labels that differ only in one number"
    )]
    NotTimes { column: String, labels: Examples },
    #[error(
        "the column {column} has {found} values, which leaves fewer than ten cells for each; name the column of donors or batches"
    )]
    TooManyBatches { column: String, found: usize },
    #[error("the model was fitted to the motif {fitted} where these data have {found}")]
    OtherMotif { fitted: String, found: String },
    #[error("{} holds an unfinished fit", folder.display())]
    Unfinished { folder: PathBuf },
    #[error("interrupted; the best model so far is in {}", checkpoint.display())]
    Interrupted { checkpoint: PathBuf },
}

impl Error {
    /// Whether the monitor asked the job to stop.
    pub fn is_cancelled(&self) -> bool {
        use dynavelo_perturb::PerturbError;
        use dynavelo_trajectory::TrajectoryError;
        matches!(
            self,
            Self::Cancelled(_)
                | Self::Interrupted { .. }
                | Self::Prep(dynavelo_prep::PrepError::Cancelled(_))
                | Self::Forecast(dynavelo_forecast::ForecastError::Cancelled(_))
                | Self::Grn(dynavelo_grn::GrnError::Cancelled(_))
                | Self::Trajectory(TrajectoryError::Cancelled(_))
                | Self::Perturb(
                    PerturbError::Cancelled(_)
                        | PerturbError::Grn(dynavelo_grn::GrnError::Cancelled(_))
                        | PerturbError::Trajectory(TrajectoryError::Cancelled(_))
                )
        )
    }

    /// The message and any advice, in which `spell` writes the name of each setting as an interface has it.
    pub fn explained(&self, spell: impl Fn(&str) -> String) -> String {
        match self.advice() {
            Some(advice) => format!("{self}. {}", advice.spelt(spell)),
            None => self.to_string(),
        }
    }
}
