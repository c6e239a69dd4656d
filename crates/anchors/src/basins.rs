//! The low points of time: the places that a flow springs from.

use petgraph::unionfind::UnionFind;

use crate::layout::Layout;

/// A source or an end is counted if it lies this share of the whole time from the next.
const COUNTED_DEPTH: f32 = 0.1;

/// Each cell's basin, by its earliest cell. `times` are shares of the whole time.
///
/// Cells join the basin of their earlier neighbours in order of time, as water would flood them.
/// Two basins stay apart if both are at least `depth` deep where they meet.
fn basins(layout: &Layout, times: &[f32], depth: f32) -> Vec<usize> {
    let others = layout.neighbours.either_way();
    let mut by_time: Vec<usize> = (0..times.len()).collect();
    by_time.sort_by(|a, b| times[*a].total_cmp(&times[*b]));
    let mut sets = UnionFind::new(times.len());
    let mut earliest: Vec<usize> = (0..times.len()).collect();
    let mut flooded = vec![false; times.len()];
    for cell in by_time {
        for other in others[cell].iter().filter(|other| flooded[**other]) {
            let mut floors = [cell, *other].map(|member| earliest[sets.find_mut(member)]);
            floors.sort_by(|a, b| times[*a].total_cmp(&times[*b]));
            let [deeper, shallower] = floors;
            if times[cell] - times[shallower] < depth {
                sets.union(cell, *other);
                earliest[sets.find_mut(cell)] = deeper;
            }
        }
        flooded[cell] = true;
    }
    (0..times.len()).map(|cell| earliest[sets.find(cell)]).collect()
}

/// The time since each cell's source, of those that are at least `depth` deep.
pub(crate) fn depths_in_basins(layout: &Layout, times: &[f32], depth: f32) -> Vec<f32> {
    // The very earliest cells are outliers, so the first source counts from time zero.
    let since = |(source, time): (usize, &f32)| time - times[source].max(0.0);
    basins(layout, times, depth).into_iter().zip(times).map(since).collect()
}

/// The number of sources that these cells have.
pub(crate) fn count_basins(layout: &Layout, times: &[f32], cells: &[usize]) -> usize {
    let sources = basins(layout, times, COUNTED_DEPTH);
    dynavelo_core::stats::distinct(cells.iter().map(|cell| sources[*cell])).len()
}
