use std::path::{Path, PathBuf};

use dynavelo_core::Kind;
use dynavelo_core::names::Examples;
use dynavelo_core::parallel::in_chunks;
use dynavelo_io::{Axis, Column, Field, OutputFolder, TableWriter, fields};
use dynavelo_perturb::{Level, Levels};
use dynavelo_trajectory::{Generation, Landscape, Trends, drivers, generate};
use ndarray::s;

use super::fates::Fates;
use super::grn::feature_fields;
use super::matrices::{categories, labels, over_cells, over_features};
use crate::selection::{CellPath, combinations};
use crate::{Analysis, Error, Monitor, Output};

const FILES: [&str; 7] = [
    "trajectories.h5ad",
    "trends.csv",
    "drivers.csv",
    "trend_differences.csv",
    "flows.csv",
    "fates.csv",
    "fates.h5ad",
];
const LAYERS: [&str; 8] = [
    "X",
    "layers/sem",
    "layers/lower",
    "layers/upper",
    "layers/velocity",
    "layers/velocity_sem",
    "layers/velocity_lower",
    "layers/velocity_upper",
];

/// The quantile of time of a late cell. The very last is often an outlier.
const LATE: f32 = 0.9;

/// All that [`trajectory`] needs besides its samples.
#[derive(Clone, Debug, PartialEq)]
pub struct TrajectoryJob {
    /// Cells to generate trajectories through, or cell types for a late cell of each. Default: each path's last type.
    pub through: Vec<String>,
    /// How they are generated.
    pub generation: Generation,
    /// Genes to perturb, each in a trajectory of its own beside the unperturbed one.
    pub genes: Option<String>,
    /// How far those are moved. Default: a knock-out.
    pub level: Level,
    /// Paths of cell types, each written `A > B > C`. Default: one to each terminal state.
    pub paths: Vec<String>,
    /// The terminal cell types, separated by commas. Default: those that cells flow into and not out of.
    pub terminal: Option<String>,
    /// The folder to write.
    pub output: Output,
}

impl TrajectoryJob {
    /// With default settings.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            through: Vec::new(),
            generation: Generation::default(),
            genes: None,
            level: Level::Dose(0.0),
            paths: Vec::new(),
            terminal: None,
            output: folder.into().into(),
        }
    }
}

/// Writes fates, trends, driver TFs and generated trajectories, and how the trends differ in any `other` sample.
pub fn trajectory(
    analysis: &Analysis,
    other: Option<&Analysis>,
    job: &TrajectoryJob,
    monitor: &Monitor,
) -> Result<(), Error> {
    let mut folder = OutputFolder::open_shared(&job.output.folder, &FILES, job.output.force)?;
    let (times, named) = (
        analysis.times()?,
        job.paths.iter().map(|path| analysis.named_path(path)).collect::<Result<Vec<_>, _>>()?,
    );
    let mut cells = job
        .through
        .iter()
        .map(|name| cell_for(analysis, name, &times, LATE))
        .collect::<Result<Vec<_>, _>>()?;
    let targets = job
        .genes
        .as_ref()
        .map(|genes| combinations(&analysis.features, genes))
        .transpose()?
        .unwrap_or_default();

    monitor.stage("Fates")?;
    let fates = Fates::new(analysis, job.terminal.as_deref())?;
    write_fates(&mut folder, analysis, &fates, monitor)?;
    let paths = if named.is_empty() { fates.paths() } else { named };
    for path in paths.iter().filter(|path| analysis.is_cycling(&path.groups)) {
        monitor.note(format!("Most cells of {} lie on a cycle, so its trends may mix their order. Generated trajectories do not.", path.name));
    }
    monitor.stage("Trends")?;
    let trends = paths
        .iter()
        .map(|path| Trends::new(analysis.fitted(), &analysis.cells_of(&path.groups), &times))
        .collect::<Result<Vec<_>, _>>()?;
    write_trends(&mut folder, analysis, &paths, &trends)?;
    if let Some(other) = other {
        write_differences(&folder.stage(FILES[3]), [analysis, other], (&paths, &trends), monitor)?;
    }

    if cells.is_empty() {
        let last_type = |path: &CellPath| {
            if path.name == dynavelo_core::ALL { 0 } else { path.groups.len() - 1 }
        };
        cells.extend(
            paths
                .iter()
                .map(|path| cell_at(analysis, &path.groups[last_type(path)..], &times, LATE)),
        );
    }
    let mut seen = std::collections::HashSet::new();
    cells.retain(|cell| seen.insert(*cell));
    folder.check_room(
        4.0 * (LAYERS.len() * analysis.features.count() * cells.len() * (targets.len() + 1)) as f64
            * job.generation.points as f64,
    )?;
    monitor.stage("Generating")?;
    write_generated(&folder.stage(FILES[0]), analysis, &fates, (&cells, &targets), job, monitor)?;
    folder.commit_only(&FILES)?;
    monitor.note(format!("Wrote {}.", job.output.folder.display()));
    Ok(())
}

/// The cell of this name, or the one at this quantile of the times of the type of this name.
pub(super) fn cell_for(
    analysis: &Analysis,
    name: &str,
    times: &[f32],
    quantile: f32,
) -> Result<usize, Error> {
    let data = &analysis.loaded.data;
    let cell = (0..data.cells()).find(|cell| data.cell_name(*cell) == name);
    cell.or_else(|| Some(cell_at(analysis, &[analysis.groups.find(name).ok()?], times, quantile)))
        .ok_or_else(|| Error::UnknownCell {
            name: name.into(),
            cells: Examples::of((0..data.cells()).map(|cell| data.cell_name(cell))),
            types: Examples::up_to(40, analysis.groups.names()),
        })
}

fn cell_at(analysis: &Analysis, groups: &[usize], times: &[f32], quantile: f32) -> usize {
    let mut cells = analysis.cells_of(groups);
    cells.sort_by(|a, b| times[*a].total_cmp(&times[*b]));
    cells[(quantile * (cells.len() - 1) as f32) as usize]
}

fn write_fates(
    folder: &mut OutputFolder,
    analysis: &Analysis,
    fates: &Fates,
    monitor: &Monitor,
) -> Result<(), Error> {
    let (names, mut table) = (
        analysis.groups.names(),
        TableWriter::create(&folder.stage(FILES[4]), "from,to,net_flow")?,
    );
    for ((from, to), flow) in fates.lineages.flows.indexed_iter().filter(|(_, flow)| **flow > 0.0) {
        table.row(fields![&names[from], &names[to], *flow])?;
    }
    table.finish()?;
    if fates.types.is_empty() {
        monitor.note("No cell type is terminal, so there are no fate probabilities. --label names the column of cell types, and --terminal the terminal ones.".into());
        return Ok(());
    }
    monitor.note(format!("The terminal states are {}.", Examples::up_to(40, fates.names())));
    let (probabilities, mut table) = (
        fates.probabilities(None)?,
        TableWriter::create(&folder.stage(FILES[5]), "group,fate,probability")?,
    );
    for (group, means) in fates.by_group(&probabilities) {
        fates
            .names()
            .zip(means)
            .try_for_each(|(fate, mean)| table.row(fields![&group, fate, mean]))?;
    }
    table.finish()?;
    let (mut file, mut codes) =
        (over_cells(&folder.stage(FILES[6]), analysis)?, vec![None; probabilities.nrows()]);
    fates
        .cells
        .iter()
        .enumerate()
        .for_each(|(state, cells)| cells.iter().for_each(|cell| codes[*cell] = Some(state)));
    file.column(
        Axis::Cells,
        "terminal_state",
        &Column::Categories { names: fates.names().cloned().collect(), codes },
    )?;
    file.dense("obsm/fate_probabilities", probabilities.view())?;
    file.sparse("obsp/transitions", &fates.transitions)?;
    Ok(file.finish().map(drop)?)
}

fn write_trends(
    folder: &mut OutputFolder,
    analysis: &Analysis,
    paths: &[CellPath],
    trends: &[Trends],
) -> Result<(), Error> {
    let features = &analysis.features;
    let mut table = TableWriter::create(
        &folder.stage(FILES[1]),
        "path,feature,kind,position,latent_time,group,level,velocity",
    )?;
    let mut ranking = TableWriter::create(
        &folder.stage(FILES[2]),
        "path,rank,gene,score,trend,specificity,agreement,switch,motif_switch,switch_order",
    )?;
    for (path, own) in paths.iter().zip(trends) {
        for (feature, point) in ndarray::indices((features.count(), own.groups.len())) {
            let (at, group) = ([point, feature], &analysis.groups.names()[own.groups[point]]);
            let values = fields![
                own.smoother.positions[point],
                own.smoother.times[point],
                group,
                own.levels[at],
                own.velocities[at]
            ];
            table.row(
                [Field::from(&path.name)]
                    .into_iter()
                    .chain(feature_fields(features, feature))
                    .chain(values),
            )?;
        }
        let sisters: Vec<&Trends> = paths
            .iter()
            .zip(trends)
            .filter(|(other, _)| other.groups.last() != path.groups.last())
            .map(|(_, trends)| trends)
            .collect();
        let found = drivers(features, own, &sisters);
        for (rank, driver) in (1_usize..).zip(&found) {
            let order = driver.switch_order.map_or(Field::Text(""), Field::Count);
            ranking.row(fields![
                &path.name,
                rank,
                features.name(driver.gene),
                driver.score,
                driver.trend,
                driver.specificity,
                driver.agreement,
                driver.switch,
                driver.motif_switch,
                order
            ])?;
        }
    }
    Ok([table, ranking].into_iter().try_for_each(TableWriter::finish)?)
}

fn write_differences(
    file: &Path,
    [analysis, other]: [&Analysis; 2],
    (paths, trends): (&[CellPath], &[Trends]),
    monitor: &Monitor,
) -> Result<(), Error> {
    let (features, times) = (&analysis.features, other.times()?);
    let pair = |(feature, label): (usize, String)| {
        Some((
            feature,
            other
                .features
                .get(&label)
                .filter(|found| other.features.kind(*found) == features.kind(feature))?,
        ))
    };
    let shared: Vec<(usize, usize)> = labels(features, &(0..features.count()).collect::<Vec<_>>())
        .into_iter()
        .enumerate()
        .filter_map(pair)
        .collect();
    if shared.len() < features.count() {
        monitor.note(format!(
            "{} features are not compared, as the other sample lacks them.",
            features.count() - shared.len()
        ));
    }
    let mut table = TableWriter::create(file, "path,feature,kind,mean_difference,distance")?;
    for (path, own) in paths.iter().zip(trends) {
        let groups: Vec<usize> = path
            .groups
            .iter()
            .filter_map(|group| other.groups.find(&analysis.groups.names()[*group]).ok())
            .collect();
        if groups.len() < path.groups.len() {
            monitor.note(format!(
                "{} is not compared, as the other sample lacks one of its cell types.",
                path.name
            ));
            continue;
        }
        let theirs = Trends::new(other.fitted(), &other.cells_of(&groups), &times)?;
        let mut rows: Vec<_> = shared
            .iter()
            .map(|(feature, same)| (*feature, own.difference(*feature, &theirs, *same)))
            .collect();
        rows.sort_by(|a, b| b.1[1].total_cmp(&a.1[1]));
        for (feature, values) in rows {
            table.row(
                [Field::from(&path.name)]
                    .into_iter()
                    .chain(feature_fields(features, feature))
                    .chain(values.map(Field::Number)),
            )?;
        }
    }
    Ok(table.finish()?)
}

fn write_generated(
    path: &Path,
    analysis: &Analysis,
    fates: &Fates,
    (cells, targets): (&[usize], &[Vec<usize>]),
    job: &TrajectoryJob,
    monitor: &Monitor,
) -> Result<(), Error> {
    let (features, data, points) =
        (&analysis.features, &analysis.loaded.data, job.generation.points);
    job.generation.check()?;
    let levels = Levels::new(analysis.fitted(), job.level)?;
    let perturbations: Vec<_> = [&Vec::new()]
        .into_iter()
        .chain(targets)
        .map(|targets| levels.perturbation(targets, None))
        .collect();
    let runs: Vec<_> = cells
        .iter()
        .flat_map(|cell| perturbations.iter().map(|perturbation| (*cell, perturbation)))
        .collect();
    let rows = || runs.iter().flat_map(|run| std::iter::repeat_n(run, points));
    let names: Vec<String> =
        (0..runs.len() * points).map(|row| format!("{}-{}", row / points, row % points)).collect();
    let mut file =
        over_features(path, &names, features, &(0..features.count()).collect::<Vec<_>>())?;
    file.column(Axis::Cells, "cell", &categories(rows().map(|(cell, _)| data.cell_name(*cell))))?;
    file.column(
        Axis::Cells,
        "group",
        &categories(
            rows()
                .map(|(cell, _)| analysis.groups.names()[analysis.groups.codes()[*cell]].as_str()),
        ),
    )?;
    file.column(
        Axis::Cells,
        "perturbation",
        &categories(
            rows().map(|(_, edit)| if edit.edits.is_empty() { "none" } else { &edit.name }),
        ),
    )?;

    let motifs = (data.modalities().len() > 1)
        .then(|| Ok::<_, Error>((analysis.geometry(1)?, Landscape::new(analysis.fitted(), 1)?)))
        .transpose()?;
    let maps = [(Kind::Rna, "", &fates.geometry, &fates.landscape)].into_iter().chain(
        motifs.iter().map(|(geometry, landscape)| (Kind::Motif, "motif_", geometry, landscape)),
    );
    let mut embeddings = Vec::new();
    for (kind, prefix, geometry, landscape) in maps {
        for (name, places) in &geometry.embeddings {
            embeddings.push((
                file.rows(&format!("obsm/X_{prefix}{name}"), places.ncols())?,
                features.of_kind(kind),
                landscape,
                places,
            ));
        }
    }
    let layers =
        LAYERS.iter().map(|key| file.rows(key, features.count())).collect::<Result<Vec<_>, _>>()?;
    let (mut times, model) = (Vec::new(), analysis.fitted().model());
    let follow = |run: &[(usize, &dynavelo_perturb::Perturbation)]| {
        let mut inputs = data.inputs(&[run[0].0]);
        run[0].1.apply(&mut inputs);
        Ok::<_, Error>(generate(
            model,
            &inputs,
            Generation {
                seed: job.generation.seed.named(data.cell_name(run[0].0)),
                ..job.generation
            },
        )?)
    };
    in_chunks(&runs, 1, follow, |_, found| {
        let rows: Vec<usize> = (times.len()..times.len() + points).collect();
        for (array, columns, landscape, places) in &embeddings {
            array.write(
                &rows,
                landscape
                    .embed(found.states.mean.slice(s![.., columns.clone()]), places.view())
                    .view(),
            )?;
        }
        let values = [found.states, found.velocities].into_iter().flat_map(|curve| {
            let [lower, upper] = curve.band();
            [curve.mean, curve.sem, lower, upper]
        });
        layers
            .iter()
            .zip(values)
            .try_for_each(|(layer, values)| layer.write(&rows, values.view()))?;
        times.extend(found.times);
        monitor.check()
    })?;
    drop((layers, embeddings));
    file.column(Axis::Cells, "time", &Column::from(&times[..]))?;
    Ok(file.finish().map(drop)?)
}
