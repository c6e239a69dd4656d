//! Cell dynamics from single-cell multiome data.
//!
//! This crate runs whole jobs: it opens their inputs, calls the libraries that it re-exports, and
//! writes what they return. Each job takes its [settings], and an [`Output`] that is a folder or a
//! [shelf](io::Shelf) in memory.
//!
//! ```no_run
//! use dynavelo::backend::Compute;
//! use dynavelo::core::monitor::Silent;
//! use dynavelo::settings::FitSettings;
//! use dynavelo::{Inputs, fit};
//!
//! let inputs = Inputs { rna: "rna.h5ad".into(), motifs: Some("motif.h5ad".into()) };
//! let settings = FitSettings { root: Some("Stem".into()), ..Default::default() };
//! let compute = Compute::for_default_backend(None)?;
//! fit(&inputs, &settings, &"out".into(), &compute, &Silent)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod analyses;
mod analysis;
mod any_model;
mod error;
mod fit;
mod forecasting;
mod guidance;
mod predict;
mod prepare;
mod record;
mod reporting;
mod results;
pub mod settings;
mod simulate;

pub use analyses::*;
pub use analysis::Analysis;
pub use dynavelo_anchors as anchors;
pub use dynavelo_anchors::quality;
pub use dynavelo_backend as backend;
pub use dynavelo_core as core;
pub use dynavelo_forecast as forecast;
pub use dynavelo_graph as graph;
pub use dynavelo_grn as grn;
pub use dynavelo_io as io;
pub use dynavelo_io::{Inputs, Loaded, Output, SampleFiles};
pub use dynavelo_model as model;
pub use dynavelo_ode as ode;
pub use dynavelo_perturb as perturb;
pub use dynavelo_prep as prep;
pub use dynavelo_report as report;
pub use dynavelo_sim as sim;
pub use dynavelo_train as train;
pub use dynavelo_trajectory as trajectory;
pub use dynavelo_vectorfield as vectorfield;
pub use error::{Error, SettingsError};
pub use fit::fit;
pub use forecasting::{TimePoints, forecast};
pub use guidance::Guidance;
pub use predict::predict;
pub use prepare::{Samples, prepare};
pub use record::{FileRecord, RunQuality, RunRecord, Solvers};
pub use reporting::report;
pub use simulate::{model_input, simulate};
