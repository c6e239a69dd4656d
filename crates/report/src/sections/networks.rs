//! The tables of networks and edges.

use std::collections::{HashMap, HashSet};

use dynavelo_core::ALL;
use ndarray::{Array1, Axis};

use super::subject::{Shown, Subject};
use crate::draft::Draft;
use crate::sheet::{Row, Sheet, series};
use crate::{CellValues, Colouring, Map, Panel, curves, network};

const POOLED_ROWS: usize = 100;
const ROWS_OF_A_GROUP: usize = 25;
const DRAWN_EDGES: usize = 30;
const MOST_PANELS: usize = 12;
const MOST_MAPS: usize = 4;

pub(super) fn strongest(draft: &mut Draft, subject: Subject) -> Shown {
    let mut counts = HashMap::<String, usize>::new();
    let is_among_first = |[group, from, to]: [&str; 3]| {
        if from != "rna" || to != "rna" {
            return false;
        }
        let count = counts.entry(group.into()).or_default();
        *count += 1;
        *count <= if group == ALL { POOLED_ROWS } else { ROWS_OF_A_GROUP }
    };
    let sheet =
        Sheet::read(subject.rows(), ["group", "regulator_kind", "target_kind"], is_among_first)?;
    let sheet = sheet.sorted(|row| f32::from(row.text("group") != ALL));
    if let Some((group, rows)) = sheet.by(|row| row.text("group").to_string()).first() {
        let edge = |row: &Row| {
            (row.text("regulator").into(), row.text("target").into(), row.number("effect"))
        };
        let edges: Vec<_> = rows.iter().take(DRAWN_EDGES).map(edge).collect();
        draft.figure(network(&format!("Strongest edges: {group}"), &edges));
    }
    Ok(Some(sheet))
}

pub(super) fn hubs(_: &mut Draft, subject: Subject) -> Shown {
    Ok(Some(Sheet::read(subject.rows(), ["rank"], |[rank]| rank.len() == 1)?))
}

pub(super) fn edges_by_time(draft: &mut Draft, subject: Subject) -> Shown {
    let sheet = Sheet::whole(subject.rows())?;
    for (column, title) in [("jacobian", "Edges by Jacobian"), ("knockout", "Edges by knock-out")] {
        let panel = |(title, rows): (String, Vec<Row>)| {
            let paths = rows.chunk_by(|a, b| a.text("path") == b.text("path"));
            let curve = |rows: &[Row]| series(rows[0].text("path"), rows, "latent_time", column);
            Panel { title, series: paths.map(curve).collect() }
        };
        let panels: Vec<_> = sheet.by(edge_name).into_iter().take(MOST_PANELS).map(panel).collect();
        draft.figure(curves(title, "Latent time", &panels, 3));
    }
    Ok(None)
}

pub(super) fn edges_by_cell(draft: &mut Draft, subject: Subject) -> Shown {
    let Some((sample, map)) = subject.mapped() else { return Ok(None) };
    let mut seen = HashSet::new();
    let sheet = Sheet::read(subject.rows(), ["regulator", "target"], |edge| {
        seen.insert(edge.map(String::from));
        seen.len() <= MOST_MAPS
    })?;
    for (edge, rows) in sheet.by(edge_name) {
        let jacobians = CellValues {
            cells: rows.iter().map(|row| row.text("cell").into()).collect(),
            values: Array1::from_iter(rows.iter().map(|row| row.number("jacobian")))
                .insert_axis(Axis(1)),
        };
        let values = sample.in_order(&jacobians).column(0).to_vec();
        draft
            .figure(Map { colouring: Colouring::Values(&values, "Jacobian"), ..map }.figure(&edge));
    }
    Ok(None)
}

fn edge_name(row: Row) -> String {
    format!("{} → {}", row.text("regulator"), row.text("target"))
}
