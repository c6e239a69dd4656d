//! The section on simulated knock-outs of every TF.

use dynavelo::core::monitor::Silent;
use dynavelo::core::stats::{correlation, cosine, mean};
use dynavelo::core::{Matrix, Moments, Selection};
use dynavelo::perturb::{CALLED, Experiment, Outcome, PerturbError, Replay, ScreenSettings};
use dynavelo::settings::Recipe::Anchored;
use dynavelo::sim::{SimSettings, Topology, simulate};
use dynavelo_benches::cases::network;
use dynavelo_benches::edges::Truth;
use dynavelo_benches::predictors::{Predicted, WildType};
use dynavelo_benches::{Result, Scores};
use ndarray::{Array1, Array2, Axis, s};

use crate::Bench;
use crate::table::Table;

const CELLS_OF_A_MUTANT: usize = 1500;
/// A lineage truly changes if it gains or loses this share of its cells.
const TRUE_CHANGE: f32 = 0.02;

/// A mutant less its wild type. They share their random numbers.
struct Phenotype {
    gene: usize,
    /// Zero for the gene itself.
    genes: Array1<f32>,
    /// In each type's share, by the nearest wild-type centroid.
    types: Array1<f32>,
    /// The same by the simulator's labels, which follow a few core TFs.
    labels: Array1<f32>,
}

pub fn knockouts(bench: &Bench) -> Result<()> {
    let mut accuracy = Table::default();
    let mut calibration = Table::default();
    let kinds = [
        ("Branch", Topology::Branch, false),
        ("Germinal centre", Topology::GerminalCentre, false),
        ("Tangled", Topology::Branch, true),
    ];
    for (name, topology, tangled) in kinds {
        for seed in &bench.networks {
            let settings = SimSettings { tangled, ..network(topology, *seed, &[]) };
            let case = bench.workshop.simulated(&settings)?;
            let analysis = bench.workshop.fit(&case, Anchored, 0)?.analysis()?;
            let wild = WildType::new(&analysis, None)?;
            let truths = phenotypes(&settings, &wild)?;
            let ours = outcomes(&wild)?;
            accuracy.add(
                format!("{name}: circuit"),
                scores(
                    &Vec::from_iter(
                        ours.iter().map(|outcome| Predicted::from(&outcome.prediction)),
                    ),
                    &truths,
                ),
            );
            for (method, predicted) in wild.baselines() {
                if method != "the TF's expression" {
                    accuracy.add(format!("{name}: {method}"), scores(&predicted, &truths));
                }
            }

            let edges = bench.workshop.folder.join(&case.name).join("network.csv");
            let edges = Truth::read(&edges, wild.fitted().features(), settings.tfs)?;
            let chances = edges.beside(&edges.in_circuit(&wild.circuit).probabilities);
            let true_share = |range: std::ops::Range<f32>| {
                mean(
                    chances
                        .iter()
                        .filter(|(chance, _)| range.contains(chance))
                        .map(|(_, is_edge)| f32::from(*is_edge)),
                )
            };
            calibration.add(
                name,
                vec![
                    ("True edges at 0.1 to 0.5", true_share(0.1..0.5)),
                    ("At 0.5 to 0.9", true_share(0.5..0.9)),
                    ("From 0.9", true_share(0.9..2.0)),
                ],
            );
            calibration.add(name, calls(&wild, &ours, &truths));
        }
    }
    accuracy.print();
    calibration.print();
    Ok(())
}

fn outcomes(wild: &WildType) -> Result<Vec<Outcome>> {
    let replay = Replay::new(&wild.circuit, &wild.fates)?;
    let mut all = Vec::new();
    Experiment::new(&replay, &ScreenSettings::knockouts(Selection::Tfs))?.stream(
        &Silent,
        |outcome| {
            all.push(outcome);
            Ok::<_, PerturbError>(())
        },
    )?;
    Ok(all)
}

fn phenotypes(settings: &SimSettings, wild: &WildType) -> Result<Vec<Phenotype>> {
    let total = wild.expression.row(0).mapv(f32::exp_m1).sum();
    let animal = |dosage| -> Result<(Array2<f32>, Array1<f32>)> {
        let simulation = simulate(&SimSettings {
            cells: CELLS_OF_A_MUTANT,
            replicate: 99,
            dosage,
            ..settings.clone()
        })?;
        let types = simulation.cell_types.of_all_rows();
        let share = |name: &String| {
            mean(types.codes().iter().map(|code| f32::from(types.names()[*code] == *name)))
        };
        let labels = wild.fitted().groups().names().iter().map(share).collect();
        let counts = Matrix::from(simulation.spliced).to_dense();
        let totals = counts.sum_axis(Axis(1)).insert_axis(Axis(1));
        Ok(((counts / totals * total).ln_1p(), labels))
    };
    let (plain, plain_labels) = animal(Vec::new())?;
    let phenotype = |gene: &usize| {
        let (cells, labels) = animal(vec![(wild.fitted().features().name(*gene).into(), 0.0)])?;
        let mut genes = (&cells - &plain).sum_axis(Axis(0)) / CELLS_OF_A_MUTANT as f32;
        genes[*gene] = 0.0;
        let types = wild.shares(&cells, *gene) - wild.shares(&plain, *gene);
        Ok(Phenotype { gene: *gene, genes, types, labels: labels - &plain_labels })
    };
    wild.tfs().iter().map(phenotype).collect()
}

fn scores(predicted: &[Predicted], truths: &[Phenotype]) -> Scores {
    let mut cosines = 0.0;
    let mut sizes = 0.0;
    let mut errors = 0.0;
    let mut squares = 0.0;
    for (predicted, truth) in predicted.iter().zip(truths) {
        let mut genes = predicted.genes.slice(s![..truth.genes.len()]).to_owned();
        genes[truth.gene] = 0.0;
        let size = truth.genes.dot(&truth.genes).sqrt();
        if genes.iter().any(|change| *change != 0.0) && size > 0.0 {
            cosines += size * cosine(genes.view(), truth.genes.view());
        }
        sizes += size;
        errors += (genes - &truth.genes).pow2().sum();
        squares += size * size;
    }
    let shift = |part: fn(&Phenotype) -> &Array1<f32>| {
        let pairs = predicted
            .iter()
            .zip(truths)
            .flat_map(|(predicted, truth)| predicted.types.iter().zip(part(truth)));
        correlation(pairs.map(|(ours, truth)| (f64::from(*ours), f64::from(*truth)))) as f32
    };
    vec![
        ("Weighted cosine", cosines / sizes),
        ("Variance explained", 1.0 - errors / squares),
        ("Shift in types", shift(|truth| &truth.types)),
        ("By the simulator's labels", shift(|truth| &truth.labels)),
    ]
}

/// How many changes are called, and how many of those are true.
fn calls(wild: &WildType, ours: &[Outcome], truths: &[Phenotype]) -> Scores {
    let spreads = Moments::of(wild.expression.view()).deviations();
    let shares = wild.shares(&wild.expression, 0);
    let mut genes = Vec::new();
    let mut lineages = Vec::new();
    for (Outcome { prediction, lineage_tests, .. }, truth) in ours.iter().zip(truths) {
        let all = prediction.changes.nrows() - 1;
        for (gene, change) in truth.genes.iter().enumerate().filter(|(gene, _)| *gene != truth.gene)
        {
            if prediction.probabilities[[all, gene]] >= CALLED {
                genes.push(f32::from(
                    change * prediction.changes[[all, gene]].signum() > 0.1 * spreads[gene],
                ));
            }
        }
        for ((lineage, p), group) in
            prediction.lineages.iter().zip(lineage_tests).zip(wild.fates.terminal_types())
        {
            if lineage.outcome(*p) != "none" {
                lineages.push(f32::from(
                    truth.types[*group] / shares[*group] * lineage.change.signum() >= TRUE_CHANGE,
                ));
            }
        }
    }
    vec![
        ("Genes called for a TF", genes.len() as f32 / ours.len() as f32),
        ("Of those, true", mean(genes)),
        ("Lineage outcomes", lineages.len() as f32),
        ("Of those, right", mean(lineages)),
    ]
}
