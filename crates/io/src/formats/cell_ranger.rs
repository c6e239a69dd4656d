//! Cell Ranger's feature-barcode matrices.

use std::path::Path;

use dynavelo_core::names::Examples;
use dynavelo_core::{Csr, NamedMatrix};

use crate::Contents;
use crate::anndata::compressed;
use crate::hdf5::Hdf5;
use crate::{Axis, Column, IoError, Role};

/// The columns of `features.tsv`. Before version 3 there are no types.
pub struct Features {
    pub ids: Vec<String>,
    pub names: Vec<String>,
    pub types: Vec<String>,
    /// Where each starts, as `chr1:100-101`. Only multiome runs have these.
    pub intervals: Vec<String>,
}

/// The group that holds the matrix: `matrix`, or before version 3 the genome's name.
pub fn group(file: &Hdf5) -> Result<Option<String>, IoError> {
    let mut groups = file.children("")?;
    groups.retain(|group| file.has(&format!("{group}/barcodes")).unwrap_or(false));
    match groups.len() {
        ..=1 => Ok(groups.pop()),
        _ => Err(file.damaged("genomes", "it has several; use the MatrixMarket folder of one")),
    }
}

pub fn read(file: &Hdf5, group: &str, role: Role) -> Result<Contents, IoError> {
    let strings = |name: &str| file.strings(&format!("{group}/{name}"));
    let features = match file.has(&format!("{group}/features"))? {
        true => Features {
            ids: strings("features/id")?,
            names: strings("features/name")?,
            types: strings("features/feature_type")?,
            intervals: strings("features/interval").unwrap_or_default(),
        },
        false => Features {
            ids: strings("genes")?,
            names: strings("gene_names")?,
            types: Vec::new(),
            intervals: Vec::new(),
        },
    };
    let cells = strings("barcodes")?;
    let counts = compressed(file, group, [cells.len(), features.ids.len()])?;
    features.contents(&file.path, role, cells, counts, Vec::new())
}

impl Features {
    /// Keeps the genes or the peaks.
    pub fn contents(
        self,
        path: &Path,
        role: Role,
        cells: Vec<String>,
        counts: Csr,
        layers: Vec<(String, Csr)>,
    ) -> Result<Contents, IoError> {
        let wanted = role.feature_type();
        let features = 0..self.ids.len().min(self.names.len());
        let kept: Vec<usize> = features
            .filter(|feature| self.types.get(*feature).is_none_or(|kind| kind == wanted))
            .collect();
        if kept.is_empty() {
            let present =
                Examples::up_to(10, self.types.iter().collect::<std::collections::BTreeSet<_>>());
            return Err(IoError::Missing {
                path: path.into(),
                what: "feature type",
                name: wanted.into(),
                present,
            });
        }
        let pick = |all: &[String]| kept.iter().map(|feature| all[*feature].clone()).collect();
        let columns = |matrix: Csr| {
            if kept.len() == matrix.shape()[1] { matrix } else { matrix.select_columns(&kept) }
                .into()
        };
        let mut annotations =
            vec![(Axis::Features, "gene_ids".into(), Column::Text(pick(&self.ids)))];
        if self.intervals.len() == self.ids.len() {
            annotations.push((
                Axis::Features,
                "interval".into(),
                Column::Text(pick(&self.intervals)),
            ));
        }
        Ok(Contents {
            matrix: NamedMatrix::new(cells, pick(&self.names), columns(counts))
                .map_err(IoError::in_file(path))?,
            layers: layers.into_iter().map(|(name, layer)| (name, columns(layer))).collect(),
            columns: annotations,
        })
    }
}
