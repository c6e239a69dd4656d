use dynavelo_graph::NEIGHBOURS;
use serde::Serialize;

use crate::{PrepError, Thresholds, VelocityModel};

/// How samples are prepared. The defaults are the paper's.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PrepSettings {
    /// Quality control of counts. Without it, only cells that another input lacks are dropped.
    pub quality: Option<Thresholds>,
    /// Those of its thresholds that the user chose, which any number of cells may fail.
    #[serde(skip)]
    pub chosen_quality: Thresholds,
    /// The total to scale each cell to. Default: the median.
    pub target_sum: Option<f32>,
    /// The number of highly variable genes. Default 2,000.
    pub variable_genes: usize,
    /// Genes to keep in any case.
    pub keep_genes: Vec<String>,
    /// The TFs, in place of the built-in list.
    pub tfs: Option<Vec<String>>,
    /// Whether to keep every gene.
    pub all_genes: bool,
    /// A TF counts as expressed in this many cells. Default: 500, or a tenth of the cells if less.
    pub min_tf_cells: Option<usize>,
    /// scanpy's `n_neighbors`. Default 30.
    pub neighbours: usize,
    /// The model for the guide velocity.
    pub velocity_model: VelocityModel,
    /// Cells to smooth motif scores over. Default: 15 for scores computed from peaks, none for given ones.
    pub smooth_motifs: Option<usize>,
    /// Fixes the UMAP and chromVAR's backgrounds.
    pub seed: u64,
}

impl Default for PrepSettings {
    fn default() -> Self {
        Self {
            quality: Some(Thresholds::default()),
            chosen_quality: Thresholds::NONE,
            target_sum: None,
            variable_genes: 2000,
            keep_genes: Vec::new(),
            tfs: None,
            all_genes: false,
            min_tf_cells: None,
            neighbours: NEIGHBOURS,
            velocity_model: VelocityModel::default(),
            smooth_motifs: None,
            seed: 0,
        }
    }
}

impl PrepSettings {
    /// Checks that each setting is in its range.
    pub fn check(&self) -> Result<(), PrepError> {
        let refuse = |name, allowed, value: f64| Err(PrepError::Setting { name, allowed, value });
        if !(2..=200).contains(&self.neighbours) {
            return refuse("number of neighbours", "from 2 to 200", self.neighbours as f64);
        }
        if let Some(cells) = self.smooth_motifs.filter(|cells| *cells > 200) {
            return refuse(
                "number of cells to smooth motif scores over",
                "at most 200",
                cells as f64,
            );
        }
        if self.variable_genes < 2 {
            return refuse("number of variable genes", "at least 2", self.variable_genes as f64);
        }
        match self.target_sum {
            Some(sum) if !(sum > 0.0 && sum.is_finite()) => {
                refuse("target sum", "positive", sum.into())
            }
            _ => Ok(()),
        }
    }
}
