//! Files of every released format version must open, and mean what they meant.

use std::path::{Path, PathBuf};

use dynavelo::model::{Model, Sizes};
use dynavelo::{Analysis, FitJob, Monitor};

use crate::common::{Flex, relative_error, threads};

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/format-1").join(name)
}

/// The job that made the fixtures.
fn job(folder: &Path) -> FitJob {
    let mut job = FitJob {
        members: 2,
        epochs: Some(2),
        samples: 0,
        sizes: Sizes { rna_latent: 4, motif_latent: 3, hidden: 8 },
        ..FitJob::new("oracle/rna.h5ad", folder)
    };
    (job.inputs.motifs, job.guidance.check) = (Some("oracle/motif.h5ad".into()), false);
    job
}

#[test]
fn result_folders_of_format_1_give_their_stored_velocities_again() {
    for method in ["dynavelo", "dynamo", "forecaster"] {
        let analysis = Analysis::open(
            &fixture(method),
            &Default::default(),
            &threads::<Flex>(1),
            &Monitor::default(),
        )
        .unwrap();
        let snapshot = analysis
            .fitted()
            .model()
            .observe(&analysis.loaded.data.inputs(&(0..40).collect::<Vec<_>>()))
            .unwrap();
        assert_eq!(
            (snapshot.velocities.len(), analysis.times().unwrap().len()),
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
    dynavelo::fit(
        &FitJob { member: Some(1), resume: true, ..job(folder.path()) },
        &threads::<Flex>(1),
        &Monitor::default(),
    )
    .unwrap();
}
