//! Pairing the libraries of two lists of cells by the barcodes that they share.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::barcodes::{Library, Likeness, Reading};

/// Unrelated libraries share about one barcode in a hundred. Fewer than this many prove nothing.
const FEWEST_SHARED: usize = 10;
/// Where a barcode recurs in more libraries than this on average, it is only part of a name.
const MOST_MEETINGS_PER_CELL: usize = 50;

/// The cells that two lists share, and the libraries that they come from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Matches {
    /// Positions in both lists, in the order of the left one.
    pub cells: Vec<(usize, usize)>,
    pub paired: Vec<PairedLibrary>,
    /// The patterns of the libraries that found no partner, on either side.
    pub unpaired: Vec<String>,
}

/// The patterns of one library's names on both sides, and how many cells they share.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct PairedLibrary {
    pub left: String,
    pub right: String,
    pub cells: usize,
}

/// A list of cells, taken apart.
struct Side<'a> {
    libraries: Vec<Library<'a>>,
    sizes: Vec<usize>,
    library_of: Vec<usize>,
    cells_with: HashMap<String, Vec<usize>>,
}

/// A library on the left and one on the right.
type Pair = (usize, usize);
/// For each pair of libraries, the cells that have the same barcode.
type Meetings = BTreeMap<Pair, Vec<(usize, usize)>>;

impl<'a> Side<'a> {
    fn new(names: &'a [String], reading: Reading) -> Self {
        let mut side = Self {
            libraries: Vec::new(),
            sizes: Vec::new(),
            library_of: Vec::new(),
            cells_with: HashMap::new(),
        };
        let mut numbers = HashMap::new();
        for (cell, name) in names.iter().enumerate() {
            let (library, barcode) = reading.split(name);
            let number = *numbers.entry(library).or_insert(side.libraries.len());
            if number == side.libraries.len() {
                side.libraries.push(library);
                side.sizes.push(0);
            }
            side.sizes[number] += 1;
            side.library_of.push(number);
            side.cells_with.entry(barcode).or_default().push(cell);
        }
        side
    }

    fn patterns_besides(&self, paired: BTreeSet<usize>) -> impl Iterator<Item = String> {
        let others = (0..self.libraries.len()).filter(move |library| !paired.contains(library));
        others.map(|library| self.libraries[library].pattern())
    }
}

/// Fails with the position in `left` of a cell that could be any of several.
pub(super) fn match_libraries(
    left: &[String],
    right: &[String],
    reading: Reading,
) -> Result<Matches, usize> {
    let left = Side::new(left, reading);
    let right = Side::new(right, reading);
    let likeness = |(own, other): Pair| left.libraries[own].likeness(&right.libraries[other]);
    let mut meetings = meetings(&left, &right)?;
    keep_those_above_chance(&mut meetings, &left, &right);
    if reading == Reading::Well {
        // Every plate has the same wells, so sharing them says nothing.
        let both_named = |(own, other): Pair| {
            left.libraries[own].is_named() && right.libraries[other].is_named()
        };
        meetings.retain(|pair, _| !both_named(*pair) || likeness(*pair) > Likeness::Suffix);
    }

    // Where libraries claim the same cell, their names decide.
    let rivals = rivals(&meetings);
    if let Some((&(cell, _), _)) = rivals.first_key_value() {
        let disputed: BTreeSet<Pair> = rivals.into_values().collect();
        let mut best = [HashMap::new(), HashMap::new()];
        for pair in &disputed {
            for (best, library) in best.iter_mut().zip([pair.0, pair.1]) {
                let best = best.entry(library).or_insert(Likeness::Nothing);
                *best = likeness(*pair).max(*best);
            }
        }
        let wins = |pair: &Pair| {
            likeness(*pair) > Likeness::Nothing
                && likeness(*pair) >= best[0][&pair.0].max(best[1][&pair.1])
        };
        if !disputed.iter().any(wins) {
            return Err(cell);
        }
        meetings.retain(|pair, _| !disputed.contains(pair) || wins(pair));
        if let Some((&(cell, _), _)) = self::rivals(&meetings).first_key_value() {
            return Err(cell);
        }
    }

    let mut matches = Matches::default();
    for ((own, other), cells) in &meetings {
        matches.paired.push(PairedLibrary {
            left: left.libraries[*own].pattern(),
            right: right.libraries[*other].pattern(),
            cells: cells.len(),
        });
        matches.cells.extend(cells);
    }
    matches.cells.sort_unstable();
    matches.unpaired.extend(left.patterns_besides(meetings.keys().map(|pair| pair.0).collect()));
    matches.unpaired.extend(right.patterns_besides(meetings.keys().map(|pair| pair.1).collect()));
    Ok(matches)
}

fn meetings(left: &Side, right: &Side) -> Result<Meetings, usize> {
    let shared = left.cells_with.iter();
    let shared = shared.filter_map(|(barcode, own)| Some((own, right.cells_with.get(barcode)?)));
    let count: usize = shared.clone().map(|(own, other)| own.len() * other.len()).sum();
    if count > MOST_MEETINGS_PER_CELL * (left.library_of.len() + right.library_of.len()) {
        return Err(shared.map(|(own, _)| own[0]).min().unwrap_or(0));
    }
    let mut meetings = Meetings::new();
    for (own, others) in shared {
        for cell in own {
            for other in others {
                let pair = (left.library_of[*cell], right.library_of[*other]);
                meetings.entry(pair).or_default().push((*cell, *other));
            }
        }
    }
    Ok(meetings)
}

/// A pair stays if it shares most of the smaller library, or nearly as much as the best pair does.
fn keep_those_above_chance(meetings: &mut Meetings, left: &Side, right: &Side) {
    let share = |(own, other): Pair, shared: usize| {
        shared as f64 / left.sizes[own].min(right.sizes[other]) as f64
    };
    let is_lone = left.libraries.len() == 1 && right.libraries.len() == 1;
    let best = meetings.iter().map(|(pair, cells)| share(*pair, cells.len())).fold(0.0, f64::max);
    meetings.retain(|pair, cells| {
        let own = share(*pair, cells.len());
        is_lone || own > 0.5 || (cells.len() >= FEWEST_SHARED && 4.0 * own >= best)
    });
}

/// The meetings in which either cell meets another one too, with their libraries.
fn rivals(meetings: &Meetings) -> BTreeMap<(usize, usize), Pair> {
    let mut left_claims = HashMap::<usize, usize>::new();
    let mut right_claims = HashMap::<usize, usize>::new();
    for (own, other) in meetings.values().flatten() {
        *left_claims.entry(*own).or_default() += 1;
        *right_claims.entry(*other).or_default() += 1;
    }
    let mut rivals = BTreeMap::new();
    for (pair, cells) in meetings {
        let disputed =
            cells.iter().filter(|(own, other)| left_claims[own] > 1 || right_claims[other] > 1);
        rivals.extend(disputed.map(|cells| (*cells, *pair)));
    }
    rivals
}
