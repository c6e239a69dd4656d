//! Fits a simulated multiome from Rust, predicts its cells, and saves the model.
#![allow(clippy::print_stdout)]

use std::sync::Arc;

use dynavelo::anchors::{Anchors, Cue, Hints};
use dynavelo::backend::Compute;
use dynavelo::model::{Loss, Plan, Sampling, Training};
use dynavelo::sim::{SimSettings, simulate};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let simulation =
        simulate(&SimSettings { cells: 600, genes: 200, tfs: 20, ..Default::default() })?;
    let (data, guide) = dynavelo::model_input(&simulation)?;

    let compute = Compute::for_default_backend(None)?;
    let anchors = Arc::new(Anchors::new(&data, Cue::Velocity(&guide), &Hints::default())?);
    anchors.check()?;
    let loss = Loss::anchored(&data, &anchors, Some(&simulation.cell_types), Default::default())?;
    let model = Training::new(&data, loss, Plan::anchored(data.cells()), &compute)?.run()?;

    for chunk in model.predict(&data, Sampling::default(), &compute)? {
        let chunk = chunk?;
        let name = data.cell_name(chunk.cells.start);
        let velocity = &chunk.velocities[0];
        println!("{name}: {} changes at {:+.3}", simulation.genes[0], velocity.mean[[0, 0]]);
    }
    let path = std::env::temp_dir().join("dynavelo-example.safetensors");
    model.save(&path)?;
    println!("saved {}", path.display());
    Ok(())
}
