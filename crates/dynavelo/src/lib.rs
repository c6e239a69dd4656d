//! Cell dynamics from single-cell multiome data.
//!
//! This crate runs whole jobs, from input files to a result folder, and re-exports the libraries
//! that do the parts. Each of them can also be used alone.
//!
//! ```no_run
//! use dynavelo::backend::Compute;
//! use dynavelo::{FitJob, Monitor, fit};
//!
//! let mut job = FitJob::new("rna.h5ad", "out");
//! job.inputs.motifs = Some("motif.h5ad".into());
//! let compute = Compute::for_default_backend(None)?;
//! fit(&job, &compute, &Monitor::default())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod analyses;
mod analysis;
mod annotated;
mod any_model;
mod dynamo;
mod error;
mod fit;
mod forecasting;
mod geometry;
mod guidance;
mod inputs;
mod monitor;
mod predict;
mod prepare;
pub mod quality;
mod reporting;
mod results;
mod selection;
mod simulate;

pub use analyses::*;
pub use analysis::{Analysis, Opening};
pub use dynamo::fit_dynamo;
pub use dynavelo_anchors as anchors;
pub use dynavelo_backend as backend;
pub use dynavelo_core as core;
pub use dynavelo_forecast as forecast;
pub use dynavelo_graph as graph;
pub use dynavelo_grn as grn;
pub use dynavelo_io as io;
pub use dynavelo_model as model;
pub use dynavelo_ode as ode;
pub use dynavelo_perturb as perturb;
pub use dynavelo_prep as prep;
pub use dynavelo_report as report;
pub use dynavelo_sim as sim;
pub use dynavelo_train as train;
pub use dynavelo_trajectory as trajectory;
pub use dynavelo_vectorfield as vectorfield;
pub use error::Error;
pub use fit::{FitJob, Recipe, fit};
pub use forecasting::{ForecastJob, TimePoints, forecast};
pub use guidance::Guidance;
pub use inputs::{Inputs, Loaded};
pub use monitor::{Event, Monitor};
pub use predict::{PredictJob, predict};
pub use prepare::{MotifSettings, PrepareJob, PrepareSettings, SampleFiles, prepare};
pub use reporting::{ReportJob, report};
pub use results::{Output, TableOutput};
pub use simulate::{model_input, simulate};
