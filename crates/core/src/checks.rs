//! What the model assumes of its input values.

use crate::stats::percentile;
use crate::{DataError, Kind, NamedMatrix};

/// log2 of counts per million stays below 20.
const LARGEST_LOG_EXPRESSION: f32 = 30.0;

/// A cell is empty if it has under this share of the median cell's genes, and under this number.
const EMPTY_SHARE: f32 = 0.15;
const EMPTY_GENES: f32 = 30.0;
/// With fewer genes in the median cell, one that has none is ordinary.
const FEWEST_USUAL_GENES: f32 = 20.0;

/// Whether each cell has no or almost no counts, from the number of genes detected in each.
///
/// ```
/// assert_eq!(dynavelo_core::empty_cells(&[900, 0, 12, 800, 300]), [false, true, true, false, false]);
/// ```
pub fn empty_cells(detected: &[usize]) -> Vec<bool> {
    let usual = percentile(&mut Vec::from_iter(detected.iter().map(|genes| *genes as f32)), 50.0);
    let fewest =
        if usual >= FEWEST_USUAL_GENES { EMPTY_GENES.min(EMPTY_SHARE * usual) } else { 0.0 };
    detected.iter().map(|genes| (*genes as f32) < fewest).collect()
}

/// Checks that a matrix holds log-normalised expression. The error tells what else it holds.
pub fn check_expression(matrix: &NamedMatrix) -> Result<(), DataError> {
    check_values(Kind::Rna, matrix)
}

pub(crate) fn check_values(kind: Kind, matrix: &NamedMatrix) -> Result<(), DataError> {
    let mut largest = 0.0_f32;
    let mut whole = true;
    for (row, cell) in matrix.cells().iter().enumerate() {
        let mut bad = None;
        matrix.values().for_each_in_row(row, |column, value| {
            if !value.is_finite() || (kind == Kind::Rna && value < 0.0) {
                bad.get_or_insert((column, value));
            }
            largest = largest.max(value.abs());
            whole = whole && value == (value as i64) as f32;
        });
        if let Some((column, value)) = bad {
            let cell = cell.clone();
            let feature = matrix.features()[column].clone();
            return Err(match value.is_finite() {
                true => DataError::Negative { value, cell, gene: feature },
                false => DataError::NotFinite { kind, cell, feature },
            });
        }
    }
    match kind {
        _ if largest == 0.0 => Err(DataError::Empty(kind)),
        Kind::Rna if whole => Err(DataError::RawCounts),
        Kind::Rna if largest > LARGEST_LOG_EXPRESSION => Err(DataError::NotLogScale(largest)),
        _ => Ok(()),
    }
}
