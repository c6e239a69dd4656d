//! The figures of `dynavelo trajectory`.

use std::collections::HashMap;
use std::path::Path;

use dynavelo_io::{AnnData, Axis};
use dynavelo_report::{Heatmap, Map, Panel, Series, curves, palette};
use ndarray::{Array1, Array2, s};

use super::Draft;
use super::cells::Cells;
use super::sheet::{Row, Sheet};
use super::tables::beside;
use crate::Error;

const MOST_PATHS: usize = 6;
const HEATMAP_ROWS: usize = 24;
const MOST_GENES: usize = 4;
const MOST_TRAJECTORIES: usize = 8;

pub(super) fn add(
    draft: &mut Draft,
    path: &Path,
    cells: Option<&Cells>,
) -> Result<Option<Sheet>, Error> {
    let drivers = Sheet::whole(path)?;
    let mut paths = drivers.by(|row| row.text("path").to_string());
    paths.truncate(MOST_PATHS);
    if let Some(file) = beside(path, "trajectories.h5ad") {
        let best = (0..2).flat_map(|rank| {
            paths.iter().filter_map(move |(_, rows)| Some(rows.get(rank)?.text("gene").to_string()))
        });
        let mut genes = draft.genes.to_vec();
        best.filter(|_| draft.genes.is_empty()).for_each(|gene| {
            genes.extend((genes.len() < MOST_GENES && !genes.contains(&gene)).then_some(gene))
        });
        add_generated(draft, &file, &genes, cells)?;
    }
    if path.with_file_name("trends.csv").exists() {
        for (_, rows) in &mut paths {
            rows.sort_by(|a, b| b.number("trend").abs().total_cmp(&a.number("trend").abs()));
            rows.truncate(HEATMAP_ROWS);
        }
        let wanted: HashMap<&str, Vec<&str>> = paths
            .iter()
            .map(|(name, rows)| (name.as_str(), rows.iter().map(|row| row.text("gene")).collect()))
            .collect();
        let is_wanted = |[path, feature]: [&str; 2]| {
            wanted.get(path).is_some_and(|genes| genes.contains(&feature))
        };
        let trends =
            Sheet::read(&path.with_file_name("trends.csv"), ["path", "feature"], is_wanted)?;
        trends
            .by(|row| row.text("path").to_string())
            .iter()
            .for_each(|(name, rows)| add_heatmaps(draft, name, rows, cells));
    }
    Ok(Some(Sheet::first_of_each(path, "path", 50)?))
}

/// Rows are in the order in which their RNA peaks, for motifs too.
fn add_heatmaps(draft: &mut Draft, path: &str, rows: &[Row], cells: Option<&Cells>) {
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
                    cells.map_or(palette(0), |cells| cells.colour_of(row.text("group"))),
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

fn add_generated(
    draft: &mut Draft,
    file: &AnnData,
    genes: &[String],
    cells: Option<&Cells>,
) -> Result<(), Error> {
    let [names, groups, edits, times] =
        ["cell", "group", "perturbation", "time"].map(|name| file.column(Axis::Cells, name));
    let (names, groups, edits, times) =
        (names?.to_text(), groups?.to_text(), edits?.to_text(), times?.to_numbers());
    let rows: Vec<usize> = (0..times.len()).collect();
    let runs: Vec<_> = rows
        .chunk_by(|a, b| names[*a] == names[*b] && edits[*a] == edits[*b])
        .take(MOST_TRAJECTORIES)
        .map(|rows| rows[0]..rows[0] + rows.len())
        .collect();
    for (modality, (prefix, title)) in [("", "RNA"), ("motif_", "motif")].into_iter().enumerate() {
        let Some((map, (name, _))) = cells.and_then(|cells| {
            cells.map(modality).zip(cells.views.get(modality)?.embedding.as_ref())
        }) else {
            continue;
        };
        if let Ok(places) = file.embedding(Axis::Cells, &format!("X_{prefix}{name}")) {
            let paths: Vec<_> =
                runs.iter().map(|run| places.slice(s![run.clone(), ..]).to_owned()).collect();
            draft.figure(
                Map { paths: &paths, ..map }
                    .figure(&format!("Generated trajectories, {title} embedding")),
            );
        }
    }

    let layer = |name| Ok::<_, Error>(file.matrix(Some(name))?.values().to_dense());
    let quantities = [
        [layer("X")?, layer("lower")?, layer("upper")?],
        [layer("velocity")?, layer("velocity_lower")?, layer("velocity_upper")?],
    ];
    let label = |row: usize| {
        let shares_type = runs
            .iter()
            .any(|run| groups[run.start] == groups[row] && names[run.start] != names[row]);
        let name = if shares_type { &names[row] } else { &groups[row] };
        if edits[row] == "none" {
            name.clone()
        } else {
            format!("{name}, {} perturbed", edits[row])
        }
    };
    let mut panels = Vec::new();
    for (gene, (prefix, titles)) in genes.iter().flat_map(|gene| {
        [("", ["RNA", "RNA velocity"]), ("motif:", ["motif", "motif velocity"])]
            .map(|kind| (gene, kind))
    }) {
        let Some(column) = file
            .names(Axis::Features)
            .iter()
            .position(|name| name.eq_ignore_ascii_case(&format!("{prefix}{gene}")))
        else {
            continue;
        };
        for ([mean, lower, upper], title) in quantities.iter().zip(titles) {
            let series = |run: &std::ops::Range<usize>| Series {
                name: label(run.start),
                points: run.clone().map(|row| [times[row] as f32, mean[[row, column]]]).collect(),
                band: Some(
                    run.clone().map(|row| [lower[[row, column]], upper[[row, column]]]).collect(),
                ),
            };
            panels.push(Panel {
                title: format!("{gene} {title}"),
                series: runs.iter().map(series).collect(),
            });
        }
    }
    draft.figure(curves("Along generated trajectories", "Latent time", &panels, 4));
    Ok(())
}
