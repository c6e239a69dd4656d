//! From typed rows to a file or a frame.

use dynavelo_core::tables::{Field, Row, Schema};

use super::files::CsvFile;
use super::frame::Frame;
use crate::{IoError, Item, Place, Shelf};

/// A table that is being written. Its first row tells which optional columns it has.
///
/// ```
/// use dynavelo_io::TableWriter;
/// use dynavelo_io::core::tables::{FlowRow, Row};
///
/// let file = tempfile::NamedTempFile::new()?;
/// let mut table = TableWriter::create(file.path(), FlowRow::SCHEMA)?;
/// table.rows([FlowRow { from: "stem", to: "late", net_flow: 0.25 }])?;
/// table.finish()?;
/// assert_eq!(std::fs::read_to_string(file.path())?, "from,to,net_flow\nstem,late,0.25\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct TableWriter {
    schema: &'static Schema,
    /// The headings of further columns of numbers.
    further: Vec<String>,
    has_header: bool,
    sink: Sink,
}

enum Sink {
    File(Box<CsvFile>),
    Memory { frame: Frame, shelf: Shelf, name: String },
}

impl TableWriter {
    /// For rows of `schema`.
    pub fn create(place: impl Into<Place>, schema: &'static Schema) -> Result<Self, IoError> {
        let sink = match place.into() {
            Place::File(path) => Sink::File(Box::new(CsvFile::create(&path)?)),
            Place::Memory(shelf, name) => {
                Sink::Memory { frame: Frame::new(schema, &[]), shelf, name }
            }
        };
        Ok(Self { schema, further: Vec::new(), has_header: false, sink })
    }

    /// Adds columns of numbers, which [`row_with`](Self::row_with) fills.
    pub fn with_columns(self, headings: Vec<String>) -> Self {
        Self { further: headings, ..self }
    }

    /// Adds rows.
    pub fn rows<R: Row>(&mut self, rows: impl IntoIterator<Item = R>) -> Result<(), IoError> {
        rows.into_iter().try_for_each(|row| self.row_with(&row, &[]))
    }

    /// Adds a row, with a number for each further column.
    pub fn row_with<R: Row>(&mut self, row: &R, numbers: &[f32]) -> Result<(), IoError> {
        if !self.has_header {
            assert_eq!(R::SCHEMA, self.schema, "a row of another table");
            self.start(row.fields().into_iter().map(|field| field != Field::Absent))?;
        }
        let fields = row.fields().into_iter().chain(numbers.iter().copied().map(Field::Number));
        match &mut self.sink {
            Sink::File(file) => file.row(fields)?,
            Sink::Memory { frame, .. } => frame.push(fields),
        }
        Ok(())
    }

    /// Completes the table.
    pub fn finish(mut self) -> Result<(), IoError> {
        if !self.has_header {
            self.start(self.schema.columns.iter().map(|column| !column.is_optional))?;
        }
        match self.sink {
            Sink::File(file) => file.finish()?,
            Sink::Memory { frame, shelf, name } => shelf.put(&name, Item::Table(frame)),
        }
        Ok(())
    }

    /// Writes the header, of the columns that are `present`.
    fn start(&mut self, present: impl Iterator<Item = bool>) -> Result<(), IoError> {
        let columns = self.schema.columns.iter().zip(present);
        let declared = columns.filter_map(|(column, is_present)| is_present.then_some(column.name));
        let header: Vec<&str> = declared.chain(self.further.iter().map(String::as_str)).collect();
        match &mut self.sink {
            Sink::File(file) => file.row(header.into_iter().map(Field::Text))?,
            Sink::Memory { frame, .. } => *frame = Frame::new(self.schema, &header),
        }
        self.has_header = true;
        Ok(())
    }
}
