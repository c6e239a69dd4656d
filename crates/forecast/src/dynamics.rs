//! A forecaster behind the traits that analyses use. A unit of time is one step.

use burn::tensor::backend::Backend;
use dynavelo_backend::{Rows, host};
use dynavelo_core::DataError;
use dynavelo_core::derivatives::{CellJacobian, Core, Differentiable, Factors};
use dynavelo_core::dynamics::{Course, Dynamics, DynamicsError, Input, RollOut, Snapshot};
use dynavelo_core::random::Generator;
use dynavelo_ode::follow;
use ndarray::Array2;

use crate::Forecaster;

impl<B: Backend> Forecaster<B> {
    fn upload(&self, inputs: &[Array2<f32>]) -> Result<Rows<B>, DynamicsError> {
        let width = inputs.iter().map(Array2::ncols).sum();
        DataError::check_length("a row of the input", width, self.genes.len())
            .map_err(|error| DynamicsError(error.into()))?;
        Ok(host::from_array(inputs[0].view(), &self.members[0].0[0].device()))
    }

    fn snapshot(&self, member: usize, state: Rows<B>, time: Option<f32>) -> Snapshot {
        let times = time.map(|time| vec![time; state.dims()[0]]);
        let velocity = self.members[member].velocity(state.clone());
        Snapshot {
            states: vec![host::to_array(state)],
            velocities: vec![host::to_array(velocity)],
            times,
        }
    }
}

impl<B: Backend> Dynamics for Forecaster<B> {
    fn inputs(&self) -> Vec<Input> {
        vec![Input::named(self.genes.clone())]
    }

    fn member_count(&self) -> usize {
        self.members.len()
    }

    fn observe_member(
        &self,
        member: usize,
        inputs: &[Array2<f32>],
    ) -> Result<Snapshot, DynamicsError> {
        Ok(self.snapshot(member, self.upload(inputs)?, None))
    }
}

impl<B: Backend> Differentiable for Forecaster<B> {
    fn factors(&self, member: usize) -> Factors {
        let weights = &self.members[member].0;
        Factors {
            regulators: host::to_array(weights[0].clone()),
            targets: host::to_array(weights[2].clone().transpose()),
        }
    }

    fn jacobians(
        &self,
        member: usize,
        inputs: &[Array2<f32>],
    ) -> Result<Vec<CellJacobian>, DynamicsError> {
        let is_on = host::to_array(self.members[member].layer(0, self.upload(inputs)?))
            .mapv(|unit| f32::from(unit > 0.0));
        Ok(is_on
            .rows()
            .into_iter()
            .map(|units| CellJacobian {
                core: Core::Diagonal(units.to_owned()),
                silent: Vec::new(),
            })
            .collect())
    }
}

impl<B: Backend> RollOut for Forecaster<B> {
    fn roll_out(
        &self,
        member: usize,
        inputs: &[Array2<f32>],
        (course, points): (Course, usize),
        _: Option<&mut [Generator]>,
        visit: &mut dyn FnMut(Snapshot),
    ) -> Result<(), DynamicsError> {
        let path = follow(&self.members[member], self.upload(inputs)?, course.length(), points)
            .map_err(|error| DynamicsError(error.into()))?;
        path.into_iter().for_each(|(time, state)| visit(self.snapshot(member, state, Some(time))));
        Ok(())
    }
}
