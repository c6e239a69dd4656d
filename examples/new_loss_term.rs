//! Adds a loss term that ties latent time to a known time for each cell.
#![allow(clippy::print_stdout)]

use burn::tensor::backend::Backend;
use dynavelo::backend::{Compute, Rows, host};
use dynavelo::model::{Loss, LossTerm, Pass, Plan, Pooled, Training};
use dynavelo::sim::{SimSettings, simulate};
use dynavelo::train::TrainSettings;

/// Each cell's time, in [0, 1].
struct KnownTime(Vec<f32>);

impl<B: Backend> LossTerm<B> for KnownTime {
    fn name(&self) -> String {
        "known_time".into()
    }

    fn per_cell(&self, pass: &Pass<B>, _: &[Pooled<B>]) -> Rows<B> {
        let time = pass.posterior.mean().time;
        let known = pass.cells.iter().map(|cell| self.0[*cell]).collect();
        (time.clone() - host::upload(known, time.dims(), &time.device())).square()
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let simulation =
        simulate(&SimSettings { cells: 600, genes: 200, tfs: 20, ..Default::default() })?;
    let (data, guide) = dynavelo::model_input(&simulation)?;
    let last = simulation.true_time.iter().copied().fold(0.0, f32::max);
    let times: Vec<f32> = simulation.true_time.iter().map(|time| time / last).collect();

    let compute = Compute::for_default_backend(None)?;
    let mut errors = Vec::new();
    for weight in [0.0, 1e5] {
        let loss = Loss::paper(&data, guide.clone(), None, Default::default())?
            .with(weight, KnownTime(times.clone()));
        let schedule = TrainSettings { max_epochs: 30, ..Default::default() };
        let mut training =
            Training::new(&data, loss, Plan { schedule, ..Plan::paper() }, &compute)?;
        training.run()?;
        let terms = &training.progress().epochs.last().ok_or("no epoch ran")?.validation.terms;
        errors.push(terms[terms.len() - 1]);
        println!("weight {weight}: held-out squared error of time {:.4}", terms[terms.len() - 1]);
    }
    assert!(errors[1] < errors[0] / 2.0);
    Ok(())
}
