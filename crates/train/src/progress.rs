use serde::{Deserialize, Serialize};

use crate::TrainSettings;

const RELATIVE_IMPROVEMENT: f64 = 1e-4;
const SMALLEST_LEARNING_RATE: f64 = 1e-6;

/// A loss and its parts, as means over cells.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Losses {
    /// The weighted sum of the terms.
    pub total: f64,
    /// Each term before weighting.
    pub terms: Vec<f64>,
}

impl Losses {
    /// Adds `share` of `other`.
    pub fn add(&mut self, other: &Self, share: f64) {
        self.total += share * other.total;
        self.terms.resize(other.terms.len(), 0.0);
        self.terms.iter_mut().zip(&other.terms).for_each(|(sum, term)| *sum += share * term);
    }
}

/// The record of one epoch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Epoch {
    /// The learning rate at its end.
    pub learning_rate: f64,
    /// The mean over its steps.
    pub training: Losses,
    /// On the held-out cells, at its end.
    pub validation: Losses,
}

/// How far training has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// The validation loss before the first step.
    pub untrained_loss: f64,
    /// The finished epochs.
    pub epochs: Vec<Epoch>,
}

impl Progress {
    /// The index of the last epoch with the lowest validation loss.
    pub fn best_epoch(&self) -> Option<usize> {
        let loss = |epoch: &usize| self.epochs[*epoch].validation.total;
        (0..self.epochs.len()).rev().min_by(|a, b| loss(a).total_cmp(&loss(b)))
    }

    /// Whether the schedule has ended.
    pub fn is_finished(&self, settings: &TrainSettings) -> bool {
        let stale = |best| self.epochs.len() - best > settings.stop_after;
        self.epochs.len() >= settings.max_epochs || self.best_epoch().is_some_and(stale)
    }

    /// The rate for the next epoch, as PyTorch's `ReduceLROnPlateau` sets it.
    pub(crate) fn learning_rate(&self, settings: &TrainSettings) -> f64 {
        let (mut rate, mut best, mut flat) = (settings.learning_rate, f64::INFINITY, 0);
        for loss in self.epochs.iter().map(|epoch| epoch.validation.total) {
            flat += 1;
            if loss < best * (1.0 - RELATIVE_IMPROVEMENT) {
                (best, flat) = (loss, 0);
            } else if flat >= settings.halve_after {
                (rate, flat) = ((rate / 2.0).max(SMALLEST_LEARNING_RATE.min(rate)), 0);
            }
        }
        rate
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(losses: impl IntoIterator<Item = f64>) -> Progress {
        let epoch = |total| Epoch {
            learning_rate: 0.0,
            training: Losses::default(),
            validation: Losses { total, terms: vec![] },
        };
        Progress { untrained_loss: 0.0, epochs: losses.into_iter().map(epoch).collect() }
    }

    #[test]
    fn the_rate_halves_on_the_sixth_flat_epoch_down_to_its_floor() {
        // Gains this small count as flat.
        let rate = |flat: u32| {
            after((0..=flat).map(|i| 100.0 - 1e-5 * f64::from(i)))
                .learning_rate(&TrainSettings::default())
        };
        assert_eq!([5, 6, 11, 12, 100].map(rate), [1e-3, 5e-4, 5e-4, 2.5e-4, 1e-6]);
    }

    #[test]
    fn training_stops_ten_epochs_after_the_best_or_at_the_limit() {
        let settings = TrainSettings::default();
        let worse = |epochs| after([5.0, 1.0].into_iter().chain(std::iter::repeat_n(2.0, epochs)));
        assert_eq!(worse(9).best_epoch(), Some(1));
        assert!(!worse(9).is_finished(&settings) && worse(10).is_finished(&settings));
        let improving = |epochs: i32| after((0..epochs).map(|i| -f64::from(i)));
        assert!(!improving(199).is_finished(&settings) && improving(200).is_finished(&settings));
    }
}
