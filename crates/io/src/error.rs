use std::path::{Path, PathBuf};

use dynavelo_core::DataError;
use dynavelo_core::names::Examples;

/// Why a file could not be read or written. Each message names the cause and a remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum IoError {
    #[error("cannot read {}: {source}; check the path", path.display())]
    Read { path: PathBuf, source: std::io::Error },
    #[error("cannot write {}: {reason}; check the folder and the free space", path.display())]
    Write { path: PathBuf, reason: String },
    #[error("{} is truncated, damaged or of another format ({reason}); copy or save it again", path.display())]
    Damaged { path: PathBuf, reason: String },
    #[error("{} is not an AnnData file of version 0.7 or later; if it is older, convert it in Python with anndata.read_h5ad(old).write_h5ad(new)", path.display())]
    NotAnnData { path: PathBuf },
    #[error("{} is HDF5, but not AnnData, MuData, loom or a matrix of Cell Ranger's; it holds {present}", path.display())]
    OtherHdf5 { path: PathBuf, present: Examples },
    #[error("{} is an object of R; export its counts with DropletUtils::write10xCounts, and its tables with write.csv", path.display())]
    RObject { path: PathBuf },
    #[error("{} uses something that cannot be read here ({reason}); read it in Python, and save it with write_h5ad", path.display())]
    Unsupported { path: PathBuf, reason: String },
    #[error("{} needs one of its genomes named; choose among {present} by writing {}:NAME", path.display(), path.display())]
    WhichGenome { path: PathBuf, present: Examples },
    /// Nothing else that the file has can be named in its place.
    #[error("{} has no {what}, only {present}; check that it is the right file", path.display())]
    Lacks { path: PathBuf, what: String, present: Examples },
    #[error("{} has no {what} {name:?}; it has {present}", path.display())]
    Missing { path: PathBuf, what: &'static str, name: String, present: Examples },
    #[error("{}: .raw lacks genes of X ({lacking}), and has names such as {present}; give it the same names, in its index or in raw.var[\"features\"]", path.display())]
    RawGenes { path: PathBuf, lacking: Examples, present: Examples },
    #[error("{} has no spliced and unspliced counts, as its layers are {present}; give the output of velocyto, STARsolo, kb-python or alevin-fry, or call the layers spliced and unspliced", path.display())]
    NoSplicing { path: PathBuf, present: Examples },
    #[error("cannot tell which modality of {} holds the {role:?} data; choose among {present} by writing {}:NAME", path.display(), path.display())]
    WhichModality { path: PathBuf, role: crate::Role, present: Examples },
    #[error("{} cannot be read as text ({reason}); check that it is the right file, whole, and saved as UTF-8", path.display())]
    NotText { path: PathBuf, reason: String },
    #[error("{}: {problem}", path.display())]
    Table { path: PathBuf, problem: String },
    #[error("{}, line {line}: {problem}", path.display())]
    Line { path: PathBuf, line: usize, problem: String },
    #[error("cannot tell whether the rows of {} ({rows}) or its columns ({columns}) are the cells; say what the rows are, as {}:cells or {}:features", path.display(), path.display(), path.display())]
    WhichWayRound { path: PathBuf, rows: Examples, columns: Examples },
    #[error("{} needs exactly one {needed} to be a matrix folder, and has {present}; name the folder that Cell Ranger, STARsolo, kb-python or alevin-fry wrote for one sample, or its .mtx file", path.display())]
    NotMatrixFolder { path: PathBuf, needed: String, present: Examples },
    #[error("{} is not the genome of these peaks: {reason}; use the assembly that the reads were aligned to", path.display())]
    OtherGenome { path: PathBuf, reason: String },
    #[error("the peak {name:?} cannot be found in a genome; name peaks as chr1:100-600")]
    PeakName { name: String },
    #[error("{}: {source}", path.display())]
    Data { path: PathBuf, source: DataError },
    /// The values are not log-normalised expression.
    #[error("{}: {source}", path.display())]
    NotExpression { path: PathBuf, source: DataError },
    /// Two files do not fit each other.
    #[error(transparent)]
    Between(DataError),
    #[error(transparent)]
    Shards(#[from] ShardError),
    /// In text that was typed in place of a file's name.
    #[error(transparent)]
    Typed(DataError),
    #[error("{} exists already; choose another output folder", path.display())]
    Exists { path: PathBuf },
    #[error("{} is not recorded as this job's earlier output, so it is not replaced; move it, or choose another output", path.display())]
    NotOurs { path: PathBuf },
    #[error("the result would replace its own input {}; choose another output", path.display())]
    ReplacesInput { path: PathBuf },
    #[error("the output must be a file, with a name in UTF-8, and {} is not", path.display())]
    NotAFileName { path: PathBuf },
    #[error("another run is writing to {}; wait for it, or choose another output folder", path.display())]
    Busy { path: PathBuf },
    #[error("{} claims {count} names in {key}, and the limit is {most}; split the file", path.display())]
    TooLarge { path: PathBuf, key: String, count: usize, most: usize },
    #[error("the output would take about {:.1} GB, and {} has {:.1} GB free; ask for fewer genes or cells, or write elsewhere", needed / 1e9, path.display(), free / 1e9)]
    NoRoom { path: PathBuf, needed: f64, free: f64 },
}

impl IoError {
    /// Names the file that could not be read.
    pub fn reading(path: &Path) -> impl Fn(std::io::Error) -> Self {
        |source| Self::Read { path: path.into(), source }
    }

    /// Names the file that could not be written.
    pub fn writing<E: ToString>(path: &Path) -> impl Fn(E) -> Self {
        |reason| Self::Write { path: path.into(), reason: reason.to_string() }
    }

    pub(crate) fn damaged<E: ToString>(path: &Path) -> impl Fn(E) -> Self {
        |reason| Self::Damaged { path: path.into(), reason: reason.to_string() }
    }

    /// Names the file that bad data came from.
    pub fn in_file(path: &Path) -> impl Fn(DataError) -> Self {
        |source| Self::Data { path: path.into(), source }
    }
}

/// Why folders are not the shards of one job.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum ShardError {
    #[error("{} and {} are not shards of one screen, as they differ in their {field}; run all with the same fit, options and list of genes", first.display(), other.display())]
    Differs { first: PathBuf, other: PathBuf, field: String },
    #[error("these are the shards {found:?} of {count}; name all shards of the screen, each once")]
    NotEachOnce { found: Vec<usize>, count: usize },
    #[error("{} is gone or has changed since its shard was written; run that shard again", path.display())]
    Changed { path: PathBuf },
}
