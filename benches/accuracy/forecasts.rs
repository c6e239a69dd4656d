//! The section on RNAForecaster.

use burn::backend::Autodiff;
use burn::tensor::backend::Backend;
use dynavelo::backend::{Compute, DefaultBackend, Rows, host, ops};
use dynavelo::core::monitor::Silent;
use dynavelo::core::random::Seed;
use dynavelo::core::stats::{mean, percentile};
use dynavelo::forecast::{ForecastSettings, Forecaster, Pairs};
use dynavelo::sim::{Wiring, follow};
use dynavelo::train::{Evaluation, Gradients, Losses, Objective, Trainer, TrainerState};
use dynavelo_benches::Result;
use ndarray::{Array1, Array2, Axis, s};
use rand::RngExt;

use crate::Bench;
use crate::table::Table;

type B = DefaultBackend;

const NETWORKS: u64 = 20;
const STEPS: usize = 50;
const CELLS: usize = 2000;
const TESTED: usize = 200;
const GENES: usize = 10;
/// Five hidden layers.
const WIDTHS: [usize; 7] = [GENES, 32, 64, 100, 64, 32, GENES];

struct Perceptron<'a>(&'a Pairs);

fn forward<A: Backend>(parameters: &[Rows<A>], input: Rows<A>) -> Rows<A> {
    let layers = parameters.chunks(2).enumerate();
    layers.fold(input, |values, (index, layer)| {
        ops::linear(
            if index == 0 { values } else { ops::gate(values.clone(), values) },
            layer[0].clone(),
            layer[1].clone(),
        )
    })
}

impl Perceptron<'_> {
    fn error<A: Backend>(&self, parameters: &[Rows<A>], cells: &[usize]) -> (Losses, Rows<A>) {
        let [start, target] = self.0.matrices().map(|values| {
            host::from_array(values.select(Axis(0), cells).view(), &Default::default())
        });
        let error = ops::squared_distance(forward(parameters, start), target)
            .mean_dim(0)
            .div_scalar(GENES as f32);
        (Losses { total: host::download(error.clone())[0].into(), terms: Vec::new() }, error)
    }

    /// With the forecaster's schedule, floor and cap.
    fn forecast(mut self, start: &Array2<f32>, compute: &Compute<B>) -> Result<Vec<Array2<f32>>> {
        let schedule = ForecastSettings::default().schedule;
        let mut random = Seed(0).generator();
        let layer = |sizes: &[usize]| {
            let bound = (6.0 / (sizes[0] + sizes[1]) as f32).sqrt();
            let weights =
                (0..sizes[0] * sizes[1]).map(|_| random.random_range(-bound..bound)).collect();
            [
                host::upload(weights, [sizes[0], sizes[1]], &compute.device),
                Rows::<B>::zeros([1, sizes[1]], &compute.device),
            ]
        };
        let mut state = TrainerState::new(WIDTHS.windows(2).flat_map(layer).collect());
        let trainer = Trainer::new(schedule.clone(), (0..CELLS).collect(), &compute.workers)?;
        while !state.progress.is_finished(&schedule) {
            state = trainer.epoch(&mut self, &state, &Silent)?.ok_or("stopped")?;
        }
        let caps =
            self.0.matrices()[1].fold_axis(Axis(0), 0.0, |most: &f32, value| most.max(2.0 * value));
        let step = |now: &Array2<f32>| {
            let mut next =
                host::to_array(forward(&state.best, host::from_array(now.view(), &compute.device)));
            next.zip_mut_with(&caps, |value, cap| *value = value.clamp(0.0, *cap));
            Some(next)
        };
        Ok(std::iter::successors(Some(start.clone()), step).skip(1).take(STEPS).collect())
    }
}

impl Objective<B> for Perceptron<'_> {
    fn losses(&self, parameters: &[Rows<B>], cells: &[usize], _: Seed) -> Evaluation<Losses> {
        Ok(self.error(parameters, cells).0)
    }

    fn gradients(
        &mut self,
        parameters: &[Rows<B>],
        cells: &[usize],
        _: Seed,
        _: usize,
    ) -> Evaluation<(Losses, Gradients<B>)> {
        let leaves: Vec<Rows<Autodiff<B>>> = parameters
            .iter()
            .map(|parameter| Rows::from_inner(parameter.clone()).require_grad())
            .collect();
        let (losses, error) = self.error(&leaves, cells);
        let gradients = error.backward();
        Ok((
            losses,
            leaves.iter().map(|leaf| leaf.grad(&gradients).into_iter().collect()).collect(),
        ))
    }
}

fn trained(pairs: &Pairs, compute: &Compute<B>) -> Result<Forecaster<B>> {
    Ok(Forecaster::train(pairs, &ForecastSettings::default(), compute, &Silent)?.0)
}

pub fn forecasts(bench: &Bench) -> Result<()> {
    let compute = Compute::for_default_backend(None)?;
    let mut errors = Vec::new();
    for seed in bench.networks[0]..bench.networks[0] + NETWORKS {
        let levels = follow(Wiring::Random, [STEPS, CELLS + TESTED, GENES], seed)?.counts.ln_1p();
        let pairs = Pairs::new(
            vec![String::new(); GENES],
            levels.slice(s![0, ..CELLS, ..]).to_owned(),
            levels.slice(s![1, ..CELLS, ..]).to_owned(),
        )?;
        let model = trained(&pairs, &compute)?;
        let start = levels.slice(s![0, CELLS.., ..]).to_owned();
        let forecasts = [
            model.forecast(start.view(), STEPS, &[])?,
            model.member(0).forecast(start.view(), STEPS, &[])?,
            Perceptron(&pairs).forecast(&start, &compute)?,
            vec![start; STEPS],
        ];
        errors.push(forecasts.map(|states| {
            [1, 10, STEPS]
                .map(|step| mean((&states[step - 1] - &levels.slice(s![step, CELLS.., ..])).pow2()))
        }));
    }
    println!(
        "| Median (mean) squared error | 1 step | 10 steps | 50 steps | Networks on which the next row is worse at 50 |\n|---|---|---|---|---|"
    );
    for (method, name) in
        ["Ensemble of 5", "One neural ODE", "Perceptron", "Nothing changes"].into_iter().enumerate()
    {
        let figures = [0, 1, 2].map(|step| {
            let mut own: Vec<f32> = errors.iter().map(|errors| errors[method][step]).collect();
            format!("{:.4} ({:.4})", percentile(&mut own, 50.0), mean(own.iter().copied()))
        });
        let wins = errors
            .iter()
            .filter(|errors| errors.get(method + 1).is_some_and(|next| next[2] > errors[method][2]))
            .count();
        println!(
            "| {name} | {} | {} |",
            figures.join(" | "),
            if method < 3 { format!("{wins} of {NETWORKS}") } else { String::new() }
        );
    }
    println!();
    let mut table = Table::default();
    bench.networks.iter().try_for_each(|seed| {
        cycle_order(*seed, &compute).map(|share| {
            table.add("Labelled cycling cells", vec![("Forecasts that keep the order", share)])
        })
    })?;
    table.print();
    Ok(())
}

/// The share of forecasts in which the three phase genes lead in the true order for a whole turn.
fn cycle_order(seed: u64, compute: &Compute<B>) -> Result<f32> {
    const LABELLING_STEPS: usize = 4;
    let courses = follow(Wiring::Ring, [STEPS, CELLS, 20], seed)?;
    let mut random = Seed(seed).generator();
    let old = &courses.counts.index_axis(Axis(0), 0)
        * &Array1::from(courses.survival).powi(LABELLING_STEPS as i32);
    let new = &courses.counts.index_axis(Axis(0), LABELLING_STEPS) - &old;
    let [old, new] = [old, new].map(|means| {
        means
            .mapv(|mean| rand_distr::Poisson::new(mean).map_or(0.0, |counts| random.sample(counts)))
    });
    let pairs = Pairs::new(vec![String::new(); 20], new.ln_1p(), (old + &new).ln_1p())?
        .filtered(0.98, 1.0)?
        .from_labelling(&[1.0; CELLS])?;
    let forecast =
        trained(&pairs, compute)?.forecast(pairs.matrices()[1].slice(s![..TESTED, ..]), 20, &[])?;

    let centres = pairs.matrices()[1].mean_axis(Axis(0)).ok_or("no cells")?;
    let leaders = |states: &mut dyn Iterator<Item = Array1<f32>>| {
        let leader = |state: Array1<f32>| {
            (0..3).max_by(|a, b| (state[*a] - centres[*a]).total_cmp(&(state[*b] - centres[*b])))
        };
        let mut leaders: Vec<usize> = states.filter_map(leader).collect();
        leaders.dedup();
        leaders
    };
    let truth = leaders(
        &mut courses.counts.slice(s![.., 0, ..]).rows().into_iter().map(|counts| counts.ln_1p()),
    );
    let keeps_order = |cell: usize| {
        let found = leaders(&mut forecast.iter().map(|states| states.row(cell).to_owned()));
        found.len() > 3
            && found[..4]
                .array_windows()
                .all(|[leader, next]| (next + 3 - leader) % 3 == (truth[1] + 3 - truth[0]) % 3)
    };
    Ok(mean((0..TESTED).map(|cell| f32::from(keeps_order(cell)))))
}
