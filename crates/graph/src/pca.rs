//! Truncated SVD of a sparse matrix, by subspace iteration (Halko, Martinsson and Tropp 2011).

use dynavelo_core::random::Seed;
use dynavelo_core::stats::thinned;
use dynavelo_core::{Csr, vectorised};
use nalgebra::DMatrix;
use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;

/// The vectors that are iterated. Those beyond the wanted ones speed up convergence.
const WIDTH: usize = 64;
const ROUNDS: usize = 7;
/// Fixed, so that sums have one order.
const ROW_GROUPS: usize = 16;
const MOST_ROWS_FOR_AXES: usize = 50_000;

/// Whether each column's mean is taken off first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Centring {
    /// As in PCA. The matrix stays sparse.
    Columns,
    /// As in LSI.
    None,
}

/// Each row's scores on the first `count` components, at most 50.
pub fn principal_components(matrix: &Csr, count: usize, centring: Centring) -> Array2<f32> {
    let [rows, columns] = matrix.shape();
    let share = if centring == Centring::Columns { 1.0 / rows as f64 } else { 0.0 };
    let means: Array1<f32> =
        matrix.column_sums(f64::from).iter().map(|sum| (sum * share) as f32).collect();
    let mut random = Seed(0).named("pca").generator();
    let mut basis =
        Array2::from_shape_simple_fn((columns, WIDTH), || random.sample(StandardNormal));
    for _ in 0..ROUNDS {
        // Orthonormal on both sides, or single precision loses the weak components.
        let scores = orthonormal(product(matrix, &means, &basis));
        basis = orthonormal(transposed_product(matrix, &scores));
    }
    let scores = product(matrix, &means, &basis);
    let rotation = eigen(scores.view()).1;
    let mut scores = scores.dot(&rotation.slice(s![.., ..count.min(50).min(rows).min(columns)]));
    for mut component in scores.columns_mut() {
        let farthest = component.iter().copied().max_by(|a, b| a.abs().total_cmp(&b.abs()));
        component *= farthest.map_or(1.0, f32::signum);
    }
    scores
}

/// As [`principal_components`] of `cells` rows, of which `rows` gives any. Past 50,000, the axes
/// come from that many, so that there is never a second copy of all.
pub fn scores_of_rows(cells: usize, count: usize, rows: impl Fn(&[usize]) -> Csr) -> Array2<f32> {
    let all: Vec<usize> = (0..cells).collect();
    if cells <= MOST_ROWS_FOR_AXES {
        return principal_components(&rows(&all), count, Centring::Columns);
    }
    let Pca { means, axes } = Pca::new(&rows(&thinned(&all, MOST_ROWS_FOR_AXES)), count);
    let mut basis = Array2::zeros((axes.nrows(), WIDTH));
    let width = axes.ncols();
    basis.slice_mut(s![.., ..width]).assign(&axes);
    let mut scores = Array2::zeros((cells, width));
    for (cells, mut block) in all.chunks(4096).zip(scores.axis_chunks_iter_mut(Axis(0), 4096)) {
        block.assign(&product(&rows(cells), &means, &basis).slice(s![.., ..width]));
    }
    scores
}

/// Principal axes, on which any cell can be placed.
#[derive(Clone, Debug, PartialEq)]
pub struct Pca {
    /// Each feature's mean.
    pub means: Array1<f32>,
    /// Features × components, orthonormal.
    pub axes: Array2<f32>,
}

impl Pca {
    /// The first `count` axes, at most 50. There are fewer if the matrix has a lower rank.
    pub fn new(matrix: &Csr, count: usize) -> Self {
        let found = principal_components(matrix, count, Centring::Columns);
        let mut scores = Array2::zeros((found.nrows(), WIDTH));
        scores.slice_mut(s![.., ..found.ncols()]).assign(&found);
        let axes = orthonormal(transposed_product(matrix, &scores));
        let rank = axes
            .columns()
            .into_iter()
            .take(found.ncols())
            .take_while(|axis| axis.dot(axis) > 0.5)
            .count();
        let means = matrix
            .column_sums(f64::from)
            .into_iter()
            .map(|sum| (sum / found.nrows() as f64) as f32);
        Self { means: means.collect(), axes: axes.slice(s![.., ..rank.max(1)]).to_owned() }
    }

    /// The coordinates of some cells.
    pub fn place(&self, cells: ArrayView2<f32>) -> Array2<f32> {
        cells.dot(&self.axes) - self.means.dot(&self.axes)
    }
}

fn lanes(array: &Array2<f32>) -> &[[f32; WIDTH]] {
    array.as_slice().expect("made in standard layout").as_chunks().0
}

fn product(matrix: &Csr, means: &Array1<f32>, basis: &Array2<f32>) -> Array2<f32> {
    let offset = -means.dot(basis);
    let basis = lanes(basis);
    let row = |row| {
        let mut sum: [f32; WIDTH] = std::array::from_fn(|lane| offset[lane]);
        vectorised!({
            for (column, value) in matrix.row(row) {
                dynavelo_core::simd::add_scaled(&mut sum, value, &basis[column]);
            }
        });
        sum
    };
    (0..matrix.shape()[0]).into_par_iter().map(row).collect::<Vec<_>>().into()
}

/// The means can be ignored here: centred scores sum to zero.
fn transposed_product(matrix: &Csr, scores: &Array2<f32>) -> Array2<f32> {
    let [rows, columns] = matrix.shape();
    let scores = lanes(scores);
    let group = |group: usize| {
        let mut sums = vec![[0.0; WIDTH]; columns];
        vectorised!({
            for (row, score) in scores
                .iter()
                .enumerate()
                .take((group + 1) * rows / ROW_GROUPS)
                .skip(group * rows / ROW_GROUPS)
            {
                for (column, value) in matrix.row(row) {
                    dynavelo_core::simd::add_scaled(&mut sums[column], value, score);
                }
            }
        });
        Array2::from(sums)
    };
    let groups: Vec<_> = (0..ROW_GROUPS).into_par_iter().map(group).collect();
    groups.into_iter().fold(Array2::zeros((columns, WIDTH)), |sum, group| sum + group)
}

/// The eigenvalues and eigenvectors of the columns' Gram matrix, largest first.
fn eigen(vectors: ArrayView2<f32>) -> (Vec<f64>, Array2<f32>) {
    let blocks = vectors.axis_chunks_iter(Axis(0), 4096).map(|block| block.mapv(f64::from));
    let gram =
        blocks.fold(Array2::<f64>::zeros((WIDTH, WIDTH)), |sum, block| sum + block.t().dot(&block));
    let found = DMatrix::from_fn(WIDTH, WIDTH, |row, column| gram[[row, column]]).symmetric_eigen();
    let mut order: Vec<usize> = (0..WIDTH).collect();
    order.sort_by(|a, b| found.eigenvalues[*b].total_cmp(&found.eigenvalues[*a]));
    let vectors = Array2::from_shape_fn((WIDTH, WIDTH), |(row, column)| {
        found.eigenvectors[(row, order[column])] as f32
    });
    (order.iter().map(|index| found.eigenvalues[*index]).collect(), vectors)
}

/// Directions beyond the rank become zero.
fn orthonormal(vectors: Array2<f32>) -> Array2<f32> {
    let (values, rotation) = eigen(vectors.view());
    let scale =
        |value: &f64| if *value > 1e-10 * values[0] { value.sqrt().recip() as f32 } else { 0.0 };
    let result = vectors.dot(&(rotation * values.iter().map(scale).collect::<Array1<_>>()));
    if result.is_standard_layout() { result } else { result.as_standard_layout().into_owned() }
}

#[cfg(test)]
mod tests {
    use dynavelo_core::Matrix;

    use super::*;

    #[test]
    fn axes_from_some_rows_give_nearly_the_scores_of_all() {
        let rows = MOST_ROWS_FOR_AXES + 9000;
        let mut random = Seed(1).generator();
        let values = Matrix::from(Array2::from_shape_fn((rows, 6), |(_, column)| {
            random.random::<f32>() * 0.5_f32.powi(column as i32)
        }));
        let found = scores_of_rows(rows, 3, |rows| values.sparse_part(rows, &[0, 1, 2, 3, 4, 5]));
        let exact = principal_components(&values.into_sparse(), 3, Centring::Columns);
        assert_eq!(found.dim(), exact.dim());
        assert!((found.abs() - exact.abs()).iter().all(|error| error.abs() < 0.01));
    }

    #[test]
    fn scores_are_those_of_a_full_decomposition() {
        for (rows, columns) in [(300, 120), (40, 9), (12, 90)] {
            let mut random = Seed(1).generator();
            let dense = Array2::from_shape_fn((rows, columns), |(_, column)| {
                3.0 + random.random::<f32>() * 0.8_f32.powi(column as i32)
            });
            let scores = principal_components(
                &Matrix::from(dense.clone()).into_sparse(),
                5,
                Centring::Columns,
            );
            let centred = &dense - &dense.mean_axis(Axis(0)).unwrap();
            let exact =
                DMatrix::from_fn(rows, columns, |row, column| f64::from(centred[[row, column]]))
                    .svd(true, false);
            for ((row, component), score) in scores.indexed_iter() {
                let expected =
                    exact.u.as_ref().unwrap()[(row, component)] * exact.singular_values[component];
                assert!(
                    (f64::from(score.abs()) - expected.abs()).abs() < 1e-3,
                    "{score} against {expected}"
                );
            }
        }
    }
}
