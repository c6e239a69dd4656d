//! The loss, as a weighted sum of terms.

mod terms;

use burn::backend::Autodiff;
use burn::tensor::backend::Backend;
use dynavelo_backend::Rows;
use dynavelo_core::{DataError, Groups, Guide, Multiome};
use dynavelo_train::TrainError;
use serde::{Deserialize, Serialize};
pub use terms::{Consistency, GuideCosine, Reconstruction, StartDivergence, TimeDivergence};

use crate::{Draw, ModelError, Outputs, Posterior};

/// One term of the loss. Its value for a batch is the mean of its values for the cells.
///
/// A batch is split into shards that run on separate threads, so a term sees one shard at a time.
pub trait LossTerm<B: Backend>: Send + Sync {
    /// Its name in the training history.
    fn name(&self) -> String;

    /// For a term that compares cells: per-cell rows that it needs from the whole batch.
    fn pool(&self, _pass: &Pass<B>) -> Vec<Rows<B>> {
        Vec::new()
    }

    /// Its value for each cell of the shard, as `[cells, 1]`. `pooled` answers [`pool`](Self::pool).
    fn per_cell(&self, pass: &Pass<B>, pooled: &[Pooled<B>]) -> Rows<B>;
}

/// The forward pass of one shard of a batch.
#[derive(Clone, Debug)]
pub struct Pass<'a, B: Backend> {
    /// The data that the cell numbers refer to.
    pub data: &'a Multiome,
    /// The cells of the whole batch.
    pub batch: &'a [usize],
    /// The cells of this shard.
    pub cells: &'a [usize],
    /// Where `cells` begin in `batch`.
    pub offset: usize,
    /// Their observed values in each modality.
    pub inputs: Vec<Rows<B>>,
    /// Their posterior.
    pub posterior: Posterior<B>,
    /// The sample from it.
    pub draw: Draw<B>,
    /// What the network makes of that sample.
    pub outputs: Outputs<B>,
}

/// Rows that a term asked to have pooled.
#[derive(Clone, Debug)]
pub struct Pooled<B: Backend> {
    /// This shard's, with gradients.
    pub own: Rows<B>,
    /// The whole batch's, as constants.
    pub batch: Rows<B>,
}

/// The weights of the paper's loss (equation 5). The defaults are the paper's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PaperWeights {
    /// κ1, for the cosine to the guide. Default 10,000.
    pub velocity: f64,
    /// κ2, for consistency between RNA and motif velocities. Default 10,000.
    pub consistency: f64,
    /// κ3, for both divergences. Default 1,000; the authors use 1 for networks and perturbation.
    pub kl: f64,
}

impl Default for PaperWeights {
    fn default() -> Self {
        Self { velocity: 1e4, consistency: 1e4, kl: 1e3 }
    }
}

/// Terms with their weights.
#[derive(Default)]
pub struct Loss<B: Backend> {
    pub(crate) terms: Vec<(f64, BoxedTerm<B>)>,
}

type BoxedTerm<B> = Box<dyn LossTerm<Autodiff<B>>>;

impl<B: Backend> Loss<B> {
    /// The paper's loss (equations 5 to 9).
    ///
    /// `groups` label the rows of the RNA matrix, and give each group the same say in
    /// reconstruction. Without them each cell has the same say.
    pub fn paper(
        data: &Multiome,
        guide: Guide,
        groups: Option<&Groups>,
        weights: PaperWeights,
    ) -> Result<Self, ModelError> {
        let mut loss = Self::default();
        for modality in 0..data.modalities().len() {
            loss = loss.with(1.0, Reconstruction::new(data, modality, groups)?);
        }
        loss = loss.with(weights.velocity, GuideCosine::new(data, guide)?);
        if data.modalities().len() > 1 {
            loss = loss.with(weights.consistency, Consistency);
        }
        Ok(loss.with(weights.kl, StartDivergence).with(weights.kl, TimeDivergence))
    }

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

pub(crate) fn check_labels(data: &Multiome, groups: &Groups) -> Result<(), DataError> {
    DataError::check_length(
        "the list of labels",
        groups.codes().len(),
        data.rna().matrix().cells().len(),
    )
}
