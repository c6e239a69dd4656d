use super::Examples;
use super::positions::positions;
use crate::{DataError, Kind};

/// The position in `present` of each `wanted` feature.
pub fn match_features(
    kind: Kind,
    wanted: &[String],
    present: &[String],
) -> Result<Vec<usize>, DataError> {
    if wanted == present {
        return Ok((0..wanted.len()).collect());
    }
    let own = positions(wanted);
    let other = positions(present);
    let missing: Vec<_> = wanted.iter().filter(|name| !other.contains_key(name)).collect();
    if !missing.is_empty() {
        let examples = Examples::of(&missing);
        let present = Examples::of(present);
        let missing = missing.len();
        let needed = wanted.len();
        return Err(DataError::MissingFeatures { kind, missing, needed, examples, present });
    }
    let position = |name: &String| {
        own[name]
            .and(other[name])
            .ok_or_else(|| DataError::AmbiguousFeature { kind, name: name.clone() })
    };
    wanted.iter().map(position).collect()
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
