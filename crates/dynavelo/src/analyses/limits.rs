/// A larger table has only its strongest rows, and comes with an .h5ad file of everything.
pub(super) const MOST_ROWS: usize = 5_000_000;

/// A generous size for this many rows of tables, and values in arrays.
pub(super) fn bytes_of(rows: usize, values: usize) -> f64 {
    120.0 * rows as f64 + 4.0 * values as f64
}
