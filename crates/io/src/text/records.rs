//! Delimited text: finds the delimiter and the header, and reads numbers.

use std::cell::Cell;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use csv::{ReaderBuilder, StringRecord, Trim};

use super::{open, unreadable};
use crate::IoError;

/// In order of preference: a semicolon file may have commas in its numbers, but not the reverse.
const DELIMITERS: [u8; 5] = *b"\t;,| ";
const SAMPLE_LINES: usize = 40;

pub struct Records {
    pub path: PathBuf,
    /// A name for each column. R leaves out the first; it is then empty.
    pub header: Vec<String>,
    pub header_line: usize,
    reader: csv::Reader<Box<dyn Read>>,
    delimiter: u8,
    decimal_mark: Cell<Option<char>>,
    /// Whether a mark was seen that cannot separate thousands.
    has_fraction: Cell<bool>,
}

impl Records {
    pub fn open(path: &Path) -> Result<Self, IoError> {
        let mut text = open(path)?;
        let mut sample = Vec::new();
        for _ in 0..SAMPLE_LINES {
            std::io::BufRead::read_until(&mut text, b'\n', &mut sample)
                .map_err(|error| unreadable(path, error))?;
        }
        let layouts = DELIMITERS.map(|delimiter| (delimiter, usual_width(&sample, delimiter)));
        let most_rows = layouts.iter().map(|(_, (_, rows))| *rows).max().unwrap_or(0);
        let found = layouts.into_iter().find(|(_, (_, rows))| *rows > 0 && 2 * rows >= most_rows);
        let (delimiter, (width, _)) =
            found.ok_or_else(|| unreadable(path, "it has no table of two or more columns"))?;
        let reader = reader(Box::new(Cursor::new(sample).chain(text)) as Box<dyn Read>, delimiter);
        let mut records = Self {
            path: path.into(),
            header: Vec::new(),
            header_line: 0,
            reader,
            delimiter,
            decimal_mark: None.into(),
            has_fraction: false.into(),
        };

        // Titles and notes above the header are narrower than the table.
        let mut record = StringRecord::new();
        while records.read(&mut record)? {
            let filled = record
                .iter()
                .enumerate()
                .filter(|(_, field)| !field.is_empty())
                .last()
                .map_or(0, |(at, _)| at + 1);
            if filled > 1 && filled + 1 >= width && !record[0].starts_with("# ") {
                let corner = (record.len() + 1 == width).then(String::new);
                records.header = corner
                    .into_iter()
                    .chain(record.iter().take(filled).map(String::from))
                    .collect();
                records.header_line = records.line_of(&record);
                return Ok(records);
            }
        }
        Err(unreadable(path, "it has no header row"))
    }

    /// Reads the next row, which has a field for each column.
    pub fn next_row(&mut self, record: &mut StringRecord) -> Result<bool, IoError> {
        if !self.read(record)? {
            return Ok(false);
        }
        let width = self.header.len();
        if record.len() < width || record.iter().skip(width).any(|field| !field.is_empty()) {
            return Err(self.problem(record, format!("it has {} fields, and the header {width}; give every row a field for each column", record.len())));
        }
        record.truncate(width);
        Ok(true)
    }

    fn read(&mut self, record: &mut StringRecord) -> Result<bool, IoError> {
        while self.reader.read_record(record).map_err(|error| unreadable(&self.path, error))? {
            if record.iter().any(|field| !field.is_empty()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// NaN for a missing value; `None` for text. A decimal comma counts only between semicolons.
    pub fn number(&self, field: &str) -> Option<f64> {
        if self.delimiter == b';'
            && let Some(mark) = field.chars().find(|c| matches!(c, '.' | ','))
        {
            let number = field.replace(',', ".").parse().ok()?;
            let (whole, fraction) = field.trim_start_matches('-').split_once(mark)?;
            self.has_fraction
                .update(|seen| seen || whole == "0" || whole.len() > 3 || fraction.len() != 3);
            // With both marks in one file, one of them separates thousands.
            return (self
                .decimal_mark
                .replace(self.decimal_mark.get().or(Some(mark)))
                .unwrap_or(mark)
                == mark)
                .then_some(number);
        }
        match field {
            "0" => Some(0.0),
            "" | "NA" | "N/A" | "#N/A" | "<NA>" => Some(f64::NAN),
            _ => field.parse().ok(),
        }
    }

    /// Whether every number with a point so far looks like 1.234, where a point may mean thousands.
    pub fn has_doubtful_points(&self) -> bool {
        self.decimal_mark.get() == Some('.') && !self.has_fraction.get()
    }

    pub fn problem(&self, record: &StringRecord, problem: String) -> IoError {
        IoError::Line { path: self.path.clone(), line: self.line_of(record), problem }
    }

    /// A record that was not read from the file is a copy of the header.
    fn line_of(&self, record: &StringRecord) -> usize {
        record.position().map_or(self.header_line, |at| at.line() as usize)
    }
}

fn reader<R: Read>(text: R, delimiter: u8) -> csv::Reader<R> {
    ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .trim(Trim::All)
        .from_reader(text)
}

/// The commonest number of fields above one, and how many rows have it.
fn usual_width(sample: &[u8], delimiter: u8) -> (usize, usize) {
    let records = reader(sample, delimiter).into_byte_records().flatten().take(SAMPLE_LINES);
    let mut widths: Vec<usize> =
        records.map(|record| record.len()).filter(|width| *width > 1).collect();
    widths.sort_unstable();
    widths
        .chunk_by(usize::eq)
        .map(|same| (same[0], same.len()))
        .max_by_key(|(_, rows)| *rows)
        .unwrap_or((0, 0))
}
