//! Tests that span several crates. They share one binary, because each takes long to link.

mod analyses;
mod anchored;
mod common;
mod derivatives;
mod oracle;
mod prediction;
mod shared_data;
mod simulator;
mod training;
