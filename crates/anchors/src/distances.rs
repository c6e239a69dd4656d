//! Distances along the cells, and the guide that a root alone gives.

use dynavelo_core::stats::percentile;
use dynavelo_graph::Ways;

use crate::layout::Layout;

/// Time starts in the root's cells beyond this percentile of distance from all others.
const DEEPEST: f64 = 80.0;

/// The length of the shortest way over neighbours from any origin, if there is one.
pub(crate) fn distances_from(
    layout: &Layout,
    is_origin: impl Fn(usize) -> bool,
) -> Vec<Option<f32>> {
    let length = |from: usize, to: usize| (layout.points[to] - layout.points[from]).norm();
    let origins = (0..layout.cells()).filter(|cell| is_origin(*cell));
    Ways::new(&layout.neighbours, length).from(origins).lengths
}

/// Each cell's distance from the far end of the root, which orders the root's own cells too, plus
/// that from the root's nearest cell, which puts them before a type beside them.
///
/// None if no way leads out of the root.
pub(crate) fn distances_from_root(layout: &Layout, root: &[bool]) -> Option<Vec<Option<f32>>> {
    let depths = distances_from(layout, |cell| !root[cell]);
    let in_root = depths.iter().zip(root).filter_map(|(depth, is_root)| depth.filter(|_| *is_root));
    let mut in_root: Vec<f32> = in_root.collect();
    if in_root.is_empty() {
        return None;
    }
    let deep = percentile(&mut in_root, DEEPEST);
    let is_origin = |cell: usize| root[cell] && depths[cell].is_some_and(|depth| depth >= deep);
    let from_deepest = distances_from(layout, is_origin);
    let from_nearest = distances_from(layout, |cell| root[cell]);
    Some(
        from_deepest
            .into_iter()
            .zip(from_nearest)
            .map(|(deepest, nearest)| Some(deepest? + nearest?))
            .collect(),
    )
}
