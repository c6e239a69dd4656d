use crate::names::{Genes, MotifGenes, is_known_tf};
use crate::{DataError, Features, Labels, Multiome};

/// What is known of cells and features besides their values. All of it is optional.
///
/// Each list follows a matrix as it was given, with any rows and columns that are not in use.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Annotations {
    /// Each RNA row's cell type. Default: one group, [`ALL`](crate::ALL).
    pub labels: Option<Labels>,
    /// Each RNA row's donor or batch.
    pub batches: Option<Labels>,
    /// Each RNA row's latent time. Default: the rank of the model's own time.
    pub times: Option<Vec<f32>>,
    /// Whether each RNA row lies on a cycle. Default: none does.
    pub on_cycle: Option<Vec<bool>>,
    /// Whether each RNA row shows no sign of moving. Default: all move.
    pub resting: Option<Vec<bool>>,
    /// The cell type that cells start from.
    pub root: Option<String>,
    /// Each RNA column's symbol and id. Default: the column's name is its symbol.
    pub genes: Option<Genes>,
    /// Whether each RNA column is a TF. A gene with a motif is one anyway. Default: the known ones.
    pub is_tf: Option<Vec<bool>>,
    /// The TF of each column of motifs. Default: what the column's name says.
    pub motif_tfs: Option<Vec<String>>,
}

impl Annotations {
    /// The features in use, with their TFs and the genes of their motifs.
    pub fn features(&self, data: &Multiome) -> Result<Features, DataError> {
        let matrix = data.rna().matrix();
        let columns = data.rna().columns();
        let named = || Genes { names: matrix.features().into(), ids: None };
        let all = self.genes.clone().unwrap_or_else(named);
        let lengths = [
            ("the list of genes", Some(all.names.len())),
            ("the list of gene ids", all.ids.as_ref().map(Vec::len)),
            ("the list of TF marks", self.is_tf.as_ref().map(Vec::len)),
        ];
        for (what, length) in lengths {
            let expected = matrix.features().len();
            DataError::check_length(what, length.unwrap_or(expected), expected)?;
        }

        let mut genes = all.select(columns);
        genes.names = genes.unique_names();
        let is_tf = |gene: &usize| match &self.is_tf {
            Some(marks) => marks[columns[*gene]],
            None => is_known_tf(&genes.names[*gene]),
        };
        let tfs = (0..columns.len()).filter(is_tf).collect();
        let motifs = self.motifs(data, &genes)?;
        Ok(Features::new(genes, motifs, tfs))
    }

    /// Each motif's name and genes.
    fn motifs(
        &self,
        data: &Multiome,
        genes: &Genes,
    ) -> Result<Vec<(String, Vec<usize>)>, DataError> {
        let Some(motifs) = data.modalities().get(1) else { return Ok(Vec::new()) };
        let names = motifs.matrix().features();
        let tfs = self.motif_tfs.as_deref().unwrap_or(names);
        DataError::check_length("the list of the motifs' TFs", tfs.len(), names.len())?;
        let lookup = MotifGenes::new(genes);
        let motif = |column: &usize| {
            let tf = &tfs[*column];
            let own = match genes.names.iter().position(|gene| gene == tf) {
                Some(gene) => vec![gene],
                None => lookup.of(tf),
            };
            (names[*column].clone(), own)
        };
        Ok(motifs.columns().iter().map(motif).collect())
    }
}
