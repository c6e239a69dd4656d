use std::collections::{HashMap, HashSet};

use super::Examples;
use super::positions::positions;
use crate::DataError;

/// Genes by symbol and, where the file has them, by Ensembl id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Genes {
    /// The symbols, which may repeat.
    pub names: Vec<String>,
    /// The ids.
    pub ids: Option<Vec<String>>,
}

impl Genes {
    /// The position in `other` of each gene, by id if that pairs any, else by unrepeated name.
    pub fn join(&self, other: &Self) -> Vec<Option<usize>> {
        let by = |own: Vec<&str>, other: Vec<&str>| -> Vec<_> {
            if own == other {
                return (0..own.len()).map(Some).collect();
            }
            let counted = positions(own.iter().copied());
            let other = positions(other);
            own.iter().map(|key| counted[key].and(*other.get(key)?)).collect()
        };
        fn keys(names: &[String], key: fn(&str) -> &str) -> Vec<&str> {
            names.iter().map(|name| key(name)).collect()
        }
        let by_id = self.ids.as_ref().zip(other.ids.as_ref());
        let by_id =
            by_id.map(|(own, other)| by(keys(own, without_version), keys(other, without_version)));
        by_id
            .filter(|found| found.iter().any(Option::is_some))
            .unwrap_or_else(|| by(keys(&self.names, |name| name), keys(&other.names, |name| name)))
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
                let labels = self.ids.as_ref().unwrap_or(&self.names);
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
    fn a_typed_name_is_found_refused_or_answered_with_near_ones() {
        let genes = genes("Arid1a Dup Dup Xist", Some("ENS1 ENS2 ENS3 ENS4"));
        assert_eq!((genes.find("ARID1A"), genes.find("ENS3")), (Ok(0), Ok(2)));
        assert!(genes.find("Dup").unwrap_err().to_string().contains(r#""ENS2", "ENS3""#));
        assert!(genes.find("Arid1").unwrap_err().to_string().contains(r#"are "Arid1a""#));
    }
}
