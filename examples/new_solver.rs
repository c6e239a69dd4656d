//! Adds Heun's method, and trains and runs DynaVelo with it.
#![allow(clippy::print_stdout)]

use std::sync::Arc;

use burn::tensor::backend::Backend;
use dynavelo::anchors::{Anchors, Cue, Hints};
use dynavelo::backend::{Compute, DefaultBackend, Rows};
use dynavelo::core::dynamics::Dynamics;
use dynavelo::core::stats::spearman;
use dynavelo::model::{Loss, Method, Model, Plan, Training};
use dynavelo::ode::{Advance, Solver, Step};
use dynavelo::sim::{SimSettings, simulate};

/// These two methods give error control, dense output, tangents and gradients.
struct Heun;

impl<B: Backend> Solver<B> for Heun {
    fn order(&self) -> u32 {
        2
    }

    fn advance(&self, step: &Step<B>, state: Rows<B>, slope: Rows<B>) -> Advance<B> {
        let predicted = step.slope(1.0, step.along(state.clone(), [(1.0, &slope)]));
        step.along(state, [(0.5, &slope), (0.5, &predicted)]).into()
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let simulation =
        simulate(&SimSettings { cells: 600, genes: 200, tfs: 20, ..Default::default() })?;
    let (data, guide) = dynavelo::model_input(&simulation)?;
    let anchors = Arc::new(Anchors::new(&data, Cue::Velocity(&guide), &Hints::default())?);
    let loss = Loss::anchored(&data, &anchors, None, Default::default())?;
    let mut plan = Plan::anchored(data.cells());
    plan.schedule.max_epochs = 6;

    let compute = Compute::for_default_backend(None)?;
    let heun = Method::new("heun", Heun)?;
    let model = Training::new(&data, loss, plan, &compute)?.with_solver(heun.clone()).run()?;
    println!("a prediction takes {} steps of Heun's method", model.members()[0].integrator.steps());

    // The file holds the solver's name, so only a program that has the solver can open it.
    let path = std::env::temp_dir().join("dynavelo-heun.safetensors");
    model.save(&path)?;
    let refusal = Model::<DefaultBackend>::load(&path, &compute.device).expect_err("not built in");
    println!("without the solver: {refusal}");
    let model = Model::load_with(&path, &[heun], &compute.device)?;

    let cells: Vec<usize> = (0..data.cells()).collect();
    let times = model.observe(&data.inputs(&cells))?.times.ok_or("DynaVelo has a clock")?;
    let agreement = spearman(&times, &simulation.true_time);
    println!("latent time correlates with true time at {agreement:.2}");
    assert!(agreement > 0.9);
    Ok(())
}
