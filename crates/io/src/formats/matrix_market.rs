//! A folder of `matrix.mtx`, `features.tsv` and `barcodes.tsv`, each plain or gzip.

use std::io::BufRead;
use std::path::{Path, PathBuf};

use dynavelo_core::Csr;
use dynavelo_core::names::Examples;

use super::cell_ranger::Features;
use crate::Contents;
use crate::text::{lines, open, unreadable};
use crate::{IoError, Role};

/// `path` is the folder, Cell Ranger's folder above it, or the matrix in a folder of several samples.
pub fn read(path: &Path, role: Role) -> Result<Contents, IoError> {
    let inner = ["filtered_feature_bc_matrix", "outs/filtered_feature_bc_matrix"]
        .map(|name| path.join(name));
    let (folder, prefix) = match inner.iter().find(|inner| inner.is_dir()) {
        Some(inner) => (inner.as_path(), String::new()),
        None if path.is_dir() => (path, String::new()),
        None => {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            (
                path.parent().filter(|parent| parent.is_dir()).unwrap_or(Path::new(".")),
                name.rsplit_once("matrix.mtx").unzip().0.unwrap_or("").into(),
            )
        }
    };
    let entries = std::fs::read_dir(folder).map_err(IoError::reading(folder))?;
    let mut files: Vec<String> =
        entries.flatten().map(|entry| entry.file_name().to_string_lossy().into()).collect();
    files.retain(|file| file.starts_with(&prefix) && !file.starts_with('.'));
    files.sort();
    let find = |endings: &[&str]| -> Result<PathBuf, IoError> {
        let is_match = |file: &&String| {
            endings.iter().any(|ending| {
                file.trim_suffix(".gz")
                    .strip_suffix(ending)
                    .is_some_and(|start| !start.ends_with("un"))
            })
        };
        let found: Vec<&String> = files.iter().filter(is_match).collect();
        match found.first() {
            Some(first)
                if found.iter().all(|file| file.trim_suffix(".gz") == first.trim_suffix(".gz")) =>
            {
                Ok(folder.join(first))
            }
            _ => Err(IoError::NotMatrixFolder {
                path: folder.into(),
                needed: endings[0].into(),
                present: Examples::up_to(10, &files),
            }),
        }
    };
    let fields = |path: PathBuf| -> Result<Vec<Vec<String>>, IoError> {
        Ok(lines(&path)?
            .iter()
            .map(|(_, line)| line.split('\t').map(|field| field.trim_matches('"').into()).collect())
            .collect())
    };
    let cells: Vec<String> =
        fields(find(&["barcodes.tsv"])?)?.into_iter().map(|mut row| row.swap_remove(0)).collect();
    let features = find(&["features.tsv", "genes.tsv", "peaks.bed"])?;
    let is_bed = features.to_string_lossy().trim_suffix(".gz").ends_with(".bed");
    let mut rows = fields(features)?;
    if is_bed {
        rows.retain(|row| !row[0].starts_with('#'));
        rows.iter_mut().for_each(|row| {
            *row = vec![format!("{}:{}", row[0], row[1..row.len().min(3)].join("-"))]
        });
    }
    let interval = |row: &Vec<String>| match row.as_slice() {
        [_, _, _, chromosome, start, end] => Some(format!("{chromosome}:{start}-{end}")),
        _ => None,
    };
    let features = Features {
        ids: rows.iter().map(|row| row[0].clone()).collect(),
        names: rows.iter().map(|row| row.get(1).unwrap_or(&row[0]).clone()).collect(),
        types: rows.iter().map_while(|row| row.get(2).cloned()).collect(),
        intervals: rows.iter().map(interval).collect::<Option<_>>().unwrap_or_default(),
    };
    let shape = [cells.len(), rows.len()];
    // STARsolo writes these two.
    let layers = ["spliced", "unspliced"]
        .into_iter()
        .filter_map(|name| Some((name, find(&[&format!("{name}.mtx")]).ok()?)));
    let layers = layers
        .map(|(name, path)| Ok((name.to_string(), entries_of(&path, shape)?)))
        .collect::<Result<Vec<_>, IoError>>()?;
    let counts = match (find(&["matrix.mtx"]), layers.first()) {
        _ if path.is_file() => entries_of(path, shape)?,
        (Err(_), Some((_, spliced))) => spliced.clone(),
        (matrix, _) => entries_of(&matrix?, shape)?,
    };
    features.contents(path, role, cells, counts, layers)
}

/// The file may be features × cells, as Cell Ranger writes it, or cells × features.
fn entries_of(path: &Path, [cells, features]: [usize; 2]) -> Result<Csr, IoError> {
    let mut text = open(path)?;
    let mut line = String::new();
    let mut number = 0;
    let mut rows = vec![Vec::<(u32, f32)>::new(); cells];
    let mut size = None;
    let mut entries = 0;
    loop {
        line.clear();
        number += 1;
        if text.read_line(&mut line).map_err(|error| unreadable(path, error))? == 0 {
            break;
        }
        let problem = |problem: &str| IoError::Line {
            path: path.into(),
            line: number,
            problem: problem.into(),
        };
        if line.starts_with("%%") && !(line.contains("coordinate") && line.contains("general")) {
            return Err(problem("only MatrixMarket's general coordinate format is read"));
        } else if line.starts_with('%') || line.trim_ascii().is_empty() {
            continue;
        }
        let mut fields = line.split_ascii_whitespace();
        let mut index = || fields.next()?.parse::<usize>().ok();
        // A pattern matrix has no values.
        let entry = index().zip(index()).zip(fields.next().unwrap_or("1").parse::<f64>().ok());
        let ((row, column), value) = entry
            .ok_or_else(|| problem("this needs two positions and a value; copy the file again"))?;
        let Some((by_feature, _)) = size else {
            if [column, row] != [cells, features] && [row, column] != [cells, features] {
                return Err(problem(&format!(
                    "the matrix is {row} × {column}, but there are {features} features and {cells} barcodes; use the three files of one sample"
                )));
            }
            size = Some(([column, row] == [cells, features], value));
            continue;
        };
        let (cell, feature) = if by_feature { (column, row) } else { (row, column) };
        if !(1..=cells).contains(&cell) || !(1..=features).contains(&feature) {
            return Err(problem("this entry lies outside the matrix; copy the file again"));
        }
        rows[cell - 1].push((feature as u32 - 1, value as f32));
        entries += 1;
    }
    if size.is_none_or(|(_, stated)| stated != entries as f64) {
        return Err(IoError::damaged(path)(format!(
            "it has {entries} entries, which is not the stated number"
        )));
    }
    Ok(Csr::from_rows(
        features,
        rows.into_iter()
            .map(|row| row.into_iter().map(|(feature, value)| (feature as usize, value))),
    ))
}
