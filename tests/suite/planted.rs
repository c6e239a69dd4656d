//! The default network score and the rescue ranking, against what the simulator planted.
#![allow(clippy::print_stdout, reason = "the figures help to judge a failure")]

use std::sync::{Arc, LazyLock};

use dynavelo::anchors::{Anchors, Cue, Hints};
use dynavelo::core::monitor::Silent;
use dynavelo::core::{Annotations, Fitted, Kind, Selection};
use dynavelo::grn::{Circuit, NetworkSettings, Score, networks};
use dynavelo::model::{Loss, Model, Plan, Training};
use dynavelo::perturb::{Genotypes, Ranking, rescue};
use dynavelo::sim::{Edge, SimSettings, simulate};

use crate::common::{Flex, threads};

const TFS: usize = 30;
const GENES: usize = 300;

struct Animal {
    fitted: Fitted<Model<Flex>>,
    true_edges: Vec<Edge>,
}

static WILD_TYPE: LazyLock<Animal> = LazyLock::new(|| animal(0, Vec::new()));

fn animal(replicate: usize, dosage: Vec<(String, f32)>) -> Animal {
    let settings = SimSettings {
        cells: 1500,
        genes: GENES,
        tfs: TFS,
        seed: 11,
        planted: true,
        replicate,
        dosage,
        ..Default::default()
    };
    let simulation = simulate(&settings).unwrap();
    let (data, guide) = dynavelo::model_input(&simulation).unwrap();
    let anchors = Arc::new(Anchors::new(&data, Cue::Velocity(&guide), &Hints::default()).unwrap());
    let labels = Some(simulation.cell_types);
    let loss = Loss::anchored(&data, &anchors, labels.as_ref(), Default::default()).unwrap();
    let compute = threads::<Flex>(2);
    let model =
        Training::new(&data, loss, Plan::anchored(data.cells()), &compute).unwrap().run().unwrap();
    let fitted = Fitted::new(model, data, &Annotations { labels, ..Default::default() }).unwrap();
    Animal { fitted, true_edges: simulation.edges }
}

fn ranking(mutant: &Animal) -> Ranking {
    let samples =
        Genotypes { mutant: &[&mutant.fitted as &Fitted][..], wild_type: &[&WILD_TYPE.fitted] };
    rescue(samples, &Default::default(), &Silent).unwrap()
}

#[test]
fn the_default_score_puts_true_edges_first_with_their_signs() {
    let Animal { fitted, true_edges } = &*WILD_TYPE;
    let circuit = Circuit::of(fitted, &Silent).unwrap();
    let mut settings =
        NetworkSettings { credible_only: false, ..NetworkSettings::new(Score::Circuit(&circuit)) };
    settings.scope.regulators = Selection::Tfs;
    let of_all_cells = networks(fitted, &settings, &Silent).unwrap().pop().unwrap();
    let is_gene = |feature| fitted.features().kind(feature) == Kind::Rna;
    let between_genes =
        of_all_cells.edges.iter().filter(|edge| is_gene(edge.regulator) && is_gene(edge.target));

    let true_count = true_edges.iter().filter(|edge| edge.regulator != edge.target).count();
    let mut signs_agree = Vec::new();
    for edge in between_genes.take(true_count) {
        let same = true_edges
            .iter()
            .find(|own| own.regulator == edge.regulator && own.target == edge.target);
        signs_agree.extend(same.map(|own| own.weight * edge.effect > 0.0));
    }
    let precision = signs_agree.len() as f32 / true_count as f32;
    let chance = true_count as f32 / (TFS * (GENES - 1)) as f32;
    let right_signs =
        signs_agree.iter().filter(|agrees| **agrees).count() as f32 / signs_agree.len() as f32;
    println!("precision {precision:.3}, chance {chance:.3}, right signs {right_signs:.3}");
    assert!(precision > 3.0 * chance && right_signs > 0.9);
}

#[test]
fn the_planted_target_is_the_first_rescue_and_a_second_wild_type_has_none() {
    let found = ranking(&animal(1, vec![("Brake".into(), 0.0)]));
    let best = found.rows().next().unwrap();
    assert!(best.gene == "Rogue" && best.rescues, "{best:?}");
    assert!(ranking(&animal(2, Vec::new())).rows().all(|candidate| !candidate.rescues));
}
