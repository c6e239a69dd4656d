/// The rank of each value, from zero. Equal values share their mean rank.
pub fn ranks(values: &[f32]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_unstable_by(|a, b| values[*a].total_cmp(&values[*b]));
    let (mut ranks, mut below) = (vec![0.0; values.len()], 0);
    for tied in order.chunk_by(|a, b| values[*a] == values[*b]) {
        tied.iter().for_each(|index| ranks[*index] = below as f64 + (tied.len() - 1) as f64 / 2.0);
        below += tied.len();
    }
    ranks
}

#[cfg(test)]
mod tests {
    #[test]
    fn ties_share_a_rank() {
        assert_eq!(super::ranks(&[0.5, -1.0, 0.5, 7.0]), [1.5, 0.0, 1.5, 3.0]);
    }
}
