//! Offsets between batches, from mutual nearest neighbours (Haghverdi et al. 2018).
//!
//! Batches differ in their mix of cell types, so their means say little. Starting from no offset,
//! each batch is moved only as far as it takes to meet the others.

use dynavelo_core::Groups;
use dynavelo_core::stats::thinned;
use dynavelo_graph::nearest_in;
use ndarray::{Array1, Array2, ArrayView2, Axis};

const MOST_CELLS: usize = 2000;
const NEIGHBOURS: usize = 20;
const ROUNDS: usize = 5;
/// A cell's own correction is the mean over this many paired cells near it.
const LOCAL_CELLS: usize = 40;

/// Moves each batch onto those that are larger. `order` lists all cells.
pub(crate) fn remove_offsets(points: &mut Array2<f32>, batches: &Groups, order: &[usize]) {
    let mut members = batches.members(order.iter().copied());
    members.sort_by_key(|cells| std::cmp::Reverse(cells.len()));
    let mut merged = members[0].clone();
    for cells in &members[1..] {
        let reference = points.select(Axis(0), &thinned(&merged, MOST_CELLS));
        let mut probes = points.select(Axis(0), &thinned(cells, MOST_CELLS));
        let mut moved = points.select(Axis(0), cells);
        for _ in 0..ROUNDS {
            let offset = mean(&gaps(probes.view(), reference.view()).1);
            probes += &offset;
            moved += &offset;
        }
        // What is left differs between cell types: a gene has no offset where it is off.
        let (paired, gaps) = gaps(probes.view(), reference.view());
        let near = nearest_in(moved.view(), probes.select(Axis(0), &paired).view(), LOCAL_CELLS);
        for ((cell, point), near) in cells.iter().zip(moved.rows()).zip(near) {
            points.row_mut(*cell).assign(&(&point + mean(&gaps.select(Axis(0), &near))));
        }
        merged.extend(cells);
    }
}

/// The probes that have mutual neighbours in `reference`, and the way from each to their mean.
fn gaps(probes: ArrayView2<f32>, reference: ArrayView2<f32>) -> (Vec<usize>, Array2<f32>) {
    let back = nearest_in(reference, probes, NEIGHBOURS);
    let mut paired = Vec::new();
    let mut gaps = Array2::zeros((0, probes.ncols()));
    for (probe, mut near) in nearest_in(probes, reference, NEIGHBOURS).into_iter().enumerate() {
        near.retain(|other| back[*other].contains(&probe));
        if !near.is_empty() {
            paired.push(probe);
            let gap = mean(&reference.select(Axis(0), &near)) - probes.row(probe);
            gaps.push_row(gap.view()).expect("of the same width");
        }
    }
    (paired, gaps)
}

fn mean(rows: &Array2<f32>) -> Array1<f32> {
    rows.sum_axis(Axis(0)) / rows.nrows().max(1) as f32
}
