//! From the files that users have to model input. docs/prepare.md describes each step.

mod genes;
mod job;
mod motif_names;
mod motif_scores;
mod motifs;
mod sample;
mod splicing;
mod study;
mod write;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use dynavelo_io::{AnnData, Axis, OutputFolder, Role, sha256, write_csv};
pub use job::{MotifSettings, PrepareJob, PrepareSettings, SampleFiles};
use serde_json::json;

use self::sample::Sample;
use self::study::Study;
use crate::inputs::hash_of;
use crate::results::DATA;
use crate::{Error, Monitor};

const MOTIF_TABLE: &str = "motifs.csv";
const SAMPLE_TABLE: &str = "samples.csv";
const RECORD: &str = "prepare.json";

/// Writes `rna.h5ad` and, if there is motif or peak input, `motif.h5ad`: for named samples, in a
/// folder each.
pub fn prepare(job: &PrepareJob, monitor: &Monitor) -> Result<(), Error> {
    let job = &job.with_motif_modalities()?;
    job.check()?;
    let outputs: Vec<[String; 2]> = job
        .samples
        .iter()
        .map(|sample| {
            DATA.map(|file| {
                sample.name.as_ref().map_or(file.into(), |name| format!("{name}/{file}"))
            })
        })
        .collect();
    let names: Vec<&str> = outputs
        .iter()
        .flatten()
        .map(String::as_str)
        .chain([MOTIF_TABLE, SAMPLE_TABLE, RECORD])
        .collect();
    let written: Vec<&str> = names.iter().copied().filter(|name| job.writes(name)).collect();
    let mut folder = OutputFolder::open(&job.output.folder, &written, job.output.force)?;
    if let Some(path) = job.input_paths().into_iter().find(|path| folder.holds(path, &written)) {
        return Err(Error::ReplacesInput { path: path.into() });
    }

    let scratch = folder.scratch();
    let files =
        job.samples.iter().map(|files| AnnData::open_any(&files.rna, Role::Rna, &[], &scratch));
    let files = files.collect::<Result<Vec<_>, _>>()?;
    let samples = job
        .samples
        .iter()
        .zip(&files)
        .map(|(files, rna)| Sample::load(files, rna, job, &scratch, monitor));
    let mut study = Study::new(samples.collect::<Result<_, _>>()?, &job.settings, monitor)?;
    if let Some(motifs) = motifs::choose(&mut study, job, monitor)? {
        write_csv(&folder.stage(MOTIF_TABLE), motifs.table.iter().cloned())?;
        motifs.write(
            &study,
            outputs.iter().map(|[_, motif]| folder.stage(motif)).collect(),
            job.settings.seed,
        )?;
    }
    let hashes = hashes(job, &study.samples)?;
    let (target, cells): (_, Vec<_>) =
        (study.target, study.samples.iter().map(|sample| sample.rows.len()).collect());
    let genes = study.write(
        outputs.iter().map(|[rna, _]| folder.stage(rna)).collect(),
        &job.settings,
        monitor,
    )?;

    if job.writes(SAMPLE_TABLE) {
        write_csv(&folder.stage(SAMPLE_TABLE), sample_table(job, &cells, &outputs))?;
    }
    let record = json!({
        "version": env!("CARGO_PKG_VERSION"),
        "settings": job.settings,
        "smooth_motifs": job.motifs.smoothing,
        "sha256": hashes,
        "target_sum": target,
        "cells": cells,
        "genes": genes,
        "files": written,
    });
    let stale = crate::results::stale_files(&folder, RECORD, &names, &written);
    folder.stage_text(RECORD, &format!("{record:#}\n"))?;
    monitor.check()?;
    folder.commit(&stale)?;
    monitor.note(format!(
        "Wrote {} cells and {genes} genes to {}.",
        cells.iter().sum::<usize>(),
        job.output.folder.display()
    ));
    Ok(())
}

fn sample_table(job: &PrepareJob, cells: &[usize], outputs: &[[String; 2]]) -> Vec<Vec<String>> {
    let mut table =
        vec![["sample", "genotype", "cells", "rna", "motifs"].map(String::from).to_vec()];
    for ((sample, cells), [rna, motif]) in job.samples.iter().zip(cells).zip(outputs) {
        let [name, genotype] =
            [&sample.name, &sample.genotype].map(|text| text.clone().unwrap_or_default());
        let motif = if job.writes(motif) { motif.clone() } else { String::new() };
        table.push(vec![name, genotype, cells.to_string(), rna.clone(), motif]);
    }
    table
}

/// The SHA-256 of each input, by its path.
fn hashes(job: &PrepareJob, samples: &[Sample]) -> Result<BTreeMap<String, String>, Error> {
    let opened = samples.iter().flat_map(|sample| {
        sample
            .splicing
            .iter()
            .chain(&sample.accessibility)
            .map(|other| &other.file)
            .chain([sample.file])
    });
    let mut hashes = BTreeMap::new();
    for path in job.input_paths().into_iter().collect::<BTreeSet<_>>() {
        let hash = opened
            .clone()
            .find(|file| file.path() == path)
            .map_or_else(|| sha256(path), hash_of)?;
        hashes.insert(path.to_string_lossy().into(), hash);
    }
    Ok(hashes)
}

/// Writes all cells of an RNA file to `path`, with what it lacks for training.
pub(crate) fn complete(
    rna: &AnnData,
    settings: PrepareSettings,
    path: &Path,
    monitor: &Monitor,
) -> Result<(), Error> {
    let job = PrepareJob {
        settings: PrepareSettings { quality: None, ..settings },
        ..PrepareJob::new(rna.path(), path)
    };
    let mut sample =
        Sample::load(&job.samples[0], rna, &job, path.parent().unwrap_or(path), monitor)?;
    sample.stays_as_it_is =
        sample.totals.is_none() && sample.columns.len() == rna.names(Axis::Features).len();
    Study::new(vec![sample], &job.settings, monitor)?
        .write(vec![path.into()], &job.settings, monitor)
        .map(drop)
}
