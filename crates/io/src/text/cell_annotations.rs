//! A table's rows, as annotations of cells.

use dynavelo_core::names::{Pairing, as_numbers, counts_rows};

use super::Table;
use crate::{Column, IoError};

/// What a table says of some cells.
#[derive(Clone, Debug, PartialEq)]
pub struct CellAnnotations {
    /// The heading of the column that names them.
    pub key: String,
    /// How they were found in it.
    pub pairing: Pairing,
    /// How many it has.
    pub matched: usize,
    /// Its other columns, with missing values for the cells that it lacks.
    pub columns: Vec<(String, Column)>,
}

impl Table {
    /// The other columns for these `rows` of `cells`, by the column that names the cells.
    pub fn annotations(
        &self,
        cells: &[String],
        rows: &[usize],
    ) -> Result<CellAnnotations, IoError> {
        let (key, pairing) = self.key_column(cells, rows)?;
        let own_rows = pairing.rows();
        let own_rows: Vec<_> = rows.iter().map(|row| own_rows[*row]).collect();
        let mut columns = Vec::new();
        for (column, name) in self.header().iter().enumerate() {
            if column != key && !name.is_empty() {
                // A slash would make a group in HDF5.
                columns.push((name.replace('/', "_"), self.column_in(column, &own_rows)));
            }
        }
        let matched = own_rows.iter().flatten().count();
        Ok(CellAnnotations { key: self.header()[key].clone(), pairing, matched, columns })
    }

    /// The first column that names the cells. Where names are numbers, any column might by chance.
    fn key_column(&self, cells: &[String], rows: &[usize]) -> Result<(usize, Pairing), IoError> {
        let are_numbers = as_numbers(cells).is_some();
        let mut first_error = None;
        let mut keys = Vec::new();
        let mut row_numbers = None;
        for column in 0..self.header().len() {
            let names = self.text(column);
            match Pairing::of_rows(cells, rows, &names) {
                Ok(pairing) if !are_numbers => return Ok((column, pairing)),
                Ok(pairing) if !counts_rows(&names) => keys.push((column, pairing)),
                Ok(pairing) => row_numbers = row_numbers.or(Some((column, pairing))),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        let path = self.path();
        if let Some(((first, pairing), others)) = keys.split_first()
            && let Some((second, _)) = others.iter().find(|(_, own)| own.rows() != pairing.rows())
        {
            let problem = format!(
                "the columns {:?} and {:?} could both name the cells, and they disagree; remove the one that does not",
                self.header()[*first],
                self.header()[*second]
            );
            return Err(IoError::Table { path: path.into(), problem });
        }
        let found = keys.into_iter().next().or(row_numbers);
        found.ok_or_else(|| IoError::in_file(path)(first_error.expect("a table has columns")))
    }
}
