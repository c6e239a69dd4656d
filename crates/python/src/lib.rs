//! Binds the jobs for the Python package, which gives them their signatures and builds AnnData and DataFrames.

mod analyses;
mod call;
mod fits;
mod lent;
mod results;

use std::ffi::OsString;

use pyo3::prelude::*;

/// The `dynavelo` command.
#[pyfunction]
fn main(py: Python<'_>) -> PyResult<u8> {
    let words: Vec<OsString> = py.import("sys")?.getattr("argv")?.extract()?;
    Ok(py.detach(|| dynavelo_cli::main(words)))
}

/// The default settings of each job, as JSON.
#[pyfunction]
fn defaults() -> String {
    use dynavelo::settings::*;
    let by_job = serde_json::json!({
        "prepare": PrepareSettings::default(),
        "fit": FitSettings::default(),
        "predict": PredictSettings::default(),
        "forecast": ForecastSettings::default(),
        "networks": GrnSettings::default(),
        "edges": EdgesSettings::default(),
        "perturb": PerturbSettings::default(),
        "rescue": RescueSettings::default(),
        "trajectories": TrajectorySettings::default(),
        "report": ReportSettings::default(),
    });
    by_job.to_string()
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{defaults, main};
    #[pymodule_export]
    use crate::analyses::{
        compare, edges, least_action, networks, perturb, rescue, trajectories, velocities,
    };
    #[pymodule_export]
    use crate::call::DynaveloError;
    #[pymodule_export]
    use crate::fits::{fit, forecast, predict, prepare, report, run_study};
    #[pymodule_export]
    use crate::lent::modality_among;
    #[pymodule_export]
    use crate::results::{Table, read_table};
}
