use dynavelo_grn::{Block, Jacobians};
use dynavelo_io::{OutputFolder, TableWriter, fields};
use dynavelo_perturb::Screen;
use dynavelo_trajectory::TimeSmoother;
use ndarray::{Array2, Axis};

use super::ROW_BYTES;
use super::fates::Fates;
use super::matrices::labels;
use super::scoring::knockout_levels;
use crate::selection::edge_names;
use crate::{Analysis, Error, Monitor, Output};

const FILES: [&str; 2] = ["edges_by_cell.csv", "edges_by_time.csv"];
const MOST_EDGES: usize = 1000;

/// All that [`edges`] needs.
#[derive(Clone, Debug, PartialEq)]
pub struct EdgesJob {
    /// `A>B,C>D`, or a table of regulators and targets. `motif:A` is A's motif.
    pub edges: String,
    /// Paths of cell types, each written `A > B > C`. Default: one to each terminal state.
    pub paths: Vec<String>,
    /// The folder to write.
    pub output: Output,
}

/// Writes chosen edges in each cell and along latent time, by Jacobian and by knock-out.
pub fn edges(analysis: &Analysis, job: &EdgesJob, monitor: &Monitor) -> Result<(), Error> {
    let (features, data) = (&analysis.features, &analysis.loaded.data);
    let mut folder = OutputFolder::open_shared(&job.output.folder, &FILES, job.output.force)?;
    let ends = edge_names(features, &job.edges)?
        .into_iter()
        .map(|[from, to]| Ok((features.find(&from)?, features.find(&to)?)));
    let (regulators, targets): (Vec<usize>, Vec<usize>) = ends.collect::<Result<_, Error>>()?;
    if !(1..=MOST_EDGES).contains(&targets.len()) {
        return Err(Error::Settings(
            "name from 1 to 1,000 edges; `dynavelo grn --per-cell` writes whole blocks",
        ));
    }
    folder.check_room(ROW_BYTES * (data.cells() * targets.len()) as f64)?;
    let (paths, times) = (Fates::paths_or_default(analysis, &job.paths)?, analysis.times()?);

    monitor.stage("Edges")?;
    let [mut jacobian, mut knockout] =
        [(); 2].map(|()| Array2::<f32>::zeros((data.cells(), targets.len())));
    let (all, block): (Vec<usize>, _) =
        ((0..data.cells()).collect(), Block { regulators: &regulators, targets: &targets });
    Jacobians::new(analysis.fitted().model(), data).per_cell(
        &all,
        block,
        |block| block.diag().to_owned(),
        |cell, edges| {
            jacobian.row_mut(cell).assign(&edges);
            monitor.check()
        },
    )?;
    let (levels, screen) =
        (knockout_levels(analysis.fitted())?, Screen::new(analysis.fitted(), None));
    for regulator in regulators.iter().collect::<std::collections::BTreeSet<_>>() {
        screen.per_cell(&levels.perturbation(&[*regulator], None), |cells, change| {
            let velocities = dynavelo_core::dynamics::joined(&change.velocities);
            for edge in (0..targets.len()).filter(|edge| regulators[*edge] == *regulator) {
                cells
                    .iter()
                    .zip(velocities.column(targets[edge]))
                    .for_each(|(cell, change)| knockout[[*cell, edge]] = -change);
            }
            monitor.check()
        })?;
    }

    let names: Vec<_> =
        labels(features, &regulators).into_iter().zip(labels(features, &targets)).collect();
    let mut table = TableWriter::create(
        &folder.stage(FILES[0]),
        "regulator,target,cell,group,latent_time,jacobian,knockout",
    )?;
    for (edge, (from, to)) in names.iter().enumerate() {
        for (cell, group) in analysis.groups.codes().iter().enumerate() {
            table.row(fields![
                from,
                to,
                data.cell_name(cell),
                &analysis.groups.names()[*group],
                times[cell],
                jacobian[[cell, edge]],
                knockout[[cell, edge]]
            ])?;
        }
    }
    table.finish()?;
    let mut table = TableWriter::create(
        &folder.stage(FILES[1]),
        "path,regulator,target,position,latent_time,jacobian,knockout",
    )?;
    for path in paths {
        let cells = analysis.cells_of(&path.groups);
        let smoother =
            TimeSmoother::new(&cells.iter().map(|cell| times[*cell]).collect::<Vec<_>>())?;
        let [jacobian, knockout] = [&jacobian, &knockout]
            .map(|values| smoother.smooth(0, values.select(Axis(0), &cells).view()));
        for (edge, (from, to)) in names.iter().enumerate() {
            for (point, (position, time)) in
                smoother.positions.iter().zip(&smoother.times).enumerate()
            {
                table.row(fields![
                    &path.name,
                    from,
                    to,
                    *position,
                    *time,
                    jacobian[[point, edge]],
                    knockout[[point, edge]]
                ])?;
            }
        }
    }
    table.finish()?;
    folder.commit(&[])?;
    monitor.note(format!("Wrote {}.", job.output.folder.display()));
    Ok(())
}
