//! In-silico perturbation (equations 17 to 20), differences between samples, and rescue targets.
//!
//! | To | Use |
//! |---|---|
//! | See what knock-outs and other edits do | [`outcomes`], or [`Experiment`] for a screen too large to hold |
//! | Predict one through a circuit of your own, and rank lineages | [`Replay`], [`LineageTable`] |
//! | See one of them cell by cell, as arrows and shifts in fate | [`CellShifts`] |
//! | Check it against real animals | [`Observed`] |
//! | Test differences between samples | [`compare`] |
//! | Rank knock-outs that would rescue a mutant | [`rescue()`], and [`true_rescue_rates`] after the cross |
//! | Follow chosen edges, or score a network by knock-outs | [`CellEdges`], [`ModelKnockouts`] |
//! | Apply edits of your own | [`Levels`], [`Screen`] |
//!
//! docs/perturb.md has the methods.

mod agreement;
mod comparison;
mod differences;
mod edges;
mod edit;
mod error;
mod experiment;
mod gap;
mod knockouts;
mod lineages;
mod observed;
mod outcome;
mod profile;
mod replay;
mod rescue;
mod screen;
mod settings;
mod shifts;
mod speeds;
pub mod t_test;

pub use agreement::{Agreement, Calls, SIGNIFICANCE};
pub use comparison::{Comparison, GroupComparison, compare};
pub use differences::Difference;
pub use dynavelo_core as core;
pub use dynavelo_grn as grn;
pub use dynavelo_trajectory as trajectory;
pub use edges::CellEdges;
pub use edit::{Edit, Level, Levels, Perturbation, moved_features};
pub use error::PerturbError;
pub use experiment::{Experiment, outcomes};
pub use knockouts::ModelKnockouts;
pub use lineages::{LineageTable, rank_lineages};
pub use observed::Observed;
pub use outcome::{CALLED, GroupOutcome, Outcome};
pub use profile::{GroupProfile, Profile};
pub use replay::{LineageChange, Prediction, Replay};
pub use rescue::{
    Candidate, Genotypes, OtherEdit, PredictedRates, Ranking, Reason, RescueSettings, TrueRates,
    Verdict, rescue, rescue_through, true_rescue_rates,
};
pub use screen::{Draws, Effects, Screen};
pub use settings::{ScreenSettings, Shard};
pub use shifts::CellShifts;
