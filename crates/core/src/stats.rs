//! Small statistics.

use std::collections::HashSet;
use std::hash::Hash;

use ndarray::ArrayView1;

/// The mean; NaN if there are no values.
pub fn mean(values: impl IntoIterator<Item = f32>) -> f32 {
    let (sum, count) = values
        .into_iter()
        .fold((0.0, 0.0), |(sum, count), value| (sum + f64::from(value), count + 1.0));
    (sum / count) as f32
}

/// The cosine of the angle between two vectors; zero if either is zero.
pub fn cosine(left: ArrayView1<f32>, right: ArrayView1<f32>) -> f32 {
    left.dot(&right) / (left.dot(&left).sqrt() * right.dot(&right).sqrt()).max(f32::MIN_POSITIVE)
}

/// Spearman's rank correlation; zero if either side is constant.
pub fn spearman(left: &[f32], right: &[f32]) -> f32 {
    correlation(ranks(left).into_iter().zip(ranks(right))) as f32
}

/// The `percent`-th percentile, interpolated as NumPy does. It reorders `values`; NaN if empty.
pub fn percentile(values: &mut [f32], percent: f64) -> f32 {
    let position = percent / 100.0 * values.len().saturating_sub(1) as f64;
    if values.is_empty() {
        return f32::NAN;
    }
    let (_, below, rest) = values.select_nth_unstable_by(position as usize, f32::total_cmp);
    let above = rest.iter().copied().reduce(f32::min).unwrap_or(*below);
    *below + (above - *below) * position.fract() as f32
}

/// The median of values that each come with a weight. Those that are not finite do not count; NaN if none does.
///
/// ```
/// assert_eq!(dynavelo_core::stats::weighted_median([(1.0, 1.0), (2.0, 1.0), (9.0, 3.0)]), 9.0);
/// ```
pub fn weighted_median(pairs: impl IntoIterator<Item = (f32, f32)>) -> f32 {
    let counts = |(value, weight): &(f32, f32)| value.is_finite() && weight.is_finite();
    let mut pairs: Vec<(f32, f32)> = pairs.into_iter().filter(counts).collect();
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = pairs.iter().map(|(_, weight)| weight).sum::<f32>() / 2.0;
    for (value, weight) in pairs {
        left -= weight;
        if left <= 0.0 {
            return value;
        }
    }
    f32::NAN
}

/// Pearson's correlation of pairs of values; zero if either side is constant.
pub fn correlation(pairs: impl Iterator<Item = (f64, f64)> + Clone) -> f64 {
    let (count, x, y) =
        pairs.clone().fold((0.0, 0.0, 0.0), |(n, a, b), (x, y)| (n + 1.0, a + x, b + y));
    let centred = pairs.map(|pair| (pair.0 - x / count, pair.1 - y / count));
    let (xy, xx, yy) =
        centred.fold((0.0, 0.0, 0.0), |(xy, xx, yy), (x, y)| (xy + x * y, xx + x * x, yy + y * y));
    if xx * yy > 0.0 { xy / (xx * yy).sqrt() } else { 0.0 }
}

/// The rank of each value, from zero. Equal values share their mean rank.
pub fn ranks(values: &[f32]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_unstable_by(|a, b| values[*a].total_cmp(&values[*b]));
    let mut ranks = vec![0.0; values.len()];
    let mut below = 0;
    for tied in order.chunk_by(|a, b| values[*a] == values[*b]) {
        tied.iter().for_each(|index| ranks[*index] = below as f64 + (tied.len() - 1) as f64 / 2.0);
        below += tied.len();
    }
    ranks
}

/// The ranks, scaled to run from 0 to 1. Latent time is this, of each cell's mean time.
pub fn scaled_ranks(values: &[f32]) -> Vec<f32> {
    let last = values.len().saturating_sub(1).max(1) as f64;
    ranks(values).into_iter().map(|rank| (rank / last) as f32).collect()
}

/// The items without repeats, in order of first mention.
pub fn distinct<T: Clone + Eq + Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = HashSet::new();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}

/// How often a value of `first` is below one of `second`: the Mann-Whitney statistic as a share.
pub fn chance_below(first: &[f32], second: &[f32]) -> f32 {
    let count = second.len() as f64;
    let others = first.len() as f64;
    let above = ranks(&[first, second].concat())[first.len()..].iter().sum::<f64>()
        - count * (count - 1.0) / 2.0;
    (above / (count * others)) as f32
}

/// At most `most` of `items`, evenly spaced.
pub fn thinned<T: Clone>(items: &[T], most: usize) -> Vec<T> {
    items.iter().step_by(items.len().div_ceil(most.max(1)).max(1)).cloned().collect()
}

/// Cuts `items` to the `most` with the largest keys, in no particular order.
pub fn keep_largest<T>(items: &mut Vec<T>, most: usize, key: impl Fn(&T) -> f32) {
    if items.len() > most {
        items.select_nth_unstable_by(most, |a, b| key(b).total_cmp(&key(a)));
        items.truncate(most);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn ties_share_a_rank() {
        assert_eq!(super::ranks(&[0.5, -1.0, 0.5, 7.0]), [1.5, 0.0, 1.5, 3.0]);
    }
}
