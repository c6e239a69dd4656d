//! Models in files. docs/formats.md describes the layout.

use std::path::Path;

use burn::tensor::backend::Backend;
use dynavelo_backend::{Rows, host};
use dynavelo_core::Footprint;
use dynavelo_core::random::Seed;
use dynavelo_train::{Checkpoint, CheckpointError, Progress, Tensors, is_pytorch, read_pytorch};
use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use crate::architecture::Misfit;
use crate::model::CHUNK_CELLS;
use crate::{
    Architecture, Draw, Integrator, Member, Method, Model, ModelError, Network, StoredSteps,
};

pub(crate) const KIND: &str = "dynavelo";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Description {
    pub features: Option<Vec<Vec<String>>>,
    pub motif_sources: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub footprint: Option<Footprint>,
    pub settings: serde_json::Value,
    pub members: Vec<StoredMember>,
    /// Only in the checkpoint of an unfinished fit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unfinished: Option<Unfinished>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct StoredMember {
    pub integrator: StoredSteps,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub speed: Option<f32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub working: Option<StoredSteps>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Unfinished {
    pub data: String,
    pub progress: Progress,
    /// The histories of the members before the last.
    #[serde(default)]
    pub finished: Vec<Progress>,
    pub integrator: StoredSteps,
}

impl<B: Backend> Model<B> {
    /// Writes a safetensors file. An older file at `path` stays until the new one is whole.
    pub fn save(&self, path: &Path) -> Result<(), ModelError> {
        Ok(self.to_checkpoint().save(KIND, path)?)
    }

    /// The contents of the file that [`save`](Self::save) writes.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.to_checkpoint().to_bytes(KIND)
    }

    /// Reads such contents. `origin` names them in errors, and `solvers` are as for [`load_with`](Self::load_with).
    pub fn from_bytes(
        bytes: &[u8],
        origin: &Path,
        solvers: &[Method<B>],
        device: &B::Device,
    ) -> Result<Self, ModelError> {
        let checkpoint = Checkpoint::from_bytes(KIND, bytes, origin)?;
        Self::from_checkpoint(&checkpoint, origin, solvers, device)
    }

    /// Reads a saved model, the best model of an unfinished fit, or the authors' `.pth` file.
    ///
    /// ```
    /// use dynavelo_model::backend::{Compute, DefaultBackend};
    /// use dynavelo_model::{Model, example};
    ///
    /// let compute = Compute::for_default_backend(None)?;
    /// let (_, model) = example::trained(&compute);
    /// let file = tempfile::NamedTempFile::new()?;
    /// model.save(file.path())?;
    /// let loaded = Model::<DefaultBackend>::load(file.path(), &compute.device)?;
    /// assert_eq!(loaded.to_bytes(), model.to_bytes());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn load(path: &Path, device: &B::Device) -> Result<Self, ModelError> {
        Self::load_with(path, &[], device)
    }

    /// As [`load`](Self::load), for a model that may run on one of your own `solvers`.
    pub fn load_with(
        path: &Path,
        solvers: &[Method<B>],
        device: &B::Device,
    ) -> Result<Self, ModelError> {
        if !is_pytorch(path)? {
            return Self::from_checkpoint(&Checkpoint::load(KIND, path)?, path, solvers, device);
        }
        let damaged = |reason| CheckpointError::damaged(path, reason);
        let network =
            network_of(&read_pytorch(path, "model_state_dict")?, device).map_err(damaged)?;
        let integrator =
            Integrator::for_prediction(&Method::tsit5(), &network, &wide_draw(&network))?;
        Ok(Self {
            members: vec![Member { network, working: integrator.clone(), integrator, speed: 1.0 }],
            chunk_cells: CHUNK_CELLS,
            features: None,
            motif_sources: None,
            footprint: None,
            settings: serde_json::Value::Null,
        })
    }

    pub(crate) fn to_checkpoint(&self) -> Checkpoint<Description> {
        let stored = |member: &Member<B>| StoredMember {
            integrator: member.integrator.stored(),
            speed: (self.members.len() > 1).then_some(member.speed),
            working: (member.working != member.integrator).then(|| member.working.stored()),
        };
        let description = Description {
            features: self.features.clone(),
            motif_sources: self.motif_sources.clone(),
            footprint: self.footprint,
            settings: self.settings.clone(),
            members: self.members.iter().map(stored).collect(),
            unfinished: None,
        };
        let tensors = self.members.iter().enumerate().flat_map(|(index, member)| {
            under(member_prefix(index), self.architecture(), member.network.parameters())
        });
        let tensors = tensors.collect();
        Checkpoint { description, tensors }
    }

    pub(crate) fn from_checkpoint(
        checkpoint: &Checkpoint<Description>,
        origin: &Path,
        solvers: &[Method<B>],
        device: &B::Device,
    ) -> Result<Self, ModelError> {
        let damaged = |reason: &str| ModelError::from(CheckpointError::damaged(origin, reason));
        let Description { features, motif_sources, footprint, settings, members: stored, .. } =
            checkpoint.description.clone();
        let mut members = Vec::new();
        for (index, StoredMember { integrator, speed, working }) in stored.into_iter().enumerate() {
            let tensors = within(&member_prefix(index), &checkpoint.tensors);
            members.push(Member {
                network: network_of(&tensors, device)
                    .map_err(|misfit| CheckpointError::damaged(origin, misfit))?,
                working: working.unwrap_or_else(|| integrator.clone()).restore(solvers)?,
                integrator: integrator.restore(solvers)?,
                speed: speed.unwrap_or(1.0),
            });
        }
        let first = members.first().ok_or_else(|| damaged("it holds no network"))?;
        let architecture = first.network.architecture();
        let fits = |member: &Member<B>| {
            member.network.architecture() == architecture
                && member.speed > 0.0
                && member.speed.is_finite()
        };
        let counts = architecture.features().iter().copied();
        if features.as_ref().is_some_and(|names| !names.iter().map(Vec::len).eq(counts)) {
            Err(damaged("its feature names do not fit its weights"))
        } else if !members.iter().all(fits) {
            Err(damaged("its members do not fit together"))
        } else {
            Ok(Self {
                members,
                chunk_cells: CHUNK_CELLS,
                features,
                motif_sources,
                footprint,
                settings,
            })
        }
    }
}

fn member_prefix(index: usize) -> String {
    format!("member.{index}.")
}

fn network_of<B: Backend>(tensors: &Tensors, device: &B::Device) -> Result<Network<B>, Misfit> {
    let architecture = Architecture::of(tensors)?;
    let parameters = architecture.import(tensors, device)?;
    Ok(Network::new(architecture, parameters))
}

/// Starts from one to three times the prior's spread, followed for the longest time.
///
/// They stand in for the cells of an imported model, whose steps must not depend on the input.
fn wide_draw<B: Backend>(network: &Network<B>) -> Draw<B> {
    let shape = [192, network.architecture().latent().iter().sum()];
    let mut random = Seed(0).named("import").generator();
    let value = |index| (1 + index / shape[1] % 3) as f32 * random.sample::<f32, _>(StandardNormal);
    let start =
        host::upload((0..shape[0] * shape[1]).map(value).collect(), shape, &network.device());
    Draw { start, time: Rows::ones([shape[0], 1], &network.device()) }
}

/// Exports `parameters` with `prefix` before each name.
pub(crate) fn under<B: Backend>(
    prefix: String,
    architecture: &Architecture,
    parameters: &[Rows<B>],
) -> impl Iterator<Item = (String, dynavelo_train::Stored)> {
    architecture
        .export(parameters)
        .into_iter()
        .map(move |(name, stored)| (format!("{prefix}{name}"), stored))
}

/// The tensors whose names have `prefix`, without it.
pub(crate) fn within(prefix: &str, tensors: &Tensors) -> Tensors {
    tensors
        .iter()
        .filter_map(|(name, stored)| Some((name.strip_prefix(prefix)?.into(), stored.clone())))
        .collect()
}
