//! A simulation as the files that an experiment would give.
//!
//! ```
//! use dynavelo_sim::{SimSettings, simulate};
//!
//! let simulation = simulate(&SimSettings { cells: 20, genes: 30, tfs: 10, ..Default::default() })?;
//! assert_eq!(dynavelo_io::simulation::motifs(&simulation)?.matrix.features().len(), 10);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use dynavelo_core::{DataError, Matrix, MotifProfile, NamedMatrix, Region};
use dynavelo_sim::{Chromatin, Simulation};

use crate::{Axis, Column, Contents, IoError, Outlet};

/// What [`write_chromatin`] stages: the peaks, the genome, its genes, and the motifs.
pub const CHROMATIN_FILES: [&str; 4] = [PEAKS, GENOME, GENES, PROFILES];
const PEAKS: &str = "peaks.h5ad";
const GENOME: &str = "genome.fa";
const GENES: &str = "genes.gtf";
const PROFILES: &str = "motifs.jaspar";
const LINE_WIDTH: usize = 80;

/// Raw counts with their splicing, and the truth.
pub fn counts(simulation: &Simulation) -> Result<Contents, DataError> {
    let spliced = Matrix::from(simulation.spliced.clone());
    let mut contents =
        contents(simulation, spliced.clone(), simulation.true_velocity.clone().into())?;
    contents.layers.push(("spliced".into(), spliced));
    contents.layers.push(("unspliced".into(), simulation.unspliced.clone().into()));
    let is_tf = (0..simulation.genes.len()).map(|gene| gene < simulation.motifs.ncols());
    contents.columns.push((Axis::Features, "is_tf".into(), Column::Flags(is_tf.collect())));
    Ok(contents)
}

/// Motif scores, and the truth.
pub fn motifs(simulation: &Simulation) -> Result<Contents, DataError> {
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
) -> Result<Contents, DataError> {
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

/// Stages the [`CHROMATIN_FILES`], if the simulation has peaks.
pub fn write_chromatin(simulation: &Simulation, outlet: &mut Outlet) -> Result<(), IoError> {
    let Some(chromatin) = &simulation.chromatin else { return Ok(()) };
    let name = |Region { chromosome, bases }: &Region| {
        format!("{chromosome}:{}-{}", bases.start, bases.end)
    };
    let names = chromatin.peaks.iter().map(name).collect();
    let peaks = NamedMatrix::new(simulation.cells.clone(), names, chromatin.counts.clone().into());
    Contents::from(peaks.map_err(IoError::Typed)?).write(outlet.stage(PEAKS)?)?;
    outlet.stage(GENOME)?.write(fasta(chromatin))?;
    let genes = simulation.genes.iter().zip(&chromatin.starts).map(gtf_line);
    outlet.stage(GENES)?.write(genes.collect::<String>())?;
    outlet.stage(PROFILES)?.write(chromatin.profiles.iter().map(jaspar).collect::<String>())
}

fn fasta(chromatin: &Chromatin) -> Vec<u8> {
    let mut text = format!(">{}\n", chromatin.peaks[0].chromosome).into_bytes();
    for line in chromatin.sequence.chunks(LINE_WIDTH) {
        text.extend(line);
        text.push(b'\n');
    }
    text
}

fn gtf_line((gene, Region { chromosome, bases }): (&String, &Region)) -> String {
    let start = bases.start + 1;
    let end = start + 1000;
    format!(
        "{chromosome}\tdynavelo\tgene\t{start}\t{end}\t.\t+\t.\tgene_id \"{gene}\"; gene_name \"{gene}\";\n"
    )
}

fn jaspar(profile: &MotifProfile) -> String {
    let row = |(base, letter): (usize, char)| {
        let counts = profile.counts.iter().map(|position| position[base].to_string());
        format!("{letter} [ {} ]\n", counts.collect::<Vec<_>>().join(" "))
    };
    format!(">{}\n{}", profile.name, "ACGT".chars().enumerate().map(row).collect::<String>())
}
