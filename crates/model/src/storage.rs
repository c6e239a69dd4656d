//! Models in files. docs/formats.md describes the layout.

use std::path::Path;

use burn::tensor::backend::Backend;
use dynavelo_backend::{Rows, host};
use dynavelo_core::random::Seed;
use dynavelo_train::{Checkpoint, CheckpointError, Progress, Tensors, is_pytorch, read_pytorch};
use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use crate::model::CHUNK_CELLS;
use crate::{Architecture, Draw, Integrator, Member, Model, ModelError, Network};

pub(crate) const KIND: &str = "dynavelo";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Description {
    pub features: Option<Vec<Vec<String>>>,
    pub motif_sources: Option<Vec<String>>,
    pub settings: serde_json::Value,
    pub members: Vec<StoredMember>,
    /// Only in the checkpoint of an unfinished fit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unfinished: Option<Unfinished>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct StoredMember {
    pub integrator: Integrator,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub speed: Option<f32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub working: Option<Integrator>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Unfinished {
    pub data: String,
    pub progress: Progress,
    /// The histories of the members before the last.
    #[serde(default)]
    pub finished: Vec<Progress>,
    pub integrator: Integrator,
}

impl<B: Backend> Model<B> {
    /// Writes a safetensors file. An older file at `path` stays until the new one is whole.
    pub fn save(&self, path: &Path) -> Result<(), ModelError> {
        Ok(self.to_checkpoint().save(KIND, path)?)
    }

    /// Reads a saved model, the best model of an unfinished fit, or the authors' `.pth` file.
    pub fn load(path: &Path, device: &B::Device) -> Result<Self, ModelError> {
        let damaged = |reason| CheckpointError::damaged(path, reason);
        if !is_pytorch(path)? {
            let checkpoint = Checkpoint::load(KIND, path)?;
            return Ok(Self::from_checkpoint(&checkpoint, device).map_err(damaged)?);
        }
        let network =
            network_of(&read_pytorch(path, "model_state_dict")?, device).map_err(damaged)?;
        let integrator = Integrator::for_prediction(&network, &wide_draw(&network))?;
        Ok(Self {
            members: vec![Member { network, working: integrator.clone(), integrator, speed: 1.0 }],
            chunk_cells: CHUNK_CELLS,
            features: None,
            motif_sources: None,
            settings: serde_json::Value::Null,
        })
    }

    pub(crate) fn to_checkpoint(&self) -> Checkpoint<Description> {
        let stored = |member: &Member<B>| StoredMember {
            integrator: member.integrator.clone(),
            speed: (self.members.len() > 1).then_some(member.speed),
            working: (member.working != member.integrator).then(|| member.working.clone()),
        };
        let description = Description {
            features: self.features.clone(),
            motif_sources: self.motif_sources.clone(),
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
        device: &B::Device,
    ) -> Result<Self, String> {
        let Description { features, motif_sources, settings, members, .. } =
            checkpoint.description.clone();
        let member = |(index, StoredMember { integrator, speed, working })| {
            let network = network_of(&within(&member_prefix(index), &checkpoint.tensors), device)?;
            let working = working.unwrap_or_else(|| integrator.clone());
            Ok(Member { network, integrator, working, speed: speed.unwrap_or(1.0) })
        };
        let members =
            members.into_iter().enumerate().map(member).collect::<Result<Vec<_>, String>>()?;
        let architecture = members.first().ok_or("it holds no network")?.network.architecture();
        let fits = |member: &Member<B>| {
            member.network.architecture() == architecture
                && member.speed > 0.0
                && member.speed.is_finite()
        };
        let counts = architecture.features().iter().copied();
        if features.as_ref().is_some_and(|names| !names.iter().map(Vec::len).eq(counts)) {
            Err("its feature names do not fit its weights".into())
        } else if !members.iter().all(fits) {
            Err("its members do not fit together".into())
        } else {
            Ok(Self { members, chunk_cells: CHUNK_CELLS, features, motif_sources, settings })
        }
    }
}

fn member_prefix(index: usize) -> String {
    format!("member.{index}.")
}

fn network_of<B: Backend>(tensors: &Tensors, device: &B::Device) -> Result<Network<B>, String> {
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
