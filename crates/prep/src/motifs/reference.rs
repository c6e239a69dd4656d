//! What is known of motifs and peaks apart from any sample.

use std::collections::HashMap;

use dynavelo_core::names::{Examples, Genes, MotifGenes};
use dynavelo_core::{MotifProfile, NamedMatrix};

use crate::{GeneStarts, PrepError};

/// What turns accessibility into one motif for each TF. The default suits motif scores with usual names.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MotifReference {
    /// Where the motifs occur, if the samples have peaks and not scores.
    pub sites: Option<Sites>,
    /// The sequence of each of the first sample's peaks, for scanning and for GC content.
    pub sequences: Option<Vec<Vec<u8>>>,
    /// The peaks' GC content, in place of their sequences'.
    pub gc: Option<PeakGc>,
    /// With these, peaks are linked to genes, and their motifs give each gene's candidate regulators.
    pub gene_starts: Option<GeneStarts>,
    /// The motifs' genes, where their names do not tell.
    pub genes: Option<MotifList>,
}

/// Where motifs occur.
#[derive(Clone, Debug, PartialEq)]
pub enum Sites {
    /// Peaks × motifs or the other way round, with a positive value for a match.
    Matches {
        /// What errors call it.
        origin: String,
        /// The values.
        matrix: NamedMatrix,
    },
    /// Wherever the peaks' sequences match these.
    Profiles(Vec<MotifProfile>),
}

/// The share of G and C in some peaks.
#[derive(Clone, Debug, PartialEq)]
pub struct PeakGc {
    /// What errors call it.
    pub origin: String,
    /// The peaks.
    pub peaks: Vec<String>,
    /// Each one's share; NaN if it is unknown.
    pub shares: Vec<f32>,
}

/// A user's pairs of motifs and genes.
#[derive(Clone, Debug, PartialEq)]
pub struct MotifList {
    /// What errors call it.
    pub origin: String,
    /// Each motif's genes.
    pub genes: HashMap<String, Vec<String>>,
    /// Whether these are an earlier preparation's choice, which is then the only one.
    pub is_final: bool,
}

impl MotifReference {
    /// Whether only the listed motifs count.
    pub(super) fn is_final(&self) -> bool {
        self.genes.as_ref().is_some_and(|list| list.is_final)
    }

    /// Each motif's genes: by the user's list, else by the `stated` TFs, else by the motif's name.
    pub(super) fn genes_of(
        &self,
        motifs: &[String],
        stated: Option<&[String]>,
        genes: &Genes,
    ) -> Result<Vec<Vec<usize>>, PrepError> {
        // A scanned motif may be listed by its id alone.
        let listed = |motif: &String| {
            let list = &self.genes.as_ref()?.genes;
            list.get(motif).or(list.get(motif.split(' ').next()?))
        };
        if let Some(list) = &self.genes
            && motifs.iter().all(|motif| listed(motif).is_none())
        {
            let problem = PrepError::NoMotifListed { motifs: Examples::of(motifs) };
            return Err(PrepError::about(&list.origin)(problem));
        }
        let lookup = MotifGenes::new(genes);
        let genes_of = |(index, motif): (usize, &String)| {
            let stated = stated.map(|tfs| &tfs[index]).filter(|tf| !tf.is_empty());
            match listed(motif) {
                Some(genes) => lookup.of(&genes.join("/")),
                None if self.is_final() => Vec::new(),
                None => lookup.of(stated.unwrap_or(motif)),
            }
        };
        Ok(motifs.iter().enumerate().map(genes_of).collect())
    }
}
