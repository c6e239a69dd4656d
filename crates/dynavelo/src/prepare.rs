//! From the files that users have to model input. docs/prepare.md describes each step.

mod genes;
mod job;
mod motif_names;
mod motif_scores;
mod motifs;
mod sample;
mod splicing;
mod write;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use dynavelo_core::Csr;
use dynavelo_graph::Spacing;
use dynavelo_io::{AnnData, Axis, OutputFolder, Role, sha256, write_csv};
use dynavelo_prep::{log_normalise, median_total};
pub use job::{MotifSettings, PrepareJob, PrepareSettings, SampleFiles};
use ndarray::{Array2, s};
use serde_json::json;

use self::genes::GeneChoice;
use self::sample::Sample;
use self::splicing::Velocity;
use crate::geometry::{Geometry, components, layout};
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
        let header = ["sample", "genotype", "cells", "rna", "motifs"].map(String::from).to_vec();
        let rows =
            job.samples.iter().zip(&cells).zip(&outputs).map(|((sample, cells), [rna, motif])| {
                let motif = if job.writes(motif) { motif.clone() } else { String::new() };
                vec![
                    sample.name.clone().unwrap_or_default(),
                    sample.genotype.clone().unwrap_or_default(),
                    cells.to_string(),
                    rna.clone(),
                    motif,
                ]
            });
        write_csv(&folder.stage(SAMPLE_TABLE), [header].into_iter().chain(rows))?;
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

/// Samples with the same genes, on one scale and in one picture.
struct Study<'a> {
    samples: Vec<Sample<'a>>,
    geometries: Vec<Geometry>,
    genes: GeneChoice,
    /// The total that counts were scaled to, unless they came normalised.
    target: Option<f32>,
}

impl<'a> Study<'a> {
    fn new(
        mut samples: Vec<Sample<'a>>,
        settings: &PrepareSettings,
        monitor: &Monitor,
    ) -> Result<Self, Error> {
        if let Some(other) =
            samples.iter().find(|sample| sample.totals.is_some() != samples[0].totals.is_some())
        {
            return Err(Error::MixedScales {
                paths: [samples[0].file.path().into(), other.file.path().into()],
            });
        }
        genes::share(&mut samples, monitor)?;
        let median = || {
            median_total(samples.iter().flat_map(|sample| sample.totals.iter().flatten().copied()))
        };
        let target =
            samples[0].totals.is_some().then(|| settings.target_sum.unwrap_or_else(median));
        for sample in &mut samples {
            sample
                .totals
                .iter()
                .zip(target)
                .for_each(|(totals, target)| log_normalise(&mut sample.expression, totals, target));
        }
        let genes = GeneChoice::new(&samples, settings)?;
        monitor.stage("Finding neighbours")?;
        let geometries = geometries(&samples, &genes.variable, settings)?;
        Ok(Self { samples, geometries, genes, target })
    }

    /// Computes the guides, settles the genes, and writes each RNA file. Returns the number of genes.
    fn write(
        self,
        paths: Vec<std::path::PathBuf>,
        settings: &PrepareSettings,
        monitor: &Monitor,
    ) -> Result<usize, Error> {
        monitor.stage("Fitting RNA velocity")?;
        let velocities = Velocity::of_all(&self.samples, &self.geometries, settings, monitor)?;
        let chosen = self.genes.choose(&self.samples, &velocities, monitor)?;
        monitor.stage("Writing")?;
        for (((sample, geometry), velocity), path) in
            self.samples.into_iter().zip(self.geometries).zip(velocities).zip(paths)
        {
            write::write_rna(sample, &geometry, velocity, (&self.genes, &chosen), &path, monitor)?;
            monitor.check()?;
        }
        Ok(chosen.len())
    }
}

/// Neighbours within each sample; components and UMAP from all of them together.
fn geometries(
    samples: &[Sample],
    variable: &[bool],
    settings: &PrepareSettings,
) -> Result<Vec<Geometry>, Error> {
    let pooled = std::cell::LazyCell::new(|| {
        let places: Vec<_> = variable
            .iter()
            .scan(0, |next, used| {
                Some(used.then(|| {
                    *next += 1;
                    *next - 1
                }))
            })
            .collect();
        let rows = samples
            .iter()
            .flat_map(|sample| (0..sample.rows.len()).map(|row| sample.expression.row(row)));
        let rows = rows.map(|row| row.filter_map(|(gene, value)| Some((places[gene]?, value))));
        components(&Csr::from_rows(places.iter().flatten().count(), rows))
    });
    let shared = (samples.len() > 1)
        .then(|| layout(pooled.view(), settings.neighbours, Spacing::USUAL, settings.seed));
    let mut geometries = Vec::new();
    for (index, sample) in samples.iter().enumerate() {
        let mut geometry = Geometry::of(sample.file, &sample.rows, settings.neighbours, || {
            part_of(&pooled, samples, index)
        })?;
        geometry.embeddings.extend(shared.as_ref().map(|shared| {
            (shared_name(samples.iter().map(|sample| sample.file)), part_of(shared, samples, index))
        }));
        geometry.ensure_embedding(Spacing::USUAL, settings.seed);
        geometries.push(geometry);
    }
    Ok(geometries)
}

/// One sample's rows of an array over all samples.
fn part_of(pooled: &Array2<f32>, samples: &[Sample], index: usize) -> Array2<f32> {
    let first: usize = samples[..index].iter().map(|sample| sample.rows.len()).sum();
    pooled.slice(s![first..first + samples[index].rows.len(), ..]).to_owned()
}

/// The name of the UMAP of all samples, which must not hide one of theirs.
fn shared_name<'a>(mut files: impl Iterator<Item = &'a AnnData>) -> String {
    let taken = files
        .any(|file| ["X_umap", "umap", "UMAP"].iter().any(|key| file.has(&format!("obsm/{key}"))));
    if taken { "umap_shared" } else { "umap" }.into()
}
