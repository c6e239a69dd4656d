//! In-silico perturbation (equations 17 to 20), differences between samples, and rescue targets.
//!
//! | To | Use |
//! |---|---|
//! | Say what to change | [`Levels::perturbation`] |
//! | See what a model makes of it | [`Screen`] |
//! | Test differences between samples | [`Profile`], [`differences`] |
//! | Rank knock-outs that would rescue a mutant | [`rank_rescues`] |
//! | Get the paper's statistics | [`t_test`], [`Agreement`] |
//!
//! docs/perturb.md has the methods.

mod agreement;
mod differences;
mod edit;
mod error;
mod profile;
mod rescue;
mod screen;
pub mod t_test;

pub use agreement::{Agreement, Calls, SIGNIFICANCE};
pub use differences::{Difference, differences};
pub use dynavelo_core as core;
pub use dynavelo_grn as grn;
pub use edit::{Edit, Level, Levels, Perturbation, moved_features};
pub use error::PerturbError;
pub use profile::{GroupProfile, LeftOut, Profile};
pub use rescue::{Animal, Rescue, rank_rescues};
pub use screen::{Draws, Effects, Screen};
