//! From the cells' true levels to what an experiment measures.

use dynavelo_core::random::{Generator, Seed};
use dynavelo_core::stats::mean;
use dynavelo_core::tables::TrueEdgeRow;
use dynavelo_core::{Csr, Labels};
use ndarray::{Array2, ArrayView1};
use rand::RngExt;
use rand_distr::{Poisson, StandardNormal};
use rayon::prelude::*;

use crate::network::Network;
use crate::{Chromatin, Edge, SimError, SimSettings};

const DEPTH_SPREAD: f32 = 0.25;
const MOTIF_SCALE: f32 = 5.0;
const MOTIF_NOISE: f32 = 0.5;
/// The s.d. of a donor's log factor on each gene, and of its offset on each motif.
const DONOR_SPREADS: [f32; 2] = [0.3, 0.5];
const CELLS_AT_ONCE: usize = 1024;

/// Measurements, and the truth behind them. Time is in lifetimes of a typical mRNA.
#[derive(Clone, Debug, PartialEq)]
pub struct Simulation {
    /// The cells' names.
    pub cells: Vec<String>,
    /// The genes' names, the TFs first.
    pub genes: Vec<String>,
    /// Spliced counts, cells × genes.
    pub spliced: Csr,
    /// Unspliced counts, cells × genes.
    pub unspliced: Csr,
    /// Motif scores with noise, cells × TFs.
    pub motifs: Array2<f32>,
    /// The rate of change of log1p of each gene's expected spliced count, at usual depth.
    pub true_velocity: Array2<f32>,
    /// The rate of change of each motif's expected score.
    pub true_motif_velocity: Array2<f32>,
    /// The time since each cell's path began.
    pub true_time: Vec<f32>,
    /// Each cell's type.
    pub cell_types: Labels,
    /// The exit that each cell's path went on to take, or `none`.
    pub fates: Labels,
    /// The types that each cell's path goes through from there on, its own first.
    pub futures: Vec<Vec<&'static str>>,
    /// Each cell's donor, if there are donors.
    pub donors: Option<Labels>,
    /// If peaks were asked for.
    pub chromatin: Option<Chromatin>,
    /// The true network.
    pub edges: Vec<Edge>,
}

impl Simulation {
    /// The true network, by the genes' names.
    pub fn edge_rows(&self) -> impl Iterator<Item = TrueEdgeRow<'_>> {
        self.edges.iter().map(|edge| TrueEdgeRow {
            regulator: &self.genes[edge.regulator],
            target: &self.genes[edge.target],
            weight: edge.weight,
        })
    }
}

struct Donor {
    gene_factors: Vec<f32>,
    motif_offsets: Vec<f32>,
}

impl Donor {
    fn new(settings: &SimSettings, random: &mut Generator) -> Self {
        let mut normal = |count, spread: f32| {
            (0..count).map(|_| spread * random.sample::<f32, _>(StandardNormal)).collect::<Vec<_>>()
        };
        Self {
            gene_factors: normal(settings.genes, DONOR_SPREADS[0])
                .into_iter()
                .map(f32::exp)
                .collect(),
            motif_offsets: normal(settings.tfs, DONOR_SPREADS[1]),
        }
    }
}

struct Measured {
    donor: usize,
    cell: crate::dynamics::Cell,
    spliced: Vec<f32>,
    unspliced: Vec<f32>,
    motifs: Vec<f32>,
}

/// Simulates and sequences cells. The result depends only on the settings.
pub fn simulate(settings: &SimSettings) -> Result<Simulation, SimError> {
    settings.check()?;
    let network = Network::new(settings)?;
    let SimSettings { cells, genes, tfs, .. } = *settings;
    let seed = Seed(settings.seed).named("cells").numbered(settings.replicate);
    let donors: Vec<_> = (0..settings.donors)
        .map(|donor| Donor::new(settings, &mut seed.named("donor").numbered(donor).generator()))
        .collect();
    let mut chromatin = settings.peaks.then(|| Chromatin::new(&network, Seed(settings.seed)));
    let mut donor_names = Vec::new();
    let mut spliced = Csr::empty(genes);
    let mut unspliced = Csr::empty(genes);
    let [mut true_velocity, mut true_motif_velocity, mut motifs] =
        [genes, tfs, tfs].map(|width| Array2::zeros((cells, width)));
    let mut true_time = Vec::new();
    let mut cell_types = Vec::new();
    let mut fates = Vec::new();
    let mut futures = Vec::new();
    for first in (0..cells).step_by(CELLS_AT_ONCE) {
        let rows = (first..cells.min(first + CELLS_AT_ONCE)).into_par_iter();
        let measured: Vec<_> =
            rows.map(|row| measure(&network, &donors, seed.numbered(row))).collect();
        for (row, measured) in (first..).zip(measured) {
            spliced.push_row(measured.spliced.into_iter().enumerate());
            unspliced.push_row(measured.unspliced.into_iter().enumerate());
            motifs.row_mut(row).assign(&ArrayView1::from(&measured.motifs));
            for (index, (gene, levels)) in
                network.genes.iter().zip(&measured.cell.levels).enumerate()
            {
                true_velocity[[row, index]] = gene.abundance * levels.spliced_velocity(gene)
                    / (1.0 + gene.abundance * levels.spliced);
                if index < tfs {
                    let of_member = |tf: usize| {
                        let member = &network.genes[tf];
                        f32::from(member.binds_motif)
                            * measured.cell.levels[tf].activity_velocity(member)
                    };
                    true_motif_velocity[[row, index]] =
                        MOTIF_SCALE * mean(network.family(index).map(of_member));
                }
            }
            if let Some(chromatin) = &mut chromatin {
                chromatin.add_cell(
                    &measured.cell.levels,
                    &mut seed.numbered(row).named("peaks").generator(),
                );
            }
            true_time.push(measured.cell.time);
            donor_names.push(format!("donor{}", measured.donor));
            cell_types.push(measured.cell.cell_type);
            fates.push(measured.cell.fate);
            futures.push(measured.cell.future);
        }
    }
    Ok(Simulation {
        cells: (0..cells).map(|cell| format!("cell{cell}")).collect(),
        genes: network.genes.iter().map(|gene| gene.name.clone()).collect(),
        spliced,
        unspliced,
        motifs,
        true_velocity,
        true_motif_velocity,
        true_time,
        cell_types: Labels::new(&cell_types),
        fates: Labels::new(&fates),
        futures,
        donors: (settings.donors > 0).then(|| Labels::new(&donor_names)),
        chromatin,
        edges: network.edges(),
    })
}

fn measure(network: &Network, donors: &[Donor], seed: Seed) -> Measured {
    let random = &mut seed.generator();
    let cell = network.cell(random);
    // Half of the cells go to a donor by their age, so donors differ in their mix of cell types.
    let mut choice = seed.named("donor").generator();
    let place = if choice.random_bool(0.5) {
        choice.random()
    } else {
        2.0 * cell.time / network.circuit.horizon
    };
    let number = ((place * donors.len() as f32) as usize).min(donors.len().saturating_sub(1));
    let donor = donors.get(number);
    let depth = (DEPTH_SPREAD * random.sample::<f32, _>(StandardNormal)).exp();
    let mut count = |mean: f32| {
        Poisson::new(f64::from(depth * mean)).map_or(0.0, |counts| random.sample(counts) as f32)
    };
    let counts =
        network.genes.iter().zip(&cell.levels).enumerate().map(|(index, (gene, levels))| {
            let abundance = gene.abundance * donor.map_or(1.0, |donor| donor.gene_factors[index]);
            // At steady state, splicing makes as many molecules as degradation removes.
            let unspliced_abundance = abundance * gene.degradation / gene.splicing;
            (count(abundance * levels.spliced), count(unspliced_abundance * levels.unspliced))
        });
    let (spliced, unspliced) = counts.unzip();
    let scores = (0..network.tfs).map(|tf| {
        let shown = |tf: usize| f32::from(network.genes[tf].binds_motif) * cell.levels[tf].activity;
        let activity = mean(network.family(tf).map(shown));
        MOTIF_SCALE * (activity - 0.4) + donor.map_or(0.0, |donor| donor.motif_offsets[tf])
    });
    let motifs =
        scores.map(|score| score + MOTIF_NOISE * random.sample::<f32, _>(StandardNormal)).collect();
    Measured { donor: number, cell, spliced, unspliced, motifs }
}
