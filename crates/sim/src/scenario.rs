//! Mutants with a known answer: what the loss of Brake does, and what would make up for it.

use dynavelo_core::random::Generator;
use rand::RngExt;
use serde::Serialize;

use crate::network::Network;

/// The share of all genes that a planted TF regulates, on top of those that drew it.
const TARGET_SHARE: f64 = 0.08;
const WEIGHT: f32 = 4.0;
/// A driver's signals vary this much between cells, around a level that keeps it mostly on.
const DRIVER_NOISE: f32 = 1.0;
const DRIVER_BIAS: f32 = 0.5;

/// How the planted TFs Brake and Rogue are wired.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scenario {
    /// Brake keeps Rogue off.
    #[default]
    Release,
    /// Brake represses the genes that Rogue activates, so Rogue itself does not change.
    Parallel,
    /// As `Release`, but Rogue is scarce, and turns on the abundant TF Echo.
    Relay,
    /// As `Release`, but Brake has no motif, and also regulates genes of its own.
    Cofactor,
    /// As `Release`, but half of Brake is too little.
    Heterozygote,
    /// Brake regulates its genes alone, so no one knock-out makes up for it.
    DeadEnd,
}

impl Scenario {
    /// The TFs that it takes over, after those of the circuit. They keep their targets.
    pub(crate) fn tfs(self) -> &'static [&'static str] {
        match self {
            Self::Relay => &["Brake", "Rogue", "Echo"],
            _ => &["Brake", "Rogue"],
        }
    }

    pub(crate) fn plant(self, network: &mut Network, random: &mut Generator) {
        let brake = network.circuit.genes.len();
        let rogue = brake + 1;
        let first_target = brake + self.tfs().len();
        let genes = &mut network.genes;
        for (gene, name) in genes[brake..].iter_mut().zip(self.tfs()) {
            gene.name = name.to_string();
            gene.inputs.clear();
        }
        genes[brake].bias = 3.0;
        genes[rogue].bias = 0.0;
        genes[rogue].inputs = vec![(brake, -8.0), (random.random_range(0..brake), 2.0)];
        match self {
            Self::Release => {}
            Self::Parallel | Self::DeadEnd => {
                genes[rogue].inputs.clear();
                genes[rogue].bias = DRIVER_BIAS;
                genes[rogue].noise = DRIVER_NOISE;
            }
            Self::Relay => {
                genes[rogue].abundance = 0.3;
                let echo = &mut genes[rogue + 1];
                echo.inputs = vec![(rogue, 6.0)];
                echo.bias = -3.0;
                echo.abundance = 4.0;
            }
            Self::Cofactor => genes[brake].binds_motif = false,
            Self::Heterozygote => {
                genes[rogue].inputs[0].1 = -14.0;
                genes[rogue].bias = 8.5;
            }
        }

        for gene in &mut genes[first_target..] {
            if random.random_bool(TARGET_SHARE) && gene.inputs.iter().all(|(tf, _)| *tf != rogue) {
                let weight = if random.random_bool(0.7) { WEIGHT } else { -WEIGHT };
                let inputs = match self {
                    Self::Parallel => vec![(rogue, weight), (brake, -weight)],
                    Self::DeadEnd => vec![(brake, weight)],
                    _ => vec![(rogue, weight)],
                };
                if self == Self::DeadEnd {
                    gene.bias -= weight;
                }
                gene.inputs.retain(|(tf, _)| inputs.iter().all(|(own, _)| own != tf));
                gene.inputs.extend(inputs);
            }
            if self == Self::Cofactor
                && random.random_bool(TARGET_SHARE / 2.0)
                && gene.inputs.iter().all(|(tf, _)| *tf != brake)
            {
                gene.inputs.push((brake, WEIGHT));
                gene.bias -= WEIGHT;
            }
        }
    }
}
