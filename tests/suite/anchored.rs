//! The default recipe, and the checks before it.

use std::sync::Arc;

use dynavelo::anchors::{AnchorError, Anchors, Cue, Hints, TimeStatus, Transition};
use dynavelo::core::monitor::Silent;
use dynavelo::core::random::Seed;
use dynavelo::core::stats::{mean, spearman};
use dynavelo::core::{Guide, Multiome, NamedMatrix};
use dynavelo::model::{Loss, Model, Plan, Training};
use dynavelo::quality::member_agreement;
use dynavelo::settings::Recipe;
use dynavelo::sim::{SimSettings, Simulation, Topology, simulate};
use dynavelo_benches::cases::{Workshop, network};
use dynavelo_benches::roll_outs::Atlas;
use dynavelo_benches::velocities::{Estimate, mean_cosine};
use ndarray::{Array2, Axis};
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::common::{Flex, predict, small_multiome, threads};
use crate::training::{assert_solver_is_accurate, weights};

fn simulated(settings: SimSettings) -> (Simulation, Multiome, Array2<f32>) {
    let simulation =
        simulate(&SimSettings { cells: 1000, genes: 400, tfs: 40, ..settings }).unwrap();
    let (data, guide) = dynavelo::model_input(&simulation).unwrap();
    let layer = guide.gather(data.rna(), &all(&data));
    (simulation, data, Array2::from_shape_vec((1000, 400), layer).unwrap())
}

fn all(data: &Multiome) -> Vec<usize> {
    (0..data.cells()).collect()
}

fn anchored(data: &Multiome, layer: &Array2<f32>, hints: &Hints) -> Anchors {
    Anchors::new(data, Cue::Velocity(&Guide::new(layer.view()).unwrap()), hints).unwrap()
}

fn share(anchors: &Anchors, status: TimeStatus) -> f32 {
    mean(anchors.statuses().iter().map(|found| f32::from(*found == status)))
}

#[test]
fn a_default_fit_finds_the_true_dynamics() {
    let folder = tempfile::tempdir().unwrap();
    let workshop = Workshop { folder: folder.path().into(), reuse: false };
    let case = workshop.simulated(&network(Topology::Branch, 7, &[])).unwrap();
    let fit = workshop.fit(&case, Recipe::Anchored, 0).unwrap();
    let atlas = Atlas::new(&fit.loaded.data, fit.loaded.labels.as_ref().unwrap().of_all_rows());
    let scores = [
        Estimate::of_fit(&fit).unwrap().against_truth(&fit.loaded).unwrap(),
        atlas.lineages(&fit.model, case.stages).unwrap(),
    ]
    .concat();
    let floors =
        [("RNA", 0.75), ("Speed", 0.6), ("Motif", 0.75), ("Time", 0.97), ("In order", 0.9)];
    for ((name, found), (expected, floor)) in scores.iter().zip(floors) {
        assert!(*name == expected && *found >= floor, "{scores:?}");
    }
    let quality = &fit.run.quality.figures;
    assert!(quality.genes_switched_off.unwrap() < 0.005 && quality.coherence.unwrap() > 0.8);
    assert!(quality.held_out_guide_agreement.unwrap() > 0.2);
    assert_solver_is_accurate(&fit.model, &fit.loaded.data);
}

#[test]
fn a_reversed_guide_contradicts_a_root_or_a_transition() {
    let (simulation, data, layer) = simulated(SimSettings::default());
    let transitions = Transition::parse_all("primed > {early A, early B}").unwrap();
    let labelled = Hints { labels: Some(&simulation.cell_types), ..Default::default() };
    for hints in [
        Hints { root: Some("Progenitor"), ..labelled },
        Hints { transitions: &transitions, ..labelled },
    ] {
        assert_eq!(anchored(&data, &layer, &hints).check(), Ok(()));
        let reversed = anchored(&data, &-&layer, &hints).check();
        assert!(matches!(reversed, Err(AnchorError::Contradicted(_))), "{reversed:?}");
    }
}

#[test]
fn noise_is_no_guide() {
    let (mut simulation, data, layer) = simulated(SimSettings::default());
    let mut random = Seed(1).generator();
    let mut order = all(&data);
    order.shuffle(&mut random);
    let is_noise = |anchors: Anchors| {
        assert!(
            matches!(anchors.check(), Err(AnchorError::Noise { .. })),
            "{:?}",
            anchors.evidence()
        );
    };
    is_noise(anchored(&data, &layer.mapv(|_| random.random_range(-1.0..1.0)), &Hints::default()));
    is_noise(anchored(&data, &layer.select(ndarray::Axis(0), &order), &Hints::default()));
    let times: Vec<f32> = order.iter().map(|cell| simulation.true_time[*cell]).collect();
    is_noise(Anchors::new(&data, Cue::Time(&times), &Hints::default()).unwrap());

    // Unspliced counts that are only a random share of the spliced ones.
    let thinned = |cell| {
        let row = simulation.spliced.row(cell);
        let kept = |(gene, count): (usize, f32)| {
            (gene, (0..count as usize).filter(|_| random.random_bool(0.25)).count() as f32)
        };
        row.map(kept).collect::<Vec<_>>()
    };
    simulation.unspliced = dynavelo::core::Csr::from_rows(400, (0..1000).map(thinned));
    let (data, guide) = dynavelo::model_input(&simulation).unwrap();
    is_noise(Anchors::new(&data, Cue::Velocity(&guide), &Hints::default()).unwrap());
}

#[test]
fn times_guide_where_there_is_no_splicing() {
    let (simulation, data, _) = simulated(SimSettings::default());
    let days: Vec<f32> =
        simulation.true_time.iter().map(|time| (time / 3.0).floor().min(3.0)).collect();
    let anchors = Anchors::new(&data, Cue::Time(&days), &Hints::default()).unwrap();
    assert_eq!(anchors.check(), Ok(()));
    assert!(spearman(anchors.times(), &simulation.true_time) > 0.9);
    assert!(mean_cosine(&anchors.velocities(0, &all(&data)), &simulation.true_velocity) > 0.6);
}

#[test]
fn time_is_flagged_on_a_ring_and_between_unconnected_types() {
    let (_, data, layer) = simulated(network(Topology::Cycle, 0, &[("Exit", 0.0)]));
    assert!(share(&anchored(&data, &layer, &Hints::default()), TimeStatus::Cycle) > 0.7);
    let (_, data, layer) = simulated(SimSettings::default());
    assert!(share(&anchored(&data, &layer, &Hints::default()), TimeStatus::Ordered) > 0.99);

    let (_, other, other_layer) = simulated(network(Topology::Branch, 1, &[]));
    let stacked =
        |first: &Array2<f32>, second: &Array2<f32>| ndarray::concatenate![Axis(0), *first, *second];
    let values = stacked(&data.inputs(&all(&data))[0], &other.inputs(&all(&data))[0]);
    let names = (0..2000).map(|cell| cell.to_string()).collect();
    let both = NamedMatrix::new(names, data.rna().features(), values.into()).unwrap();
    let anchors = anchored(
        &Multiome::new(both, None).unwrap(),
        &stacked(&layer, &other_layer),
        &Hints::default(),
    );
    assert!(share(&anchors, TimeStatus::Unconnected) >= 0.5);
    assert_ne!(anchors.islands()[0], anchors.islands()[1000]);
}

#[test]
fn naming_the_donors_keeps_their_offsets_out_of_the_velocities() {
    let (simulation, data, layer) = simulated(SimSettings { donors: 3, ..Default::default() });
    let [ignored, named] = [None, simulation.donors.as_ref()].map(|batches| {
        let anchors = anchored(&data, &layer, &Hints { batches, ..Default::default() });
        mean_cosine(&anchors.velocities(1, &all(&data)), &simulation.true_motif_velocity)
    });
    assert!(named > ignored + 0.01, "{named} against {ignored}");
}

#[test]
fn an_ensemble_resumes_saves_and_reports_its_spread() {
    let (data, guide) = small_multiome();
    let compute = threads::<Flex>(2);
    let folder = tempfile::tempdir().unwrap();
    let anchors = Arc::new(Anchors::new(&data, Cue::Velocity(&guide), &Hints::default()).unwrap());
    let start = || {
        let mut plan = Plan { members: 2, ..Plan::anchored(data.cells()) };
        plan.schedule.max_epochs = 3;
        let loss = Loss::anchored(&data, &anchors, None, Default::default()).unwrap();
        Training::new(&data, loss, plan, &compute).unwrap()
    };
    let path = folder.path().join("model");
    let mut broken = start();
    let mut resumed = start();
    (0..4).for_each(|_| assert!(broken.epoch(&Silent).unwrap()));
    broken.save(&path, "").unwrap();
    resumed.resume(&path, "").unwrap();
    let model = broken.run().unwrap();
    assert_eq!(weights(&resumed.run().unwrap()), weights(&model));
    assert!((0.8..0.9999).contains(&member_agreement(&model, &data).unwrap()));

    model.save(&path).unwrap();
    let predicted = predict(&Model::load(&path, &compute.device).unwrap(), &data, 4, &compute);
    assert_eq!(predicted, predict(&model, &data, 4, &compute));
    assert!(predicted[0].velocities[1].spread.as_ref().unwrap().iter().all(|spread| *spread > 0.0));
}
