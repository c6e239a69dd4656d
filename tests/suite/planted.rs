//! The default network score and the rescue ranking, against what the simulator planted.
#![allow(clippy::print_stdout, reason = "the figures help to judge a failure")]

use std::sync::{Arc, LazyLock};

use dynavelo::anchors::{Anchors, Cue, Hints};
use dynavelo::core::monitor::Silent;
use dynavelo::core::random::Seed;
use dynavelo::core::{Annotations, Fitted, Kind, Labels, Multiome, NamedMatrix, Selection};
use dynavelo::grn::{Circuit, NetworkSettings, Score, networks};
use dynavelo::model::{Loss, Model, Plan, Training};
use dynavelo::perturb::{Genotypes, PerturbError, Ranking, compare, rescue};
use dynavelo::sim::{Edge, SimSettings, simulate};
use ndarray::{Array1, Array2};
use rand::RngExt;

use crate::common::{Flex, threads};

const TFS: usize = 30;
const GENES: usize = 300;

struct Animal {
    fitted: Fitted<Model<Flex>>,
    true_edges: Vec<Edge>,
}

static WILD_TYPE: LazyLock<Animal> = LazyLock::new(|| animal(0, Vec::new()));
static SECOND_WILD_TYPE: LazyLock<Animal> = LazyLock::new(|| animal(2, Vec::new()));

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
    against_wild_type(&mutant.fitted).unwrap()
}

fn against_wild_type(mutant: &Fitted) -> Result<Ranking, PerturbError> {
    let samples = Genotypes { mutant: &[mutant][..], wild_type: &[&WILD_TYPE.fitted] };
    rescue(samples, &Default::default(), &Silent)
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
    for row in found.rows() {
        assert!((row.score_low..=row.score_high).contains(&row.score), "{row:?}");
        assert!((row.rank_low..=row.rank_high).contains(&row.rank), "{row:?}");
    }
    assert!(found.explained > 0.8 && found.other_edits.iter().any(|other| other.edit == "pair"));
    assert!(ranking(&SECOND_WILD_TYPE).rows().all(|candidate| !candidate.rescues));
}

#[test]
fn half_of_one_fate_gene_is_made_up_for_by_half_of_its_rival() {
    let found = ranking(&animal(3, vec![("FateA".into(), 0.5)]));
    let best = found.rows().next().unwrap();
    assert!(best.gene == "FateB" && best.rescues && best.lineage_score == best.score, "{best:?}");
}

#[test]
fn few_velocities_differ_between_wild_types_in_any_type_or_kind() {
    let comparison = compare(&[&WILD_TYPE.fitted], &[&SECOND_WILD_TYPE.fitted], &Silent).unwrap();
    for group in &comparison.groups {
        for (kind, features) in comparison.features.kinds() {
            let called = comparison
                .rows()
                .filter(|row| row.group == group.name && row.kind == kind && row.differential);
            assert!(called.count() * 20 <= features.len(), "{} {kind}", group.name);
        }
    }
}

/// The second wild type with other expression, and only the cells that are `kept` by their number and type.
fn handled(
    change: impl Fn(Array2<f32>) -> Array2<f32>,
    kept: fn(usize, &str) -> bool,
) -> Fitted<Model<Flex>> {
    let whole = &SECOND_WILD_TYPE.fitted;
    let type_of = |cell: usize| whole.groups().names()[whole.groups().codes()[cell]].as_str();
    let mut cells = whole.all_cells();
    cells.retain(|cell| kept(*cell, type_of(*cell)));
    let data = whole.data();
    let matrix = |modality: usize, values: Array2<f32>| {
        let names = cells.iter().map(|cell| data.cell_name(*cell).into()).collect();
        NamedMatrix::new(names, data.modalities()[modality].features(), values.into()).unwrap()
    };
    let [rna, motifs] = data.inputs(&cells).try_into().unwrap();
    let data = Multiome::new(matrix(0, change(rna)), Some(matrix(1, motifs))).unwrap();
    let labels = Some(Labels::new(&Vec::from_iter(cells.iter().map(|cell| type_of(*cell)))));
    Fitted::new(whole.model().clone(), data, &Annotations { labels, ..Default::default() }).unwrap()
}

#[test]
fn scale_batch_and_mix_make_no_gap_and_no_rescuer() {
    let random = &mut Seed(0).generator();
    let offsets = Array1::from_shape_simple_fn(GENES, || random.random_range(0.6..1.6_f32));
    let all = |_, _: &str| true;
    let samples = [
        ("another total", handled(|levels| (levels.exp_m1() * 5.0).ln_1p(), all)),
        ("base two", handled(|levels| levels / std::f32::consts::LN_2, all)),
        ("a batch", handled(|levels| (levels.exp_m1() * &offsets).ln_1p(), all)),
        (
            "fewer of a lineage",
            handled(|levels| levels, |cell, own| !own.ends_with('A') || cell % 4 == 0),
        ),
        (
            "fewer young cells",
            handled(|levels| levels, |cell, own| !own.starts_with("pr") || cell % 4 == 0),
        ),
    ];
    for (name, sample) in &samples {
        let found = against_wild_type(sample).unwrap();
        assert!(found.explained < 0.15, "{name}: {}", found.explained);
        assert!(found.rows().all(|row| !row.rescues), "{name}");
        assert!(found.other_edits.iter().all(|other| !other.reason.rescues()), "{name}");
    }
}

#[test]
fn values_of_another_kind_are_refused() {
    let twice_logged = handled(|levels| levels.ln_1p(), |_, _| true);
    let refusal = against_wild_type(&twice_logged).err();
    std::assert_matches!(refusal, Some(PerturbError::NoCommonScale { .. }));
}
