//! Trains on burn's router backend, which no dynavelo crate names, and compares it with Flex.
#![allow(clippy::print_stdout)]

use burn::tensor::backend::Backend;
use burn_flex::Flex;
use burn_router::Router;
use dynavelo::backend::Compute;
use dynavelo::model::{Loss, Plan, Training};
use dynavelo::sim::{SimSettings, simulate};
use dynavelo::train::TrainSettings;

fn loss_after_training<B: Backend>() -> Result<f64, Box<dyn std::error::Error>> {
    let simulation =
        simulate(&SimSettings { cells: 200, genes: 80, tfs: 10, ..Default::default() })?;
    let (data, guide) = dynavelo::model_input(&simulation)?;
    // A GPU backend would take `Compute::gpu(device, free_bytes)`.
    let compute = Compute::<B>::cpu(None)?;
    let loss = Loss::paper(&data, guide, None, Default::default())?;
    let schedule = TrainSettings { max_epochs: 5, ..Default::default() };
    let mut training = Training::new(&data, loss, Plan { schedule, ..Plan::paper() }, &compute)?;
    training.run()?;
    let loss = training.progress().epochs.last().ok_or("no epoch ran")?.validation.total;
    println!("{}: validation loss {loss:.1}", B::name(&compute.device));
    Ok(loss)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let routed = loss_after_training::<Router<(Flex, Flex)>>()?;
    let direct = loss_after_training::<Flex>()?;
    assert!((routed / direct - 1.0).abs() < 1e-2);
    Ok(())
}
