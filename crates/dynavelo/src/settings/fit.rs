use std::path::PathBuf;

use dynavelo_model::{Plan, Sampling, Sizes};
use serde::{Deserialize, Serialize};

use super::lenient::{lenient, split_at_commas};
use crate::SettingsError;

/// The model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FitMethod {
    /// The latent neural ODE.
    #[default]
    Dynavelo,
    /// Dynamo's vector field, which takes RNA alone and has nothing to train.
    Dynamo,
}

/// A loss and a schedule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Recipe {
    /// The paper's network, tied to the way that cells differ from their neighbours.
    #[default]
    Anchored,
    /// As published.
    Paper,
}

/// For [`fit`](crate::fit()).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FitSettings {
    /// The column of cell types. Default: `celltype`, if there is one.
    #[serde(deserialize_with = "lenient")]
    pub label: Option<String>,
    /// The layer that holds the expression, if it is not `X`.
    pub layer: Option<String>,
    /// A layer of RNA velocities, or else a column of pseudotimes or collection times. Default `velocity`.
    pub guide: String,
    /// The cell type that cells start from. Without usable velocities, it is the guide.
    #[serde(deserialize_with = "lenient")]
    pub root: Option<String>,
    /// Known changes of cell type, as chains such as `A > B > {C, D}`.
    #[serde(deserialize_with = "lenient")]
    pub transitions: Vec<String>,
    /// Trains even if the guide is noise, or contradicts the root or a transition.
    pub no_check: bool,
    /// The column of donors or batches.
    pub batch: Option<String>,
    /// The entry of `obsm` in which to look for neighbours.
    pub representation: Option<String>,
    /// The networks to train. Default 1.
    pub ensemble: usize,
    /// The one member to train, from 1. The output folder then gets only its checkpoint.
    pub member: Option<usize>,
    /// The folders of all members, in order, to take in place of training.
    pub merge: Vec<PathBuf>,
    /// The model.
    pub method: FitMethod,
    /// The loss and the schedule.
    pub recipe: Recipe,
    /// In place of the recipe's KL weight.
    pub kl: Option<f64>,
    /// Posterior samples per cell; zero for the posterior means. Default 100.
    pub samples: usize,
    /// Fixes every random choice.
    pub seed: u64,
    /// Leaves out the velocity graph and arrows.
    pub no_arrows: bool,
    /// The layers of results to write, such as `vx_pred_mean`, or `none`. Default: all.
    #[serde(deserialize_with = "lenient")]
    pub layers: Option<Vec<String>>,
    /// In place of the recipe's most epochs.
    pub epochs: Option<usize>,
    /// In place of the recipe's learning rate.
    pub learning_rate: Option<f64>,
    /// In place of the recipe's cells per step.
    pub batch_size: Option<usize>,
    /// Goes on from the output folder's checkpoint, if it has one.
    pub resume: bool,
    /// The network's sizes, which only Rust can set.
    #[serde(skip)]
    pub sizes: Sizes,
}

impl Default for FitSettings {
    fn default() -> Self {
        Self {
            label: None,
            layer: None,
            guide: "velocity".into(),
            root: None,
            transitions: Vec::new(),
            no_check: false,
            batch: None,
            representation: None,
            ensemble: 1,
            member: None,
            merge: Vec::new(),
            method: FitMethod::default(),
            recipe: Recipe::default(),
            kl: None,
            samples: Sampling::default().samples,
            seed: 0,
            no_arrows: false,
            layers: None,
            epochs: None,
            learning_rate: None,
            batch_size: None,
            resume: false,
            sizes: Sizes::default(),
        }
    }
}

/// For [`predict`](crate::predict()).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PredictSettings {
    /// The column of cell types. Default: `celltype`, if there is one.
    #[serde(deserialize_with = "lenient")]
    pub label: Option<String>,
    /// The layer that holds the expression, if it is not `X`.
    pub layer: Option<String>,
    /// Posterior samples per cell; zero for the posterior means. Default 100.
    pub samples: usize,
    /// Fixes every random choice.
    pub seed: u64,
    /// Leaves out the velocity graph and arrows.
    pub no_arrows: bool,
    /// The layers of results to write, such as `vx_pred_mean`, or `none`. Default: all.
    #[serde(deserialize_with = "lenient")]
    pub layers: Option<Vec<String>>,
    /// Predicts even cells that are normalised otherwise, or that the model cannot reconstruct.
    pub no_check: bool,
}

impl Default for PredictSettings {
    fn default() -> Self {
        Self {
            label: None,
            layer: None,
            samples: Sampling::default().samples,
            seed: 0,
            no_arrows: false,
            layers: None,
            no_check: false,
        }
    }
}

impl FitSettings {
    /// The recipe's plan for this many cells, with what these settings change.
    pub fn plan(&self, cells: usize) -> Plan {
        let mut plan = match self.recipe {
            Recipe::Anchored => Plan::anchored(cells),
            Recipe::Paper => Plan::paper(),
        };
        let schedule = &mut plan.schedule;
        schedule.seed = self.seed;
        schedule.max_epochs = self.epochs.unwrap_or(schedule.max_epochs);
        schedule.learning_rate = self.learning_rate.unwrap_or(schedule.learning_rate);
        schedule.batch_size = self.batch_size.unwrap_or(schedule.batch_size);
        Plan { sizes: self.sizes, members: self.ensemble, ..plan }
    }

    /// Those that bear on the fit's predictions.
    pub(crate) fn prediction(&self) -> PredictSettings {
        let Self { label, layer, samples, seed, no_arrows, layers, no_check, .. } = self.clone();
        PredictSettings { label, layer, samples, seed, no_arrows, layers, no_check }
    }

    /// Checks that they go together.
    pub fn check(&self) -> Result<(), SettingsError> {
        let merge = ("merge", !self.merge.is_empty());
        SettingsError::at_most_one([merge, ("member", self.member.is_some())])?;
        SettingsError::at_most_one([merge, ("resume", self.resume)])?;
        if let Some(member) = self.member.filter(|member| !(1..=self.ensemble).contains(member)) {
            return Err(SettingsError::Member { member, ensemble: self.ensemble });
        }
        let for_training = SettingsError::first_given([
            ("batch", self.batch.is_some()),
            ("ensemble", self.ensemble != 1),
            ("recipe", self.recipe != Recipe::default()),
            ("kl", self.kl.is_some()),
            ("epochs", self.epochs.is_some()),
            ("learning_rate", self.learning_rate.is_some()),
            ("batch_size", self.batch_size.is_some()),
        ]);
        if self.method == FitMethod::Dynamo
            && let Some(given) = for_training.or(self.checkpoint_setting())
        {
            return Err(SettingsError::NotForDynamo { given });
        }
        let for_anchors =
            [("batch", self.batch.is_some()), ("representation", self.representation.is_some())];
        if self.recipe == Recipe::Paper
            && let Some(given) = SettingsError::first_given(for_anchors)
        {
            return Err(SettingsError::NotForPaper { given });
        }
        self.prediction().check()
    }

    /// The first that reads or leaves a checkpoint.
    pub(crate) fn checkpoint_setting(&self) -> Option<&'static str> {
        SettingsError::first_given([
            ("member", self.member.is_some()),
            ("merge", !self.merge.is_empty()),
            ("resume", self.resume),
        ])
    }
}

impl PredictSettings {
    pub(crate) fn sampling(&self) -> Sampling {
        Sampling { samples: self.samples, seed: self.seed }
    }

    /// The layers to write, if not all.
    pub(crate) fn layer_names(&self) -> Option<Vec<String>> {
        self.layers.as_deref().map(split_at_commas)
    }

    /// Checks that the layers exist.
    pub fn check(&self) -> Result<(), SettingsError> {
        let is_known = |name: &str| match name.split_once("_pred_") {
            Some(("x" | "vx" | "y" | "vy", "mean" | "std" | "spread")) => true,
            _ => name == "none",
        };
        let unknown = self.layer_names().into_iter().flatten().find(|name| !is_known(name));
        unknown.map_or(Ok(()), |name| Err(SettingsError::Layer { name }))
    }
}
