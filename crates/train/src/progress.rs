use std::f64::consts::FRAC_PI_2;

use serde::{Deserialize, Serialize};

use crate::{Pace, TrainSettings};

const RELATIVE_IMPROVEMENT: f64 = 1e-4;
const WARM_UP: f64 = 0.1;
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
    /// The index of the epoch to keep.
    pub fn best_epoch(&self, settings: &TrainSettings) -> Option<usize> {
        let loss = |epoch: &usize| self.epochs[*epoch].validation.total;
        let mut latest_first = (0..self.epochs.len()).rev();
        match settings.pace {
            Pace::Plateau { .. } => latest_first.min_by(|a, b| loss(a).total_cmp(&loss(b))),
            Pace::OneCycle { .. } => latest_first.next(),
        }
    }

    /// Whether the schedule has ended.
    pub fn is_finished(&self, settings: &TrainSettings) -> bool {
        let stale = |best| match settings.pace {
            Pace::Plateau { stop_after, .. } => self.epochs.len() - best > stop_after,
            Pace::OneCycle { .. } => false,
        };
        self.epochs.len() >= settings.max_epochs || self.best_epoch(settings).is_some_and(stale)
    }

    /// The rate for a step of the next epoch. Steps are numbered from the start of training.
    pub(crate) fn learning_rate(&self, settings: &TrainSettings, step: usize) -> f64 {
        match settings.pace {
            Pace::Plateau { halve_after, .. } => self.plateau_rate(settings, halve_after),
            Pace::OneCycle { epoch_steps } => {
                let done = (step as f64 + 0.5) / (epoch_steps as f64 * settings.max_epochs as f64);
                let height = (done / WARM_UP).min((1.0 - done) / (1.0 - WARM_UP)).max(0.0);
                settings.learning_rate * (FRAC_PI_2 * height).sin().powi(2)
            }
        }
    }

    /// As PyTorch's `ReduceLROnPlateau` sets it.
    fn plateau_rate(&self, settings: &TrainSettings, halve_after: usize) -> f64 {
        let mut rate = settings.learning_rate;
        let mut best = f64::INFINITY;
        let mut flat = 0;
        for loss in self.epochs.iter().map(|epoch| epoch.validation.total) {
            flat += 1;
            if loss < best * (1.0 - RELATIVE_IMPROVEMENT) {
                (best, flat) = (loss, 0);
            } else if flat >= halve_after {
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
                .learning_rate(&TrainSettings::default(), 0)
        };
        assert_eq!([5, 6, 11, 12, 100].map(rate), [1e-3, 5e-4, 5e-4, 2.5e-4, 1e-6]);
    }

    #[test]
    fn one_cycle_peaks_after_a_tenth_and_keeps_the_last_epoch() {
        let pace = Pace::OneCycle { epoch_steps: 50 };
        let settings =
            TrainSettings { learning_rate: 1.0, max_epochs: 20, pace, ..Default::default() };
        let rate = |step| (100.0 * Progress::default().learning_rate(&settings, step)).round();
        assert_eq!([0, 100, 549, 999].map(rate), [0.0, 100.0, 50.0, 0.0]);
        let worse = after((0..19).map(f64::from));
        assert_eq!((worse.best_epoch(&settings), worse.is_finished(&settings)), (Some(18), false));
    }

    #[test]
    fn training_stops_ten_epochs_after_the_best_or_at_the_limit() {
        let settings = TrainSettings::default();
        let worse = |epochs| after([5.0, 1.0].into_iter().chain(std::iter::repeat_n(2.0, epochs)));
        assert_eq!(worse(9).best_epoch(&settings), Some(1));
        assert!(!worse(9).is_finished(&settings) && worse(10).is_finished(&settings));
        let improving = |epochs: i32| after((0..epochs).map(|i| -f64::from(i)));
        assert!(!improving(199).is_finished(&settings) && improving(200).is_finished(&settings));
    }
}
