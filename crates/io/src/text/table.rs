use std::path::Path;

use csv::StringRecord;
use dynavelo_core::Groups;
use dynavelo_core::names::Examples;

use super::Records;
use crate::{Column, IoError};

/// A small table with a header row, from CSV or TSV.
///
/// ```
/// use dynavelo_io::{Column, Table};
///
/// let file = tempfile::NamedTempFile::new()?;
/// std::fs::write(&file, "Cell;Day\na;1,5\nb;2\n")?;
/// let table = Table::read(file.path())?;
/// assert_eq!(table.column(table.find(&["day"])?), Column::Numbers(vec![1.5, 2.0]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Table {
    records: Records,
    rows: Vec<StringRecord>,
}

impl Table {
    /// Reads a file. The delimiter is found; titles above the header and blank rows are skipped.
    pub fn read(path: &Path) -> Result<Self, IoError> {
        let mut records = Records::open(path)?;
        let mut rows = Vec::new();
        let mut record = StringRecord::new();
        while records.next_row(&mut record)? {
            rows.push(record.clone());
        }
        Ok(Self { records, rows })
    }

    pub(super) fn path(&self) -> &Path {
        &self.records.path
    }

    /// The columns' names.
    pub fn header(&self) -> &[String] {
        &self.records.header
    }

    /// The position of the column that has one of `names`, in any letter case.
    pub fn find(&self, names: &[&str]) -> Result<usize, IoError> {
        let found = self
            .header()
            .iter()
            .position(|header| names.iter().any(|name| name.eq_ignore_ascii_case(header)));
        found.ok_or_else(|| IoError::Line {
            path: self.records.path.clone(),
            line: self.records.header_line,
            problem: format!(
                "the header needs a column {:?}, and has {}",
                names[0],
                Examples::up_to(30, self.header())
            ),
        })
    }

    /// One entry.
    pub fn field(&self, row: usize, column: usize) -> &str {
        &self.rows[row][column]
    }

    /// A column as text.
    pub fn text(&self, column: usize) -> Vec<String> {
        self.rows.iter().map(|row| row[column].into()).collect()
    }

    /// A column as numbers if all its entries are, and otherwise as labels.
    pub fn column(&self, column: usize) -> Column {
        self.column_in(column, &(0..self.rows.len()).map(Some).collect::<Vec<_>>())
    }

    /// Only the given rows decide the type, so that a row of units or totals does not.
    pub(super) fn column_in(&self, column: usize, rows: &[Option<usize>]) -> Column {
        let fields: Vec<&str> =
            rows.iter().map(|row| row.map_or("", |row| &self.rows[row][column])).collect();
        // Labels such as 007 are not numbers.
        let padded = |field: &str| {
            field.len() > 1
                && field.starts_with('0')
                && field.bytes().all(|byte| byte.is_ascii_digit())
        };
        let numbers =
            fields.iter().map(|field| self.records.number(field).filter(|_| !padded(field)));
        let whole = fields.iter().map(|field| field.parse().ok().filter(|_| !padded(field)));
        if let Some(whole) = whole.collect() {
            return Column::Integers(whole);
        } else if let Some(numbers) = numbers.collect() {
            return Column::Numbers(numbers);
        }
        let is_missing = |field: &str| self.records.number(field).is_some_and(f64::is_nan);
        let labels =
            Groups::new(&fields.iter().filter(|field| !is_missing(field)).collect::<Vec<_>>());
        let codes = fields
            .iter()
            .map(|field| labels.names().binary_search_by(|name| name.as_str().cmp(field)).ok());
        Column::Categories { codes: codes.collect(), names: labels.names().to_vec() }
    }
}
