use std::path::Path;

use burn::tensor::backend::Backend;
use dynavelo_backend::Compute;
use dynavelo_core::derivatives::Analysable;
use dynavelo_core::dynamics::Dynamics;
use dynavelo_core::{Annotations, Fitted, Footprint, Multiome};
use dynavelo_forecast::Forecaster;
use dynavelo_model::{Model, ModelError, Prediction, Sampling};
use dynavelo_train::kind_of;
use dynavelo_vectorfield::Dynamo;

use crate::{Error, Solvers};

/// What a model file may hold.
pub(crate) enum AnyModel<B: Backend> {
    DynaVelo(Model<B>),
    Dynamo(Dynamo<B>),
    Forecaster(Forecaster<B>),
}

pub(crate) type Predictions<'a> = Box<dyn Iterator<Item = Result<Prediction, Error>> + 'a>;

impl<B: Backend> AnyModel<B> {
    /// Reads the contents of the file at `path`.
    pub fn from_bytes(bytes: &[u8], path: &Path, device: &B::Device) -> Result<Self, Error> {
        Ok(match kind_of(bytes).as_deref() {
            Some(dynavelo_vectorfield::KIND) => {
                Self::Dynamo(Dynamo::from_bytes(bytes, path, device)?)
            }
            Some(dynavelo_forecast::KIND) => {
                Self::Forecaster(Forecaster::from_bytes(bytes, path, device)?)
            }
            Some(_) => Self::DynaVelo(Model::from_bytes(bytes, path, &[], device)?),
            // It reads the authors' files too, and says what is wrong with any other.
            None => Self::DynaVelo(Model::load(path, device)?),
        })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        match self {
            Self::DynaVelo(model) => model.to_bytes(),
            Self::Dynamo(model) => model.to_bytes(),
            Self::Forecaster(model) => model.to_bytes(),
        }
    }

    pub fn dynavelo(&self) -> Option<&Model<B>> {
        if let Self::DynaVelo(model) = self { Some(model) } else { None }
    }

    pub fn dynamics(&self) -> &dyn Dynamics {
        match self {
            Self::DynaVelo(model) => model,
            Self::Dynamo(model) => model,
            Self::Forecaster(model) => model,
        }
    }

    pub fn footprint(&self) -> Option<Footprint> {
        match self {
            Self::DynaVelo(model) => model.footprint,
            Self::Dynamo(model) => model.footprint,
            Self::Forecaster(_) => None,
        }
    }

    pub fn solvers(&self) -> Option<Solvers> {
        Some(match self.dynavelo()?.members() {
            [only] => Solvers::One(only.integrator.stored()),
            members => {
                Solvers::Each(members.iter().map(|member| member.integrator.stored()).collect())
            }
        })
    }

    pub fn fitted(
        self,
        data: Multiome,
        annotations: &Annotations,
    ) -> Result<Box<Fitted<dyn Analysable>>, Error> {
        Ok(match self {
            Self::DynaVelo(model) => Box::new(Fitted::new(model, data, annotations)?),
            Self::Dynamo(model) => Box::new(Fitted::new(model, data, annotations)?),
            Self::Forecaster(model) => Box::new(Fitted::new(model, data, annotations)?),
        })
    }

    /// Selects the model's features in `data`.
    pub fn align(&mut self, data: &mut Multiome) -> Result<(), Error> {
        let genes = match self {
            Self::DynaVelo(model) => return Ok(model.align(data)?),
            _ if data.modalities().len() > 1 => return Err(ModelError::TakesNoMotifs.into()),
            Self::Dynamo(model) => model.genes.clone(),
            Self::Forecaster(model) => model.genes().into(),
        };
        Ok(data.select_features(&[genes])?)
    }

    pub fn predict<'a>(
        &'a self,
        data: &'a Multiome,
        sampling: Sampling,
        compute: &'a Compute<B>,
    ) -> Result<Predictions<'a>, Error> {
        Ok(match self {
            Self::DynaVelo(model) => {
                Box::new(model.predict(data, sampling, compute)?.map(|chunk| Ok(chunk?)))
            }
            _ => Box::new(Prediction::of_any_model(self.dynamics(), data).map(|chunk| Ok(chunk?))),
        })
    }
}
