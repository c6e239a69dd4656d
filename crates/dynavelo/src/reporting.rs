//! From a folder of results to figures and a page.

mod samples;
mod tables;

use std::path::Path;

use dynavelo_core::monitor::Monitor;
use dynavelo_io::{IoError, OutputFolder, files_below};
use dynavelo_report::{GENERATOR, Report};
use rayon::prelude::*;

use crate::Error;
use crate::record::RUN;
use crate::settings::ReportSettings;

const PAGE: &str = "report.html";
const FIGURES: &str = "figures";
/// How far below the folder results are looked for.
const DEPTH: usize = 3;

/// Writes `report.html` and `figures/` into a result folder, or into one with several below it.
///
/// Without `force`, it replaces only those that it wrote.
pub fn report(
    folder: &Path,
    settings: &ReportSettings,
    force: bool,
    monitor: &dyn Monitor,
) -> Result<(), Error> {
    monitor.stage("Drawing")?;
    let files = files_below(folder, DEPTH)?;
    let results: Vec<&Path> =
        files.iter().filter(|file| file.ends_with(RUN)).filter_map(|file| file.parent()).collect();
    if results.is_empty() {
        return Err(Error::NotAResult {
            folder: folder.into(),
            reason: format!("there is no {RUN} in it or below it"),
        });
    }
    let genes = settings.gene_names();
    let relative =
        |path: &Path| path.strip_prefix(folder).unwrap_or(path).to_string_lossy().into_owned();
    let samples = results.iter().map(|result| samples::read(result, relative(result), &genes));
    let samples = samples.collect::<Result<Vec<_>, _>>()?;
    let is_ours =
        std::fs::read_to_string(folder.join(PAGE)).is_ok_and(|page| page.contains(GENERATOR));
    let may_replace = force || is_ours;
    let mut output = OutputFolder::open_shared(folder, &[PAGE], may_replace)?;

    let mut report = Report::new(&samples, genes);
    let owner_of = |file: &Path| {
        let above = (0..results.len()).filter(|at| file.starts_with(results[*at]));
        above.max_by_key(|at| results[*at].as_os_str().len())
    };
    for owner in [None].into_iter().chain((0..samples.len()).map(Some)) {
        monitor.check()?;
        let sample = owner.map(|at| &samples[at]);
        let mut own = Vec::new();
        for file in files.iter().filter(|file| owner_of(file) == owner) {
            own.extend(tables::read(file, relative(file), sample)?);
        }
        report.add(sample, own)?;
    }

    monitor.stage("Writing figures")?;
    write_figures(&report, &mut output, may_replace)?;
    let whole_path = folder.canonicalize().unwrap_or_default();
    let title = whole_path.file_name().unwrap_or_default().to_string_lossy();
    output.stage_text(PAGE, &report.html(&format!("dynavelo: {title}")))?;
    monitor.check()?;
    output.commit(&[])?;
    monitor.note(format!(
        "Wrote {}, and {} figures to {}.",
        folder.join(PAGE).display(),
        report.figures().len(),
        folder.join(FIGURES).display()
    ));
    Ok(())
}

fn write_figures(
    report: &Report,
    output: &mut OutputFolder,
    may_replace: bool,
) -> Result<(), Error> {
    let mut paths = Vec::new();
    for (name, _) in report.figures() {
        let names = ["svg", "png"].map(|ending| format!("{FIGURES}/{name}.{ending}"));
        if let Some(path) =
            names.iter().map(|name| output.path_of(name)).find(|path| !may_replace && path.exists())
        {
            return Err(IoError::Exists { path }.into());
        }
        paths.push(names.map(|name| output.stage(&name)));
    }
    report.figures().par_iter().zip(paths).try_for_each(|((_, figure), [svg, png])| {
        std::fs::write(&svg, figure.svg()).map_err(IoError::writing(&svg))?;
        std::fs::write(&png, figure.png()?).map_err(IoError::writing(&png))?;
        Ok(())
    })
}
