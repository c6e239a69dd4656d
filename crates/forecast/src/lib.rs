//! RNAForecaster (Erbe et al. 2023): a neural ODE in gene space, trained on two time points of the same cells.
//!
//! [`Pairs`] holds those, [`Forecaster::train`] fits an ensemble, and [`Forecaster::forecast`]
//! applies it step by step. [`Forecasts`] does that for all cells, with and without knock-outs. A forecaster has the traits of [`dynavelo_core::dynamics`] too.
//! docs/forecast.md has the methods.

mod dynamics;
mod error;
mod forecaster;
mod forecasts;
mod log_scale;
mod network;
mod pairs;
mod training;

pub use dynavelo_backend as backend;
pub use dynavelo_core as core;
pub use dynavelo_ode as ode;
pub use dynavelo_perturb as perturb;
pub use dynavelo_train as train;
pub use error::ForecastError;
pub use forecaster::{Clamp, Forecaster, KIND};
pub use forecasts::{Course, Forecasts};
pub use log_scale::{Depth, ensure_log_scale};
pub use pairs::Pairs;
pub use training::ForecastSettings;
