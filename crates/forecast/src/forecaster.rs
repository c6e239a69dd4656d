use std::path::Path;

use burn::tensor::backend::Backend;
use dynavelo_backend::{Rows, host};
use dynavelo_core::DataError;
use dynavelo_core::stats::percentile;
use dynavelo_train::{Checkpoint, CheckpointError};
use ndarray::{Array1, Array2, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use crate::ForecastError;
use crate::network::{NAMES, Network, advance, shapes};

/// The kind of model in its files.
pub const KIND: &str = "rnaforecaster";

/// A trained ensemble.
#[derive(Clone, Debug)]
pub struct Forecaster<B: Backend> {
    pub(crate) genes: Vec<String>,
    /// Twice each gene's highest training value.
    pub(crate) caps: Array1<f32>,
    pub(crate) members: Vec<Network<B>>,
}

/// A gene that is held at a level through a forecast.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Clamp {
    /// Its position among the genes.
    pub gene: usize,
    /// Its log expression.
    pub level: f32,
}

#[derive(Serialize, Deserialize)]
struct Description {
    features: [Vec<String>; 1],
    members: usize,
}

impl<B: Backend> Forecaster<B> {
    /// The genes' names.
    pub fn genes(&self) -> &[String] {
        &self.genes
    }

    /// Just one member of the ensemble.
    pub fn member(&self, member: usize) -> Self {
        Self {
            genes: self.genes.clone(),
            caps: self.caps.clone(),
            members: vec![self.members[member].clone()],
        }
    }

    /// Cells × genes after each step: the median of the members' own forecasts.
    ///
    /// After every step, expression is floored at zero and capped, and `clamps` are set again.
    pub fn forecast(
        &self,
        start: ArrayView2<f32>,
        steps: usize,
        clamps: &[Clamp],
    ) -> Result<Vec<Array2<f32>>, ForecastError> {
        DataError::check_length("a row of the input", start.ncols(), self.genes.len())?;
        let device = self.members[0].0[0].device();
        let mut start = start.to_owned();
        let clamp = |state: &mut Array2<f32>| {
            clamps.iter().for_each(|Clamp { gene, level }| state.column_mut(*gene).fill(*level))
        };
        clamp(&mut start);
        let ones = Rows::ones([start.nrows(), 1], &device);
        let mut states = vec![start; self.members.len()];
        let step = |step: usize| {
            for (state, network) in states.iter_mut().zip(&self.members) {
                let next = advance(network, host::from_array(state.view(), &device), ones.clone())
                    .map_err(|_| ForecastError::BlowUp(step))?;
                *state = host::to_array(next);
                state.zip_mut_with(&self.caps, |value, cap| *value = value.max(0.0).min(*cap));
                clamp(state);
            }
            let mut values = vec![0.0; states.len()];
            Ok(Array2::from_shape_fn(states[0].dim(), |at| {
                values.iter_mut().zip(&states).for_each(|(value, state)| *value = state[at]);
                percentile(&mut values, 50.0)
            }))
        };
        (1..=steps).map(step).collect()
    }

    /// Writes a safetensors file.
    pub fn save(&self, path: &Path) -> Result<(), ForecastError> {
        Ok(self.to_checkpoint().save(KIND, path)?)
    }

    /// The contents of that file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.to_checkpoint().to_bytes(KIND)
    }

    fn to_checkpoint(&self) -> Checkpoint<Description> {
        let parameters = self.members.iter().enumerate().flat_map(|(member, network)| {
            NAMES.iter().zip(&network.0).map(move |(name, values)| {
                (format!("member.{member}.{name}"), host::to_array(values.clone()).into())
            })
        });
        let tensors = parameters
            .chain([("caps".into(), self.caps.clone().insert_axis(Axis(0)).into())])
            .collect();
        let description =
            Description { features: [self.genes.clone()], members: self.members.len() };
        Checkpoint { description, tensors }
    }

    /// Reads a file that [`save`](Self::save) wrote.
    pub fn load(path: &Path, device: &B::Device) -> Result<Self, ForecastError> {
        let bytes = std::fs::read(path).map_err(CheckpointError::reading(path))?;
        Self::from_bytes(&bytes, path, device)
    }

    /// Reads its contents. `origin` names them in errors.
    pub fn from_bytes(
        bytes: &[u8],
        origin: &Path,
        device: &B::Device,
    ) -> Result<Self, ForecastError> {
        let stored = Checkpoint::<Description>::from_bytes(KIND, bytes, origin)?;
        let Description { features: [genes], members } = &stored.description;
        let matrix = |name: &str, shape: [usize; 2]| stored.matrix(name, shape.map(Some), origin);
        let network = |member: usize| {
            let parameter = |(name, shape)| {
                Ok(host::from_array(
                    matrix(&format!("member.{member}.{name}"), shape)?.view(),
                    device,
                ))
            };
            NAMES
                .into_iter()
                .zip(shapes(genes.len()))
                .map(parameter)
                .collect::<Result<_, CheckpointError>>()
                .map(Network)
        };
        let members = (0..*members.max(&1)).map(network).collect::<Result<_, _>>()?;
        Ok(Self {
            genes: genes.clone(),
            caps: matrix("caps", [1, genes.len()])?.remove_axis(Axis(0)),
            members,
        })
    }
}
