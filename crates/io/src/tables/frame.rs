//! A table in memory, column by column.

use std::collections::HashMap;
use std::path::Path;

use dynavelo_core::tables::{ColumnType, Field, Schema, schema_of};

use super::files::{CsvFile, read_csv};
use crate::IoError;

/// One of the tables that [`Schema`]s describe.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    /// Its columns under their headings, in order.
    pub columns: Vec<(String, FrameColumn)>,
    /// For each column, the code of each label so far.
    codes: Vec<HashMap<String, u32>>,
}

/// The entries of one column.
#[derive(Clone, Debug, PartialEq)]
pub enum FrameColumn {
    /// Text.
    Labels {
        /// The distinct entries, in order of first mention.
        names: Vec<String>,
        /// Each row's position among them.
        codes: Vec<u32>,
    },
    /// With NaN where one is missing.
    Numbers(Vec<f32>),
    /// The same in double precision.
    Precise(Vec<f64>),
    /// Whole numbers.
    Counts(Vec<usize>),
    /// Yes or no.
    Flags(Vec<bool>),
}

impl Frame {
    /// With no rows yet.
    pub(super) fn new(schema: &Schema, header: &[&str]) -> Self {
        let empty = |heading: &str| match schema.type_of(heading) {
            ColumnType::Text => FrameColumn::Labels { names: Vec::new(), codes: Vec::new() },
            ColumnType::Number => FrameColumn::Numbers(Vec::new()),
            ColumnType::Precise => FrameColumn::Precise(Vec::new()),
            ColumnType::Count => FrameColumn::Counts(Vec::new()),
            ColumnType::Flag => FrameColumn::Flags(Vec::new()),
        };
        Self {
            columns: header.iter().map(|heading| (heading.to_string(), empty(heading))).collect(),
            codes: vec![HashMap::new(); header.len()],
        }
    }

    /// Reads a file that a [`TableWriter`](crate::TableWriter) wrote; `None` for any other table.
    ///
    /// ```
    /// use dynavelo_io::{Frame, FrameColumn};
    ///
    /// let file = tempfile::NamedTempFile::new()?;
    /// std::fs::write(&file, "gene,variance\n007,0.5\n")?;
    /// let table = Frame::read(file.path())?.ok_or("not one of our tables")?;
    /// assert_eq!(table.columns[0].1, FrameColumn::Labels { names: vec!["007".into()], codes: vec![0] });
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn read(path: &Path) -> Result<Option<Self>, IoError> {
        let mut frame: Option<Self> = None;
        read_csv(path, |fields| {
            match &mut frame {
                Some(frame) => frame.push(fields.iter().copied().map(Field::Text)),
                None => frame = schema_of(fields).map(|schema| Self::new(schema, fields)),
            }
            frame.is_some()
        })?;
        Ok(frame)
    }

    /// Writes a CSV file.
    pub fn write(&self, path: &Path) -> Result<(), IoError> {
        let mut file = CsvFile::create(path)?;
        file.row(self.columns.iter().map(|(heading, _)| Field::Text(heading)))?;
        for row in 0..self.rows() {
            file.row(self.columns.iter().map(|(_, column)| column.field(row)))?;
        }
        file.finish()
    }

    /// How many it has.
    pub fn rows(&self) -> usize {
        match self.columns.first() {
            Some((_, FrameColumn::Labels { codes, .. })) => codes.len(),
            Some((_, FrameColumn::Numbers(values))) => values.len(),
            Some((_, FrameColumn::Precise(values))) => values.len(),
            Some((_, FrameColumn::Counts(values))) => values.len(),
            Some((_, FrameColumn::Flags(values))) => values.len(),
            None => 0,
        }
    }

    /// Adds a row. Text in a column of another type is read as that type.
    pub(super) fn push<'a>(&mut self, fields: impl IntoIterator<Item = Field<'a>>) {
        let fields = fields.into_iter().filter(|field| *field != Field::Absent);
        let columns = self.columns.iter_mut().zip(&mut self.codes);
        for (((_, column), known), field) in columns.zip(fields) {
            match column {
                FrameColumn::Labels { names, codes } => {
                    let label = if let Field::Text(text) = field { text } else { "" };
                    if !known.contains_key(label) {
                        known.insert(label.into(), names.len() as u32);
                        names.push(label.into());
                    }
                    codes.push(known[label]);
                }
                FrameColumn::Numbers(values) => values.push(number(field) as f32),
                FrameColumn::Precise(values) => values.push(number(field)),
                FrameColumn::Counts(values) => values.push(number(field) as usize),
                FrameColumn::Flags(values) => {
                    values.push(matches!(field, Field::Flag(true) | Field::Text("true")));
                }
            }
        }
    }
}

impl FrameColumn {
    fn field(&self, row: usize) -> Field<'_> {
        match self {
            Self::Labels { names, codes } => Field::Text(&names[codes[row] as usize]),
            Self::Numbers(values) => Field::Number(values[row]),
            Self::Precise(values) => Field::Precise(values[row]),
            Self::Counts(values) => Field::Count(values[row]),
            Self::Flags(values) => Field::Flag(values[row]),
        }
    }
}

fn number(field: Field) -> f64 {
    match field {
        Field::Text(text) => text.parse().unwrap_or(f64::NAN),
        Field::Number(value) => value.into(),
        Field::Precise(value) | Field::Rounded(value) => value,
        Field::Count(count) => count as f64,
        Field::Flag(_) | Field::Absent => f64::NAN,
    }
}
