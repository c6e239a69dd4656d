/// Why work cannot run where it should.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum ComputeError {
    #[error("could not start {threads} threads ({source}); ask for fewer")]
    Threads { threads: usize, source: rayon::ThreadPoolBuildError },
    #[error("this build needs a GPU, but {0}; mend that, or build without the cuda feature")]
    NoGpu(String),
    #[error(
        "this job needs about {:.1} GB of GPU memory, but {:.1} GB is free; stop other work on the GPU, use fewer genes or smaller batches, or build without the cuda feature",
        *needed as f64 / 1e9,
        *free as f64 / 1e9
    )]
    Memory { needed: usize, free: usize },
}
