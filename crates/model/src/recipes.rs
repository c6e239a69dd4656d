//! The two recipes: each is a loss and a plan.

use std::sync::Arc;

use burn::tensor::backend::Backend;
use dynavelo_anchors::Anchors;
use dynavelo_core::{DataError, Guide, Labels, Multiome};
use dynavelo_train::{Pace, TrainError, TrainSettings};
use serde::{Deserialize, Serialize};

use crate::loss::{
    Acceleration, Ancestors, AnchoredTime, CarriedVelocity, Consistency, Descendants, GuideCosine,
    Reconstruction, StartDivergence, Targets, TimeDivergence,
};
use crate::{Loss, ModelError, Sizes};

const MOST_MEMBERS: usize = 100;

/// All that a fit needs besides its loss.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Plan {
    /// The optimiser's schedule, and the seed.
    #[serde(flatten)]
    pub schedule: TrainSettings,
    /// The network's sizes.
    pub sizes: Sizes,
    /// The size of the ensemble, from 1 to 100.
    pub members: usize,
    /// Whether the decoders start at the data's means and the RNA encoder near zero.
    pub centred: bool,
}

impl Plan {
    /// As published.
    pub fn paper() -> Self {
        Self {
            schedule: TrainSettings::default(),
            sizes: Sizes::default(),
            members: 1,
            centred: false,
        }
    }

    /// For [`Loss::anchored`] on this many cells. Past 10,000, the steps grow with their square root.
    pub fn anchored(cells: usize) -> Self {
        let schedule = TrainSettings {
            learning_rate: 4e-3,
            max_epochs: (20.0 * (cells as f64 / 10_000.0).sqrt().max(1.0)).round() as usize,
            pace: Pace::OneCycle { epoch_steps: 50 },
            weight_decay: 0.3,

            ..Default::default()
        };
        Self { schedule, centred: true, ..Self::paper() }
    }

    /// Checks that each setting is in its range.
    pub fn check(&self) -> Result<(), TrainError> {
        let valid = (1..=MOST_MEMBERS).contains(&self.members);
        TrainError::require(valid, "size of the ensemble", "1 to 100", self.members as f64)?;
        self.schedule.check()
    }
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

/// The weights of the anchored loss. docs/model.md lists the defaults.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct AnchoredWeights {
    /// For each modality's [`CarriedVelocity`].
    pub velocity: f64,
    /// For [`Ancestors`].
    pub ancestors: f64,
    /// For [`Descendants`].
    pub descendants: f64,
    /// For [`Acceleration`].
    pub acceleration: f64,
    /// For [`AnchoredTime`].
    pub time: f64,
    /// For [`StartDivergence`].
    pub kl: f64,
}

impl Default for AnchoredWeights {
    fn default() -> Self {
        Self {
            velocity: 1e4,
            ancestors: 50.0,
            descendants: 50.0,
            acceleration: 0.02,
            time: 1e3,
            kl: 30.0,
        }
    }
}

impl<B: Backend> Loss<B> {
    /// The paper's loss (equations 5 to 9).
    ///
    /// `labels` give each group the same say in
    /// reconstruction. Without them each cell has the same say.
    ///
    /// ```
    /// use dynavelo_model::backend::DefaultBackend;
    /// use dynavelo_model::core::Guide;
    /// use dynavelo_model::{Loss, PaperWeights, example};
    ///
    /// let (data, anchors) = example::cells();
    /// let guide = Guide::new(anchors.velocities(0, &Vec::from_iter(0..data.cells())).view())?;
    /// let weights = PaperWeights { kl: 5.0, ..Default::default() };
    /// let loss = Loss::<DefaultBackend>::paper(&data, guide, None, weights)?;
    /// assert!(loss.weights().contains(&("kl_z0".into(), 5.0)));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn paper(
        data: &Multiome,
        guide: Guide,
        labels: Option<&Labels>,
        weights: PaperWeights,
    ) -> Result<Self, ModelError> {
        let mut loss = Self::reconstruction(data, labels)?
            .with(weights.velocity, GuideCosine::new(data, guide)?);
        if data.modalities().len() > 1 {
            loss = loss.with(weights.consistency, Consistency);
        }
        Ok(loss.with(weights.kl, StartDivergence).with(weights.kl, TimeDivergence))
    }

    /// The anchored loss. `anchors` are those of `data`, and `labels` as in [`paper`](Self::paper).
    ///
    /// ```
    /// use dynavelo_model::backend::DefaultBackend;
    /// use dynavelo_model::{AnchoredWeights, Loss, example};
    ///
    /// let (data, anchors) = example::cells();
    /// let weights = AnchoredWeights { kl: 5.0, ..Default::default() };
    /// let loss = Loss::<DefaultBackend>::anchored(&data, &anchors, None, weights)?;
    /// assert!(loss.weights().contains(&("kl_z0".into(), 5.0)));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn anchored(
        data: &Multiome,
        anchors: &Arc<Anchors>,
        labels: Option<&Labels>,
        weights: AnchoredWeights,
    ) -> Result<Self, ModelError> {
        DataError::check_length("the list of anchors", anchors.times().len(), data.cells())?;
        let mut loss = Self::reconstruction(data, labels)?;
        let targets = Targets::new(anchors.clone());
        for (index, modality) in data.modalities().iter().enumerate() {
            DataError::check_length(
                "a row of the anchors",
                anchors.basis(index).ncols(),
                modality.columns().len(),
            )?;
            loss = loss.with(
                weights.velocity,
                CarriedVelocity::new(targets.clone(), index, modality.kind()),
            );
        }
        Ok(loss
            .with(weights.ancestors, Ancestors(targets.clone()))
            .with(weights.descendants, Descendants(targets))
            .with(weights.acceleration, Acceleration)
            .with(weights.kl, StartDivergence)
            .with(weights.time, AnchoredTime(anchors.clone())))
    }

    fn reconstruction(data: &Multiome, labels: Option<&Labels>) -> Result<Self, DataError> {
        (0..data.modalities().len()).try_fold(Self::default(), |loss, modality| {
            Ok(loss.with(1.0, Reconstruction::new(data, modality, labels)?))
        })
    }
}
