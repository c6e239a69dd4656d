use std::collections::HashSet;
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

    /// A column as numbers or flags if all its entries are, and otherwise as labels.
    pub fn column(&self, column: usize) -> Column {
        self.column_in(column, &(0..self.rows.len()).map(Some).collect::<Vec<_>>())
    }

    /// Only the given rows decide the type, so that a row of units or totals does not.
    pub(super) fn column_in(&self, column: usize, rows: &[Option<usize>]) -> Column {
        let fields: Vec<&str> =
            rows.iter().map(|row| row.map_or("", |row| &self.rows[row][column])).collect();
        let is_missing = |field: &str| self.records.number(field).is_some_and(f64::is_nan);
        let missing: Vec<bool> = fields.iter().map(|field| is_missing(field)).collect();
        let given: Vec<&str> = fields.iter().copied().filter(|field| !is_missing(field)).collect();
        let labels = Groups::new(&given);
        let nullable = |values: Column| match missing.contains(&true) {
            true => Column::Nullable { values: values.into(), missing: missing.clone() },
            false => values,
        };

        if self.are_numbers(labels.names()) {
            if !given.is_empty() && given.iter().all(|field| field.parse::<i64>().is_ok()) {
                let whole = fields.iter().map(|field| field.parse().unwrap_or(0));
                return nullable(Column::Integers(whole.collect()));
            }
            let number = |field: &&str| self.records.number(field).unwrap_or(f64::NAN);
            return Column::Numbers(fields.iter().map(number).collect());
        }
        let is_true = |field: &str| field.eq_ignore_ascii_case("true");
        if given.iter().all(|field| is_true(field) || field.eq_ignore_ascii_case("false")) {
            return nullable(Column::Flags(fields.iter().map(|field| is_true(field)).collect()));
        }
        let code = |field: &&str| labels.names().binary_search_by(|name| name.as_str().cmp(field));
        Column::of_codes(
            labels.names().to_vec(),
            fields.iter().map(|field| code(field).ok()).collect(),
        )
    }

    /// Not if one is padded, as `007` is, or if two are one number, as `1.1` and `1.10` are.
    fn are_numbers(&self, distinct: &[String]) -> bool {
        let mut seen = HashSet::new();
        distinct.iter().all(|field| {
            let is_padded = field.len() > 1
                && field.starts_with('0')
                && field.bytes().all(|byte| byte.is_ascii_digit());
            // Programs write exponents with a sign, so 1E1 is a clone or a well.
            let is_code =
                field.split_once('E').is_some_and(|(_, power)| !power.starts_with(['+', '-']));
            // Long identifiers are distinct as whole numbers, though not as floats.
            let whole = field.parse::<i64>().ok().filter(|whole| whole.unsigned_abs() > 1 << 53);
            let is_new = |number: f64| seen.insert((number.to_bits(), whole));
            !is_padded && !is_code && self.records.number(field).is_some_and(is_new)
        })
    }
}
