use std::borrow::Cow;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use crate::IoError;

/// One entry of a table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Field<'a> {
    /// Text, which stays text in a spreadsheet.
    Text(&'a str),
    /// A number. NaN is left empty.
    Number(f32),
    /// A number that needs the range or the digits, such as a p-value.
    Precise(f64),
    /// A whole number.
    Count(usize),
}

macro_rules! field_from {
    ($($type:ty => $make:expr),*) => {$(
        impl<'a> From<$type> for Field<'a> {
            fn from(value: $type) -> Self {
                $make(value)
            }
        }
    )*};
}

field_from!(
    &'a str => Field::Text,
    &'a String => |text: &'a String| Field::Text(text),
    f32 => Field::Number,
    f64 => Field::Precise,
    usize => Field::Count,
    bool => |flag| Field::Text(if flag { "true" } else { "false" })
);

/// An array of [`Field`]s, from values of their types.
#[macro_export]
macro_rules! fields {
    ($($value:expr),* $(,)?) => { [$($crate::Field::from($value)),*] };
}

/// A CSV file that is being written.
pub struct TableWriter {
    writer: csv::Writer<File>,
    path: PathBuf,
}

impl TableWriter {
    /// Starts with the header, whose names are separated by commas.
    pub fn create(path: &Path, header: &str) -> Result<Self, IoError> {
        let mut table = Self::open(path)?;
        table.row(header.split(',').map(Field::Text))?;
        Ok(table)
    }

    fn open(path: &Path) -> Result<Self, IoError> {
        let writer = csv::WriterBuilder::new().buffer_capacity(1 << 18).from_path(path);
        Ok(Self { writer: writer.map_err(IoError::writing(path))?, path: path.into() })
    }

    /// Adds a row, which has a field for each column.
    pub fn row<'a>(&mut self, fields: impl IntoIterator<Item = Field<'a>>) -> Result<(), IoError> {
        let (writer, mut digits) = (&mut self.writer, ryu::Buffer::new());
        let written = fields.into_iter().try_for_each(|field| match field {
            Field::Text(text) => writer.write_field(&*as_text(text)),
            Field::Number(value) if !value.is_nan() => writer.write_field(digits.format(value)),
            Field::Precise(value) if !value.is_nan() => writer.write_field(digits.format(value)),
            Field::Count(count) => writer.write_field(count.to_string()),
            _ => writer.write_field(""),
        });
        written
            .and_then(|()| writer.write_record(None::<&[u8]>))
            .map_err(IoError::writing(&self.path))
    }

    /// Writes what is left.
    pub fn finish(mut self) -> Result<(), IoError> {
        self.writer.flush().map_err(IoError::writing(&self.path))
    }
}

/// Writes a CSV file from its rows, the header first.
pub fn write_csv(path: &Path, rows: impl IntoIterator<Item = Vec<String>>) -> Result<(), IoError> {
    let mut table = TableWriter::open(path)?;
    rows.into_iter().try_for_each(|row| table.row(row.iter().map(Field::from)))?;
    table.finish()
}

/// Hands `visit` each row of a table that [`TableWriter`] wrote, the header first, until it returns false.
pub fn read_csv(path: &Path, mut visit: impl FnMut(&[&str]) -> bool) -> Result<(), IoError> {
    let mut read = || -> csv::Result<()> {
        let (mut reader, mut record) = (
            csv::ReaderBuilder::new().has_headers(false).from_path(path)?,
            csv::StringRecord::new(),
        );
        while reader.read_record(&mut record)?
            && visit(&record.iter().map(plain).collect::<Vec<_>>())
        {}
        Ok(())
    };
    read().map_err(IoError::damaged(path))
}

/// The reverse of [`as_text`].
fn plain(field: &str) -> &str {
    field.strip_prefix('\'').filter(|rest| as_text(rest) == field).unwrap_or(field)
}

/// Writes the rows of several such tables under the first one's header.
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
