//! chromVAR (Schep et al. 2017): the accessibility of a motif's peaks, against peaks of like GC
//! content and depth.

use dynavelo_core::random::Seed;
use dynavelo_core::simd::add_scaled;
use dynavelo_core::{Csr, vectorised};
use ndarray::{Array2, Axis};
use rand::RngExt;
use rand_distr::weighted::WeightedIndex;
use rayon::prelude::*;

const BACKGROUNDS: usize = 50;
const GRID: usize = 50;
const BANDWIDTH: f64 = 0.1;
const LANES: usize = 64;

/// Cells × motifs, with NaN where a cell is expected to have less than one fragment in a motif.
#[derive(Clone, Debug, PartialEq)]
pub struct Deviations {
    /// The relative excess of fragments, less that of the backgrounds.
    pub deviations: Array2<f32>,
    /// The deviation over the backgrounds' standard deviation.
    pub z: Array2<f32>,
}

/// Scores cells × peaks `counts` for the peaks × motifs `matches`, given each peak's GC share.
///
/// Peaks without fragments or without a GC share are left out.
pub fn chromvar(counts: &Csr, matches: &Csr, gc: &[f32], seed: Seed) -> Deviations {
    let [cells, peaks] = counts.shape();
    let motifs = matches.shape()[1];
    assert_eq!((matches.shape()[0], gc.len()), (peaks, peaks));
    let totals = counts.column_sums(f64::from);
    let used: Vec<usize> =
        (0..peaks).filter(|peak| totals[*peak] > 0.0 && gc[*peak].is_finite()).collect();
    let traits: Vec<[f64; 2]> =
        used.iter().map(|peak| [totals[*peak].log10(), f64::from(gc[*peak])]).collect();
    // The peak that stands in for each used one: itself, then one in each background.
    let mut sets = vec![used.clone()];
    sets.extend(
        backgrounds(&traits, seed)
            .into_iter()
            .map(|set| set.into_iter().map(|at| used[at]).collect()),
    );
    let grand_total: f64 = used.iter().map(|peak| totals[*peak]).sum();
    let shares: Vec<Vec<f64>> = (sets.par_iter())
        .map(|set| {
            let mut shares = vec![0.0; motifs];
            for (peak, stand_in) in used.iter().zip(set) {
                matches
                    .row(*peak)
                    .for_each(|(motif, _)| shares[motif] += totals[*stand_in] / grand_total);
            }
            shares
        })
        .collect();

    let mut deviations = Array2::zeros((cells, motifs));
    let mut z = Array2::zeros((cells, motifs));
    let blocks =
        deviations.axis_chunks_iter_mut(Axis(0), LANES).zip(z.axis_chunks_iter_mut(Axis(0), LANES));
    blocks.collect::<Vec<_>>().into_par_iter().enumerate().for_each(
        |(block, (mut deviations, mut z))| {
            let mut dense = vec![[0.0; LANES]; peaks];
            let mut depths = [0.0; LANES];
            for (lane, cell) in (block * LANES..cells).take(LANES).enumerate() {
                counts.row(cell).for_each(|(peak, count)| dense[peak][lane] = count);
            }
            used.iter().for_each(|peak| add_scaled(&mut depths, 1.0, &dense[*peak]));
            let observed: Vec<_> =
                sets.iter().map(|set| fragments(&dense, matches, &used, set)).collect();
            for ((lane, motif), deviation) in deviations.indexed_iter_mut() {
                let expected = |set: usize| f64::from(depths[lane]) * shares[set][motif];
                let excess =
                    |set: usize| f64::from(observed[set][motif][lane]) / expected(set) - 1.0;
                let mean = (1..=BACKGROUNDS).map(excess).sum::<f64>() / BACKGROUNDS as f64;
                let variance =
                    (1..=BACKGROUNDS).map(|set| (excess(set) - mean).powi(2)).sum::<f64>()
                        / (BACKGROUNDS - 1) as f64;
                *deviation = if expected(0) >= 1.0 { (excess(0) - mean) as f32 } else { f32::NAN };
                z[[lane, motif]] =
                    if variance > 0.0 { *deviation / variance.sqrt() as f32 } else { f32::NAN };
            }
        },
    );
    Deviations { deviations, z }
}

/// Each motif's fragments in a block of cells.
fn fragments(
    dense: &[[f32; LANES]],
    matches: &Csr,
    peaks: &[usize],
    stand_ins: &[usize],
) -> Vec<[f32; LANES]> {
    let mut sums = vec![[0.0; LANES]; matches.shape()[1]];
    vectorised!({
        for (peak, stand_in) in peaks.iter().zip(stand_ins) {
            let counts = dense[*stand_in];
            for (motif, _) in matches.row(*peak) {
                add_scaled(&mut sums[motif], 1.0, &counts);
            }
        }
    });
    sums
}

/// For each background, a random peak near each peak in the whitened traits.
fn backgrounds(traits: &[[f64; 2]], seed: Seed) -> Vec<Vec<usize>> {
    let covariance = |a: usize, b: usize| {
        let mean =
            |axis: usize| traits.iter().map(|point| point[axis]).sum::<f64>() / traits.len() as f64;
        let mean_a = mean(a);
        let mean_b = mean(b);
        traits.iter().map(|point| (point[a] - mean_a) * (point[b] - mean_b)).sum::<f64>()
            / (traits.len() as f64 - 1.0)
    };
    let first = covariance(0, 0).sqrt().max(1e-9);
    let mixed = covariance(0, 1) / first;
    let second = (covariance(1, 1) - mixed * mixed).sqrt().max(1e-9);
    let whitened: Vec<[f64; 2]> =
        traits.iter().map(|[a, b]| [a / first, (b - mixed * a / first) / second]).collect();
    let axes = [0, 1].map(|axis| {
        let (low, high) = whitened.iter().fold((f64::MAX, f64::MIN), |(low, high), point| {
            (low.min(point[axis]), high.max(point[axis]))
        });
        (low, (high - low) / (GRID - 1) as f64)
    });
    let mut nodes = std::collections::BTreeMap::<[usize; 2], Vec<usize>>::new();
    for (peak, point) in whitened.iter().enumerate() {
        nodes
            .entry(
                [0, 1].map(|axis| ((point[axis] - axes[axis].0) / axes[axis].1).round() as usize),
            )
            .or_default()
            .push(peak);
    }
    let members: Vec<_> = nodes.values().collect();
    let mut random = seed.generator();
    let mut sets = vec![vec![0; traits.len()]; BACKGROUNDS];
    for (node, peaks) in &nodes {
        let square = |other: &[usize; 2]| {
            (0..2)
                .map(|axis| (node[axis].abs_diff(other[axis]) as f64 * axes[axis].1).powi(2))
                .sum::<f64>()
        };
        let weights =
            nodes.keys().map(|other| (-square(other) / (2.0 * BANDWIDTH * BANDWIDTH)).exp());
        let near = WeightedIndex::new(weights).expect("the node itself has weight one");
        for (peak, set) in
            peaks.iter().flat_map(|peak| (0..BACKGROUNDS).map(move |set| (*peak, set)))
        {
            let candidates = members[random.sample(&near)];
            sets[set][peak] = candidates[random.random_range(0..candidates.len())];
        }
    }
    sets
}
