use std::path::Path;

use csv::StringRecord;
use dynavelo_core::Groups;
use dynavelo_core::names::{Examples, rows_of_cells};

use super::{Records, lines};
use crate::{Column, IoError};

/// A small table with a header row, from CSV or TSV.
pub struct Table {
    records: Records,
    rows: Vec<StringRecord>,
}

impl Table {
    /// Reads a file. The delimiter is found; titles above the header and blank rows are skipped.
    pub fn read(path: &Path) -> Result<Self, IoError> {
        let (mut records, mut rows, mut record) =
            (Records::open(path)?, Vec::new(), StringRecord::new());
        while records.next_row(&mut record)? {
            rows.push(record.clone());
        }
        Ok(Self { records, rows })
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

    /// A column as text.
    pub fn text(&self, column: usize) -> Vec<String> {
        self.rows.iter().map(|row| row[column].into()).collect()
    }

    /// A column as numbers if all its entries are, and otherwise as labels.
    pub fn column(&self, column: usize) -> Column {
        self.column_in(column, &(0..self.rows.len()).map(Some).collect::<Vec<_>>())
    }

    /// Only the given rows decide the type, so that a row of units or totals does not.
    fn column_in(&self, column: usize, rows: &[Option<usize>]) -> Column {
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

    /// How many of `cells` the first column that names them has, and the other columns for all of them.
    pub fn annotations(&self, cells: &[String]) -> Result<(usize, Vec<(String, Column)>), IoError> {
        let mut attempts =
            (0..self.header().len()).map(|key| Ok((key, rows_of_cells(cells, &self.text(key))?)));
        let first = attempts.next().expect("a table has columns");
        let (key, rows) = first
            .or_else(|error| attempts.find(Result::is_ok).unwrap_or(Err(error)))
            .map_err(IoError::in_file(&self.records.path))?;
        let others = self
            .header()
            .iter()
            .enumerate()
            .filter(|(column, name)| *column != key && !name.is_empty());
        // A slash would make a group in HDF5.
        let columns =
            others.map(|(column, name)| (name.replace('/', "_"), self.column_in(column, &rows)));
        Ok((rows.iter().flatten().count(), columns.collect()))
    }
}

const GENE_HEADINGS: [&str; 8] =
    ["gene", "genes", "symbol", "gene_name", "gene_symbol", "name", "names", "x"];

/// Genes: a table's column such as `gene`, or one or more to a line, below an optional heading.
pub fn read_names(path: &Path) -> Result<Vec<String>, IoError> {
    let column = Table::read(path).ok().and_then(|table| {
        let column = GENE_HEADINGS.iter().find_map(|heading| table.find(&[heading]).ok())?;
        Some(Vec::from_iter(table.text(column).into_iter().filter(|name| !name.is_empty())))
    });
    if let Some(names) = column.filter(|names| !names.is_empty()) {
        return Ok(names);
    }
    let lines = lines(path)?;
    let rows = lines.iter().filter(|(_, line)| !line.starts_with('#')).map(|(_, line)| {
        let names = line.split(|c: char| c.is_whitespace() || matches!(c, ',' | ';' | '"'));
        names.filter(|name| !name.is_empty()).collect()
    });
    let rows: Vec<Vec<&str>> = rows.collect();
    let is_heading = |(index, row): (usize, &Vec<&str>)| {
        let text = row.join("_").to_lowercase();
        // Further down, TF is transferrin.
        GENE_HEADINGS.contains(&text.as_str()) || (index == 0 && text == "tf")
    };
    let first = rows.iter().enumerate().position(is_heading).map_or(0, |heading| heading + 1);
    Ok(rows[first..].concat().into_iter().map(String::from).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gene_list_reads_the_same_however_it_was_saved() {
        let forms = [
            "Pax4\nTF\nArx\n",
            "Pax4, TF;Arx",
            "TF\nPax4\nTF\nArx\n",
            "\u{feff}My markers, 2nd try\r\n\r\nGene symbol\r\nPax4\r\nTF\r\n\r\nArx\r\n",
            "\"\",\"x\"\n\"1\",\"Pax4\"\n\"2\",\"TF\"\n\"3\",\"Arx\"\n",
            "Markers\nname;Gene;logFC\npaired box;Pax4;1,5\ntransferrin;TF;2\n;;\naristaless;Arx;0,5\n",
        ];
        let file = tempfile::NamedTempFile::new().unwrap();
        for form in forms {
            std::fs::write(file.path(), form).unwrap();
            assert_eq!(read_names(file.path()).unwrap(), ["Pax4", "TF", "Arx"], "{form}");
        }
    }
}
