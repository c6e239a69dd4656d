use dynavelo_core::DataError;
use dynavelo_core::monitor::Cancelled;
use dynavelo_core::names::Examples;

/// Why counts could not be prepared.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum PrepError {
    #[error(transparent)]
    Data(#[from] DataError),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
    /// Another of these, and the input that it is about.
    #[error("{origin}: {problem}")]
    In { origin: String, problem: Box<PrepError> },
    #[error("the {name} must be {allowed}, but is {value}")]
    Setting { name: &'static str, allowed: &'static str, value: f64 },
    #[error("there must be at least one sample")]
    NoSamples,
    #[error(
        "{with} of {samples} samples have motif scores or peaks; give them for every sample or for none"
    )]
    MotifsForSome { with: usize, samples: usize },
    /// The values are neither counts nor log-normalised.
    #[error(transparent)]
    NotCounts(DataError),
    #[error(
        "quality control would keep only {kept} of {cells} cells ({reasons}; the median cell has {median_counts} counts in {median_genes} genes). Set thresholds that suit these data"
    )]
    MostCellsFail {
        kept: usize,
        cells: usize,
        reasons: String,
        median_counts: f32,
        median_genes: f32,
    },
    #[error("too few cells are left: there are {found}, and a sample needs at least {needed}")]
    TooFewCells { found: usize, needed: usize },
    #[error(
        "of {first} and {other}, one has counts and the other is normalised; give counts for every sample, so that they get one scale"
    )]
    MixedScales { first: String, other: String },
    #[error(
        "the files have only {shared} {what} in common, with names such as {examples}; use the same names in all, and for peaks the same intervals"
    )]
    FewShared { what: &'static str, shared: usize, examples: String },
    #[error(
        "it lacks the gene {name:?}, which is to be kept and which another sample has; give this sample's counts from before genes were filtered"
    )]
    KeptGeneAbsent { name: String },
    #[error("the {what} has negative, NaN or infinite values; it must hold counts")]
    BadCounts { what: &'static str },
    #[error("it has infinite values; make them NaN, which means missing")]
    InfiniteScores,
    #[error(
        "fewer than two genes have enough spliced and unspliced counts for a velocity; check that both come from these cells"
    )]
    NoVelocityGenes,
    #[error("chromVAR needs each peak's GC content")]
    NoGcContent,
    #[error("scanning for motifs needs each peak's sequence")]
    NoSequences,
    #[error("the GC content of only {known} of {peaks} peaks is a plain number; write it as 0.45")]
    UnreadableGcContent { known: usize, peaks: usize },
    #[error(
        "no peak lies near a gene of the data: it places {placed}, and the data have genes such as {genes} and peaks such as {peaks}; use the annotation of their genome"
    )]
    NoLinks { placed: Examples, genes: Examples, peaks: Examples },
    #[error("it lists none of the motifs; name them as in the data: {motifs}")]
    NoMotifListed { motifs: Examples },
    #[error(
        "no motif has scores and an expressed gene; motifs are named {motifs} and genes {genes}"
    )]
    NoMotifs { motifs: Examples, genes: Examples },
}

impl PrepError {
    /// Names the input that a problem is about.
    pub(crate) fn about<E: Into<Self>>(origin: &str) -> impl Fn(E) -> Self {
        |problem| Self::In { origin: origin.into(), problem: Box::new(problem.into()) }
    }

    /// The problem itself, without the name of its input.
    pub fn problem(&self) -> &Self {
        match self {
            Self::In { problem, .. } => problem,
            other => other,
        }
    }
}
