//! The genes that two lists share.

use std::collections::{HashMap, HashSet};

use super::barcodes::unpunctuated;
use super::positions::positions;

/// Pairs found so far. Each rule adds to them, and no gene is in two.
pub(super) struct GenePairs {
    /// For each gene of the left list, its position in the right one.
    pub partners: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl GenePairs {
    pub fn new(left: usize, right: usize) -> Self {
        Self { partners: vec![None; left], is_taken: vec![false; right] }
    }

    /// Pairs the genes that are left, where just one on each side has a key.
    pub fn by_key(&mut self, left: &[String], right: &[String], key: impl Fn(&str) -> String) {
        let (own, others) = self.unpaired();
        let own_keys: Vec<String> = own.iter().map(|gene| key(&left[*gene])).collect();
        let own_places = positions(&own_keys);
        let other_places = positions(others.iter().map(|gene| key(&right[*gene])));
        for (gene, key) in own.iter().zip(&own_keys) {
            if !key.is_empty()
                && own_places[key].is_some()
                && let Some(Some(place)) = other_places.get(key)
            {
                self.pair(*gene, others[*place]);
            }
        }
    }

    /// Pairs repeated symbols, which a tool may have numbered, first with first.
    ///
    /// That is right only if both lists have their genes in one order.
    pub fn by_order(&mut self, left: &[String], right: &[String]) {
        let (own, others) = self.unpaired();
        let others = repeats(right, &others);
        let mut partners = self.partners.clone();
        for (symbol, own) in repeats(left, &own) {
            if let Some(others) = others.get(&symbol).filter(|others| others.len() == own.len()) {
                for (gene, other) in own.iter().zip(others) {
                    partners[*gene] = Some(*other);
                }
            }
        }
        if partners.iter().flatten().is_sorted() {
            for (gene, other) in partners.into_iter().enumerate() {
                if let Some(other) = other {
                    self.pair(gene, other);
                }
            }
        }
    }

    fn pair(&mut self, gene: usize, other: usize) {
        self.partners[gene] = Some(other);
        self.is_taken[other] = true;
    }

    fn unpaired(&self) -> (Vec<usize>, Vec<usize>) {
        let own = (0..self.partners.len()).filter(|gene| self.partners[*gene].is_none());
        let others = (0..self.is_taken.len()).filter(|gene| !self.is_taken[*gene]);
        (own.collect(), others.collect())
    }
}

/// These `genes` by their symbol, without the `.1` that Seurat gives a repeat, or scanpy's `-1`.
fn repeats(names: &[String], genes: &[usize]) -> HashMap<String, Vec<usize>> {
    let present: HashSet<&str> = genes.iter().map(|gene| names[*gene].as_str()).collect();
    let mut repeats = HashMap::<_, Vec<_>>::new();
    for gene in genes {
        let name = &names[*gene];
        let symbol = match name.rsplit_once(['.', '-']) {
            Some((first, number)) if number.parse::<u8>().is_ok() && present.contains(first) => {
                first
            }
            _ => name,
        };
        repeats.entry(unpunctuated(symbol)).or_default().push(*gene);
    }
    repeats
}
