use burn::tensor::backend::Backend;
use dynavelo_backend::ops::AdamStep;
use dynavelo_backend::{Rows, Workers};
use dynavelo_core::monitor::Monitor;
use dynavelo_core::random::Seed;
use rand::seq::SliceRandom;

use crate::{Epoch, Losses, Pace, Progress, Symptom, TrainError, TrainSettings};

/// The arrays of each parameter's size that training holds at its peak.
pub const COPIES_IN_TRAINING: usize = 10;
const FEWEST_CELLS: usize = 20;
/// Under [`Pace::OneCycle`], so that validation takes a small part of an epoch.
const MOST_VALIDATION_CELLS: usize = 512;

/// A loss over batches of cells.
pub trait Objective<B: Backend> {
    /// The losses of a batch. All its random draws come from `seed`.
    fn losses(&self, parameters: &[Rows<B>], cells: &[usize], seed: Seed) -> Evaluation<Losses>;

    /// The losses of the batch for this `step`, and their total's gradient.
    fn gradients(
        &mut self,
        parameters: &[Rows<B>],
        cells: &[usize],
        seed: Seed,
        step: usize,
    ) -> Evaluation<(Losses, Gradients<B>)>;

    /// Whether weight decay applies to the parameter at this position.
    fn decays(&self, _parameter: usize) -> bool {
        true
    }
}

/// Each parameter's gradient as a list of parts, which are added in order.
pub type Gradients<B> = Vec<Vec<Rows<B>>>;

/// A value, or the sign of divergence that kept it from being computed.
pub type Evaluation<T> = Result<T, Symptom>;

/// All that changes during training.
#[derive(Clone, Debug)]
pub struct TrainerState<B: Backend> {
    /// The finished epochs.
    pub progress: Progress,
    /// Each parameter, with Adam's first and second moment.
    pub current: Vec<[Rows<B>; 3]>,
    /// The parameters after the best epoch.
    pub best: Vec<Rows<B>>,
}

impl<B: Backend> TrainerState<B> {
    /// The state before the first step.
    pub fn new(parameters: Vec<Rows<B>>) -> Self {
        let current = parameters.iter().map(|p| [p.clone(), p.zeros_like(), p.zeros_like()]);
        Self { progress: Progress::default(), current: current.collect(), best: parameters }
    }

    fn parameters(&self) -> Vec<Rows<B>> {
        self.current.iter().map(|[parameter, ..]| parameter.clone()).collect()
    }
}

/// Runs the schedule on a fixed split of the cells.
#[derive(Debug)]
pub struct Trainer<'a> {
    settings: TrainSettings,
    /// For batches and draws.
    seed: Seed,
    training: Vec<usize>,
    validation: Vec<usize>,
    workers: &'a Workers,
}

impl<'a> Trainer<'a> {
    /// Splits `cells` at random.
    pub fn new(
        settings: TrainSettings,
        mut cells: Vec<usize>,
        workers: &'a Workers,
    ) -> Result<Self, TrainError> {
        settings.check()?;
        if cells.len() < FEWEST_CELLS {
            return Err(TrainError::TooFewCells { found: cells.len(), needed: FEWEST_CELLS });
        }
        cells.shuffle(&mut Seed(settings.seed).named("split").generator());
        let held_out = ((cells.len() as f64 * settings.validation_share) as usize).max(2);
        let training = cells.split_off(match settings.pace {
            Pace::Plateau { .. } => held_out,
            Pace::OneCycle { .. } => held_out.min(MOST_VALIDATION_CELLS),
        });
        Ok(Self { seed: Seed(settings.seed), settings, training, validation: cells, workers })
    }

    /// Turns to a member of an ensemble, with batches and draws of its own but the same split.
    /// Returns the seed for whatever else is random in it.
    pub fn start_member(&mut self, member: usize) -> Seed {
        let first = Seed(self.settings.seed);
        self.seed = if member == 0 { first } else { first.named("member").numbered(member) };
        self.seed
    }

    /// The schedule.
    pub fn settings(&self) -> &TrainSettings {
        &self.settings
    }

    /// The cells that are never trained on.
    pub fn validation_cells(&self) -> &[usize] {
        &self.validation
    }

    /// The state after one more epoch, or `None` if the monitor cancelled it before it ended.
    pub fn epoch<B: Backend>(
        &self,
        objective: &mut impl Objective<B>,
        state: &TrainerState<B>,
        monitor: &dyn Monitor,
    ) -> Result<Option<TrainerState<B>>, TrainError> {
        let mut state = state.clone();
        let epoch = state.progress.epochs.len();
        let diverged = |symptom| TrainError::Diverged { epoch: epoch + 1, symptom };
        if epoch == 0 {
            state.progress.untrained_loss =
                self.validate(objective, &state).map_err(diverged)?.total;
        }
        let batches = self.batches(epoch);
        let steps = batches.len();
        let mut training = Losses::default();
        let mut learning_rate = 0.0;
        for (step, batch) in (epoch * steps..).zip(batches) {
            if monitor.is_cancelled() {
                return Ok(None);
            }
            learning_rate = state.progress.learning_rate(&self.settings, step);
            let losses = self.step(objective, &mut state, &batch, step, learning_rate);
            training.add(&losses.map_err(diverged)?, 1.0 / steps as f64);
        }
        let validation = self.validate(objective, &state).map_err(diverged)?;
        state.progress.epochs.push(Epoch { learning_rate, training, validation });
        if state.progress.best_epoch(&self.settings) == Some(epoch) {
            state.best = state.parameters();
        }
        if state.progress.is_finished(&self.settings) {
            check_improved(&state.progress).map_err(diverged)?;
        }
        Ok(Some(state))
    }

    fn batches(&self, epoch: usize) -> Vec<Vec<usize>> {
        let size = self.settings.batch_size.min(self.training.len());
        let per_pass = self.training.len() / size;
        let steps = match self.settings.pace {
            Pace::Plateau { .. } => per_pass,
            Pace::OneCycle { epoch_steps } => epoch_steps,
        };
        let pass = |number| {
            let mut cells = self.training.clone();
            cells.shuffle(&mut self.seed.named("batches").numbered(number).generator());
            (0..per_pass).map(move |batch| cells[batch * size..][..size].to_vec())
        };
        let first = epoch * steps;
        (first / per_pass..).flat_map(pass).skip(first % per_pass).take(steps).collect()
    }

    /// One step of Adam on a batch. Steps are numbered from zero.
    pub fn step<B: Backend>(
        &self,
        objective: &mut impl Objective<B>,
        state: &mut TrainerState<B>,
        batch: &[usize],
        step: usize,
        learning_rate: f64,
    ) -> Evaluation<Losses> {
        let seed = self.seed.named("step").numbered(step);
        let (losses, gradients) = objective.gradients(&state.parameters(), batch, seed, step)?;
        let adam = AdamStep::new(learning_rate, step as u64 + 1);
        let decayed = adam.with_decay(learning_rate * self.settings.weight_decay);
        let steps = (0..).map(|parameter| if objective.decays(parameter) { decayed } else { adam });
        let updates = state.current.iter_mut().zip(gradients).zip(steps).collect();
        self.workers.map(updates, |((state, gradients), adam)| adam.apply(state, &gradients));
        finite(losses)
    }

    fn validate<B: Backend>(
        &self,
        objective: &impl Objective<B>,
        state: &TrainerState<B>,
    ) -> Evaluation<Losses> {
        let seed = self.seed.named("validation").numbered(state.progress.epochs.len());
        let parameters = state.parameters();
        let mut mean = Losses::default();
        for (index, batch) in self.validation.chunks(self.settings.batch_size).enumerate() {
            let losses = objective.losses(&parameters, batch, seed.numbered(index))?;
            mean.add(&losses, batch.len() as f64 / self.validation.len() as f64);
        }
        finite(mean)
    }
}

fn finite(losses: Losses) -> Evaluation<Losses> {
    match losses.total {
        total if total.is_finite() => Ok(losses),
        loss => Err(Symptom::NotFinite { loss }),
    }
}

/// A loss can run away and still stay finite. The margin allows for a short, noisy run.
fn check_improved(progress: &Progress) -> Evaluation<()> {
    let untrained = progress.untrained_loss;
    let best =
        progress.epochs.iter().map(|epoch| epoch.validation.total).fold(f64::INFINITY, f64::min);
    match best <= untrained + 0.5 * untrained.abs() {
        true => Ok(()),
        false => Err(Symptom::Rose { untrained, best }),
    }
}
