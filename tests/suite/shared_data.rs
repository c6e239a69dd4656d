//! Tests on other people's data, which is not part of the repository.

use std::assert_matches;
use std::collections::BTreeSet;
use std::path::PathBuf;

use dynavelo::core::monitor::Silent;
use dynavelo::core::names::{Genes, MotifGenes};
use dynavelo::io::Table;

use dynavelo::Inputs;
use dynavelo::core::Matrix;
use dynavelo::io::Role;
use dynavelo::io::{AnnData, Axis, IoError};
use dynavelo::model::Model;
use dynavelo::settings::{FitSettings, Recipe};
use dynavelo_benches::cases::{Workshop, layer};
use dynavelo_benches::velocities::Estimate;

use crate::common::{Flex, threads};
use crate::training::assert_solver_is_accurate;

fn data(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("DYNAVELO_TEST_DATA").expect("set DYNAVELO_TEST_DATA"))
        .join(name)
}

#[test]
#[ignore = "needs DYNAVELO_TEST_DATA"]
fn the_papers_recipe_on_the_pancreas_follows_its_guide_and_solves_accurately() {
    let folder = tempfile::tempdir().unwrap();
    let inputs = Inputs::new(&data("pancreas/rna.h5ad"));
    let settings =
        FitSettings { label: Some("clusters".into()), recipe: Recipe::Paper, ..Default::default() };
    dynavelo::fit(&inputs, &settings, &folder.path().into(), &threads::<Flex>(2), &Silent).unwrap();

    let result = Inputs::new(&folder.path().join("rna.h5ad")).load(None, None, &Silent).unwrap();
    let layer = |name| result.files[0].matrix(Some(name)).unwrap().values().to_dense();
    let guide = layer("velocity");
    let velocity = layer("vx_pred_mean");
    let cosines = guide.rows().into_iter().zip(velocity.rows()).map(|(guide, velocity)| {
        let known = || guide.iter().zip(velocity).filter(|(guide, _)| guide.is_finite());
        let sum = |term: fn(f32, f32) -> f32| known().map(|(a, b)| term(*a, *b)).sum::<f32>();
        sum(|a, b| a * b) / (sum(|a, _| a * a) * sum(|_, b| b * b)).sqrt()
    });
    assert!(cosines.sum::<f32>() / 739.0 > 0.5);

    let model =
        Model::<Flex>::load(&folder.path().join("model.safetensors"), &Default::default()).unwrap();
    assert_solver_is_accurate(&model, &result.data);
}

#[test]
#[ignore = "needs DYNAVELO_TEST_DATA"]
fn default_fits_of_real_cells_agree_with_what_is_known() {
    let folder = tempfile::tempdir().unwrap();
    let workshop = Workshop { folder: folder.path().into(), reuse: false };
    let case = workshop.pancreas(&data(""));
    let fit = workshop.fit(&case, Recipe::Anchored, 0).unwrap();
    let scores = Estimate::of_fit(&fit).unwrap().against_stages(&case, &fit.loaded).unwrap();
    assert!(scores[0].1 > 0.58 && scores[1].1 > 0.94, "{scores:?}");
    assert_solver_is_accurate(&fit.model, &fit.loaded.data);

    let rna =
        &workshop.fit(&workshop.a549(&data("")), Recipe::Anchored, 0).unwrap().loaded.files[0];
    let velocities = layer(rna, "vx_pred_mean").unwrap();
    assert!(
        ["FKBP5", "PER1", "DUSP1"]
            .iter()
            .all(|gene| velocities.column(rna.genes().find(gene).unwrap()).sum() > 0.0)
    );
}

#[test]
#[ignore = "needs DYNAVELO_TEST_DATA"]
fn files_of_other_programs_open() {
    let cases = [
        ("anndata_v0.7.0.h5ad", [30, 20]),
        ("anndata_v0.7.8.h5ad", [30, 20]),
        ("anndataR_example.h5ad", [50, 100]),
        ("archr_motifs.h5ad", [127, 6]),
        ("muon_rna_atac.h5mu", [1000, 45]),
        ("muon_rna_atac.h5mu:atac", [1000, 174]),
        ("muon_misnamed.h5ad", [1000, 45]),
    ];
    for (name, shape) in cases {
        let file = AnnData::open(&(&data(&format!("formats/{name}"))).into(), Role::Rna).unwrap();
        assert_eq!(Matrix::shape(file.matrix(None).unwrap().values()), shape, "{name}");
        for axis in [Axis::Cells, Axis::Features] {
            file.columns(axis).iter().for_each(|column| _ = file.column(axis, column).unwrap());
        }
    }
    let old = AnnData::open(&(&data("formats/anndata_v0.5.0.h5ad")).into(), Role::Rna);
    assert_matches!(old.err(), Some(IoError::NotAnnData { .. }));
}

/// Each name in every style must give the gene of its own row, or none.
#[test]
#[ignore = "needs DYNAVELO_TEST_DATA"]
#[allow(clippy::print_stdout, reason = "the figures in docs/validation.md")]
fn no_motif_name_maps_to_a_wrong_gene() {
    for collection in ["cisbp_human_v2", "cisbp_mouse_v2", "jaspar2020_core_vertebrates"] {
        let table = Table::read(&data(&format!("motif_names/{collection}.tsv"))).unwrap();
        // A genome writes the hyphen that CIS-BP drops.
        let symbol = |name: &str| match name.split("(var").next().unwrap().to_uppercase() {
            name if name.starts_with("NKX") && !name.contains('-') => {
                format!("{}-{}", &name[..4], &name[4..])
            }
            name if name == "TCFCP2L1" => "TFCP2L1".into(),
            name if name == "SFPI1" => "SPI1".into(),
            name => name,
        };
        let expected: Vec<BTreeSet<String>> =
            table.text(1).iter().map(|name| name.split("::").map(symbol).collect()).collect();
        let genes = Genes {
            names: expected
                .iter()
                .flatten()
                .cloned()
                .collect::<BTreeSet<_>>()
                .into_iter()
                .collect(),
            ids: None,
        };
        let lookup = MotifGenes::new(&genes);
        let mut styles: Vec<Vec<String>> =
            (0..table.header().len()).map(|column| table.text(column)).collect();
        if collection.starts_with("jaspar") {
            styles.push(
                styles[0].iter().zip(&styles[1]).map(|(id, name)| format!("{id}_{name}")).collect(),
            );
            styles.push(
                styles[1]
                    .iter()
                    .map(|name| {
                        format!("z:{}_7", name.replace([':', '(', '-'], ".").replace(')', ""))
                    })
                    .collect(),
            );
        }
        for names in styles {
            let mut unmatched = Vec::new();
            for (name, expected) in names.iter().zip(&expected) {
                let found: BTreeSet<String> =
                    lookup.of(name).into_iter().map(|gene| genes.names[gene].clone()).collect();
                assert!(found.is_empty() || found == *expected, "{name} gives {found:?}");
                unmatched.extend(found.is_empty().then_some(name));
            }
            println!(
                "{collection}, as {}: {} of {} unmatched",
                names[0],
                unmatched.len(),
                names.len()
            );
            // The others name a protein of another species, or nothing but a line of CIS-BP's table.
            unmatched.retain(|name| {
                ["ENS", "MA", "z:"].iter().any(|start| name.starts_with(start))
                    || !name.contains("_LINE")
            });
            assert!(unmatched.len() <= 5, "{unmatched:?}");
        }
    }
}
