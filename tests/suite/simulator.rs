use std::assert_matches;

use dynavelo::core::{Labels, Matrix};
use dynavelo::sim::{SimError, SimSettings, Simulation, Topology, simulate};
use ndarray::{Array1, Axis};

fn settings(topology: Topology) -> SimSettings {
    SimSettings { topology, cells: 1500, genes: 150, tfs: 25, ..Default::default() }
}

fn with_dosage(topology: Topology, gene: &str, dosage: f32) -> Simulation {
    simulate(&SimSettings { dosage: vec![(gene.into(), dosage)], ..settings(topology) }).unwrap()
}

fn share(labels: &Labels, name: &str) -> f64 {
    let groups = labels.of_all_rows();
    let size = groups
        .names()
        .iter()
        .position(|group| group == name)
        .map_or(0, |group| groups.sizes()[group]);
    size as f64 / groups.codes().len() as f64
}

fn cosine(a: &Array1<f32>, b: &Array1<f32>) -> f32 {
    a.dot(b) / (a.dot(a) * b.dot(b)).sqrt()
}

#[test]
fn the_seed_fixes_the_network_and_the_replicate_the_cells() {
    let run = |seed, replicate| {
        simulate(&SimSettings { seed, replicate, cells: 40, ..settings(Topology::Cycle) }).unwrap()
    };
    let first = run(3, 0);
    let replicate = run(3, 1);
    assert_eq!(first, run(3, 0));
    assert!(first.edges == replicate.edges && first.spliced != replicate.spliced);
    assert_ne!(first.edges, run(4, 0).edges);
}

#[test]
fn each_topology_has_its_cell_types_and_fates() {
    let cases = [
        (Topology::Branch, 6, &["A", "B"][..]),
        (Topology::Cycle, 5, &["mature"]),
        (Topology::GerminalCentre, 7, &["plasma", "memory"]),
    ];
    for (topology, types, fates) in cases {
        let simulation = simulate(&settings(topology)).unwrap();
        assert_eq!(
            simulation.cell_types.of_all_rows().sizes().iter().filter(|size| **size > 45).count(),
            types
        );
        assert!(fates.iter().all(|fate| share(&simulation.fates, fate) > 0.3), "{topology:?}");
    }
}

#[test]
fn dosage_shifts_fates() {
    let fate_a = |dosage| share(&with_dosage(Topology::Branch, "FateA", dosage).fates, "A");
    assert!(fate_a(0.0) == 0.0 && fate_a(0.7) < fate_a(1.0) - 0.1);
    assert_eq!(
        share(&with_dosage(Topology::GerminalCentre, "Recycle", 0.0).cell_types, "recycling"),
        0.0
    );
    let unknown =
        simulate(&SimSettings { dosage: vec![("Nope".into(), 0.0)], ..settings(Topology::Branch) });
    assert_matches!(unknown, Err(SimError::UnknownGene { .. }));
}

#[test]
fn an_edges_sign_is_the_effect_of_knocking_out_its_regulator() {
    let wild = with_dosage(Topology::Branch, "Tf8", 1.0);
    let mutant = with_dosage(Topology::Branch, "Tf8", 0.0);
    let means = |simulation: &Simulation| {
        Matrix::from(simulation.spliced.clone()).to_dense().mean_axis(Axis(0)).unwrap()
    };
    let lost = means(&wild) - means(&mutant);
    let strong: Vec<_> =
        wild.edges.iter().filter(|edge| edge.regulator == 8 && edge.weight.abs() > 3.0).collect();
    assert!(strong.len() >= 3 && strong.iter().all(|edge| lost[edge.target] * edge.weight > 0.0));
}

#[test]
fn the_true_velocity_is_how_the_measurements_change_with_time() {
    let simulation =
        simulate(&SimSettings { cells: 20_000, ..settings(Topology::Branch) }).unwrap();
    let counts = Matrix::from(simulation.spliced.clone()).to_dense();
    let mean_in = |values: &ndarray::Array2<f32>, times: std::ops::Range<f32>| {
        let cells: Vec<usize> =
            (0..20_000).filter(|cell| times.contains(&simulation.true_time[*cell])).collect();
        values.select(Axis(0), &cells).mean_axis(Axis(0)).unwrap()
    };
    let rna = mean_in(&counts, 3.5..4.5).ln_1p() - mean_in(&counts, 1.5..2.5).ln_1p();
    let motif = mean_in(&simulation.motifs, 3.5..4.5) - mean_in(&simulation.motifs, 1.5..2.5);
    for (change, velocity) in
        [(rna, &simulation.true_velocity), (motif, &simulation.true_motif_velocity)]
    {
        let predicted = mean_in(velocity, 2.0..4.0) * 2.0;
        let ratio = change.dot(&predicted) / predicted.dot(&predicted);
        assert!(cosine(&change, &predicted) > 0.95 && (0.8..1.2).contains(&ratio), "{ratio}");
    }
}
