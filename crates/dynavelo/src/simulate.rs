use dynavelo_core::monitor::{Monitor, Silent};
use dynavelo_core::tables::{Row, TrueEdgeRow};
use dynavelo_core::{Guide, Multiome};
use dynavelo_io::preparation::{Completion, OpenSample};
use dynavelo_io::{AnnData, Outlet, Output, simulation};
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
    let files = [COUNTS, RNA, MOTIF, TrueEdgeRow::SCHEMA.file, SETTINGS];
    let mut outlet =
        Outlet::folder(output, SETTINGS, &[&files[..], &simulation::CHROMATIN_FILES].concat())?;
    monitor.stage("Simulating")?;
    let simulation = dynavelo_sim::simulate(settings)?;
    outlet.write_table(simulation.edge_rows())?;
    simulation::motifs(&simulation)?.write(outlet.stage(MOTIF)?)?;
    simulation::write_chromatin(&simulation, &mut outlet)?;
    let counts = simulation::counts(&simulation)?;
    drop(simulation);
    counts.write(outlet.stage(COUNTS)?)?;
    if prepared {
        let counts = AnnData::in_memory(COUNTS, counts.into());
        let completion =
            Completion::new(OpenSample::new(&counts, None).read(&[])?, true, 0, monitor)?;
        completion.write(&counts, outlet.stage(RNA)?)?.writer.finish()?;
    }
    let record = serde_json::json!({ "version": env!("CARGO_PKG_VERSION"), "settings": settings, "files": outlet.staged() });
    outlet.write_json(SETTINGS, &record)?;
    monitor.check()?;
    outlet.commit(&[])?;
    let SimSettings { cells, genes, tfs, .. } = settings;
    monitor.note(format!("Simulated {cells} cells, {genes} genes and {tfs} motifs."));
    note_written(output, monitor);
    Ok(())
}

/// The cells and the guide that [`simulate`] would write for `fit`.
pub fn model_input(simulation: &Simulation) -> Result<(Multiome, Guide), Error> {
    let counts = AnnData::in_memory(COUNTS, simulation::counts(simulation)?.into());
    let sample =
        Completion::new(OpenSample::new(&counts, None).read(&[])?, true, 0, &Silent)?.sample;
    let guide = sample.velocity.expect("a simulation has splicing").guide()?;
    Ok((Multiome::new(sample.expression, Some(simulation::motifs(simulation)?.matrix))?, guide))
}
