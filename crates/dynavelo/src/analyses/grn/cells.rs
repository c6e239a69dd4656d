//! Each cell's Jacobians in a file.

use dynavelo_core::derivatives::Differentiable;
use dynavelo_core::monitor::Monitor;
use dynavelo_core::{Fitted, Kind};
use dynavelo_grn::{Block, Jacobians};
use dynavelo_io::{AnnDataWriter, Place};
use ndarray::{Axis, s};

use crate::Error;

/// Under the authors' keys, as `[cell, target, regulator]`.
pub(super) fn write(
    place: Place,
    fitted: &Fitted<dyn Differentiable>,
    block: Block,
    monitor: &dyn Monitor,
) -> Result<(), Error> {
    monitor.stage("Jacobians of each cell")?;
    let features = fitted.features();
    let mut file = AnnDataWriter::over_cells(place, fitted)?;
    let parts = |chosen: &[usize]| {
        let genes = chosen.partition_point(|feature| features.kind(*feature) == Kind::Rna);
        [('x', 0..genes), ('y', genes..chosen.len())]
    };
    for (chosen, keys) in [
        (block.regulators, ["genes_of_interest", "tfs"]),
        (block.targets, ["target_genes", "target_tfs"]),
    ] {
        for ((_, range), key) in parts(chosen).into_iter().zip(keys) {
            let names = chosen[range].iter().map(|feature| features.name(*feature));
            file.settings(&format!("Jacobians:{key}"), &names.collect())?;
        }
    }
    let mut arrays = Vec::new();
    for (by, rows) in parts(block.regulators) {
        for (of, columns) in parts(block.targets) {
            if !rows.is_empty() && !columns.is_empty() {
                let array =
                    file.slabs(&format!("obsm/J_dv{of}_d{by}"), &[columns.len(), rows.len()])?;
                arrays.push((array, s![rows.clone(), columns]));
            }
        }
    }
    let jacobians = Jacobians::new(fitted.model(), fitted.data());
    jacobians.per_cell(
        &Vec::from_iter(0..fitted.data().cells()),
        block,
        |values| values,
        |cell, values| {
            for (array, part) in &arrays {
                array
                    .write(&[cell], values.slice(part).t().flatten().insert_axis(Axis(0)).view())?;
            }
            Ok::<_, Error>(monitor.check()?)
        },
    )?;
    drop(arrays);
    file.finish()?;
    Ok(())
}
