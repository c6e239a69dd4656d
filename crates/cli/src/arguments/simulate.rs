use clap::{Args, ValueEnum};
use dynavelo::Error;
use dynavelo::sim::{Scenario, SimSettings, Topology};

use super::common::{OutputArguments, dosage};
use crate::session::Session;

#[derive(Args)]
pub struct Simulate {
    #[command(flatten)]
    output: OutputArguments,
    /// Leave out rna.h5ad, the prepared form of counts.h5ad
    #[arg(long)]
    counts_only: bool,
    /// The shape of the cells' paths
    #[arg(long, value_enum, default_value = "branch")]
    topology: TopologyName,
    /// The number of cells
    #[arg(long, value_name = "N", default_value_t = SimSettings::default().cells)]
    cells: usize,
    /// The number of genes, TFs included
    #[arg(long, value_name = "N", default_value_t = SimSettings::default().genes)]
    genes: usize,
    /// The number of TFs, each with a motif [default: a tenth of the genes, from 10 to 200]
    #[arg(long, value_name = "N")]
    tfs: Option<usize>,
    /// Fixes the network and the cells
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Draws other cells from the same network
    #[arg(long, value_name = "N", default_value_t = 0)]
    replicate: usize,
    /// The genotype, such as FateA=0 for a knock-out or FateA=0.5,Tf20=2
    #[arg(long, value_name = "GENE=DOSE", value_delimiter = ',', value_parser = dosage)]
    dosage: Vec<(String, f32)>,
    /// Donors, each with its own offsets on genes and motifs
    #[arg(long, value_name = "N", default_value_t = 0)]
    donors: usize,
    /// Plant a rescue target: the TF Brake keeps the TF Rogue off
    #[arg(long)]
    planted: bool,
    /// How Brake and Rogue are wired
    #[arg(long, value_enum, default_value = "release", requires = "planted")]
    scenario: ScenarioName,
    /// Let TFs fluctuate strongly, with motifs that follow their RNA closely
    #[arg(long)]
    fluctuating: bool,
    /// Let TFs move together, feed back, and share motifs in threes
    #[arg(long, conflicts_with = "fluctuating")]
    tangled: bool,
    /// Also write peaks, a genome, its genes and the motifs, as raw input for `prepare`
    #[arg(long)]
    peaks: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum TopologyName {
    /// Progenitors choose one of two fates
    Branch,
    /// A cell cycle with one exit
    Cycle,
    /// A dark-zone cycle, a light zone, recycling, and plasma and memory exits
    #[value(alias = "germinal-center")]
    GerminalCentre,
}

#[derive(Clone, Copy, ValueEnum)]
enum ScenarioName {
    /// Brake keeps Rogue off
    Release,
    /// Brake represses the genes that Rogue activates
    Parallel,
    /// Rogue is scarce, and turns on the abundant TF Echo
    Relay,
    /// Brake has no motif, and also regulates genes of its own
    Cofactor,
    /// Half of Brake is too little
    Heterozygote,
    /// Nothing makes up for Brake
    DeadEnd,
}

impl From<ScenarioName> for Scenario {
    fn from(name: ScenarioName) -> Self {
        match name {
            ScenarioName::Release => Self::Release,
            ScenarioName::Parallel => Self::Parallel,
            ScenarioName::Relay => Self::Relay,
            ScenarioName::Cofactor => Self::Cofactor,
            ScenarioName::Heterozygote => Self::Heterozygote,
            ScenarioName::DeadEnd => Self::DeadEnd,
        }
    }
}

impl Simulate {
    pub fn run(self, session: &Session) -> Result<(), Error> {
        let Self {
            cells,
            genes,
            seed,
            replicate,
            donors,
            planted,
            fluctuating,
            tangled,
            peaks,
            ..
        } = self;
        let topology = match self.topology {
            TopologyName::Branch => Topology::Branch,
            TopologyName::Cycle => Topology::Cycle,
            TopologyName::GerminalCentre => Topology::GerminalCentre,
        };
        let tfs = self.tfs.unwrap_or((genes / 10).clamp(10, 200));
        let settings = SimSettings {
            topology,
            cells,
            genes,
            tfs,
            seed,
            replicate,
            donors,
            planted,
            fluctuating,
            tangled,
            peaks,
            scenario: self.scenario.into(),
            dosage: self.dosage,
        };
        dynavelo::simulate(&settings, !self.counts_only, &self.output.into(), session.monitor)
    }
}
