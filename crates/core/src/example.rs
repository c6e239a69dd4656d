//! A model of four genes that needs no training, for trying out analyses. It also shows what the
//! traits ask of a model of your own.
//!
//! Stem fades as cells age. Half of them turn on FateA, which activates Marker, and half FateB.

use ndarray::{Array2, Axis, array, s};
use rand::RngExt;

use crate::derivatives::{CellJacobian, Core, Differentiable, Factors};
use crate::dynamics::{Course, Dynamics, DynamicsError, Input, RollOut, Snapshot};
use crate::random::{Generator, Seed};
use crate::{Annotations, Fitted, Labels, Multiome, NamedMatrix};

const GENES: [&str; 4] = ["Stem", "FateA", "FateB", "Marker"];
const CELLS: usize = 300;
/// In [`with_targets`], the first three genes have this many targets each.
const TARGETS: usize = 20;
/// Those, and genes that never change, by which samples are brought to one scale.
const FURTHER_GENES: usize = 300;

/// Velocities that are linear in expression.
#[derive(Clone, Copy, Debug)]
pub struct Toy;

/// The same, with more genes that follow those.
#[derive(Clone, Copy, Debug)]
pub struct WithTargets;

/// The model with wild-type cells of the types `stem`, `A` and `B`.
pub fn wild_type() -> Fitted<Toy> {
    sample(1.0)
}

/// The model with cells that have too much FateA.
pub fn mutant() -> Fitted<Toy> {
    sample(3.0)
}

fn sample(dose: f32) -> Fitted<Toy> {
    let (data, labels) = cells(dose);
    let annotations = Annotations { labels: Some(labels), ..Default::default() };
    Fitted::new(Toy, data, &annotations).expect("the cells have the model's genes")
}

/// A wild type, or with a `dose` of 3 a mutant, in which Stem and each fate have twenty more targets.
///
/// Those are enough for tests that ask whether a TF's targets differ.
pub fn with_targets(dose: f32) -> Fitted<WithTargets> {
    let (data, labels) = cells(dose);
    let all = Vec::from_iter(0..CELLS);
    let mut values = data.inputs(&all).remove(0).dot(&spread());
    let mut random = Seed(1).generator();
    for ((_, gene), value) in values.slice_mut(s![.., GENES.len()..]).indexed_iter_mut() {
        let own_level = 0.3 * (gene % 10) as f32;
        *value += own_level + random.random_range(0.0..0.5);
    }
    let names = data.rna().matrix().cells().into();
    let matrix = NamedMatrix::new(names, genes_and_targets(), values.into());
    let data = matrix.and_then(|matrix| Multiome::new(matrix, None));
    let is_tf = (0..spread().ncols()).map(|gene| gene < GENES.len()).collect();
    let annotations =
        Annotations { labels: Some(labels), is_tf: Some(is_tf), ..Default::default() };
    Fitted::new(WithTargets, data.expect("the values are like log expression"), &annotations)
        .expect("the cells have the model's genes")
}

fn genes_and_targets() -> Vec<String> {
    let targets = (0..FURTHER_GENES).map(|target| format!("Gene{target}"));
    GENES.map(String::from).into_iter().chain(targets).collect()
}

/// The four genes × themselves and the targets, which follow them at half their level.
fn spread() -> Array2<f32> {
    let share = |(gene, other): (usize, usize)| match other.checked_sub(GENES.len()) {
        None => f32::from(gene == other),
        Some(target) => 0.5 * f32::from(gene < 3 && target / TARGETS == gene),
    };
    Array2::from_shape_fn((GENES.len(), GENES.len() + FURTHER_GENES), share)
}

/// 300 cells and their types. `dose` multiplies FateA.
pub fn cells(dose: f32) -> (Multiome, Labels) {
    let mut random = Seed(0).generator();
    let mut values = Array2::zeros((CELLS, GENES.len()));
    let mut labels = Vec::new();
    for (cell, mut row) in values.rows_mut().into_iter().enumerate() {
        let time = cell as f32 / CELLS as f32;
        let commitment = 2.0 * (3.0 * (time - 1.0)).exp() * random.random_range(0.9..1.1);
        let (fate, a, b) = match cell % 2 {
            0 => ("A", dose * commitment, 0.0),
            _ => ("B", 0.0, commitment),
        };
        row.assign(&array![2.0 * (1.0 - time), a, b, a / 2.0 + random.random_range(0.0..0.5)]);
        labels.push(if time < 0.5 { "stem" } else { fate });
    }
    let names = (0..CELLS).map(|cell| format!("cell{cell}")).collect();
    let matrix = NamedMatrix::new(names, GENES.map(String::from).into(), values.into());
    let data = matrix.and_then(|matrix| Multiome::new(matrix, None));
    (data.expect("the values are like log expression"), Labels::new(&labels))
}

/// Regulators × targets.
fn slopes() -> Array2<f32> {
    array![[0.0, 0.0, 0.0, 0.0], [0.0, 3.0, 0.0, 1.5], [0.0, 0.0, 3.0, 0.0], [0.0, 0.0, 0.0, 0.0]]
}

fn snapshot(states: &Array2<f32>) -> Snapshot {
    let velocities = states.dot(&slopes()) + array![-2.0, 0.0, 0.0, 0.0];
    let times = states.index_axis(Axis(1), 0).iter().map(|stem| 1.0 - stem / 2.0).collect();
    Snapshot { states: vec![states.clone()], velocities: vec![velocities], times: Some(times) }
}

impl Dynamics for Toy {
    fn inputs(&self) -> Vec<Input> {
        vec![Input::named(GENES.map(String::from).into())]
    }

    fn observe_member(&self, _: usize, inputs: &[Array2<f32>]) -> Result<Snapshot, DynamicsError> {
        Ok(snapshot(&inputs[0]))
    }
}

impl Dynamics for WithTargets {
    fn inputs(&self) -> Vec<Input> {
        vec![Input::named(genes_and_targets())]
    }

    fn observe_member(&self, _: usize, inputs: &[Array2<f32>]) -> Result<Snapshot, DynamicsError> {
        let own = snapshot(&inputs[0].slice(s![.., ..GENES.len()]).to_owned());
        let velocities = vec![own.velocities[0].dot(&spread())];
        Ok(Snapshot { states: inputs.into(), velocities, times: own.times })
    }
}

impl Differentiable for Toy {
    fn factors(&self, _: usize) -> Factors {
        Factors { regulators: Array2::eye(GENES.len()), targets: Array2::eye(GENES.len()) }
    }

    fn jacobians(
        &self,
        _: usize,
        inputs: &[Array2<f32>],
    ) -> Result<Vec<CellJacobian>, DynamicsError> {
        let jacobian = CellJacobian { core: Core::Dense(slopes()), silent: Vec::new() };
        Ok(vec![jacobian; inputs[0].nrows()])
    }
}

impl RollOut for Toy {
    /// By one Euler step to each point.
    fn roll_out(
        &self,
        _: usize,
        inputs: &[Array2<f32>],
        (course, points): (Course, usize),
        _: Option<&mut [Generator]>,
        visit: &mut dyn FnMut(Snapshot),
    ) -> Result<(), DynamicsError> {
        let step = course.length() / (points - 1).max(1) as f32;
        let mut states = inputs[0].clone();
        for _ in 0..points {
            let now = snapshot(&states);
            states.scaled_add(step, &now.velocities[0]);
            visit(now);
        }
        Ok(())
    }
}
