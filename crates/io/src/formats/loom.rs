//! Loom, as velocyto, kb-python and anndata write it: dense genes × cells.

use dynavelo_core::names::Examples;
use dynavelo_core::{Csr, Matrix, NamedMatrix};

use crate::Contents;
use crate::anndata::plain_column;
use crate::hdf5::Hdf5;
use crate::{Axis, IoError};

/// The attributes that can name the cells and the genes, in order of preference.
const CELL_NAMES: [&str; 5] = ["CellID", "obs_names", "barcode", "barcodes", "cell_names"];
const GENE_NAMES: [&str; 6] =
    ["Gene", "var_names", "gene_id", "target_name", "gene_name", "Accession"];

pub fn read(file: &Hdf5) -> Result<Contents, IoError> {
    let mut columns = Vec::new();
    let mut names = Vec::new();
    for (axis, group, keys) in
        [(Axis::Cells, "col_attrs", &CELL_NAMES[..]), (Axis::Features, "row_attrs", &GENE_NAMES)]
    {
        let present = file.children(group)?;
        let missing = || IoError::Lacks {
            path: file.path.clone(),
            what: format!("attribute {} in {group}", keys[0]),
            present: Examples::up_to(30, &present),
        };
        let is_present = |key: &&str| present.iter().any(|name| name == key);
        let index = keys.iter().copied().find(is_present).ok_or_else(missing)?;
        names.push(plain_column(file, &format!("{group}/{index}"))?.to_text());
        for name in present.iter().filter(|name| *name != index) {
            let key = format!("{group}/{name}");
            if file.dataset(&key)?.1 == [names[names.len() - 1].len()] {
                columns.push((axis, name.clone(), plain_column(file, &key)?));
            }
        }
    }
    let features = names.swap_remove(1);
    let cells = names.swap_remove(0);
    let shape = [features.len(), cells.len()];
    let layers = file
        .children("layers")?
        .into_iter()
        .map(|name| Ok((name.clone(), sparse(file, &format!("layers/{name}"), shape)?)));
    let matrix = NamedMatrix::new(cells, features, sparse(file, "matrix", shape)?)
        .map_err(IoError::in_file(&file.path))?;
    Ok(Contents { matrix, layers: layers.collect::<Result<_, IoError>>()?, columns })
}

fn sparse(file: &Hdf5, key: &str, shape: [usize; 2]) -> Result<Matrix, IoError> {
    let mut by_gene = Csr::empty(shape[1]);
    for block in crate::anndata::dense_blocks(file, key.into(), shape)? {
        block?.rows().into_iter().for_each(|row| by_gene.push_row(row.iter().copied().enumerate()));
    }
    Ok(by_gene.transposed().into())
}
