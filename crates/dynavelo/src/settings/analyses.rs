use std::path::PathBuf;

use dynavelo_core::Kind;
use dynavelo_core::dynamics::Course;
use dynavelo_core::random::Seed;
use dynavelo_perturb::{Level, Shard};
use dynavelo_trajectory::Generation;
use dynavelo_vectorfield::Variant;
use serde::{Deserialize, Serialize};

use super::lenient::{lenient, split_at_commas};
use crate::SettingsError;

/// For [`Analysis::open`](crate::Analysis::open).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Opening {
    /// The column of cell types, in place of the one that the fit had.
    #[serde(deserialize_with = "lenient")]
    pub label: Option<String>,
    /// Takes the solver steps of the best estimates for edits and derivatives too, which is slower.
    pub precise: bool,
    /// The TFs, as names or a file of them, in place of the built-in list. A gene with a motif is one anyway.
    #[serde(deserialize_with = "lenient")]
    pub tfs: Option<String>,
}

/// What a network's edges are ranked by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum GrnMethod {
    /// The regulatory circuit.
    #[default]
    Circuit,
    /// A regression of where the model says each feature is going.
    Regression,
    /// The Jacobian, scaled by the regulator's spread and the target's speed.
    Jacobian,
    /// The effect of a knock-out, scaled by the target's speed.
    Knockout,
}

/// For [`grn`](crate::grn()) and [`grn_changes`](crate::grn_changes).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GrnSettings {
    /// Genes, of which a TF brings its motifs. Default `all`.
    #[serde(deserialize_with = "lenient")]
    pub regulators: String,
    /// Likewise, for every edge into them. Default: the circuit's credible edges, or with another method all.
    #[serde(deserialize_with = "lenient")]
    pub targets: Option<String>,
    /// The ranking.
    pub method: GrnMethod,
    /// Groups by this many windows of latent time, in place of cell types.
    pub windows: Option<usize>,
    /// Only the cells of these types, written `A > B > C`.
    #[serde(deserialize_with = "lenient")]
    pub path: Option<String>,
    /// A table of candidate edges. The circuit weighs them; other methods keep only those.
    pub prior: Option<PathBuf>,
    /// Writes GraphML too.
    pub graphml: bool,
    /// Writes each cell's Jacobians too.
    pub per_cell: bool,
}

impl Default for GrnSettings {
    fn default() -> Self {
        Self {
            regulators: "all".into(),
            targets: None,
            method: GrnMethod::default(),
            windows: None,
            path: None,
            prior: None,
            graphml: false,
            per_cell: false,
        }
    }
}

/// For [`edges`](crate::edges).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EdgesSettings {
    /// `A>B,C>D`, or a table of regulators and targets. `motif:A` is A's motif.
    #[serde(deserialize_with = "lenient")]
    pub edges: String,
    /// Paths of cell types, each written `A > B > C` or `NAME=A > B`. Default: one to each terminal state.
    #[serde(deserialize_with = "lenient")]
    pub path: Vec<String>,
}

/// Where a change in velocity comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(
    rename_all = "kebab-case",
    expecting = "expected model, j-delta-x, j-x-prime, j-jv, f-x-prime, difference or knockout-field"
)]
pub enum ResponseKind {
    /// The model after the edit, less the model before it.
    #[default]
    Model,
    /// One of Dynamo's variants. Only J Δx works with other models too.
    #[serde(untagged)]
    Dynamo(Variant),
}

/// For [`perturb`](crate::perturb()).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PerturbSettings {
    /// Genes, where `A+B` is both at once.
    #[serde(deserialize_with = "lenient")]
    pub genes: String,
    /// The share that stays: 0, the default, is a knock-out.
    pub dose: f32,
    /// Raises the genes to this quantile of the expressing cells, in place of a knock-out.
    pub overexpress: Option<f32>,
    /// Sets the genes to these values: one for all, or one for each in the order of first mention.
    #[serde(deserialize_with = "lenient")]
    pub set: Vec<f32>,
    /// Those values are standard deviations from each gene's mean.
    pub z_score: bool,
    /// Where the change in velocity comes from.
    pub response: ResponseKind,
    /// Adds every pair of the genes.
    pub pairs: bool,
    /// The only kind of feature to move.
    pub only: Option<Kind>,
    /// The only cell type to edit.
    #[serde(deserialize_with = "lenient")]
    pub group: Option<String>,
    /// The cell type at which the edit starts. It holds in the types after that too.
    #[serde(deserialize_with = "lenient")]
    pub from: Option<String>,
    /// A table of candidate edges for the circuit.
    pub prior: Option<PathBuf>,
    /// Takes arrows, fate shifts and the largest effects from the model's change in velocity, as the paper does.
    pub paper: bool,
    /// Posterior samples per cell; zero, the default, for the best estimates.
    pub samples: usize,
    /// Fixes those samples.
    pub seed: u64,
    /// Writes every feature's change in every cell too.
    pub per_cell: bool,
    /// Leaves out the arrows and fate shifts that up to 20 perturbations get.
    pub no_arrows: bool,
    /// The terminal cell types, which are the lineages, as for a trajectory.
    #[serde(deserialize_with = "lenient")]
    pub terminal: Option<String>,
    /// The slice of the screen to do, if not all.
    #[serde(deserialize_with = "lenient")]
    pub shard: Option<Shard>,
}

/// For [`rescue`](crate::rescue).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RescueSettings {
    /// The candidates. Default: the TFs, or all genes if none is known.
    #[serde(deserialize_with = "lenient")]
    pub genes: Option<String>,
    /// Fixes the random part of the ranges.
    pub seed: u64,
}

/// For [`trajectory`](crate::trajectory()).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TrajectorySettings {
    /// Cells to generate trajectories through, or cell types for a late cell of each. Default: each path's last type.
    #[serde(deserialize_with = "lenient")]
    pub through: Vec<String>,
    /// Follows each cell onward for this much latent time, or back if negative. Default: from time 0 to 1.
    pub onward: Option<f32>,
    /// Follows each cell only from time 0 to its own.
    pub past: bool,
    /// Paths through each cell; zero follows the model's own flow from the posterior mean.
    pub draws: usize,
    /// Follows the model's own flow from posterior draws, in place of walks among the cells.
    pub free: bool,
    /// Points on each trajectory.
    pub points: usize,
    /// Fixes the draws.
    pub seed: u64,
    /// Genes to perturb, each in a trajectory of its own beside the unperturbed one.
    #[serde(deserialize_with = "lenient")]
    pub genes: Option<String>,
    /// The share that stays: 0, the default, is a knock-out.
    pub dose: f32,
    /// Raises the genes to this quantile of the expressing cells, in place of a knock-out.
    pub overexpress: Option<f32>,
    /// Paths of cell types, each written `A > B > C` or `NAME=A > B`. Default: one to each terminal state.
    #[serde(deserialize_with = "lenient")]
    pub path: Vec<String>,
    /// The terminal cell types, with commas between them. Default: those named before, or else the tips of the lineages.
    #[serde(deserialize_with = "lenient")]
    pub terminal: Option<String>,
}

impl Default for TrajectorySettings {
    fn default() -> Self {
        Self {
            through: Vec::new(),
            onward: None,
            past: false,
            free: false,
            draws: Generation::default().draws,
            points: Generation::default().points,
            seed: 0,
            genes: None,
            dose: 0.0,
            overexpress: None,
            path: Vec::new(),
            terminal: None,
        }
    }
}

/// For [`report`](crate::report()).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReportSettings {
    /// Genes to draw, by name. Default: the top drivers.
    #[serde(deserialize_with = "lenient")]
    pub genes: Vec<String>,
}

impl PerturbSettings {
    /// One for all genes, or one for each.
    pub fn levels(&self) -> Result<Vec<Level>, SettingsError> {
        SettingsError::at_most_one([
            ("group", self.group.is_some()),
            ("from", self.from.is_some()),
        ])?;
        if self.set.is_empty() && self.z_score {
            return Err(SettingsError::Incomplete { given: "z_score", missing: "set" });
        } else if self.set.is_empty() {
            return Ok(vec![level(self.dose, self.overexpress)?]);
        }
        SettingsError::at_most_one([
            ("set", true),
            ("dose", self.dose != 0.0),
            ("overexpress", self.overexpress.is_some()),
        ])?;
        let level = if self.z_score { Level::ZScore } else { Level::Value };
        Ok(self.set.iter().copied().map(level).collect())
    }
}

impl TrajectorySettings {
    /// How far the genes are moved.
    pub fn level(&self) -> Result<Level, SettingsError> {
        level(self.dose, self.overexpress)
    }

    /// How trajectories are generated.
    pub fn generation(&self) -> Result<Generation, SettingsError> {
        SettingsError::at_most_one([("past", self.past), ("onward", self.onward.is_some())])?;
        let course = match self.onward {
            Some(time) => Course::Onward(time),
            None if self.past => Course::Past,
            None => Course::Whole,
        };
        Ok(Generation {
            course,
            points: self.points,
            draws: self.draws,
            seed: Seed(self.seed),
            is_free: self.free,
        })
    }
}

impl ReportSettings {
    pub(crate) fn gene_names(&self) -> Vec<String> {
        split_at_commas(&self.genes)
    }
}

fn level(dose: f32, overexpress: Option<f32>) -> Result<Level, SettingsError> {
    SettingsError::at_most_one([("dose", dose != 0.0), ("overexpress", overexpress.is_some())])?;
    Ok(overexpress.map_or(Level::Dose(dose), Level::Quantile))
}
