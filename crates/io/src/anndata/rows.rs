use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use ndarray::ArrayView2;
use rust_hdf5::H5Dataset;

use crate::IoError;

/// A dense array of an [`AnnDataWriter`](crate::AnnDataWriter), which is filled a few rows at a time.
pub struct RowWriter {
    pub(super) values: Values,
    /// The shape of a row.
    pub(super) slab: Vec<usize>,
    pub(super) path: PathBuf,
}

pub(super) enum Values {
    File(H5Dataset),
    /// In row-major order.
    Memory(Arc<Mutex<Vec<f32>>>),
}

impl RowWriter {
    /// Writes each row of `values` at its number in `rows`.
    pub fn write(&self, rows: &[usize], values: ArrayView2<f32>) -> Result<(), IoError> {
        let width: usize = self.slab.iter().product();
        if values.dim() != (rows.len(), width) {
            let problem = format!("{:?} values for {} rows of {width}", values.dim(), rows.len());
            return Err(IoError::writing(&self.path)(problem));
        }
        let values = values.as_standard_layout();
        let mut rest = values.as_slice().expect("in standard layout");
        for run in rows.chunk_by(|row, next| row + 1 == *next) {
            let own = rest.split_off(..run.len() * width).expect("checked above");
            self.write_run(run[0], run.len(), own)?;
        }
        Ok(())
    }

    /// Writes `values` from the row `first` on.
    pub fn write_from(&self, first: usize, values: ArrayView2<f32>) -> Result<(), IoError> {
        self.write(&Vec::from_iter(first..first + values.nrows()), values)
    }

    fn write_run(&self, first: usize, rows: usize, values: &[f32]) -> Result<(), IoError> {
        match &self.values {
            Values::File(dataset) => {
                let counts: Vec<u64> =
                    [rows].iter().chain(&self.slab).map(|size| *size as u64).collect();
                let mut starts = vec![0; counts.len()];
                starts[0] = first as u64;
                dataset.write_slice(&starts, &counts, values).map_err(IoError::writing(&self.path))
            }
            Values::Memory(all) => {
                let mut all = all.lock().expect("nothing panics while it holds the lock");
                let start = first * (values.len() / rows);
                let part = all.get_mut(start..start + values.len()).ok_or("there is no such row");
                part.map_err(IoError::writing(&self.path))?.copy_from_slice(values);
                Ok(())
            }
        }
    }
}
