use std::path::PathBuf;

use dynavelo_io::preparation::ReferenceFiles;
use dynavelo_io::{IoError, read_list};
use dynavelo_prep::{PrepSettings, Thresholds, VelocityModel};
use serde::{Deserialize, Serialize};

use super::lenient::lenient;

/// For [`prepare`](crate::prepare()). The defaults are the paper's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PrepareSettings {
    /// The layer that holds the counts or the expression, if it is not `X`. `raw` means `.raw`.
    pub layer: Option<String>,
    /// Fixes the UMAP and chromVAR's backgrounds.
    pub seed: u64,
    /// The fewest genes in a cell. Default 200.
    pub min_genes: Option<usize>,
    /// The fewest counts in a cell. Default 1,000.
    pub min_counts: Option<f32>,
    /// The most counts in a cell. Default 10,000.
    pub max_counts: Option<f32>,
    /// A cell's percentage of mitochondrial counts must be below this. Default 25.
    pub max_mito: Option<f32>,
    /// Applies none of these thresholds.
    pub no_qc: bool,
    /// The total to scale each cell to. Default: the median.
    pub target_sum: Option<f32>,
    /// The size of a neighbourhood, with the cell itself.
    #[serde(alias = "neighbors")]
    pub neighbours: usize,
    /// The number of highly variable genes.
    pub variable_genes: usize,
    /// Genes to keep in any case: names with commas between them, or a file of names.
    #[serde(deserialize_with = "lenient")]
    pub keep: Option<String>,
    /// The TFs, likewise, in place of the built-in list.
    #[serde(deserialize_with = "lenient")]
    pub tfs: Option<String>,
    /// Keeps every gene.
    pub all_genes: bool,
    /// A TF counts as expressed in this many cells. Default: 500, or a tenth of the cells if less.
    pub min_tf_cells: Option<usize>,
    /// The model for the guide velocity.
    pub velocity_model: VelocityModel,
    /// A FASTA file, for the peaks' GC content and for scanning.
    pub genome: Option<PathBuf>,
    /// Motifs to scan for, in JASPAR's or MEME's format.
    pub motif_profiles: Option<PathBuf>,
    /// A peaks × motifs matrix of matches, in place of scanning.
    pub matches: Option<PathBuf>,
    /// A table of each peak's GC content, in place of the genome.
    pub peak_gc: Option<PathBuf>,
    /// A GTF file or Cell Ranger's features file, to link peaks to genes. Default: any places that the RNA file gives.
    pub gtf: Option<PathBuf>,
    /// A table with the columns `motif` and `gene`.
    pub motif_genes: Option<PathBuf>,
    /// Cells to smooth scores over. Default: 15 for scores computed from peaks, none for given ones.
    pub smooth_motifs: Option<usize>,
}

impl Default for PrepareSettings {
    fn default() -> Self {
        let usual = PrepSettings::default();
        Self {
            layer: None,
            seed: 0,
            min_genes: None,
            min_counts: None,
            max_counts: None,
            max_mito: None,
            no_qc: false,
            target_sum: None,
            neighbours: usual.neighbours,
            variable_genes: usual.variable_genes,
            keep: None,
            tfs: None,
            all_genes: false,
            min_tf_cells: None,
            velocity_model: VelocityModel::default(),
            genome: None,
            motif_profiles: None,
            matches: None,
            peak_gc: None,
            gtf: None,
            motif_genes: None,
            smooth_motifs: None,
        }
    }
}

impl PrepareSettings {
    /// As the library takes them.
    pub(crate) fn resolved(&self) -> Result<PrepSettings, IoError> {
        let thresholds = |otherwise: Thresholds| Thresholds {
            min_genes: self.min_genes.unwrap_or(otherwise.min_genes),
            min_counts: self.min_counts.unwrap_or(otherwise.min_counts),
            max_counts: self.max_counts.unwrap_or(otherwise.max_counts),
            max_mito: self.max_mito.unwrap_or(otherwise.max_mito),
        };
        Ok(PrepSettings {
            quality: (!self.no_qc).then(|| thresholds(Thresholds::default())),
            chosen_quality: thresholds(Thresholds::NONE),
            target_sum: self.target_sum,
            variable_genes: self.variable_genes,
            keep_genes: self.keep.as_deref().map(read_list).transpose()?.unwrap_or_default(),
            tfs: self.tfs.as_deref().map(read_list).transpose()?,
            all_genes: self.all_genes,
            min_tf_cells: self.min_tf_cells,
            neighbours: self.neighbours,
            velocity_model: self.velocity_model,
            smooth_motifs: self.smooth_motifs,
            seed: self.seed,
        })
    }

    pub(crate) fn scores_peaks(&self) -> bool {
        self.matches.is_some() || self.motif_profiles.is_some()
    }

    pub(crate) fn reference(&self) -> ReferenceFiles<'_> {
        ReferenceFiles {
            matches: self.matches.as_deref(),
            profiles: self.motif_profiles.as_deref(),
            genome: self.genome.as_deref(),
            peak_gc: self.peak_gc.as_deref(),
            gtf: self.gtf.as_deref(),
            genes: self.motif_genes.as_deref(),
        }
    }
}
