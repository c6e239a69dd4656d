//! What the folder of a screen holds.

use dynavelo_core::Kind;
use dynavelo_core::tables::{AgreementRow, EffectRow, FateShiftRow, LineageRow, Row, SummaryRow};
use dynavelo_io::{sha256, sha256_of};
use dynavelo_perturb::{ScreenSettings, Shard};
use dynavelo_trajectory::Fates;
use serde::Serialize;

use crate::settings::PerturbSettings;
use crate::{Analysis, Error};

pub(super) const EFFECTS: &str = EffectRow::SCHEMA.file;
pub(super) const SUMMARY: &str = SummaryRow::SCHEMA.file;
pub(super) const AGREEMENT: &str = AgreementRow::SCHEMA.file;
pub(super) const LINEAGES: &str = LineageRow::SCHEMA.file;
pub(super) const WHOLE: &str = "effects.h5ad";
pub(crate) const CELLS: &str = "cells.h5ad";
pub(super) const STEM: &str = "perturb";
pub(super) const RECORD: &str = "perturb.json";
pub(super) const FILES: [&str; 8] =
    [LINEAGES, EFFECTS, SUMMARY, AGREEMENT, WHOLE, CELLS, FateShiftRow::SCHEMA.file, RECORD];
/// Of [`WHOLE`].
pub(super) const LAYERS: [&str; 5] =
    ["delta_velocity", "delta_state", "network_change", "p_adj", "probability"];

/// The shards of one screen differ only in `shard`.
#[derive(Serialize)]
pub(super) struct ScreenRecord<'a> {
    version: &'a str,
    /// Their ids: its own, and those of any informants and observed animals.
    fits: Vec<String>,
    /// The SHA-256 of the list of all shards' genes, in order.
    genes: String,
    perturbations: usize,
    /// Likewise of the TFs.
    tfs: String,
    /// Of its file.
    prior: Option<String>,
    levels: String,
    response: String,
    only: Option<Kind>,
    group: Option<&'a str>,
    from: Option<&'a str>,
    paper: bool,
    precise: bool,
    samples: usize,
    seed: u64,
    groups: &'a [String],
    lineages: Vec<&'a str>,
    shard: Shard,
}

impl<'a> ScreenRecord<'a> {
    pub fn new(
        analysis: &'a Analysis,
        fits: Vec<String>,
        settings: &PerturbSettings,
        screen: &'a ScreenSettings,
        fates: &'a Fates,
    ) -> Result<Self, Error> {
        let features = analysis.fitted().features();
        let targets = screen.targets(features)?;
        Ok(Self {
            version: env!("CARGO_PKG_VERSION"),
            fits,
            genes: sha256_of(format!("{targets:?}").as_bytes()),
            perturbations: targets.len(),
            tfs: sha256_of(format!("{:?}", features.tfs()).as_bytes()),
            prior: settings.prior.as_deref().map(sha256).transpose()?,
            levels: format!("{:?}", screen.levels),
            response: format!("{:?}", settings.response),
            only: screen.only,
            group: screen.group.as_deref(),
            from: screen.from.as_deref(),
            paper: screen.paper,
            precise: analysis.opening.precise,
            samples: settings.samples,
            seed: settings.seed,
            groups: analysis.fitted().groups().names(),
            lineages: fates.names().collect(),
            shard: screen.shard,
        })
    }
}
