//! Cell Ranger's feature-barcode matrices in HDF5.

use super::features::{Features, choose_genome};
use super::matrix_folder::Counts;
use crate::anndata::compressed;
use crate::hdf5::Hdf5;
use crate::{IoError, Source};

/// The group that holds the matrix: `matrix`, or before version 3 a genome's name.
pub fn group(file: &Hdf5, source: &Source) -> Result<Option<String>, IoError> {
    let mut groups = file.children("")?;
    groups.retain(|group| file.has(&format!("{group}/barcodes")).unwrap_or(false));
    Ok(choose_genome(&groups, source)?.map(|chosen| groups.swap_remove(chosen)))
}

pub fn read(file: &Hdf5, group: &str) -> Result<(Features, Counts), IoError> {
    let strings = |name: &str| file.strings(&format!("{group}/{name}"));
    let features = match file.has(&format!("{group}/features"))? {
        true => Features {
            ids: strings("features/id")?,
            names: strings("features/name")?,
            types: strings("features/feature_type")?,
            intervals: strings("features/interval").unwrap_or_default(),
        },
        false => {
            Features { ids: strings("genes")?, names: strings("gene_names")?, ..Default::default() }
        }
    };
    let cells = strings("barcodes")?;
    let total = compressed(file, group, [cells.len(), features.ids.len()])?;
    Ok((features, Counts { cells, total, layers: Vec::new() }))
}
