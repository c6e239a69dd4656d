//! The paper's terms.

use std::f64::consts::TAU;

use burn::tensor::backend::Backend;
use dynavelo_backend::{Rows, host, ops};
use dynavelo_core::{DataError, Guide, Kind, Labels, Multiome};

use super::{LossTerm, Pass, Pooled};
use crate::beta::Beta;

/// The negative log-likelihood of one modality (equation 6): Gaussian with σ = 0.1.
#[derive(Clone, Debug)]
pub struct Reconstruction {
    modality: usize,
    kind: Kind,
    weights: Vec<f32>,
}

impl Reconstruction {
    const SIGMA: f64 = 0.1;

    /// Weights each cell by the inverse of its group's size.
    pub fn new(
        data: &Multiome,
        modality: usize,
        labels: Option<&Labels>,
    ) -> Result<Self, DataError> {
        let mut weights = vec![1.0; data.cells()];
        if let Some(labels) = labels {
            let groups = data.groups_in_use(labels)?;
            let sizes = groups.sizes();
            weights = groups.codes().iter().map(|code| (sizes[*code] as f32).recip()).collect();
        }
        Ok(Self { modality, kind: data.modalities()[modality].kind(), weights })
    }
}

impl<B: Backend> LossTerm<B> for Reconstruction {
    fn name(&self) -> String {
        format!("nll_{}", self.kind).to_lowercase()
    }

    fn per_cell(&self, pass: &Pass<B>, _: &[Pooled<B>]) -> Rows<B> {
        let observed = pass.inputs[self.modality].clone();
        let [cells, features] = observed.dims();
        let device = observed.device();
        let mean_weight = pass.batch.iter().map(|cell| self.weights[*cell]).sum::<f32>()
            / pass.batch.len() as f32;
        let scale = (2.0 * Self::SIGMA * Self::SIGMA) as f32 * mean_weight;
        let weights = pass.cells.iter().map(|cell| self.weights[*cell] / scale).collect();
        let squares =
            ops::squared_distance(pass.outputs.decoded[self.modality].state.clone(), observed);
        (squares * host::upload(weights, [cells, 1], &device))
            .add_scalar(features as f64 * (Self::SIGMA * TAU.sqrt()).ln())
    }
}

/// Minus the cosine between RNA velocity and the guide, over the guide's genes (equation 7).
#[derive(Clone, Debug)]
pub struct GuideCosine(Guide);

impl GuideCosine {
    /// Checks that the guide fits the data.
    pub fn new(data: &Multiome, guide: Guide) -> Result<Self, DataError> {
        guide.places(data.rna())?;
        Ok(Self(guide))
    }
}

impl<B: Backend> LossTerm<B> for GuideCosine {
    fn name(&self) -> String {
        "velocity".into()
    }

    fn per_cell(&self, pass: &Pass<B>, _: &[Pooled<B>]) -> Rows<B> {
        let velocity = pass.outputs.decoded[0].velocity.clone();
        let guide = host::upload(
            self.0.gather(pass.data.rna(), pass.cells),
            velocity.dims(),
            &velocity.device(),
        );
        -ops::cosine_to(velocity, guide)
    }
}

/// The mean squared difference between two cells' cosines in RNA and in motif velocity (equation 8).
#[derive(Clone, Copy, Debug)]
pub struct Consistency;

impl<B: Backend> LossTerm<B> for Consistency {
    fn name(&self) -> String {
        "consistency".into()
    }

    fn pool(&self, pass: &Pass<B>) -> Vec<Rows<B>> {
        pass.outputs
            .decoded
            .iter()
            .map(|decoded| ops::unit_rows(decoded.velocity.clone()))
            .collect()
    }

    fn per_cell(&self, pass: &Pass<B>, pooled: &[Pooled<B>]) -> Rows<B> {
        let cosines =
            |units: &Pooled<B>| ops::matmul(units.own.clone(), units.batch.clone().transpose());
        let difference = cosines(&pooled[0]) - cosines(&pooled[pooled.len() - 1]);
        let [cells, batch] = difference.dims();
        let mut others = vec![1.0; cells * batch];
        (0..cells).for_each(|row| others[row * batch + pass.offset + row] = 0.0);
        let others = host::upload(others, [cells, batch], &difference.device());
        let value = (difference * others).square().mean_dim(1);
        // The other cell of each pair is a constant here. By symmetry it adds the same gradient again.
        value.clone().mul_scalar(2.0) - host::constant(value)
    }
}

/// The divergence of z(0) from N(0, I) (equation 9).
#[derive(Clone, Copy, Debug)]
pub struct StartDivergence;

impl<B: Backend> LossTerm<B> for StartDivergence {
    fn name(&self) -> String {
        "kl_z0".into()
    }

    fn per_cell(&self, pass: &Pass<B>, _: &[Pooled<B>]) -> Rows<B> {
        let mean = pass.posterior.start_mean.clone();
        let std = pass.posterior.start_std.clone();
        ((mean.square() + std.clone().square()).sub_scalar(1.0).mul_scalar(0.5) - std.log())
            .sum_dim(1)
    }
}

/// The divergence of t from Beta(2, 2) (equation 9).
#[derive(Clone, Copy, Debug)]
pub struct TimeDivergence;

impl<B: Backend> LossTerm<B> for TimeDivergence {
    fn name(&self) -> String {
        "kl_time".into()
    }

    fn per_cell(&self, pass: &Pass<B>, _: &[Pooled<B>]) -> Rows<B> {
        pass.posterior.of_time(|_, time| time.divergence(Beta { alpha: 2.0, beta: 2.0 }))
    }
}
