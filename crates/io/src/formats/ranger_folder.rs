//! `matrix.mtx`, `features.tsv` and `barcodes.tsv`, as Cell Ranger and STARsolo write them.

use super::features::Features;
use super::matrix_folder::{Counts, MatrixFolder, fields};
use super::matrix_market::{self, Shape};
use crate::IoError;

/// STARsolo's.
const FORMS: [&str; 3] = ["spliced", "unspliced", "ambiguous"];

pub fn read(folder: &MatrixFolder) -> Result<(Features, Counts), IoError> {
    let cells = folder.list(&["barcodes.tsv"])?;
    let features = features(folder)?;
    let shape =
        Shape { cells: cells.len(), features: features.ids.len(), has_cells_as_rows: false };
    let mut layers = Vec::new();
    for form in FORMS {
        if let Ok(path) = folder.find(&[&format!("{form}.mtx")]) {
            layers.push((form.to_string(), matrix_market::read(&path, shape)?));
        }
    }
    let matrix = match &folder.named {
        Some(path) => path.clone(),
        None if !layers.is_empty() && !folder.has("matrix.mtx") => {
            return Ok((features, Counts::of_forms(cells, layers)));
        }
        None => folder.find(&["matrix.mtx"])?,
    };
    let mut matrices = matrix_market::read_all(&matrix, shape)?;
    let counts = match matrices.len() {
        1 => Counts { cells, total: matrices.remove(0), layers },
        _ => Counts::of_forms(cells, FORMS.map(String::from).into_iter().zip(matrices).collect()),
    };
    Ok((features, counts))
}

fn features(folder: &MatrixFolder) -> Result<Features, IoError> {
    let path = folder.find(&["features.tsv", "genes.tsv", "peaks.bed"])?;
    let mut rows = fields(&path)?;
    if path.to_string_lossy().trim_suffix(".gz").ends_with(".bed") {
        rows.retain(|row| !row[0].starts_with('#'));
        for row in &mut rows {
            *row = vec![format!("{}:{}", row[0], row[1..row.len().min(3)].join("-"))];
        }
    }
    let interval = |row: &Vec<String>| match row.as_slice() {
        [_, _, _, chromosome, start, end] => Some(format!("{chromosome}:{start}-{end}")),
        _ => None,
    };
    Ok(Features {
        ids: rows.iter().map(|row| row[0].clone()).collect(),
        names: rows.iter().map(|row| row.get(1).unwrap_or(&row[0]).clone()).collect(),
        types: rows.iter().map_while(|row| row.get(2).cloned()).collect(),
        intervals: rows.iter().map(interval).collect::<Option<_>>().unwrap_or_default(),
    })
}
