use dynavelo_core::Kind;
use dynavelo_io::{Axis, Column, TableWriter, fields};
use dynavelo_vectorfield::likeliest_cells;

use super::fates::Fates;
use super::matrices::over_features;
use super::trajectory::cell_for;
use crate::results::Tables;
use crate::{Analysis, Error, Monitor, TableOutput};

const POINTS: &str = ".points.h5ad";

/// Writes Dynamo's least action path between two cells or cell types, and the TFs that change most along it.
pub fn least_action(
    analysis: &Analysis,
    [from, to]: [&str; 2],
    output: &TableOutput,
    monitor: &Monitor,
) -> Result<(), Error> {
    let field = analysis
        .dynamo
        .as_ref()
        .ok_or(Error::Settings("a least action path needs a result of `fit --method dynamo`"))?;
    let (mut tables, times, features) =
        (Tables::open(output, &[POINTS])?, analysis.times()?, &analysis.features);
    let ends = [cell_for(analysis, from, &times, 0.5)?, cell_for(analysis, to, &times, 0.5)?];
    monitor.stage("Finding the path")?;
    let fates = Fates::new(analysis, None)?;
    let (path, expression) = field
        .least_action(&analysis.loaded.data.inputs(&likeliest_cells(&fates.transitions, ends)?))?;

    let (points, genes) = (expression.nrows(), features.of_kind(Kind::Rna).collect::<Vec<_>>());
    let mut file = over_features(
        &tables.companion(POINTS),
        &(0..points).map(|point| point.to_string()).collect::<Vec<_>>(),
        features,
        &genes,
    )?;
    file.dense("X", expression.view())?;
    file.column(
        Axis::Cells,
        "time",
        &Column::Numbers((0..points).map(|point| point as f64 * path.step).collect()),
    )?;
    for (name, places) in &fates.geometry.embeddings {
        file.dense(
            &format!("obsm/X_{name}"),
            fates.landscape.embed(expression.view(), places.view()).view(),
        )?;
    }
    file.settings("action", &path.action.into())?;
    file.finish()?;

    let moves = &expression - &expression.row(0);
    let squares = moves.pow2().sum_axis(ndarray::Axis(0)) / points as f32;
    let mut ranked = if features.tfs().is_empty() { genes } else { features.tfs().into() };
    ranked.sort_by(|a, b| squares[*b].total_cmp(&squares[*a]));
    let mut table =
        TableWriter::create(&tables.table(), "gene,mean_squared_displacement,rank,change")?;
    ranked.into_iter().zip(1_usize..).try_for_each(|(gene, rank)| {
        table.row(fields![features.name(gene), squares[gene], rank, moves[[points - 1, gene]]])
    })?;
    table.finish()?;
    monitor.note(format!(
        "The path has an action of {:.3}, and takes {:.3} units of time.",
        path.action,
        path.step * (points - 1) as f64
    ));
    tables.commit(monitor)
}
