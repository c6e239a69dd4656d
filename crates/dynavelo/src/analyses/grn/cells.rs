//! Each cell's Jacobians in a file.

use std::path::Path;

use dynavelo_core::Kind;
use dynavelo_grn::{Block, Jacobians};
use ndarray::{Axis, s};
use serde_json::json;

use crate::analyses::matrices::over_cells;
use crate::{Analysis, Error, Monitor};

/// Under the authors' keys, as `[cell, target, regulator]`.
pub(super) fn write_cells(
    path: &Path,
    analysis: &Analysis,
    jacobians: &Jacobians,
    block: Block,
    monitor: &Monitor,
) -> Result<(), Error> {
    let (features, mut file) = (&analysis.features, over_cells(path, analysis)?);
    let parts = |chosen: &[usize]| {
        let genes = chosen.partition_point(|feature| features.kind(*feature) == Kind::Rna);
        [('x', 0..genes), ('y', genes..chosen.len())]
    };
    for (chosen, keys) in [
        (block.regulators, ["genes_of_interest", "tfs"]),
        (block.targets, ["target_genes", "target_tfs"]),
    ] {
        for ((_, range), key) in parts(chosen).into_iter().zip(keys) {
            file.settings(
                &format!("Jacobians:{key}"),
                &json!(
                    chosen[range].iter().map(|feature| features.name(*feature)).collect::<Vec<_>>()
                ),
            )?;
        }
    }
    let mut arrays = Vec::new();
    for (by, rows) in parts(block.regulators) {
        for (of, columns) in parts(block.targets)
            .into_iter()
            .filter(|(_, columns)| !columns.is_empty() && !rows.is_empty())
        {
            arrays.push((
                file.slabs(&format!("obsm/J_dv{of}_d{by}"), &[columns.len(), rows.len()])?,
                s![rows.clone(), columns],
            ));
        }
    }
    jacobians.per_cell(
        &(0..analysis.loaded.data.cells()).collect::<Vec<_>>(),
        block,
        |values| values,
        |cell, values| {
            for (array, part) in &arrays {
                array
                    .write(&[cell], values.slice(part).t().flatten().insert_axis(Axis(0)).view())?;
            }
            monitor.check()
        },
    )?;
    drop(arrays);
    Ok(file.finish().map(drop)?)
}
