use crate::Kind;
use crate::names::Examples;

/// Data that cannot be used as it is. Each message names the cause and a remedy.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum DataError {
    #[error(
        "the matrix is {rows} × {columns}, but has names for {cells} cells and {features} features; save the data again"
    )]
    Shape { rows: usize, columns: usize, cells: usize, features: usize },
    #[error("the sparse matrix is damaged ({0}); save the data again")]
    Sparse(&'static str),
    #[error("the {0} matrix is empty or all zero; check the file and the layer")]
    Empty(Kind),
    #[error(
        "the {kind} matrix has NaN or infinite values, first for {feature} in cell {cell}; remove those cells or features, or fill in their values"
    )]
    NotFinite { kind: Kind, cell: String, feature: String },
    #[error(
        "expression has negative values, such as {value} for {gene} in cell {cell}, so it looks scaled; the model needs log-normalised values from before scaling"
    )]
    Negative { value: f32, cell: String, gene: String },
    #[error(
        "expression holds only whole numbers, so it looks like raw counts; the model needs them normalised per cell and log1p-transformed"
    )]
    RawCounts,
    #[error(
        "expression reaches {0}, so it is not on a log scale; the model needs normalised counts after log1p"
    )]
    NotLogScale(f32),
    #[error("the two inputs share {shared} cells by name, of {} and {}: one has {}, the other {}; use files from the same sample, with the same barcodes", counts[0], counts[1], examples[0], examples[1])]
    FewSharedCells { shared: usize, counts: [usize; 2], examples: [Examples; 2] },
    #[error("the two inputs have row numbers in place of cell names: one has {} rows from {}, the other {} from {}; save both with the cells' barcodes", counts[0], examples[0], counts[1], examples[1])]
    RowNumbers { counts: [usize; 2], examples: [Examples; 2] },
    #[error("cell {name} could be any of several, so cells cannot be matched by name: one input has {}, the other {}; make the names unique, with the same sample prefix in both", examples[0], examples[1])]
    AmbiguousCell { name: String, examples: [Examples; 2] },
    #[error(
        "the {kind} data lack {missing} of the model's {needed} features ({examples}) and have names such as {present}; supply data with all of them, or fit a model on the shared ones"
    )]
    MissingFeatures {
        kind: Kind,
        missing: usize,
        needed: usize,
        examples: Examples,
        present: Examples,
    },
    #[error(
        "{kind} feature {name} occurs more than once, so it cannot be matched by name; make the names unique, as scanpy's var_names_make_unique does"
    )]
    AmbiguousFeature { kind: Kind, name: String },
    #[error("there is no cell type {name:?}; the labels are {present}")]
    UnknownGroup { name: String, present: Examples },
    #[error(
        "there is no cell or cell type {name:?}; cells have names such as {cells}, and the types are {types}"
    )]
    UnknownCell { name: String, cells: Examples, types: Examples },
    #[error("these cells have no latent time, and the model has no clock; use the result of a fit")]
    NoTimes,
    #[error("no gene here is known to be a TF; name the genes, or take all")]
    NoTfs,
    #[error("the list of genes is empty")]
    NoGenesNamed,
    #[error(
        "{text:?} is not an edge; write edges as \"Regulator>Target\", separated by commas, or name a table of them"
    )]
    EdgeSyntax { text: String },
    #[error("the list names no gene of the data: it has {listed}, and they have {genes}")]
    NoneListed { listed: Examples, genes: Examples },
    #[error("there is no gene {name:?}; the nearest names are {near}")]
    UnknownGene { name: String, near: Examples },
    #[error(
        "{name:?} names several genes ({candidates}); give its Ensembl id, or make the names unique"
    )]
    AmbiguousGene { name: String, candidates: Examples },
    #[error(
        "the guide velocity is NaN or zero everywhere; compute RNA velocity first, or choose another layer"
    )]
    EmptyGuide,
    #[error(
        "{what} has {found} entries where the data have {expected}; build it from the same RNA matrix"
    )]
    Length { what: &'static str, found: usize, expected: usize },
}

impl DataError {
    /// Checks that something made for the data has the data's length.
    pub fn check_length(what: &'static str, found: usize, expected: usize) -> Result<(), Self> {
        if found == expected { Ok(()) } else { Err(Self::Length { what, found, expected }) }
    }
}
