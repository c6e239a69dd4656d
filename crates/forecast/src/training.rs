use std::cell::RefCell;

use burn::backend::Autodiff;
use burn::tensor::backend::Backend;
use dynavelo_backend::{Compute, Rows, host, ops};
use dynavelo_core::Moments;
use dynavelo_core::monitor::{Cancelled, Monitor};
use dynavelo_core::random::Seed;
use dynavelo_core::stats::thinned;
use dynavelo_ode::Time;
use dynavelo_train::{
    COPIES_IN_TRAINING, Evaluation, Gradients, Losses, Objective, Pace, Progress, Symptom,
    TrainError, TrainSettings, Trainer, TrainerState,
};
use ndarray::{Array1, Array2, Axis};
use serde::Serialize;

use crate::network::{Network, advance, relu};
use crate::{ForecastError, Forecaster, Pairs};

const ATTEMPTS: usize = 5;
const STABLE_STEPS: usize = 50;
const PROBE_CELLS: usize = 64;
/// With fewer genes, a second thread costs more than it saves.
const FEWEST_SHARDED_GENES: usize = 64;
/// The network has four times their square in weights.
const MOST_GENES: usize = 8000;

/// How a forecaster is trained.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ForecastSettings {
    /// Adam at up to 0.005 for 10 epochs of 50 steps, on batches of 100, with a fifth of the cells held out.
    #[serde(flatten)]
    pub schedule: TrainSettings,
    /// The size of the ensemble. Default 5.
    pub members: usize,
    /// Whether a network is trained again, up to five times, if it runs away within 50 steps. Default false.
    pub check_stability: bool,
}

impl Default for ForecastSettings {
    fn default() -> Self {
        let pace = Pace::OneCycle { epoch_steps: 50 };
        let schedule = TrainSettings {
            learning_rate: 0.005,
            batch_size: 100,
            validation_share: 0.2,
            max_epochs: 10,
            pace,
            ..Default::default()
        };
        Self { schedule, members: 5, check_stability: false }
    }
}

impl ForecastSettings {
    /// The default, with a learning rate that falls in proportion above 100 genes, where it would diverge.
    pub fn for_genes(genes: usize) -> Self {
        let mut settings = Self::default();
        settings.schedule.learning_rate *= (100.0 / genes as f64).min(1.0);
        settings
    }
}

impl<B: Backend> Forecaster<B> {
    /// Trains an ensemble, and returns it with each member's history.
    pub fn train(
        pairs: &Pairs,
        settings: &ForecastSettings,
        compute: &Compute<B>,
        monitor: &dyn Monitor,
    ) -> Result<(Self, Vec<Progress>), ForecastError> {
        let (cells, genes) = pairs.earlier.dim();
        let members = settings.members;
        TrainError::require(
            (1..=100).contains(&members),
            "size of the ensemble",
            "1 to 100",
            members as f64,
        )?;
        TrainError::require(
            (1..=MOST_GENES).contains(&genes),
            "number of genes",
            "1 to 8,000",
            genes as f64,
        )?;
        // A batch keeps both layers' values in about 20 evaluations.
        let rows = 20 * settings.schedule.batch_size.min(cells);
        compute.check_memory((members + COPIES_IN_TRAINING) * 4 * genes * genes, [rows, genes])?;
        let mut trainer =
            Trainer::new(settings.schedule.clone(), (0..cells).collect(), &compute.workers)?;
        let highest = |values: &Array2<f32>| {
            values.fold_axis(Axis(0), 0.0, |most: &f32, value| most.max(*value))
        };
        let caps: Array1<f32> = highest(&pairs.earlier)
            .iter()
            .zip(highest(&pairs.later))
            .map(|(a, b)| 2.0 * a.max(b))
            .collect();
        let mut model = Self { genes: pairs.genes.clone(), caps, members: Vec::new() };
        let means = Moments::of(pairs.earlier.view()).means().insert_axis(Axis(0));
        let mut objective = SquaredError { pairs, means: &means, compute };
        let mut histories = Vec::new();
        for member in 0..members {
            for attempt in 0.. {
                let seed = trainer.start_member(member * ATTEMPTS + attempt);
                let mut state = TrainerState::new(
                    Network::random(genes, seed.named("weights"), &compute.device).0,
                );
                while !state.progress.is_finished(&settings.schedule) {
                    state = trainer.epoch(&mut objective, &state, monitor)?.ok_or(Cancelled)?;
                    let epochs = settings.schedule.max_epochs;
                    let done = member * epochs + state.progress.epochs.len();
                    monitor.progress("Training", done, members * epochs)?;
                }
                let network =
                    Network(state.best).uncentred(host::from_array(means.view(), &compute.device));
                if !settings.check_stability
                    || is_stable(
                        &network,
                        pairs,
                        model.caps.fold(0.0, |most: f32, cap| most.max(*cap)),
                    )
                {
                    model.members.push(network);
                    histories.push(state.progress);
                    break;
                } else if attempt + 1 == ATTEMPTS {
                    return Err(ForecastError::Unstable(ATTEMPTS));
                }
            }
        }
        Ok((model, histories))
    }
}

/// With the floor, but without the cap.
fn is_stable<B: Backend>(network: &Network<B>, pairs: &Pairs, limit: f32) -> bool {
    let probes = pairs
        .earlier
        .select(Axis(0), &thinned(&(0..pairs.earlier.nrows()).collect::<Vec<_>>(), PROBE_CELLS));
    let start = host::from_array(probes.view(), &network.0[0].device());
    let ones = Rows::ones([probes.nrows(), 1], &network.0[0].device());
    let step = |state: Rows<B>, _| {
        advance(network, state, ones.clone())
            .ok()
            .map(relu)
            .filter(|next| host::download(next.clone()).iter().all(|value| *value <= limit))
    };
    (0..STABLE_STEPS).try_fold(start, step).is_some()
}

struct SquaredError<'a, B: Backend> {
    pairs: &'a Pairs,
    /// Taken off every cell: training is far better conditioned around zero.
    means: &'a Array2<f32>,
    compute: &'a Compute<B>,
}

/// For each layer, its inputs in every evaluation of the field, and the loss's gradients by its outputs there.
type Signals<B> = [Vec<[Rows<B>; 2]>; 2];

impl<B: Backend> SquaredError<'_, B> {
    /// The mean squared error.
    ///
    /// The weights stay out of the gradient graph. Each evaluation would add a whole matrix to
    /// their gradient, where one product at the end does it all.
    fn evaluate(
        &self,
        parameters: &[Rows<B>],
        cells: &[usize],
        differentiate: bool,
    ) -> Evaluation<(Losses, Vec<Signals<B>>)> {
        let Pairs { earlier, later, durations, .. } = self.pairs;
        let device = &self.compute.device;
        let shard = |rows: &[usize]| {
            let network =
                Network::<Autodiff<B>>(parameters.iter().cloned().map(Rows::from_inner).collect());
            let taps = RefCell::new([Vec::new(), Vec::new()]);
            let tapped = |layer: usize, input: Rows<Autodiff<B>>| {
                let output = network.layer(layer, input.clone());
                let tap = Rows::zeros(output.dims(), device).set_require_grad(differentiate);
                taps.borrow_mut()[layer].push((input.inner(), tap.clone()));
                output + tap
            };
            let field = |_: Time<Autodiff<B>>, state| tapped(1, relu(tapped(0, state)));
            let [start, target] = [earlier, later].map(|values| {
                host::from_array((values.select(Axis(0), rows) - self.means).view(), device)
            });
            let end = advance(
                &field,
                start,
                host::upload(
                    rows.iter().map(|row| durations[*row]).collect(),
                    [rows.len(), 1],
                    device,
                ),
            )
            .ok()?;
            let error = ops::squared_distance(end, target)
                .sum_dim(0)
                .div_scalar((cells.len() * later.ncols()) as f32);
            let value = host::download(error.clone().inner())[0];
            let mut gradients = differentiate.then(|| error.backward());
            let signals = taps.into_inner().map(|taps| {
                taps.into_iter()
                    .filter_map(|(input, tap)| Some([input, tap.grad_remove(gradients.as_mut()?)?]))
                    .collect()
            });
            Some((f64::from(value), signals))
        };
        let shards = if later.ncols() < FEWEST_SHARDED_GENES {
            1
        } else {
            cells.len().div_ceil(self.compute.shard_rows)
        };
        let shards =
            self.compute.workers.map(cells.chunks(cells.len().div_ceil(shards)).collect(), shard);
        let (errors, signals): (Vec<f64>, _) = shards
            .into_iter()
            .collect::<Option<_>>()
            .ok_or_else(|| Symptom::Unsolvable { reason: "the expression blew up".into() })?;
        Ok((Losses { total: errors.iter().sum(), terms: Vec::new() }, signals))
    }
}

impl<B: Backend> Objective<B> for SquaredError<'_, B> {
    fn losses(&self, parameters: &[Rows<B>], cells: &[usize], _: Seed) -> Evaluation<Losses> {
        Ok(self.evaluate(parameters, cells, false)?.0)
    }

    fn gradients(
        &mut self,
        parameters: &[Rows<B>],
        cells: &[usize],
        _: Seed,
        _: usize,
    ) -> Evaluation<(Losses, Gradients<B>)> {
        let (losses, shards) = self.evaluate(parameters, cells, true)?;
        let of_layer = |layer: usize| {
            let [inputs, slopes] = [0, 1].map(|part| {
                Rows::cat(
                    shards
                        .iter()
                        .flat_map(|signals| &signals[layer])
                        .map(|pair| pair[part].clone())
                        .collect(),
                    0,
                )
            });
            [vec![ops::matmul(inputs.transpose(), slopes.clone())], vec![slopes.sum_dim(0)]]
        };
        Ok((losses, self.compute.workers.map(vec![0, 1], of_layer).concat()))
    }
}

#[cfg(all(test, feature = "flex"))]
mod tests {
    use dynavelo_backend::DefaultBackend;

    use super::*;

    #[test]
    fn the_gathered_gradient_is_that_of_backpropagation() {
        let genes = 70;
        let compute = Compute::<DefaultBackend>::cpu(None).unwrap();
        let [earlier, later] = [3, 7].map(|stride| {
            Array2::from_shape_fn((90, genes), |(cell, gene)| {
                ((cell * stride + gene) % 11) as f32 / 10.0
            })
        });
        let pairs = Pairs::new(vec![String::new(); genes], earlier.clone(), later.clone()).unwrap();
        let mut parameters = Network::random(genes, Seed(0), &compute.device).0;
        parameters[2] = parameters[0].clone().transpose().mul_scalar(-0.5);
        let found =
            SquaredError { pairs: &pairs, means: &Array2::zeros((1, genes)), compute: &compute }
                .gradients(&parameters, &(0..90).collect::<Vec<_>>(), Seed(0), 0)
                .unwrap()
                .1;

        let network = Network::<Autodiff<DefaultBackend>>(
            parameters
                .into_iter()
                .map(|parameter| Rows::from_inner(parameter).require_grad())
                .collect(),
        );
        let end = advance(
            &network,
            host::from_array(earlier.view(), &compute.device),
            Rows::ones([90, 1], &compute.device),
        )
        .unwrap();
        let gradients =
            (end - host::from_array(later.view(), &compute.device)).square().mean().backward();
        for (parameter, found) in network.0.iter().zip(found) {
            let expected = host::to_array(parameter.grad(&gradients).unwrap());
            let found = host::to_array(found[0].clone());
            assert!((found - &expected).pow2().sum() < 1e-3 * expected.pow2().sum());
        }
    }
}
