//! Fitting a model, one epoch at a time.

use std::path::Path;

use burn::tensor::backend::Backend;
use dynavelo_backend::{Compute, Rows, host};
use dynavelo_core::Footprint;
use dynavelo_core::Multiome;
use dynavelo_core::monitor::{Monitor, Silent};
use dynavelo_core::random::Seed;
use dynavelo_core::stats::mean as mean_of;
use dynavelo_ode::OdeError;
use dynavelo_train::{
    COPIES_IN_TRAINING, Checkpoint, CheckpointError, Losses, Pace, Progress, Symptom, TrainError,
    Trainer, TrainerState,
};
use ndarray::Axis;

use crate::elbo::{Elbo, generators, unsolvable};
use crate::model::{CHUNK_CELLS, feature_names};
use crate::storage::{Description, KIND, Unfinished, under, within};
use crate::{
    Architecture, BatchLoss, Draw, Integrator, Loss, Member, Method, Model, ModelError, Plan,
};

const PROBE_CELLS: usize = 512;
const ADAM_PREFIXES: [&str; 3] = ["current.", "first_moment.", "second_moment."];

/// A fit in progress. The same seed gives the same model, on any number of threads.
///
/// ```
/// use dynavelo_model::backend::Compute;
/// use dynavelo_model::core::monitor::Silent;
/// use dynavelo_model::{Loss, Training, example};
///
/// let compute = Compute::for_default_backend(None)?;
/// let (data, anchors) = example::cells();
/// let loss = Loss::anchored(&data, &anchors, None, Default::default())?;
/// let mut training = Training::new(&data, loss, example::plan(), &compute)?;
/// while !training.is_finished() {
///     training.epoch(&Silent)?;
/// }
/// let progress = training.progress();
/// assert!(progress.epochs[0].validation.total < progress.untrained_loss);
/// assert_eq!(training.best_model()?.members().len(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Training<'a, B: Backend> {
    objective: Elbo<'a, B>,
    trainer: Trainer<'a>,
    state: TrainerState<B>,
    /// The steps in use at the end of the last epoch.
    latest_steps: Integrator<B>,
    /// Those at the end of the best one.
    best_steps: Integrator<B>,
    plan: Plan,
    /// The members before the one in training.
    finished: Vec<(Member<B>, Progress)>,
    /// The one member to train, if others are trained elsewhere.
    only: Option<usize>,
    motif_sources: Option<Vec<String>>,
}

impl<'a, B: Backend> Training<'a, B> {
    /// Starts from random weights.
    pub fn new(
        data: &'a Multiome,
        loss: Loss<B>,
        plan: Plan,
        compute: &'a Compute<B>,
    ) -> Result<Self, ModelError> {
        loss.check()?;
        plan.check()?;
        let architecture = Architecture::new(data, plan.sizes)?;
        let rows = compute.chunk_rows.max(plan.schedule.batch_size.min(data.cells()));
        let values = (plan.members + COPIES_IN_TRAINING) * architecture.parameter_count();
        compute.check_memory(values, [rows, data.features()])?;
        let integrator = Integrator::uniform(Method::tsit5(), 1);
        let mut training = Self {
            trainer: Trainer::new(plan.schedule.clone(), data.cells_by_name(), &compute.workers)?,
            latest_steps: integrator.clone(),
            best_steps: integrator.clone(),
            objective: Elbo {
                architecture,
                batch_loss: BatchLoss::new(data, loss, compute),
                method: Method::tsit5(),
                integrator,
                fixed: false,
            },
            state: TrainerState::new(Vec::new()),
            plan,
            finished: Vec::new(),
            only: None,
            motif_sources: None,
        };
        training.start_member();
        Ok(training)
    }

    /// Trains with this solver under error control, in place of Tsit5. The model then runs on it too.
    pub fn with_solver(mut self, method: Method<B>) -> Self {
        self.start_with(Integrator::uniform(method.clone(), 1));
        self.objective.method = method;
        self
    }

    /// Trains with these steps, in place of error control. It still chooses the finished model's steps.
    pub fn with_integrator(mut self, integrator: Integrator<B>) -> Self {
        self.start_with(integrator);
        self.objective.fixed = true;
        self
    }

    fn start_with(&mut self, integrator: Integrator<B>) {
        self.latest_steps = integrator.clone();
        self.best_steps = integrator.clone();
        self.objective.integrator = integrator;
    }

    /// Records [`Model::motif_sources`] in the model and its checkpoints.
    pub fn with_motif_sources(self, motif_sources: Option<Vec<String>>) -> Self {
        Self { motif_sources, ..self }
    }

    /// Trains just this member of the ensemble, counted from zero, for [`adopt`](Self::adopt).
    pub fn only_member(&mut self, member: usize) {
        self.only = Some(member);
        self.start_member();
    }

    /// Takes over each member's [saved](Self::save) training, in order, with the `data` that it was saved under.
    pub fn adopt(&mut self, members: &[(std::path::PathBuf, String)]) -> Result<(), ModelError> {
        let mut finished = Vec::new();
        for (path, data) in members {
            self.resume(path, data)?;
            finished.extend(
                self.progress()
                    .is_finished(&self.plan.schedule)
                    .then(|| (self.best_member(), self.progress().clone())),
            );
        }
        if finished.len() != self.plan.members || members.len() != self.plan.members {
            return Err(ModelError::CannotResume(format!(
                "{} of {} members are finished",
                finished.len(),
                self.plan.members
            )));
        }
        finished.pop();
        self.finished = finished;
        Ok(())
    }

    fn start_member(&mut self) {
        let seed =
            self.trainer.start_member(self.only.unwrap_or(self.finished.len())).named("weights");
        let BatchLoss { data, compute, .. } = self.objective.batch_loss;
        let mut network =
            self.objective.network(&self.objective.architecture.initial(seed, &compute.device));
        if self.plan.centred {
            let means = data
                .inputs(&probes(data))
                .into_iter()
                .filter_map(|values| values.mean_axis(Axis(0)));
            network.centre_on(means.map(|means| means.to_vec()).collect());
        }
        self.state = TrainerState::new(network.parameters().to_vec());
    }

    /// The cells that no member is trained on.
    pub fn validation_cells(&self) -> &[usize] {
        self.trainer.validation_cells()
    }

    /// The finished epochs of each member so far.
    pub fn histories(&self) -> impl Iterator<Item = &Progress> + Clone {
        self.finished.iter().map(|(_, progress)| progress).chain([self.progress()])
    }

    /// The finished epochs of the latest member.
    pub fn progress(&self) -> &Progress {
        &self.state.progress
    }

    /// The names of the terms in [`Losses::terms`].
    pub fn term_names(&self) -> Vec<String> {
        self.objective.batch_loss.loss.weights().into_iter().map(|(name, _)| name).collect()
    }

    /// Whether the schedule has ended.
    pub fn is_finished(&self) -> bool {
        self.progress().is_finished(&self.plan.schedule)
            && (self.only.is_some() || self.finished.len() + 1 == self.plan.members)
    }

    /// Runs one epoch. If the monitor cancels it before it ends, it is discarded and `false` is returned.
    pub fn epoch(&mut self, monitor: &dyn Monitor) -> Result<bool, ModelError> {
        if monitor.is_cancelled() {
            return Ok(false);
        } else if self.progress().is_finished(&self.plan.schedule) && !self.is_finished() {
            self.finished.push((self.best_member(), self.progress().clone()));
            self.start_member();
        }
        self.objective.integrator = self.latest_steps.clone();
        let Some(state) = self.trainer.epoch(&mut self.objective, &self.state, monitor)? else {
            return Ok(false);
        };
        self.state = state;
        self.latest_steps = self.objective.integrator.clone();
        if self.progress().best_epoch(&self.plan.schedule) == Some(self.progress().epochs.len() - 1)
        {
            self.best_steps = self.objective.integrator.clone();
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
            self.epoch(&Silent)?;
        }
        self.best_model()
    }

    /// The model of the best epoch so far, with steps chosen for prediction.
    pub fn best_model(&self) -> Result<Model<B>, ModelError> {
        let mut model = self.best_as_trained();
        let BatchLoss { data, compute, .. } = self.objective.batch_loss;
        let probes = probes(data);
        let seed = Seed(self.plan.schedule.seed).named("probe");
        let method = &self.objective.method;
        let finish = |member: &mut Member<B>| {
            let posterior = member.network.encode(&member.network.inputs(data, &probes));
            let mean = posterior.mean();
            let sample = posterior.sample(&mut generators(seed, 0..probes.len()));
            let both = |mean, sample| Rows::cat(vec![mean, sample], 0);
            let draw =
                Draw { start: both(mean.start, sample.start), time: both(mean.time, sample.time) };
            member.integrator = Integrator::for_prediction(method, &member.network, &draw)?;
            member.working = member.integrator.coarsened(&member.network, &draw)?;
            let velocity = member.flow(posterior.mean())?.decoded.remove(0).velocity;
            let squares = mean_of(host::download(velocity.square().sum_dim(1)));
            Ok(squares.sqrt().max(1e-12))
        };
        let speeds = compute.workers.map(model.members.iter_mut().collect(), finish);
        let speeds = match speeds.into_iter().collect::<Result<Vec<f32>, _>>() {
            Ok(speeds) => speeds,
            // A solver of low order can run out of steps on a sound network.
            Err(error @ OdeError::TooManySteps { .. }) if *method != Method::tsit5() => {
                return Err(error.into());
            }
            Err(error) => return Err(self.diverged(unsolvable(error)).into()),
        };
        if speeds.len() > 1 {
            let common = mean_of(speeds.iter().map(|speed| speed.ln())).exp();
            model
                .members
                .iter_mut()
                .zip(speeds)
                .for_each(|(member, speed)| member.speed = common / speed);
        }
        model.footprint = Some(Footprint::new(&model, data)?);
        Ok(model)
    }

    /// Writes the best model so far, with all that [`resume`](Self::resume) needs.
    ///
    /// `data` identifies the input, such as by a hash.
    pub fn save(&self, path: &Path, data: &str) -> Result<(), ModelError> {
        let mut checkpoint = self.best_as_trained().to_checkpoint();
        let progress = self.progress().clone();
        let integrator = self.latest_steps.stored();
        let finished = self.finished.iter().map(|(_, progress)| progress.clone()).collect();
        checkpoint.description.unfinished =
            Some(Unfinished { data: data.into(), progress, finished, integrator });
        for (part, prefix) in ADAM_PREFIXES.into_iter().enumerate() {
            let tensors: Vec<_> =
                self.state.current.iter().map(|state| state[part].clone()).collect();
            checkpoint.tensors.extend(under(prefix.into(), &self.objective.architecture, &tensors));
        }
        Ok(checkpoint.save(KIND, path)?)
    }

    /// Goes on from a saved fit with the same `data` and settings. Under a plateau rule, the most epochs may differ.
    pub fn resume(&mut self, path: &Path, data: &str) -> Result<(), ModelError> {
        let checkpoint = Checkpoint::<Description>::load(KIND, path)?;
        let refuse = |reason: &str| Err(ModelError::CannotResume(reason.into()));
        let Some(unfinished) = checkpoint.description.unfinished.clone() else {
            return refuse("its fit is finished");
        };
        if unfinished.data != data {
            return refuse("it was trained on other input");
        }
        let solver = self.latest_steps.method.name();
        if unfinished.integrator.method != solver {
            return refuse(&format!(
                "its solver is {}, not {solver}",
                unfinished.integrator.method
            ));
        }
        let settings = self.settings();
        let is_open_ended = matches!(self.plan.schedule.pace, Pace::Plateau { .. });
        let saved = &checkpoint.description.settings;
        let changed = settings.as_object().into_iter().flatten().find(|(name, value)| {
            !(is_open_ended && *name == "max_epochs") && saved[name] != **value
        });
        if let Some((name, value)) = changed {
            return refuse(&format!("its {name} is {}, not {value}", saved[name]));
        }
        let device = &self.objective.batch_loss.compute.device;
        let solvers = [self.latest_steps.method.clone()];
        let mut members = Model::from_checkpoint(&checkpoint, path, &solvers, device)?.members;
        let best = members.pop().expect("a model has a member");
        if members.len() != unfinished.finished.len() || members.len() >= self.plan.members {
            return Err(
                CheckpointError::damaged(path, "its members do not match their histories").into()
            );
        }
        let [current, first, second] = ADAM_PREFIXES.map(|prefix| {
            self.objective
                .architecture
                .import(&within(prefix, &checkpoint.tensors), device)
                .map_err(|misfit| CheckpointError::damaged(path, misfit))
        });
        let current =
            current?.into_iter().zip(first?).zip(second?).map(|((p, m), v)| [p, m, v]).collect();
        self.state = TrainerState {
            progress: unfinished.progress,
            current,
            best: best.network.parameters().to_vec(),
        };
        self.latest_steps = unfinished.integrator.restore(&solvers)?;
        self.best_steps = best.integrator;
        self.finished = members.into_iter().zip(unfinished.finished).collect();
        self.trainer.start_member(self.only.unwrap_or(self.finished.len()));
        Ok(())
    }

    fn best_member(&self) -> Member<B> {
        Member {
            network: self.objective.network(&self.state.best),
            integrator: self.best_steps.clone(),
            working: self.best_steps.clone(),
            speed: 1.0,
        }
    }

    fn best_as_trained(&self) -> Model<B> {
        let finished = self.finished.iter().map(|(member, _)| member.clone());
        Model {
            members: finished.chain([self.best_member()]).collect(),
            features: Some(feature_names(self.objective.batch_loss.data)),
            motif_sources: self.motif_sources.clone(),
            footprint: None,
            settings: self.settings(),
            chunk_cells: CHUNK_CELLS,
        }
    }

    fn settings(&self) -> serde_json::Value {
        let mut settings = serde_json::json!(self.plan);
        for (name, weight) in self.objective.batch_loss.loss.weights() {
            settings[format!("weight_of_{name}")] = weight.into();
        }
        settings
    }

    fn diverged(&self, symptom: Symptom) -> TrainError {
        TrainError::Diverged { epoch: self.progress().epochs.len(), symptom }
    }
}

/// Some cells, whatever their order in the file.
fn probes(data: &Multiome) -> Vec<usize> {
    data.cells_by_name().into_iter().step_by(data.cells().div_ceil(PROBE_CELLS)).collect()
}
