//! Tests that span several crates. They share one binary, because each takes long to link.

mod analyses;
mod anchored;
mod common;
mod damage;
mod derivatives;
mod in_memory;
mod invariants;
mod oracle;
mod own_solver;
mod planted;
mod prediction;
mod shared_data;
mod simulator;
mod stored;
mod tables;
mod training;
