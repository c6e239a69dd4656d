//! Simulated animals for the sections that compare samples, and the ways in which wild types differ.

use dynavelo::Analysis;
use dynavelo::core::random::Seed;
use dynavelo::core::stats::percentile;
use dynavelo::core::{Matrix, NamedMatrix};
use dynavelo::io::{Axis, Contents};
use dynavelo::settings::Recipe::Anchored;
use dynavelo::sim::{SimSettings, Simulation, Topology, simulate};
use dynavelo_benches::Result;
use dynavelo_benches::cases::{Case, Fit, network};
use ndarray::{Array1, Array2};
use rand::RngExt;

use crate::Bench;

pub const TFS: usize = 80;
/// Of the cells that a dissection misses in part.
const KEPT_SHARE: f64 = 0.25;

pub fn animal(seed: u64, replicate: usize, dosage: &[(&str, f32)]) -> SimSettings {
    let topology = if seed % 2 == 1 { Topology::Branch } else { Topology::GerminalCentre };
    SimSettings { tfs: TFS, planted: true, replicate, ..network(topology, seed, dosage) }
}

pub fn fit(bench: &Bench, settings: &SimSettings) -> Result<Fit> {
    fit_case(bench, bench.workshop.simulated(settings)?, settings.replicate)
}

fn fit_case(bench: &Bench, mut case: Case, seed: usize) -> Result<Fit> {
    case.settings.samples = 0;
    case.settings.no_arrows = true;
    bench.workshop.fit(&case, Anchored, seed as u64)
}

pub fn opened(fits: &[&Fit]) -> Result<Vec<Analysis>> {
    fits.iter().map(|fit| fit.analysis()).collect()
}

/// Each gene's mean log expression in a genotype. All genotypes of a network share their random numbers.
pub fn expression(genotype: &SimSettings) -> Result<Array1<f32>> {
    let settings = SimSettings { cells: 600, replicate: 99, ..genotype.clone() };
    let counts = Matrix::from(simulate(&settings)?.spliced).to_dense();
    Ok(log_normalised(&counts, 2200.0).mean_axis(ndarray::Axis(0)).ok_or("no cells")?)
}

fn log_normalised(counts: &Array2<f32>, total: f32) -> Array2<f32> {
    let totals = counts.sum_axis(ndarray::Axis(1)).insert_axis(ndarray::Axis(1));
    (counts / totals * total).ln_1p()
}

/// How a wild type was collected and processed.
#[derive(Clone, Copy)]
struct Handling {
    cells: usize,
    depth: f64,
    /// If it is normalised already, each cell's total.
    total: Option<f32>,
    has_batch: bool,
    missed: Option<Part>,
}

#[derive(Clone, Copy)]
enum Part {
    Young,
    Old,
    Lineage,
}

const USUAL: Handling =
    Handling { cells: 2000, depth: 1.0, total: None, has_batch: false, missed: None };
const HANDLINGS: [Handling; 8] = [
    USUAL,
    Handling { depth: 0.5, ..USUAL },
    Handling { total: Some(1e4), ..USUAL },
    Handling { has_batch: true, ..USUAL },
    Handling { missed: Some(Part::Young), ..USUAL },
    Handling { missed: Some(Part::Lineage), ..USUAL },
    Handling { cells: 500, ..USUAL },
    Handling { depth: 0.7, has_batch: true, missed: Some(Part::Old), ..USUAL },
];

/// Hands `visit` every pair of eight wild types, each handled in its own way, in two networks.
pub fn for_null_pairs(
    bench: &Bench,
    mut visit: impl FnMut(&Fit, &Fit) -> Result<()>,
) -> Result<()> {
    for seed in &bench.networks[..2] {
        let wild_type =
            |(handling, replicate)| handled(bench, &animal(*seed, replicate, &[]), handling);
        let fits = HANDLINGS.into_iter().zip(20..).map(wild_type).collect::<Result<Vec<_>>>()?;
        for (index, first) in fits.iter().enumerate() {
            for (gap, second) in fits[index + 1..].iter().enumerate() {
                // Each takes either side in turn.
                if gap % 2 == 0 { visit(first, second)? } else { visit(second, first)? }
            }
        }
    }
    Ok(())
}

fn handled(bench: &Bench, settings: &SimSettings, handling: Handling) -> Result<Fit> {
    let donors = usize::from(handling.has_batch);
    let settings = SimSettings { cells: handling.cells, donors, ..settings.clone() };
    let mut case = bench.workshop.simulated(&settings)?;
    let whole = simulate(&settings)?;
    let random = &mut Seed(settings.replicate as u64).generator();
    let is_missed = handling.missed.map_or(vec![false; handling.cells], |part| part.of(&whole));
    let rows = Vec::from_iter(
        (0..handling.cells).filter(|row| !is_missed[*row] || random.random_bool(KEPT_SHARE)),
    );
    let mut sequenced = |counts: &dynavelo::core::Csr| {
        let counts = Matrix::from(counts.clone()).to_dense().select(ndarray::Axis(0), &rows);
        counts.mapv(|count| {
            (0..count as usize).filter(|_| random.random_bool(handling.depth)).count() as f32
        })
    };
    let spliced = sequenced(&whole.spliced);
    let unspliced = sequenced(&whole.unspliced);
    let values =
        handling.total.map_or_else(|| spliced.clone(), |total| log_normalised(&spliced, total));
    let cells = rows.iter().map(|row| whole.cells[*row].clone()).collect();
    let types = whole.cell_types.of_all_rows().select(&rows);

    case.name += "-handled";
    let path = bench.workshop.folder.join(format!("{}.h5ad", case.name));
    let contents = Contents {
        matrix: NamedMatrix::new(cells, whole.genes.clone(), values.into())?,
        layers: vec![("spliced".into(), spliced.into()), ("unspliced".into(), unspliced.into())],
        columns: vec![(Axis::Cells, "celltype".into(), (&types).into())],
    };
    contents.write(&path)?;
    case.inputs.rna = (&path).into();
    fit_case(bench, case, settings.replicate)
}

impl Part {
    /// Whether each cell belongs to it.
    fn of(self, simulation: &Simulation) -> Vec<bool> {
        let middle = percentile(&mut simulation.true_time.clone(), 50.0);
        let fates = simulation.fates.of_all_rows().codes();
        let belongs = |(time, fate): (&f32, &usize)| match self {
            Self::Young => *time < middle,
            Self::Old => *time > middle,
            Self::Lineage => *time > middle && *fate == fates[0],
        };
        simulation.true_time.iter().zip(fates).map(belongs).collect()
    }
}
