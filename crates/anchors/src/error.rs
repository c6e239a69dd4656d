use dynavelo_core::DataError;

/// Why a guide cannot anchor a fit.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum AnchorError {
    #[error(transparent)]
    Data(#[from] DataError),
    #[error(
        "too few cells: a guide needs at least {needed}, and there are {found}; supply more cells"
    )]
    TooFewCells { found: usize, needed: usize },
    #[error("the representation is empty, or has NaN or infinite values; choose another")]
    Representation,
    #[error("the time guide has fewer than two distinct values; choose another column")]
    ConstantTime,
    #[error(
        "each batch has one time, so an offset between batches cannot be told from change over time; leave out the batches, or use another guide"
    )]
    BatchIsTime,
    #[error("a root or a transition names cell types, but the cells have no labels")]
    NoLabels,
    #[error("a guide from the root needs the root's name")]
    NoRoot,
    #[error(
        "no other cell type touches the root {0}, so nothing shows where its cells go; name the type that a lineage starts from"
    )]
    LoneRoot(String),
    #[error("{0:?} is not a transition between two cell types; write them as \"A > B > {{C, D}}\"")]
    TransitionSyntax(String),
    #[error(
        "the guide looks like noise: {what} is {:.2}, and a usable guide reaches {needed:.2}",
        (100.0 * found).floor() / 100.0
    )]
    Noise { what: &'static str, found: f32, needed: f32 },
    #[error("the guide contradicts what you named: {}", .0.join("; "))]
    Contradicted(Vec<String>),
}
