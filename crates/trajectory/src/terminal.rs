//! Which cell types are ends, and which of their cells.

use dynavelo_core::Fitted;
use dynavelo_core::stats::{keep_largest, mean, percentile};
use dynavelo_graph::Ways;

use crate::Lineages;
use crate::steps::Steps;

const NEIGHBOURS: usize = 10;
/// The tree grows from this share of the cells, the earliest.
const EARLIEST: f32 = 0.05;
/// As shares of the longest lineage: a branch that counts however its cells are labelled, and one
/// that counts if it is a type of its own.
const LONG_BRANCH: f32 = 0.25;
const SHORT_BRANCH: f32 = 0.02;
/// A type is one of its own if this share of its cells' neighbours belong to it.
const DISTINCT: f32 = 0.5;

/// An exit begins on its cycle, so a type is ruled out only if this share of it lies there.
const ON_CYCLE: f32 = 0.7;
const TIP_CELLS: usize = 30;

/// A terminal type's mature cells.
///
/// They are those farthest from every other type. Its latest cells would not do: where the flow
/// runs on into a larger neighbour, they are the ones most like that.
pub(crate) struct Tip {
    /// A tenth of the type and at least 30, but at most half. The deepest comes first.
    pub cells: Vec<usize>,
    /// Each cell's distance from the other types.
    pub depths: Vec<f32>,
}

impl Tip {
    pub fn new(fitted: &Fitted, group: usize, ways: &Ways, times: &[f32]) -> Self {
        let types = fitted.groups().codes();
        let lengths = ways.from((0..types.len()).filter(|cell| types[*cell] != group)).lengths;
        let depths: Vec<f32> =
            lengths.into_iter().map(|length| length.unwrap_or(f32::INFINITY)).collect();
        let mut cells = fitted.cells_of(&[group]);
        cells.sort_by(|a, b| {
            depths[*b].total_cmp(&depths[*a]).then(times[*b].total_cmp(&times[*a]))
        });
        cells.truncate(TIP_CELLS.max(cells.len() / 10).min(cells.len().div_ceil(2)));
        Self { cells, depths }
    }
}

/// The types at the tips of a tree through the cells, in the order of their names.
///
/// The tree grows by the shortest ways to the type that is farthest from it. So a branch that is
/// cut into many clusters has one tip, and a type on the way to another has none.
pub(crate) fn terminal_types(
    fitted: &Fitted,
    ways: &Ways,
    steps: &Steps,
    lineages: &Lineages,
    times: &[f32],
) -> Vec<usize> {
    let mut moving = fitted.data().cells_by_name();
    moving.retain(|cell| !fitted.resting()[*cell]);
    let members = fitted.groups().members(moving.iter().copied());
    let mut tree = Tree::new(ways, &moving, times);

    let is_candidate = |group: &usize| {
        2 * members[*group].len() > fitted.cells_of(&[*group]).len()
            && Some(*group) != fitted.root()
            && fitted.cycling_share(&[*group]) < ON_CYCLE
    };
    let types = fitted.groups().codes();
    let keep_together = |cells: &[usize]| {
        let is_alike = |cell: usize| {
            let others = steps.neighbours.of(cell).take(NEIGHBOURS);
            others.map(move |other| f32::from(types[other] == types[cell]))
        };
        mean(cells.iter().copied().flat_map(is_alike)) >= DISTINCT
    };
    // Among clusters that are finer than neighbourhoods, some keep together by chance.
    let are_types = keep_together(&moving);
    let distinct: Vec<bool> =
        members.iter().map(|cells| are_types && keep_together(cells)).collect();
    let mut candidates: Vec<usize> = (0..members.len()).filter(is_candidate).collect();
    let on_the_way = lineages.on_the_way();
    let mut found = Vec::new();
    loop {
        let branches = candidates.iter().map(|group| (*group, tree.distance(&members[*group])));
        let counts = |(group, length): &(usize, f32)| {
            *length >= LONG_BRANCH || (*length >= SHORT_BRANCH && distinct[*group])
        };
        let Some((group, length)) = branches.filter(counts).max_by(|a, b| a.1.total_cmp(&b.1))
        else {
            break;
        };
        candidates.retain(|other| *other != group);
        tree.grow_to(&members[group]);
        if lineages.has_forerunner(group) && (length >= LONG_BRANCH || !on_the_way[group]) {
            found.push(group);
        }
    }
    found.sort_unstable();
    found
}

/// Cells on the shortest ways from the earliest ones.
struct Tree<'a> {
    ways: &'a Ways,
    /// The step back from each cell towards the earliest.
    previous: Vec<Option<usize>>,
    is_member: Vec<bool>,
    /// Each cell's distance from the tree.
    distances: Vec<Option<f32>>,
    longest: f32,
}

impl<'a> Tree<'a> {
    fn new(ways: &'a Ways, cells: &[usize], times: &[f32]) -> Self {
        let mut origins = cells.to_vec();
        keep_largest(&mut origins, (EARLIEST * cells.len() as f32).ceil() as usize, |cell| {
            -times[*cell]
        });
        let mut is_member = vec![false; times.len()];
        for origin in &origins {
            is_member[*origin] = true;
        }
        let shortest = ways.from(origins);
        let longest =
            percentile(&mut Vec::from_iter(shortest.lengths.iter().flatten().copied()), 99.0);
        Self { ways, previous: shortest.previous, is_member, distances: shortest.lengths, longest }
    }

    /// The median over these cells, as a share of the longest way. A cell without a way counts as that far.
    fn distance(&self, cells: &[usize]) -> f32 {
        let share =
            |cell: &usize| self.distances[*cell].map_or(1.0, |length| length / self.longest);
        percentile(&mut Vec::from_iter(cells.iter().map(share)), 50.0)
    }

    fn grow_to(&mut self, cells: &[usize]) {
        for cell in cells {
            let mut next = Some(*cell);
            while let Some(cell) = next.filter(|cell| !self.is_member[*cell]) {
                self.is_member[cell] = true;
                next = self.previous[cell];
            }
        }
        let members = (0..self.is_member.len()).filter(|cell| self.is_member[*cell]);
        self.distances = self.ways.from(members).lengths;
    }
}
