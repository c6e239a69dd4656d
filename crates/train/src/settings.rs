use serde::{Deserialize, Serialize};

use crate::TrainError;

/// The schedule. The defaults are those of the DynaVelo paper.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrainSettings {
    /// Fixes the split, the batches and every random draw. Default 0.
    pub seed: u64,
    /// Adam's highest learning rate. Default 0.001.
    pub learning_rate: f64,
    /// Cells per step. Each pass over the cells leaves out the last, smaller batch. Default 128.
    pub batch_size: usize,
    /// The share of cells held out, in (0, 0.5]. Default 0.1.
    pub validation_share: f64,
    /// The most epochs. Default 200.
    pub max_epochs: usize,
    /// How the rate changes, and which epoch is kept. Default: the paper's plateau rule.
    pub pace: Pace,
    /// Decoupled decay of the parameters that the objective names. Default 0.
    pub weight_decay: f64,
}

/// How the learning rate changes, and which epoch is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pace {
    /// An epoch is a pass over the cells. The one with the lowest validation loss is kept.
    Plateau {
        /// The rate halves after this many epochs without improvement.
        halve_after: usize,
        /// Training stops this many epochs after the best one.
        stop_after: usize,
    },
    /// The rate rises for a tenth of the epochs and then falls to zero. The last epoch is kept.
    OneCycle {
        /// The length of an epoch, whatever the number of cells.
        epoch_steps: usize,
    },
}

impl Default for TrainSettings {
    fn default() -> Self {
        Self {
            seed: 0,
            learning_rate: 1e-3,
            batch_size: 128,
            validation_share: 0.1,
            max_epochs: 200,
            pace: Pace::Plateau { halve_after: 6, stop_after: 10 },
            weight_decay: 0.0,
        }
    }
}

impl TrainSettings {
    /// Checks that each setting is in its range.
    pub fn check(&self) -> Result<(), TrainError> {
        let Self { learning_rate: rate, validation_share: share, weight_decay: decay, .. } = *self;
        TrainError::require(rate > 0.0 && rate.is_finite(), "learning rate", "positive", rate)?;
        TrainError::require(share > 0.0 && share <= 0.5, "validation share", "in (0, 0.5]", share)?;
        TrainError::require(
            decay >= 0.0 && decay.is_finite(),
            "weight decay",
            "zero or positive",
            decay,
        )?;
        TrainError::require(
            self.batch_size > 1,
            "batch size",
            "at least 2",
            self.batch_size as f64,
        )?;
        let has_steps = self.pace != Pace::OneCycle { epoch_steps: 0 };
        TrainError::require(has_steps, "number of steps in an epoch", "at least 1", 0.0)?;
        TrainError::require(self.max_epochs > 0, "number of epochs", "at least 1", 0.0)
    }
}
