use dynavelo_core::simd::add_scaled;
use dynavelo_core::{Csr, Matrix, vectorised};
use ndarray::{Array2, Axis};
use rayon::prelude::*;

use crate::Neighbours;

/// Columns per pass: few enough that all cells' values stay in cache.
const LANES: usize = 64;

/// The plain mean over each cell and its neighbours: scVelo's moments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Smoother(Vec<Vec<u32>>);

impl Smoother {
    /// Over the cells that each cell is connected to.
    pub fn connected(connectivities: &Csr) -> Self {
        Self::with_self(connectivities.shape()[0], |cell| {
            connectivities.row(cell).filter(|(_, weight)| *weight > 0.0).map(|(other, _)| other)
        })
    }

    /// Over each cell's own nearest neighbours.
    pub fn nearest(neighbours: &Neighbours) -> Self {
        Self::with_self(neighbours.cells(), |cell| neighbours.of(cell))
    }

    fn with_self<I: Iterator<Item = usize>>(cells: usize, others: impl Fn(usize) -> I) -> Self {
        let sources = |cell| {
            others(cell)
                .filter(move |other| *other != cell)
                .chain([cell])
                .map(|other| other as u32)
                .collect()
        };
        Self((0..cells).map(sources).collect())
    }

    /// Leaves the cells that were not measured out of every mean. An empty mean is zero.
    pub fn only_from(mut self, measured: &[bool]) -> Self {
        self.0.iter_mut().for_each(|sources| sources.retain(|source| measured[*source as usize]));
        self
    }

    /// The mean of `terms` of `values` around a cell.
    #[inline(always)]
    pub fn mean<T, const N: usize, const W: usize>(
        &self,
        cell: usize,
        values: &[T],
        terms: impl Fn(&T) -> [[f32; W]; N],
    ) -> [[f32; W]; N] {
        let mut sums = [[0.0; W]; N];
        for source in &self.0[cell] {
            let terms = terms(&values[*source as usize]);
            add_scaled(sums.as_flattened_mut(), 1.0, terms.as_flattened());
        }
        let share = 1.0 / self.0[cell].len().max(1) as f32;
        for sum in sums.as_flattened_mut() {
            *sum *= share;
        }
        sums
    }

    /// The smoothed matrix.
    pub fn smooth(&self, matrix: &Matrix) -> Array2<f32> {
        let mut smoothed = Array2::zeros(matrix.shape());
        let blocks: Vec<_> = smoothed.axis_chunks_iter_mut(Axis(1), LANES).enumerate().collect();
        blocks.into_par_iter().for_each(|(block, mut out)| {
            let columns = block * LANES..block * LANES + out.ncols();
            let mut values = vec![[0.0; LANES]; self.0.len()];
            for (cell, lanes) in values.iter_mut().enumerate() {
                match matrix {
                    Matrix::Sparse(rows) => rows
                        .row_within(cell, columns.clone())
                        .for_each(|(column, value)| lanes[column % LANES] = value),
                    Matrix::Dense(rows) => columns
                        .clone()
                        .for_each(|column| lanes[column % LANES] = rows[[cell, column]]),
                }
            }
            vectorised!({
                for (cell, row) in out.rows_mut().into_iter().enumerate() {
                    let [mean] = self.mean(cell, &values, |lanes| [*lanes]);
                    row.into_slice()
                        .expect("part of a row")
                        .copy_from_slice(&mean[..columns.len()]);
                }
            });
        });
        smoothed
    }
}
