use ndarray::{Array1, ArrayView2, Axis};

use crate::vectorised;

/// The mean and variance of each column of a stream of rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Moments {
    /// The number of rows. Raising it adds rows of zeros.
    pub count: usize,
    sums: Vec<f64>,
    squares: Vec<f64>,
}

impl Moments {
    /// Of no rows.
    pub fn new(columns: usize) -> Self {
        Self { count: 0, sums: vec![0.0; columns], squares: vec![0.0; columns] }
    }

    /// Of these rows.
    pub fn of(rows: ArrayView2<f32>) -> Self {
        let mut moments = Self::new(rows.ncols());
        for row in rows.as_standard_layout().rows() {
            let pairs = moments.totals_from(0).zip(row.as_slice().expect("in standard layout"));
            vectorised!({
                for ((sum, squares), value) in pairs {
                    (*sum, *squares) =
                        (*sum + f64::from(*value), *squares + f64::from(*value).powi(2));
                }
            });
        }
        Self { count: rows.nrows(), ..moments }
    }

    /// Each column's sum and sum of squares from `first` on, to add a row that is counted apart.
    pub fn totals_from(&mut self, first: usize) -> impl Iterator<Item = (&mut f64, &mut f64)> {
        self.sums[first..].iter_mut().zip(&mut self.squares[first..])
    }

    /// Takes in the rows of another.
    pub fn merge(&mut self, other: &Self) {
        self.count += other.count;
        for (own, other) in [(&mut self.sums, &other.sums), (&mut self.squares, &other.squares)] {
            own.iter_mut().zip(other).for_each(|(own, other)| *own += other);
        }
    }

    /// Only these columns.
    pub fn select(&self, columns: &[usize]) -> Self {
        let pick = |values: &[f64]| ndarray::aview1(values).select(Axis(0), columns).to_vec();
        Self { count: self.count, sums: pick(&self.sums), squares: pick(&self.squares) }
    }

    /// A column's mean.
    pub fn mean(&self, column: usize) -> f64 {
        self.sums[column] / self.count as f64
    }

    /// Each column's mean.
    pub fn means(&self) -> Array1<f32> {
        (0..self.sums.len()).map(|column| self.mean(column) as f32).collect()
    }

    /// A column's mean square.
    pub fn mean_square(&self, column: usize) -> f64 {
        self.squares[column] / self.count as f64
    }

    /// A column's variance, with divisor n - 1: NaN for one row, and exactly zero for a constant.
    pub fn variance(&self, column: usize) -> f64 {
        let squares = self.squares[column];
        let count = self.count as f64;
        let scatter = squares - self.sums[column] * self.mean(column);
        (if scatter > count * f64::EPSILON * squares { scatter } else { 0.0 }) / (count - 1.0)
    }

    /// Each column's standard deviation; zero for one row.
    pub fn deviations(&self) -> Array1<f32> {
        (0..self.sums.len()).map(|column| self.variance(column).max(0.0).sqrt() as f32).collect()
    }
}
