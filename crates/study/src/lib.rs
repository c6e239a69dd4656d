//! A whole study: it prepares all samples together, analyses each, compares each mutant genotype
//! with wild type, and writes one report. docs/study.md describes its file.
//!
//! ```no_run
//! use dynavelo_study::Study;
//! use dynavelo_study::dynavelo::backend::Compute;
//! use dynavelo_study::dynavelo::core::monitor::Silent;
//!
//! let mut study = Study::read("study.toml".as_ref())?;
//! study.fit.ensemble = 4;
//! study.run(false, &Compute::for_default_backend(None)?, &Silent)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod demo;
mod error;
mod file;
mod job;
mod plan;
mod run;
mod step;
mod study;

pub use demo::demo;
pub use dynavelo;
pub use error::StudyError;
pub use study::{OnResults, Study};
