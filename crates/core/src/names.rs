//! Matching cells and features by name.

mod cells;
mod genes;
mod jaspar;

use std::collections::HashMap;
use std::fmt;
use std::hash::Hash;

pub use cells::{has_barcode, match_cells, rows_of_cells};
pub use genes::{Genes, without_version};
pub use jaspar::{is_known_tf, jaspar_name};

use crate::{DataError, Kind};

/// The first few of some names, for a message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Examples(String);

impl Examples {
    /// Up to three names.
    pub fn of<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> Self {
        Self::up_to(3, names)
    }

    /// Up to `most` names.
    pub fn up_to<S: AsRef<str>>(most: usize, names: impl IntoIterator<Item = S>) -> Self {
        let mut names = names.into_iter().map(|name| format!("{:?}", name.as_ref()));
        let mut shown: Vec<String> = names.by_ref().take(most).collect();
        shown.extend(names.next().map(|_| "…".into()));
        Self(if shown.is_empty() { "none".into() } else { shown.join(", ") })
    }
}

impl fmt::Display for Examples {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The position in `present` of each `wanted` feature.
pub fn match_features(
    kind: Kind,
    wanted: &[String],
    present: &[String],
) -> Result<Vec<usize>, DataError> {
    if wanted == present {
        return Ok((0..wanted.len()).collect());
    }
    let (own, other) = (positions(wanted), positions(present));
    let missing: Vec<_> = wanted.iter().filter(|name| !other.contains_key(name)).collect();
    if !missing.is_empty() {
        let (examples, present) = (Examples::of(&missing), Examples::of(present));
        let (missing, needed) = (missing.len(), wanted.len());
        return Err(DataError::MissingFeatures { kind, missing, needed, examples, present });
    }
    let position = |name: &String| {
        own[name]
            .and(other[name])
            .ok_or_else(|| DataError::AmbiguousFeature { kind, name: name.clone() })
    };
    wanted.iter().map(position).collect()
}

/// Where each key stands, or `None` if it stands more than once.
fn positions<K: Hash + Eq>(keys: impl IntoIterator<Item = K>) -> HashMap<K, Option<usize>> {
    let mut positions = HashMap::new();
    for (position, key) in keys.into_iter().enumerate() {
        positions.entry(key).and_modify(|found| *found = None).or_insert(Some(position));
    }
    positions
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use super::*;

    #[test]
    fn features_match_by_name_unless_missing_or_repeated() {
        let list = |names: &str| names.split(' ').map(String::from).collect::<Vec<_>>();
        let matched = |wanted, present| match_features(Kind::Rna, &list(wanted), &list(present));
        assert_eq!(matched("a b", "c c b a"), Ok(vec![3, 2]));
        assert_eq!(matched("a a b", "a a b"), Ok(vec![0, 1, 2]));
        assert_matches!(matched("a b", "a B"), Err(DataError::MissingFeatures { missing: 1, .. }));
        assert_matches!(matched("a b", "a b b"), Err(DataError::AmbiguousFeature { .. }));
        assert_matches!(matched("a a b", "b a"), Err(DataError::AmbiguousFeature { .. }));
    }
}
