use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::CheckpointError;

/// The version of the checkpoint format that this release writes.
pub const FORMAT_VERSION: u32 = 1;

/// One key only, because safetensors writes several in random order.
const METADATA_KEY: &str = "dynavelo";

/// Arrays by name.
pub type Tensors = BTreeMap<String, Stored>;

/// An array in host memory.
#[derive(Clone, Debug, PartialEq)]
pub struct Stored {
    /// Its dimensions.
    pub shape: Vec<usize>,
    /// Its values in row-major order.
    pub values: Vec<f32>,
}

/// A model on disk: a safetensors file of 32-bit arrays, with a description as JSON.
#[derive(Clone, Debug, PartialEq)]
pub struct Checkpoint<D> {
    /// All that the model needs besides its arrays.
    pub description: D,
    /// The arrays.
    pub tensors: Tensors,
}

#[derive(Serialize, Deserialize)]
struct Header<D> {
    format_version: u32,
    kind: String,
    checksum: String,
    #[serde(flatten)]
    description: D,
}

impl<D: Serialize + DeserializeOwned> Checkpoint<D> {
    /// Writes a model of this `kind`. An older file at `path` stays until the new one is whole.
    pub fn save(&self, kind: &str, path: &Path) -> Result<(), CheckpointError> {
        self.write(kind, path)
            .map_err(|source| CheckpointError::Write { path: path.into(), source })
    }

    fn write(&self, kind: &str, path: &Path) -> std::io::Result<()> {
        let mut file = atomic_write_file::AtomicWriteFile::open(path)?;
        file.write_all(&self.to_bytes(kind))?;
        file.commit()
    }

    /// The contents of the file that [`save`](Self::save) writes.
    ///
    /// # Panics
    /// If an array's values do not fill its shape, or the description is not a JSON object.
    pub fn to_bytes(&self, kind: &str) -> Vec<u8> {
        let header = Header {
            format_version: FORMAT_VERSION,
            kind: kind.into(),
            checksum: checksum(&self.tensors),
            description: &self.description,
        };
        let header = serde_json::to_string(&header).expect("the description is an object");
        let views = self.tensors.iter().map(|(name, Stored { shape, values })| {
            let view = TensorView::new(Dtype::F32, shape.clone(), bytemuck::cast_slice(values));
            (name, view.expect("the values fill their shape"))
        });
        safetensors::serialize(views, Some([(METADATA_KEY.into(), header)].into()))
            .expect("the views are valid")
    }

    /// Reads a model of this `kind`.
    pub fn load(kind: &str, path: &Path) -> Result<Self, CheckpointError> {
        let bytes = std::fs::read(path).map_err(CheckpointError::reading(path))?;
        Self::from_bytes(kind, &bytes, path)
    }

    /// As [`load`](Self::load), from a file's contents. `path` names them in errors.
    pub fn from_bytes(kind: &str, bytes: &[u8], path: &Path) -> Result<Self, CheckpointError> {
        let damaged = |reason: &dyn std::fmt::Display| CheckpointError::damaged(path, reason);
        let header = header(bytes, path)?;
        if header.format_version > FORMAT_VERSION {
            return Err(CheckpointError::Newer {
                path: path.into(),
                version: header.format_version,
            });
        } else if header.kind != kind {
            return Err(damaged(&format!("it holds a model of kind {}, not {kind}", header.kind)));
        }
        let mut tensors = Tensors::new();
        for (name, view) in SafeTensors::deserialize(bytes).map_err(|e| damaged(&e))?.tensors() {
            if view.dtype() != Dtype::F32 {
                return Err(damaged(&format!("{name} is not of 32-bit floats")));
            }
            let values = bytemuck::pod_collect_to_vec(view.data());
            tensors.insert(name, Stored { shape: view.shape().to_vec(), values });
        }
        if header.checksum != checksum(&tensors) {
            return Err(damaged(&"its values do not match their checksum"));
        }
        let description = D::deserialize(header.description).map_err(|e| damaged(&e))?;
        Ok(Self { description, tensors })
    }
}

/// The kind of model in a file's contents, if they are a checkpoint.
pub fn kind_of(bytes: &[u8]) -> Option<String> {
    Some(header(bytes, Path::new("")).ok()?.kind)
}

fn header(bytes: &[u8], path: &Path) -> Result<Header<serde_json::Value>, CheckpointError> {
    let damaged = |reason: &dyn std::fmt::Display| CheckpointError::damaged(path, reason);
    let (_, metadata) = SafeTensors::read_metadata(bytes).map_err(|e| damaged(&e))?;
    let json = metadata.metadata().as_ref().and_then(|keys| keys.get(METADATA_KEY));
    serde_json::from_str(json.ok_or_else(|| damaged(&"it has no description"))?)
        .map_err(|e| damaged(&e))
}

impl From<ndarray::Array2<f32>> for Stored {
    fn from(matrix: ndarray::Array2<f32>) -> Self {
        Self { shape: matrix.shape().into(), values: matrix.iter().copied().collect() }
    }
}

impl<D> Checkpoint<D> {
    /// The finite matrix of this name, whose sizes are as given where they are known. `origin` names the file in errors.
    pub fn matrix(
        &self,
        name: &str,
        sizes: [Option<usize>; 2],
        origin: &Path,
    ) -> Result<ndarray::Array2<f32>, CheckpointError> {
        let fits = |stored: &&Stored| {
            stored.shape.len() == 2
                && stored
                    .shape
                    .iter()
                    .zip(sizes)
                    .all(|(size, known)| *size > 0 && known.is_none_or(|known| known == *size))
        };
        let stored = self
            .tensors
            .get(name)
            .filter(fits)
            .filter(|stored| stored.values.iter().all(|value| value.is_finite()));
        let matrix = stored.and_then(|stored| {
            ndarray::Array2::from_shape_vec(
                [stored.shape[0], stored.shape[1]],
                stored.values.clone(),
            )
            .ok()
        });
        let reason = format!("it has no finite {name} of the right shape");
        matrix.ok_or_else(|| CheckpointError::damaged(origin, reason))
    }
}

fn checksum(tensors: &Tensors) -> String {
    let mut hash = Xxh3::new();
    tensors.values().for_each(|stored| hash.update(bytemuck::cast_slice(&stored.values)));
    format!("{:016x}", hash.digest())
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use super::*;

    #[test]
    fn a_checkpoint_reads_back_and_damage_is_noticed() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("model.safetensors");
        let checkpoint = Checkpoint {
            description: BTreeMap::from([("rate".to_string(), 0.1 + 0.2)]),
            tensors: [("w".into(), Stored { shape: vec![1, 2], values: vec![1.5, -2.0] })].into(),
        };
        let load = |kind| Checkpoint::<BTreeMap<String, f64>>::load(kind, &path);
        checkpoint.save("toy", &path).unwrap();
        assert_eq!(load("toy").unwrap(), checkpoint);
        assert!(load("other").unwrap_err().to_string().contains("kind toy"));

        let whole = std::fs::read(&path).unwrap();
        let changed = |at: usize, byte| {
            let mut bytes = whole.clone();
            bytes[at] = byte;
            std::fs::write(&path, bytes).unwrap();
            load("toy").unwrap_err()
        };
        assert!(changed(whole.len() - 2, 7).to_string().contains("checksum"));
        let version = whole.windows(4).position(|text| text == b"\":1,").unwrap() + 2;
        assert_matches!(changed(version, b'9'), CheckpointError::Newer { version: 9, .. });
        for length in 0..whole.len() {
            std::fs::write(&path, &whole[..length]).unwrap();
            assert_matches!(load("toy"), Err(CheckpointError::Damaged { .. }));
        }
    }
}
