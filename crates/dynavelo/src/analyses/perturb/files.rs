//! What the folder of a screen holds.

use dynavelo_core::Kind;
use dynavelo_core::tables::{AgreementRow, EffectRow, FateShiftRow, LineageRow, Row, SummaryRow};
use dynavelo_perturb::Shard;
use serde::{Deserialize, Serialize};

use crate::FileRecord;

pub(super) const EFFECTS: &str = EffectRow::SCHEMA.file;
pub(super) const SUMMARY: &str = SummaryRow::SCHEMA.file;
pub(super) const AGREEMENT: &str = AgreementRow::SCHEMA.file;
pub(super) const LINEAGES: &str = LineageRow::SCHEMA.file;
pub(super) const WHOLE: &str = "effects.h5ad";
pub(crate) const CELLS: &str = "cells.h5ad";
pub(super) const RECORD: &str = "perturb.json";
pub(super) const FILES: [&str; 8] =
    [LINEAGES, EFFECTS, SUMMARY, AGREEMENT, WHOLE, CELLS, FateShiftRow::SCHEMA.file, RECORD];
/// Of [`WHOLE`].
pub(super) const LAYERS: [&str; 5] =
    ["delta_velocity", "delta_state", "network_change", "p_adj", "probability"];

/// The shards of one screen differ only in `shard`.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct ScreenRecord {
    pub version: String,
    /// Its SHA-256.
    pub model: String,
    pub inputs: Vec<FileRecord>,
    pub genes: String,
    pub pairs: bool,
    pub perturbations: usize,
    pub levels: String,
    pub response: String,
    pub only: Option<Kind>,
    pub group: Option<String>,
    #[serde(default)]
    pub from: Option<String>,
    #[serde(default)]
    pub paper: bool,
    /// Its SHA-256.
    #[serde(default)]
    pub prior: Option<String>,
    #[serde(default)]
    pub tfs: usize,
    #[serde(default)]
    pub lineages: Vec<String>,
    pub samples: usize,
    pub seed: u64,
    pub groups: Vec<String>,
    pub shard: Shard,
}
