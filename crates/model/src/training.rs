//! Fitting a model, one epoch at a time.

use std::path::Path;
use std::sync::atomic::AtomicBool;

use burn::tensor::backend::Backend;
use dynavelo_backend::{Compute, Rows};
use dynavelo_core::Multiome;
use dynavelo_core::random::{Generator, Seed};
use dynavelo_ode::OdeError;
use dynavelo_train::{
    Checkpoint, CheckpointError, Evaluation, Gradients, Losses, Objective, Progress, TrainError,
    TrainSettings, Trainer, TrainerState,
};

use crate::model::feature_names;

use crate::storage::{Description, KIND, Unfinished, under, within};
use crate::{
    Architecture, BatchLoss, Draw, Integrator, Loss, Method, Model, ModelError, Network, Sizes,
};

const STEPS_BETWEEN_CALIBRATIONS: usize = 25;
const TRAINING_PROBE_CELLS: usize = 32;
const FINAL_PROBE_CELLS: usize = 512;
const ADAM_PREFIXES: [&str; 3] = ["current.", "first_moment.", "second_moment."];

/// A fit in progress. The same seed gives the same model, on any number of threads.
pub struct Training<'a, B: Backend> {
    objective: Elbo<'a, B>,
    trainer: Trainer<'a>,
    state: TrainerState<B>,
    /// The steps in use at the end of the last epoch, and of the best one.
    integrators: [Integrator; 2],
    sizes: Sizes,
}

impl<'a, B: Backend> Training<'a, B> {
    /// Starts from random weights.
    pub fn new(
        data: &'a Multiome,
        loss: Loss<B>,
        sizes: Sizes,
        settings: TrainSettings,
        compute: &'a Compute<B>,
    ) -> Result<Self, ModelError> {
        loss.check()?;
        let architecture = Architecture::new(data, sizes)?;
        let state = TrainerState::new(
            architecture.initial(Seed(settings.seed).named("weights"), &compute.device),
        );
        let integrator = Integrator::uniform(Method::Tsit5, 1);
        Ok(Self {
            trainer: Trainer::new(settings, data.cells_by_name(), &compute.workers)?,
            integrators: [integrator.clone(), integrator.clone()],
            objective: Elbo {
                batch_loss: BatchLoss { data, loss, compute },
                architecture,
                integrator,
                fixed: false,
            },
            state,
            sizes,
        })
    }

    /// Trains with this solver and these steps, in place of error control.
    pub fn with_integrator(mut self, integrator: Integrator) -> Self {
        self.integrators = [integrator.clone(), integrator.clone()];
        (self.objective.integrator, self.objective.fixed) = (integrator, true);
        self
    }

    /// The finished epochs.
    pub fn progress(&self) -> &Progress {
        &self.state.progress
    }

    /// The names of the terms in [`Losses::terms`].
    pub fn term_names(&self) -> Vec<String> {
        self.objective.batch_loss.loss.weights().into_iter().map(|(name, _)| name).collect()
    }

    /// Whether the schedule has ended.
    pub fn is_finished(&self) -> bool {
        self.progress().is_finished(self.trainer.settings())
    }

    /// Runs one epoch. If `stop` is set before it ends, it is discarded and `false` is returned.
    pub fn epoch(&mut self, stop: &AtomicBool) -> Result<bool, ModelError> {
        self.objective.integrator = self.integrators[0].clone();
        let Some(state) = self.trainer.epoch(&mut self.objective, &self.state, stop)? else {
            return Ok(false);
        };
        self.state = state;
        self.integrators[0] = self.objective.integrator.clone();
        if self.progress().best_epoch() == Some(self.progress().epochs.len() - 1) {
            self.integrators[1] = self.objective.integrator.clone();
        }
        Ok(true)
    }

    /// Takes one optimiser step on `batch`, outside the schedule. Steps are numbered from zero.
    pub fn step(&mut self, batch: &[usize], number: usize) -> Result<Losses, ModelError> {
        let rate = self.trainer.settings().learning_rate;
        let losses = self.trainer.step(&mut self.objective, &mut self.state, batch, number, rate);
        Ok(losses.map_err(|symptom| self.diverged(symptom))?)
    }

    /// Runs the remaining epochs and returns the best model.
    pub fn run(&mut self) -> Result<Model<B>, ModelError> {
        while !self.is_finished() {
            self.epoch(&AtomicBool::new(false))?;
        }
        self.best_model()
    }

    /// The model of the best epoch so far, with steps chosen for prediction.
    pub fn best_model(&self) -> Result<Model<B>, ModelError> {
        let mut model = self.best_as_trained();
        let BatchLoss { data, compute, .. } = self.objective.batch_loss;
        let cells = data.cells_by_name();
        let probes: Vec<usize> =
            cells.iter().copied().step_by(cells.len().div_ceil(FINAL_PROBE_CELLS)).collect();
        let seed = Seed(self.trainer.settings().seed).named("probe");
        let integrator = compute.workers.run(|| {
            let posterior = model.network.encode(&model.network.inputs(data, &probes));
            let (mean, sample) =
                (posterior.mean(), posterior.sample(&mut generators(seed, 0..probes.len())));
            let both = |mean, sample| Rows::cat(vec![mean, sample], 0);
            let draw =
                Draw { start: both(mean.start, sample.start), time: both(mean.time, sample.time) };
            Integrator::for_prediction(&model.network, &draw)
        });
        model.integrator = integrator.map_err(|error| self.diverged(unsolvable(error)))?;
        Ok(model)
    }

    /// Writes the best model so far, with all that [`resume`](Self::resume) needs.
    ///
    /// `data` identifies the input, such as by a hash.
    pub fn save(&self, path: &Path, data: &str) -> Result<(), ModelError> {
        let mut checkpoint = self.best_as_trained().to_checkpoint();
        let (progress, integrator) = (self.progress().clone(), self.integrators[0].clone());
        checkpoint.description.unfinished =
            Some(Unfinished { data: data.into(), progress, integrator });
        for (part, prefix) in ADAM_PREFIXES.into_iter().enumerate() {
            let tensors: Vec<_> =
                self.state.current.iter().map(|state| state[part].clone()).collect();
            checkpoint.tensors.extend(under(prefix, &self.objective.architecture, &tensors));
        }
        Ok(checkpoint.save(KIND, path)?)
    }

    /// Goes on from a saved fit with the same `data` and settings; only the most epochs may differ.
    pub fn resume(&mut self, path: &Path, data: &str) -> Result<(), ModelError> {
        let checkpoint = Checkpoint::<Description>::load(KIND, path)?;
        let refuse = |reason: &str| Err(ModelError::CannotResume(reason.into()));
        let Some(unfinished) = checkpoint.description.unfinished.clone() else {
            return refuse("its fit is finished");
        };
        if unfinished.data != data {
            return refuse("it was trained on other input");
        }
        let settings = self.settings();
        let saved = &checkpoint.description.settings;
        let changed = settings
            .as_object()
            .into_iter()
            .flatten()
            .find(|(name, value)| *name != "max_epochs" && saved[name] != **value);
        if let Some((name, value)) = changed {
            return refuse(&format!("its {name} is {}, not {value}", saved[name]));
        }
        let device = &self.objective.batch_loss.compute.device;
        let damaged = |reason| CheckpointError::damaged(path, reason);
        let best = Model::<B>::from_checkpoint(&checkpoint, device).map_err(damaged)?;
        let [current, first, second] = ADAM_PREFIXES.map(|prefix| {
            self.objective
                .architecture
                .import(&within(prefix, &checkpoint.tensors), device)
                .map_err(damaged)
        });
        let current =
            current?.into_iter().zip(first?).zip(second?).map(|((p, m), v)| [p, m, v]).collect();
        self.state = TrainerState {
            progress: unfinished.progress,
            current,
            best: best.network.parameters().to_vec(),
        };
        self.integrators = [unfinished.integrator, best.integrator];
        Ok(())
    }

    fn best_as_trained(&self) -> Model<B> {
        Model {
            network: self.objective.network(&self.state.best),
            integrator: self.integrators[1].clone(),
            features: Some(feature_names(self.objective.batch_loss.data)),
            motif_sources: None,
            settings: self.settings(),
        }
    }

    fn settings(&self) -> serde_json::Value {
        let mut settings = serde_json::json!(self.trainer.settings());
        settings["sizes"] = serde_json::json!(self.sizes);
        for (name, weight) in self.objective.batch_loss.loss.weights() {
            settings[format!("weight_of_{name}")] = weight.into();
        }
        settings
    }

    fn diverged(&self, symptom: String) -> TrainError {
        TrainError::Diverged { epoch: self.progress().epochs.len(), symptom }
    }
}

/// The loss with sampled starts and times, and solver steps kept under error control.
struct Elbo<'a, B: Backend> {
    batch_loss: BatchLoss<'a, B>,
    architecture: Architecture,
    integrator: Integrator,
    fixed: bool,
}

impl<B: Backend> Elbo<'_, B> {
    fn network(&self, parameters: &[Rows<B>]) -> Network<B> {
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
            cells,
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
                    &network,
                    &posterior.sample(&mut generators(seed, 0..probes.len())),
                )
            });
            self.integrator = integrator.map_err(unsolvable)?;
        }
        self.evaluate(&network, cells, seed, true)
    }
}

fn generators(seed: Seed, rows: std::ops::Range<usize>) -> Vec<Generator> {
    rows.map(|row| seed.numbered(row).generator()).collect()
}

fn unsolvable(_: OdeError) -> String {
    "the latent state blew up".into()
}
