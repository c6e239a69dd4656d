//! A prepared sample's RNA file.

use std::path::Path;

use dynavelo_core::Matrix;
use dynavelo_io::{AnnData, AnnDataWriter, Axis, Column, IoError};
use serde_json::json;

use super::genes::GeneChoice;
use super::sample::{Sample, some};
use super::splicing::{FORMS, Location, Velocity};
use crate::geometry::Geometry;
use crate::{Error, Monitor};

pub(super) fn write_rna(
    mut sample: Sample,
    geometry: &Geometry,
    velocity: Option<Velocity>,
    (choice, chosen): (&GeneChoice, &[usize]),
    path: &Path,
    monitor: &Monitor,
) -> Result<(), Error> {
    sample.keep_genes(chosen);
    let (input, rows, names) = (sample.file, some(&sample.rows), sample.gene_names());
    let same_cells = rows.len() == input.names(Axis::Cells).len();
    let same_expression = sample.stays_as_it_is
        || (sample.totals.is_none()
            && sample.layer.is_none()
            && names == input.names(Axis::Features));
    let mut file = if same_cells {
        AnnDataWriter::copy_of(input, path)?
    } else {
        AnnDataWriter::create(path, &sample.cells(), &names)?
    };
    if !same_cells {
        carry_annotations(input, Axis::Cells, &rows, &mut file)?;
    } else if !same_expression {
        file.replace_features(&names)?;
    }
    if !(same_cells && same_expression) {
        file.sparse("X", &std::mem::replace(&mut sample.expression, dynavelo_core::Csr::empty(0)))?;
        carry_annotations(input, Axis::Features, &sample.columns, &mut file)?;
        // The input's X is kept as a layer, unless it is the expression itself.
        let old_x = match (&sample.layer, &sample.totals) {
            (None, None) => None,
            (None, Some(_)) => Some("counts"),
            (Some(_), _) => input.has("X").then_some("X_input"),
        };
        let layers = input.keys("layers")?;
        let old_x =
            old_x.filter(|name| layers.iter().all(|layer| layer != name)).map(|name| (None, name));
        for (from, to) in
            layers.iter().map(|name| (Some(name.as_str()), name.as_str())).chain(old_x)
        {
            let mut values = input.matrix(from)?.into_values();
            // A restored gene has no velocity, which only a dense layer can say.
            if to == "velocity" && sample.columns.contains(&None) {
                values = values.to_dense().into();
            }
            let mut values = values.into_selection(&rows, &sample.columns);
            if let Matrix::Dense(values) = &mut values
                && to != "velocity"
            {
                let restored = values
                    .columns_mut()
                    .into_iter()
                    .zip(&sample.columns)
                    .filter(|(_, column)| column.is_none());
                restored.for_each(|(mut values, _)| values.fill(0.0));
            }
            file.matrix(&format!("layers/{to}"), &values)?;
        }
    }
    if let Some(Location { file: other, rows, columns }) =
        Location::of(&sample).filter(|_| sample.splicing.is_some())
    {
        for form in FORMS {
            file.sparse(
                &format!("layers/{form}"),
                &other
                    .matrix(Some(form))?
                    .into_values()
                    .into_sparse()
                    .into_selection(&rows, &columns),
            )?;
        }
    }
    sample
        .annotations
        .iter()
        .try_for_each(|(name, column)| file.column(Axis::Cells, name, column))?;
    for (name, flags) in [("highly_variable", &choice.variable), ("is_tf", &choice.tf)] {
        if !file.has(&format!("var/{name}")) {
            file.column(
                Axis::Features,
                name,
                &Column::Flags(chosen.iter().map(|gene| flags[*gene]).collect()),
            )?;
        }
    }
    if !file.has("uns/log1p") {
        file.settings("log1p", &json!({}))?;
    }
    geometry.write(&mut file)?;
    velocity.map(|velocity| velocity.write(&mut file, geometry, chosen)).transpose()?;
    for moved in file.finish()? {
        monitor.note(format!("{}The input's {} is now {}.", sample.prefix, moved.from, moved.to));
    }
    Ok(())
}

/// Copies the annotation columns and the dense embeddings of these cells or features.
pub(super) fn carry_annotations(
    input: &AnnData,
    axis: Axis,
    entries: &[Option<usize>],
    file: &mut AnnDataWriter,
) -> Result<(), IoError> {
    for name in input.columns(axis) {
        file.column(axis, &name, &input.column(axis, &name)?.select(entries))?;
    }
    let slot = if axis == Axis::Cells { "obsm" } else { "varm" };
    for name in input.keys(slot)? {
        if let Ok(values) = input.embedding(axis, &name) {
            let columns: Vec<_> = (0..values.ncols()).map(Some).collect();
            file.matrix(
                &format!("{slot}/{name}"),
                &Matrix::from(values).into_selection(entries, &columns),
            )?;
        }
    }
    Ok(())
}
