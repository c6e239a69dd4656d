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
mod profile;
mod rescue;
mod screen;
pub mod t_test;

pub use agreement::{Agreement, Calls, SIGNIFICANCE};
pub use differences::{Difference, differences};
pub use dynavelo_core as core;
pub use dynavelo_grn as grn;
pub use edit::{Edit, Level, Levels, Perturbation, moved_features};
pub use profile::{GroupProfile, LeftOut, Profile};
pub use rescue::{Animal, Rescue, rank_rescues};
pub use screen::{Draws, Effects, Screen};

/// Why a perturbation or a comparison cannot be made.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum PerturbError {
    #[error("the {what} must be between 0 and 1, but is {value}")]
    OutOfRange { what: &'static str, value: f32 },
    #[error("a value to set must lie within ±10,000, but is {0}")]
    TooLarge(f32),
    #[error(
        "the samples have no gene in common; prepare them together, or with the same gene names"
    )]
    NoSharedGenes,
    #[error("each side of a comparison needs at least one sample of two or more cells")]
    NoSample,
}
