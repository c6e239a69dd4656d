use serde::Serialize;

use crate::{Scenario, Topology};

/// The dense layers of a simulation this large take about 16 GB.
const MOST_VALUES: usize = 1_000_000_000;

const MOST_DONORS: usize = 1000;

/// What to simulate.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SimSettings {
    /// The circuit that decides the cells' paths. Default: a branch.
    pub topology: Topology,
    /// Default 2,000.
    pub cells: usize,
    /// All genes, TFs included. Default 600.
    pub genes: usize,
    /// The genes that regulate others; each has a motif. Default 60.
    pub tfs: usize,
    /// Fixes the network, and with `replicate` the cells. Default 0.
    pub seed: u64,
    /// Draws other cells from the same network. Default 0.
    pub replicate: usize,
    /// Genes whose transcription is multiplied: by 0 in a knock-out, 0.5 in a heterozygote.
    pub dosage: Vec<(String, f32)>,
    /// The donors that the cells come from, each with offsets of its own. Default 0: no offsets.
    pub donors: usize,
    /// Whether two of the TFs are a planted pair: Brake keeps Rogue off, so that a knock-out of
    /// Rogue rescues much of the loss of Brake. Default false.
    pub planted: bool,
    /// Another wiring of that pair.
    pub scenario: Scenario,
    /// Whether the TFs below the circuit fluctuate strongly, with motifs that follow their RNA closely. Default false.
    pub fluctuating: bool,
    /// Whether those TFs move together with little noise of their own, feed back, and share motifs in threes. Default false.
    pub tangled: bool,
    /// Whether there are peaks and a genome too. Default false.
    pub peaks: bool,
}

impl Default for SimSettings {
    fn default() -> Self {
        Self {
            topology: Topology::Branch,
            cells: 2000,
            genes: 600,
            tfs: 60,
            seed: 0,
            replicate: 0,
            dosage: Vec::new(),
            donors: 0,
            planted: false,
            scenario: Scenario::default(),
            fluctuating: false,
            tangled: false,
            peaks: false,
        }
    }
}

/// Settings that cannot be simulated.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum SimError {
    #[error("this topology needs at least {needed} TFs, but {tfs} were asked for")]
    TooFewTfs { tfs: usize, needed: usize },
    #[error(
        "the genes include the TFs, so there must be at least {tfs}, but {genes} were asked for"
    )]
    TooFewGenes { genes: usize, tfs: usize },
    #[error("cells × genes must be between 1 and {MOST_VALUES}, but is {cells} × {genes}")]
    Size { cells: usize, genes: usize },
    #[error(
        "the network has no gene {gene:?}; its genes are {circuit}, then Tf and Gene with a number"
    )]
    UnknownGene { gene: String, circuit: String },
    #[error("the dosage of {gene} must be between 0 and 100, but is {dosage}")]
    Dosage { gene: String, dosage: f32 },
    #[error("there can be at most {MOST_DONORS} donors, but {0} were asked for")]
    Donors(usize),
}

impl SimSettings {
    pub(crate) fn check(&self) -> Result<(), SimError> {
        let Self { cells, genes, tfs, .. } = *self;
        let planted = if self.planted { self.scenario.tfs().len() } else { 0 };
        let needed = self.topology.circuit().genes.len() + planted;
        if tfs < needed {
            Err(SimError::TooFewTfs { tfs, needed })
        } else if self.donors > MOST_DONORS {
            Err(SimError::Donors(self.donors))
        } else if genes < tfs {
            Err(SimError::TooFewGenes { genes, tfs })
        } else if !(1..=MOST_VALUES).contains(&cells.saturating_mul(genes)) {
            Err(SimError::Size { cells, genes })
        } else if let Some((gene, dosage)) =
            self.dosage.iter().find(|(_, dosage)| !(0.0..=100.0).contains(dosage))
        {
            Err(SimError::Dosage { gene: gene.clone(), dosage: *dosage })
        } else {
            Ok(())
        }
    }
}
