use std::collections::HashMap;
use std::ops::Range;

use crate::names::Genes;
use crate::{DataError, Kind};

/// The genes and then the motifs of a model, numbered through, with the genes that each motif belongs to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Features {
    /// The names of the motifs too.
    all: Genes,
    genes: usize,
    /// For a gene its motifs, and for a motif its genes.
    partners: Vec<Vec<usize>>,
    tfs: Vec<usize>,
    by_lowercase: HashMap<String, Vec<usize>>,
}

impl Features {
    /// `motifs` have a name and their genes. A motif goes by its gene's name if each is the other's only one.
    ///
    /// The TFs are the genes with a motif, and `other_tfs`.
    pub fn new(mut all: Genes, motifs: Vec<(String, Vec<usize>)>, other_tfs: Vec<usize>) -> Self {
        let genes = all.names.len();
        let mut partners = vec![Vec::new(); genes];
        for (motif, (_, own)) in (genes..).zip(&motifs) {
            own.iter().for_each(|gene| partners[*gene].push(motif));
        }
        for (name, own) in motifs {
            all.names.push(match own[..] {
                [gene] if partners[gene].len() == 1 => all.names[gene].clone(),
                _ => name,
            });
            all.ids.iter_mut().for_each(|ids| ids.push(String::new()));
            partners.push(own);
        }
        let mut tfs = other_tfs;
        tfs.extend((0..genes).filter(|gene| !partners[*gene].is_empty()));
        tfs.sort_unstable();
        tfs.dedup();
        let mut by_lowercase = HashMap::<_, Vec<_>>::new();
        all.names.iter().enumerate().for_each(|(feature, name)| {
            by_lowercase.entry(name.to_lowercase()).or_default().push(feature)
        });
        Self { all, genes, partners, tfs, by_lowercase }
    }

    /// Only these features, which are genes and then motifs.
    pub fn select(&self, features: &[usize]) -> Self {
        let (genes, motifs) =
            features.split_at(features.partition_point(|feature| *feature < self.genes));
        let places: HashMap<usize, usize> = genes.iter().copied().zip(0..).collect();
        let kept =
            |genes: &[usize]| genes.iter().filter_map(|gene| places.get(gene).copied()).collect();
        let motifs =
            motifs.iter().map(|motif| (self.name(*motif).into(), kept(&self.partners[*motif])));
        Self::new(self.all.select(genes), motifs.collect(), kept(&self.tfs))
    }

    /// The number of genes and motifs.
    pub fn count(&self) -> usize {
        self.all.names.len()
    }

    /// The features of one kind.
    pub fn of_kind(&self, kind: Kind) -> Range<usize> {
        if kind == Kind::Rna { 0..self.genes } else { self.genes..self.count() }
    }

    /// The kinds that there are, with their features.
    pub fn kinds(&self) -> impl Iterator<Item = (Kind, Range<usize>)> + Clone + use<> {
        [Kind::Rna, Kind::Motif]
            .map(|kind| (kind, self.of_kind(kind)))
            .into_iter()
            .filter(|(_, features)| !features.is_empty())
    }

    /// What a feature measures.
    pub fn kind(&self, feature: usize) -> Kind {
        if feature < self.genes { Kind::Rna } else { Kind::Motif }
    }

    /// A feature's name.
    pub fn name(&self, feature: usize) -> &str {
        &self.all.names[feature]
    }

    /// A feature's name, after `motif:` for a motif, so that it differs from its gene's.
    pub fn label(&self, feature: usize) -> String {
        match self.kind(feature) {
            Kind::Rna => self.name(feature).into(),
            Kind::Motif => format!("motif:{}", self.name(feature)),
        }
    }

    /// The names of several features, as in `A+B`.
    pub fn joint_name(&self, features: &[usize]) -> String {
        features.iter().map(|feature| self.name(*feature)).collect::<Vec<_>>().join("+")
    }

    /// The same feature among those of another sample.
    pub fn counterpart(&self, feature: usize, other: &Self) -> Option<usize> {
        other.get(&self.label(feature)).filter(|found| other.kind(*found) == self.kind(feature))
    }

    /// The TFs, or all genes if none is known as one.
    pub fn tfs_or_genes(&self) -> Vec<usize> {
        if self.tfs.is_empty() { self.of_kind(Kind::Rna).collect() } else { self.tfs.clone() }
    }

    /// The genes that are TFs.
    pub fn tfs(&self) -> &[usize] {
        &self.tfs
    }

    /// A gene with its motifs, or a motif with its genes.
    pub fn with_partners(&self, feature: usize) -> Vec<usize> {
        [&[feature], &self.partners[feature][..]].concat()
    }

    /// The feature that a user means, if its name alone tells: a gene before a motif, unless the name begins with `motif:`.
    pub fn get(&self, name: &str) -> Option<usize> {
        let (name, first) =
            name.strip_prefix("motif:").map_or((name, 0), |name| (name, self.genes));
        let mut alike: Vec<usize> = self
            .by_lowercase
            .get(&name.to_lowercase())?
            .iter()
            .copied()
            .filter(|feature| *feature >= first)
            .collect();
        let kind = self.kind(*alike.first()?);
        alike.retain(|feature| self.kind(*feature) == kind);
        if alike.len() > 1 {
            alike.retain(|feature| self.name(*feature) == name);
        }
        (alike.len() == 1).then(|| alike[0])
    }

    /// As [`get`](Self::get), but also by Ensembl id, and with near names in the error.
    pub fn find(&self, name: &str) -> Result<usize, DataError> {
        self.get(name)
            .map_or_else(|| self.all.select(&(0..self.genes).collect::<Vec<_>>()).find(name), Ok)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_motif_goes_by_its_gene_only_where_that_is_unambiguous() {
        let genes = Genes { names: ["Spi1", "Fos", "Jun"].map(String::from).into(), ids: None };
        let motifs =
            vec![("MA1".into(), vec![0]), ("Fos::Jun".into(), vec![1, 2]), ("MA3".into(), vec![])];
        let features = Features::new(genes, motifs, Vec::new());
        assert_eq!([3, 4, 5].map(|motif| features.name(motif)), ["Spi1", "Fos::Jun", "MA3"]);
        assert_eq!(
            ["SPI1", "motif:spi1", "ma3", "motif:Fos"].map(|name| features.get(name)),
            [Some(0), Some(3), Some(5), None]
        );
        assert_eq!(features.select(&[2, 4]).with_partners(0), [0, 1]);
    }
}
