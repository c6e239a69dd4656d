//! From the files that users have to model input. docs/prepare.md describes each step.

mod samples;

use std::collections::BTreeMap;

use dynavelo_core::monitor::Monitor;
use dynavelo_io::preparation::{OpenFiles, RECORD, file_names, write_sample_table};
use dynavelo_io::{IoError, Outlet, Output, Role, sha256};
use dynavelo_prep::{MotifFate, PrepSettings, Sample};
use serde::Serialize;

pub use self::samples::Samples;
use crate::Error;
use crate::results::note_written;
use crate::settings::PrepareSettings;

#[derive(Serialize)]
struct Record<'a> {
    version: &'a str,
    layer: Option<&'a str>,
    settings: &'a PrepSettings,
    /// Of each input, by its path.
    sha256: BTreeMap<String, String>,
    target_sum: Option<f32>,
    cells: Vec<usize>,
    genes: usize,
    files: &'a [String],
    left_over: Vec<String>,
}

/// Writes `rna.h5ad` and, if there is motif or peak input, `motif.h5ad`: for named samples, in a folder each.
pub fn prepare(
    samples: &Samples,
    settings: &PrepareSettings,
    output: &Output,
    monitor: &dyn Monitor,
) -> Result<(), Error> {
    let resolved = settings.resolved()?;
    resolved.check()?;
    let samples = samples.with_motif_modalities(settings);
    samples.check(settings)?;
    let has_motifs = settings.scores_peaks() || samples.files[0].motifs.is_some();
    let is_named = samples.files[0].name.is_some();
    let written = file_names(&samples.files, has_motifs, is_named);
    let names: Vec<&str> = written.iter().map(String::as_str).collect();
    let mut outlet = Outlet::folder(output, RECORD, &names)?;
    outlet.protect(samples.paths().chain(settings.reference().paths()));
    for name in &written {
        outlet.check_replaceable(name)?;
    }

    let role = if settings.scores_peaks() { Role::Peaks } else { Role::Motif };
    let mut opened = Vec::new();
    let mut filtered = Vec::new();
    let mut annotations = Vec::new();
    for files in &samples.files {
        monitor.stage("Reading")?;
        let files = OpenFiles::open(files, settings.layer.as_deref(), role, &outlet.scratch())?;
        files.describe(monitor);
        let mut sample = Sample::new(files.read(&resolved.keep_genes)?, &resolved, monitor)?;
        annotations.push(files.annotate(&mut sample, monitor)?);
        opened.push(files);
        filtered.push(sample);
    }
    let reference =
        opened[0].accessibility().map(|first| settings.reference().read(first, opened[0].rna()));
    let reference = reference.transpose()?.unwrap_or_default();
    let prepared = dynavelo_prep::prepare(filtered, reference, &resolved, monitor)?;

    monitor.stage("Writing")?;
    let record = Record {
        version: env!("CARGO_PKG_VERSION"),
        layer: settings.layer.as_deref(),
        settings: &resolved,
        sha256: hashes(&samples, settings, &opened)?,
        target_sum: prepared.target_sum,
        cells: prepared.samples.iter().map(|sample| sample.kept.rows.len()).collect(),
        genes: prepared.samples[0].kept.columns.len(),
        files: &written,
        left_over: outlet.left_over(&written),
    };
    for ((files, sample), annotations) in opened.iter().zip(prepared.samples).zip(&annotations) {
        files.write(sample, annotations, prepared.target_sum.is_some(), &mut outlet, monitor)?;
        monitor.check()?;
    }
    if has_motifs {
        outlet.write_table(prepared.motifs.iter().map(MotifFate::row))?;
    }
    if is_named {
        write_sample_table(&mut outlet, &samples.files, &record.cells, has_motifs)?;
    }
    outlet.write_json(RECORD, &record)?;
    outlet.commit(&[])?;
    monitor.note(format!(
        "Prepared {} cells and {} genes.",
        record.cells.iter().sum::<usize>(),
        record.genes
    ));
    note_written(output, monitor);
    Ok(())
}

fn hashes(
    samples: &Samples,
    settings: &PrepareSettings,
    opened: &[OpenFiles],
) -> Result<BTreeMap<String, String>, IoError> {
    let mut hashes = BTreeMap::new();
    for path in dynavelo_core::stats::distinct(samples.paths().chain(settings.reference().paths()))
    {
        let mut files = opened.iter().flat_map(OpenFiles::all);
        let hash = match files.find(|file| file.path() == path) {
            Some(file) => file.sha256()?,
            None => Some(sha256(path)?),
        };
        hashes.extend(hash.map(|hash| (path.to_string_lossy().into(), hash)));
    }
    Ok(hashes)
}
