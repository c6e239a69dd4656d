//! The tables of fates and drivers.

use std::collections::HashMap;

use dynavelo_core::stats::distinct;
use ndarray::{Array1, Array2};

use super::generated;
use super::subject::{Shown, Subject};
use crate::draft::Draft;
use crate::sheet::{Row, Sheet};
use crate::{Colouring, Companion, Heatmap, Map, ReadError, Rows, Sample, palette};

const MOST_MAPS: usize = 4;
const MOST_PATHS: usize = 6;
const HEATMAP_ROWS: usize = 24;
const MOST_GENES: usize = 4;

/// A path's name, and its rows of drivers.
type PathDrivers<'a> = (String, Vec<Row<'a>>);

pub(super) fn fates(draft: &mut Draft, subject: Subject) -> Shown {
    let sheet = Sheet::whole(subject.rows())?;
    if let Some((sample, map)) = subject.mapped()
        && let Companion::Fates(probabilities) = &subject.table.companion
    {
        let names = distinct(sheet.rows().map(|row| row.text("fate")));
        if names.len() > MOST_MAPS {
            draft.page.text(&format!("The first {MOST_MAPS} of {} fates are drawn.", names.len()));
        }
        let probabilities = sample.in_order(probabilities);
        for (fate, column) in names.iter().zip(probabilities.columns()).take(MOST_MAPS) {
            let values = column.to_vec();
            let map = Map { colouring: Colouring::Values(&values, "Probability"), ..map };
            draft.figure(map.figure(&format!("Fate {fate}")));
        }
    }
    Ok(Some(sheet))
}

pub(super) fn drivers(draft: &mut Draft, subject: Subject) -> Shown {
    if let Companion::Paths { trends, generated } = &subject.table.companion {
        let sheet = Sheet::whole(subject.rows())?;
        let mut paths = sheet.by(|row| row.text("path").to_string());
        if paths.len() > MOST_PATHS {
            draft.page.text(&format!("The first {MOST_PATHS} of {} paths are drawn.", paths.len()));
        }
        paths.truncate(MOST_PATHS);
        if let Some(generated) = generated {
            let genes =
                if subject.genes.is_empty() { top_drivers(&paths) } else { subject.genes.into() };
            generated::add(draft, generated, &genes, subject.sample);
        }
        if let Some(trends) = trends {
            let trends = steepest_trends(&**trends, paths)?;
            for (path, rows) in trends.by(|row| row.text("path").to_string()) {
                add_heatmaps(draft, &path, &rows, subject.sample);
            }
        }
    }
    Ok(Some(Sheet::first_of_each(subject.rows(), "path", 50)?))
}

/// Each path's first, and then each one's second.
fn top_drivers(paths: &[PathDrivers]) -> Vec<String> {
    let of_rank = |rank: usize| paths.iter().filter_map(move |(_, rows)| rows.get(rank));
    let mut genes = distinct((0..2).flat_map(of_rank).map(|row| row.text("gene").to_string()));
    genes.truncate(MOST_GENES);
    genes
}

/// The rows of `trends` for the drivers that change most along each path.
fn steepest_trends(trends: &dyn Rows, paths: Vec<PathDrivers>) -> Result<Sheet, ReadError> {
    let mut wanted = HashMap::<String, Vec<&str>>::new();
    for (path, mut rows) in paths {
        rows.sort_by(|a, b| b.number("trend").abs().total_cmp(&a.number("trend").abs()));
        wanted.insert(path, rows.iter().take(HEATMAP_ROWS).map(|row| row.text("gene")).collect());
    }
    Sheet::read(trends, ["path", "feature"], |[path, feature]| {
        wanted.get(path).is_some_and(|genes| genes.contains(&feature))
    })
}

/// Rows are in the order in which their RNA peaks, for motifs too.
fn add_heatmaps(draft: &mut Draft, path: &str, rows: &[Row], sample: Option<&Sample>) {
    let features: Vec<&[Row]> =
        rows.chunk_by(|a, b| a.number("position") < b.number("position")).collect();
    let levels = |rows: &[Row]| {
        let levels: Array1<f32> = rows.iter().map(|row| row.number("level")).collect();
        (&levels - levels.mean().unwrap_or(0.0)) / levels.std(0.0).max(1e-6)
    };
    let peak = |name: &str| {
        let levels = features
            .iter()
            .find(|rows| rows[0].text("feature") == name)
            .map(|rows| levels(rows))
            .unwrap_or_default();
        (0..levels.len()).max_by(|a, b| levels[*a].total_cmp(&levels[*b]))
    };
    for (kind, title) in [("rna", "RNA"), ("motif", "Motifs")] {
        let mut own: Vec<&[Row]> = features
            .iter()
            .copied()
            .filter(|rows| rows[0].text("kind") == kind && rows.len() == features[0].len())
            .collect();
        own.sort_by_cached_key(|rows| peak(rows[0].text("feature")));
        let Some(first) = own.first() else { continue };
        let types: Vec<_> = first
            .iter()
            .map(|row| {
                (
                    row.text("group").into(),
                    sample.map_or(palette(0), |sample| sample.colour_of(row.text("group"))),
                )
            })
            .collect();
        let values = Array2::from_shape_vec(
            (own.len(), first.len()),
            own.iter().flat_map(|rows| levels(rows)).collect(),
        )
        .expect("of one length");
        let names: Vec<String> = own.iter().map(|rows| rows[0].text("feature").into()).collect();
        let end = if path.contains(" > ") {
            format!("toward {}", path.rsplit(" > ").next().unwrap_or(path))
        } else {
            format!("along {path}")
        };
        draft.figure(
            Heatmap {
                rows: &names,
                values: values.view(),
                label: "Standardised trend",
                types: &types,
            }
            .figure(&format!("{title} {end}")),
        );
    }
}
