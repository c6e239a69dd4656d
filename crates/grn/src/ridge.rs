//! Ridge regression on all regulators at once, from their correlations.

use nalgebra::DMatrix;
use ndarray::{Array1, Array2, ArrayViewMut1, Axis};

pub(crate) struct Ridge {
    pub penalty: f32,
    /// The inverse of the correlations with the penalty on their diagonal.
    pub precision: Array2<f32>,
    cells: f32,
}

impl Ridge {
    /// The penalty is `least_penalty` plus the number of regulators per cell.
    pub fn new(correlations: &Array2<f32>, cells: usize, least_penalty: f32) -> Self {
        let cells = cells as f32;
        let count = correlations.nrows();
        let penalty = least_penalty + count as f32 / cells;
        let precision = inverted(&(correlations + Array2::<f32>::eye(count) * penalty));
        Self { penalty, precision, cells }
    }

    /// Turns one target's slopes on all regulators into those on all but these.
    pub fn leave_out(&self, regulators: &[usize], mut slopes: ArrayViewMut1<f32>) {
        if regulators.is_empty() {
            return;
        }
        let columns = self.precision.select(Axis(1), regulators);
        let shares =
            inverted(&columns.select(Axis(0), regulators)).dot(&slopes.select(Axis(0), regulators));
        slopes.scaled_add(-1.0, &columns.dot(&shares));
    }

    /// The share of each regulator's variance that the others explain, beyond what they would by chance.
    pub fn shared_variances(&self) -> Array1<f32> {
        let diagonal = self.precision.diag();
        let freedom_used = diagonal.len() as f32 - self.penalty * diagonal.sum();
        let left_by_chance = 1.0 - freedom_used / self.cells;
        diagonal.mapv(|precision| 1.0 - (precision.recip() - self.penalty) / left_by_chance)
    }
}

/// Of a positive definite matrix; NaN for any other.
fn inverted(matrix: &Array2<f32>) -> Array2<f32> {
    let wide = DMatrix::from_fn(matrix.nrows(), matrix.ncols(), |row, column| {
        f64::from(matrix[[row, column]])
    });
    let inverse = wide.cholesky().map(|factor| factor.inverse());
    Array2::from_shape_fn(matrix.dim(), |at| {
        inverse.as_ref().map_or(f32::NAN, |inverse| inverse[at] as f32)
    })
}

#[cfg(test)]
mod tests {
    use dynavelo_core::random::Seed;
    use rand::RngExt;
    use rand_distr::StandardNormal;

    use super::*;

    #[test]
    fn only_regulators_that_move_together_share_variance_however_many_there_are() {
        let random = &mut Seed(0).generator();
        let mut values =
            Array2::<f32>::from_shape_simple_fn((200, 200), || random.sample(StandardNormal));
        for mut cell in values.rows_mut() {
            let common = cell[0];
            cell.slice_mut(ndarray::s![1..20]).mapv_inplace(|own| 0.95 * common + 0.3 * own);
        }
        let values = &values / values.std_axis(Axis(0), 0.0);
        let shared = Ridge::new(&(values.t().dot(&values) / 200.0), 200, 0.0).shared_variances();
        assert!(shared.iter().take(20).all(|share| *share > 0.7), "{shared}");
        assert!(shared.iter().skip(20).sum::<f32>().abs() / 180.0 < 0.1, "{shared}");
    }
}
