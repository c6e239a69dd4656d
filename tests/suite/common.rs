use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use burn::tensor::backend::Backend;
use dynavelo::backend::Compute;
use dynavelo::core::monitor::{Event, Monitor};
use dynavelo::core::{Guide, Multiome};
use dynavelo::model::{Loss, Model, Plan, Prediction, Sampling, Sizes, Training};
use dynavelo::sim::{SimSettings, simulate};
use dynavelo::train::TrainSettings;
use ndarray::{Array2, Axis, concatenate};

pub type Flex = burn_flex::Flex;
pub type NdArray = burn_ndarray::NdArray;

/// Stops any work at its first chance.
pub struct Cancelling;

impl Monitor for Cancelling {
    fn report(&self, _: Event) {}

    fn is_cancelled(&self) -> bool {
        true
    }
}

pub fn oracle_file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("oracle").join(name)
}

pub fn threads<B: Backend>(count: usize) -> Compute<B> {
    Compute::cpu(NonZeroUsize::new(count)).unwrap()
}

pub fn small_multiome() -> (Multiome, Guide) {
    let settings = SimSettings { cells: 330, genes: 90, tfs: 12, ..Default::default() };
    dynavelo::model_input(&simulate(&settings).unwrap()).unwrap()
}

pub fn small_training<'a, B: Backend>(
    (data, guide): &'a (Multiome, Guide),
    settings: TrainSettings,
    compute: &'a Compute<B>,
) -> Training<'a, B> {
    let loss = Loss::paper(data, guide.clone(), None, Default::default()).unwrap();
    let sizes = Sizes { rna_latent: 8, motif_latent: 6, hidden: 24 };
    Training::new(data, loss, Plan { schedule: settings, sizes, ..Plan::paper() }, compute).unwrap()
}

pub fn epochs(max_epochs: usize) -> TrainSettings {
    TrainSettings { max_epochs, ..Default::default() }
}

pub fn predict<B: Backend>(
    model: &Model<B>,
    data: &Multiome,
    samples: usize,
    compute: &Compute<B>,
) -> Vec<Prediction> {
    let chunks = model.predict(data, Sampling { samples, seed: 0 }, compute).unwrap();
    chunks.map(Result::unwrap).collect()
}

/// One quantity for all cells.
pub fn joined(chunks: &[Prediction], part: impl Fn(&Prediction) -> &Array2<f32>) -> Array2<f32> {
    concatenate(Axis(0), &chunks.iter().map(|chunk| part(chunk).view()).collect::<Vec<_>>())
        .unwrap()
}

/// The largest difference, as a share of the largest expected magnitude.
pub fn relative_error(found: &[f32], expected: &[f64]) -> f64 {
    assert_eq!(found.len(), expected.len());
    assert!(found.iter().all(|value| value.is_finite()));
    let errors =
        found.iter().zip(expected).map(|(found, expected)| (f64::from(*found) - expected).abs());
    errors.fold(0.0, f64::max) / expected.iter().fold(0.0, |most: f64, value| most.max(value.abs()))
}
