//! The neighbours that come just before and just after each cell.

use dynavelo_core::random::Generator;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rand::RngExt;

use crate::flow::Flow;
use crate::islands::Islands;
use crate::layout::{Layout, Point};

const LINKS: usize = 4;
const MOST_HOPS: usize = 400;
/// A link counts towards a cycle only if it is this well aligned with the flow.
const CYCLE_ALIGNMENT: f32 = 0.5;
/// A smaller loop, as a share of its island's spread, is jitter around a resting state.
const SMALLEST_CYCLE: f32 = 0.3;
/// A cell is on a cycle if this share of its neighbours are.
const CYCLING_NEIGHBOURS: f32 = 0.3;

/// Which way to follow the flow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// To a cell's ancestors.
    Back,
    /// To its descendants.
    Forward,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub cell: u32,
    alignment: f32,
    duration: f32,
}

/// For each cell, its links back and forward.
#[derive(Debug)]
pub(crate) struct Links(Vec<[Vec<Link>; 2]>);

impl Links {
    /// `bridges` has further candidates for each cell, or is empty.
    pub fn new(layout: &Layout, flow: &Flow, bridges: &[Vec<usize>]) -> Self {
        Self(layout.each(|cell| {
            let others =
                layout.neighbours.of(cell).chain(bridges.get(cell).into_iter().flatten().copied());
            let others = others.filter(|other| !flow.rests(cell) && !flow.rests(*other));
            let mut others: Vec<_> =
                others.map(|other| (flow.alignment(layout, cell, other), other)).collect();
            [-1.0_f32, 1.0].map(|sign| {
                others.sort_by(|a, b| (sign * b.0).total_cmp(&(sign * a.0)));
                let link = |(alignment, other): &(f32, usize)| Link {
                    cell: *other as u32,
                    alignment: sign * alignment,
                    duration: sign * flow.duration(layout, cell, *other),
                };
                others.iter().take(LINKS).map(link).filter(|link| link.duration > 0.0).collect()
            })
        }))
    }

    pub fn of(&self, cell: usize, direction: Direction) -> &[Link] {
        &self.0[cell][direction as usize]
    }

    /// Where a random walk is after `duration`, or where it ends before that.
    pub fn walk(
        &self,
        layout: &Layout,
        (mut cell, direction): (usize, Direction),
        mut duration: f32,
        random: &mut Generator,
    ) -> Point {
        for _ in 0..MOST_HOPS {
            let links = self.of(cell, direction);
            if links.is_empty() {
                break;
            }
            let link = links[random.random_range(0..links.len())];
            if link.duration >= duration {
                return layout.points[cell]
                    .lerp(&layout.points[link.cell as usize], duration / link.duration);
            }
            (cell, duration) = (link.cell as usize, duration - link.duration);
        }
        layout.points[cell]
    }

    /// Whether the flow leads from each cell back to it, round a wide loop.
    pub fn on_cycles(&self, layout: &Layout, islands: &Islands) -> Vec<bool> {
        let firm = |cell: usize, direction| {
            self.of(cell, direction)
                .iter()
                .filter(|link| link.alignment > CYCLE_ALIGNMENT)
                .map(|link| link.cell)
        };
        let edges = (0..layout.cells()).flat_map(|cell| {
            let before = firm(cell, Direction::Back).map(move |other| (other, cell as u32));
            before.chain(firm(cell, Direction::Forward).map(move |other| (cell as u32, other)))
        });
        let spreads: Vec<f32> = islands.members.iter().map(|cells| layout.spread(cells)).collect();
        let mut looped = vec![0.0; layout.cells()];
        for nodes in kosaraju_scc(&DiGraph::<(), ()>::from_edges(edges)) {
            let cells: Vec<usize> = nodes.iter().map(|node| node.index()).collect();
            if cells.len() > 2 * LINKS
                && layout.spread(&cells) > SMALLEST_CYCLE * spreads[islands.of[cells[0]]]
            {
                cells.iter().for_each(|cell| looped[*cell] = 1.0);
            }
        }
        layout.smooth(&looped).into_iter().map(|share| share > CYCLING_NEIGHBOURS).collect()
    }
}
