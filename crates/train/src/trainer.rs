use std::sync::atomic::{AtomicBool, Ordering};

use burn::tensor::backend::Backend;
use dynavelo_backend::ops::AdamStep;
use dynavelo_backend::{Rows, Workers};
use dynavelo_core::random::Seed;
use rand::seq::SliceRandom;

use crate::{Epoch, Losses, Progress, TrainError, TrainSettings};

const FEWEST_CELLS: usize = 20;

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
}

/// Each parameter's gradient as a list of parts, which are added in order.
pub type Gradients<B> = Vec<Vec<Rows<B>>>;

/// A value, or the sign of divergence that kept it from being computed.
pub type Evaluation<T> = Result<T, String>;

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
        let training =
            cells.split_off(((cells.len() as f64 * settings.validation_share) as usize).max(2));
        Ok(Self { settings, training, validation: cells, workers })
    }

    /// The schedule.
    pub fn settings(&self) -> &TrainSettings {
        &self.settings
    }

    /// The cells that are never trained on.
    pub fn validation_cells(&self) -> &[usize] {
        &self.validation
    }

    /// The state after one more epoch, or `None` if `stop` was set before it ended.
    pub fn epoch<B: Backend>(
        &self,
        objective: &mut impl Objective<B>,
        state: &TrainerState<B>,
        stop: &AtomicBool,
    ) -> Result<Option<TrainerState<B>>, TrainError> {
        let mut state = state.clone();
        let epoch = state.progress.epochs.len();
        let diverged = |symptom| TrainError::Diverged { epoch: epoch + 1, symptom };
        if epoch == 0 {
            state.progress.untrained_loss =
                self.validate(objective, &state).map_err(diverged)?.total;
        }
        let mut cells = self.training.clone();
        cells.shuffle(&mut Seed(self.settings.seed).named("batches").numbered(epoch).generator());
        let batches = cells.chunks_exact(self.settings.batch_size.min(cells.len()));
        let (steps, learning_rate) = (batches.len(), state.progress.learning_rate(&self.settings));
        let mut training = Losses::default();
        for (index, batch) in batches.enumerate() {
            if stop.load(Ordering::Relaxed) {
                return Ok(None);
            }
            let losses =
                self.step(objective, &mut state, batch, epoch * steps + index, learning_rate);
            training.add(&losses.map_err(diverged)?, 1.0 / steps as f64);
        }
        let validation = self.validate(objective, &state).map_err(diverged)?;
        state.progress.epochs.push(Epoch { learning_rate, training, validation });
        if state.progress.best_epoch() == Some(epoch) {
            state.best = state.parameters();
        }
        if state.progress.is_finished(&self.settings) {
            check_improved(&state.progress).map_err(diverged)?;
        }
        Ok(Some(state))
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
        let seed = Seed(self.settings.seed).named("step").numbered(step);
        let (losses, gradients) = objective.gradients(&state.parameters(), batch, seed, step)?;
        let adam = AdamStep::new(learning_rate, step as u64 + 1);
        let updates = state.current.iter_mut().zip(gradients).collect();
        self.workers.map(updates, |(state, gradients)| adam.apply(state, &gradients));
        finite(losses)
    }

    fn validate<B: Backend>(
        &self,
        objective: &impl Objective<B>,
        state: &TrainerState<B>,
    ) -> Evaluation<Losses> {
        let seed =
            Seed(self.settings.seed).named("validation").numbered(state.progress.epochs.len());
        let (parameters, mut mean) = (state.parameters(), Losses::default());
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
        total => Err(format!("the loss became {total}")),
    }
}

/// A loss can run away and still stay finite. The margin allows for a short, noisy run.
fn check_improved(progress: &Progress) -> Evaluation<()> {
    let untrained = progress.untrained_loss;
    let best =
        progress.epochs.iter().map(|epoch| epoch.validation.total).fold(f64::INFINITY, f64::min);
    match best <= untrained + 0.5 * untrained.abs() {
        true => Ok(()),
        false => Err(format!("the loss rose from {untrained:.3e} to {best:.3e} and stayed up")),
    }
}
