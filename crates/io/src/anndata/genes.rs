//! The symbols and ids of a file's genes, and those of its `.raw`.

use dynavelo_core::names::{Examples, Genes, are_ids, as_numbers};
use dynavelo_core::{NamedMatrix, present};

use super::reader::{AnnData, Backing};
use super::{AnnDataWriter, annotations};
use crate::{Axis, Column, Element, IoError, Role};

/// The columns that can hold symbols, in order of preference.
const SYMBOLS: [&str; 9] = [
    "gene_symbols",
    "gene_symbol",
    "gene_name",
    "feature_name",
    "symbol",
    "gene_names",
    "gene_short_name",
    "Gene",
    "features",
];
const IDS: [&str; 4] = ["gene_ids", "gene_id", "Accession", "ensembl_id"];
const TYPES: &str = "feature_types";
const RAW_GENES: &str = "raw/var";

/// The genes of a file's `.raw`.
pub struct RawGenes {
    /// Their names in an output: the index, unless that has only numbers.
    pub labels: Vec<String>,
    /// Their symbols and ids.
    pub genes: Genes,
    /// The columns that are genes, and not peaks.
    pub gene_columns: Vec<usize>,
}

impl AnnData {
    /// The features' symbols and ids. Either may be the index, with the other in a column.
    pub fn genes(&self) -> Genes {
        genes_of(self.names(Axis::Features), |name| self.feature_texts(name))
    }

    /// The features for `role`: all, unless `var["feature_types"]` marks some as such, as Cell Ranger does.
    pub fn features_for(&self, role: Role) -> Vec<usize> {
        marked_as(role, self.feature_texts(TYPES), self.names(Axis::Features).len())
    }

    /// `.raw`, with its own genes, if there is one.
    pub fn raw(&self) -> Result<Option<NamedMatrix>, IoError> {
        let Some(RawGenes { labels, .. }) = self.raw_genes()? else { return Ok(None) };
        let cells = self.names(Axis::Cells);
        let values = self.values("raw/X", [cells.len(), labels.len()])?;
        let raw = NamedMatrix::new(cells.into(), labels, values);
        Ok(Some(raw.map_err(IoError::in_file(self.path()))?))
    }

    /// The genes of `.raw`, if there is one.
    pub fn raw_genes(&self) -> Result<Option<RawGenes>, IoError> {
        if !self.has("raw/X") {
            return Ok(None);
        }
        let index = match &self.backing {
            Backing::File(file) => file.index(RAW_GENES)?,
            Backing::Memory(file) => match file.element(RAW_GENES)? {
                Some(Element::Column(genes)) => genes.to_text(),
                _ => return Err(self.unreadable(RAW_GENES, "a list of genes")),
            },
        };
        let texts = |name: &str| self.raw_texts(name, index.len());
        let genes = genes_of(&index, texts);
        let gene_columns = marked_as(Role::Rna, texts(TYPES), index.len());
        let labels = if as_numbers(&index).is_some() { genes.names.clone() } else { index };
        Ok(Some(RawGenes { labels, genes, gene_columns }))
    }

    /// Whether `layer` stands for `.raw`.
    pub fn is_raw(&self, layer: Option<&str>) -> bool {
        layer == Some("raw") && !self.has("layers/raw") && self.has("raw/X")
    }

    /// `.raw`, in the genes of `X`.
    pub(super) fn raw_as_layer(&self) -> Result<dynavelo_core::Matrix, IoError> {
        let both = self.raw_genes()?.zip(self.raw()?);
        let (RawGenes { genes, .. }, raw) = both.ok_or_else(|| self.unreadable("raw", "there"))?;
        let own = self.genes();
        let columns = own.join(&genes);
        if columns.contains(&None) {
            let lacking = dynavelo_core::absent(&columns);
            return Err(IoError::RawGenes {
                path: self.path().into(),
                lacking: Examples::of(lacking.iter().map(|gene| &own.names[*gene])),
                present: Examples::of(&genes.names),
            });
        }
        let rows = present(0..raw.cells().len());
        Ok(raw.into_values().into_selection(&rows, &columns))
    }

    fn feature_texts(&self, name: &str) -> Option<Vec<String>> {
        Some(self.column(Axis::Features, name).ok()?.to_text())
    }

    fn raw_texts(&self, name: &str, genes: usize) -> Option<Vec<String>> {
        let column = match &self.backing {
            Backing::File(file) => {
                annotations::column(&file.hdf5, &file.key(RAW_GENES), name, genes).ok()?
            }
            Backing::Memory(file) => match file.element(&format!("{RAW_GENES}/{name}")).ok()?? {
                Element::Column(column) => column,
                _ => return None,
            },
        };
        Some(column.to_text())
    }
}

impl AnnDataWriter {
    /// Adds the symbols or the ids that the index lacks, unless they came with these `columns` of `input`.
    pub fn identify_genes(
        &mut self,
        genes: &Genes,
        index: &[String],
        input: &AnnData,
        columns: &[Option<usize>],
    ) -> Result<(), IoError> {
        let (headings, texts) = match &genes.ids {
            _ if are_ids(index) && !are_ids(&genes.names) => (&SYMBOLS[..], &genes.names),
            Some(ids) if !are_ids(index) => (&IDS[..], ids),
            _ => return Ok(()),
        };
        let own = headings.iter().find_map(|name| Some((*name, input.feature_texts(name)?)));
        let heading = own.as_ref().map_or(headings[0], |(heading, _)| heading);
        let is_carried = own.is_some_and(|(_, own)| {
            let has_it = |(column, text): (&Option<usize>, &String)| {
                column.is_some_and(|column| own[column] == *text || own[column].is_empty())
            };
            columns.iter().zip(texts).all(has_it)
        });
        if is_carried {
            return Ok(());
        }
        self.column(Axis::Features, heading, &Column::Text(texts.clone()))
    }
}

fn genes_of(index: &[String], texts: impl Fn(&str) -> Option<Vec<String>>) -> Genes {
    let ids = IDS.into_iter().find_map(&texts);
    if !are_ids(index) {
        return Genes { names: index.into(), ids };
    }
    // Bare numbers are mostly rows, of which some may have been filtered out since.
    let ids = if as_numbers(index).is_some() { ids } else { Some(index.to_vec()) };
    let without_symbol = ids.as_deref().unwrap_or(index);
    let mut names = SYMBOLS.into_iter().find_map(&texts).unwrap_or_else(|| without_symbol.into());
    for (name, id) in names.iter_mut().zip(without_symbol).filter(|(name, _)| name.is_empty()) {
        name.clone_from(id);
    }
    Genes { names, ids }
}

fn marked_as(role: Role, types: Option<Vec<String>>, features: usize) -> Vec<usize> {
    let types = types.unwrap_or_default();
    let is_marked = |feature: &usize| types[*feature] == role.feature_type();
    let marked: Vec<usize> = (0..types.len()).filter(is_marked).collect();
    if marked.is_empty() { (0..features).collect() } else { marked }
}
