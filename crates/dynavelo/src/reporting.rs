//! From a folder of results to figures and a page.

mod cells;
mod sheet;
mod tables;
mod trajectories;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use dynavelo_io::{IoError, OutputFolder};
use dynavelo_report::{Figure, GENERATOR, Page};
use rayon::prelude::*;

use self::cells::Cells;
use crate::results::RUN;
use crate::{Error, Monitor};

const PAGE: &str = "report.html";
const FIGURES: &str = "figures";
/// How far below the folder results are looked for.
const DEPTH: usize = 3;

/// All that [`report`] needs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReportJob {
    /// A result folder, or one with several below it. The page and the figures go there too.
    pub folder: PathBuf,
    /// Genes to draw, by name. Default: the top drivers.
    pub genes: Vec<String>,
    /// Whether a `report.html` that dynavelo did not write may be replaced.
    pub force: bool,
}

/// The page so far, and its figures with their file names.
struct Draft<'a> {
    page: Page,
    figures: Vec<(String, Figure)>,
    genes: &'a [String],
    /// The start of the next figures' file names.
    prefix: String,
}

impl Draft<'_> {
    fn figure(&mut self, figure: Figure) {
        self.page.figure(&figure);
        let name = format!("{} {}", self.prefix, figure.title).to_lowercase();
        let words: Vec<&str> = name
            .split(|letter: char| !letter.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect();
        self.figures.push((words.join("-").chars().take(120).collect(), figure));
    }
}

/// Writes `report.html` and `figures/` from the results and the analyses that the folder holds.
pub fn report(job: &ReportJob, monitor: &Monitor) -> Result<(), Error> {
    monitor.stage("Drawing")?;
    let mut files = Vec::new();
    list(&job.folder, DEPTH, &mut files)?;
    let results = files.iter().filter(|file| file.ends_with(RUN)).filter_map(|file| file.parent());
    let samples = results.map(Cells::read).collect::<Result<Vec<_>, _>>()?;
    if samples.is_empty() {
        return Err(Error::NotAResult {
            folder: job.folder.clone(),
            reason: format!("there is no {RUN} in it or below it"),
        });
    }
    let is_ours =
        std::fs::read_to_string(job.folder.join(PAGE)).is_ok_and(|page| page.contains(GENERATOR));
    let may_replace = job.force || is_ours;
    let mut folder = OutputFolder::open_shared(&job.folder, &[PAGE], may_replace)?;

    let relative =
        |path: &Path| path.strip_prefix(&job.folder).unwrap_or(path).to_string_lossy().into_owned();
    let name = |sample: &Cells| {
        if sample.folder == job.folder { "Result".into() } else { relative(&sample.folder) }
    };
    let mut draft = Draft {
        page: Page::default(),
        figures: Vec::new(),
        genes: &job.genes,
        prefix: String::new(),
    };
    cells::add_quality(&mut draft.page, samples.iter().map(|sample| (name(sample), sample)));
    let owner = |file: &Path| {
        (0..samples.len())
            .filter(|at| file.starts_with(&samples[*at].folder))
            .max_by_key(|at| samples[*at].folder.as_os_str().len())
    };
    for sample in [None].into_iter().chain((0..samples.len()).map(Some)) {
        let tables = files.iter().filter(|file| {
            file.extension().is_some_and(|ending| ending == "csv") && owner(file) == sample
        });
        let mut tables: Vec<_> =
            tables.filter_map(|file| Some((tables::kind_of(file)?, file))).collect();
        tables.sort();
        let cells = sample.map(|at| &samples[at]);
        match cells {
            Some(cells) => {
                draft.page.section(&name(cells));
                draft.prefix = relative(&cells.folder);
                cells.add_maps(&mut draft)?;
            }
            None if tables.is_empty() => continue,
            None => draft.page.section("Across samples"),
        }
        for (kind, file) in tables {
            monitor.check()?;
            draft.prefix = relative(&file.with_extension(""));
            tables::add(&mut draft, kind, (file, &relative(file)), cells)?;
        }
    }

    monitor.stage("Writing figures")?;
    let (mut taken, mut paths) = (HashSet::new(), Vec::new());
    for (name, _) in &draft.figures {
        let numbered =
            [name.clone()].into_iter().chain((2..).map(|number| format!("{name}-{number}")));
        let name = numbered
            .into_iter()
            .find(|name| taken.insert(name.clone()))
            .expect("the numbers never end");
        let names = ["svg", "png"].map(|ending| format!("{FIGURES}/{name}.{ending}"));
        if let Some(path) =
            names.iter().map(|name| folder.path_of(name)).find(|path| !may_replace && path.exists())
        {
            return Err(IoError::Exists { path }.into());
        }
        paths.push(names.map(|name| folder.stage(&name)));
    }
    draft.figures.par_iter().zip(paths).try_for_each(|((_, figure), paths)| {
        let contents = [figure.svg().into_bytes(), figure.png()?];
        paths.iter().zip(contents).try_for_each(|(path, bytes)| {
            std::fs::write(path, bytes).map_err(IoError::writing(path))
        })?;
        Ok::<_, Error>(())
    })?;
    let title = job
        .folder
        .canonicalize()
        .ok()
        .and_then(|path| Some(path.file_name()?.to_string_lossy().into_owned()));
    folder
        .stage_text(PAGE, &draft.page.html(&format!("dynavelo: {}", title.unwrap_or_default())))?;
    monitor.check()?;
    folder.commit(&[])?;
    monitor.note(format!(
        "Wrote {}, and {} figures to {}.",
        job.folder.join(PAGE).display(),
        draft.figures.len(),
        job.folder.join(FIGURES).display()
    ));
    Ok(())
}

fn list(folder: &Path, depth: usize, files: &mut Vec<PathBuf>) -> Result<(), IoError> {
    let entries = std::fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut entries: Vec<PathBuf> = entries.map_err(IoError::reading(folder))?;
    entries.sort();
    for path in entries.into_iter().filter(|path| {
        !path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    }) {
        match path.is_dir() {
            true if depth > 0 => list(&path, depth - 1, files)?,
            true => {}
            false => files.push(path),
        }
    }
    Ok(())
}
