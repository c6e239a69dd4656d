use dynavelo_core::Kind;
use dynavelo_core::monitor::Monitor;
use dynavelo_core::tables::{DisplacementRow, Row};
use dynavelo_io::{AnnDataWriter, Axis, Column, Outlet, Output};
use dynavelo_vectorfield::likeliest_cells;

use crate::analysis::basis;
use crate::results::commit_analysis;
use crate::{Analysis, Error};

const POINTS: &str = "path.points.h5ad";
/// The quantile of time of the cell that stands for a type.
const TYPICAL: f32 = 0.5;

/// Writes Dynamo's least action path between two cells or cell types, and the TFs that change most along it.
pub fn least_action(
    analysis: &Analysis,
    from: &str,
    to: &str,
    output: &Output,
    monitor: &dyn Monitor,
) -> Result<(), Error> {
    let field = analysis.field().ok_or(Error::NeedsField { what: "a least action path" })?;
    let mut outlet = Outlet::table_file(
        output,
        &[DisplacementRow::SCHEMA.file, POINTS],
        basis([analysis], &()),
    )?;
    let fitted = analysis.fitted();
    let ends = [fitted.find_cell(from, TYPICAL)?, fitted.find_cell(to, TYPICAL)?];
    monitor.stage("Finding the path")?;
    let fates = analysis.fates(None, monitor)?;
    let guess = likeliest_cells(fates.transitions(), ends)?;
    let found = field.least_action(&fitted.data().inputs(&guess))?;
    let times = found.times();
    let action = found.path.action;
    monitor.note(format!(
        "The path has an action of {action:.3}, and takes {:.3} units of time.",
        times[times.len() - 1]
    ));

    let names = Vec::from_iter((0..times.len()).map(|point| point.to_string()));
    let genes = Vec::from_iter(fitted.features().of_kind(Kind::Rna));
    let mut file =
        AnnDataWriter::over_features(outlet.stage(POINTS)?, &names, fitted.features(), &genes)?;
    file.dense("X", found.expression.view())?;
    file.column(Axis::Cells, "time", &Column::Numbers(times))?;
    for picture in analysis.pictures(0)? {
        let places = fates.landscape().embed(found.expression.view(), picture.places.view());
        file.dense(&format!("obsm/X_{}", picture.name), places.view())?;
    }
    file.settings("action", &action.into())?;
    file.finish()?;
    outlet.write_table(found.rows(fitted.features()))?;
    commit_analysis(outlet, output, monitor)
}
