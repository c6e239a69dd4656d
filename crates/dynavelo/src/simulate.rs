use dynavelo_core::monitor::{Monitor, Silent};
use dynavelo_core::tables::{Row, TrueEdgeRow};
use dynavelo_core::{Guide, Matrix, Multiome, NamedMatrix};
use dynavelo_io::preparation::{Completion, OpenSample};
use dynavelo_io::{AnnData, Axis, Column, Contents, Outlet, Output};
use dynavelo_sim::{SimSettings, Simulation};

use crate::Error;
use crate::record::{MOTIF, RNA};
use crate::results::note_written;

const COUNTS: &str = "counts.h5ad";
const SETTINGS: &str = "simulation.json";

/// Writes a simulated multiome with its truth: as raw counts and, if `prepared`, as input for `fit`.
pub fn simulate(
    settings: &SimSettings,
    prepared: bool,
    output: &Output,
    monitor: &dyn Monitor,
) -> Result<(), Error> {
    let mut outlet =
        Outlet::folder(output, &[COUNTS, RNA, MOTIF, TrueEdgeRow::SCHEMA.file, SETTINGS])?;
    monitor.stage("Simulating")?;
    let simulation = dynavelo_sim::simulate(settings)?;
    outlet.write_table(simulation.edge_rows())?;
    motif_contents(&simulation)?.write(outlet.stage(MOTIF))?;
    let counts = count_contents(&simulation)?;
    drop(simulation);
    counts.write(outlet.stage(COUNTS))?;
    if prepared {
        let counts = AnnData::in_memory(COUNTS, counts.into());
        let completion =
            Completion::new(OpenSample::new(&counts, None).read(&[])?, true, 0, monitor)?;
        completion.write(&counts, outlet.stage(RNA))?.writer.finish()?;
    }
    let record = serde_json::json!({ "version": env!("CARGO_PKG_VERSION"), "settings": settings });
    outlet.write_json(SETTINGS, &record)?;
    monitor.check()?;
    outlet.commit_only()?;
    let SimSettings { cells, genes, tfs, .. } = settings;
    monitor.note(format!("Simulated {cells} cells, {genes} genes and {tfs} motifs."));
    note_written(output, monitor);
    Ok(())
}

/// The cells and the guide that [`simulate`] would write for `fit`.
pub fn model_input(simulation: &Simulation) -> Result<(Multiome, Guide), Error> {
    let counts = AnnData::in_memory(COUNTS, count_contents(simulation)?.into());
    let sample =
        Completion::new(OpenSample::new(&counts, None).read(&[])?, true, 0, &Silent)?.sample;
    let guide = sample.velocity.expect("a simulation has splicing").guide()?;
    Ok((Multiome::new(sample.expression, Some(motif_contents(simulation)?.matrix))?, guide))
}

fn count_contents(simulation: &Simulation) -> Result<Contents, Error> {
    let spliced = Matrix::from(simulation.spliced.clone());
    let mut contents =
        contents(simulation, spliced.clone(), simulation.true_velocity.clone().into())?;
    contents.layers.push(("spliced".into(), spliced));
    contents.layers.push(("unspliced".into(), simulation.unspliced.clone().into()));
    let is_tf = (0..simulation.genes.len()).map(|gene| gene < simulation.motifs.ncols());
    contents.columns.push((Axis::Features, "is_tf".into(), Column::Flags(is_tf.collect())));
    Ok(contents)
}

fn motif_contents(simulation: &Simulation) -> Result<Contents, Error> {
    let scores = simulation.motifs.clone().into();
    let mut contents = contents(simulation, scores, simulation.true_motif_velocity.clone().into())?;
    let tfs = Column::Text(contents.matrix.features().into());
    contents.columns.push((Axis::Features, "TF".into(), tfs));
    Ok(contents)
}

/// With the truth about each cell.
fn contents(
    simulation: &Simulation,
    values: Matrix,
    true_velocity: Matrix,
) -> Result<Contents, Error> {
    let mut columns = vec![
        ("celltype", Column::from(simulation.cell_types.of_all_rows())),
        ("fate", Column::from(simulation.fates.of_all_rows())),
        ("true_time", Column::from(&simulation.true_time[..])),
    ];
    if let Some(donors) = &simulation.donors {
        columns.push(("donor", Column::from(donors.of_all_rows())));
    }
    let features = simulation.genes[..values.shape()[1]].to_vec();
    Ok(Contents {
        matrix: NamedMatrix::new(simulation.cells.clone(), features, values)?,
        layers: vec![("true_velocity".into(), true_velocity)],
        columns: columns
            .into_iter()
            .map(|(name, column)| (Axis::Cells, name.into(), column))
            .collect(),
    })
}
