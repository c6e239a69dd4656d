//! A table that lists the files of several samples.

use std::path::{Path, PathBuf};

use super::Table;
use crate::{Input, IoError};

const COLUMNS: [&str; 7] =
    ["sample", "rna", "genotype", "splicing", "motifs", "peaks", "annotations"];

/// The inputs of one sample.
#[derive(Clone, Debug)]
pub struct SampleFiles {
    /// Its name, which is also that of its output folder.
    pub name: Option<String>,
    /// Its genotype.
    pub genotype: Option<String>,
    /// Counts, or log-normalised expression.
    pub rna: Input,
    /// With `spliced` and `unspliced` layers, if `rna` has none.
    pub splicing: Option<Input>,
    /// Motif z-scores.
    pub motifs: Option<Input>,
    /// Fragment counts in peaks, from which to compute motif scores. Default: the peaks in `rna`.
    pub peaks: Option<Input>,
    /// A table of cell annotations.
    pub annotations: Option<PathBuf>,
}

impl SampleFiles {
    /// RNA alone.
    pub fn new(rna: impl Into<Input>) -> Self {
        Self {
            name: None,
            genotype: None,
            rna: rna.into(),
            splicing: None,
            motifs: None,
            peaks: None,
            annotations: None,
        }
    }

    /// Those of its inputs that are files.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let others = [&self.splicing, &self.motifs, &self.peaks].into_iter().flatten();
        let sources = [&self.rna].into_iter().chain(others).filter_map(Input::source);
        sources.map(|source| source.path.as_path()).chain(self.annotations.as_deref())
    }
}

/// Reads a sheet with the columns `sample` and `rna`, and any of `genotype`, `splicing`, `motifs`,
/// `peaks` and `annotations`. Its paths are relative to the sheet.
///
/// ```
/// let folder = tempfile::tempdir()?;
/// let sheet = folder.path().join("samples.csv");
/// std::fs::write(&sheet, "Sample,RNA,Genotype\nm1,m1.h5,NA\n")?;
/// let samples = dynavelo_io::read_sample_sheet(&sheet)?;
/// assert!(samples[0].paths().eq([folder.path().join("m1.h5")]) && samples[0].genotype.is_none());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_sample_sheet(path: &Path) -> Result<Vec<SampleFiles>, IoError> {
    let sheet = Table::read(path)?;
    let invalid = |problem: String| IoError::Table { path: path.into(), problem };
    let samples = sheet.text(sheet.find(&["sample"])?).len();
    sheet.find(&["rna"])?;
    if let Some(heading) = sheet.header().iter().find(|heading| is_near_miss(heading)) {
        return Err(invalid(format!(
            "the column {heading:?} is not one of {}",
            COLUMNS.join(", ")
        )));
    }
    let sample = |row: usize| {
        let text = |column: &str| {
            let field = sheet.field(row, sheet.find(&[column]).ok()?);
            (!field.is_empty() && field != "NA").then(|| field.to_string())
        };
        let file = |column: &str| Some(path.with_file_name(text(column)?));
        let input = |column: &str| file(column).as_ref().map(Input::from);
        let (Some(name), Some(rna)) = (text("sample"), input("rna")) else {
            return Err(invalid(format!("sample number {} needs a name and an rna file", row + 1)));
        };
        Ok(SampleFiles {
            name: Some(name),
            genotype: text("genotype"),
            rna,
            splicing: input("splicing"),
            motifs: input("motifs"),
            peaks: input("peaks"),
            annotations: file("annotations"),
        })
    };
    (0..samples).map(sample).collect()
}

/// A misspelt file column would silently leave that input out.
fn is_near_miss(heading: &str) -> bool {
    let heading = heading.to_lowercase();
    heading.len() > 3 && COLUMNS.iter().any(|name| *name != heading && name.starts_with(&heading))
}
