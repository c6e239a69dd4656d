//! Each job's settings, as the command line, a study and Python all fill them.
//!
//! A field has the name of its option, with underscores for hyphens. Where a setting names genes,
//! it takes `tfs`, `all`, names with commas between them, or a file of names.

mod analyses;
mod fit;
mod forecast;
mod lenient;
mod prepare;

pub use analyses::{
    EdgesSettings, GrnMethod, GrnSettings, Opening, PerturbSettings, ReportSettings,
    RescueSettings, ResponseKind, TrajectorySettings,
};
pub use fit::{FitMethod, FitSettings, PredictSettings, Recipe};
pub use forecast::ForecastSettings;
pub use prepare::PrepareSettings;
