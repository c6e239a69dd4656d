//! The loss as the trainer sees it.

use burn::tensor::backend::Backend;
use dynavelo_backend::Rows;
use dynavelo_core::random::{Generator, Seed};
use dynavelo_ode::OdeError;
use dynavelo_train::{Evaluation, Gradients, Losses, Objective, Symptom};

use crate::{Architecture, BatchLoss, Integrator, Method, Network};

const STEPS_BETWEEN_CALIBRATIONS: usize = 25;
const TRAINING_PROBE_CELLS: usize = 32;

/// The loss with sampled starts and times, and solver steps kept under error control.
pub(crate) struct Elbo<'a, B: Backend> {
    pub batch_loss: BatchLoss<'a, B>,
    pub architecture: Architecture,
    /// The solver that error control chooses steps for.
    pub method: Method<B>,
    pub integrator: Integrator<B>,
    /// Whether `integrator` stays as it is.
    pub fixed: bool,
}

impl<B: Backend> Elbo<'_, B> {
    pub fn network(&self, parameters: &[Rows<B>]) -> Network<B> {
        Network::new(self.architecture.clone(), parameters.to_vec())
    }

    fn evaluate(
        &self,
        network: &Network<B>,
        cells: &[usize],
        seed: Seed,
        differentiate: bool,
    ) -> Evaluation<(Losses, Gradients<B>)> {
        let result = self.batch_loss.evaluate(
            network,
            &self.integrator,
            (cells, seed),
            differentiate,
            |posterior, rows| posterior.sample(&mut generators(seed, rows)),
        );
        result.map_err(unsolvable)
    }
}

impl<B: Backend> Objective<B> for Elbo<'_, B> {
    fn losses(&self, parameters: &[Rows<B>], cells: &[usize], seed: Seed) -> Evaluation<Losses> {
        Ok(self.evaluate(&self.network(parameters), cells, seed, false)?.0)
    }

    fn decays(&self, parameter: usize) -> bool {
        Network::<B>::is_encoder_weight(&self.architecture, parameter)
    }

    fn gradients(
        &mut self,
        parameters: &[Rows<B>],
        cells: &[usize],
        seed: Seed,
        step: usize,
    ) -> Evaluation<(Losses, Gradients<B>)> {
        let network = self.network(parameters);
        if !self.fixed && step.is_multiple_of(STEPS_BETWEEN_CALIBRATIONS) {
            let BatchLoss { data, compute, .. } = self.batch_loss;
            let probes = &cells[..cells.len().min(TRAINING_PROBE_CELLS)];
            let integrator = compute.workers.run(|| {
                let posterior = network.encode(&network.inputs(data, probes));
                Integrator::for_training(
                    &self.method,
                    &network,
                    &posterior.sample(&mut generators(seed, 0..probes.len())),
                )
            });
            self.integrator = integrator.map_err(unsolvable)?;
        }
        self.evaluate(&network, cells, seed, true)
    }
}

pub(crate) fn generators(seed: Seed, rows: std::ops::Range<usize>) -> Vec<Generator> {
    rows.map(|row| seed.numbered(row).generator()).collect()
}

pub(crate) fn unsolvable(_: OdeError) -> Symptom {
    Symptom::Unsolvable { reason: "the latent state blew up".into() }
}
