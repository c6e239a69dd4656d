use std::assert_matches;

use dynavelo::backend::host;
use dynavelo::core::random::Seed;
use dynavelo::core::{DataError, Multiome, NamedMatrix};
use dynavelo::model::{Model, ModelError, Prediction, Sampling};
use ndarray::{Array2, Axis, stack};

use crate::common::{Flex, epochs, joined, predict, small_multiome, small_training, threads};

fn trained() -> (Model<Flex>, Multiome) {
    let input = small_multiome();
    (small_training(&input, epochs(15), &threads(2)).run().unwrap(), input.0)
}

/// These cells, as dense matrices with these genes.
fn part_of(data: &Multiome, cells: &[usize], genes: &[usize]) -> Multiome {
    let matrices = data.modalities().iter().zip([genes.to_vec(), (0..12).collect()]).map(
        |(modality, columns)| {
            let pick =
                |names: &[String], at: &[usize]| at.iter().map(|at| names[*at].clone()).collect();
            let matrix = modality.matrix();
            let values =
                matrix.values().to_dense().select(Axis(0), cells).select(Axis(1), &columns);
            NamedMatrix::new(
                pick(matrix.cells(), cells),
                pick(matrix.features(), &columns),
                values.into(),
            )
            .unwrap()
        },
    );
    let [rna, motif] = matrices.collect::<Vec<_>>().try_into().unwrap();
    Multiome::new(rna, Some(motif)).unwrap()
}

#[test]
fn a_cell_is_predicted_the_same_whatever_is_beside_it_and_in_any_gene_order() {
    let (mut model, data) = trained();
    let compute = threads(2);
    let parts: [fn(&Prediction) -> &Array2<f32>; 4] = [
        |p| &p.velocities[0].mean,
        |p| &p.velocities[1].mean,
        |p| &p.states[0].mean,
        |p| &p.time.mean,
    ];
    for samples in [0, 4] {
        let all = predict(&model, &data, samples, &compute);
        for cells in [vec![77], vec![329, 3, 200], (0..330).rev().step_by(2).collect()] {
            let mut few = part_of(&data, &cells, &(0..90).rev().collect::<Vec<_>>());
            assert_matches!(
                model.predict(&few, Sampling::default(), &compute).err(),
                Some(ModelError::NotAligned(_))
            );
            model.align(&mut few).unwrap();
            let few = predict(&model, &few, samples, &compute);
            for part in parts {
                assert_eq!(joined(&few, part), joined(&all, part).select(Axis(0), &cells));
            }
        }
    }
}

#[test]
fn missing_genes_and_modalities_are_errors() {
    let (mut model, data) = trained();
    let fewer = model.align(&mut part_of(&data, &[0, 1], &(1..90).collect::<Vec<_>>()));
    assert_matches!(fewer, Err(ModelError::Data(DataError::MissingFeatures { missing: 1, .. })));
    let mut rna = Multiome::new(data.rna().matrix().clone(), None).unwrap();
    assert_matches!(model.align(&mut rna), Err(ModelError::NeedsMotifs));
}

#[test]
fn streamed_moments_are_those_of_separate_samples() {
    let (model, data) = trained();
    let network = &model.members()[0].network;
    let data = part_of(&data, &[5], &(0..90).collect::<Vec<_>>());
    let posterior = network.encode(&network.inputs(&data, &[0; 4000]));
    let mut generators: Vec<_> =
        (0..4000).map(|sample| Seed(9).numbered(sample).generator()).collect();
    let draw = posterior.sample(&mut generators);
    let time = host::download(draw.time.clone());
    let states = host::download(model.members()[0].flow(draw).unwrap().decoded[1].state.clone());
    let states = Array2::from_shape_vec((4000, 12), states).unwrap();

    let streamed = &predict(&model, &data, 4000, &threads(1))[0];
    let mean = states.mean_axis(Axis(0)).unwrap();
    let std = states.std_axis(Axis(0), 0.0);
    let found = stack![
        Axis(0),
        streamed.states[1].mean.row(0),
        streamed.states[1].std.as_ref().unwrap().row(0)
    ];
    // Both are estimates from 4,000 samples, with a standard error of 0.02 s.d. between them.
    let errors = (found - stack![Axis(0), mean, std]) / &std;
    assert!(errors.iter().all(|error| error.abs() < 0.1), "{errors}");
    let time = ndarray::Array1::from(time);
    assert!((time.mean().unwrap() - streamed.time.mean[[0, 0]]).abs() < 0.02);
    assert!((time.std(0.0) - streamed.time.std.as_ref().unwrap()[[0, 0]]).abs() < 0.02);
}

#[test]
fn a_saved_model_predicts_the_same() {
    let (model, data) = trained();
    let compute = threads(2);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.safetensors");
    model.save(&path).unwrap();
    let loaded = Model::load(&path, &compute.device).unwrap();
    assert_eq!((loaded.features(), loaded.settings()), (model.features(), model.settings()));
    assert_eq!(predict(&loaded, &data, 2, &compute), predict(&model, &data, 2, &compute));
}
