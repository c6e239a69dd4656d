//! alevin-fry's folder of counts.

use std::collections::HashMap;
use std::path::PathBuf;

use super::features::Features;
use super::matrix_folder::{Counts, MatrixFolder, fields};
use super::matrix_market::{self, Shape};
use crate::IoError;

const CELLS: &str = "quants_mat_rows.txt";

pub fn holds(folder: &MatrixFolder) -> bool {
    folder.has(CELLS)
}

/// The symbols that simpleaf leaves above the folder, if it has.
pub fn symbols_file(folder: &MatrixFolder) -> Option<PathBuf> {
    Some(folder.path.join("../gene_id_to_name.tsv")).filter(|path| path.is_file())
}

pub fn read(folder: &MatrixFolder) -> Result<(Features, Counts), IoError> {
    let cells = folder.list(&[CELLS])?;
    let mut ids = folder.list(&["quants_mat_cols.txt"])?;
    let shape = Shape { cells: cells.len(), features: ids.len(), has_cells_as_rows: true };
    let matrix = matrix_market::read(&folder.find(&["quants_mat.mtx"])?, shape)?;

    // In USA mode, the genes' spliced columns come first, then the unspliced, then the ambiguous.
    let genes = ids.len() / 3;
    let has_form = |gene: usize| {
        ids[genes + gene] == format!("{}-U", ids[gene])
            && ids[2 * genes + gene] == format!("{}-A", ids[gene])
    };
    let counts = if genes > 0 && ids.len() == 3 * genes && (0..genes).all(has_form) {
        ids.truncate(genes);
        let part = |part: usize| matrix.column_range(part * genes..(part + 1) * genes);
        let layers =
            vec![("spliced".into(), part(0).plus(&part(2))), ("unspliced".into(), part(1))];
        Counts::of_forms(cells, layers)
    } else {
        Counts { cells, total: matrix, layers: Vec::new() }
    };

    let rows = symbols_file(folder).map(|path| fields(&path)).transpose()?.unwrap_or_default();
    let symbols: HashMap<&String, &String> =
        rows.iter().filter_map(|row| Some((&row[0], row.get(1)?))).collect();
    let names = ids.iter().map(|id| symbols.get(id).copied().unwrap_or(id).clone()).collect();
    Ok((Features { ids, names, ..Default::default() }, counts))
}
