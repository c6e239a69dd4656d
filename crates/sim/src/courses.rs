//! The same cells at many times, which no experiment shows.

use dynavelo_core::random::Seed;
use ndarray::Array3;
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::dynamics::{Levels, STEP};
use crate::network::Network;
use crate::{SimError, SimSettings, Topology};

/// A step of a course, in steps of the simulation: a fifth of an mRNA's lifetime.
const STRIDE: usize = 2;
/// A cell has lived for up to this many steps of the simulation when its course begins.
const OLDEST: usize = 150;

/// How the genes regulate each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wiring {
    /// Each has one to three random regulators, with feedback.
    Random,
    /// They hang on a cell cycle without an exit.
    Ring,
}

/// Cells followed through time.
#[derive(Clone, Debug, PartialEq)]
pub struct Courses {
    /// Expected spliced counts, as steps × cells × genes.
    pub counts: Array3<f32>,
    /// The share of each gene's RNA that is left after a step.
    pub survival: Vec<f32>,
}

/// Follows `cells` for `steps`, in a network of at least five `genes`.
pub fn follow(
    wiring: Wiring,
    [steps, cells, genes]: [usize; 3],
    seed: u64,
) -> Result<Courses, SimError> {
    let settings = SimSettings {
        topology: Topology::Cycle,
        cells: cells.saturating_mul(steps + 1),
        genes,
        tfs: genes,
        seed,
        ..Default::default()
    };
    settings.check()?;
    let mut network = Network::new(&settings)?;
    let random = &mut Seed(seed).named("courses").generator();
    let exit = network.circuit.position("Exit");
    network.genes[exit].dosage = f32::from(wiring == Wiring::Random);
    for gene in &mut network.genes {
        gene.abundance = random.random_range(10.0..40.0);
        if wiring == Wiring::Random {
            let count = random.random_range(1..=3);
            let input = |_| {
                (
                    random.random_range(0..genes),
                    random.random_range(2.0..6.0)
                        * if random.random_bool(0.5) { 1.0 } else { -1.0 },
                )
            };
            gene.inputs = (0..count).map(input).collect();
            (gene.bias, gene.noise) =
                (-0.5 * gene.inputs.iter().map(|(_, weight)| weight).sum::<f32>(), 0.3);
        }
    }
    let mut counts = Array3::zeros((steps + 1, cells, genes));
    for cell in 0..cells {
        let mut levels: Vec<Levels> = network
            .genes
            .iter()
            .map(|gene| {
                Levels::steady(gene.dosage * random.random::<f32>(), random.sample(StandardNormal))
            })
            .collect();
        let age = random.random_range(0..OLDEST) + if wiring == Wiring::Ring { OLDEST } else { 0 };
        for step in 0..=steps {
            (0..if step == 0 { age } else { STRIDE })
                .for_each(|_| network.step_tfs(&mut levels, 0..genes, random));
            network.genes.iter().zip(&levels).enumerate().for_each(|(index, (gene, levels))| {
                counts[[step, cell, index]] = gene.abundance * levels.spliced
            });
        }
    }
    Ok(Courses {
        counts,
        survival: network
            .genes
            .iter()
            .map(|gene| (1.0 + gene.degradation * STEP).powi(-(STRIDE as i32)))
            .collect(),
    })
}
