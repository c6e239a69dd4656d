//! The terms of the anchored recipe.

use std::ops::Range;
use std::sync::Arc;

use burn::backend::Autodiff;
use burn::tensor::backend::Backend;
use dynavelo_anchors::{Anchors, Direction};
use dynavelo_backend::{Rows, host, ops};
use dynavelo_core::Kind;
use dynavelo_core::random::Seed;
use ndarray::{Array2, Axis};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::{LossTerm, Pass, Pooled, Targets};
use crate::beta::Beta;
use crate::{Draw, Integrator, Method};

/// The squared error of one modality's velocity, relative to the carried velocity's length.
///
/// Unlike a cosine, it fixes the speed too.
#[derive(Clone, Debug)]
pub struct CarriedVelocity<B: Backend> {
    targets: Targets<B>,
    modality: usize,
    kind: Kind,
    /// One over each cell's squared speed.
    weights: Vec<f32>,
}

impl<B: Backend> CarriedVelocity<B> {
    /// Keeps a resting cell from having all the weight; as a share of the mean squared speed.
    const FLOOR: f32 = 0.05;

    /// For the modality at this position.
    pub fn new(targets: Targets<B>, modality: usize, kind: Kind) -> Self {
        let anchors = &targets.anchors;
        let basis = anchors.basis(modality);
        let cells = (0..anchors.times().len()).collect::<Vec<_>>();
        let moves = anchors.moves(&cells);
        let squares = (moves.dot(&basis.dot(&basis.t())) * moves).sum_axis(Axis(1));
        let floor = (Self::FLOOR * dynavelo_core::stats::mean(squares.iter().copied())).max(1e-6);
        let weights = squares.iter().map(|square| (square + floor).recip()).collect();
        Self { targets, modality, kind, weights }
    }
}

impl<B: Backend> LossTerm<Autodiff<B>> for CarriedVelocity<B> {
    fn name(&self) -> String {
        format!("velocity_{}", self.kind).to_lowercase()
    }

    fn per_cell(&self, pass: &Pass<Autodiff<B>>, _: &[Pooled<Autodiff<B>>]) -> Rows<Autodiff<B>> {
        let velocity = pass.outputs.decoded[self.modality].velocity.clone();
        let device = velocity.device();
        let carried = self.targets.velocities(self.modality, pass.cells, &device);
        let weights = pass.cells.iter().map(|cell| self.weights[*cell]).collect();
        ops::squared_distance(velocity, carried)
            * host::upload(weights, [pass.cells.len(), 1], &device)
    }
}

/// The squared distance between the way to a cell and the states of its ancestors.
///
/// It puts z(0) among the earliest cells, so that the ODE has to carry each cell to its place. Half
/// of a shard's cells stand for all of them, and [`Descendants`] takes the other half.
#[derive(Clone, Debug)]
pub struct Ancestors<B: Backend>(pub Targets<B>);

fn waypoint(seed: Seed) -> f64 {
    seed.named("waypoint").generator().random_range(0.1..0.9)
}

impl<B: Backend> LossTerm<Autodiff<B>> for Ancestors<B> {
    fn name(&self) -> String {
        "ancestors".into()
    }

    fn waypoints(&self, seed: Seed) -> Vec<f64> {
        vec![waypoint(seed)]
    }

    fn per_cell(&self, pass: &Pass<Autodiff<B>>, _: &[Pooled<Autodiff<B>>]) -> Rows<Autodiff<B>> {
        let count = pass.cells.len().div_ceil(2);
        let fraction = waypoint(pass.seed);
        let at_start = count / 3;
        let mut latent =
            pass.waypoint(fraction).expect("asked for").narrow(0, at_start, count - at_start);
        if at_start > 0 {
            latent = Rows::cat(vec![pass.draw.start.clone().narrow(0, 0, at_start), latent], 0);
        }
        let since = |(row, cell): (usize, &usize)| {
            (
                *cell,
                self.0.anchors.times()[*cell]
                    * if row < at_start { 1.0 } else { 1.0 - fraction as f32 },
            )
        };
        let mut random = pass.seed.named("ancestors").generator();
        let ancestors = self.0.anchors.relatives(
            pass.cells[..count].iter().enumerate().map(since),
            Direction::Back,
            &mut random,
        );
        for_all_rows(pass, 0..count, distance(&self.0, pass, 0..count, &latent, &ancestors))
    }
}

/// The squared distance between where the field takes a jolted cell and the state of a descendant.
///
/// It makes the field lead back to the data, so that long roll-outs stay near them.
#[derive(Clone, Debug)]
pub struct Descendants<B: Backend>(pub Targets<B>);

impl<B: Backend> Descendants<B> {
    const LONGEST: f32 = 0.25;
    /// The standard deviation of the jolt in each latent coordinate.
    const JOLT: f32 = 0.3;
    /// The weight of the latent state's own square, which stops coordinates that no decoder sees from drifting.
    const RESTRAINT: f32 = 0.1;
}

impl<B: Backend> LossTerm<Autodiff<B>> for Descendants<B> {
    fn name(&self) -> String {
        "descendants".into()
    }

    fn per_cell(&self, pass: &Pass<Autodiff<B>>, _: &[Pooled<Autodiff<B>>]) -> Rows<Autodiff<B>> {
        let rows = pass.cells.len() / 2..pass.cells.len();
        let latent = pass.outputs.latent.clone().narrow(0, rows.start, rows.len());
        let shape = latent.dims();
        let device = latent.device();
        let mut random = pass.seed.named("descendants").generator();

        let durations: Vec<f32> =
            rows.clone().map(|_| Self::LONGEST * random.random_range(0.3..1.0)).collect();
        let jolts = (0..shape[0] * shape[1])
            .map(|_| Self::JOLT * random.sample::<f32, _>(StandardNormal))
            .collect();
        let cells = pass.cells[rows.clone()].iter().copied().zip(durations.iter().copied());
        let descendants = self.0.anchors.relatives(cells, Direction::Forward, &mut random);
        let draw = Draw {
            start: latent + host::upload(jolts, shape, &device),
            time: host::upload(durations, [shape[0], 1], &device),
        };
        // A blow-up becomes a loss that is not finite, which ends the training.
        let path =
            Integrator::<B>::uniform(Method::rk4(), 1).unchecked_path(&pass.network, draw, &[]);
        let end = path.expect("the shapes are the network's own").end;
        let restraint =
            ops::squared_distance(end.clone(), end.zeros_like()).mul_scalar(Self::RESTRAINT);
        for_all_rows(
            pass,
            rows.clone(),
            distance(&self.0, pass, rows, &end, &descendants) + restraint,
        )
    }
}

/// The squared acceleration of the latent state, at the start, on the way and at the end.
///
/// Without it the field takes fast detours that no decoder sees, and needs many solver steps.
#[derive(Clone, Copy, Debug)]
pub struct Acceleration;

impl Acceleration {
    /// The time over which the velocity's change is taken.
    const LAG: f32 = 0.05;
}

impl<B: Backend> LossTerm<B> for Acceleration {
    fn name(&self) -> String {
        "acceleration".into()
    }

    fn waypoints(&self, seed: Seed) -> Vec<f64> {
        vec![waypoint(seed)]
    }

    fn per_cell(&self, pass: &Pass<B>, _: &[Pooled<B>]) -> Rows<B> {
        let on_the_way = pass.waypoint(waypoint(pass.seed)).expect("asked for");
        let places = [pass.draw.start.clone(), on_the_way, pass.outputs.latent.clone()];
        let third = |index: usize| index * pass.cells.len() / 3;
        let parts = (0..).zip(places).filter(|(index, _)| third(index + 1) > third(*index));
        let parts = parts
            .map(|(index, latent)| latent.narrow(0, third(index), third(index + 1) - third(index)));
        let latent = Rows::cat(parts.collect(), 0);
        let now = pass.network.latent_velocity(latent.clone());
        let later = pass.network.latent_velocity(latent + now.clone().mul_scalar(Self::LAG));
        let change = (later - now).div_scalar(Self::LAG);
        ops::squared_distance(change.clone(), change.zeros_like())
    }
}

/// The divergence of t from a beta distribution around the cell's place along the guide.
#[derive(Clone, Debug)]
pub struct AnchoredTime(pub Arc<Anchors>);

impl AnchoredTime {
    const CONCENTRATION: f64 = 30.0;
}

impl<B: Backend> LossTerm<B> for AnchoredTime {
    fn name(&self) -> String {
        "kl_time".into()
    }

    fn per_cell(&self, pass: &Pass<B>, _: &[Pooled<B>]) -> Rows<B> {
        pass.posterior.of_time(|row, time| {
            let place = f64::from(self.0.times()[pass.cells[row]]);
            let [alpha, beta] = [place, 1.0 - place].map(|share| 1.0 + Self::CONCENTRATION * share);
            time.divergence(Beta { alpha, beta })
        })
    }
}

/// Summed over modalities. It skips RNA's ReLU, so a gene that is switched off can come back.
fn distance<B: Backend>(
    targets: &Targets<B>,
    pass: &Pass<Autodiff<B>>,
    rows: Range<usize>,
    latent: &Rows<Autodiff<B>>,
    relatives: &Array2<f32>,
) -> Rows<Autodiff<B>> {
    let device = latent.device();
    let relatives = (relatives, &pass.cells[rows]);
    let parts =
        pass.network.decode_linear(latent).into_iter().enumerate().map(|(modality, decoded)| {
            ops::squared_distance(decoded, targets.states(modality, relatives, &device))
        });
    parts.reduce(|sum, part| sum + part).expect("there is RNA")
}

/// Values for a whole shard, with the same mean as `values` has over `rows`.
fn for_all_rows<B: Backend>(pass: &Pass<B>, rows: Range<usize>, values: Rows<B>) -> Rows<B> {
    let cells = pass.cells.len();
    let device = values.device();
    let scaled = values.mul_scalar(cells as f32 / rows.len() as f32);
    Rows::zeros([cells, 1], &device).slice_assign([rows, 0..1], scaled)
}
