//! Scores of fits against known truth. docs/accuracy.md defines them.
#![allow(missing_docs, reason = "an unpublished benchmark")]

pub mod boosting;
pub mod cases;
pub mod edges;
pub mod predictors;
pub mod roll_outs;
pub mod velocities;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Named figures.
pub type Scores = Vec<(&'static str, f32)>;
