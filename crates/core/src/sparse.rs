use crate::DataError;

/// A matrix in compressed sparse rows.
///
/// Each row's entries are in ascending order of column.
#[derive(Clone, Debug, PartialEq)]
pub struct Csr {
    columns: usize,
    starts: Vec<usize>,
    indices: Vec<u32>,
    values: Vec<f32>,
}

/// The places in a selection whose entries are missing.
pub fn absent(selection: &[Option<usize>]) -> Vec<usize> {
    (0..selection.len()).filter(|place| selection[*place].is_none()).collect()
}

/// Positions in the form that selections take, where an entry can also be missing.
pub fn present(positions: impl IntoIterator<Item = usize>) -> Vec<Option<usize>> {
    positions.into_iter().map(Some).collect()
}

impl Csr {
    /// Row `r` has the entries `starts[r]..starts[r + 1]` of `indices` and `values`.
    ///
    /// As in SciPy, they may come in any order, and repeated ones add up.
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
            let given = Self { columns, starts, indices, values };
            let rows = 0..given.shape()[0];
            let ordered = given
                .starts
                .array_windows()
                .all(|&[start, end]| given.indices[start..end].is_sorted_by(|a, b| a < b));
            Ok(if ordered {
                given
            } else {
                Self::from_rows(columns, rows.map(|row| given.row(row)))
            })
        }
    }

    /// From rows as [`push_row`](Self::push_row) takes them.
    pub fn from_rows<R: IntoIterator<Item = (usize, f32)>>(
        columns: usize,
        rows: impl IntoIterator<Item = R>,
    ) -> Self {
        let mut matrix = Self::empty(columns);
        rows.into_iter().for_each(|row| matrix.push_row(row));
        matrix.indices.shrink_to_fit();
        matrix.values.shrink_to_fit();
        matrix
    }

    /// A matrix with no rows yet.
    pub fn empty(columns: usize) -> Self {
        Self { columns, starts: vec![0], indices: Vec::new(), values: Vec::new() }
    }

    /// Appends a row of (column, value) entries in any order. Zeros are left out, and repeats add up.
    ///
    /// # Panics
    /// If a column lies outside the matrix.
    pub fn push_row(&mut self, entries: impl IntoIterator<Item = (usize, f32)>) {
        for (column, value) in entries.into_iter().filter(|(_, value)| *value != 0.0) {
            assert!(column < self.columns, "column {column} of {}", self.columns);
            self.indices.push(column as u32);
            self.values.push(value);
        }
        let start = self.starts[self.starts.len() - 1];
        if self.indices[start..].is_sorted_by(|a, b| a < b) {
            return self.starts.push(self.values.len());
        }
        let mut entries: Vec<_> =
            self.indices.drain(start..).zip(self.values.drain(start..)).collect();
        entries.sort_by_key(|(column, _)| *column);
        let repeats = entries.chunk_by(|a, b| a.0 == b.0);
        let merged: Vec<(usize, f32)> = repeats
            .map(|same| (same[0].0 as usize, same.iter().map(|entry| entry.1).sum()))
            .collect();
        self.push_row(merged);
    }

    /// The given rows and columns. Where one is `None`, its entries are zero. No column may repeat.
    pub fn select(&self, rows: &[Option<usize>], columns: &[Option<usize>]) -> Self {
        if columns.iter().copied().eq((0..self.columns).map(Some)) {
            return self.select_rows(rows);
        }
        let mut places = vec![None; self.columns];
        columns.iter().enumerate().for_each(|(place, column)| {
            column.iter().for_each(|column| places[*column] = Some(place))
        });
        let entries =
            |row: usize| self.row(row).filter_map(|(column, value)| Some((places[column]?, value)));
        let (empty, mut selected) = (std::iter::empty, Self::empty(columns.len()));
        for row in rows {
            match row {
                Some(row) => selected.push_row(entries(*row)),
                None => selected.push_row(empty()),
            }
        }
        selected
    }

    /// With NaN throughout these ascending columns, which were not measured.
    pub fn with_missing_columns(self, columns: &[usize]) -> Self {
        if columns.is_empty() {
            return self;
        }
        let missing = columns.iter().map(|column| (*column, f32::NAN));
        let rows = (0..self.shape()[0]).map(|row| merged(self.row(row), missing.clone()));
        Self::from_rows(self.columns, rows)
    }

    /// The sum of two matrices of one shape.
    pub fn plus(&self, other: &Self) -> Self {
        assert_eq!(self.shape(), other.shape());
        let rows = (0..self.shape()[0]).map(|row| merged(self.row(row), other.row(row)));
        Self::from_rows(self.columns, rows)
    }

    fn select_rows(&self, rows: &[Option<usize>]) -> Self {
        let range =
            |row: &Option<usize>| row.map_or(0..0, |row| self.starts[row]..self.starts[row + 1]);
        let count = rows.iter().map(|row| range(row).len()).sum();
        let mut selected = Self::empty(self.columns);
        selected.indices.reserve_exact(count);
        selected.values.reserve_exact(count);
        for row in rows {
            selected.indices.extend(&self.indices[range(row)]);
            selected.values.extend(&self.values[range(row)]);
            selected.starts.push(selected.values.len());
        }
        selected
    }

    /// As [`select`](Self::select), without a copy if nothing changes.
    pub fn into_selection(self, rows: &[Option<usize>], columns: &[Option<usize>]) -> Self {
        if selects_all(self.shape(), rows, columns) { self } else { self.select(rows, columns) }
    }

    /// All rows, with the given columns.
    pub fn select_columns(&self, columns: &[usize]) -> Self {
        self.select(
            &(0..self.shape()[0]).map(Some).collect::<Vec<_>>(),
            &columns.iter().copied().map(Some).collect::<Vec<_>>(),
        )
    }

    /// All rows, with a range of columns.
    pub fn column_range(&self, columns: std::ops::Range<usize>) -> Self {
        let row = |row| {
            self.row_within(row, columns.clone())
                .map(|(column, value)| (column - columns.start, value))
        };
        Self::from_rows(columns.len(), (0..self.shape()[0]).map(row))
    }

    /// Replaces each stored value by `change(row, column, value)`.
    pub fn update(&mut self, change: impl Fn(usize, usize, f32) -> f32) {
        for (row, &[start, end]) in self.starts.array_windows().enumerate() {
            let entries = self.indices[start..end].iter().zip(&mut self.values[start..end]);
            entries.for_each(|(column, value)| *value = change(row, *column as usize, *value));
        }
    }

    /// The sum of each row.
    pub fn row_sums(&self) -> Vec<f32> {
        (0..self.shape()[0])
            .map(|row| self.row(row).map(|(_, value)| f64::from(value)).sum::<f64>() as f32)
            .collect()
    }

    /// The sum of `term` over each column's stored values.
    pub fn column_sums(&self, term: impl Fn(f32) -> f64) -> Vec<f64> {
        let mut sums = vec![0.0; self.columns];
        self.indices
            .iter()
            .zip(&self.values)
            .for_each(|(column, value)| sums[*column as usize] += term(*value));
        sums
    }

    /// The entries of a row that lie in a range of columns.
    pub fn row_within(
        &self,
        row: usize,
        columns: std::ops::Range<usize>,
    ) -> impl Iterator<Item = (usize, f32)> + '_ {
        let start = self.starts[row];
        let end = self.starts[row + 1];
        let start = start
            + self.indices[start..end].partition_point(|column| (*column as usize) < columns.start);
        let entries = self.indices[start..end].iter().zip(&self.values[start..end]);
        entries
            .map(|(column, value)| (*column as usize, *value))
            .take_while(move |(column, _)| *column < columns.end)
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
        let mut indices = vec![0; self.values.len()];
        let mut values = vec![0.0; self.values.len()];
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

pub(crate) fn selects_all(
    shape: [usize; 2],
    rows: &[Option<usize>],
    columns: &[Option<usize>],
) -> bool {
    [rows, columns]
        .iter()
        .zip(shape)
        .all(|(picked, size)| picked.iter().copied().eq((0..size).map(Some)))
}

/// The entries of two rows in ascending order, with those of one column added up.
fn merged(
    first: impl Iterator<Item = (usize, f32)>,
    second: impl Iterator<Item = (usize, f32)>,
) -> impl Iterator<Item = (usize, f32)> {
    let mut first = first.peekable();
    let mut second = second.peekable();
    std::iter::from_fn(move || {
        let (column, _) = *first.peek().into_iter().chain(second.peek()).min_by_key(|own| own.0)?;
        let value = |entry: Option<(usize, f32)>| entry.map_or(0.0, |(_, value)| value);
        let is_here = |entry: &(usize, f32)| entry.0 == column;
        Some((column, value(first.next_if(is_here)) + value(second.next_if(is_here))))
    })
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
