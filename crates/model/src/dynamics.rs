//! The model behind the traits that analyses use.

use burn::tensor::backend::Backend;
use dynavelo_backend::{Rows, host};
use dynavelo_core::DataError;
use dynavelo_core::dynamics::{Course, Dynamics, DynamicsError, Input, RollOut, Snapshot};
use dynavelo_core::random::Generator;
use dynavelo_ode::OdeError;
use ndarray::Array2;

use crate::network::ENCODER;
use crate::{Draw, Integrator, Member, Model, ModelError, Outputs, Posterior};

/// A roll-out is longer than most cells' own time, for which the stored steps were chosen.
const FEWEST_STEPS_PER_UNIT: usize = 16;
const LONGEST_COURSE: f32 = 100.0;

impl From<ModelError> for DynamicsError {
    fn from(error: ModelError) -> Self {
        Self(error.into())
    }
}

impl<B: Backend> Member<B> {
    /// Follows the field from each cell's start to its time, with velocities on the ensemble's scale.
    pub fn flow(&self, draw: Draw<B>) -> Result<Outputs<B>, OdeError> {
        Ok(self.decode(self.integrator.solve(&self.network, draw)?))
    }

    /// As [`flow`](Self::flow), with the working steps.
    pub fn working_flow(&self, draw: Draw<B>) -> Result<Outputs<B>, OdeError> {
        if self.working == self.integrator {
            return self.flow(draw);
        }
        Ok(self.decode(self.working.solve_in_strides(&self.network, draw)?))
    }

    pub(crate) fn decode(&self, latent: Rows<B>) -> Outputs<B> {
        let mut outputs = self.network.decode(latent);
        for decoded in outputs.decoded.iter_mut().filter(|_| self.speed != 1.0) {
            decoded.velocity = decoded.velocity.clone().mul_scalar(self.speed);
        }
        outputs
    }

    /// `features` are the widths that `inputs` must have.
    pub(crate) fn upload(
        &self,
        inputs: &[Array2<f32>],
        features: &[usize],
    ) -> Result<Vec<Rows<B>>, ModelError> {
        DataError::check_length("the list of modalities", inputs.len(), features.len())?;
        for (input, features) in inputs.iter().zip(features) {
            DataError::check_length("a row of the input", input.ncols(), *features)?;
            DataError::check_length(
                "a column of the input",
                input.nrows(),
                inputs[0].nrows().max(1),
            )?;
        }
        Ok(inputs
            .iter()
            .map(|input| host::from_array(input.view(), &self.network.device()))
            .collect())
    }

    fn encode(&self, inputs: &[Array2<f32>]) -> Result<Posterior<B>, ModelError> {
        Ok(self.network.encode(&self.upload(inputs, self.network.architecture().features())?))
    }
}

pub(crate) fn snapshot<B: Backend>(outputs: Outputs<B>, time: Rows<B>) -> Snapshot {
    let arrays = outputs
        .decoded
        .into_iter()
        .map(|part| (host::to_array(part.state), host::to_array(part.velocity)));
    let (states, velocities) = arrays.unzip();
    Snapshot { states, velocities, times: Some(host::download(time)) }
}

impl<B: Backend> Dynamics for Model<B> {
    fn inputs(&self) -> Vec<Input> {
        let input = |(modality, width): (usize, &usize)| Input {
            width: *width,
            names: self.features().map(|names| names[modality].clone()),
        };
        self.architecture().features().iter().enumerate().map(input).collect()
    }

    fn member_count(&self) -> usize {
        self.members.len()
    }

    fn chunk_cells(&self) -> usize {
        self.chunk_cells.max(1)
    }

    fn observe_member(
        &self,
        member: usize,
        inputs: &[Array2<f32>],
    ) -> Result<Snapshot, DynamicsError> {
        let member = &self.members[member];
        let draw = member.encode(inputs)?.mean();
        Ok(snapshot(member.flow(draw.clone()).map_err(ModelError::from)?, draw.time))
    }

    fn encoders(&self, member: usize) -> Option<Vec<Array2<f32>>> {
        let network = &self.members[member].network;
        let weight = |modality| host::to_array(network.layer(modality, ENCODER)[0].clone());
        Some((0..self.architecture().latent().len()).map(weight).collect())
    }

    fn observe_codes(
        &self,
        member: usize,
        codes: &[Array2<f32>],
        draws: Option<&mut [Generator]>,
    ) -> Result<Snapshot, DynamicsError> {
        let member = &self.members[member];
        let widths: Vec<usize> =
            self.architecture().latent().iter().map(|latent| 2 * latent).collect();
        let posterior = member.network.posterior(&member.upload(codes, &widths)?);
        let draw = draws
            .map_or_else(|| posterior.mean(), |generators| posterior.coupled_sample(generators));
        Ok(snapshot(member.working_flow(draw.clone()).map_err(ModelError::from)?, draw.time))
    }
}

impl<B: Backend> RollOut for Model<B> {
    fn roll_out(
        &self,
        member: usize,
        inputs: &[Array2<f32>],
        (course, points): (Course, usize),
        draws: Option<&mut [Generator]>,
        visit: &mut dyn FnMut(Snapshot),
    ) -> Result<(), DynamicsError> {
        let member = &self.members[member];
        let posterior = member.encode(inputs)?;
        let Draw { start, time } =
            draws.map_or_else(|| posterior.mean(), |generators| posterior.sample(generators));
        let (from, length, way) = match course {
            Course::Whole => (time.zeros_like(), 1.0, Draw { start, time: time.ones_like() }),
            Course::Past => (time.zeros_like(), 1.0, Draw { start, time }),
            Course::Onward(length) => {
                let valid = length.abs() <= LONGEST_COURSE;
                dynavelo_train::TrainError::require(
                    valid,
                    "length of a roll-out",
                    "from -100 to 100",
                    length.into(),
                )
                .map_err(ModelError::from)?;
                let start = member
                    .integrator
                    .solve(&member.network, Draw { start, time: time.clone() })
                    .map_err(ModelError::from)?;
                (
                    time.clone(),
                    length.abs(),
                    Draw { start, time: time.full_like(length * member.speed) },
                )
            }
        };
        let steps = length * member.integrator.steps().max(FEWEST_STEPS_PER_UNIT) as f32;
        let fractions: Vec<f64> =
            (0..points).map(|point| point as f64 / (points - 1).max(1) as f64).collect();
        let path = Integrator::uniform(member.integrator.method.clone(), steps.ceil() as usize)
            .path(&member.network, way.clone(), &fractions);
        for (latent, fraction) in path.map_err(ModelError::from)?.dense.into_iter().zip(fractions) {
            visit(snapshot(
                member.decode(latent),
                from.clone() + way.time.clone().mul_scalar(fraction),
            ));
        }
        Ok(())
    }
}
