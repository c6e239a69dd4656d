use ndarray::{Array2, ArrayViewMut1};

use crate::{Csr, DataError};

/// Cells × features, stored either way.
#[derive(Clone, Debug, PartialEq)]
pub enum Matrix {
    /// Every value.
    Dense(Array2<f32>),
    /// Only the values that are not zero.
    Sparse(Csr),
}

impl Matrix {
    /// Rows and columns.
    pub fn shape(&self) -> [usize; 2] {
        match self {
            Self::Dense(values) => values.dim().into(),
            Self::Sparse(values) => values.shape(),
        }
    }

    /// Fills `out`, which is as long as a row.
    pub fn read_row(&self, row: usize, out: &mut [f32]) {
        match self {
            Self::Dense(values) => ArrayViewMut1::from(out).assign(&values.row(row)),
            Self::Sparse(values) => {
                out.fill(0.0);
                values.row(row).for_each(|(column, value)| out[column] += value);
            }
        }
    }

    /// Calls `visit` with the column and value of each stored entry of a row.
    pub fn for_each_in_row(&self, row: usize, mut visit: impl FnMut(usize, f32)) {
        match self {
            Self::Dense(values) => {
                values
                    .row(row)
                    .iter()
                    .enumerate()
                    .for_each(|(column, value)| visit(column, *value));
            }
            Self::Sparse(values) => {
                values.row(row).for_each(|(column, value)| visit(column, value))
            }
        }
    }

    /// The given rows and columns, stored sparsely. No column may repeat.
    pub fn sparse_part(&self, rows: &[usize], columns: &[usize]) -> Csr {
        match self {
            Self::Sparse(values) => {
                let [rows, columns] =
                    [rows, columns].map(|all| all.iter().copied().map(Some).collect::<Vec<_>>());
                values.select(&rows, &columns)
            }
            Self::Dense(values) => {
                let row = |row: usize| {
                    columns.iter().map(move |column| values[[row, *column]]).enumerate()
                };
                Csr::from_rows(columns.len(), rows.iter().copied().map(row))
            }
        }
    }

    /// The same values, stored sparsely.
    pub fn into_sparse(self) -> Csr {
        match self {
            Self::Sparse(values) => values,
            Self::Dense(values) => Csr::from_rows(
                values.ncols(),
                values.rows().into_iter().map(|row| row.into_iter().copied().enumerate()),
            ),
        }
    }

    /// The given rows and columns, stored the same way. Where one is `None`, its entries are NaN in
    /// a dense matrix and zero in a sparse one.
    pub fn into_selection(self, rows: &[Option<usize>], columns: &[Option<usize>]) -> Self {
        match self {
            _ if crate::sparse::selects_all(self.shape(), rows, columns) => self,
            Self::Sparse(values) => values.select(rows, columns).into(),
            Self::Dense(values) => {
                let value = |(row, column): (usize, usize)| {
                    rows[row].zip(columns[column]).map_or(f32::NAN, |at| values[at])
                };
                Array2::from_shape_fn((rows.len(), columns.len()), value).into()
            }
        }
    }

    /// Rows become columns.
    pub fn transposed(&self) -> Self {
        match self {
            Self::Sparse(values) => values.transposed().into(),
            Self::Dense(values) => values.t().as_standard_layout().into_owned().into(),
        }
    }

    /// A dense copy.
    pub fn to_dense(&self) -> Array2<f32> {
        if let Self::Dense(values) = self {
            return values.as_standard_layout().into_owned();
        }
        let mut dense = Array2::zeros(self.shape());
        for (row, mut out) in dense.rows_mut().into_iter().enumerate() {
            self.for_each_in_row(row, |column, value| out[column] += value);
        }
        dense
    }
}

impl From<Array2<f32>> for Matrix {
    fn from(values: Array2<f32>) -> Self {
        Self::Dense(values)
    }
}

impl From<Csr> for Matrix {
    fn from(values: Csr) -> Self {
        Self::Sparse(values)
    }
}

/// A matrix with a name for each cell and feature.
#[derive(Clone, Debug, PartialEq)]
pub struct NamedMatrix {
    cells: Vec<String>,
    features: Vec<String>,
    values: Matrix,
}

impl NamedMatrix {
    /// Checks that the names fit the matrix.
    pub fn new(
        cells: Vec<String>,
        features: Vec<String>,
        values: Matrix,
    ) -> Result<Self, DataError> {
        let [rows, columns] = values.shape();
        if [rows, columns] != [cells.len(), features.len()] {
            let cells = cells.len();
            let features = features.len();
            return Err(DataError::Shape { rows, columns, cells, features });
        }
        Ok(Self { cells, features, values })
    }

    /// The names of the rows.
    pub fn cells(&self) -> &[String] {
        &self.cells
    }

    /// The names of the columns.
    pub fn features(&self) -> &[String] {
        &self.features
    }

    /// The values.
    pub fn values(&self) -> &Matrix {
        &self.values
    }

    /// The values, without the names.
    pub fn into_values(self) -> Matrix {
        self.values
    }

    /// Sets NaN entries to zero, and returns how many there were.
    pub fn zero_missing(&mut self) -> usize {
        let values = match &mut self.values {
            Matrix::Dense(values) => values.view_mut().into_dyn(),
            Matrix::Sparse(values) => ArrayViewMut1::from(values.values_mut()).into_dyn(),
        };
        values.into_iter().filter(|value| value.is_nan()).map(|value| *value = 0.0).count()
    }
}
