use ndarray::{Array2, ArrayView1, ArrayView2, Axis};

use crate::{DataError, Modality};

/// RNA velocities from another method, for some genes. Its rows are those of the RNA matrix.
#[derive(Clone, Debug, PartialEq)]
pub struct Guide {
    width: usize,
    genes: Vec<usize>,
    values: Array2<f32>,
}

impl Guide {
    /// From a cells × genes layer in which unknown velocities are not finite.
    pub fn new(layer: ArrayView2<f32>) -> Result<Self, DataError> {
        Self::from_blocks(layer.ncols(), [Ok::<_, DataError>(layer.to_owned())])
    }

    /// From consecutive blocks of such a layer's rows. Only genes with a known value take memory.
    pub fn from_blocks<E: From<DataError>>(
        width: usize,
        blocks: impl IntoIterator<Item = Result<Array2<f32>, E>>,
    ) -> Result<Self, E> {
        let mut guide = Self { width, genes: Vec::new(), values: Array2::zeros((0, 0)) };
        let mut known = vec![false; width];
        for block in blocks {
            let block = block?;
            DataError::check_length("a row of the guide", block.ncols(), width)?;
            for row in block.rows() {
                known.iter_mut().zip(row).for_each(|(known, value)| *known |= value.is_finite());
            }
            guide.widen((0..width).filter(|gene| known[*gene]).collect());
            let finite = |value: f32| if value.is_finite() { value } else { f32::NAN };
            let shape = (block.nrows(), guide.genes.len());
            let block =
                Array2::from_shape_fn(shape, |(row, at)| finite(block[[row, guide.genes[at]]]));
            guide.values.append(Axis(0), block.view()).expect("widened to the block");
        }
        match guide.values.iter().any(|value| value.abs() > 0.0) {
            true => Ok(guide),
            false => Err(DataError::EmptyGuide.into()),
        }
    }

    fn widen(&mut self, genes: Vec<usize>) {
        if genes.len() > self.genes.len() {
            let old: Vec<_> =
                genes.iter().map(|gene| self.genes.binary_search(gene).ok()).collect();
            let value =
                |(row, at): (usize, usize)| old[at].map_or(f32::NAN, |at| self.values[[row, at]]);
            self.values = Array2::from_shape_fn((self.values.nrows(), genes.len()), value);
            self.genes = genes;
        }
    }

    /// The columns of the RNA matrix that have a velocity in some cell.
    pub fn genes(&self) -> &[usize] {
        &self.genes
    }

    /// The velocities of [`genes`](Self::genes) in a row of the RNA matrix.
    pub fn row(&self, row: usize) -> ArrayView1<'_, f32> {
        self.values.row(row)
    }

    /// Keeps the genes whose column of the RNA matrix is `wanted`.
    pub fn retain(&mut self, wanted: impl Fn(usize) -> bool) {
        let kept: Vec<usize> = (0..self.genes.len()).filter(|at| wanted(self.genes[*at])).collect();
        if kept.len() < self.genes.len() {
            let value = |(row, at): (usize, usize)| self.values[[row, kept[at]]];
            self.values = Array2::from_shape_fn((self.values.nrows(), kept.len()), value);
            self.genes = kept.iter().map(|at| self.genes[*at]).collect();
        }
    }

    /// For each gene that `rna` uses, its position in [`genes`](Self::genes) and among `rna`'s
    /// features. It is an error if the guide does not have the shape of `rna`'s matrix.
    pub fn places(&self, rna: &Modality) -> Result<Vec<(usize, usize)>, DataError> {
        let [rows, columns] = rna.matrix().values().shape();
        DataError::check_length("a column of the guide", self.values.nrows(), rows)?;
        DataError::check_length("a row of the guide", self.width, columns)?;
        let mut places = vec![None; self.width];
        rna.columns().iter().enumerate().for_each(|(place, column)| places[*column] = Some(place));
        Ok(self
            .genes
            .iter()
            .enumerate()
            .filter_map(|(at, gene)| Some((at, places[*gene]?)))
            .collect())
    }

    /// As [`Modality::gather`], with NaN where the velocity is unknown.
    ///
    /// # Panics
    /// If [`places`](Self::places) is an error.
    pub fn gather(&self, rna: &Modality, cells: &[usize]) -> Vec<f32> {
        let known = self.places(rna).expect("the guide fits");
        let width = rna.columns().len();
        let mut values = vec![f32::NAN; cells.len() * width];
        for (cell, out) in cells.iter().zip(values.chunks_exact_mut(width)) {
            let row = self.values.row(rna.rows()[*cell]);
            known.iter().for_each(|(at, place)| out[*place] = row[*at]);
        }
        values
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn a_gene_may_first_be_known_in_a_later_block() {
        let nan = f32::NAN;
        let blocks =
            [array![[nan, nan, nan]], array![[nan, nan, 1.0]], array![[2.0, nan, f32::INFINITY]]];
        let guide = Guide::from_blocks(3, blocks.map(Ok::<_, DataError>)).unwrap();
        assert_eq!(guide.genes(), [0, 2]);
        let known = guide.values.mapv(|value| if value.is_nan() { -1.0 } else { value });
        assert_eq!(known, array![[-1.0, -1.0], [-1.0, 1.0], [2.0, -1.0]]);
        assert_eq!(Guide::new(array![[nan, 0.0]].view()), Err(DataError::EmptyGuide));
    }
}
