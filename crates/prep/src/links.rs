//! Which peaks belong to which genes.

use std::collections::HashMap;

use dynavelo_core::names::Genes;
use dynavelo_core::{Csr, Region};
use rayon::prelude::*;

/// In bases from a gene's start.
const REACH: usize = 100_000;
const NEAR: usize = 10_000;
/// A further peak must correlate with the gene by this many standard errors. A repressor's does so negatively.
const LEAST_Z: f32 = 3.0;

/// Where genes start.
#[derive(Clone, Debug, PartialEq)]
pub struct GeneStarts {
    /// What errors call it.
    pub origin: String,
    /// The genes.
    pub genes: Genes,
    /// Each one's first base, or the stretch that has its transcripts' first bases.
    pub regions: Vec<Region>,
}

/// Each gene's peaks: those within 10 kb of its start, and those within 100 kb that correlate with it.
///
/// `fragments` is cells × peaks and `expression` cells × genes. A peak or gene without a place has no links.
///
/// ```
/// use dynavelo_prep::core::ndarray::Array2;
/// use dynavelo_prep::core::{Matrix, Region};
///
/// let sparse = |values: Array2<f32>| Matrix::from(values).into_sparse();
/// let expression = Array2::from_shape_fn((100, 1), |(cell, _)| (cell % 2) as f32);
/// // The first two peaks open with the gene, and the others regardless of it.
/// let fragments = Array2::from_shape_fn((100, 4), |(cell, peak)| (cell / (1 + peak / 2) % 2) as f32);
/// let peaks = ["1:50000-50500", "1:500000-500500", "1:900-1400", "1:60000-60500"].map(Region::parse);
/// let starts = [Region::parse("chr1:1000-1001")];
/// assert_eq!(dynavelo_prep::link_peaks(&sparse(fragments), &peaks, &sparse(expression), &starts), [[2, 0]]);
/// ```
pub fn link_peaks(
    fragments: &Csr,
    peaks: &[Option<Region>],
    expression: &Csr,
    starts: &[Option<Region>],
) -> Vec<Vec<usize>> {
    let cells = fragments.shape()[0];
    let depths = fragments.row_sums();
    let usual_depth = depths.iter().sum::<f32>() / cells as f32;
    let mut by_peak = fragments.transposed();
    by_peak.update(|_, cell, count| (count * usual_depth / depths[cell].max(1.0)).ln_1p());
    let by_gene = expression.transposed();
    let chromosomes = in_order(peaks);

    let links = |(gene, start): (usize, &Option<Region>)| {
        let Some(Region { chromosome, bases }) = start else { return Vec::new() };
        let Some(all) = chromosomes.get(Region::plain(chromosome)) else { return Vec::new() };
        let first = all.partition_point(|peak| peak.middle + REACH < bases.start);
        let end = all.partition_point(|peak| peak.middle <= bases.end + REACH);
        let levels = centred(by_gene.row(gene), cells);
        let is_linked = |peak: &&Placed| {
            let is_near = peak.middle + NEAR >= bases.start && peak.middle <= bases.end + NEAR;
            is_near || z_score(by_peak.row(peak.column), &levels).abs() >= LEAST_Z
        };
        all[first..end.max(first)].iter().filter(is_linked).map(|peak| peak.column).collect()
    };
    starts.par_iter().enumerate().map(links).collect()
}

struct Placed {
    middle: usize,
    column: usize,
}

/// The peaks along each chromosome.
fn in_order(peaks: &[Option<Region>]) -> HashMap<&str, Vec<Placed>> {
    let mut chromosomes = HashMap::<_, Vec<Placed>>::new();
    for (column, peak) in peaks.iter().enumerate() {
        if let Some(Region { chromosome, bases }) = peak {
            let placed = Placed { middle: bases.start.midpoint(bases.end), column };
            chromosomes.entry(Region::plain(chromosome)).or_default().push(placed);
        }
    }
    for peaks in chromosomes.values_mut() {
        peaks.sort_by_key(|peak| peak.middle);
    }
    chromosomes
}

/// With mean zero and variance one; all zero if they do not vary.
fn centred(entries: impl Iterator<Item = (usize, f32)>, cells: usize) -> Vec<f32> {
    let mut values = ndarray::Array1::<f32>::zeros(cells);
    for (cell, value) in entries {
        values[cell] = value;
    }
    values -= values.sum() / cells as f32;
    values /= (values.dot(&values) / cells as f32).sqrt().max(1e-6);
    values.to_vec()
}

/// A peak's correlation with `levels`, times the root of the number of cells.
fn z_score(entries: impl Iterator<Item = (usize, f32)>, levels: &[f32]) -> f32 {
    let mut sum = 0.0;
    let mut squares = 0.0;
    let mut products = 0.0;
    for (cell, value) in entries {
        sum += value;
        squares += value * value;
        products += value * levels[cell];
    }
    products / (squares - sum * sum / levels.len() as f32).max(1e-6).sqrt()
}
