//! Where each cell lies, with noise and batch offsets taken out.

use dynavelo_core::{Groups, Matrix, Multiome, vectorised};
use dynavelo_graph::{Neighbours, Smoother, scores_of_rows};
use nalgebra::{SMatrix, SVector};
use ndarray::{Array2, ArrayView2, Axis, concatenate};
use rayon::prelude::*;

use crate::batches::remove_offsets;

pub(crate) const DIMENSIONS: usize = 32;
/// Offsets between batches take up components of their own.
const COMPONENTS_WITH_BATCHES: usize = 50;
const NEIGHBOURS: usize = 29;
const SMOOTHING_ROUNDS: usize = 4;

pub(crate) type Point = SVector<f32, DIMENSIONS>;
pub(crate) type Square = SMatrix<f32, DIMENSIONS, DIMENSIONS>;

#[derive(Debug)]
pub(crate) struct Layout {
    pub neighbours: Neighbours,
    smoother: Smoother,
    /// Joint principal components, averaged over neighbours several times.
    pub points: Vec<Point>,
    pub batches: Groups,
}

impl Layout {
    pub fn new(data: &Multiome, batches: Groups, representation: Option<ArrayView2<f32>>) -> Self {
        let count = if batches.names().len() > 1 { COMPONENTS_WITH_BATCHES } else { DIMENSIONS };
        let parts = data.modalities().iter().map(|modality| {
            with_unit_spread(scores_of_rows(data.cells(), count, |cells| {
                modality.sparse_rows(cells)
            }))
        });
        let parts: Vec<_> = parts.collect();
        let mut joint =
            concatenate(Axis(1), &parts.iter().map(|rows| rows.view()).collect::<Vec<_>>())
                .expect("each has a row per cell");
        remove_offsets(&mut joint, &batches, &data.cells_by_name());
        let columns: Vec<usize> = (0..joint.ncols()).collect();
        let joint = Matrix::from(joint);
        let joint =
            scores_of_rows(data.cells(), DIMENSIONS, |rows| joint.sparse_part(rows, &columns));

        let count = NEIGHBOURS.min(data.cells() / 10).max(4);
        let neighbours = match representation {
            Some(representation) => Neighbours::search(representation, count),
            None => Neighbours::search(joint.view(), count),
        };
        let smoother = Smoother::nearest(&neighbours);
        let mut layout = Self { neighbours, smoother, points: to_points(joint.view()), batches };
        for _ in 0..SMOOTHING_ROUNDS {
            layout.points = layout.smooth_points(&layout.points);
        }
        layout
    }

    pub fn cells(&self) -> usize {
        self.points.len()
    }

    pub fn each<T: Send>(&self, value: impl Fn(usize) -> T + Send + Sync) -> Vec<T> {
        (0..self.cells()).into_par_iter().map(value).collect()
    }

    pub fn smooth_points(&self, values: &[Point]) -> Vec<Point> {
        self.each(|cell| self.smoother.mean(cell, values, |point| point.data.0)[0].into())
    }

    pub fn smooth(&self, values: &[f32]) -> Vec<f32> {
        self.each(|cell| self.smoother.mean(cell, values, |value| [[*value]])[0][0])
    }

    /// Smooths `values` as much as the points are smoothed.
    pub fn smooth_fully(&self, values: Vec<f32>) -> Vec<f32> {
        (0..SMOOTHING_ROUNDS).fold(values, |values, _| self.smooth(&values))
    }

    /// Some of the cells two steps away. The choice does not depend on how cells are numbered.
    pub fn partners(&self, cell: usize) -> impl Iterator<Item = usize> + '_ {
        let second = move |(rank, near)| {
            let mut others = self.neighbours.of(near);
            others.nth((7 * rank + 3) % others.len())
        };
        self.neighbours.of(cell).enumerate().filter_map(second).filter(move |other| *other != cell)
    }

    pub fn mean(&self, cells: &[usize]) -> Point {
        cells.iter().map(|cell| self.points[*cell]).sum::<Point>() / cells.len().max(1) as f32
    }

    /// The root mean square distance of these cells from their mean.
    pub fn spread(&self, cells: &[usize]) -> f32 {
        let mean = self.mean(cells);
        let squares = cells.iter().map(|cell| (self.points[*cell] - mean).norm_squared());
        (squares.sum::<f32>() / cells.len().max(1) as f32).sqrt()
    }

    /// The scatter of the cells within two steps: the directions in which a cell can move.
    pub fn scatter(&self, cell: usize) -> Square {
        let others = self.neighbours.within_two_steps(cell);
        let mean = self.mean(&others);
        let offsets: Vec<[f32; DIMENSIONS]> =
            others.iter().map(|other| (self.points[*other] - mean).into()).collect();
        let mut columns = [[0.0; DIMENSIONS]; DIMENSIONS];
        vectorised!({
            for (block, columns) in columns.as_chunks_mut::<4>().0.iter_mut().enumerate() {
                let mut sums = [[0.0_f32; DIMENSIONS]; 4];
                for offset in &offsets {
                    for (sum, factor) in sums.iter_mut().zip(&offset[4 * block..][..4]) {
                        dynavelo_core::simd::add_scaled(sum, *factor, offset);
                    }
                }
                *columns = sums;
            }
        });
        columns.into()
    }

    /// The covariance of the points with `values` among these cells, and the variance of `values`.
    pub fn trend(&self, cells: &[usize], values: &[f32]) -> (Point, f32) {
        let count = cells.len().max(1) as f32;
        let centre = self.mean(cells);
        let mean = cells.iter().map(|cell| values[*cell]).sum::<f32>() / count;
        cells.iter().fold((Point::zeros(), 0.0), |(covariance, variance), cell| {
            let value = values[*cell] - mean;
            (
                covariance + (self.points[*cell] - centre) * (value / count),
                variance + value * value / count,
            )
        })
    }
}

/// Gives each modality the same say.
fn with_unit_spread(scores: Array2<f32>) -> Array2<f32> {
    let squares: f64 = scores.iter().map(|score| f64::from(*score).powi(2)).sum();
    let spread = (squares / scores.nrows() as f64).sqrt() as f32;
    if spread > 0.0 { scores / spread } else { scores }
}

/// Rows of up to [`DIMENSIONS`] values, filled up with zeros.
pub(crate) fn to_points(rows: ArrayView2<f32>) -> Vec<Point> {
    let point =
        |row: ndarray::ArrayView1<f32>| Point::from_fn(|at, _| row.get(at).copied().unwrap_or(0.0));
    rows.rows().into_iter().map(point).collect()
}

pub(crate) fn to_rows(points: impl IntoIterator<Item = Point>) -> Array2<f32> {
    points.into_iter().map(Into::into).collect::<Vec<[f32; DIMENSIONS]>>().into()
}

/// Zero if either is zero.
pub(crate) fn cosine(left: &Point, right: &Point) -> f32 {
    left.dot(right) / (left.norm() * right.norm()).max(f32::MIN_POSITIVE)
}
