/// Why a perturbation or a comparison cannot be made.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum PerturbError {
    #[error("the {what} must be between 0 and 1, but is {value}")]
    OutOfRange { what: &'static str, value: f32 },
    #[error("a value to set must lie within ±10,000, but is {0}")]
    TooLarge(f32),
    #[error(
        "the samples have no gene in common; prepare them together, or with the same gene names"
    )]
    NoSharedGenes,
    #[error("each side of a comparison needs at least one sample of two or more cells")]
    NoSample,
}
