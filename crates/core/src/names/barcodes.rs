//! A cell's name, as its library and its barcode.
//!
//! One cell is `ACGT-1` to Cell Ranger, `s1:ACGTx` to velocyto, `s1#ACGT-1` to ArchR, `s1_ACGT-1`
//! or `ACGT-1_2` to Seurat, and `ACGT.1` in R's column names.

use std::ops::Range;

const SHORTEST_BARCODE: usize = 8;
/// Shorter runs of bases beside a barcode are words, such as `ATAC`.
const SHORTEST_PART: usize = 6;
/// What aligners add to the name of a plate cell's file, from the last to the first.
const FILE_ENDINGS: [&str; 7] =
    [".bam", ".out", ".sortedByCoord", ".sorted", "_sorted", "Aligned", "."];

/// What stands before and after the barcodes of one library.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Library<'a> {
    prefix: &'a str,
    suffix: &'a str,
}

/// How far the names of two libraries agree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    Nothing,
    Suffix,
    Prefix,
    Whole,
}

/// One way to take names apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reading {
    /// The barcode is a run of bases, or several in a row.
    Barcode,
    /// It is the longest run alone, as where a sample's index stands beside it.
    LongestRun,
    /// The name as it is.
    Exact,
    /// Any separator is as good as another, since R turns them all into full stops.
    Unpunctuated,
    /// A well of a plate, after a sample and a colon or `#`, and perhaps as a file's name.
    Well,
}

/// Whether the name holds a cell barcode.
pub fn has_barcode(name: &str) -> bool {
    longest_run(name).is_some()
}

impl Reading {
    /// The library, and what tells the cell from others in it.
    pub fn split(self, name: &str) -> (Library<'_>, String) {
        let place = match self {
            Self::Exact => return (Library::default(), name.into()),
            Self::Unpunctuated => None,
            Self::Barcode => longest_run(name).map(|run| with_other_parts(name, run)),
            Self::LongestRun => longest_run(name),
            Self::Well => Some(well(name)),
        };
        let place = place.unwrap_or(0..name.len());
        let library = Library { prefix: &name[..place.start], suffix: &name[place.end..] };
        let key = match self {
            Self::Barcode if has_barcode(name) => name[place].replace(|c| !is_base(c), ""),
            _ => unpunctuated(&name[place]),
        };
        (library, key)
    }
}

impl Library<'_> {
    /// With `…` in place of the barcode.
    pub fn pattern(&self) -> String {
        format!("{}…{}", self.prefix, self.suffix)
    }

    /// Whether the name says which sample it is.
    pub fn is_named(&self) -> bool {
        !self.prefix.is_empty()
    }

    pub fn likeness(&self, other: &Self) -> Likeness {
        let suffix = |library: &Self| unpunctuated(library.suffix.trim_prefix('x'));
        let same_prefix = unpunctuated(self.prefix) == unpunctuated(other.prefix);
        let same_suffix = suffix(self) == suffix(other);
        if same_prefix && same_suffix {
            Likeness::Whole
        } else if same_prefix && self.is_named() {
            Likeness::Prefix
        } else if same_suffix && !(self.is_named() && other.is_named()) && !suffix(self).is_empty()
        {
            Likeness::Suffix
        } else {
            Likeness::Nothing
        }
    }
}

fn is_base(letter: char) -> bool {
    matches!(letter, 'A' | 'C' | 'G' | 'T')
}

fn runs(name: &str) -> impl Iterator<Item = Range<usize>> {
    name.split(|letter| !is_base(letter)).filter_map(|run| name.substr_range(run)).map(Into::into)
}

fn longest_run(name: &str) -> Option<Range<usize>> {
    runs(name).max_by_key(Range::len).filter(|run| run.len() >= SHORTEST_BARCODE)
}

/// `run`, and the runs that single separators join to it.
fn with_other_parts(name: &str, run: Range<usize>) -> Range<usize> {
    let parts: Vec<_> = runs(name).filter(|part| part.len() >= SHORTEST_PART).collect();
    let are_joined = |first: &Range<usize>, second: &Range<usize>| {
        first.end + 1 == second.start && !name.as_bytes()[first.end].is_ascii_digit()
    };
    let chain = parts.chunk_by(are_joined).find(|chain| chain.contains(&run));
    chain.map_or(run, |chain| chain[0].start..chain[chain.len() - 1].end)
}

fn well(name: &str) -> Range<usize> {
    let start = name.rfind([':', '#']).map_or(0, |mark| mark + 1);
    let mut rest = &name[start..];
    if rest.ends_with(".bam") {
        for ending in FILE_ENDINGS {
            rest = rest.trim_suffix(ending);
        }
    }
    start..start + rest.len()
}

/// As R would have it, but without the `X` that R puts before a digit.
pub(super) fn unpunctuated(text: &str) -> String {
    let after_x = text.strip_prefix('X').filter(|rest| rest.starts_with(char::is_numeric));
    let words = after_x.unwrap_or(text).split(|letter: char| !letter.is_alphanumeric());
    Vec::from_iter(words.filter(|word| !word.is_empty())).join(".")
}
