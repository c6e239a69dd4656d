use std::sync::Arc;

use ndarray::{Array2, ArrayView2, CowArray, Ix2};

use crate::checks::{check_values, empty_cells};
use crate::names::{match_cells, match_features};
use crate::{Csr, DataError, Groups, Kind, Labels, NamedMatrix};

/// Checked model input: cells with expression and, optionally, motif scores.
///
/// It holds the cells that both matrices name, in the order of the RNA matrix.
#[derive(Clone, Debug)]
pub struct Multiome {
    modalities: Vec<Modality>,
}

/// One matrix of a [`Multiome`], with the rows and columns in use.
#[derive(Clone, Debug)]
pub struct Modality {
    kind: Kind,
    matrix: Arc<NamedMatrix>,
    rows: Vec<usize>,
    columns: Vec<usize>,
}

impl Multiome {
    /// Matches the cells by name, and checks that expression is log-normalised and all is finite.
    pub fn new(rna: NamedMatrix, motif: Option<NamedMatrix>) -> Result<Self, DataError> {
        check_values(Kind::Rna, &rna)?;
        let modality = |kind, matrix: NamedMatrix, rows| Modality {
            kind,
            columns: (0..matrix.features().len()).collect(),
            matrix: Arc::new(matrix),
            rows,
        };
        let Some(motif) = motif else {
            let rows = (0..rna.cells().len()).collect();
            return Ok(Self { modalities: vec![modality(Kind::Rna, rna, rows)] });
        };
        let (rna_rows, motif_rows) = match_cells(rna.cells(), motif.cells())?.into_iter().unzip();
        check_values(Kind::Motif, &motif)?;
        Ok(Self {
            modalities: vec![
                modality(Kind::Rna, rna, rna_rows),
                modality(Kind::Motif, motif, motif_rows),
            ],
        })
    }

    /// The number of cells.
    pub fn cells(&self) -> usize {
        self.rna().rows.len()
    }

    /// The number of features in use, over all modalities.
    pub fn features(&self) -> usize {
        self.modalities.iter().map(|modality| modality.columns.len()).sum()
    }

    /// A cell's name in the RNA matrix.
    pub fn cell_name(&self, cell: usize) -> &str {
        &self.rna().matrix.cells()[self.rna().rows[cell]]
    }

    /// The cells sorted by name: an order that does not depend on the file's.
    pub fn cells_by_name(&self) -> Vec<usize> {
        let mut cells: Vec<usize> = (0..self.cells()).collect();
        cells.sort_by_key(|cell| self.cell_name(*cell));
        cells
    }

    /// Just these cells, in this order. The matrices are shared.
    pub fn select_cells(&self, cells: &[usize]) -> Self {
        let select = |own: &Modality| Modality {
            rows: cells.iter().map(|cell| own.rows[*cell]).collect(),
            ..own.clone()
        };
        Self { modalities: self.modalities.iter().map(select).collect() }
    }

    /// Without the cells that have no or almost no counts. They would lie far from all others, and bend their flow.
    pub fn without_empty_cells(&self) -> Self {
        let detected = |row: &usize| {
            let mut genes = 0;
            self.rna()
                .matrix
                .values()
                .for_each_in_row(*row, |_, value| genes += usize::from(value > 0.0));
            genes
        };
        let is_empty = empty_cells(&Vec::from_iter(self.rna().rows.iter().map(detected)));
        self.select_cells(&Vec::from_iter((0..self.cells()).filter(|cell| !is_empty[*cell])))
    }

    /// The expression.
    pub fn rna(&self) -> &Modality {
        &self.modalities[0]
    }

    /// RNA, then the motifs if there are any.
    pub fn modalities(&self) -> &[Modality] {
        &self.modalities
    }

    /// These cells' values in each modality.
    pub fn inputs(&self, cells: &[usize]) -> Vec<Array2<f32>> {
        let rows = |modality: &Modality| {
            Array2::from_shape_vec((cells.len(), modality.columns.len()), modality.gather(cells))
                .expect("a row for each cell")
        };
        self.modalities.iter().map(rows).collect()
    }

    /// Checks that something has an entry for each row of the RNA matrix.
    pub fn check_rows(&self, what: &'static str, found: usize) -> Result<(), DataError> {
        DataError::check_length(what, found, self.rna().matrix.cells().len())
    }

    /// The labels of the cells, from labels for the rows of the RNA matrix.
    pub fn groups_in_use(&self, labels: &Labels) -> Result<Groups, DataError> {
        let groups = labels.of_all_rows();
        self.check_rows("the list of labels", groups.codes().len())?;
        Ok(groups.select(&self.rna().rows))
    }

    /// The cells' entries, from a list with one for each row of the RNA matrix.
    pub fn in_use<T: Copy>(&self, what: &'static str, rows: &[T]) -> Result<Vec<T>, DataError> {
        self.check_rows(what, rows.len())?;
        Ok(self.rna().rows.iter().map(|row| rows[*row]).collect())
    }

    /// Uses only these features, in this order, for each modality in turn.
    pub fn select_features(&mut self, features: &[Vec<String>]) -> Result<(), DataError> {
        for (modality, wanted) in self.modalities.iter_mut().zip(features) {
            modality.columns = match_features(modality.kind, wanted, modality.matrix.features())?;
        }
        Ok(())
    }
}

impl Modality {
    /// What it measures.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The whole matrix, with any cells and features that are not in use.
    pub fn matrix(&self) -> &NamedMatrix {
        &self.matrix
    }

    /// The matrix row of each cell.
    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    /// The matrix column of each feature in use.
    pub fn columns(&self) -> &[usize] {
        &self.columns
    }

    /// For each row of the matrix, its cell if it is in use.
    pub fn cell_of_each_row(&self) -> Vec<Option<usize>> {
        let mut cells = vec![None; self.matrix.cells().len()];
        for (cell, row) in self.rows.iter().enumerate() {
            cells[*row] = Some(cell);
        }
        cells
    }

    /// Puts values of the features in use into the matrix's columns, with NaN in any others.
    pub fn in_matrix_columns<'v>(&self, values: ArrayView2<'v, f32>) -> CowArray<'v, f32, Ix2> {
        let width = self.matrix.features().len();
        if self.columns.iter().copied().eq(0..width) {
            return values.into();
        }
        let mut placed = Array2::from_elem((values.nrows(), width), f32::NAN);
        for (mut placed, values) in placed.rows_mut().into_iter().zip(values.rows()) {
            for (column, value) in self.columns.iter().zip(values) {
                placed[*column] = *value;
            }
        }
        placed.into()
    }

    /// The names of the features in use.
    pub fn features(&self) -> Vec<String> {
        self.columns.iter().map(|column| self.matrix.features()[*column].clone()).collect()
    }

    /// The values of these cells, as a sparse matrix.
    pub fn sparse_rows(&self, cells: &[usize]) -> Csr {
        let rows: Vec<usize> = cells.iter().map(|cell| self.rows[*cell]).collect();
        self.matrix.values().sparse_part(&rows, &self.columns)
    }

    /// The values of these cells, row by row.
    pub fn gather(&self, cells: &[usize]) -> Vec<f32> {
        let width = self.columns.len();
        let whole_width = self.matrix.features().len();
        let whole_rows = self.columns.iter().copied().eq(0..whole_width);
        let mut values = vec![0.0; cells.len() * width];
        let mut row = vec![0.0; whole_width];
        for (cell, out) in cells.iter().zip(values.chunks_exact_mut(width)) {
            if whole_rows {
                self.matrix.values().read_row(self.rows[*cell], out);
            } else {
                self.matrix.values().read_row(self.rows[*cell], &mut row);
                out.iter_mut().zip(&self.columns).for_each(|(value, column)| *value = row[*column]);
            }
        }
        values
    }
}
