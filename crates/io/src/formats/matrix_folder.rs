//! Finding a sample's matrices and lists of names, within the folder that a tool wrote.

use std::path::{Path, PathBuf};

use dynavelo_core::Csr;
use dynavelo_core::names::Examples;

use crate::IoError;
use crate::text::lines;

/// The ways down from a tool's whole output to its matrix, the best first.
const WAYS_DOWN: [&str; 15] = [
    "filtered_feature_bc_matrix",
    "filtered_gene_bc_matrices",
    "outs",
    "raw_feature_bc_matrix",
    "Solo.out",
    "Velocyto",
    "GeneFull_Ex50pAS",
    "GeneFull",
    "Gene",
    "filtered",
    "raw",
    "counts_filtered",
    "counts_unfiltered",
    "af_quant",
    "alevin",
];
const MOST_LEVELS: usize = 4;

/// The files of one sample.
pub struct MatrixFolder {
    pub path: PathBuf,
    /// The matrix that the user named, if that was a file.
    pub named: Option<PathBuf>,
    /// Its files, and any folders, in order.
    pub names: Vec<String>,
}

/// What a folder has for each cell and feature.
pub struct Counts {
    pub cells: Vec<String>,
    pub total: Csr,
    pub layers: Vec<(String, Csr)>,
}

impl MatrixFolder {
    /// `path` is the folder, one above it, or the matrix in a folder of several samples.
    pub fn locate(path: &Path) -> Result<Self, IoError> {
        if !path.is_dir() {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let prefix = name.rsplit_once("matrix.mtx").map_or("", |(prefix, _)| prefix);
            let parent = path.parent().filter(|parent| parent.is_dir());
            let mut folder = Self::at(parent.unwrap_or(Path::new(".")))?;
            folder.names.retain(|name| name.starts_with(prefix));
            // Another sample's prefix may begin with this one.
            if folder
                .names
                .iter()
                .any(|name| name.trim_suffix(".gz") == format!("{prefix}barcodes.tsv"))
            {
                folder.names.retain(|name| !name[prefix.len()..].contains(['_', '-']));
            }
            return Ok(Self { named: Some(path.into()), ..folder });
        }
        let mut folder = Self::at(path)?;
        for _ in 0..MOST_LEVELS {
            let only = folder.names.first().filter(|_| folder.names.len() == 1);
            let ways = WAYS_DOWN.into_iter().chain(only.map(String::as_str));
            let inner = ways.map(|way| folder.path.join(way)).find(|inner| inner.is_dir());
            match inner {
                Some(inner) if !folder.has(".mtx") => folder = Self::at(&inner)?,
                _ => break,
            }
        }
        Ok(folder)
    }

    fn at(path: &Path) -> Result<Self, IoError> {
        let entries = std::fs::read_dir(path).map_err(IoError::reading(path))?;
        let mut names: Vec<String> =
            entries.flatten().map(|entry| entry.file_name().to_string_lossy().into()).collect();
        names.retain(|name| !name.starts_with('.'));
        names.sort();
        Ok(Self { path: path.into(), named: None, names })
    }

    /// Whether a file has this ending, with or without `.gz`.
    pub fn has(&self, ending: &str) -> bool {
        self.names.iter().any(|name| ends_in(name, ending))
    }

    /// The one file that has any of these endings.
    pub fn find(&self, endings: &[&str]) -> Result<PathBuf, IoError> {
        let is_match = |name: &&String| endings.iter().any(|ending| ends_in(name, ending));
        let found: Vec<&String> = self.names.iter().filter(is_match).collect();
        let is_same =
            |first: &str, other: &str| first.trim_suffix(".gz") == other.trim_suffix(".gz");
        match found.first() {
            Some(first) if found.iter().all(|name| is_same(first, name)) => {
                Ok(self.path.join(first))
            }
            _ => Err(IoError::NotMatrixFolder {
                path: self.path.clone(),
                needed: endings[0].into(),
                present: Examples::up_to(10, &self.names),
            }),
        }
    }

    /// The first field of each line of that file.
    pub fn list(&self, endings: &[&str]) -> Result<Vec<String>, IoError> {
        Ok(fields(&self.find(endings)?)?.into_iter().map(|mut row| row.swap_remove(0)).collect())
    }
}

impl Counts {
    /// From matrices of forms that add up to all counts, under their names.
    pub fn of_forms(cells: Vec<String>, layers: Vec<(String, Csr)>) -> Self {
        let first = layers[0].1.clone();
        let total = layers[1..].iter().fold(first, |total, (_, form)| total.plus(form));
        Self { cells, total, layers }
    }
}

/// The fields between the tabs of each line.
pub fn fields(path: &Path) -> Result<Vec<Vec<String>>, IoError> {
    let split = |line: &str| line.split('\t').map(|field| field.trim_matches('"').into()).collect();
    Ok(lines(path)?.iter().map(|(_, line)| split(line)).collect())
}

/// `unspliced.mtx` does not end in `spliced.mtx`.
fn ends_in(name: &str, ending: &str) -> bool {
    let is_other_form = |start: &str| start.ends_with("un") && ending.starts_with("spliced");
    name.trim_suffix(".gz").strip_suffix(ending).is_some_and(|start| !is_other_form(start))
}
