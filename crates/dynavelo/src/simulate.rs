use std::path::Path;

use dynavelo_core::{Guide, Matrix, Multiome, NamedMatrix};
use dynavelo_io::{AnnData, Axis, Column, Contents, OutputFolder, Role, write_csv};
use dynavelo_sim::{SimSettings, Simulation};

use crate::prepare::complete;
use crate::results::DATA;
use crate::{Error, Monitor, Output, PrepareSettings};

const COUNTS: &str = "counts.h5ad";
const NETWORK: &str = "network.csv";
const SETTINGS: &str = "simulation.json";

/// Writes a simulated multiome with its truth: as raw counts and, if `prepared`, as input for `fit`.
pub fn simulate(
    settings: &SimSettings,
    prepared: bool,
    output: &Output,
    monitor: &Monitor,
) -> Result<(), Error> {
    let mut folder = OutputFolder::open(
        &output.folder,
        &[COUNTS, DATA[0], DATA[1], NETWORK, SETTINGS],
        output.force,
    )?;
    monitor.stage("Simulating")?;
    let simulation = dynavelo_sim::simulate(settings)?;
    let genes = &simulation.genes;
    let header = ["regulator", "target", "weight"].map(String::from).to_vec();
    let edges = simulation.edges.iter().map(|edge| {
        vec![genes[edge.regulator].clone(), genes[edge.target].clone(), edge.weight.to_string()]
    });
    write_csv(&folder.stage(NETWORK), [header].into_iter().chain(edges))?;
    motif_contents(&simulation)?.write(&folder.stage(DATA[1]))?;
    let counts = folder.stage(COUNTS);
    count_contents(&simulation)?.write(&counts)?;
    drop(simulation);
    if prepared {
        let counts = AnnData::open(&(&counts).into(), Role::Rna)?;
        complete(&counts, all_genes(), &folder.stage(DATA[0]), monitor)?;
    }

    let record = serde_json::json!({ "version": env!("CARGO_PKG_VERSION"), "settings": settings });
    folder.stage_text(SETTINGS, &format!("{record:#}\n"))?;
    monitor.check()?;
    folder.commit(if prepared { &[] } else { &DATA[..1] })?;
    let SimSettings { cells, genes, tfs, .. } = settings;
    monitor.note(format!(
        "Wrote {cells} cells, {genes} genes and {tfs} motifs to {}.",
        output.folder.display()
    ));
    Ok(())
}

/// The cells and the guide that [`simulate`] would write for `fit`.
pub fn model_input(simulation: &Simulation) -> Result<(Multiome, Guide), Error> {
    let scratch = std::env::temp_dir();
    let counts = AnnData::stand_in_for(Path::new(COUNTS), &scratch, |path| {
        Ok::<_, Error>(count_contents(simulation)?.write(path)?)
    })?;
    let rna = AnnData::stand_in_for(Path::new(DATA[0]), &scratch, |path| {
        complete(&counts, all_genes(), path, &Monitor::default())
    })?;
    Ok((
        Multiome::new(rna.matrix(None)?, Some(motif_contents(simulation)?.matrix))?,
        rna.guide("velocity")?,
    ))
}

fn all_genes() -> PrepareSettings {
    PrepareSettings { all_genes: true, ..Default::default() }
}

fn count_contents(simulation: &Simulation) -> Result<Contents, Error> {
    let is_tf = Column::Flags(
        (0..simulation.genes.len()).map(|gene| gene < simulation.motifs.ncols()).collect(),
    );
    let mut contents = contents(
        simulation,
        simulation.spliced.clone().into(),
        simulation.true_velocity.clone().into(),
        ("is_tf", is_tf),
    )?;
    contents.layers.extend(
        [("spliced", &simulation.spliced), ("unspliced", &simulation.unspliced)]
            .map(|(name, counts)| (name.into(), counts.clone().into())),
    );
    Ok(contents)
}

fn motif_contents(simulation: &Simulation) -> Result<Contents, Error> {
    let tfs = Column::Text(simulation.genes[..simulation.motifs.ncols()].to_vec());
    contents(
        simulation,
        simulation.motifs.clone().into(),
        simulation.true_motif_velocity.clone().into(),
        ("TF", tfs),
    )
}

fn contents(
    simulation: &Simulation,
    values: Matrix,
    true_velocity: Matrix,
    (name, column): (&str, Column),
) -> Result<Contents, Error> {
    let features = simulation.genes[..values.shape()[1]].to_vec();
    let donors = simulation
        .donors
        .iter()
        .map(|donors| (Axis::Cells, "donor".into(), Column::from(donors.of_all_rows())));
    Ok(Contents {
        matrix: NamedMatrix::new(simulation.cells.clone(), features, values)?,
        layers: vec![("true_velocity".into(), true_velocity)],
        columns: [
            (Axis::Cells, "celltype".into(), Column::from(simulation.cell_types.of_all_rows())),
            (Axis::Cells, "fate".into(), Column::from(simulation.fates.of_all_rows())),
            (Axis::Cells, "true_time".into(), Column::from(&simulation.true_time[..])),
            (Axis::Features, name.into(), column),
        ]
        .into_iter()
        .chain(donors)
        .collect(),
    })
}
