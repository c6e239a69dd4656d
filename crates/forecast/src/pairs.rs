use dynavelo_core::stats::percentile;
use dynavelo_core::{DataError, Moments};
use ndarray::{Array2, Axis};

use crate::ForecastError;

/// The log expression of the same cells at two times, as cells × genes.
#[derive(Clone, Debug, PartialEq)]
pub struct Pairs {
    pub(crate) genes: Vec<String>,
    pub(crate) earlier: Array2<f32>,
    pub(crate) later: Array2<f32>,
    /// The time between them in each cell, in steps of a forecast.
    pub(crate) durations: Vec<f32>,
}

impl Pairs {
    /// One step apart.
    pub fn new(
        genes: Vec<String>,
        earlier: Array2<f32>,
        later: Array2<f32>,
    ) -> Result<Self, ForecastError> {
        if earlier.dim() != later.dim() {
            return Err(ForecastError::Shapes(earlier.dim().into(), later.dim().into()));
        }
        DataError::check_length("the list of genes", genes.len(), earlier.ncols())?;
        let bad = [&earlier, &later]
            .into_iter()
            .flat_map(|values| values.indexed_iter())
            .find(|(_, value)| !(0.0..f32::INFINITY).contains(*value));
        if let Some(((_, gene), _)) = bad {
            return Err(ForecastError::Values(genes[gene].clone()));
        }
        Ok(Self { genes, durations: vec![1.0; earlier.nrows()], earlier, later })
    }

    /// From metabolic labelling, with the log of `labelled` as the earlier and of the total as the later matrix.
    ///
    /// The slope of labelled on total counts is the share of a gene's RNA that decayed during each
    /// labelling time. That gives the RNA at its start. A step is the median of `times`.
    pub fn from_labelling(mut self, times: &[f32]) -> Result<Self, ForecastError> {
        DataError::check_length("the list of labelling times", times.len(), self.later.nrows())?;
        if !times.iter().all(|time| *time > 0.0 && time.is_finite()) {
            return Err(ForecastError::LabellingTime);
        }
        let mut cells: Vec<usize> = (0..times.len()).collect();
        cells.sort_by(|a, b| times[*a].total_cmp(&times[*b]));
        for cells in cells.chunk_by(|a, b| times[*a] == times[*b]) {
            let [labelled, total] = [&self.earlier, &self.later]
                .map(|values| values.select(Axis(0), cells).mapv(f32::exp_m1));
            let slopes = (&labelled * &total).sum_axis(Axis(0))
                / total.pow2().sum_axis(Axis(0)).mapv(|sum| sum.max(f32::MIN_POSITIVE));
            if let Some(gene) = slopes.iter().position(|slope| *slope >= 1.0) {
                return Err(ForecastError::Slope {
                    gene: self.genes[gene].clone(),
                    slope: slopes[gene],
                });
            }
            let earlier =
                ((total - labelled) / (1.0 - slopes)).mapv(|count| count.max(0.0).ln_1p());
            cells
                .iter()
                .zip(earlier.rows())
                .for_each(|(cell, row)| self.earlier.row_mut(*cell).assign(&row));
        }
        let step = percentile(&mut times.to_vec(), 50.0);
        Ok(Self { durations: times.iter().map(|time| time / step).collect(), ..self })
    }

    /// Keeps the genes that are zero in at most the share `most_zeros` of the cells at both times,
    /// and of those the share `most_variable` with the highest variance.
    pub fn filtered(self, most_zeros: f32, most_variable: f32) -> Result<Self, ForecastError> {
        let zeros = |values: &Array2<f32>, gene| {
            values.column(gene).iter().filter(|value| **value == 0.0).count() as f32
                / values.nrows() as f32
        };
        let mut kept: Vec<usize> = (0..self.genes.len())
            .filter(|gene| zeros(&self.earlier, *gene).max(zeros(&self.later, *gene)) <= most_zeros)
            .collect();
        let spreads = Moments::of(self.later.view()).deviations();
        let most = (most_variable * kept.len() as f32).ceil() as usize;
        dynavelo_core::stats::keep_largest(&mut kept, most, |gene| spreads[*gene]);
        kept.sort_unstable();
        let [earlier, later] = [&self.earlier, &self.later]
            .map(|values| values.select(Axis(1), &kept).as_standard_layout().into_owned());
        let genes = kept.iter().map(|gene| self.genes[*gene].clone()).collect();
        if kept.is_empty() {
            Err(ForecastError::NoGenes)
        } else {
            Ok(Self { genes, earlier, later, ..self })
        }
    }

    /// The genes' names.
    pub fn genes(&self) -> &[String] {
        &self.genes
    }

    /// The mean squared error of a forecast that nothing changes.
    pub fn no_change_error(&self) -> f32 {
        (&self.later - &self.earlier).pow2().mean().unwrap_or(0.0)
    }

    /// The earlier and the later matrix.
    pub fn matrices(&self) -> [&Array2<f32>; 2] {
        [&self.earlier, &self.later]
    }
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use ndarray::array;

    use super::*;

    #[test]
    fn labelling_at_steady_state_gives_the_same_earlier_state() {
        let total = array![[4.0_f32], [8.0], [6.0]];
        let pairs = |shares: Array2<f32>| {
            Pairs::new(vec!["a".into()], (&total * shares).ln_1p(), total.ln_1p())
                .unwrap()
                .from_labelling(&[1.0, 1.0, 2.0])
        };
        let steady = pairs(array![[0.5], [0.5], [0.75]]).unwrap();
        assert!(
            (&steady.earlier - &steady.later).iter().all(|change| change.abs() < 1e-5)
                && steady.durations == [1.0, 1.0, 2.0]
        );
        assert_matches!(pairs(array![[0.5], [0.5], [1.0]]), Err(ForecastError::Slope { .. }));
    }
}
