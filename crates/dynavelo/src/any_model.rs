use std::path::Path;

use burn::tensor::backend::Backend;
use dynavelo_backend::Compute;
use dynavelo_core::derivatives::Analysable;
use dynavelo_core::{Annotations, Fitted, Multiome};
use dynavelo_forecast::Forecaster;
use dynavelo_model::{Estimate, Model, ModelError, Prediction, Sampling};
use dynavelo_train::kind_of;
use dynavelo_vectorfield::Dynamo;
use ndarray::Array2;

use crate::Error;

/// What a model file may hold.
pub(crate) enum AnyModel<B: Backend> {
    DynaVelo(Model<B>),
    Dynamo(Dynamo<B>),
    Forecaster(Forecaster<B>),
}

pub(crate) type Predictions<'a> = Box<dyn Iterator<Item = Result<Prediction, Error>> + 'a>;

impl<B: Backend> AnyModel<B> {
    pub fn load(path: &Path, device: &B::Device) -> Result<Self, Error> {
        Ok(match kind_of(path).as_deref() {
            Ok(dynavelo_vectorfield::KIND) => Self::Dynamo(Dynamo::load(path, device)?),
            Ok(dynavelo_forecast::KIND) => Self::Forecaster(Forecaster::load(path, device)?),
            // It reads the authors' files too, and says what is wrong with any other.
            _ => Self::DynaVelo(Model::load(path, device)?),
        })
    }

    pub fn save(&self, path: &Path) -> Result<(), Error> {
        match self {
            Self::DynaVelo(model) => model.save(path)?,
            Self::Dynamo(model) => model.save(path)?,
            Self::Forecaster(model) => model.save(path)?,
        }
        Ok(())
    }

    pub fn dynavelo(&self) -> Option<&Model<B>> {
        if let Self::DynaVelo(model) = self { Some(model) } else { None }
    }

    pub fn dynamics(&self) -> &dyn Analysable {
        match self {
            Self::DynaVelo(model) => model,
            Self::Dynamo(model) => model,
            Self::Forecaster(model) => model,
        }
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

    /// A model without a latent space has no columns in its latent states and time.
    pub fn predict<'a>(
        &'a self,
        data: &'a Multiome,
        sampling: Sampling,
        compute: &'a Compute<B>,
    ) -> Result<Predictions<'a>, Error> {
        if let Self::DynaVelo(model) = self {
            return Ok(Box::new(model.predict(data, sampling, compute)?.map(|chunk| Ok(chunk?))));
        }
        let (model, exact) = (self.dynamics(), |mean| Estimate { mean, std: None, spread: None });
        let chunk = move |first: usize| {
            let cells = first..data.cells().min(first + 256);
            let (snapshot, nothing) = (
                model.observe(&data.inputs(&cells.clone().collect::<Vec<_>>()))?,
                exact(Array2::zeros((cells.len(), 0))),
            );
            let ([states, velocities], [time, start, latent, latent_velocity]) = (
                [snapshot.states, snapshot.velocities]
                    .map(|parts| parts.into_iter().map(exact).collect()),
                [(); 4].map(|()| nothing.clone()),
            );
            Ok(Prediction { cells, time, start, latent, latent_velocity, states, velocities })
        };
        Ok(Box::new((0..data.cells()).step_by(256).map(chunk)))
    }
}
