//! A perturbation cell by cell: its arrows, its shift in time, and its shift in fate.

use dynavelo_core::dynamics::joined;
use dynavelo_core::monitor::Monitor;
use dynavelo_core::tables::{FateShiftRow, Row};
use dynavelo_io::{AnnDataWriter, Outlet, key_part};
use dynavelo_perturb::{CellShifts, Experiment};
use ndarray::{Array2, ArrayView1};

use super::files::CELLS;
use crate::settings::PerturbSettings;
use crate::{Analysis, Error};

pub(super) fn write(
    outlet: &mut Outlet,
    analysis: &Analysis,
    experiment: &Experiment,
    settings: &PerturbSettings,
    monitor: &dyn Monitor,
) -> Result<(), Error> {
    monitor.stage("Mapping cells")?;
    let fitted = analysis.fitted();
    let perturbations = experiment.perturbations();
    let mut file = AnnDataWriter::over_cells(outlet.stage(CELLS)?, fitted)?;
    let fates = (!settings.no_arrows).then(|| experiment.replay().fates());
    let pictures = if fates.is_some() { analysis.pictures(0)? } else { Vec::new() };
    for picture in &pictures {
        file.dense(&format!("obsm/X_{}", picture.name), picture.places.view())?;
    }
    let places: Vec<_> = pictures.iter().map(|picture| picture.places.view()).collect();
    let mut fate_table = None;
    if let Some(fates) = fates.filter(|fates| fates.names().len() > 1) {
        fate_table =
            Some((outlet.table(FateShiftRow::SCHEMA)?, fates.by_group(fates.probabilities())));
    }

    let mut delays = Array2::zeros((fitted.data().cells(), perturbations.len()));
    for (index, perturbation) in perturbations.iter().enumerate() {
        monitor.progress("Mapping cells", index, perturbations.len())?;
        let key = key_part(&perturbation.name);
        let mut layers = Vec::new();
        for what in ["velocity", "state"].into_iter().filter(|_| settings.per_cell) {
            layers
                .push(file.rows(&format!("layers/delta_{what}_{key}"), fitted.features().count())?);
        }
        let mut shifts = CellShifts::new(
            experiment.screen(),
            perturbation,
            fates.filter(|_| settings.paper),
            |cells, change| {
                for (layer, values) in layers.iter().zip([&change.velocities, &change.states]) {
                    layer.write(cells, joined(values).view())?;
                }
                Ok::<_, Error>(monitor.check()?)
            },
        )?;
        if fates.is_some() && !settings.paper {
            shifts = shifts.replayed(experiment.replay());
        }
        delays.column_mut(index).assign(&ArrayView1::from(&shifts.delays));
        for (picture, arrows) in pictures.iter().zip(shifts.arrows(&places)) {
            file.dense(&format!("obsm/delta_{key}_{}", picture.name), arrows.view())?;
        }
        if let Some((table, before)) = &mut fate_table {
            table.rows(shifts.fate_shifts(before)?)?;
        }
    }
    file.dense("obsm/delta_latent_time", delays.view())?;
    file.settings("Perturbed_genes", &perturbations.iter().map(|own| own.name.as_str()).collect())?;
    let source = if settings.paper { "velocity" } else { "circuit" };
    file.settings("arrows_from", &[source].into())?;
    file.finish()?;
    if let Some((table, _)) = fate_table {
        table.finish()?;
    }
    Ok(())
}
