use dynavelo_core::random::Seed;
use dynavelo_core::{Csr, Guide, Matrix, Multiome, NamedMatrix};
use dynavelo_io::{AnnDataWriter, Axis, Column, OutputFolder, write_csv};
use dynavelo_sim::{SimSettings, Simulation};
use ndarray::Array2;
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::results::DATA;
use crate::{Error, Monitor, Output};

const NETWORK: &str = "network.csv";
const SETTINGS: &str = "simulation.json";

/// Writes a simulated multiome that `fit` can read, with its truth.
pub fn simulate(settings: &SimSettings, output: &Output, monitor: &Monitor) -> Result<(), Error> {
    let mut folder =
        OutputFolder::open(&output.folder, &[DATA[0], DATA[1], NETWORK, SETTINGS], output.force)?;
    let simulation = dynavelo_sim::simulate(settings)?;
    let Simulation { cells, genes, .. } = &simulation;
    let tfs = &genes[..settings.tfs];
    monitor.check()?;

    let mut rna = AnnDataWriter::create(&folder.stage(DATA[0]), cells, genes)?;
    rna.matrix("X", &log_normalised(&simulation.spliced).into())?;
    rna.dense("layers/velocity", noisy_guide(&simulation).view())?;
    rna.dense("layers/true_velocity", simulation.true_velocity.view())?;
    rna.matrix("layers/spliced", &simulation.spliced.clone().into())?;
    rna.matrix("layers/unspliced", &simulation.unspliced.clone().into())?;
    rna.column(
        Axis::Features,
        "is_tf",
        &Column::Flags((0..genes.len()).map(|gene| gene < tfs.len()).collect()),
    )?;
    let mut motif = AnnDataWriter::create(&folder.stage(DATA[1]), cells, tfs)?;
    motif.dense("X", simulation.motifs.view())?;
    motif.dense("layers/true_velocity", simulation.true_motif_velocity.view())?;
    motif.column(Axis::Features, "TF", &Column::Text(tfs.to_vec()))?;
    for mut file in [rna, motif] {
        file.column(Axis::Cells, "celltype", &Column::from(&simulation.cell_types))?;
        file.column(Axis::Cells, "fate", &Column::from(&simulation.fates))?;
        file.column(Axis::Cells, "true_time", &Column::from(&simulation.true_time[..]))?;
        file.finish()?;
    }

    let header = ["regulator", "target", "weight"].map(String::from).to_vec();
    let edges = simulation.edges.iter().map(|edge| {
        vec![genes[edge.regulator].clone(), genes[edge.target].clone(), edge.weight.to_string()]
    });
    write_csv(&folder.stage(NETWORK), [header].into_iter().chain(edges))?;
    let record = serde_json::json!({ "version": env!("CARGO_PKG_VERSION"), "settings": settings });
    folder.stage_text(SETTINGS, &format!("{record:#}\n"))?;
    monitor.check()?;
    folder.commit(&[])?;
    monitor.note(format!(
        "Wrote {} cells, {} genes and {} motifs to {}.",
        cells.len(),
        genes.len(),
        tfs.len(),
        output.folder.display()
    ));
    Ok(())
}

/// The cells and the guide that [`simulate`] would write, in memory.
pub fn model_input(simulation: &Simulation) -> Result<(Multiome, Guide), Error> {
    let named = |values: Matrix| {
        NamedMatrix::new(
            simulation.cells.clone(),
            simulation.genes[..values.shape()[1]].to_vec(),
            values,
        )
    };
    let data = Multiome::new(
        named(log_normalised(&simulation.spliced).into())?,
        Some(named(simulation.motifs.clone().into())?),
    )?;
    Ok((data, Guide::new(noisy_guide(simulation).view())?))
}

/// log1p of the counts, scaled to the median total.
fn log_normalised(counts: &Csr) -> Csr {
    let [cells, genes] = counts.shape();
    let totals: Vec<f32> =
        (0..cells).map(|cell| counts.row(cell).map(|(_, count)| count).sum()).collect();
    let median = *totals.clone().select_nth_unstable_by(cells / 2, f32::total_cmp).1;
    let mut expression = Csr::empty(genes);
    for (cell, total) in totals.iter().enumerate() {
        expression.push_row(
            counts.row(cell).map(|(gene, count)| (gene, (count * median / total).ln_1p())),
        );
    }
    expression
}

/// The true velocity of every third gene plus noise of the same size; NaN for the other genes.
fn noisy_guide(simulation: &Simulation) -> Array2<f32> {
    let (truth, mut random) = (&simulation.true_velocity, Seed(0).named("guide").generator());
    let spreads = truth.std_axis(ndarray::Axis(0), 0.0);
    Array2::from_shape_fn(truth.dim(), |(cell, gene)| match gene % 3 {
        0 => truth[[cell, gene]] + spreads[gene] * random.sample::<f32, _>(StandardNormal),
        _ => f32::NAN,
    })
}
