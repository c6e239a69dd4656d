//! Files of every released format version must open, and mean what they meant.

use std::path::{Path, PathBuf};

use dynavelo::core::monitor::Silent;
use dynavelo::model::{Model, Sizes};
use dynavelo::settings::FitSettings;
use dynavelo::{Analysis, Inputs};

use crate::common::{Flex, relative_error, threads};

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/format-1").join(name)
}

#[test]
fn result_folders_of_format_1_give_their_stored_velocities_again() {
    for method in ["dynavelo", "dynamo", "forecaster"] {
        let analysis =
            Analysis::open(fixture(method), &Default::default(), &threads::<Flex>(1), &Silent)
                .unwrap();
        let snapshot = analysis
            .fitted()
            .model()
            .observe(&analysis.loaded.data.inputs(&(0..40).collect::<Vec<_>>()))
            .unwrap();
        assert_eq!(
            (snapshot.velocities.len(), analysis.fitted().times().unwrap().len()),
            (if method == "dynavelo" { 2 } else { 1 }, 40)
        );
        for ((found, file), layer) in snapshot
            .velocities
            .iter()
            .zip(&analysis.loaded.files)
            .zip(["vx_pred_mean", "vy_pred_mean"])
        {
            let stored: Vec<f64> = file
                .matrix(Some(layer))
                .unwrap()
                .values()
                .to_dense()
                .into_iter()
                .map(f64::from)
                .collect();
            assert!(relative_error(&found.flatten().to_vec(), &stored) < 1e-4, "{method}");
        }
    }
}

#[test]
fn a_checkpoint_of_format_1_opens_and_resumes() {
    assert!(
        Model::<Flex>::load(&fixture("checkpoint.safetensors"), &Default::default())
            .unwrap()
            .has_motifs()
    );
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(fixture("checkpoint.safetensors"), folder.path().join("checkpoint.safetensors"))
        .unwrap();
    // Those that made the fixture.
    let inputs = Inputs { rna: "oracle/rna.h5ad".into(), motifs: Some("oracle/motif.h5ad".into()) };
    let settings = FitSettings {
        ensemble: 2,
        member: Some(1),
        epochs: Some(2),
        no_check: true,
        sizes: Sizes { rna_latent: 4, motif_latent: 3, hidden: 8 },
        resume: true,
        ..Default::default()
    };
    dynavelo::fit(&inputs, &settings, &folder.path().into(), &threads::<Flex>(1), &Silent).unwrap();
}

#[test]
fn result_folders_of_format_1_keep_their_figures_and_make_a_report() {
    let folder = tempfile::tempdir().unwrap();
    for method in ["dynavelo", "dynamo", "forecaster"] {
        let copy = folder.path().join(method);
        std::fs::create_dir(&copy).unwrap();
        for file in fixture(method).read_dir().unwrap().map(Result::unwrap) {
            std::fs::copy(file.path(), copy.join(file.file_name())).unwrap();
        }
    }
    dynavelo::report(folder.path(), &Default::default(), false, &Silent).unwrap();
    let page = std::fs::read_to_string(folder.path().join("report.html")).unwrap();
    assert!(page.contains("Coherence<td><td>0.855<td>0.154"));
    assert_eq!(page.matches("<h3>Training</h3>").count(), 2);
}
