//! The loss, as a weighted sum of terms.

mod anchored;
mod targets;
mod term;
mod terms;

pub use anchored::{Acceleration, Ancestors, AnchoredTime, CarriedVelocity, Descendants};
use burn::backend::Autodiff;
use burn::tensor::backend::Backend;
use dynavelo_train::TrainError;
pub use targets::Targets;
pub use term::{LossTerm, Pass, Pooled};
pub use terms::{Consistency, GuideCosine, Reconstruction, StartDivergence, TimeDivergence};

use crate::ModelError;

/// Terms with their weights.
#[derive(Default)]
pub struct Loss<B: Backend> {
    pub(crate) terms: Vec<(f64, BoxedTerm<B>)>,
}

type BoxedTerm<B> = Box<dyn LossTerm<Autodiff<B>>>;

impl<B: Backend> Loss<B> {
    /// Adds a term.
    pub fn with(mut self, weight: f64, term: impl LossTerm<Autodiff<B>> + 'static) -> Self {
        self.terms.push((weight, Box::new(term)));
        self
    }

    /// The name and weight of each term.
    pub fn weights(&self) -> Vec<(String, f64)> {
        self.terms.iter().map(|(weight, term)| (term.name(), *weight)).collect()
    }

    pub(crate) fn check(&self) -> Result<(), ModelError> {
        TrainError::require(!self.terms.is_empty(), "number of loss terms", "at least 1", 0.0)?;
        for (weight, _) in &self.terms {
            let valid = weight.is_finite() && *weight >= 0.0;
            TrainError::require(valid, "weight of a loss term", "zero or positive", *weight)?;
        }
        Ok(())
    }
}
