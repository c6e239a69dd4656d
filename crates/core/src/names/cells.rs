//! The cells that two lists share.

use super::Examples;
use super::barcodes::{Reading, has_barcode};
use super::libraries::{Matches, match_libraries};
use crate::DataError;

const MOST_LIBRARIES_SHOWN: usize = 12;

/// Cells that are matched by name, never by position.
///
/// Libraries are paired by the barcodes that they share, whatever stands before and after those.
///
/// ```
/// use dynavelo_core::names::Pairing;
///
/// let rna = ["AAACCCAAGG-1", "AAACGCTTCA-2"].map(String::from);
/// let pairing = Pairing::new(&rna, &["ko:AAACGCTTCAx".into()])?;
/// assert_eq!(pairing.cells(), [(1, 0)]);
/// assert_eq!(pairing.describe().unwrap(), "By their barcodes, …-2 is ko:…x (1 cells); no partner is found for …-1.");
/// # Ok::<(), dynavelo_core::DataError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pairing {
    matches: Matches,
    left_cells: usize,
}

impl Pairing {
    /// It is an error if a match is ambiguous, or if fewer than half of the shorter list match.
    pub fn new(left: &[String], right: &[String]) -> Result<Self, DataError> {
        if left == right {
            let cells = (0..left.len()).map(|cell| (cell, cell)).collect();
            let matches = Matches { cells, ..Default::default() };
            return Ok(Self { matches, left_cells: left.len() });
        }
        check_numbering(left, right)?;
        Self::by_barcodes(left, right)
    }

    fn by_barcodes(left: &[String], right: &[String]) -> Result<Self, DataError> {
        let pairing = |matches| Self { matches, left_cells: left.len() };
        let examples = [Examples::of(left), Examples::of(right)];
        let counts = [left.len(), right.len()];
        // Two libraries can have the same names for other cells, so barcodes go before whole names.
        let readings: &[Reading] = match left.iter().any(|name| has_barcode(name)) {
            true => &[
                Reading::Barcode,
                Reading::LongestRun,
                Reading::Exact,
                Reading::Unpunctuated,
                Reading::Well,
            ],
            false => &[Reading::Unpunctuated, Reading::Exact, Reading::Well],
        };
        let mut shared = 0;
        let mut ambiguous = None;
        for reading in readings {
            match match_libraries(left, right, *reading) {
                Ok(matches) if 2 * matches.cells.len() >= left.len().min(right.len()).max(1) => {
                    return Ok(pairing(matches));
                }
                Ok(matches) => shared = shared.max(matches.cells.len()),
                Err(cell) => ambiguous = ambiguous.or(Some(cell)),
            }
        }
        Err(match ambiguous {
            Some(cell) => DataError::AmbiguousCell { name: left[cell].clone(), examples },
            None => DataError::FewSharedCells { shared, counts, examples },
        })
    }

    /// For these ascending `rows` of `left` alone, since its empty droplets have the barcodes of every library.
    pub fn of_rows(left: &[String], rows: &[usize], right: &[String]) -> Result<Self, DataError> {
        if left == right {
            return Self::new(left, right);
        }
        check_numbering(left, right)?;
        let names: Vec<String> = rows.iter().map(|row| left[*row].clone()).collect();
        let mut matches = Self::by_barcodes(&names, right)?.matches;
        for (cell, _) in &mut matches.cells {
            *cell = rows[*cell];
        }
        Ok(Self { matches, left_cells: left.len() })
    }

    /// For a right list that was these `rows` of a longer one, with the positions in that.
    pub fn within(mut self, rows: &[usize]) -> Self {
        for (_, row) in &mut self.matches.cells {
            *row = rows[*row];
        }
        self
    }

    /// The positions in both lists, in the order of the left one.
    pub fn cells(&self) -> &[(usize, usize)] {
        &self.matches.cells
    }

    /// For each cell of the left list, its position in the right one.
    pub fn rows(&self) -> Vec<Option<usize>> {
        let mut rows = vec![None; self.left_cells];
        for (cell, row) in self.cells() {
            rows[*cell] = Some(*row);
        }
        rows
    }

    /// Which libraries were paired, in a sentence, unless all have the same names on both sides.
    pub fn describe(&self) -> Option<String> {
        let Matches { paired, unpaired, .. } = &self.matches;
        if unpaired.is_empty() && paired.iter().all(|library| library.left == library.right) {
            return None;
        }
        let pairs = paired.iter().map(|library| {
            format!("{} is {} ({} cells)", library.left, library.right, library.cells)
        });
        let mut sentence = format!("By their barcodes, {}", first_few(pairs.collect()));
        if !unpaired.is_empty() {
            sentence += &format!("; no partner is found for {}", first_few(unpaired.clone()));
        }
        Some(sentence + ".")
    }
}

/// As [`Pairing::cells`].
pub fn match_cells(left: &[String], right: &[String]) -> Result<Vec<(usize, usize)>, DataError> {
    Ok(Pairing::new(left, right)?.matches.cells)
}

/// As [`Pairing::rows`].
pub fn rows_of_cells(cells: &[String], rows: &[String]) -> Result<Vec<Option<usize>>, DataError> {
    Ok(Pairing::new(cells, rows)?.rows())
}

/// The names as numbers, if all are, with or without the `X` that R puts before them.
pub fn as_numbers(names: &[String]) -> Option<Vec<usize>> {
    names.iter().map(|name| name.trim_prefix('X').parse().ok()).collect()
}

/// Whether these are the numbers that pandas or R give to rows without names.
pub fn counts_rows(names: &[String]) -> bool {
    as_numbers(names).is_some_and(|numbers| {
        numbers.first().is_some_and(|first| *first <= 1)
            && numbers.array_windows().all(|[number, next]| number + 1 == *next)
    })
}

/// Row numbers can name cells only for a list that was cut from those very rows.
fn check_numbering(left: &[String], right: &[String]) -> Result<(), DataError> {
    let Some((own, other)) = as_numbers(left).zip(as_numbers(right)) else { return Ok(()) };
    let covers = |rows: &[usize], names: &[usize]| {
        names.iter().all(|name| (rows[0]..rows[0] + rows.len()).contains(name))
    };
    let is_sound = match (counts_rows(left), counts_rows(right)) {
        (true, true) => own == other,
        (true, false) => covers(&own, &other),
        (false, true) => covers(&other, &own),
        (false, false) => true,
    };
    let counts = [left.len(), right.len()];
    let examples = [Examples::of(left), Examples::of(right)];
    if is_sound { Ok(()) } else { Err(DataError::RowNumbers { counts, examples }) }
}

fn first_few(mut items: Vec<String>) -> String {
    if items.len() > MOST_LIBRARIES_SHOWN {
        let others = items.split_off(MOST_LIBRARIES_SHOWN).len();
        items.push(format!("and {others} more"));
    }
    items.join(", ")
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

    fn barcode(number: usize) -> String {
        (0..16).map(|digit| ['A', 'C', 'G', 'T'][number >> (2 * digit) & 3]).collect()
    }

    fn library(spelling: &str, cells: std::ops::Range<usize>) -> Vec<String> {
        cells.map(|cell| spelling.replace('?', &barcode(cell))).collect()
    }

    #[test]
    fn one_sample_finds_itself_in_a_whole_project() {
        let projects = [["ko#?-1", "wt#?-1"], ["?-1", "?-2"], ["?-1_1", "?-1_2"], ["a:?x", "b:?x"]];
        for [other, own] in projects {
            // The other sample shares barcodes 18 and 19, and the project has lost this sample's 19.
            let project = [library(other, 18..60), library(own, 0..19)].concat();
            let expected = (0..19).map(|cell| (cell, 42 + cell)).collect();
            assert_eq!(match_cells(&library("?-1", 0..20), &project), Ok(expected), "{own}");
        }
    }

    #[test]
    fn barcodes_pair_libraries_whose_numbers_are_swapped() {
        let left = [library("?-1", 0..30), library("?-2", 28..60)].concat();
        let right = [library("?-1", 28..60), library("?-2", 0..30)].concat();
        let rows = rows_of_cells(&left, &right).unwrap();
        assert_eq!(rows, crate::present((32..62).chain(0..32)));
    }

    #[test]
    fn one_lane_may_be_several_samples_on_the_other_side() {
        let hashed = [library("wt_?-1", 0..10), library("ko_?-1", 10..20)].concat();
        assert_eq!(match_cells(&hashed, &library("lane:?x", 0..20)).unwrap().len(), 20);
    }

    #[test]
    fn a_barcode_may_have_several_parts() {
        for right in ["run:C_Ax run:A_Cx", "CA AC", "s_C.A-1 s_A.C-1"] {
            assert_eq!(matched("A_C C_A", right), Ok(vec![(0, 1), (1, 0)]), "{right}");
        }
        let indexed = library("ACGTACGT_?-1", 0..20);
        assert_eq!(match_cells(&indexed, &library("?", 0..20)).unwrap().len(), 20);
    }

    #[test]
    fn wells_match_their_files_but_not_another_plate() {
        let files = ["run:p0_b2.bam", "run:p0_b1Aligned.out.bam"].map(String::from);
        let wells = ["p0_b1", "p0_b2"].map(String::from);
        assert_eq!(match_cells(&wells, &files), Ok(vec![(0, 1), (1, 0)]));
        assert_eq!(matched("p1_A p2_A", "r:p2_A.bam r:p1_A.bam"), Ok(vec![(0, 1), (1, 0)]));
        assert_matches!(
            matched("p1:b1 p1:b2", "p2:b1 p2:b2"),
            Err(DataError::FewSharedCells { .. })
        );
    }

    #[test]
    fn row_numbers_are_not_names() {
        for (left, right) in
            [("0 1 2", "1 2 3"), ("0 1 2", "X1 X2 X3"), ("0 1 3", "0 1 2"), ("0 1 2", "1 3")]
        {
            assert_matches!(matched(left, right), Err(DataError::RowNumbers { .. }), "{right}");
        }
        assert_eq!(matched("1 2 3", "X3 X1"), Ok(vec![(0, 1), (2, 0)]));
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
