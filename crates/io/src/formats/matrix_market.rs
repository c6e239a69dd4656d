//! One matrix in MatrixMarket's coordinate format.

use std::io::BufRead;
use std::path::Path;

use dynavelo_core::Csr;

use crate::IoError;
use crate::text::{open, unreadable};

/// Older STARsolo puts spliced, unspliced and ambiguous counts on each line.
const SPLICING_FORMS: usize = 3;

/// What a file's matrix must be, which its lists of names tell.
#[derive(Clone, Copy)]
pub struct Shape {
    pub cells: usize,
    pub features: usize,
    /// How its tool writes it, which matters only if it is square.
    pub has_cells_as_rows: bool,
}

/// As cells × features, whichever way round the file is.
pub fn read(path: &Path, shape: Shape) -> Result<Csr, IoError> {
    Ok(read_all(path, shape)?.swap_remove(0))
}

/// A matrix for each value that the lines have.
pub fn read_all(path: &Path, shape: Shape) -> Result<Vec<Csr>, IoError> {
    let mut text = open(path)?;
    let mut line = String::new();
    let mut entries = None::<Entries>;
    for number in 1.. {
        line.clear();
        if text.read_line(&mut line).map_err(|error| unreadable(path, error))? == 0 {
            break;
        }
        let outcome = match &mut entries {
            _ if line.starts_with("%%") => check_banner(&line),
            _ if line.starts_with('%') || line.trim_ascii().is_empty() => Ok(()),
            Some(entries) => entries.add(&line),
            None => Entries::start(&line, shape).map(|started| entries = Some(started)),
        };
        outcome.map_err(|problem| IoError::Line { path: path.into(), line: number, problem })?;
    }
    match entries {
        Some(entries) if entries.read == entries.stated => Ok(entries.into_matrices()),
        entries => Err(IoError::damaged(path)(format!(
            "it has {} entries, which is not the stated number",
            entries.map_or(0, |entries| entries.read)
        ))),
    }
}

fn check_banner(line: &str) -> Result<(), String> {
    match line.contains("coordinate") && line.contains("general") {
        true => Ok(()),
        false => Err("only MatrixMarket's general coordinate format is read".into()),
    }
}

/// The entries so far.
struct Entries {
    shape: Shape,
    /// For each value of a line, each cell's features and values.
    matrices: Vec<Vec<Vec<(u32, f32)>>>,
    stated: usize,
    read: usize,
}

impl Entries {
    fn start(line: &str, mut shape: Shape) -> Result<Self, String> {
        let Shape { cells, features, .. } = shape;
        // R writes 100000 as 1e+05.
        let sizes =
            line.split_ascii_whitespace().map(|size| Some(size.parse::<f64>().ok()? as usize));
        let Some(&[rows, columns, stated]) = sizes.collect::<Option<Vec<_>>>().as_deref() else {
            return Err("this needs the numbers of rows, columns and entries".into());
        };
        if [rows, columns] != [cells, features] && [columns, rows] != [cells, features] {
            return Err(format!(
                "the matrix is {rows} × {columns}, but there are {features} features and {cells} barcodes; use the files of one sample"
            ));
        } else if cells != features {
            shape.has_cells_as_rows = rows == cells;
        }
        Ok(Self { shape, matrices: vec![vec![Vec::new(); cells]], stated, read: 0 })
    }

    fn add(&mut self, line: &str) -> Result<(), String> {
        let unclear = || "this needs two positions and a value; copy the file again".to_string();
        let mut fields = line.split_ascii_whitespace();
        let mut position = || fields.next()?.parse::<usize>().ok();
        let (row, column) = position().zip(position()).ok_or_else(unclear)?;
        let (cell, feature) =
            if self.shape.has_cells_as_rows { (row, column) } else { (column, row) };
        if !(1..=self.shape.cells).contains(&cell) || !(1..=self.shape.features).contains(&feature)
        {
            return Err("this entry lies outside the matrix; copy the file again".into());
        }
        if self.read == 0 && fields.clone().count() == SPLICING_FORMS {
            self.matrices.resize(SPLICING_FORMS, self.matrices[0].clone());
        }
        // A pattern matrix has no values.
        let mut otherwise = (self.matrices.len() == 1).then_some("1");
        for matrix in &mut self.matrices {
            let value = fields.next().or(otherwise.take()).and_then(|text| text.parse().ok());
            matrix[cell - 1].push((feature as u32 - 1, value.ok_or_else(unclear)?));
        }
        if fields.next().is_some() {
            return Err(
                "this has more values than MatrixMarket allows, or than the first entry".into()
            );
        }
        self.read += 1;
        Ok(())
    }

    fn into_matrices(self) -> Vec<Csr> {
        let widened = |row: Vec<(u32, f32)>| {
            row.into_iter().map(|(feature, value)| (feature as usize, value))
        };
        let matrix =
            |rows: Vec<_>| Csr::from_rows(self.shape.features, rows.into_iter().map(widened));
        self.matrices.into_iter().map(matrix).collect()
    }
}
