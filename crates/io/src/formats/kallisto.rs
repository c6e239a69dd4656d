//! kb-python's folder of counts.

use std::collections::HashMap;

use dynavelo_core::present;

use super::features::Features;
use super::matrix_folder::{Counts, MatrixFolder};
use super::matrix_market::{self, Shape};
use crate::IoError;

/// Those of the workflow `nac`.
const FORMS: [&str; 3] = ["mature", "nascent", "ambiguous"];

pub fn holds(folder: &MatrixFolder) -> bool {
    folder.has(".barcodes.txt")
}

pub fn read(folder: &MatrixFolder) -> Result<(Features, Counts), IoError> {
    if folder.has("spliced.barcodes.txt") {
        return read_lamanno(folder);
    }
    let cells = cells(folder, "")?;
    let features = features(folder, "")?;
    let shape = Shape { cells: cells.len(), features: features.ids.len(), has_cells_as_rows: true };
    let mut layers = Vec::new();
    for form in FORMS {
        if let Ok(path) = folder.find(&[&format!(".{form}.mtx")]) {
            layers.push((form.to_string(), matrix_market::read(&path, shape)?));
        }
    }
    let matrix = match &folder.named {
        Some(path) => path.clone(),
        None if !layers.is_empty() => return Ok((features, Counts::of_forms(cells, layers))),
        None => folder.find(&[".mtx"])?,
    };
    Ok((features, Counts { cells, total: matrix_market::read(&matrix, shape)?, layers }))
}

/// The older workflow lists the cells of each form apart. As in kb's own files, those with both stay.
fn read_lamanno(folder: &MatrixFolder) -> Result<(Features, Counts), IoError> {
    let features = features(folder, "spliced")?;
    let genes = present(0..features.ids.len());
    let mut shared = cells(folder, "spliced")?;
    let unspliced: std::collections::HashSet<_> = cells(folder, "unspliced")?.into_iter().collect();
    shared.retain(|cell| unspliced.contains(cell));

    let mut layers = Vec::new();
    for form in ["spliced", "unspliced"] {
        let own = cells(folder, form)?;
        let shape = Shape { cells: own.len(), features: genes.len(), has_cells_as_rows: true };
        let counts = matrix_market::read(&folder.find(&[&format!("{form}.mtx")])?, shape)?;
        let row_of: HashMap<&String, usize> = own.iter().zip(0..).collect();
        let rows = present(shared.iter().map(|cell| row_of[cell]));
        layers.push((form.to_string(), counts.into_selection(&rows, &genes)));
    }
    Ok((features, Counts::of_forms(shared, layers)))
}

/// Of several samples, each barcode follows its sample's.
fn cells(folder: &MatrixFolder, form: &str) -> Result<Vec<String>, IoError> {
    let mut cells = folder.list(&[&format!("{form}.barcodes.txt")])?;
    let samples = format!("{form}.barcodes.prefix.txt");
    if folder.has(&samples) {
        for (cell, sample) in cells.iter_mut().zip(folder.list(&[&samples])?) {
            cell.insert_str(0, &sample);
        }
    }
    Ok(cells)
}

fn features(folder: &MatrixFolder, form: &str) -> Result<Features, IoError> {
    let ids = folder.list(&[&format!("{form}.genes.txt")])?;
    let symbols = folder.list(&[&format!("{form}.genes.names.txt")]).ok();
    let names = symbols.filter(|names| names.len() == ids.len()).unwrap_or_else(|| ids.clone());
    Ok(Features { ids, names, ..Default::default() })
}
