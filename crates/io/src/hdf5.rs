//! Reading HDF5, with every numeric type converted and every error tied to its file.

use std::ops::Range;
use std::path::{Path, PathBuf};

use rust_hdf5::format::FormatError;
use rust_hdf5::{DatatypeMessage, H5Dataset, H5File, H5Group, Hdf5Error, ReadNumeric};

use crate::IoError;

/// gzip shrinks data by a factor of 1,032 at most, and no file of real cells comes near that.
const MOST_VALUES_PER_BYTE: u64 = 1100;
/// The most cells or features of a file.
const MOST_NAMES: usize = 50_000_000;
/// Conversions go block by block, so that no second copy of a large array is held.
const BLOCK_VALUES: usize = 1 << 23;

pub(crate) struct Hdf5 {
    pub path: PathBuf,
    file: H5File,
    bytes: u64,
}

/// A type that numeric datasets are read as.
pub(crate) trait Number: Sized {
    fn from_float(value: f64) -> Self;
}

macro_rules! numbers {
    ($($number:ty: $invalid:expr),*) => {$(
        impl Number for $number {
            fn from_float(value: f64) -> Self {
                let invalid: fn(f64) -> bool = $invalid;
                if invalid(value) { Self::MAX } else { value as Self }
            }
        }
    )*};
}
// A negative index becomes one that is out of bounds, where a cast would make it zero.
numbers!(f32: |_| false, f64: |_| false, u32: |value| value < 0.0, usize: |value| value < 0.0);

/// Whether this many bytes can hold an array of this shape.
pub(crate) fn is_plausible(shape: &[u64], bytes: u64) -> bool {
    let count = shape.iter().try_fold(1_u64, |count, size| count.checked_mul(*size.max(&1)));
    count.is_some_and(|count| count / MOST_VALUES_PER_BYTE <= bytes)
}

impl Hdf5 {
    pub fn open(path: &Path) -> Result<Self, IoError> {
        let bytes = std::fs::File::open(path)
            .and_then(|file| file.metadata())
            .map_err(IoError::reading(path))?
            .len();
        // Locks fail on some cluster file systems, and while a notebook has the file open.
        let file = H5File::options().no_locking().open(path).map_err(IoError::damaged(path))?;
        Ok(Self { path: path.into(), file, bytes })
    }

    pub fn damaged(&self, key: &str, reason: impl std::fmt::Display) -> IoError {
        IoError::damaged(&self.path)(format!("{key}: {reason}"))
    }

    /// A sound file may use a filter or a type that is not read here.
    fn failed(&self, key: &str, error: Hdf5Error) -> IoError {
        match error {
            Hdf5Error::Unsupported(feature)
            | Hdf5Error::Format(FormatError::UnsupportedFeature(feature)) => IoError::Unsupported {
                path: self.path.clone(),
                reason: format!("{key}: {feature}"),
            },
            error => self.damaged(key, error),
        }
    }

    pub fn group(&self, key: &str) -> Option<H5Group> {
        if key.is_empty() {
            Some(self.file.root_group())
        } else {
            self.file.root_group().group(key).ok()
        }
    }

    /// The names in a group; none if it is absent.
    pub fn children(&self, key: &str) -> Result<Vec<String>, IoError> {
        self.group(key)
            .map_or(Ok(Vec::new()), |group| group.link_names().map_err(|e| self.failed(key, e)))
    }

    pub fn has(&self, key: &str) -> Result<bool, IoError> {
        let (parent, name) = key.rsplit_once('/').unwrap_or(("", key));
        Ok(self.children(parent)?.iter().any(|child| child == name))
    }

    /// A text attribute of a group, as a list; empty if there is none.
    pub fn attribute(&self, key: &str, name: &str) -> Vec<String> {
        let attribute = self.group(key).and_then(|group| group.attr(name).ok());
        attribute.and_then(|attribute| attribute.read_strings_lossy().ok()).unwrap_or_default()
    }

    /// A boolean attribute of a group or a dataset; false if there is none.
    pub fn flag(&self, key: &str, name: &str) -> bool {
        let attribute = match self.group(key) {
            Some(group) => group.attr(name),
            None => self.file.dataset(key).and_then(|dataset| dataset.attr(name)),
        };
        let bytes = attribute.and_then(|attribute| attribute.read_raw());
        bytes.is_ok_and(|bytes| bytes.iter().any(|byte| *byte != 0))
    }

    /// Exact also beyond 2⁵³, as identifiers may be.
    pub fn integers(&self, key: &str) -> Result<Vec<i64>, IoError> {
        self.dataset(key)?.0.read_numeric_as().map_err(|e| self.failed(key, e))
    }

    pub fn dataset(&self, key: &str) -> Result<(H5Dataset, Vec<usize>), IoError> {
        let dataset = self.file.dataset(key).map_err(|e| self.failed(key, e))?;
        let shape = dataset.shape().map_err(|e| self.failed(key, e))?;
        if !is_plausible(&shape, self.bytes) {
            return Err(self.damaged(key, format!("its shape {shape:?} is too large for the file")));
        }
        Ok((dataset, shape.into_iter().map(|size| size as usize).collect()))
    }

    pub fn datatype(&self, key: &str) -> Result<DatatypeMessage, IoError> {
        self.dataset(key)?.0.datatype().map_err(|e| self.failed(key, e))
    }

    pub fn strings(&self, key: &str) -> Result<Vec<String>, IoError> {
        let (dataset, shape) = self.dataset(key)?;
        match shape.iter().product() {
            count if count > MOST_NAMES => Err(IoError::TooLarge {
                path: self.path.clone(),
                key: key.into(),
                count,
                most: MOST_NAMES,
            }),
            _ => dataset.read_strings_lossy().map_err(|e| self.failed(key, e)),
        }
    }

    /// All values, in row-major order.
    pub fn numbers<T: Number>(&self, key: &str) -> Result<Vec<T>, IoError> {
        let mut values = Vec::new();
        let count = self.dataset(key)?.1.iter().product();
        values
            .try_reserve_exact(count)
            .map_err(|_| self.damaged(key, "it does not fit into memory"))?;
        for rows in self.blocks(key)? {
            self.append_rows(key, rows, &mut values)?;
        }
        Ok(values)
    }

    /// Ranges of the first axis that are worth reading at once. They end where chunks end.
    pub fn blocks(&self, key: &str) -> Result<Vec<Range<usize>>, IoError> {
        let (dataset, shape) = self.dataset(key)?;
        let rows = shape.first().copied().unwrap_or(1);
        let width = shape.iter().skip(1).product::<usize>();
        let chunk =
            dataset.chunk_dims().and_then(|chunk| chunk.first().copied()).unwrap_or(1).max(1);
        let step = (BLOCK_VALUES / width.max(1)).max(1).next_multiple_of(chunk as usize);
        Ok((0..rows).step_by(step).map(|start| start..rows.min(start + step)).collect())
    }

    pub fn append_rows<T: Number>(
        &self,
        key: &str,
        rows: Range<usize>,
        out: &mut Vec<T>,
    ) -> Result<(), IoError> {
        let (dataset, shape) = self.dataset(key)?;
        let mut starts = vec![0; shape.len()];
        let mut counts: Vec<u64> = shape.iter().map(|size| *size as u64).collect();
        if !shape.is_empty() {
            (starts[0], counts[0]) = (rows.start as u64, rows.len() as u64);
        }
        let slab = Slab { dataset, starts, counts };
        match self.datatype(key)? {
            DatatypeMessage::FloatingPoint { size: ..=4, .. } => {
                slab.append::<f32, T>(out, f64::from)
            }
            DatatypeMessage::FloatingPoint { .. } => slab.append::<f64, T>(out, |value| value),
            DatatypeMessage::Enum { .. } => {
                let flags = slab.dataset.read_slice::<rust_hdf5::HBool>(&slab.starts, &slab.counts);
                flags.map(|flags| {
                    out.extend(flags.into_iter().map(|flag| T::from_float(flag.0.into())))
                })
            }
            _ => slab.append::<i64, T>(out, |value| value as f64),
        }
        .map_err(|e| self.failed(key, e))
    }
}

struct Slab {
    dataset: H5Dataset,
    starts: Vec<u64>,
    counts: Vec<u64>,
}

impl Slab {
    fn append<S: ReadNumeric, T: Number>(
        &self,
        out: &mut Vec<T>,
        widen: impl Fn(S) -> f64,
    ) -> rust_hdf5::Result<()> {
        let values = match self.starts.is_empty() {
            true => self.dataset.read_numeric_as::<S>()?,
            false => self.dataset.read_numeric_slice_as::<S>(&self.starts, &self.counts)?,
        };
        out.extend(values.into_iter().map(|value| T::from_float(widen(value))));
        Ok(())
    }
}
