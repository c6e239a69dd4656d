use serde::{Deserialize, Serialize};

use crate::TrainError;

/// The schedule. The defaults are those of the DynaVelo paper.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrainSettings {
    /// Fixes the split, the batches and every random draw. Default 0.
    pub seed: u64,
    /// Adam's first learning rate. Default 0.001.
    pub learning_rate: f64,
    /// Cells per step. Each epoch leaves out the last, smaller batch. Default 128.
    pub batch_size: usize,
    /// The share of cells held out, in (0, 0.5]. Default 0.1.
    pub validation_share: f64,
    /// The most epochs. Default 200.
    pub max_epochs: usize,
    /// The learning rate halves after this many epochs without improvement. Default 6.
    pub halve_after: usize,
    /// Training stops this many epochs after the best one. Default 10.
    pub stop_after: usize,
}

impl Default for TrainSettings {
    fn default() -> Self {
        Self {
            seed: 0,
            learning_rate: 1e-3,
            batch_size: 128,
            validation_share: 0.1,
            max_epochs: 200,
            halve_after: 6,
            stop_after: 10,
        }
    }
}

impl TrainSettings {
    /// Checks that each setting is in its range.
    pub fn check(&self) -> Result<(), TrainError> {
        let (rate, share) = (self.learning_rate, self.validation_share);
        TrainError::require(rate > 0.0 && rate.is_finite(), "learning rate", "positive", rate)?;
        TrainError::require(share > 0.0 && share <= 0.5, "validation share", "in (0, 0.5]", share)?;
        TrainError::require(
            self.batch_size > 1,
            "batch size",
            "at least 2",
            self.batch_size as f64,
        )?;
        TrainError::require(self.max_epochs > 0, "number of epochs", "at least 1", 0.0)
    }
}
