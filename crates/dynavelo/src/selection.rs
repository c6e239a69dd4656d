//! From the names that users type to features, edges and cells.

use std::collections::HashSet;
use std::path::Path;

use dynavelo_core::{Features, Kind};
use dynavelo_io::{Table, read_names};

use crate::{Analysis, Error};

/// A list of cell types.
#[derive(Clone, Debug)]
pub(crate) struct CellPath {
    pub name: String,
    pub groups: Vec<usize>,
}

fn is_file_name(text: &str) -> bool {
    Path::new(text).is_file()
        || [".txt", ".csv", ".tsv", ".gz"].iter().any(|ending| text.ends_with(ending))
}

fn distinct<T: Clone + Eq + std::hash::Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = HashSet::new();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}

/// `all`, `tfs`, a file of names or a list of them. `A+B` is one entry of two genes.
pub(crate) fn combinations(features: &Features, text: &str) -> Result<Vec<Vec<usize>>, Error> {
    let alone = |genes: Vec<usize>| genes.into_iter().map(|gene| vec![gene]).collect();
    let together = |name: &String| match features.get(name) {
        Some(feature) => Ok(vec![feature]),
        None => name
            .split('+')
            .map(|part| features.find(part.trim()))
            .collect::<Result<Vec<_>, _>>()
            .map(distinct),
    };
    let found: Vec<Vec<usize>> = match text.trim().to_lowercase().as_str() {
        "all" => alone(features.of_kind(Kind::Rna).collect()),
        "tfs" if features.tfs().is_empty() => {
            return Err(Error::Settings(
                "no gene here is known to be a TF; name the genes, or take all",
            ));
        }
        "tfs" => alone(features.tfs().into()),
        _ if is_file_name(text) => {
            let advice = "Besides names, a file of genes may have a title and other columns only with the heading \"gene\"";
            let found: Result<_, _> = read_names(text.as_ref())?.iter().map(together).collect();
            found.map_err(|error| Error::from(error).advised(advice))?
        }
        _ => {
            let names = text.split([',', ';']).map(|name| name.trim().to_string());
            names
                .filter(|name| !name.is_empty())
                .map(|name| together(&name))
                .collect::<Result<_, _>>()?
        }
    };
    if found.is_empty() {
        Err(Error::Settings("the list of genes is empty"))
    } else {
        Ok(distinct(found))
    }
}

/// The named genes, and then their motifs.
pub(crate) fn with_motifs(features: &Features, text: &str) -> Result<Vec<usize>, Error> {
    if text.trim().eq_ignore_ascii_case("all") {
        return Ok((0..features.count()).collect());
    }
    let named = combinations(features, text)?.concat();
    let motifs = named
        .iter()
        .flat_map(|feature| features.with_partners(*feature))
        .filter(|feature| features.kind(*feature) == Kind::Motif);
    Ok(distinct(
        named.iter().copied().filter(|feature| features.kind(*feature) == Kind::Rna).chain(motifs),
    ))
}

/// The regulator's and the target's name in each row of a table, or each entry of a list.
pub(crate) fn edge_names(features: &Features, text: &str) -> Result<Vec<[String; 2]>, Error> {
    if !is_file_name(text) {
        let pair = |edge: &str| {
            edge.split_once('>')
                .map(|(from, to)| [from.trim_end_matches('-'), to].map(|name| name.trim().into()))
                .ok_or_else(|| Error::EdgeSyntax(edge.into()))
        };
        return text.split([',', ';']).filter(|edge| !edge.trim().is_empty()).map(pair).collect();
    }
    let table = Table::read(text.as_ref())?;
    let named = table
        .find(&["regulator", "source", "tf", "from"])
        .and_then(|from| Ok([from, table.find(&["target", "to", "gene"])?]));
    let (has_header, columns) = (named.is_ok(), named.unwrap_or([0, 1]));
    // A table without a header has an edge in its place.
    let first = Some(columns.map(|column| table.header()[column].clone()))
        .filter(|names| !has_header && names.iter().any(|name| features.get(name).is_some()));
    Ok(first
        .into_iter()
        .chain(table.text(columns[0]).into_iter().zip(table.text(columns[1])).map(Into::into))
        .collect())
}

impl Analysis {
    /// Cell types, separated by `>` or commas.
    pub(crate) fn types(&self, text: &str) -> Result<Vec<usize>, Error> {
        if let Ok(group) = self.groups.find(text) {
            return Ok(vec![group]);
        }
        // A name may itself have one of the separators.
        let split_at = |separator: &str| {
            text.split(separator)
                .map(|name| self.groups.find(name.trim()))
                .collect::<Result<Vec<_>, _>>()
        };
        let loosely = || {
            text.replace("->", ">")
                .split(['>', ',', '→'])
                .map(|name| self.groups.find(name.trim()))
                .collect()
        };
        Ok(distinct(split_at(" > ").or_else(|_| split_at(",")).or_else(|_| loosely())?))
    }

    pub(crate) fn path(&self, groups: Vec<usize>) -> CellPath {
        let names: Vec<&str> =
            groups.iter().map(|group| self.groups.names()[*group].as_str()).collect();
        CellPath { name: names.join(" > "), groups }
    }

    /// `A > B > C`, or `NAME=A > B > C`.
    pub(crate) fn named_path(&self, text: &str) -> Result<CellPath, Error> {
        match (self.types(text), text.split_once('=')) {
            (Err(_), Some((name, types))) => {
                Ok(CellPath { name: name.trim().into(), groups: self.types(types)? })
            }
            (groups, _) => Ok(self.path(groups?)),
        }
    }

    pub(crate) fn cells_of(&self, groups: &[usize]) -> Vec<usize> {
        self.loaded
            .data
            .cells_by_name()
            .into_iter()
            .filter(|cell| groups.contains(&self.groups.codes()[*cell]))
            .collect()
    }
}
