//! A user's solver, from training to every use of the model.

use std::assert_matches;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use burn::tensor::backend::Backend;
use dynavelo::backend::Rows;
use dynavelo::core::derivatives::Differentiable;
use dynavelo::core::dynamics::Dynamics;
use dynavelo::model::{Method, Model, ModelError};
use dynavelo::ode::{Advance, Solver, Step};
use dynavelo::trajectory::{Generation, generate};

use crate::common::{Flex, epochs, predict, small_multiome, small_training, threads};

/// The midpoint method, with a count of its steps.
struct Counted(Arc<AtomicUsize>);

impl<B: Backend> Solver<B> for Counted {
    fn order(&self) -> u32 {
        2
    }

    fn advance(&self, step: &Step<B>, state: Rows<B>, slope: Rows<B>) -> Advance<B> {
        self.0.fetch_add(1, Ordering::Relaxed);
        let middle = step.slope(0.5, step.along(state.clone(), [(0.5, &slope)]));
        step.along(state, [(1.0, &middle)]).into()
    }
}

#[test]
fn it_takes_the_steps_of_training_and_of_every_analysis() {
    let steps = Arc::new(AtomicUsize::new(0));
    let was_used = || steps.swap(0, Ordering::Relaxed) > 0;
    let method = Method::new("midpoint", Counted(steps.clone())).unwrap();
    let input = small_multiome();
    let compute = threads::<Flex>(1);
    let mut training = small_training(&input, epochs(2), &compute).with_solver(method);

    // The first step also runs error control; the second has only the pass with gradients.
    training.step(&[0, 1, 2], 0).unwrap();
    assert!(was_used());
    training.step(&[0, 1, 2], 1).unwrap();
    assert!(was_used());

    let model = training.run().unwrap();
    let cell = input.0.inputs(&[0]);
    assert!(was_used());
    predict(&model, &input.0, 0, &compute);
    assert!(was_used());
    predict(&model, &input.0, 2, &compute);
    assert!(was_used());
    model.jacobians(0, &cell).unwrap();
    assert!(was_used());
    generate(&model, &cell, Generation::default()).unwrap();
    assert!(was_used());
}

#[test]
fn its_model_and_its_checkpoint_open_only_with_it() {
    let method = Method::new("midpoint", Counted(Arc::default())).unwrap();
    let input = small_multiome();
    let compute = threads::<Flex>(1);
    let start = || small_training(&input, epochs(1), &compute);
    let mut training = start().with_solver(method.clone());
    let model = training.run().unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();

    model.save(file.path()).unwrap();
    assert_matches!(
        Model::<Flex>::load(file.path(), &compute.device),
        Err(ModelError::UnknownSolver { name }) if name == "midpoint"
    );
    let solvers = [method.clone()];
    let loaded = Model::load_with(file.path(), &solvers, &compute.device).unwrap();
    let cell = input.0.inputs(&[0]);
    assert_eq!(loaded.observe(&cell).unwrap(), model.observe(&cell).unwrap());

    training.save(file.path(), "cells").unwrap();
    let refusal = start().resume(file.path(), "cells").unwrap_err().to_string();
    assert!(refusal.contains("its solver is midpoint, not tsit5"), "{refusal}");
    start().with_solver(method).resume(file.path(), "cells").unwrap();
}
