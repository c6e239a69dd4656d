//! The hot paths, with the solver steps of `torch_baseline.py speed`, and the peak that they aim at.
//!
//! `DYNAVELO_BENCH_DATA` names a folder with rna.h5ad and motif.h5ad. `compare.py` makes one and
//! runs both programs.
#![allow(missing_docs, reason = "criterion's macros make public functions")]

use std::hint::black_box;
use std::path::PathBuf;

use burn::tensor::backend::Backend;
use criterion::{Criterion, criterion_group, criterion_main};
use dynavelo::Inputs;
use dynavelo::backend::{Compute, DefaultBackend, Rows, Workers, ops};
use dynavelo::core::Fitted;
use dynavelo::core::monitor::Silent;
use dynavelo::core::random::Seed;
use dynavelo::grn::Jacobians;
use dynavelo::model::{Integrator, Loss, Method, Plan, Sampling, Training};
use dynavelo::perturb::{Level, Levels, Screen};

fn speed(criterion: &mut Criterion) {
    let folder =
        PathBuf::from(std::env::var_os("DYNAVELO_BENCH_DATA").expect("set DYNAVELO_BENCH_DATA"));
    let threads =
        std::env::var("DYNAVELO_BENCH_THREADS").ok().map(|threads| threads.parse().unwrap());
    let mut compute = Compute::for_default_backend(threads).unwrap();
    compute.chunk_rows = compute.chunk_rows.min(512);
    let wait = || DefaultBackend::sync(&compute.device).unwrap();
    let inputs = Inputs {
        motifs: Some((&folder.join("motif.h5ad")).into()),
        ..Inputs::new(&folder.join("rna.h5ad"))
    };
    let loaded = inputs.load(None, None, &Silent).unwrap();
    let data = &loaded.data;
    let groups = loaded.labels.as_ref();
    let loss =
        Loss::paper(data, loaded.files[0].guide("velocity").unwrap(), groups, Default::default())
            .unwrap();
    // The baseline's 4 RK4 steps: 17 evaluations of the field, with the one for the velocity.
    let integrator = Integrator::uniform(Method::rk4(), 4);
    let training = Training::new(data, loss, Plan::paper(), &compute).unwrap();
    let mut training = training.with_integrator(integrator.clone());

    let mut model = training.best_model().unwrap();
    model.set_integrator(&integrator);
    model.chunk_cells = compute.chunk_rows;
    let batch: Vec<usize> = (0..128).collect();
    let mut steps = 0..;
    criterion.bench_function("train_step", |bencher| {
        bencher.iter(|| (training.step(&batch, steps.next().unwrap()).unwrap(), wait()))
    });

    // As in the baseline, the cells are tensors already and the results stay tensors.
    let network = &model.members()[0].network;
    let cells: Vec<usize> = (0..512).collect();
    let chunks: Vec<_> =
        cells.chunks(compute.chunk_rows).map(|cells| network.inputs(data, cells)).collect();
    criterion.bench_function("pass_512_cells", |bencher| {
        bencher.iter(|| {
            compute.workers.map(chunks.iter().collect(), |inputs| {
                let mut generators: Vec<_> =
                    (0..inputs[0].dims()[0]).map(|row| Seed(0).numbered(row).generator()).collect();
                let draw = network.encode(inputs).sample(&mut generators);
                black_box(integrator.flow(network, draw).unwrap());
            });
            wait();
        })
    });
    let mut criterion = criterion.benchmark_group("long");
    criterion.sample_size(10);
    criterion.bench_function("predict_512_cells_100_samples", |bencher| {
        bencher.iter(|| {
            let predictions = model.predict(data, Sampling::default(), &compute).unwrap();
            predictions
                .take(512 / compute.chunk_rows)
                .for_each(|chunk| drop(black_box(chunk.unwrap())));
        })
    });

    let fitted = &Fitted::new(model.clone(), data.clone(), &Default::default()).unwrap();
    // Every cell gets another value, so that none is skipped.
    let levels = Levels::new(fitted, Level::Value(9.0)).unwrap();
    let edits: Vec<_> = (0..100).map(|gene| levels.perturbation(&[gene], None)).collect();
    let screen = Screen::new(fitted, None);
    let jacobians = Jacobians::new(&model, data);
    let host = Workers::shared(threads.map_or(0, usize::from)).unwrap();
    criterion.bench_function("edit_100_genes_in_512_cells", |bencher| {
        bencher.iter(|| host.install(|| screen.run_on(&cells, &edits).unwrap()))
    });
    criterion.bench_function("jacobians_of_512_cells", |bencher| {
        bencher.iter(|| host.install(|| jacobians.sum(&cells, None).unwrap()))
    });

    let square = Rows::<DefaultBackend>::ones([1024, 1024], &compute.device);
    criterion.bench_function("8_products_of_size_1024", |bencher| {
        let product = |()| black_box(ops::matmul(square.clone(), square.clone()));
        bencher.iter(|| (compute.workers.map(vec![(); 8], product), wait()))
    });
}

criterion_group! { name = benches; config = Criterion::default().sample_size(30); targets = speed }
criterion_main!(benches);
