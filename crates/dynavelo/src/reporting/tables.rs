//! A table and the files beside it, as a report takes them.

use std::path::{Path, PathBuf};

use dynavelo_core::tables::{DriverRow, FateRow, Row, SummaryRow, TrendRow, schema_of};
use dynavelo_io::{AnnData, Axis, IoError, Role, Survey, key_part, read_csv};
use dynavelo_report::{Band, CellValues, Companion, Generated, ReadError, Rows, Sample, Table};

use crate::analyses::{CELLS, FATES, GENERATED};

struct CsvRows(PathBuf);

impl Rows for CsvRows {
    fn read(&self, visit: &mut dyn FnMut(&[&str])) -> Result<(), ReadError> {
        let read = read_csv(&self.0, |fields| {
            visit(fields);
            true
        });
        read.map_err(|error| ReadError(error.into()))
    }
}

/// `None` for a file that is not one of our tables.
pub(super) fn read(
    path: &Path,
    name: String,
    sample: Option<&Sample>,
    survey: &Survey,
) -> Result<Option<Table>, IoError> {
    let mut schema = None;
    if path.extension().is_some_and(|ending| ending == "csv") {
        _ = read_csv(path, |header| {
            schema = schema_of(header);
            false
        });
    }
    let Some(schema) = schema else { return Ok(None) };
    let beside = |name: &str| {
        let other = path.with_file_name(name);
        let is_of_one_run = survey.is_recorded(&other) == survey.is_recorded(path);
        AnnData::open(&(&other).into(), Role::Rna).ok().filter(|_| is_of_one_run)
    };
    let picture = sample.and_then(|sample| sample.views[0].picture.as_ref());
    let companion = if schema == FateRow::SCHEMA
        && let Some(file) = beside(FATES)
    {
        Companion::Fates(cell_values(&file, "fate_probabilities")?)
    } else if schema == SummaryRow::SCHEMA
        && let Some((file, picture)) = beside(CELLS).zip(picture)
    {
        let arrows = |name: String| {
            let arrows = cell_values(&file, &format!("delta_{}_{}", key_part(&name), picture.name));
            Some((name, arrows.ok()?))
        };
        Companion::Arrows {
            perturbations: file.texts("Perturbed_genes").into_iter().filter_map(arrows).collect(),
            are_predicted: file.texts("arrows_from") == ["circuit"],
        }
    } else if schema == DriverRow::SCHEMA {
        let trends = path.with_file_name(TrendRow::SCHEMA.file);
        Companion::Paths {
            trends: trends.exists().then(|| Box::new(CsvRows(trends)) as Box<dyn Rows>),
            generated: beside(GENERATED).map(|file| generated(&file)).transpose()?.map(Box::new),
        }
    } else {
        Companion::None
    };
    Ok(Some(Table { name, schema, rows: Box::new(CsvRows(path.into())), companion }))
}

fn cell_values(file: &AnnData, key: &str) -> Result<CellValues, IoError> {
    Ok(CellValues {
        cells: file.names(Axis::Cells).into(),
        values: file.embedding(Axis::Cells, key)?,
    })
}

fn generated(file: &AnnData) -> Result<Generated, IoError> {
    let column = |name| file.column(Axis::Cells, name);
    let layer = |name| Ok::<_, IoError>(file.matrix(Some(name))?.values().to_dense());
    Ok(Generated {
        cells: column("cell")?.to_text(),
        groups: column("group")?.to_text(),
        perturbations: column("perturbation")?.to_text(),
        times: column("time")?.to_numbers(),
        features: file.names(Axis::Features).into(),
        states: Band { mean: layer("X")?, lower: layer("lower")?, upper: layer("upper")? },
        velocities: Band {
            mean: layer("velocity")?,
            lower: layer("velocity_lower")?,
            upper: layer("velocity_upper")?,
        },
        pictures: file.pictures()?.embeddings,
    })
}
