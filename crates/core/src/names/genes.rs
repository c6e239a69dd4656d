use std::collections::{HashMap, HashSet};

use super::Examples;
use super::barcodes::unpunctuated;
use super::gene_pairs::GenePairs;
use crate::DataError;

/// As in Arabidopsis's `AT1G01010`.
const FEWEST_DIGITS_OF_AN_ID: usize = 6;

/// Genes by symbol and, where the file has them, by Ensembl id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Genes {
    /// The symbols, which may repeat.
    pub names: Vec<String>,
    /// The ids.
    pub ids: Option<Vec<String>>,
}

impl Genes {
    /// The position in `other` of each gene: by its id, with or without a version, and else by its
    /// name, also as Seurat, R or scanpy have renamed it.
    pub fn join(&self, other: &Self) -> Vec<Option<usize>> {
        if self == other {
            return (0..self.names.len()).map(Some).collect();
        }
        let mut pairs = GenePairs::new(self.names.len(), other.names.len());
        if self.ids.is_some() || other.ids.is_some() {
            let own = self.ids_or_names();
            let others = other.ids_or_names();
            pairs.by_key(own, others, str::to_string);
            pairs.by_key(own, others, |id| without_version(without_genome(id)).into());
        }
        pairs.by_key(&self.names, &other.names, str::to_string);
        pairs.by_key(&self.names, &other.names, |name| without_version(name).into());
        pairs.by_order(&self.names, &other.names);
        pairs.by_key(&self.names, &other.names, unpunctuated);
        pairs.partners
    }

    /// If these genes go by their ids, takes the symbols of their `partners` in `other`.
    pub fn borrow_symbols(&mut self, other: &Self, partners: &[Option<usize>]) {
        if !are_ids(&self.names) || are_ids(&other.names) {
            return;
        }
        self.ids = Some(self.names.clone());
        for (name, partner) in self.names.iter_mut().zip(partners) {
            if let Some(partner) = partner {
                name.clone_from(&other.names[*partner]);
            }
        }
    }

    fn ids_or_names(&self) -> &[String] {
        self.ids.as_ref().unwrap_or(&self.names)
    }

    /// The given genes.
    pub fn select(&self, genes: &[usize]) -> Self {
        let pick = |names: &Vec<String>| genes.iter().map(|gene| names[*gene].clone()).collect();
        Self { names: pick(&self.names), ids: self.ids.as_ref().map(pick) }
    }

    /// The names, with a number after each repeat that makes it differ from every other name.
    pub fn unique_names(&self) -> Vec<String> {
        let all: HashSet<_> = self.names.iter().collect();
        let mut repeats: HashMap<_, usize> = HashMap::new();
        let unique = self.names.iter().map(|name| {
            let number = repeats.entry(name).or_default();
            let mut candidate = name.clone();
            while *number > 0 && all.contains(&candidate) {
                candidate = format!("{name}-{number}");
                *number += 1;
            }
            *number = (*number).max(1);
            candidate
        });
        unique.collect()
    }

    /// Whether each gene is among `names`, by symbol in any letter case or by id. Some gene must be.
    pub fn marks(&self, names: &[String]) -> Result<Vec<bool>, DataError> {
        let listed: HashSet<String> =
            names.iter().map(|name| without_version(name).to_lowercase()).collect();
        let is_listed = |name: &String| listed.contains(&without_version(name).to_lowercase());
        let has_id = |gene: usize| self.ids.as_ref().is_some_and(|ids| is_listed(&ids[gene]));
        let marks: Vec<bool> = (0..self.names.len())
            .map(|gene| is_listed(&self.names[gene]) || has_id(gene))
            .collect();
        if !marks.contains(&true) {
            return Err(DataError::NoneListed {
                listed: Examples::of(names),
                genes: Examples::of(&self.names),
            });
        }
        Ok(marks)
    }

    /// The gene that a user means: by its id, its symbol, or its symbol in another letter case.
    pub fn find(&self, name: &str) -> Result<usize, DataError> {
        let all = |names: &[String], same: &dyn Fn(&str) -> bool| -> Vec<usize> {
            (0..names.len()).filter(|gene| same(&names[*gene])).collect()
        };
        let attempts = [
            all(self.ids.as_deref().unwrap_or_default(), &|id| {
                without_version(id) == without_version(name)
            }),
            all(&self.names, &|gene| gene == name),
            all(&self.names, &|gene| gene.eq_ignore_ascii_case(name)),
        ];
        match attempts.iter().find(|found| !found.is_empty()).map(Vec::as_slice) {
            Some([gene]) => Ok(*gene),
            Some(genes) => {
                let labels = self.ids_or_names();
                Err(DataError::AmbiguousGene {
                    name: name.into(),
                    candidates: Examples::of(genes.iter().map(|gene| &labels[*gene])),
                })
            }
            None => {
                let mut near: Vec<_> = self.names.iter().collect();
                near.sort_by_cached_key(|gene| {
                    strsim::damerau_levenshtein(&gene.to_lowercase(), &name.to_lowercase())
                });
                Err(DataError::UnknownGene {
                    name: name.into(),
                    near: Examples::of(near.into_iter().take(3)),
                })
            }
        }
    }
}

/// Whether most are accessions, such as Ensembl's, FlyBase's or Entrez's, and not symbols.
pub fn are_ids(names: &[String]) -> bool {
    let is_id = |name: &&String| {
        let digits = name.bytes().filter(u8::is_ascii_digit).count();
        name.starts_with("ENS") || digits == name.len() || digits >= FEWEST_DIGITS_OF_AN_ID
    };
    2 * names.iter().filter(is_id).count() > names.len()
}

/// With several genomes, Cell Ranger writes `mm10___ENSMUSG00000051951`.
fn without_genome(id: &str) -> &str {
    id.find("_ENS").map_or(id, |end| &id[end + 1..])
}

/// `ENSG00000066336.12` is `ENSG00000066336`.
pub fn without_version(id: &str) -> &str {
    match id.split_once('.') {
        Some((id, version)) if id.starts_with("ENS") && version.parse::<u32>().is_ok() => id,
        _ => id,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn genes(names: &str, ids: Option<&str>) -> Genes {
        let list = |text: &str| text.split(' ').map(String::from).collect();
        Genes { names: list(names), ids: ids.map(list) }
    }

    #[test]
    fn repeats_are_renamed_without_collisions() {
        assert_eq!(genes("A A A-1 A B", None).unique_names(), ["A", "A-2", "A-1", "A-3", "B"]);
    }

    #[test]
    fn ids_join_repeated_symbols_and_names_alone_do_not() {
        let own = genes("A A B", Some("ENS1.2 ENS2 ENS3"));
        let other = genes("New A A", Some("ENS3 ENS2.7 ENS1"));
        assert_eq!(own.join(&other), [Some(2), Some(1), Some(0)]);
        assert_eq!(own.join(&genes("B A", None)), [None, None, Some(0)]);
    }

    #[test]
    fn each_gene_pairs_by_id_or_else_by_name() {
        let exported = genes("Pax4 ENS2 Y-rna Nkx2.2 Lost", Some("Pax4 ENS2 Y-rna Nkx2.2 Lost"));
        let loom = genes("Nkx2-2 Y_rna Named Pax4", Some("ENS4 ENS3 ENS2.5 ENS1"));
        assert_eq!(exported.join(&loom), [Some(3), Some(2), Some(1), Some(0), None]);
        assert_eq!(genes("ENS3.1 ENS1.1", None).join(&loom), [Some(1), Some(3)]);
    }

    #[test]
    fn numbered_repeats_pair_only_where_the_order_is_the_same() {
        let seurat = genes("A B B-1 B.1 C", None);
        assert_eq!(seurat.join(&genes("A B B-1 B C", None)), crate::present(0..5));
        let reversed = seurat.join(&genes("C B B-1 B A", None));
        assert_eq!(reversed, [Some(4), None, Some(2), None, Some(0)]);
    }

    #[test]
    fn a_typed_name_is_found_refused_or_answered_with_near_ones() {
        let genes = genes("Arid1a Dup Dup Xist", Some("ENS1 ENS2 ENS3 ENS4"));
        assert_eq!((genes.find("ARID1A"), genes.find("ENS3")), (Ok(0), Ok(2)));
        assert!(genes.find("Dup").unwrap_err().to_string().contains(r#""ENS2", "ENS3""#));
        assert!(genes.find("Arid1").unwrap_err().to_string().contains(r#"are "Arid1a""#));
    }
}
