//! From the names that users give to features.

use crate::stats::distinct;
use crate::{DataError, Features, Kind};

/// Some genes, as a user names them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Selection {
    /// Every gene.
    #[default]
    All,
    /// The TFs.
    Tfs,
    /// These. `A+B` is one entry of two genes, and `motif:A` is A's motif.
    Named(Vec<String>),
}

/// A regulator and its target, by name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedEdge {
    /// A gene, or `motif:` and a motif.
    pub regulator: String,
    /// The same.
    pub target: String,
}

impl Selection {
    /// From `all`, `tfs`, or names with commas or semicolons between them.
    pub fn parse(text: &str) -> Self {
        match text.trim().to_lowercase().as_str() {
            "all" => Self::All,
            "tfs" => Self::Tfs,
            _ => {
                let names = text.split([',', ';']).map(str::trim);
                Self::Named(names.filter(|name| !name.is_empty()).map(String::from).collect())
            }
        }
    }

    /// The features of each entry, without repeats.
    pub fn combinations(&self, features: &Features) -> Result<Vec<Vec<usize>>, DataError> {
        let found: Vec<Vec<usize>> = match self {
            Self::All => features.of_kind(Kind::Rna).map(|gene| vec![gene]).collect(),
            Self::Tfs if features.tfs().is_empty() => return Err(DataError::NoTfs),
            Self::Tfs => features.tfs().iter().map(|gene| vec![*gene]).collect(),
            Self::Named(names) => {
                names.iter().map(|name| combination(features, name)).collect::<Result<_, _>>()?
            }
        };
        if found.is_empty() { Err(DataError::NoGenesNamed) } else { Ok(distinct(found)) }
    }

    /// The genes, and then their motifs.
    pub fn with_motifs(&self, features: &Features) -> Result<Vec<usize>, DataError> {
        if *self == Self::All {
            return Ok((0..features.count()).collect());
        }
        let named = self.combinations(features)?.concat();
        let genes = named.iter().copied().filter(|feature| features.kind(*feature) == Kind::Rna);
        let motifs = named
            .iter()
            .flat_map(|feature| features.with_partners(*feature))
            .filter(|feature| features.kind(*feature) == Kind::Motif);
        Ok(distinct(genes.chain(motifs)))
    }
}

/// A gene's own name may have a plus sign.
fn combination(features: &Features, name: &str) -> Result<Vec<usize>, DataError> {
    if let Some(feature) = features.get(name) {
        return Ok(vec![feature]);
    }
    let parts = name.split('+').map(|part| features.find(part.trim()));
    Ok(distinct(parts.collect::<Result<Vec<_>, _>>()?))
}

impl NamedEdge {
    /// From `A>B,C>D`.
    pub fn parse_all(text: &str) -> Result<Vec<Self>, DataError> {
        let parse = |edge: &str| match edge.split_once('>') {
            Some((regulator, target)) => Ok(Self {
                regulator: regulator.trim_end_matches('-').trim().into(),
                target: target.trim().into(),
            }),
            None => Err(DataError::EdgeSyntax { text: edge.into() }),
        };
        text.split([',', ';']).filter(|edge| !edge.trim().is_empty()).map(parse).collect()
    }
}
