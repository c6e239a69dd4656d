//! Against 64-bit values for a checkpoint in the authors' format; see oracle/README.md.

use std::collections::BTreeMap;

use burn::tensor::backend::Backend;
use dynavelo::Inputs;
use dynavelo::backend::{Compute, Rows, host};
use dynavelo::core::monitor::Silent;
use dynavelo::core::random::Seed;
use dynavelo::io::Role;
use dynavelo::io::{AnnData, Axis, Column};
use dynavelo::model::beta::Beta;
use dynavelo::model::{BatchLoss, Draw, Loss, Member, Model};
use dynavelo::settings::PredictSettings;

use crate::common::{Flex, NdArray, oracle_file, predict, relative_error, threads};

pub fn expected() -> BTreeMap<String, Vec<f64>> {
    values_in("expected.safetensors")
}

fn values_in(file: &str) -> BTreeMap<String, Vec<f64>> {
    let bytes = std::fs::read(oracle_file(file)).unwrap();
    let tensors = safetensors::SafeTensors::deserialize(&bytes).unwrap().tensors();
    tensors
        .into_iter()
        .map(|(name, view)| (name, bytemuck::pod_collect_to_vec(view.data())))
        .collect()
}

pub fn inputs() -> Inputs {
    Inputs {
        motifs: Some((&oracle_file("motif.h5ad")).into()),
        ..Inputs::new(&oracle_file("rna.h5ad"))
    }
}

/// Every value that the model can be asked for, under the oracle's names.
fn computed<B: Backend>(compute: &Compute<B>) -> BTreeMap<String, Vec<f32>> {
    let loaded = inputs().load(None, None, &Silent).unwrap();
    let model = Model::<B>::load(&oracle_file("checkpoint.pth"), &compute.device).unwrap();
    let Member { network, integrator, .. } = &model.members()[0];
    let data = &loaded.data;
    let cells = (0..40).collect::<Vec<_>>();

    let posterior = network.encode(&network.inputs(data, &cells));
    let outputs = integrator.flow(network, posterior.mean()).unwrap();
    let tensors: [(&str, &Rows<B>); 11] = [
        ("posterior.z0_mean", &posterior.start_mean),
        ("posterior.z0_std", &posterior.start_std),
        ("posterior.alpha", &posterior.alpha),
        ("posterior.beta", &posterior.beta),
        ("forward.time", &posterior.mean().time),
        ("forward.z", &outputs.latent),
        ("forward.vz", &outputs.latent_velocity),
        ("forward.x", &outputs.decoded[0].state),
        ("forward.vx", &outputs.decoded[0].velocity),
        ("forward.y", &outputs.decoded[1].state),
        ("forward.vy", &outputs.decoded[1].velocity),
    ];
    let mut values: BTreeMap<_, _> =
        tensors.map(|(name, tensor)| (name.to_string(), host::download(tensor.clone()))).into();
    values.insert(
        "forward.time_std".into(),
        posterior.times().iter().map(|time| time.std() as f32).collect(),
    );

    let guide = loaded.files[0].guide("velocity").unwrap();
    let loss = Loss::paper(data, guide, Some(&loaded.labels.unwrap()), Default::default()).unwrap();
    let names = loss.weights().into_iter().map(|(name, _)| name).chain(["total".into()]);
    let noise: Vec<f32> = expected()["loss.z0_noise"].iter().map(|value| *value as f32).collect();
    let batch_loss = BatchLoss::new(data, loss, compute);
    let result =
        batch_loss.evaluate(network, integrator, (&cells, Seed(0)), true, |posterior, rows| {
            let noise = host::upload(
                noise[rows.start * 12..rows.end * 12].to_vec(),
                [rows.len(), 12],
                &compute.device,
            );
            Draw {
                start: posterior.start_mean.clone() + posterior.start_std.clone() * noise,
                time: posterior.mean().time,
            }
        });
    let (losses, gradients) = result.unwrap();
    let losses = losses.terms.into_iter().chain([losses.total]);
    values.extend(
        names.zip(losses).map(|(name, value)| (format!("loss.{name}"), vec![value as f32])),
    );
    let gradients: Vec<_> = gradients
        .into_iter()
        .map(|parts| parts.into_iter().reduce(|a, b| a + b).unwrap())
        .collect();
    let gradients = network.architecture().export(&gradients);
    values.extend(
        gradients.into_iter().map(|(name, stored)| (format!("gradient.{name}"), stored.values)),
    );
    values
}

#[allow(clippy::print_stdout, reason = "the figure in docs/validation.md")]
fn matches_oracle<B: Backend>() {
    let mut expected = expected();
    let prefixes = ["posterior.", "forward.", "loss.", "gradient."];
    expected.retain(|name, _| {
        name != "loss.z0_noise" && prefixes.iter().any(|prefix| name.starts_with(prefix))
    });
    // One shard from cells that the device keeps, and three uneven ones that are sent to it.
    let gpu = || Compute::<B>::gpu(Default::default(), 1 << 30).unwrap();
    for compute in [gpu(), Compute { shard_rows: 17, memory: None, ..gpu() }] {
        let computed = computed(&compute);
        assert!(computed.keys().eq(expected.keys()));
        let errors = expected
            .iter()
            .map(|(name, expected)| (relative_error(&computed[name], expected), name));
        let (worst, name) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        println!("{}: {name} is off by {worst:.1e}", B::name(&Default::default()));
        assert!(worst < 1e-4, "{name} is off by {worst}");
    }
}

#[test]
fn flex_matches() {
    matches_oracle::<Flex>();
}

#[test]
fn ndarray_matches() {
    matches_oracle::<NdArray>();
}

#[test]
#[cfg(feature = "cuda")]
fn cuda_matches() {
    Compute::for_default_backend(None).unwrap();
    matches_oracle::<dynavelo::backend::DefaultBackend>();
    beta_gradients_match::<dynavelo::backend::DefaultBackend>();
}

/// Through the gradient graph, for each row on its own scale.
fn beta_gradients_match<B: Backend>() {
    for row in expected()["beta_sample_gradient"].chunks(5) {
        let scalar = |value: f64| {
            host::upload::<burn::backend::Autodiff<B>>(
                vec![value as f32],
                [1, 1],
                &Default::default(),
            )
        };
        let alpha = scalar(row[0]).require_grad();
        let beta = scalar(row[1]).require_grad();
        let posterior = dynavelo::model::Posterior::new([scalar(0.0), scalar(1.0)], [alpha, beta]);
        let time = posterior.of_time(|_, beta: Beta| (row[2], beta.sample_gradient(row[2])));
        let gradients = time.sum().backward();
        for (shape, expected) in [posterior.alpha, posterior.beta].into_iter().zip(&row[3..]) {
            let found = host::download(shape.grad(&gradients).unwrap());
            assert!(relative_error(&found, &[*expected]) < 1e-5, "{found:?} for {row:?}");
        }
    }
}

#[test]
fn beta_sample_gradients_match() {
    beta_gradients_match::<Flex>();
    beta_gradients_match::<NdArray>();
}

#[test]
#[allow(clippy::print_stdout, reason = "the figure in docs/validation.md")]
fn predicting_the_posterior_means_writes_the_oracles_values() {
    let folder = tempfile::tempdir().unwrap();
    let settings = PredictSettings { samples: 0, ..Default::default() };
    let model = oracle_file("checkpoint.pth").into();
    dynavelo::predict(
        &model,
        &inputs(),
        &settings,
        &folder.path().into(),
        &threads::<Flex>(2),
        &Silent,
    )
    .unwrap();

    let open = |name: &str| AnnData::open(&(&folder.path().join(name)).into(), Role::Rna).unwrap();
    let rna = open("rna.h5ad");
    let motif = open("motif.h5ad");
    let expected = expected();
    let layer = |file: &AnnData, name| {
        file.matrix(Some(name)).unwrap().values().to_dense().into_iter().collect()
    };
    let embedding = |name| motif.embedding(Axis::Cells, name).unwrap().into_iter().collect();
    let column = |name| match rna.column(Axis::Cells, name).unwrap() {
        Column::Numbers(values) => values.into_iter().map(|value| value as f32).collect(),
        other => panic!("{other:?}"),
    };
    let written: [(&str, Vec<f32>); 9] = [
        ("forward.x", layer(&rna, "x_pred_mean")),
        ("forward.vx", layer(&rna, "vx_pred_mean")),
        ("forward.y", layer(&motif, "y_pred_mean")),
        ("forward.vy", layer(&motif, "vy_pred_mean")),
        ("forward.z", embedding("z_mean")),
        ("forward.vz", embedding("vz_mean")),
        ("posterior.z0_mean", embedding("z0_mean")),
        ("forward.time", column("latent_time_mean")),
        ("forward.time_std", column("latent_time_std")),
    ];
    let worst = written
        .iter()
        .map(|(name, found)| relative_error(found, &expected[*name]))
        .fold(0.0, f64::max);
    println!("predict is off by {worst:.1e}");
    assert!(worst < 1e-3);
}

#[test]
fn a_truncated_pth_file_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.pth");
    let whole = std::fs::read(oracle_file("checkpoint.pth")).unwrap();
    for length in (0..whole.len()).step_by(997) {
        std::fs::write(&path, &whole[..length]).unwrap();
        assert!(Model::<Flex>::load(&path, &Default::default()).is_err());
    }
}

#[test]
fn an_rna_only_checkpoint_of_strided_tensors_matches() {
    let compute = threads::<Flex>(1);
    let expected = values_in("rna_only.safetensors");
    let model = Model::<Flex>::load(&oracle_file("rna_only.pth"), &compute.device).unwrap();
    let data = Inputs::new(&oracle_file("rna.h5ad")).load(None, None, &Silent).unwrap().data;
    let found = &predict(&model, &data, 0, &compute)[0];
    for (found, name) in [(&found.velocities[0], "forward.vx"), (&found.time, "forward.time")] {
        assert!(relative_error(found.mean.as_slice().unwrap(), &expected[name]) < 1e-4);
    }
}
