use dynavelo_core::CellPath;
use dynavelo_core::monitor::Monitor;
use dynavelo_core::tables::{EdgeInCellRow, EdgeInTimeRow, Row};
use dynavelo_io::{Outlet, Output, read_edges};
use dynavelo_perturb::CellEdges;

use super::limits::bytes_of;
use crate::analysis::basis;
use crate::results::commit_analysis;
use crate::settings::EdgesSettings;
use crate::{Analysis, Error};

/// Writes chosen edges in each cell and along latent time, by Jacobian and by knock-out.
pub fn edges(
    analysis: &Analysis,
    settings: &EdgesSettings,
    output: &Output,
    monitor: &dyn Monitor,
) -> Result<(), Error> {
    let fitted = analysis.fitted();
    let names = [EdgeInCellRow::SCHEMA.file, EdgeInTimeRow::SCHEMA.file];
    let mut outlet = Outlet::shared_folder(output, "edges", &names, basis([analysis], settings))?;
    let named = read_edges(&settings.edges, fitted.features())?;
    outlet.check_room(bytes_of(fitted.data().cells() * named.len(), 0))?;
    let mut paths = CellPath::parse_all(fitted.groups(), &settings.path)?;
    let edges = CellEdges::new(fitted, &named, monitor)?;
    outlet.write_table(edges.rows(fitted)?)?;

    if paths.is_empty() {
        paths = analysis.fates(None, monitor)?.paths();
    }
    let mut table = outlet.table(EdgeInTimeRow::SCHEMA)?;
    for path in &paths {
        table.rows(edges.along(fitted, path)?)?;
    }
    table.finish()?;
    commit_analysis(outlet, output, monitor)
}
