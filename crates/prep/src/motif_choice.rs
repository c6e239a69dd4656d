use dynavelo_core::stats::correlation;
use ndarray::{ArrayView1, ArrayView2};

/// What became of a motif for one of its genes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outcome {
    /// The motif.
    pub motif: usize,
    /// The gene.
    pub gene: usize,
    /// Between the motif's score and the gene's expression, over the cells that have a score.
    pub correlation: f64,
    /// Whether this is the gene's motif.
    pub chosen: bool,
}

/// For each gene, chooses the motif whose scores correlate best with its expression.
///
/// `pairs` are (motif, gene), `scores` is cells × motifs, and `expression` gives a gene's values.
/// A motif without any score is never chosen. The outcomes are in order of gene.
pub fn choose_motifs(
    pairs: &[(usize, usize)],
    scores: ArrayView2<f32>,
    expression: impl Fn(usize) -> Vec<f32>,
) -> Vec<Outcome> {
    let mut pairs = pairs.to_vec();
    pairs.sort_by_key(|(motif, gene)| (*gene, *motif));
    let for_gene = |pairs: &[(usize, usize)]| {
        let expression = expression(pairs[0].1);
        let correlate = |scores: ArrayView1<f32>| {
            let known = scores.into_iter().zip(&expression).filter(|(score, _)| score.is_finite());
            let pairs = known.map(|(score, level)| (f64::from(*score), f64::from(*level)));
            if pairs.clone().next().is_some() { correlation(pairs) } else { f64::NAN }
        };
        let outcome = |&(motif, gene): &(usize, usize)| Outcome {
            motif,
            gene,
            correlation: correlate(scores.column(motif)),
            chosen: false,
        };
        let mut outcomes: Vec<_> = pairs.iter().map(outcome).collect();
        let scored = outcomes.iter_mut().rev().filter(|outcome| !outcome.correlation.is_nan());
        scored
            .max_by(|a, b| a.correlation.total_cmp(&b.correlation))
            .into_iter()
            .for_each(|best| best.chosen = true);
        outcomes
    };
    pairs.chunk_by(|a, b| a.1 == b.1).flat_map(for_gene).collect()
}
