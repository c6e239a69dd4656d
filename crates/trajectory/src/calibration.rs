//! Fate probabilities that add up to the tissue.
//!
//! A smooth field sends too many walks to its largest branch. The numbers of cells in the terminal
//! types tell how often each is really reached, so each fate gets a weight that makes the
//! progenitors' fates match them.

use ndarray::{Array1, Array2, Axis};

const ROUNDS: usize = 200;

/// Each fate's weight, at most one. `progenitors` has those cells' chances, and `sizes` each fate's cells.
pub(crate) fn fate_weights(progenitors: &Array2<f32>, sizes: &[usize]) -> Array1<f32> {
    let mut weights = Array1::ones(sizes.len());
    for _ in 0..ROUNDS {
        let mut totals = Array1::<f32>::zeros(sizes.len());
        for chances in weighted(progenitors, &weights).rows() {
            if !chances.sum().is_nan() {
                totals += &chances;
            }
        }
        // A fate that no progenitor reaches keeps its weight.
        let is_reached = |fate: &usize| totals[*fate] > 0.0;
        let reached: Vec<usize> = (0..sizes.len()).filter(is_reached).collect();
        let cells: usize = reached.iter().map(|fate| sizes[*fate]).sum();
        for fate in reached {
            weights[fate] *= (sizes[fate] as f32 / cells as f32) / (totals[fate] / totals.sum());
        }
        let largest = weights.fold(0.0, |most: f32, weight| most.max(*weight));
        weights.mapv_inplace(|weight| (weight / largest).max(1e-6));
    }
    weights
}

/// The chances times the weights, scaled to sum to one. They are NaN for a cell that reaches no fate.
pub(crate) fn weighted(chances: &Array2<f32>, weights: &Array1<f32>) -> Array2<f32> {
    let products = chances * weights;
    &products / &products.sum_axis(Axis(1)).insert_axis(Axis(1))
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn progenitors_get_the_observed_mix_and_keep_their_leanings() {
        let chances = array![[0.99, 0.01], [0.999, 0.001], [0.0, 0.0]];
        let found = weighted(&chances, &fate_weights(&chances, &[300, 100]));
        assert!((found[[0, 1]].midpoint(found[[1, 1]]) - 0.25).abs() < 1e-4);
        assert!(found[[0, 1]] > found[[1, 1]] && found[[2, 0]].is_nan());
    }
}
