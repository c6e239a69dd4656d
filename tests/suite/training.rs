use std::assert_matches;

use burn::tensor::backend::Backend;
use dynavelo::backend::{Compute, Rows, host};
use dynavelo::core::Multiome;
use dynavelo::core::random::Seed;
use dynavelo::model::{Loss, Member, Model, ModelError, Plan, Training};
use dynavelo::ode::{DOPRI5, Span, Stepping, solve};
use dynavelo::sim::{SimSettings, simulate};
use dynavelo::train::{TrainError, TrainSettings};

use crate::common::{
    Cancelling, Flex, NdArray, epochs, predict, small_multiome, small_training, threads,
};

pub fn weights<B: Backend>(model: &Model<B>) -> Vec<f32> {
    model
        .members()
        .iter()
        .flat_map(|member| member.network.parameters())
        .cloned()
        .flat_map(host::download)
        .collect()
}

fn is_repeatable<B: Backend>() {
    let input = small_multiome();
    let run = |count, seed| {
        let compute = threads::<B>(count);
        let settings = TrainSettings { seed, batch_size: 200, ..epochs(6) };
        let mut training = small_training(&input, settings, &compute);
        let model = training.run().unwrap();
        (weights(&model), training.progress().clone(), predict(&model, &input.0, 3, &compute))
    };
    let first = run(1, 0);
    assert!([2, 3, 8].into_iter().all(|count| run(count, 0) == first));
    assert_ne!(run(2, 1).0, first.0);
}

#[test]
fn a_seed_fixes_the_result_at_any_thread_count() {
    is_repeatable::<Flex>();
    is_repeatable::<NdArray>();
}

#[test]
fn both_backends_learn_alike() {
    fn losses<B: Backend>() -> [f64; 2] {
        let input = small_multiome();
        let compute = threads::<B>(2);
        let mut training = small_training(&input, epochs(40), &compute);
        training.run().unwrap();
        [training.progress().untrained_loss, training.progress().epochs[39].validation.total]
    }
    let [untrained, flex] = losses::<Flex>();
    let [_, ndarray] = losses::<NdArray>();
    assert!(flex < 0.7 * untrained, "{untrained} became {flex}");
    approx::assert_abs_diff_eq!(flex, ndarray, epsilon = 0.01 * untrained);
}

#[test]
fn a_fit_moves_from_a_device_with_memory_of_its_own_to_another_backend() {
    let input = small_multiome();
    let folder = tempfile::tempdir().unwrap();
    let [roomy, cramped] =
        [1 << 30, 1 << 20].map(|free| Compute::<Flex>::gpu(Default::default(), free).unwrap());
    let loss = Loss::paper(&input.0, input.1.clone(), None, Default::default()).unwrap();
    let refusal = Training::new(&input.0, loss, Plan::paper(), &cramped).err().unwrap();
    assert!(refusal.to_string().contains("GB of GPU memory"), "{refusal}");

    let path = folder.path().join("checkpoint");
    let other = threads::<NdArray>(2);
    let mut first = small_training(&input, epochs(3), &roomy);
    first.run().unwrap();
    first.save(&path, "cells").unwrap();
    let mut moved = small_training(&input, epochs(6), &other);
    let mut unbroken = small_training(&input, epochs(6), &roomy);
    moved.resume(&path, "cells").unwrap();
    let [moved, unbroken] = [weights(&moved.run().unwrap()), weights(&unbroken.run().unwrap())];
    approx::assert_abs_diff_eq!(&moved[..], &unbroken[..], epsilon = 1e-3);
}

#[test]
fn a_resumed_fit_equals_an_unbroken_one() {
    let input = small_multiome();
    let compute = threads::<Flex>(2);
    let folder = tempfile::tempdir().unwrap();
    let start = |settings| small_training(&input, settings, &compute);
    let path = folder.path().join("checkpoint");

    let mut broken = start(epochs(20));
    let best = broken.run().unwrap();
    assert!(!broken.epoch(&Cancelling).unwrap());
    broken.save(&path, "cells").unwrap();
    assert_eq!(weights(&Model::<Flex>::load(&path, &compute.device).unwrap()), weights(&best));

    let mut resumed = start(epochs(40));
    let mut unbroken = start(epochs(40));
    resumed.resume(&path, "cells").unwrap();
    assert_eq!(resumed.progress().epochs.len(), 20);
    assert_eq!(weights(&resumed.run().unwrap()), weights(&unbroken.run().unwrap()));
    assert_eq!(resumed.progress(), unbroken.progress());

    assert_matches!(
        start(epochs(40)).resume(&path, "other cells"),
        Err(ModelError::CannotResume(_))
    );
    let reseeded = start(TrainSettings { seed: 5, ..epochs(40) }).resume(&path, "cells");
    assert!(reseeded.unwrap_err().to_string().contains("its seed is 0, not 5"));
}

#[test]
fn a_runaway_loss_is_an_error() {
    let input = small_multiome();
    let compute = threads::<Flex>(2);
    for learning_rate in [3.0, 1e3, 1e12] {
        let result =
            small_training(&input, TrainSettings { learning_rate, ..epochs(200) }, &compute).run();
        assert!(
            matches!(result, Err(ModelError::Train(TrainError::Diverged { .. }))),
            "{learning_rate}"
        );
    }
}

/// Bounds the largest error in z(t) over all cells, at the posterior means and at one sample.
#[allow(clippy::print_stdout, reason = "the figures in docs/validation.md")]
pub fn assert_solver_is_accurate<B: Backend>(model: &Model<B>, data: &Multiome) {
    let Member { network, integrator, .. } = &model.members()[0];
    let cells: Vec<_> = (0..data.cells()).collect();
    let posterior = network.encode(&network.inputs(data, &cells));
    let mut generators: Vec<_> =
        cells.iter().map(|cell| Seed(7).numbered(*cell).generator()).collect();
    let errors = [posterior.mean(), posterior.sample(&mut generators)].map(|draw| {
        let span = Span::to(draw.time.clone());
        let tight: Rows<B> =
            solve(&DOPRI5, &Stepping::adaptive(1e-7), network, draw.start.clone(), &span)
                .unwrap()
                .end;
        host::download((integrator.solve(network, draw).unwrap() - tight).abs().max().unsqueeze())
            [0]
    });
    println!("{} cells, {} steps: z(t) is off by {errors:?}", data.cells(), integrator.steps());
    assert!(errors.iter().all(|error| *error < 1e-3), "{errors:?}");
}

#[test]
fn after_a_fit_by_the_papers_recipe_the_solver_is_close_to_a_tight_solve() {
    let simulation =
        simulate(&SimSettings { cells: 1200, genes: 300, tfs: 30, ..Default::default() }).unwrap();
    let (data, guide) = dynavelo::model_input(&simulation).unwrap();
    let compute = threads::<Flex>(2);
    let loss = Loss::paper(&data, guide, Some(&simulation.cell_types), Default::default()).unwrap();
    let model = Training::new(&data, loss, Plan::paper(), &compute).unwrap().run().unwrap();
    assert_solver_is_accurate(&model, &data);
}
