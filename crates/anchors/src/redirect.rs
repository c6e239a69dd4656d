//! Mends the parts of a flow that spring from nowhere.
//!
//! Splicing-based velocities often run backwards in mature cells, where expression still climbs.
//! That makes a shallow source at the tip of a lineage. Cells that descend from such a source, and
//! not from a real one, are turned to point away from the real ones.

use crate::basins::depths_in_basins;
use crate::distances::distances_from;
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
    let depths = depths_in_basins(layout, times, REAL_DEPTH);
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
    let distances = distances_from(layout, |cell| depths[cell] < ORIGIN_DEPTH);
    let distances = layout.smooth(&layout.each(|cell| distances[cell].unwrap_or(0.0)));

    let velocities = layout.each(|cell| {
        let unit = |vector: Point| vector.try_normalize(0.0).unwrap_or(Point::zeros());
        let outward = layout.trend(&layout.neighbours.within_two_steps(cell), &distances).0;
        let given = flow.velocities[cell];
        unit(unit(given).lerp(&unit(outward), turns[cell])) * given.norm()
    });
    Some((Flow::new(velocities), turns))
}
