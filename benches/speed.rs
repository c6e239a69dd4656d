//! A training step and a forward pass, with the work that `torch_baseline.py speed` times.
//!
//! `DYNAVELO_BENCH_DATA` names a folder with rna.h5ad and motif.h5ad. `compare.py` makes one and
//! runs both programs.
#![allow(missing_docs, reason = "criterion's macros make public functions")]

use std::hint::black_box;
use std::path::PathBuf;

use criterion::{Criterion, criterion_group, criterion_main};
use dynavelo::backend::Compute;
use dynavelo::core::random::Seed;
use dynavelo::model::{Integrator, Loss, Method, Plan, Sampling, Training};
use dynavelo::{Inputs, Monitor};

fn speed(criterion: &mut Criterion) {
    let folder =
        PathBuf::from(std::env::var_os("DYNAVELO_BENCH_DATA").expect("set DYNAVELO_BENCH_DATA"));
    let threads =
        std::env::var("DYNAVELO_BENCH_THREADS").ok().map(|threads| threads.parse().unwrap());
    let compute = Compute::for_default_backend(threads).unwrap();
    let inputs = Inputs {
        motifs: Some((&folder.join("motif.h5ad")).into()),
        ..Inputs::new(&folder.join("rna.h5ad"))
    };
    let loaded = inputs.load(&Monitor::default()).unwrap();
    let (data, groups) = (&loaded.data, loaded.labels.as_ref().map(|(_, groups)| groups));
    let loss =
        Loss::paper(data, loaded.files[0].guide("velocity").unwrap(), groups, Default::default())
            .unwrap();
    // The baseline's 4 RK4 steps: 17 evaluations of the field, with the one for the velocity.
    let integrator = Integrator::uniform(Method::Rk4, 4);
    let training = Training::new(data, loss, Plan::paper(), &compute).unwrap();
    let mut training = training.with_integrator(integrator.clone());

    let mut model = training.best_model().unwrap();
    model.set_integrator(&integrator);
    let (batch, mut steps): (Vec<usize>, _) = ((0..128).collect(), 0..);
    criterion.bench_function("train_step", |bencher| {
        bencher.iter(|| training.step(&batch, steps.next().unwrap()).unwrap())
    });

    // As in the baseline, the cells are tensors already and the results stay tensors.
    let (network, cells): (_, Vec<usize>) = (&model.members()[0].network, (0..512).collect());
    let chunks: Vec<_> =
        cells.chunks(compute.chunk_rows).map(|cells| network.inputs(data, cells)).collect();
    criterion.bench_function("pass_512_cells", |bencher| {
        bencher.iter(|| {
            compute.workers.map(chunks.iter().collect(), |inputs| {
                let mut generators: Vec<_> =
                    (0..compute.chunk_rows).map(|row| Seed(0).numbered(row).generator()).collect();
                let draw = network.encode(inputs).sample(&mut generators);
                black_box(network.flow(draw, &integrator).unwrap());
            })
        })
    });
    criterion.bench_function("predict_512_cells_100_samples", |bencher| {
        bencher.iter(|| {
            let predictions = model.predict(data, Sampling::default(), &compute).unwrap();
            predictions
                .take(512 / compute.chunk_rows)
                .for_each(|chunk| drop(black_box(chunk.unwrap())));
        })
    });
}

criterion_group! { name = benches; config = Criterion::default().sample_size(30); targets = speed }
criterion_main!(benches);
