//! A matrix as CSV or TSV, with names in the first row and the first column.

use std::path::Path;

use csv::StringRecord;
use dynavelo_core::names::{Examples, has_barcode, is_known_tf, jaspar_name, match_cells};
use dynavelo_core::{Csr, NamedMatrix, Region};

use crate::Contents;
use crate::text::Records;
use crate::{IoError, Role, Source};

/// Reads a text matrix as it stands: its rows are the result's "cells". It is stored sparsely.
///
/// ```
/// let file = tempfile::NamedTempFile::new()?;
/// std::fs::write(&file, "peak,Spi1,Gata1\np1,1,0\np2,0,1\n")?;
/// assert_eq!(dynavelo_io::read_matrix(file.path())?.features(), ["Spi1", "Gata1"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_matrix(path: &Path) -> Result<NamedMatrix, IoError> {
    Ok(read_with_corner(path)?.1)
}

/// Reads a text matrix of nothing but numbers.
///
/// ```
/// let file = tempfile::NamedTempFile::new()?;
/// std::fs::write(&file, "1,2,3\n4,5,6\n")?;
/// assert_eq!(dynavelo_io::read_unnamed(file.path())?.dim(), (2, 3));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_unnamed(path: &Path) -> Result<ndarray::Array2<f32>, IoError> {
    let mut records = Records::open(path)?;
    let mut record = StringRecord::from(records.header.clone());
    let mut values = Vec::new();
    loop {
        for field in &record {
            let problem = || {
                format!(
                    "{field:?} is not a plain number; a matrix whose genes are named apart has no names of its own"
                )
            };
            values
                .push(records.number(field).ok_or_else(|| records.problem(&record, problem()))?
                    as f32);
        }
        if !records.next_row(&mut record)? {
            let width = records.header.len();
            return Ok(ndarray::Array2::from_shape_vec((values.len() / width, width), values)
                .expect("rows of one width"));
        }
    }
}

fn read_with_corner(path: &Path) -> Result<(String, NamedMatrix), IoError> {
    let mut records = Records::open(path)?;
    let mut record = StringRecord::new();
    let corner = records.header[0].to_lowercase();
    let columns = records.header[1..].to_vec();
    if records.header.iter().all(|name| !name.is_empty() && records.number(name).is_some()) {
        let problem = "the first row must name the columns, and the first column the rows".into();
        return Err(IoError::Line { path: path.into(), line: 1, problem });
    }
    let mut rows = Vec::new();
    let mut values = Csr::empty(columns.len());
    let mut row = Vec::new();
    while records.next_row(&mut record)? {
        if ["", "total", "sum"].iter().any(|name| record[0].eq_ignore_ascii_case(name)) {
            return Err(records.problem(
                &record,
                format!("{:?} is not the name of a cell or feature; remove this row", &record[0]),
            ));
        }
        for (field, column) in record.iter().skip(1).zip(&columns) {
            let flag = || {
                ["false", "true"]
                    .iter()
                    .position(|flag| field.eq_ignore_ascii_case(flag))
                    .map(|flag| flag as f64)
            };
            let problem = || {
                format!(
                    "{field:?} in column {column:?} is not a plain number; only the first column may hold text, and numbers have no thousands separator"
                )
            };
            row.push(
                records
                    .number(field)
                    .or_else(flag)
                    .ok_or_else(|| records.problem(&record, problem()))? as f32,
            );
        }
        values.push_row(row.drain(..).enumerate());
        rows.push(record[0].to_string());
    }
    if records.has_doubtful_points() {
        let reason = "its points could be decimal marks or separate thousands; save it with commas between the fields and plain numbers";
        return Err(IoError::Table { path: path.into(), problem: reason.into() });
    }
    Ok((corner, NamedMatrix::new(rows, columns, values.into()).map_err(IoError::in_file(path))?))
}

pub fn read(source: &Source, role: Role, cells: &[String]) -> Result<Contents, IoError> {
    let (corner, matrix) = read_with_corner(&source.path)?;
    let rows = matrix.cells().to_vec();
    let columns = matrix.features().to_vec();
    let rows_are_cells = match source.modality.as_deref() {
        Some("cells") => Some(true),
        Some("genes" | "motifs" | "peaks" | "features") => Some(false),
        Some(_) => None,
        None => rows_are_cells(&corner, &rows, &columns, cells),
    };
    let matrix = match rows_are_cells {
        Some(true) => matrix,
        Some(false) => NamedMatrix::new(columns, rows, matrix.values().transposed())
            .map_err(IoError::in_file(&source.path))?,
        None => {
            return Err(IoError::WhichWayRound {
                path: source.path.clone(),
                rows: Examples::of(rows),
                columns: Examples::of(columns),
            });
        }
    };
    if role != Role::Motif {
        return Ok(matrix.into());
    }
    let dense = NamedMatrix::new(
        matrix.cells().to_vec(),
        matrix.features().to_vec(),
        matrix.values().to_dense().into(),
    );
    Ok(dense.map_err(IoError::in_file(&source.path))?.into())
}

/// Takes the first piece of evidence that holds for one axis only.
fn rows_are_cells(
    corner: &str,
    rows: &[String],
    columns: &[String],
    cells: &[String],
) -> Option<bool> {
    let one_sided = |holds: &dyn Fn(&[String]) -> bool| {
        Some(holds(rows)).filter(|for_rows| *for_rows != holds(columns))
    };
    let most = |names: &[String], test: &dyn Fn(&str) -> bool| {
        2 * names.iter().filter(|name| test(name)).count() > names.len()
    };
    let begins = |name: &str, starts: &[&str]| {
        starts.iter().any(|start| name.to_lowercase().starts_with(start))
    };
    let is_feature = |name: &str| {
        let word = name.trim_prefix("z:").split(['_', ':', '(']).next().unwrap_or_default();
        is_known_tf(word)
            || jaspar_name(word).is_some()
            || begins(name, &["ensg0", "ensmusg0", "gene", "peak", "motif", "mt-", "rpl", "rps"])
    };
    let by_corner = || {
        let cell = begins(corner, &["cell", "barcode"]);
        let feature = begins(corner, &["gene", "feature", "symbol", "motif", "peak"]);
        (cell || feature).then_some(cell)
    };
    one_sided(&|names| !cells.is_empty() && match_cells(cells, names).is_ok())
        .or_else(|| {
            one_sided(&|names| most(names, &|name| has_barcode(name) || begins(name, &["cell"])))
        })
        .or_else(|| {
            one_sided(&|names| names.iter().filter(|name| is_feature(name)).count() >= 3)
                .map(|features| !features)
        })
        .or_else(|| {
            one_sided(&|names| {
                most(names, &|name| begins(name, &["chr"]) && Region::parse(name).is_some())
            })
            .map(|peaks| !peaks)
        })
        .or_else(by_corner)
}
