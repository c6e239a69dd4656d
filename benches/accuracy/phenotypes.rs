//! The sections on published knock-outs.

use dynavelo::core::random::Seed;
use dynavelo::core::stats::chance_below;
use dynavelo::core::{Csr, NamedMatrix, Selection};
use dynavelo::io::{Axis, Contents, Role};
use dynavelo::settings::PrepareSettings;
use dynavelo::settings::Recipe::Anchored;
use dynavelo_benches::cases::{Case, columns, shared_data};
use dynavelo_benches::predictors::{Predicted, WildType};
use dynavelo_benches::{Result, Scores};
use rand::RngExt;

use crate::Bench;
use crate::table::Table;

/// The least change in a lineage that counts as predicted.
const LEAST_CHANGE: f32 = 0.005;
/// The islet's lineages, each with the TFs that it is known to need.
const ISLET: [(&str, &[&str]); 4] =
    [("Alpha", &["Arx"]), ("Beta", &["Pax4"]), ("Delta", &["Pax4", "Hhex"]), ("Epsilon", &[])];
const HORMONES: [&str; 8] = ["Gcg", "Ins1", "Ins2", "Sst", "Ghrl", "Pyy", "Ppy", "Iapp"];
const BLOOD: [&str; 3] = ["Erythrocyte", "Monocytes", "Neutrophils"];

fn methods(wild: &WildType) -> Result<Vec<(&'static str, Vec<Predicted>)>> {
    let mut methods = vec![("circuit", wild.screen()?.iter().map(Predicted::from).collect())];
    methods.extend(wild.baselines().into_iter().filter(|(name, _)| *name != "nothing changes"));
    Ok(methods)
}

/// A gene's place among the TFs.
fn place(wild: &WildType, name: &str) -> Option<usize> {
    let gene = wild.fitted().features().get(name)?;
    wild.tfs().iter().position(|tf| *tf == gene)
}

/// From 1 for the lowest value; a tie counts against it.
fn rank(values: &[f32], place: Option<usize>) -> f32 {
    place.map_or(f32::NAN, |place| {
        values.iter().filter(|value| **value <= values[place]).count() as f32
    })
}

/// The change in some lineages together, as a share of their cells.
fn pooled(wild: &WildType, predicted: &[Predicted], names: &[&str]) -> Vec<f32> {
    let parts = wild.fitted().parts();
    let size = |name: &str| {
        parts
            .iter()
            .find(|(own, _)| own == name && names.contains(&name))
            .map_or(0.0, |(_, cells)| cells.len() as f32)
    };
    let sizes: Vec<f32> = wild.fates.names().map(size).collect();
    let change = |tf: &Predicted| {
        tf.lineages.iter().zip(&sizes).map(|(change, size)| change * size).sum::<f32>()
    };
    predicted.iter().map(|tf| change(tf) / sizes.iter().sum::<f32>()).collect()
}

pub fn pancreas(bench: &Bench) -> Result<()> {
    let data = shared_data().ok_or("set DYNAVELO_TEST_DATA")?;
    let [genes, outcomes @ ..] = columns(
        &data.join("phenotypes/pancreas.csv"),
        ["knockout", "alpha", "beta", "delta", "epsilon"],
    )?;
    let islet = ISLET.map(|(name, _)| name);
    let mut table = Table::default();
    for seed in 0..3 {
        let analysis =
            bench.workshop.fit(&bench.workshop.pancreas1000(&data), Anchored, seed)?.analysis()?;
        let wild = WildType::new(&analysis, Some(&islet.join(",")))?;
        for (method, predicted) in methods(&wild)? {
            let mut agreements = Vec::new();
            for (lineage, outcomes) in islet.iter().zip(&outcomes) {
                let changes = pooled(&wild, &predicted, &[lineage]);
                for (gene, outcome) in
                    genes.iter().zip(outcomes).filter(|(gene, _)| !gene.contains('+'))
                {
                    let change = place(&wild, gene).map_or(0.0, |place| changes[place]);
                    match outcome.as_str() {
                        "gained" => agreements.push(change),
                        "impaired" => agreements.push(-change),
                        _ => {}
                    }
                }
            }
            let count =
                |least: f32| agreements.iter().filter(|change| **change > least).count() as f32;
            table.add(
                method,
                vec![
                    ("Phenotypes of 19", count(LEAST_CHANGE)),
                    ("With the right sign", count(0.0)),
                    (
                        "Neurog3's rank",
                        rank(&pooled(&wild, &predicted, &islet), place(&wild, "Neurog3")),
                    ),
                    ("Of TFs", predicted.len() as f32),
                ],
            );
            if method == "circuit" {
                table.add(
                    method,
                    vec![("Hormones above a known TF", hormones_above(&wild, &predicted)?)],
                );
            }
        }
    }
    table.print();
    Ok(())
}

/// Without Nkx2-2, mice gain epsilon cells. They still do without Arx too, and do not without Neurod1 too.
pub fn double_mutants(bench: &Bench) -> Result<()> {
    let data = shared_data().ok_or("set DYNAVELO_TEST_DATA")?;
    let genotypes = ["Nkx2-2", "Arx", "Neurod1", "Nkx2-2+Arx", "Nkx2-2+Neurod1"];
    let islet = ISLET.map(|(name, _)| name);
    let mut table = Table::default();
    for seed in 0..3 {
        let analysis =
            bench.workshop.fit(&bench.workshop.pancreas1000(&data), Anchored, seed)?.analysis()?;
        let wild = WildType::new(&analysis, Some(&islet.join(",")))?;
        let genes =
            Selection::parse(&genotypes.join(",")).combinations(wild.fitted().features())?;
        let predicted = Vec::from_iter(wild.replayed(&genes)?.iter().map(Predicted::from));
        for lineage in islet {
            for (genotype, change) in genotypes.iter().zip(pooled(&wild, &predicted, &[lineage])) {
                table.add(genotype, vec![(lineage, change)]);
            }
        }
    }
    table.print();
    Ok(())
}

fn hormones_above(wild: &WildType, of_tfs: &[Predicted]) -> Result<f32> {
    let hormones =
        HORMONES.iter().filter_map(|name| Some(vec![wild.fitted().features().get(name)?]));
    let of_hormones =
        Vec::from_iter(wild.replayed(&Vec::from_iter(hormones))?.iter().map(Predicted::from));
    let mut above = 0;
    for (lineage, needed) in ISLET {
        let changes = pooled(wild, of_tfs, &[lineage]);
        for tf in needed {
            let own = changes[place(wild, tf).ok_or("a TF is missing")?];
            above += pooled(wild, &of_hormones, &[lineage])
                .iter()
                .filter(|change| **change <= own)
                .count();
        }
    }
    Ok(above as f32)
}

pub fn marrow(bench: &Bench) -> Result<()> {
    let data = shared_data().ok_or("set DYNAVELO_TEST_DATA")?;
    let [genes, impairs] = columns(&data.join("phenotypes/myeloid.csv"), ["gene", "impairs"])?;
    let whole = bench.workshop.marrow(&data);
    let shallow = thinned(bench, &whole)?;
    let settings = PrepareSettings { no_qc: true, all_genes: true, ..Default::default() };
    let mut table = Table::default();
    for (name, case) in [("All counts", whole), ("A tenth", shallow)] {
        let case = bench.workshop.prepared(&case, None, &settings)?;
        for seed in 0..3 {
            let analysis = bench.workshop.fit(&case, Anchored, seed)?.analysis()?;
            let wild = WildType::new(&analysis, Some(&BLOOD.join(",")))?;
            for (method, predicted) in methods(&wild)? {
                table.add(
                    format!("{name}: {method}"),
                    blood_scores(&wild, &predicted, &genes, &impairs),
                );
            }
        }
    }
    table.print();
    Ok(())
}

fn blood_scores(
    wild: &WildType,
    predicted: &[Predicted],
    genes: &[String],
    impairs: &[String],
) -> Scores {
    let erythroid = pooled(wild, predicted, &BLOOD[..1]);
    let myeloid = pooled(wild, predicted, &BLOOD[1..]);
    let values = |kinds: &[&str], value: &dyn Fn(usize) -> f32| {
        let rows = genes.iter().zip(impairs).filter(|(_, kind)| kinds.contains(&kind.as_str()));
        Vec::from_iter(rows.filter_map(|(gene, _)| place(wild, gene)).map(value))
    };
    let lean = |tf: usize| erythroid[tf] - myeloid[tf];
    let harm = |tf: usize| erythroid[tf].min(myeloid[tf]);
    vec![
        (
            "AUC: which lineage",
            chance_below(&values(&["erythroid"], &lean), &values(&["myeloid"], &lean)),
        ),
        (
            "AUC: known or none",
            chance_below(&values(&["erythroid", "myeloid"], &harm), &values(&["none"], &harm)),
        ),
        ("Gata1", rank(&erythroid, place(wild, "Gata1"))),
        ("Klf1", rank(&erythroid, place(wild, "Klf1"))),
        ("Sfpi1", rank(&myeloid, place(wild, "Sfpi1"))),
        ("Irf8", rank(&myeloid, place(wild, "Irf8"))),
        ("Of TFs", predicted.len() as f32),
    ]
}

/// With each molecule kept at a chance of one in ten.
fn thinned(bench: &Bench, case: &Case) -> Result<Case> {
    let file = case.inputs.rna.open(Role::Rna, &bench.workshop.folder)?;
    let matrix = file.matrix(None)?;
    let counts = matrix.values().clone().into_sparse();
    let mut random = Seed(0).generator();
    let mut kept = Csr::empty(counts.shape()[1]);
    for cell in 0..counts.shape()[0] {
        let thin = |(gene, count): (usize, f32)| {
            (gene, (0..count as usize).filter(|_| random.random_bool(0.1)).count() as f32)
        };
        kept.push_row(counts.row(cell).map(thin).filter(|(_, count)| *count > 0.0));
    }
    let mut contents = Contents::from(NamedMatrix::new(
        matrix.cells().into(),
        matrix.features().into(),
        kept.into(),
    )?);
    contents.columns.push((Axis::Cells, "cell_type".into(), file.cell_column("cell_type")?));
    let name = format!("{}-thinned", case.name);
    let path = bench.workshop.folder.join(format!("{name}.h5ad"));
    std::fs::create_dir_all(&bench.workshop.folder)?;
    contents.write(&path)?;
    Ok(Case { settings: case.settings.clone(), ..Case::new(&name, &path) })
}
