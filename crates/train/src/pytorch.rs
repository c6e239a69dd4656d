//! Reads the weights of a file from `torch.save`, without running anything in it.
//!
//! burn-store has such a reader, but it ignores strides and needs a C compiler.

mod pickle;

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use zip::ZipArchive;

use crate::{CheckpointError, Stored, Tensors};
use pickle::{Object, Pickle};

type Archive = ZipArchive<BufReader<File>>;
type Failure = Box<dyn std::error::Error>;

/// Whether the file begins as those from `torch.save` do.
pub fn is_pytorch(path: &Path) -> Result<bool, CheckpointError> {
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(4).read_to_end(&mut start));
    read.map_err(CheckpointError::reading(path))?;
    Ok(start == b"PK\x03\x04")
}

/// The tensors of a state dictionary that stands under `key` or is the whole file.
pub fn read_pytorch(path: &Path, key: &str) -> Result<Tensors, CheckpointError> {
    let file = File::open(path).map_err(CheckpointError::reading(path))?;
    read(file, key).map_err(|reason| CheckpointError::damaged(path, reason))
}

fn read(file: File, key: &str) -> Result<Tensors, Failure> {
    // Tensors may share storage, so their total is bounded here.
    let mut budget = file.metadata()?.len() as usize;
    let mut archive = Archive::new(BufReader::new(file))?;
    let folder = archive
        .file_names()
        .flatten()
        .find_map(|name| name.strip_suffix("/data.pkl").map(String::from))
        .ok_or("it has no data.pkl")?;
    let pickle = Pickle::parse(&entry(&mut archive, &format!("{folder}/data.pkl"))?)?;
    let mut entries = pickle.entries(pickle.root);
    if let Some((_, state)) = entries.iter().find(|(name, _)| *name == key) {
        entries = pickle.entries(*state);
    }
    let mut tensors = Tensors::new();
    for (name, object) in entries {
        let Some(view) = View::of(&pickle, object) else { continue };
        let count = view.shape.iter().try_fold(1_usize, |count, size| count.checked_mul(*size));
        let count =
            count.filter(|count| *count <= budget).ok_or("its tensors are larger than the file")?;
        budget -= count;
        let bytes = entry(&mut archive, &format!("{folder}/data/{}", view.storage))?;
        let values = (0..count).map(|index| view.value(&bytes, index)).collect::<Option<_>>();
        let values = values
            .ok_or_else(|| format!("{name} is not a whole tensor of 32- or 64-bit floats"))?;
        tensors.insert(name.into(), Stored { shape: view.shape, values });
    }
    Ok(tensors)
}

fn entry(archive: &mut Archive, name: &str) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    archive.by_name(name)?.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The arguments of `torch._utils._rebuild_tensor_v2`.
struct View<'a> {
    element: &'a str,
    storage: &'a str,
    offset: usize,
    shape: Vec<usize>,
    strides: Vec<usize>,
}

impl<'a> View<'a> {
    fn of(pickle: &'a Pickle, object: Object) -> Option<Self> {
        let [storage, offset, shape, strides, ..] =
            pickle.call(object, "torch._utils _rebuild_tensor_v2")?
        else {
            return None;
        };
        let [_, element, storage, ..] = pickle.items(*storage)? else { return None };
        let sizes = |object| {
            pickle.items(object)?.iter().map(|item| pickle.size(*item)).collect::<Option<_>>()
        };
        Some(Self {
            element: pickle.text(*element)?,
            storage: pickle.text(*storage)?,
            offset: pickle.size(*offset)?,
            shape: sizes(*shape)?,
            strides: sizes(*strides)?,
        })
    }

    /// The element at `index` in row-major order.
    fn value(&self, storage: &[u8], mut index: usize) -> Option<f32> {
        let mut at = self.offset;
        for (size, stride) in self.shape.iter().zip(&self.strides).rev() {
            at = at.checked_add((index % size).checked_mul(*stride)?)?;
            index /= size;
        }
        match self.element {
            "torch FloatStorage" => Some(f32::from_le_bytes(*storage.as_chunks().0.get(at)?)),
            "torch DoubleStorage" => {
                Some(f64::from_le_bytes(*storage.as_chunks().0.get(at)?) as f32)
            }
            _ => None,
        }
    }
}
