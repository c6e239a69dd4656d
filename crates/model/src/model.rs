use burn::tensor::backend::Backend;
use dynavelo_core::Footprint;
use dynavelo_core::Multiome;

use crate::{Architecture, Integrator, ModelError, Network};

pub(crate) const CHUNK_CELLS: usize = 64;

/// One trained network.
#[derive(Clone, Debug)]
pub struct Member<B: Backend> {
    /// The parameters.
    pub network: Network<B>,
    /// The solver and steps for each cell's best estimate.
    pub integrator: Integrator<B>,
    /// Those for work of many solves a cell: posterior samples, edits and derivatives.
    pub working: Integrator<B>,
    /// The factor on its velocities that puts it on its ensemble's scale of speed.
    pub speed: f32,
}

/// A trained model: one network, or an ensemble of them.
///
/// ```
/// use dynavelo_model::backend::Compute;
/// use dynavelo_model::core::dynamics::Dynamics;
/// use dynavelo_model::core::{Annotations, Fitted};
/// use dynavelo_model::example;
///
/// let compute = Compute::for_default_backend(None)?;
/// let (data, model) = example::trained(&compute);
/// assert_eq!(model.observe(&data.inputs(&[0, 1]))?.velocities[0].dim(), (2, 4));
///
/// // What the analysis crates take.
/// let fitted = Fitted::new(model, data, &Annotations::default())?;
/// assert_eq!(fitted.times()?.len(), 300);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Model<B: Backend> {
    /// At least one, all of one architecture.
    pub(crate) members: Vec<Member<B>>,
    /// Which motif each motif feature stands for, where features go by their genes' names.
    pub motif_sources: Option<Vec<String>>,
    /// What the cells that it was fitted to look like, if that is known.
    pub footprint: Option<Footprint>,
    /// The cells that an analysis asks about at a time. Default 64, which suits a CPU.
    pub chunk_cells: usize,
    pub(crate) features: Option<Vec<Vec<String>>>,
    pub(crate) settings: serde_json::Value,
}

impl<B: Backend> Model<B> {
    /// Its networks; there is at least one.
    pub fn members(&self) -> &[Member<B>] {
        &self.members
    }

    /// The sizes of each member.
    pub fn architecture(&self) -> &Architecture {
        self.members[0].network.architecture()
    }

    /// Predicts with this solver and these steps, in place of the stored ones.
    pub fn set_integrator(&mut self, integrator: &Integrator<B>) {
        for member in &mut self.members {
            member.integrator = integrator.clone();
            member.working = integrator.clone();
        }
    }

    /// Takes the steps of the best estimates for samples, edits and derivatives too. That is slower.
    pub fn use_precise_steps(&mut self) {
        self.members.iter_mut().for_each(|member| member.working = member.integrator.clone());
    }

    /// The names of each modality's features. The authors' files have none.
    pub fn features(&self) -> Option<&[Vec<String>]> {
        self.features.as_deref()
    }

    /// The settings that it was trained with, as a record; null for the authors' files.
    pub fn settings(&self) -> &serde_json::Value {
        &self.settings
    }

    /// Whether it takes motif scores.
    pub fn has_motifs(&self) -> bool {
        self.architecture().features().len() > 1
    }

    /// Selects the model's features in `data`, by name.
    ///
    /// A model without names takes the data's features in order, and keeps their names.
    pub fn align(&mut self, data: &mut Multiome) -> Result<(), ModelError> {
        self.check_modalities(data)?;
        if let Some(features) = &self.features {
            data.select_features(features)?;
        }
        self.check_aligned(data)?;
        self.features = Some(feature_names(data));
        Ok(())
    }

    /// Checks that `data` has just the model's features, in its order.
    pub fn check_aligned(&self, data: &Multiome) -> Result<(), ModelError> {
        self.check_modalities(data)?;
        for (index, modality) in data.modalities().iter().enumerate() {
            let kind = modality.kind();
            let found = modality.columns().len();
            let expected = self.architecture().features()[index];
            match self.features() {
                Some(names) if names[index] != modality.features() => {
                    return Err(ModelError::NotAligned(kind));
                }
                None if found != expected => {
                    return Err(ModelError::FeatureCount { kind, expected, found });
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn check_modalities(&self, data: &Multiome) -> Result<(), ModelError> {
        match (self.has_motifs(), data.modalities().len() > 1) {
            (true, false) => Err(ModelError::NeedsMotifs),
            (false, true) => Err(ModelError::TakesNoMotifs),
            _ => Ok(()),
        }
    }
}

pub(crate) fn feature_names(data: &Multiome) -> Vec<Vec<String>> {
    data.modalities().iter().map(|modality| modality.features()).collect()
}
