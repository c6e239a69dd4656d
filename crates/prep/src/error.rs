/// Why counts could not be prepared.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum PrepError {
    #[error(
        "quality control would keep only {kept} of {cells} cells ({reasons}; the median cell has {median_counts} counts in {median_genes} genes). Set thresholds that suit these data, or use the matrix of called cells in place of the raw one"
    )]
    MostCellsFail {
        kept: usize,
        cells: usize,
        reasons: String,
        median_counts: f32,
        median_genes: f32,
    },
    #[error(
        "fewer than two genes have enough spliced and unspliced counts for a velocity; check that both come from these cells"
    )]
    NoVelocityGenes,
}
