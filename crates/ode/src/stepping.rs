use std::num::NonZeroUsize;

use serde::{Deserialize, Serialize};

use crate::OdeError;

/// How step sizes are chosen. All rows step together, by the same fraction of their spans.
#[derive(Clone, Debug, PartialEq)]
pub enum Stepping {
    /// These steps, whatever the error. A row's result does not depend on the other rows.
    Fixed(Schedule),
    /// Steps as long as the worst row's error allows.
    Adaptive(Tolerance),
}

impl Stepping {
    /// `steps` steps of equal size; at least one.
    pub fn uniform(steps: usize) -> Self {
        Self::Fixed(Schedule::uniform(NonZeroUsize::new(steps).unwrap_or(NonZeroUsize::MIN)))
    }

    /// Error control with [`Tolerance::new`].
    pub fn adaptive(tolerance: f64) -> Self {
        Self::Adaptive(Tolerance::new(tolerance))
    }
}

/// The error allowed in one step: in every row, the root mean square of
/// `error / (absolute + relative × |state|)` is at most one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tolerance {
    /// The absolute part.
    pub absolute: f64,
    /// The part relative to the state.
    pub relative: f64,
    /// The most steps to try, rejected ones included.
    pub max_steps: usize,
    /// The size of the first attempt, as a fraction of the span.
    pub first_step: f64,
}

impl Tolerance {
    /// `tolerance` as both parts, at most 10,000 steps, and a first attempt of a tenth.
    pub fn new(tolerance: f64) -> Self {
        Self { absolute: tolerance, relative: tolerance, max_steps: 10_000, first_step: 0.1 }
    }
}

/// Where each step ends, as fractions of the span that rise to one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<f64>")]
pub struct Schedule(pub(crate) Vec<f64>);

impl Schedule {
    /// Steps of equal size.
    pub fn uniform(steps: NonZeroUsize) -> Self {
        let steps = steps.get();
        Self((1..=steps).map(|step| step as f64 / steps as f64).collect())
    }

    /// Each step split in two.
    pub fn halved(&self) -> Self {
        let starts = [0.0].into_iter().chain(self.0.iter().copied());
        Self(starts.zip(&self.0).flat_map(|(start, end)| [start.midpoint(*end), *end]).collect())
    }

    /// The end of each step.
    pub fn ends(&self) -> &[f64] {
        &self.0
    }
}

impl TryFrom<Vec<f64>> for Schedule {
    type Error = OdeError;

    fn try_from(ends: Vec<f64>) -> Result<Self, OdeError> {
        match ends.last() == Some(&1.0) && ends[0] > 0.0 && ends.is_sorted_by(|a, b| a < b) {
            true => Ok(Self(ends)),
            false => Err(OdeError::Schedule(ends)),
        }
    }
}
