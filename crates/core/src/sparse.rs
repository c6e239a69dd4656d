use crate::DataError;

/// A matrix in compressed sparse rows.
///
/// As in SciPy, a row's entries may come in any order, and repeated ones add up.
#[derive(Clone, Debug, PartialEq)]
pub struct Csr {
    columns: usize,
    starts: Vec<usize>,
    indices: Vec<u32>,
    values: Vec<f32>,
}

impl Csr {
    /// Row `r` has the entries `starts[r]..starts[r + 1]` of `indices` and `values`.
    pub fn new(
        columns: usize,
        starts: Vec<usize>,
        indices: Vec<u32>,
        values: Vec<f32>,
    ) -> Result<Self, DataError> {
        if starts.first() != Some(&0) || !starts.is_sorted() {
            Err(DataError::Sparse("its offsets do not rise from zero"))
        } else if starts.last() != Some(&values.len()) || indices.len() != values.len() {
            Err(DataError::Sparse("its offsets, indices and values differ in length"))
        } else if indices.iter().max().is_some_and(|index| *index as usize >= columns) {
            Err(DataError::Sparse("an index lies outside it"))
        } else {
            Ok(Self { columns, starts, indices, values })
        }
    }

    /// A matrix with no rows yet.
    pub fn empty(columns: usize) -> Self {
        Self { columns, starts: vec![0], indices: Vec::new(), values: Vec::new() }
    }

    /// Appends a row of (column, value) entries, leaving out zeros.
    ///
    /// # Panics
    /// If a column lies outside the matrix.
    pub fn push_row(&mut self, entries: impl IntoIterator<Item = (usize, f32)>) {
        for (column, value) in entries.into_iter().filter(|(_, value)| *value != 0.0) {
            assert!(column < self.columns, "column {column} of {}", self.columns);
            self.indices.push(column as u32);
            self.values.push(value);
        }
        self.starts.push(self.values.len());
    }

    /// Rows and columns.
    pub fn shape(&self) -> [usize; 2] {
        [self.starts.len() - 1, self.columns]
    }

    /// The offsets, indices and values.
    pub fn parts(&self) -> (&[usize], &[u32], &[f32]) {
        (&self.starts, &self.indices, &self.values)
    }

    /// The stored values.
    pub fn values_mut(&mut self) -> &mut [f32] {
        &mut self.values
    }

    /// The (column, value) entries of a row.
    pub fn row(&self, row: usize) -> impl ExactSizeIterator<Item = (usize, f32)> + Clone + '_ {
        let range = self.starts[row]..self.starts[row + 1];
        let entries = self.indices[range.clone()].iter().zip(&self.values[range]);
        entries.map(|(column, value)| (*column as usize, *value))
    }

    /// Rows become columns.
    pub fn transposed(&self) -> Self {
        let mut starts = vec![0; self.columns + 1];
        for column in &self.indices {
            starts[*column as usize + 1] += 1;
        }
        for column in 0..self.columns {
            starts[column + 1] += starts[column];
        }
        let mut next = starts.clone();
        let (mut indices, mut values) = (vec![0; self.values.len()], vec![0.0; self.values.len()]);
        let rows = self.shape()[0];
        for row in 0..rows {
            for (column, value) in self.row(row) {
                (indices[next[column]], values[next[column]]) = (row as u32, value);
                next[column] += 1;
            }
        }
        Self { columns: rows, starts, indices, values }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;
    use crate::Matrix;

    #[test]
    fn unsorted_and_repeated_entries_add_up_either_way_round() {
        let csr = Csr::new(3, vec![0, 3, 3], vec![2, 0, 2], vec![1.0, 2.0, 4.0]).unwrap();
        let dense = array![[2.0, 0.0, 5.0], [0.0, 0.0, 0.0]];
        assert_eq!(Matrix::from(csr.transposed()).to_dense(), dense.t());
        assert_eq!(Matrix::from(csr).to_dense(), dense);
    }

    #[test]
    fn damage_is_an_error() {
        assert!(Csr::new(3, vec![], vec![], vec![]).is_err());
        assert!(Csr::new(3, vec![0, 2, 1], vec![0], vec![1.0]).is_err());
        assert!(Csr::new(3, vec![0, 2], vec![0], vec![1.0]).is_err());
        assert!(Csr::new(3, vec![0, 1], vec![3], vec![1.0]).is_err());
    }
}
