use std::collections::BTreeMap;
use std::path::PathBuf;

use dynavelo_forecast::ForecastSettings as Training;
use serde::{Deserialize, Serialize};

use super::lenient::lenient;

/// For [`forecast`](crate::forecast()).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ForecastSettings {
    /// The genes' names, for two text matrices that have no names at all.
    pub gene_names: Option<PathBuf>,
    /// The layer of labelled counts, if one file is from metabolic labelling.
    pub labelled: Option<String>,
    /// The layer of total counts, if it is not `X`.
    pub total: Option<String>,
    /// The column of labelling times, if they differ.
    pub label_time: Option<String>,
    /// The column of cell types. Default: `celltype`, if there is one.
    #[serde(deserialize_with = "lenient")]
    pub label: Option<String>,
    /// How far to forecast. Default: 1 for splicing, and otherwise 6.
    pub steps: Option<usize>,
    /// Genes to hold at a log expression through the forecast.
    pub clamp: BTreeMap<String, f32>,
    /// Genes to knock out, each in a forecast of its own.
    #[serde(deserialize_with = "lenient")]
    pub regulators: Option<String>,
    /// Genes that are zero in a larger share of the cells are left out. Default 0.98.
    pub most_zeros: f32,
    /// The share of the other genes to keep, by variance. Default 1.
    pub most_variable: f32,
    /// The networks to train; a forecast is their median.
    pub ensemble: usize,
    /// Trains a network again if it runs away within 50 steps.
    pub check_stability: bool,
    /// Epochs of 50 steps.
    pub epochs: usize,
    /// Default: 0.005, and less for over 100 genes.
    pub learning_rate: Option<f64>,
    /// Cells per step.
    pub batch_size: usize,
    /// Fixes every random choice.
    pub seed: u64,
}

impl Default for ForecastSettings {
    fn default() -> Self {
        let usual = Training::default();
        Self {
            gene_names: None,
            labelled: None,
            total: None,
            label_time: None,
            label: None,
            steps: None,
            clamp: BTreeMap::new(),
            regulators: None,
            most_zeros: 0.98,
            most_variable: 1.0,
            ensemble: usual.members,
            check_stability: false,
            epochs: usual.schedule.max_epochs,
            learning_rate: None,
            batch_size: usual.schedule.batch_size,
            seed: 0,
        }
    }
}

impl ForecastSettings {
    pub(crate) fn training(&self, genes: usize) -> Training {
        let mut schedule = Training::for_genes(genes).schedule;
        schedule.max_epochs = self.epochs;
        schedule.batch_size = self.batch_size;
        schedule.seed = self.seed;
        schedule.learning_rate = self.learning_rate.unwrap_or(schedule.learning_rate);
        Training { schedule, members: self.ensemble, check_stability: self.check_stability }
    }
}
