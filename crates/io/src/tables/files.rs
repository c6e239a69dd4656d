//! CSV files whose text stays text in a spreadsheet.

use std::borrow::Cow;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use dynavelo_core::tables::Field;

use crate::IoError;

/// A CSV file that is being written.
pub(super) struct CsvFile {
    writer: csv::Writer<File>,
    path: PathBuf,
}

impl CsvFile {
    pub fn create(path: &Path) -> Result<Self, IoError> {
        let writer = csv::WriterBuilder::new().buffer_capacity(1 << 18).from_path(path);
        Ok(Self { writer: writer.map_err(IoError::writing(path))?, path: path.into() })
    }

    pub fn row<'a>(&mut self, fields: impl IntoIterator<Item = Field<'a>>) -> Result<(), IoError> {
        let writer = &mut self.writer;
        let mut digits = ryu::Buffer::new();
        let written = fields.into_iter().try_for_each(|field| match field {
            Field::Absent => Ok(()),
            Field::Text(text) => writer.write_field(&*as_text(text)),
            Field::Number(value) if !value.is_nan() => writer.write_field(digits.format(value)),
            Field::Precise(value) if !value.is_nan() => writer.write_field(digits.format(value)),
            Field::Rounded(value) if value.is_finite() => writer.write_field(format!("{value:.4}")),
            Field::Number(_) | Field::Precise(_) | Field::Rounded(_) => writer.write_field(""),
            Field::Count(count) => {
                writer.write_field(count.format_into(&mut core::fmt::NumBuffer::new()))
            }
            Field::Flag(flag) => writer.write_field(if flag { "true" } else { "false" }),
        });
        written
            .and_then(|()| writer.write_record(None::<&[u8]>))
            .map_err(IoError::writing(&self.path))
    }

    pub fn finish(mut self) -> Result<(), IoError> {
        self.writer.flush().map_err(IoError::writing(&self.path))
    }
}

/// Writes a CSV file from its rows, the header first.
///
/// ```
/// let file = tempfile::NamedTempFile::new()?;
/// dynavelo_io::write_csv(file.path(), [vec!["group".into()], vec!["=1+1".into()]])?;
/// assert_eq!(std::fs::read_to_string(&file)?, "group\n'=1+1\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn write_csv(path: &Path, rows: impl IntoIterator<Item = Vec<String>>) -> Result<(), IoError> {
    let mut file = CsvFile::create(path)?;
    for row in rows {
        file.row(row.iter().map(|text| Field::Text(text)))?;
    }
    file.finish()
}

/// Hands `visit` each row of a table that this crate wrote, the header first, until it returns false.
///
/// ```
/// use dynavelo_io::{read_csv, write_csv};
///
/// let file = tempfile::NamedTempFile::new()?;
/// write_csv(file.path(), [vec!["gene".into()], vec!["=1+1".into()]])?;
/// let mut fields = Vec::new();
/// read_csv(file.path(), |row| {
///     fields.push(row[0].to_string());
///     true
/// })?;
/// assert_eq!(fields, ["gene", "=1+1"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_csv(path: &Path, mut visit: impl FnMut(&[&str]) -> bool) -> Result<(), IoError> {
    let mut read = || -> csv::Result<()> {
        let mut reader = csv::ReaderBuilder::new().has_headers(false).from_path(path)?;
        let mut record = csv::StringRecord::new();
        while reader.read_record(&mut record)? {
            let fields: Vec<&str> = record.iter().map(plain).collect();
            if !visit(&fields) {
                break;
            }
        }
        Ok(())
    };
    read().map_err(IoError::damaged(path))
}

/// The rows of a small table that this crate wrote, without the header.
pub fn read_rows(path: &Path) -> Result<Vec<Vec<String>>, IoError> {
    let mut rows = Vec::new();
    read_csv(path, |fields| {
        rows.push(fields.iter().copied().map(String::from).collect());
        true
    })?;
    Ok(rows.into_iter().skip(1).collect())
}

/// The reverse of [`as_text`].
fn plain(field: &str) -> &str {
    field.strip_prefix('\'').filter(|rest| as_text(rest) == field).unwrap_or(field)
}

/// Writes the rows of several such tables under the first one's header.
///
/// ```
/// let file = tempfile::NamedTempFile::new()?;
/// std::fs::write(&file, "gene\nSpi1\n")?;
/// let joined = tempfile::NamedTempFile::new()?;
/// dynavelo_io::join_csv(&[file.path().into(), file.path().into()], joined.path())?;
/// assert_eq!(std::fs::read_to_string(&joined)?, "gene\nSpi1\nSpi1\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn join_csv(parts: &[PathBuf], path: &Path) -> Result<(), IoError> {
    let mut joined = File::create(path).map_err(IoError::writing(path))?;
    for (index, part) in parts.iter().enumerate() {
        let mut rows = BufReader::new(File::open(part).map_err(IoError::reading(part))?);
        if index > 0 {
            rows.skip_until(b'\n').map_err(IoError::reading(part))?;
        }
        std::io::copy(&mut rows, &mut joined).map_err(IoError::writing(path))?;
    }
    Ok(())
}

/// Spreadsheets run a field that begins like a formula, unless an apostrophe comes first.
fn as_text(field: &str) -> Cow<'_, str> {
    let formula =
        field.starts_with(['=', '+', '-', '@', '\t', '\r']) && field.parse::<f64>().is_err();
    if formula { format!("'{field}").into() } else { field.into() }
}

#[cfg(test)]
mod tests {
    #[test]
    fn formulas_become_text_and_numbers_stay() {
        let fields = ["=A1", "-1e-3", "-x", "Cd4"].map(super::as_text);
        assert_eq!(fields, ["'=A1", "-1e-3", "'-x", "Cd4"]);
    }
}
