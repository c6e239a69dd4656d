//! A genome with peaks around each gene, some of which hold its regulators' motifs.

use dynavelo_core::random::{Generator, Seed};
use dynavelo_core::{Csr, MotifProfile, Region};
use rand::RngExt;
use rand_distr::Poisson;

use crate::dynamics::Levels;
use crate::network::Network;

const CHROMOSOME: &str = "chr1";
const GENE_SPACING: usize = 40_000;
const PEAKS_OF_A_GENE: usize = 6;
const PEAK_SPACING: usize = 5000;
const PEAK_WIDTH: usize = 200;
const MOTIF_WIDTH: usize = 10;
/// The share of true edges that have a peak.
const BOUND_SHARE: f64 = 0.7;
/// The share of other peaks that a TF opens to no effect.
const IDLE_SHARE: f64 = 0.5;
const BASES: [u8; 4] = *b"ACGT";

/// What an ATAC experiment and its references would give.
#[derive(Clone, Debug, PartialEq)]
pub struct Chromatin {
    /// The peaks.
    pub peaks: Vec<Region>,
    /// Fragments, as cells × peaks.
    pub counts: Csr,
    /// The one chromosome. It is N outside the peaks.
    pub sequence: Vec<u8>,
    /// Where each gene's transcription starts.
    pub starts: Vec<Region>,
    /// Each TF's motif, under its name.
    pub profiles: Vec<MotifProfile>,
    /// The TF that opens each peak, if any does.
    openers: Vec<Option<usize>>,
}

impl Chromatin {
    /// Without any cell yet.
    pub(crate) fn new(network: &Network, seed: Seed) -> Self {
        let random = &mut seed.named("genome").generator();
        let words: Vec<Vec<u8>> =
            (0..network.tfs).map(|_| random_bases(MOTIF_WIDTH, random)).collect();
        let word_of = |tf: usize| &words[network.family(tf).next().unwrap_or(tf)];
        let region = |start: usize, width: usize| Region {
            chromosome: CHROMOSOME.into(),
            bases: start..start + width,
        };

        let mut sequence = vec![b'N'; GENE_SPACING * network.genes.len()];
        let mut peaks = Vec::new();
        let mut starts = Vec::new();
        let mut openers = Vec::new();
        for (index, gene) in network.genes.iter().enumerate() {
            let first = index * GENE_SPACING;
            starts.push(region(first + (PEAKS_OF_A_GENE - 1) * PEAK_SPACING / 2, 1));
            for place in 0..PEAKS_OF_A_GENE {
                let opener = match gene.inputs.get(place) {
                    Some((regulator, _)) if random.random_bool(BOUND_SHARE) => Some(*regulator),
                    _ => {
                        random.random_bool(IDLE_SHARE).then(|| random.random_range(0..network.tfs))
                    }
                };
                let mut bases = random_bases(PEAK_WIDTH, random);
                if let Some(tf) = opener {
                    bases[PEAK_WIDTH / 2..][..MOTIF_WIDTH].copy_from_slice(word_of(tf));
                }
                let peak = region(first + place * PEAK_SPACING, PEAK_WIDTH);
                sequence[peak.bases.clone()].copy_from_slice(&bases);
                peaks.push(peak);
                openers.push(opener);
            }
        }
        let profile = |tf: usize| MotifProfile {
            name: network.genes[tf].name.clone(),
            counts: word_of(tf)
                .iter()
                .map(|own| BASES.map(|base| if base == *own { 97.0 } else { 1.0 }))
                .collect(),
        };
        let profiles = (0..network.tfs).map(profile).collect();
        Self { counts: Csr::empty(peaks.len()), peaks, sequence, starts, profiles, openers }
    }

    pub(crate) fn add_cell(&mut self, levels: &[Levels], random: &mut Generator) {
        let fragments = |opener: &Option<usize>| {
            let openness: f32 = opener.map_or(0.3, |tf| 0.05 + levels[tf].activity);
            Poisson::new(openness).map_or(0.0, |counts| random.sample(counts))
        };
        self.counts.push_row(self.openers.iter().map(fragments).enumerate());
    }
}

fn random_bases(count: usize, random: &mut Generator) -> Vec<u8> {
    (0..count).map(|_| BASES[random.random_range(0..BASES.len())]).collect()
}
