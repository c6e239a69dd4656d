use dynavelo_core::Csr;
use ndarray::ArrayView2;
use rayon::prelude::*;

use crate::search::{MOST_FOR_EXACT, Nearest, nearest};

/// Identical cells get this distance, because a sparse matrix would lose a zero.
const SMALLEST_DISTANCE: f32 = 1e-6;

/// Each cell's nearest other cells.
#[derive(Clone, Debug, PartialEq)]
pub struct Neighbours(Vec<Nearest>);

impl Neighbours {
    /// The `count` nearest rows of each row, or all others if there are fewer. scanpy's
    /// `n_neighbors` is one more, as it counts the cell itself.
    ///
    /// The search is exact for up to 20,000 rows. The values must be finite.
    pub fn search(points: ArrayView2<f32>, count: usize) -> Self {
        let count = count.min(points.nrows().saturating_sub(1));
        if count == 0 || points.ncols() == 0 {
            return Self(vec![Vec::new(); points.nrows()]);
        }
        let mut found = nearest(points, count, points.nrows() <= MOST_FOR_EXACT);
        found
            .iter_mut()
            .flatten()
            .for_each(|(square, _)| *square = square.sqrt().max(SMALLEST_DISTANCE));
        Self(found)
    }

    /// From scanpy's `obsp["distances"]`, cut to the shortest row as scVelo does.
    ///
    /// `None` if the rows differ so much that cells must have been removed since.
    pub fn from_distances(distances: &Csr) -> Option<Self> {
        let row = |cell| {
            let others = distances
                .row(cell)
                .filter(|(other, distance)| *other != cell && distance.is_finite());
            let mut row: Nearest = others
                .map(|(other, distance)| (distance.max(SMALLEST_DISTANCE), other as u32))
                .collect();
            row.sort_by(|a, b| a.0.total_cmp(&b.0));
            row
        };
        let mut rows: Vec<_> = (0..distances.shape()[0]).map(row).collect();
        let fewest = rows.iter().map(Vec::len).min()?;
        let most = rows.iter().map(Vec::len).max()?;
        rows.iter_mut().for_each(|row| row.truncate(fewest));
        (2 * fewest > most && distances.shape()[1] == rows.len()).then_some(Self(rows))
    }

    /// Only the nearest `count` of each cell.
    pub fn nearest(&self, count: usize) -> Self {
        Self(self.0.iter().map(|row| row[..row.len().min(count)].to_vec()).collect())
    }

    /// The number of cells.
    pub fn cells(&self) -> usize {
        self.0.len()
    }

    /// A cell's neighbours, nearest first.
    pub fn of(&self, cell: usize) -> impl ExactSizeIterator<Item = usize> + Clone + '_ {
        self.0[cell].iter().map(|(_, other)| *other as usize)
    }

    /// A cell's neighbours and theirs, in ascending order, without the cell itself.
    pub fn within_two_steps(&self, cell: usize) -> Vec<usize> {
        let mut others: Vec<usize> = self
            .of(cell)
            .flat_map(|near| self.of(near).chain([near]))
            .filter(|other| *other != cell)
            .collect();
        others.sort_unstable();
        others.dedup();
        others
    }

    /// For each cell, its neighbours and the cells that have it as one, in ascending order.
    pub fn either_way(&self) -> Vec<Vec<usize>> {
        let mut others: Vec<Vec<usize>> =
            (0..self.cells()).map(|cell| self.of(cell).collect()).collect();
        for cell in 0..self.cells() {
            for other in self.of(cell) {
                others[other].push(cell);
            }
        }
        others.par_iter_mut().for_each(|others| {
            others.sort_unstable();
            others.dedup();
        });
        others
    }

    /// The distances as a matrix.
    pub fn distances(&self) -> Csr {
        Csr::from_rows(
            self.cells(),
            self.0
                .iter()
                .map(|row| row.iter().map(|(distance, other)| (*other as usize, *distance))),
        )
    }

    /// UMAP's symmetric weights (McInnes, Healy and Melville 2018): scanpy's `connectivities`.
    pub fn connectivities(&self) -> Csr {
        let rows: Vec<_> = self.0.par_iter().map(memberships).collect();
        let directed = Csr::from_rows(self.cells(), rows);
        let reversed = directed.transposed();
        let union = |cell| {
            let mut both: Vec<_> = directed.row(cell).chain(reversed.row(cell)).collect();
            both.sort_by_key(|(other, _)| *other);
            let either = |same: &[(usize, f32)]| {
                (same[0].0, same.iter().fold(0.0, |a, (_, b)| a + b - a * b))
            };
            both.chunk_by(|a, b| a.0 == b.0).map(either).collect::<Vec<_>>()
        };
        Csr::from_rows(self.cells(), (0..self.cells()).map(union))
    }

    /// All cells, in an order in which consecutive ones tend to share neighbours.
    pub(crate) fn local_order(&self) -> Vec<usize> {
        let mut order = Vec::new();
        let mut seen = vec![false; self.cells()];
        let mut stack = Vec::new();
        for start in 0..self.cells() {
            stack.push(start);
            while let Some(cell) = stack.pop() {
                for other in self.of(cell).chain([cell]) {
                    if !std::mem::replace(&mut seen[other], true) {
                        order.push(other);
                        stack.push(other);
                    }
                }
            }
        }
        order
    }
}

/// Weights that fall off from the nearest neighbour, and sum to log2 of the neighbourhood's size.
fn memberships(row: &Nearest) -> Vec<(usize, f32)> {
    let distances = || row.iter().map(|(distance, _)| f64::from(*distance));
    let nearest =
        distances().find(|distance| *distance > f64::from(SMALLEST_DISTANCE)).unwrap_or(0.0);
    let weight = |distance: f64, width: f64| (-(distance - nearest).max(0.0) / width).exp();
    let size = row.len() as f64 + 1.0;
    let mut low = 0.0_f64;
    let mut high = f64::INFINITY;
    let mut width = 1.0;
    for _ in 0..64 {
        let excess = distances().map(|distance| weight(distance, width)).sum::<f64>() - size.log2();
        if excess.abs() < 1e-5 {
            break;
        }
        *(if excess > 0.0 { &mut high } else { &mut low }) = width;
        width = if high.is_finite() { low.midpoint(high) } else { 2.0 * width };
    }
    let width = width.max(1e-3 * distances().sum::<f64>() / size);
    row.iter()
        .map(|(distance, other)| {
            (*other as usize, (weight(f64::from(*distance), width) as f32).max(1e-20))
        })
        .collect()
}
