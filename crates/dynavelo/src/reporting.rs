//! From a folder of results to figures and a page.

mod samples;
mod tables;

use std::path::Path;

use dynavelo_core::monitor::Monitor;
use dynavelo_io::{Basis, Outlet, Output, RECORD_ENDING, Survey};
use dynavelo_report::{GENERATOR, Report};
use rayon::prelude::*;

use crate::record::RUN;
use crate::settings::ReportSettings;
use crate::{Error, RunRecord};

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
    let survey = Survey::new(folder, DEPTH, |result| RunRecord::fit_id_of(&result.into()).ok())?;
    let results = &survey.results;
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
    let has_record = folder.join(format!("report{RECORD_ENDING}")).exists();
    let output = Output { location: folder.into(), force: force || is_ours };
    let mut outlet = Outlet::shared_folder(&output, "report", &[PAGE], Basis::default())?;

    let mut report = Report::new(&samples, genes);
    for sentence in report.leave_out(&survey.stale, &survey.dropped) {
        monitor.note(sentence);
    }
    for owner in [None].into_iter().chain((0..samples.len()).map(Some)) {
        monitor.check()?;
        let sample = owner.map(|at| &samples[at]);
        let mut own = Vec::new();
        for file in survey.files.iter().filter(|file| survey.owner_of(file) == owner) {
            own.extend(tables::read(file, relative(file), sample, &survey)?);
        }
        report.add(sample, own)?;
    }

    monitor.stage("Writing figures")?;
    // Here `force` has no other meaning than to take the place of someone else's page and figures.
    let mut stage = |name: &str| {
        if force || (is_ours && (name == PAGE || !has_record)) {
            outlet.adopt(name);
        }
        outlet.stage(name)
    };
    let mut places = Vec::new();
    for (name, _) in report.figures() {
        places.push([
            stage(&format!("{FIGURES}/{name}.svg"))?,
            stage(&format!("{FIGURES}/{name}.png"))?,
        ]);
    }
    report.figures().par_iter().zip(places).try_for_each(|((_, figure), [svg, png])| {
        svg.write(figure.svg())?;
        Ok::<_, Error>(png.write(figure.png()?)?)
    })?;
    let whole_path = folder.canonicalize().unwrap_or_default();
    let title = whole_path.file_name().unwrap_or_default().to_string_lossy();
    stage(PAGE)?.write(report.html(&format!("dynavelo: {title}")))?;
    monitor.check()?;
    outlet.commit_with_record()?;
    monitor.note(format!(
        "Wrote {}, and {} figures to {}.",
        folder.join(PAGE).display(),
        report.figures().len(),
        folder.join(FIGURES).display()
    ));
    Ok(())
}
