//! Mends the parts of a flow that spring from nowhere.
//!
//! Splicing-based velocities often run backwards in mature cells, where expression still climbs.
//! That makes a shallow source at the tip of a lineage. Cells that descend from such a source, and
//! not from a real one, are turned to point away from the real ones.

use petgraph::algo::dijkstra;
use petgraph::graph::{NodeIndex, UnGraph};
use petgraph::unionfind::UnionFind;

use crate::flow::Flow;
use crate::layout::{Layout, Point};
use crate::links::{Direction, Links};

/// A source is real if its cells take this share of the whole time to meet those of an earlier one.
const REAL_DEPTH: f32 = 0.2;
/// Distances are counted from the cells within this share of the whole time of a source.
const ORIGIN_DEPTH: f32 = 0.05;
const ROUNDS: usize = 100;

/// The mended flow, and how far each cell was turned, from 0 to 1. `times` are shares of the whole
/// time, and `trusted` cells need no source.
pub(crate) fn redirect(
    layout: &Layout,
    (flow, links): (&Flow, &Links),
    times: &[f32],
    trusted: &[bool],
) -> Option<(Flow, Vec<f32>)> {
    let mut by_time: Vec<usize> = (0..times.len()).collect();
    by_time.sort_by(|a, b| times[*a].total_cmp(&times[*b]));
    let depths = depths_in_real_basins(layout, times, &by_time);
    let mut rooted = vec![0.0; times.len()];
    for _ in 0..ROUNDS {
        let mut change = 0.0_f32;
        for cell in by_time.iter().copied() {
            let before = links.of(cell, Direction::Back);
            let share = match trusted[cell] || depths[cell] < REAL_DEPTH {
                true => 1.0,
                false => {
                    before.iter().map(|link| rooted[link.cell as usize]).sum::<f32>()
                        / before.len().max(1) as f32
                }
            };
            change = change.max(share - std::mem::replace(&mut rooted[cell], share));
        }
        if change < 1e-3 {
            break;
        }
    }
    let turns: Vec<f32> =
        layout.smooth(&rooted).iter().map(|share| (2.0 * (1.0 - share)).min(1.0)).collect();
    if turns.iter().all(|turn| *turn < 0.5) {
        return None;
    }
    let distances = layout.smooth(&distances_from(layout, |cell| depths[cell] < ORIGIN_DEPTH));

    let velocities = layout.each(|cell| {
        let unit = |vector: Point| vector.try_normalize(0.0).unwrap_or(Point::zeros());
        let outward = layout.trend(&layout.neighbours.within_two_steps(cell), &distances).0;
        let given = flow.velocities[cell];
        unit(unit(given).lerp(&unit(outward), turns[cell])) * given.norm()
    });
    Some((Flow::new(velocities), turns))
}

/// For cells that belong to a real source, the time since it; infinite for the others.
///
/// Cells join the basin of their earlier neighbours in order of time, as water would flood them.
fn depths_in_real_basins(layout: &Layout, times: &[f32], by_time: &[usize]) -> Vec<f32> {
    let mut others: Vec<Vec<usize>> = layout.each(|cell| layout.neighbours.of(cell).collect());
    (0..times.len())
        .for_each(|cell| layout.neighbours.of(cell).for_each(|other| others[other].push(cell)));
    let mut basins = UnionFind::new(times.len());
    let mut lowest = times.to_vec();
    let mut flooded = vec![false; times.len()];
    for cell in by_time.iter().copied() {
        for other in others[cell].iter().filter(|other| flooded[**other]) {
            let floors = [cell, *other].map(|member| lowest[basins.find_mut(member)]);
            // Two real sources stay apart.
            if times[cell] - floors[0].max(floors[1]) < REAL_DEPTH {
                basins.union(cell, *other);
                lowest[basins.find_mut(cell)] = floors[0].min(floors[1]);
            }
        }
        flooded[cell] = true;
    }
    // The very earliest cells are outliers, so the first source counts from time zero.
    (0..times.len()).map(|cell| times[cell] - lowest[basins.find(cell)].max(0.0)).collect()
}

/// The length of the shortest way over neighbours from any origin.
fn distances_from(layout: &Layout, is_origin: impl Fn(usize) -> bool) -> Vec<f32> {
    let start = layout.cells() as u32;
    let edges = (0..layout.cells()).flat_map(|cell| {
        let edge = move |other: usize| {
            (cell as u32, other as u32, (layout.points[other] - layout.points[cell]).norm())
        };
        layout.neighbours.of(cell).map(edge).chain(is_origin(cell).then_some((
            start,
            cell as u32,
            0.0,
        )))
    });
    let found =
        dijkstra(&UnGraph::<(), f32>::from_edges(edges), start.into(), None, |edge| *edge.weight());
    (0..start).map(|cell| found.get(&NodeIndex::from(cell)).copied().unwrap_or(0.0)).collect()
}
