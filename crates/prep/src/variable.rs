use dynavelo_core::Csr;

const BINS: usize = 20;

/// The `count` most variable genes of log-normalised samples taken together, by scanpy's `seurat`
/// method: dispersion as a z-score among genes of similar mean. Ties are kept.
///
/// As after scanpy's gene filter, genes that no cell expresses play no part.
pub fn variable_genes(samples: &[&Csr], count: usize) -> Vec<bool> {
    let cells = samples.iter().map(|sample| sample.shape()[0] as f64).sum::<f64>();
    let genes = samples[0].shape()[1];
    let mut sums = vec![0.0; genes];
    let mut squares = vec![0.0; genes];
    for (_, genes, values) in samples.iter().map(|sample| sample.parts()) {
        for (gene, value) in genes.iter().zip(values) {
            let value = f64::from(value.exp_m1());
            sums[*gene as usize] += value;
            squares[*gene as usize] += value * value;
        }
    }
    let level = |gene: usize| (sums[gene] / cells).ln_1p();
    let dispersion = |gene: usize| {
        let mean = sums[gene] / cells;
        ((squares[gene] - cells * mean * mean) / (cells - 1.0) / mean).ln()
    };
    let expressed = || (0..genes).filter(|gene| sums[*gene] > 0.0);
    let (low, high) = expressed()
        .map(level)
        .fold((f64::MAX, f64::MIN), |(low, high), level| (low.min(level), high.max(level)));
    let mut bins = vec![Vec::new(); BINS];
    for gene in expressed().filter(|gene| dispersion(*gene).is_finite()) {
        bins[(((level(gene) - low) / (high - low) * BINS as f64).ceil() as usize).clamp(1, BINS)
            - 1]
        .push(gene);
    }
    let mut scores = vec![f64::NAN; genes];
    for bin in bins {
        let size = bin.len() as f64;
        let dispersions = || bin.iter().map(|gene| dispersion(*gene));
        let mean = dispersions().sum::<f64>() / size;
        let spread =
            (dispersions().map(|value| (value - mean).powi(2)).sum::<f64>() / (size - 1.0)).sqrt();
        bin.iter().for_each(|gene| {
            scores[*gene] = if bin.len() == 1 { 1.0 } else { (dispersion(*gene) - mean) / spread }
        });
    }
    let mut ranked: Vec<f64> = scores.iter().copied().filter(|score| !score.is_nan()).collect();
    ranked.sort_by(|a, b| b.total_cmp(a));
    let least = ranked.iter().take(count).next_back().copied().unwrap_or(f64::INFINITY);
    scores.into_iter().map(|score| score >= least).collect()
}
