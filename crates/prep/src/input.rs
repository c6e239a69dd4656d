//! One sample's measurements, as they come.

use dynavelo_core::names::Genes;
use dynavelo_core::{DataError, NamedMatrix};
use dynavelo_graph::StoredGeometry;

use crate::Splicing;

/// All that is known of one sample. Its lists follow the columns of `rna`.
#[derive(Clone, Debug, PartialEq)]
pub struct SampleInput {
    /// Its name in notes, if there are several samples.
    pub name: Option<String>,
    /// What errors call `rna`, such as its file.
    pub origin: String,
    /// Counts, or log-normalised expression.
    pub rna: NamedMatrix,
    /// The symbols and ids. Default: each column's name is its symbol.
    pub genes: Genes,
    /// The columns that are genes. Default: all.
    pub gene_columns: Vec<usize>,
    /// Spliced and unspliced counts.
    pub splicing: Option<SplicingInput>,
    /// Motif scores, or fragment counts in peaks.
    pub accessibility: Option<Accessibility>,
    /// Which genes are highly variable, which counts if expression is log-normalised already.
    pub highly_variable: Option<Vec<bool>>,
    /// If the sample has a guide velocity already, the genes that it covers. None is computed then.
    pub guided: Option<Vec<bool>>,
    /// Neighbours and embeddings to keep.
    pub geometry: StoredGeometry,
    /// The same cells with more genes, from which those that are to be kept are restored.
    pub raw: Option<RawExpression>,
}

/// A sample's cells, with genes that were filtered out since.
#[derive(Clone, Debug, PartialEq)]
pub struct RawExpression {
    /// Counts, or log-normalised expression.
    pub matrix: NamedMatrix,
    /// Its columns.
    pub genes: Genes,
}

/// Where a sample's spliced and unspliced counts are.
#[derive(Clone, Debug, PartialEq)]
pub enum SplicingInput {
    /// In the rows and columns of the RNA matrix.
    Layers(Splicing),
    /// In matrices of their own, which are matched by name.
    Apart {
        /// What notes and errors call them.
        origin: String,
        /// Their rows.
        cells: Vec<String>,
        /// Their columns.
        genes: Genes,
        /// The counts.
        counts: Splicing,
    },
}

/// Cells × motifs of z-scores, or cells × peaks of fragment counts. Its cells are matched by name.
#[derive(Clone, Debug, PartialEq)]
pub struct Accessibility {
    /// What notes and errors call it.
    pub origin: String,
    /// The values.
    pub matrix: NamedMatrix,
    /// Each motif's TF, where its name does not tell.
    pub tfs: Option<Vec<String>>,
    /// Its pictures. If it has none, it gets a UMAP.
    pub geometry: StoredGeometry,
}

impl SampleInput {
    /// RNA alone.
    pub fn new(rna: NamedMatrix) -> Self {
        Self {
            name: None,
            origin: "the RNA matrix".into(),
            genes: Genes { names: rna.features().into(), ids: None },
            gene_columns: (0..rna.features().len()).collect(),
            rna,
            splicing: None,
            accessibility: None,
            highly_variable: None,
            guided: None,
            geometry: StoredGeometry::default(),
            raw: None,
        }
    }

    /// Those of `wanted` that are not among its genes, and that only `raw` could supply.
    pub fn lacking<'a>(&self, wanted: &'a [String]) -> Vec<&'a String> {
        let genes = self.genes.select(&self.gene_columns);
        let is_lacking =
            |name: &&String| matches!(genes.find(name), Err(DataError::UnknownGene { .. }));
        wanted.iter().filter(is_lacking).collect()
    }

    /// Checks that its parts fit `rna`.
    pub(crate) fn check(&self) -> Result<(), DataError> {
        let [rows, columns] = self.rna.values().shape();
        let lists = [
            ("the list of genes", Some(self.genes.names.len())),
            ("the list of gene ids", self.genes.ids.as_ref().map(Vec::len)),
            ("the list of variable genes", self.highly_variable.as_ref().map(Vec::len)),
            ("the list of guided genes", self.guided.as_ref().map(Vec::len)),
        ];
        for (what, length) in lists {
            DataError::check_length(what, length.unwrap_or(columns), columns)?;
        }
        let (counts, shape) = match &self.splicing {
            Some(SplicingInput::Layers(counts)) => (counts, [rows, columns]),
            Some(SplicingInput::Apart { counts, cells, genes, .. }) => {
                (counts, [cells.len(), genes.names.len()])
            }
            None => return Ok(()),
        };
        for form in [&counts.spliced, &counts.unspliced] {
            DataError::check_length("a column of the splicing counts", form.shape()[0], shape[0])?;
            DataError::check_length("a row of the splicing counts", form.shape()[1], shape[1])?;
        }
        Ok(())
    }
}

impl Accessibility {
    /// With nothing but its values.
    pub fn new(matrix: NamedMatrix) -> Self {
        let origin = "the accessibility matrix".into();
        Self { origin, matrix, tfs: None, geometry: StoredGeometry::default() }
    }
}
