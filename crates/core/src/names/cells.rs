//! One cell is `ACGT-1` to Cell Ranger, `s1:ACGTx` to velocyto, `s1#ACGT-1` to ArchR, `s1_ACGT-1`
//! to Seurat and `ACGT.1` in R's column names.

use std::collections::{HashMap, HashSet};

use super::Examples;
use super::positions::positions;
use crate::DataError;

const SHORTEST_BARCODE: usize = 8;

/// The positions of the cells that both lists name, in the order of `left`.
///
/// Names match as they are, or else by sample, barcode and suffix however these are joined. A
/// part is ignored only where it cannot tell cells apart. It is an error if a match is ambiguous,
/// or if fewer than half of the shorter list match.
pub fn match_cells(left: &[String], right: &[String]) -> Result<Vec<(usize, usize)>, DataError> {
    if left == right {
        return Ok((0..left.len()).map(|cell| (cell, cell)).collect());
    }
    let examples = || [Examples::of(left), Examples::of(right)];
    let [mut own, mut other] =
        [left, right].map(|names| names.iter().map(|name| Parts::of(name)).collect::<Vec<_>>());
    hide_absent_samples(&mut own, &other);
    hide_absent_samples(&mut other, &own);
    let with_sample = tells_apart(&own, &other, |parts| &parts.sample);
    let with_suffix = tells_apart(&own, &other, |parts| &parts.suffix);
    let reduced = |names: Vec<Parts>| -> Vec<String> {
        let part = |used, part| if used { part } else { String::new() };
        let key = |p: Parts| {
            [part(with_sample, p.sample), p.barcode, part(with_suffix, p.suffix)].join(" ")
        };
        names.into_iter().map(key).collect()
    };
    let exact = pairs(left, right);
    let matched = match (exact, pairs(&reduced(own), &reduced(other))) {
        (Ok(exact), Ok(loose)) if loose.len() > exact.len() => Ok(loose),
        (Ok(exact), Err(cell)) if exact.is_empty() => Err(cell),
        (exact, _) => exact,
    };
    let ambiguous =
        |cell: usize| DataError::AmbiguousCell { name: left[cell].clone(), examples: examples() };
    let matched = matched.map_err(ambiguous)?;
    if matched.is_empty() || 2 * matched.len() < left.len().min(right.len()) {
        let shared = matched.len();
        let counts = [left.len(), right.len()];
        return Err(DataError::FewSharedCells { shared, counts, examples: examples() });
    }
    Ok(matched)
}

/// As [`match_cells`]: the position in `rows` of each of `cells`.
pub fn rows_of_cells(cells: &[String], rows: &[String]) -> Result<Vec<Option<usize>>, DataError> {
    let mut found = vec![None; cells.len()];
    match_cells(cells, rows)?.into_iter().for_each(|(cell, row)| found[cell] = Some(row));
    Ok(found)
}

/// Keeps the cells of other samples from matching a list that names no sample.
///
/// Samples share about one barcode in a hundred by chance, so a sample counts as absent if its
/// share of matching barcodes is far below the best sample's.
fn hide_absent_samples(names: &mut [Parts], unlabelled: &[Parts]) {
    if unlabelled.iter().any(|name| !name.sample.is_empty()) {
        return;
    }
    let barcodes: HashSet<&String> = unlabelled.iter().map(|name| &name.barcode).collect();
    let mut counts = HashMap::<String, (f64, f64)>::new();
    for name in names.iter() {
        let (matching, all) = counts.entry(name.sample.clone()).or_default();
        (*matching, *all) = (*matching + f64::from(barcodes.contains(&name.barcode)), *all + 1.0);
    }
    let share = |(matching, all): &(f64, f64)| matching / all;
    let best = counts.values().map(share).fold(0.0, f64::max);
    for name in names.iter_mut().filter(|name| 4.0 * share(&counts[&name.sample]) < best) {
        name.barcode = format!("{} {}", name.sample, name.barcode);
    }
}

/// Fails with the position in `left` of a shared key that is repeated.
fn pairs(left: &[String], right: &[String]) -> Result<Vec<(usize, usize)>, usize> {
    let own = positions(left);
    let other = positions(right);
    let shared = left.iter().enumerate().filter(|(_, key)| other.contains_key(key));
    shared.map(|(cell, key)| own[key].zip(other[key]).ok_or(cell)).collect()
}

/// A part matters if both lists have it and one of them has several values of it.
fn tells_apart(left: &[Parts], right: &[Parts], part: impl Fn(&Parts) -> &String) -> bool {
    let present = |names: &[Parts]| names.iter().any(|name| !part(name).is_empty());
    let varies = |names: &[Parts]| names.iter().any(|name| part(name) != part(&names[0]));
    present(left) && present(right) && (varies(left) || varies(right))
}

/// Whether the name holds a cell barcode.
pub fn has_barcode(name: &str) -> bool {
    barcode(name).is_some()
}

fn barcode(name: &str) -> Option<&str> {
    let bases = name.split(|c| !matches!(c, 'A' | 'C' | 'G' | 'T')).max_by_key(|run| run.len());
    bases.filter(|run| run.len() >= SHORTEST_BARCODE)
}

struct Parts {
    sample: String,
    barcode: String,
    suffix: String,
}

impl Parts {
    fn of(name: &str) -> Self {
        // R turns every separator into a full stop.
        let plain = |text: &str| {
            let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
            words.collect::<Vec<_>>().join(".")
        };
        match barcode(name).and_then(|barcode| Some((barcode, name.rsplit_once(barcode)?))) {
            Some((barcode, (sample, suffix))) => Self {
                sample: plain(sample),
                barcode: barcode.into(),
                suffix: plain(suffix.trim_prefix('x')),
            },
            None => Self { sample: String::new(), barcode: plain(name), suffix: String::new() },
        }
    }
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use super::*;

    /// `A`, `C` and `G` stand for three barcodes.
    fn matched(left: &str, right: &str) -> Result<Vec<(usize, usize)>, DataError> {
        let spelt = |name: &str| {
            ["A", "C", "G"]
                .iter()
                .fold(name.to_string(), |n, base| n.replace(base, &base.repeat(16)))
        };
        let list = |names: &str| names.split(' ').map(spelt).collect::<Vec<_>>();
        match_cells(&list(left), &list(right))
    }

    #[test]
    fn every_tools_spelling_matches_every_other() {
        let spellings = ["?-1", "s1:?x", "s1#?-1", "s1_?-1", "?.1", "?", "possorted_bam:?x"];
        for left in spellings {
            for right in spellings {
                let names = |spelling: &str, bases: &[&str]| {
                    bases.iter().map(|b| spelling.replace('?', b)).collect::<Vec<_>>().join(" ")
                };
                let found = matched(&names(left, &["A", "C", "G"]), &names(right, &["G", "A"]));
                assert_eq!(found, Ok(vec![(0, 1), (2, 0)]), "{left} with {right}");
            }
        }
        assert_eq!(matched("s#b.43 s#t.24", "s.t.24 s.b.43"), Ok(vec![(0, 1), (1, 0)]));
    }

    #[test]
    fn cells_match_only_within_their_sample() {
        assert_eq!(matched("s1#A-1 s2#A-1 s1#C-1", "s2:Ax s1:Ax s2:Cx"), Ok(vec![(0, 1), (1, 0)]));
        assert_eq!(matched("A-1 A-2 C-1", "A.2 C.2"), Ok(vec![(1, 0)]));
        assert_matches!(matched("s1#A-1 s2#A-1", "A-1 C-1"), Err(DataError::AmbiguousCell { .. }));
        assert_matches!(matched("a a b", "b a"), Err(DataError::AmbiguousCell { .. }));
    }

    #[test]
    fn one_sample_finds_itself_in_a_whole_project() {
        let barcode = |number: usize| {
            (0..16).map(|digit| ['A', 'C', 'G', 'T'][number >> (2 * digit) & 3]).collect::<String>()
        };
        let sample: Vec<_> = (0..20).map(|cell| format!("{}-1", barcode(cell))).collect();
        // The other sample shares barcodes 18 and 19, and the project has lost this sample's 19.
        let project = [("ko", 18..60), ("wt", 0..19)]
            .map(|(name, cells)| {
                cells.map(|cell| format!("{name}#{}-1", barcode(cell))).collect::<Vec<_>>()
            })
            .concat();
        assert_eq!(
            match_cells(&sample, &project),
            Ok((0..19).map(|cell| (cell, 42 + cell)).collect())
        );
    }

    #[test]
    fn a_small_overlap_shows_names_from_both() {
        let message = matched("a b c d", "d x y z").unwrap_err().to_string();
        assert!(
            message.contains("share 1 cells")
                && message.contains(r#""a""#)
                && message.contains(r#""x""#)
        );
    }
}
