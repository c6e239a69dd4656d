//! Tests on other people's data, which is not part of the repository.

use std::path::PathBuf;

use dynavelo::core::{Kind, Matrix};
use dynavelo::io::{AnnData, Axis, IoError};
use dynavelo::model::Model;
use dynavelo::{FitJob, Inputs, Monitor};

use crate::common::{Flex, threads};
use crate::training::solver_errors;

fn data(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("DYNAVELO_TEST_DATA").expect("set DYNAVELO_TEST_DATA"))
        .join(name)
}

#[test]
#[ignore = "needs DYNAVELO_TEST_DATA"]
fn a_fit_of_the_pancreas_follows_its_guide_and_solves_accurately() {
    let folder = tempfile::tempdir().unwrap();
    let mut job = FitJob::new(&data("pancreas/rna.h5ad"), folder.path());
    job.inputs.label = Some("clusters".into());
    dynavelo::fit(&job, &threads::<Flex>(2), &Monitor::default()).unwrap();

    let result = Inputs::new(&folder.path().join("rna.h5ad")).load(&Monitor::default()).unwrap();
    let layer = |name| result.files[0].matrix(Some(name)).unwrap().values().to_dense();
    let (guide, velocity) = (layer("velocity"), layer("vx_pred_mean"));
    let cosines = guide.rows().into_iter().zip(velocity.rows()).map(|(guide, velocity)| {
        let known = || guide.iter().zip(velocity).filter(|(guide, _)| guide.is_finite());
        let sum = |term: fn(f32, f32) -> f32| known().map(|(a, b)| term(*a, *b)).sum::<f32>();
        sum(|a, b| a * b) / (sum(|a, _| a * a) * sum(|_, b| b * b)).sqrt()
    });
    assert!(cosines.sum::<f32>() / 739.0 > 0.5);

    let model = Model::load(&folder.path().join("model.safetensors"), &Default::default()).unwrap();
    assert!(solver_errors(&model, &result.data).iter().all(|error| *error < 1e-3));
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
        let file = AnnData::open(&(&data(&format!("formats/{name}"))).into(), Kind::Rna).unwrap();
        assert_eq!(Matrix::shape(file.matrix(None).unwrap().values()), shape, "{name}");
        for axis in [Axis::Cells, Axis::Features] {
            file.columns(axis).iter().for_each(|column| _ = file.column(axis, column).unwrap());
        }
    }
    let old = AnnData::open(&(&data("formats/anndata_v0.5.0.h5ad")).into(), Kind::Rna);
    assert!(matches!(old, Err(IoError::NotAnnData { .. })));
}
