//! A random regulatory network below a circuit.

use dynavelo_core::random::{Generator, Seed};
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::circuit::Circuit;
use crate::{SimError, SimSettings};

/// The share of target genes that no TF regulates.
const UNREGULATED_SHARE: f64 = 0.2;
const RESPONSE: f32 = 2.0;
/// The response and the noise of a TF that fluctuates.
const QUICK_RESPONSE: f32 = 8.0;
const STRONG_NOISE: f32 = 1.0;
/// In a tangled network: a TF's own noise, the share that feeds back, and the TFs of one motif.
const FAINT_NOISE: f32 = 0.15;
const FEEDBACK_SHARE: f64 = 0.3;
const FAMILY: usize = 3;
/// With this many genes, a third of the counts are not zero.
const USUAL_GENES: f32 = 3000.0;

/// A TF's effect on the transcription of a gene. Both are positions among the genes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge {
    /// The TF.
    pub regulator: usize,
    /// The gene.
    pub target: usize,
    /// Positive for activation, negative for repression.
    pub weight: f32,
}

pub(crate) struct Gene {
    pub name: String,
    pub inputs: Vec<(usize, f32)>,
    pub bias: f32,
    pub noise: f32,
    pub dosage: f32,
    pub splicing: f32,
    pub degradation: f32,
    /// The rate at which a TF's protein follows its RNA, and its motif the protein.
    pub response: f32,
    /// The expected spliced count at full transcription and usual depth.
    pub abundance: f32,
    /// Whether its motif's score shows its activity.
    pub binds_motif: bool,
}

/// The circuit's genes, then the other TFs, then the targets. TFs regulate only later genes,
/// except within the circuit, or if the network is tangled.
pub(crate) struct Network {
    pub circuit: Circuit,
    pub genes: Vec<Gene>,
    pub tfs: usize,
    is_tangled: bool,
}

impl Network {
    pub fn new(settings: &SimSettings) -> Result<Self, SimError> {
        let circuit = settings.topology.circuit();
        let mut random = Seed(settings.seed).named("network").generator();
        let genes =
            (0..settings.genes).map(|index| new_gene(&circuit, index, settings.tfs, &mut random));
        let mut network = Self {
            genes: genes.collect(),
            circuit,
            tfs: settings.tfs,
            is_tangled: settings.tangled,
        };
        if settings.planted {
            settings.scenario.plant(&mut network, &mut random);
        }
        if settings.fluctuating {
            for tf in &mut network.genes[network.circuit.genes.len()..settings.tfs] {
                tf.response = QUICK_RESPONSE;
                tf.noise = STRONG_NOISE;
            }
        }
        if settings.tangled {
            network.tangle(&mut random);
        }
        // A cell gets the same number of reads however many genes share them.
        network
            .genes
            .iter_mut()
            .for_each(|gene| gene.abundance *= USUAL_GENES / settings.genes as f32);
        for (name, dosage) in &settings.dosage {
            let Some(gene) =
                network.genes.iter_mut().find(|gene| gene.name.eq_ignore_ascii_case(name))
            else {
                let names: Vec<_> = network.circuit.genes.iter().map(|gene| gene.name).collect();
                return Err(SimError::UnknownGene {
                    gene: name.clone(),
                    circuit: names.join(", "),
                });
            };
            gene.dosage = *dosage;
        }
        Ok(network)
    }

    fn tangle(&mut self, random: &mut Generator) {
        let core = self.circuit.genes.len();
        for tf in core..self.tfs {
            self.genes[tf].noise = FAINT_NOISE;
            if random.random_bool(FEEDBACK_SHARE) {
                let target = random.random_range(0..tf);
                // The circuit must still reach its exits.
                let strength = if target < core { 1.0 } else { 3.0 };
                let weight = if random.random_bool(0.5) { strength } else { -strength };
                self.genes[target].inputs.push((tf, weight));
                self.genes[target].bias -= 0.33 * weight;
            }
        }
    }

    /// The first genes, which decide a cell's path and so are followed from its start.
    pub fn deciders(&self) -> usize {
        if self.is_tangled { self.tfs } else { self.circuit.genes.len() }
    }

    /// The TFs that have the same motif as this one, itself included.
    pub fn family(&self, tf: usize) -> impl Iterator<Item = usize> + Clone + use<> {
        let families = if self.is_tangled { self.tfs.div_ceil(FAMILY) } else { self.tfs };
        (tf % families..self.tfs).step_by(families)
    }

    pub fn edges(&self) -> Vec<Edge> {
        let inputs = self
            .genes
            .iter()
            .enumerate()
            .flat_map(|(target, gene)| gene.inputs.iter().map(move |input| (target, input)));
        inputs.map(|(target, &(regulator, weight))| Edge { regulator, target, weight }).collect()
    }
}

impl Circuit {
    pub fn position(&self, name: &str) -> usize {
        self.genes
            .iter()
            .position(|gene| gene.name == name)
            .expect("a circuit names only its own genes")
    }
}

fn new_gene(circuit: &Circuit, index: usize, tfs: usize, random: &mut Generator) -> Gene {
    let mut log_normal = |median: f32, spread: f32| {
        median * (spread * random.sample::<f32, _>(StandardNormal)).exp()
    };
    if let Some(gene) = circuit.genes.get(index) {
        let inputs =
            gene.inputs.iter().map(|(name, weight)| (circuit.position(name), *weight)).collect();
        let name = gene.name.into();
        let bias = gene.bias;
        let noise = gene.noise;
        let abundance = log_normal(3.0, 0.3);
        return Gene {
            name,
            inputs,
            bias,
            noise,
            dosage: 1.0,
            splicing: 3.0,
            degradation: 1.0,
            response: RESPONSE,
            abundance,
            binds_motif: true,
        };
    }
    let splicing = log_normal(3.0, 0.25);
    let degradation = log_normal(0.8, 0.35);
    let is_tf = index < tfs;
    let abundance = if is_tf { log_normal(1.5, 0.7) } else { log_normal(0.8, 1.1) };
    let count = if !is_tf && random.random_bool(UNREGULATED_SHARE) {
        0
    } else {
        random.random_range(1..=3)
    };
    let mut inputs: Vec<(usize, f32)> = Vec::new();
    for rank in 0..count {
        // Most TFs hang on the circuit, which keeps cascades shorter than a cell's path.
        let from_circuit = is_tf && random.random_bool(0.7);
        let regulator =
            random.random_range(0..if from_circuit { circuit.genes.len() } else { index.min(tfs) });
        let strength =
            if rank == 0 { random.random_range(3.0..5.0) } else { random.random_range(1.0..3.0) };
        if inputs.iter().all(|(other, _)| *other != regulator) {
            inputs.push((regulator, if random.random_bool(0.7) { strength } else { -strength }));
        }
    }
    // Half of the first input's activity switches the gene, when the others are at a third.
    let share = |rank: usize| if rank == 0 { 0.5 } else { 0.33 };
    let bias =
        -inputs.iter().enumerate().map(|(rank, (_, weight))| share(rank) * weight).sum::<f32>()
            + random.random_range(-0.5..0.5);
    let (name, noise) =
        if is_tf { (format!("Tf{index}"), 0.6) } else { (format!("Gene{index}"), 0.0) };
    Gene {
        name,
        inputs,
        bias,
        noise,
        dosage: 1.0,
        splicing,
        degradation,
        response: RESPONSE,
        abundance,
        binds_motif: true,
    }
}
