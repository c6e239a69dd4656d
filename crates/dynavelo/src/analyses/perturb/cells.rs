//! A perturbation cell by cell: its arrows, its shift in time, and its shift in fate.

use dynavelo_core::dynamics::joined;
use dynavelo_io::{OutputFolder, TableWriter, fields};
use dynavelo_perturb::{Perturbation, Screen};
use ndarray::{Array2, Axis};
use serde_json::json;

use super::FILES;
use crate::analyses::fates::Fates;
use crate::analyses::matrices::{key_part, over_cells};
use crate::{Analysis, Error, Monitor, PerturbJob};

pub(super) fn write(
    folder: &mut OutputFolder,
    analysis: &Analysis,
    (screen, perturbations): (&Screen, &[Perturbation]),
    job: &PerturbJob,
    monitor: &Monitor,
) -> Result<(), Error> {
    monitor.stage("Mapping cells")?;
    let (mut file, cells) =
        (over_cells(&folder.stage(FILES[4]), analysis)?, analysis.loaded.data.cells());
    let fates = job.arrows.then(|| Fates::new(analysis, None)).transpose()?;
    let mut shifts = None;
    if let Some(fates) = &fates {
        fates
            .geometry
            .embeddings
            .iter()
            .try_for_each(|(name, places)| file.dense(&format!("obsm/X_{name}"), places.view()))?;
        if fates.types.len() > 1 {
            shifts = Some((
                TableWriter::create(
                    &folder.stage(FILES[5]),
                    "perturbation,group,fate,before,after,shift",
                )?,
                fates.by_group(&fates.probabilities(None)?),
            ));
        }
    }
    let mut delays = Array2::zeros((cells, perturbations.len()));
    for (index, perturbation) in perturbations.iter().enumerate() {
        monitor.progress("Mapping cells", index, perturbations.len(), String::new());
        let key = key_part(&perturbation.name);
        let mut layer = |what: &str| {
            job.per_cell
                .then(|| {
                    file.rows(&format!("layers/delta_{what}_{key}"), analysis.features.count())
                })
                .transpose()
        };
        let layers = [layer("velocity")?, layer("state")?];
        let mut moves =
            fates.as_ref().map(|fates| Array2::zeros((0, fates.landscape.velocities.ncols())));
        screen.per_cell(perturbation, |cells, change| {
            cells
                .iter()
                .zip(change.times.iter().flatten())
                .for_each(|(cell, delay)| delays[[*cell, index]] = *delay);
            for (moves, fates) in moves.iter_mut().zip(&fates) {
                moves
                    .append(Axis(0), fates.landscape.project(change.velocities[0].view()).view())
                    .expect("of one width");
            }
            layers
                .iter()
                .flatten()
                .zip([&change.velocities, &change.states])
                .try_for_each(|(layer, values)| layer.write(cells, joined(values).view()))?;
            monitor.check()
        })?;
        let Some((fates, moves)) = fates.as_ref().zip(moves) else { continue };
        // The graph knows only directions, so a cell that hardly feels the edit would get a full arrow.
        let mut sizes = moves.pow2().sum_axis(Axis(1)).sqrt();
        sizes /= dynavelo_core::stats::percentile(&mut sizes.to_vec(), 90.0).max(f32::MIN_POSITIVE);
        let (sizes, graph) =
            (sizes.mapv(|size| size.min(1.0)).insert_axis(Axis(1)), fates.landscape.graph(&moves));
        for (name, places) in &fates.geometry.embeddings {
            file.dense(
                &format!("obsm/delta_{key}_{name}"),
                (graph.project(places.view()) * &sizes).view(),
            )?;
        }
        if let Some((table, before)) = &mut shifts {
            for ((group, before), (_, after)) in
                before.iter().zip(fates.by_group(&fates.probabilities(Some(&moves))?))
            {
                for (fate, (before, after)) in fates.names().zip(before.iter().zip(after)) {
                    table.row(fields![
                        &perturbation.name,
                        group,
                        fate,
                        *before,
                        after,
                        after - before
                    ])?;
                }
            }
        }
    }
    file.dense("obsm/delta_latent_time", delays.view())?;
    file.settings(
        "Perturbed_genes",
        &json!(perturbations.iter().map(|perturbation| &perturbation.name).collect::<Vec<_>>()),
    )?;
    file.finish()?;
    Ok(shifts.map_or(Ok(()), |(table, _)| table.finish())?)
}
