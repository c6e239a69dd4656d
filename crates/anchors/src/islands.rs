//! The parts of a sample that do not touch.

use petgraph::unionfind::UnionFind;

use crate::layout::Layout;

const SMALLEST_ISLAND: usize = 10;

/// Sets of cells that mutual neighbours join, numbered from the largest.
#[derive(Debug)]
pub(crate) struct Islands {
    pub of: Vec<usize>,
    pub members: Vec<Vec<usize>>,
}

impl Islands {
    pub fn new(layout: &Layout) -> Self {
        let near = &layout.neighbours;
        let cells = 0..layout.cells();
        let mut sets = UnionFind::new(layout.cells());
        let mutual = layout.each(|cell| {
            near.of(cell)
                .filter(|other| *other < cell && near.of(*other).any(|back| back == cell))
                .collect::<Vec<_>>()
        });
        cells
            .clone()
            .for_each(|cell| mutual[cell].iter().for_each(|other| _ = sets.union(cell, *other)));
        let grouped = |sets: &UnionFind<usize>| {
            let mut members = vec![Vec::new(); layout.cells()];
            cells.clone().for_each(|cell| members[sets.find(cell)].push(cell));
            members.retain(|cells| !cells.is_empty());
            members.sort_by_key(|cells| std::cmp::Reverse(cells.len()));
            members
        };
        // Strays join the nearest cell outside their own set.
        for strays in grouped(&sets).iter().filter(|cells| cells.len() < SMALLEST_ISLAND) {
            let mut others = strays.iter().flat_map(|cell| near.of(*cell));
            if let Some(other) = others.find(|other| !sets.equiv(strays[0], *other)) {
                sets.union(strays[0], other);
            }
        }
        // A set with neighbours enough of its own looks outside only if it touches another.
        for cells in grouped(&sets) {
            let enough = near.of(cells[0]).len();
            let others = cells.iter().flat_map(|cell| near.of(*cell));
            let mut touched: Vec<usize> = others.map(|other| sets.find(other)).collect();
            touched.sort_unstable();
            for links in touched.chunk_by(|a, b| a == b) {
                if cells.len() > enough && 2 * links.len() >= enough {
                    sets.union(cells[0], links[0]);
                }
            }
        }
        let members = grouped(&sets);
        let mut of = vec![0; layout.cells()];
        for (island, cells) in members.iter().enumerate() {
            cells.iter().for_each(|cell| of[*cell] = island);
        }
        Self { of, members }
    }
}
