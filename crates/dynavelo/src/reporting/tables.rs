//! What each kind of table adds to a report.

use std::path::Path;

use dynavelo_core::ALL;
use dynavelo_io::{AnnData, Axis, Role, read_csv};
use dynavelo_report::{Colouring, Map, Mark, Panel, Series, curves, network, scatter};

use super::cells::Cells;
use super::sheet::{Row, Sheet};
use super::{Draft, trajectories};
use crate::Error;
use crate::analyses::key_part;

/// Of one kind, for one table.
const MOST_MAPS: usize = 4;
const MOST_PANELS: usize = 12;

type Add = fn(&mut Draft, &Path, Option<&Cells>) -> Result<Option<Sheet>, Error>;

/// How a table's header begins, its heading, how to read it, and what draws it. The page has them in this order.
const KINDS: [(&str, &str, &str, Add); 19] = [
    (
        "gene,rank,score,",
        "Rescue targets",
        "The score is the share of the gap to wild type that a knock-out is predicted to close.",
        rescue,
    ),
    ("group,kind,quantity,", "True rescue rates", "", whole),
    (
        "group,feature,kind,difference,",
        "Differential velocities",
        "The second side minus the first, by ascending p.",
        differences,
    ),
    (
        "group,fate,probability",
        "Fates",
        "The mean chance that a type's cells end in each terminal state.",
        fates,
    ),
    (
        "path,rank,gene,",
        "Trajectories and drivers",
        "Bands are 95% limits of the mean over posterior draws.",
        trajectories::add,
    ),
    (
        "path,feature,kind,mean_difference",
        "Trends that differ",
        "The other sample minus this one, in standard deviations.",
        |_, path, _| Ok(Some(Sheet::first_of_each(path, "path", 50)?)),
    ),
    (
        "group,regulator,regulator_kind,target,target_kind,jacobian",
        "Regulatory network",
        "The strongest edges of each group.",
        networks,
    ),
    ("group,role,rank,", "Top regulators and targets", "", |_, path, _| {
        Ok(Some(Sheet::read(path, ["rank"], |[rank]| rank.len() == 1)?))
    }),
    (
        "group,regulator,regulator_kind,target,target_kind,change",
        "Edges that change",
        "",
        |_, path, _| Ok(Some(Sheet::first_of_each(path, "group", 35)?)),
    ),
    ("path,regulator,target,", "Edges along latent time", "", edges_by_time),
    ("regulator,target,cell,", "Edges in each cell", "", edges_by_cell),
    (
        "perturbation,group,cells,",
        "Perturbations",
        "An effect is the mean change in velocity, as a share of the usual speed.",
        perturbations,
    ),
    ("perturbation,group,feature,", "Largest responses", "", effects),
    ("perturbation,group,fate,", "Shifts in fate", "", |_, path, _| {
        Ok(Some(Sheet::whole(path)?.sorted(|row| -row.number("shift").abs())))
    }),
    ("perturbation,group,kind,", "Agreement with the observed mutant", "", whole),
    ("gene,mean_squared_displacement", "TFs along a least action path", "", whole),
    ("regulator,target,change", "Regulation in forecasts", "", |_, path, _| {
        Ok(Some(
            Sheet::read(path, ["significant"], |[call]| call == "true")?
                .sorted(|row| -row.number("change").abs()),
        ))
    }),
    ("gene,variance", "Most time-variable genes", "", whole),
    ("member,epoch,split,", "Training", "Each term of the loss before weighting.", training),
];

/// `None` for a table that is not ours.
pub(super) fn kind_of(path: &Path) -> Option<usize> {
    let mut header = String::new();
    let first_row = |fields: &[&str]| {
        header = fields.join(",");
        false
    };
    read_csv(path, first_row).ok()?;
    // Format 1 began without the column of members.
    KINDS.iter().position(|(start, ..)| {
        header.starts_with(start) || format!("member,{header}").starts_with(start)
    })
}

pub(super) fn add(
    draft: &mut Draft,
    kind: usize,
    (path, name): (&Path, &str),
    cells: Option<&Cells>,
) -> Result<(), Error> {
    let (_, heading, help, add) = KINDS[kind];
    draft.page.heading(heading);
    if !help.is_empty() {
        draft.page.text(help);
    }
    add(draft, path, cells)?.iter().for_each(|sheet| sheet.show(&mut draft.page, name));
    Ok(())
}

fn whole(_: &mut Draft, path: &Path, _: Option<&Cells>) -> Result<Option<Sheet>, Error> {
    Ok(Some(Sheet::whole(path)?))
}

pub(super) fn beside(path: &Path, name: &str) -> Option<AnnData> {
    AnnData::open(&(&path.with_file_name(name)).into(), Role::Rna).ok()
}

fn series(name: &str, rows: &[Row], columns: [&str; 2]) -> Series {
    Series {
        name: name.into(),
        points: rows.iter().map(|row| columns.map(|column| row.number(column))).collect(),
        band: None,
    }
}

fn rescue(draft: &mut Draft, path: &Path, _: Option<&Cells>) -> Result<Option<Sheet>, Error> {
    let sheet = Sheet::whole(path)?;
    if sheet.rows().all(|row| row.text("rescues") != "true") {
        draft.page.text("No candidate is predicted to rescue.");
    }
    let plots = [
        (
            "Rescue score",
            ["expression_change", "score"],
            ["Mean log expression, mutant minus wild type", "Share of the gap closed"],
        ),
        (
            "The paper's rescue rates",
            ["rescue_rate_rna", "rescue_rate_motif"],
            ["RNA velocities rescued", "Motif velocities rescued"],
        ),
    ];
    for (title, columns, labels) in plots {
        let mark = |row: Row| Mark {
            name: row.text("gene").into(),
            place: columns.map(|column| row.number(column)),
            is_chosen: row.text("rescues") == "true",
        };
        let marks: Vec<Mark> = sheet
            .rows()
            .map(mark)
            .filter(|mark| mark.place.iter().all(|value| value.is_finite()))
            .collect();
        if !marks.is_empty() {
            draft.figure(scatter(title, labels, &marks, "predicted to rescue"));
        }
    }
    Ok(Some(sheet))
}

fn differences(_: &mut Draft, path: &Path, _: Option<&Cells>) -> Result<Option<Sheet>, Error> {
    Ok(Some(
        Sheet::read(path, ["differential"], |[call]| call == "true")?
            .sorted(|row| -(row.number("difference") / row.number("error")).abs()),
    ))
}

fn fates(draft: &mut Draft, path: &Path, cells: Option<&Cells>) -> Result<Option<Sheet>, Error> {
    let sheet = Sheet::whole(path)?;
    if let Some(((cells, map), file)) =
        cells.and_then(|cells| Some((cells, cells.map(0)?))).zip(beside(path, "fates.h5ad"))
    {
        let (names, probabilities) = (
            sheet.by(|row| row.text("fate").to_string()),
            file.embedding(Axis::Cells, "fate_probabilities")?,
        );
        for ((fate, _), column) in names.iter().zip(probabilities.columns()).take(MOST_MAPS) {
            let values = cells.by_name(
                file.names(Axis::Cells).iter().map(String::as_str).zip(column.iter().copied()),
            );
            draft.figure(
                Map { colouring: Colouring::Values(&values, "Probability"), ..map }
                    .figure(&format!("Fate {fate}")),
            );
        }
    }
    Ok(Some(sheet))
}

fn networks(draft: &mut Draft, path: &Path, _: Option<&Cells>) -> Result<Option<Sheet>, Error> {
    let (mut counts, mut pooled) = (std::collections::HashMap::<String, usize>::new(), 0);
    let sheet =
        Sheet::read(path, ["group", "regulator_kind", "target_kind"], |[group, from, to]| {
            let count =
                if group == ALL { &mut pooled } else { counts.entry(group.into()).or_default() };
            *count += usize::from([from, to] == ["rna"; 2]);
            [from, to] == ["rna"; 2] && *count <= if group == ALL { 100 } else { 25 }
        })?;
    let sheet = sheet.sorted(|row| f32::from(row.text("group") != ALL));
    for (group, rows) in sheet.by(|row| row.text("group").to_string()).into_iter().take(1) {
        let edges: Vec<_> = rows
            .iter()
            .take(30)
            .map(|row| {
                (row.text("regulator").into(), row.text("target").into(), row.number("effect"))
            })
            .collect();
        draft.figure(network(&format!("Strongest edges: {group}"), &edges));
    }
    Ok(Some(sheet))
}

fn edge_name(row: Row) -> String {
    format!("{} → {}", row.text("regulator"), row.text("target"))
}

fn edges_by_time(
    draft: &mut Draft,
    path: &Path,
    _: Option<&Cells>,
) -> Result<Option<Sheet>, Error> {
    let sheet = Sheet::whole(path)?;
    for (column, title) in [("jacobian", "Edges by Jacobian"), ("knockout", "Edges by knock-out")] {
        let panel = |(title, rows): (String, Vec<Row>)| {
            let paths = rows.chunk_by(|a, b| a.text("path") == b.text("path"));
            Panel {
                title,
                series: paths
                    .map(|rows| series(rows[0].text("path"), rows, ["latent_time", column]))
                    .collect(),
            }
        };
        draft.figure(curves(
            title,
            "Latent time",
            &sheet.by(edge_name).into_iter().take(MOST_PANELS).map(panel).collect::<Vec<_>>(),
            3,
        ));
    }
    Ok(None)
}

fn edges_by_cell(
    draft: &mut Draft,
    path: &Path,
    cells: Option<&Cells>,
) -> Result<Option<Sheet>, Error> {
    let Some((cells, map)) = cells.and_then(|cells| Some((cells, cells.map(0)?))) else {
        return Ok(None);
    };
    let mut seen = std::collections::HashSet::new();
    let sheet = Sheet::read(path, ["regulator", "target"], |edge| {
        seen.insert(edge.map(String::from));
        seen.len() <= MOST_MAPS
    })?;
    for (edge, rows) in sheet.by(edge_name) {
        let values =
            cells.by_name(rows.iter().map(|row| (row.text("cell"), row.number("jacobian"))));
        draft
            .figure(Map { colouring: Colouring::Values(&values, "Jacobian"), ..map }.figure(&edge));
    }
    Ok(None)
}

fn perturbations(
    draft: &mut Draft,
    path: &Path,
    cells: Option<&Cells>,
) -> Result<Option<Sheet>, Error> {
    if let Some(((cells, map), file)) =
        cells.and_then(|cells| Some((cells, cells.map(0)?))).zip(beside(path, "cells.h5ad"))
    {
        let embedding = cells.views[0].embedding.as_ref().map_or("", |(name, _)| name);
        for name in file.texts("Perturbed_genes").iter().take(MOST_MAPS) {
            let Ok(own) =
                file.embedding(Axis::Cells, &format!("delta_{}_{embedding}", key_part(name)))
            else {
                continue;
            };
            let parts = [0, 1].map(|axis| {
                cells.by_name(
                    file.names(Axis::Cells)
                        .iter()
                        .map(String::as_str)
                        .zip(own.column(axis).iter().copied()),
                )
            });
            let arrows = ndarray::Array2::from_shape_fn((parts[0].len(), 2), |(cell, axis)| {
                parts[axis][cell]
            });
            draft.figure(
                Map { arrows: Some(arrows.view()), ..map }
                    .figure(&format!("Change in RNA velocity: {name}")),
            );
        }
    }
    Ok(Some(Sheet::whole(path)?.sorted(|row| -row.number("rna_effect"))))
}

fn effects(_: &mut Draft, path: &Path, _: Option<&Cells>) -> Result<Option<Sheet>, Error> {
    // Rising with the rows that are kept, so that a whole screen is never held.
    let (mut sizes, mut floor) = (Vec::new(), 0.0);
    let sheet = Sheet::read(path, ["delta_velocity"], |[change]| {
        let size = change.parse().map_or(0.0, f32::abs);
        sizes.extend((size > floor).then_some(size));
        if sizes.len() == 1000 {
            dynavelo_core::stats::keep_largest(&mut sizes, 500, |size| *size);
            floor = sizes.iter().copied().fold(f32::MAX, f32::min);
        }
        size > floor
    })?;
    Ok(Some(sheet.sorted(|row| -row.number("delta_velocity").abs())))
}

fn training(draft: &mut Draft, path: &Path, _: Option<&Cells>) -> Result<Option<Sheet>, Error> {
    let sheet = Sheet::read(path, ["member"], |[member]| ["", "0"].contains(&member))?;
    let splits = sheet.by(|row| row.text("split").to_string());
    let panel = |term: &String| Panel {
        title: term.clone(),
        series: splits.iter().map(|(split, rows)| series(split, rows, ["epoch", term])).collect(),
    };
    draft.figure(curves(
        "Training curves",
        "Epoch",
        &sheet
            .header()
            .iter()
            .skip_while(|column| *column != "total")
            .map(panel)
            .collect::<Vec<_>>(),
        4,
    ));
    Ok(None)
}
