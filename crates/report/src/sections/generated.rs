//! Generated trajectories: on the pictures, and gene by gene.

use std::ops::Range;

use dynavelo_core::Kind;
use ndarray::s;

use crate::draft::Draft;
use crate::{Band, Generated, Map, Panel, Sample, Series, curves};

const MOST_TRAJECTORIES: usize = 8;

pub(super) fn add(
    draft: &mut Draft,
    points: &Generated,
    genes: &[String],
    sample: Option<&Sample>,
) {
    let runs = trajectories(points);
    if let Some(sample) = sample {
        add_maps(draft, points, &runs, sample);
    }
    let mut panels = Vec::new();
    for gene in genes {
        for (label, kind) in [(gene.clone(), "RNA"), (format!("motif:{gene}"), "motif")] {
            let Some(column) =
                points.features.iter().position(|name| name.eq_ignore_ascii_case(&label))
            else {
                continue;
            };
            let panel = |title: String, band: &Band| {
                let curve = |run| series(points, &runs, run, band, column);
                Panel { title, series: runs.iter().map(curve).collect() }
            };
            panels.push(panel(format!("{gene} {kind}"), &points.states));
            panels.push(panel(format!("{gene} {kind} velocity"), &points.velocities));
        }
    }
    draft.figure(curves("Along generated trajectories", "Latent time", &panels, 4));
}

/// The rows of each of the first trajectories.
fn trajectories(points: &Generated) -> Vec<Range<usize>> {
    let rows = Vec::from_iter(0..points.times.len());
    let is_same = |a: &usize, b: &usize| {
        points.cells[*a] == points.cells[*b] && points.perturbations[*a] == points.perturbations[*b]
    };
    rows.chunk_by(is_same)
        .take(MOST_TRAJECTORIES)
        .map(|rows| rows[0]..rows[0] + rows.len())
        .collect()
}

fn add_maps(draft: &mut Draft, points: &Generated, runs: &[Range<usize>], sample: &Sample) {
    for view in &sample.views {
        let (prefix, title) = match view.kind {
            Kind::Rna => ("", "RNA"),
            Kind::Motif => ("motif_", "motif"),
        };
        let Some((map, picture)) = sample.map(view.kind).zip(view.picture.as_ref()) else {
            continue;
        };
        let name = format!("{prefix}{}", picture.name);
        if let Some(own) = points.pictures.iter().find(|own| own.name == name) {
            let paths: Vec<_> =
                runs.iter().map(|run| own.places.slice(s![run.clone(), ..]).to_owned()).collect();
            let title = format!("Generated trajectories, {title} embedding");
            draft.figure(Map { paths: &paths, ..map }.figure(&title));
        }
    }
}

/// A trajectory goes by its cell's type, unless another of `runs` has that too.
fn series(
    points: &Generated,
    runs: &[Range<usize>],
    run: &Range<usize>,
    band: &Band,
    column: usize,
) -> Series {
    let cell = &points.cells[run.start];
    let group = &points.groups[run.start];
    let shares_type = runs
        .iter()
        .any(|other| points.groups[other.start] == *group && points.cells[other.start] != *cell);
    let name = if shares_type { cell } else { group };
    Series {
        name: match points.perturbations[run.start].as_str() {
            "none" => name.clone(),
            genes => format!("{name}, {genes} perturbed"),
        },
        points: run
            .clone()
            .map(|row| [points.times[row] as f32, band.mean[[row, column]]])
            .collect(),
        band: Some(
            run.clone().map(|row| [band.lower[[row, column]], band.upper[[row, column]]]).collect(),
        ),
    }
}
