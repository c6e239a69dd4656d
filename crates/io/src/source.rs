use std::ffi::OsStr;
use std::fs::File;
use std::path::{Path, PathBuf};

use digest_io::IoWrapper;
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::hdf5::Hdf5;
use crate::{IoError, Role, zarr};

/// An input file, written `PATH` or `PATH:PART`.
///
/// The part is a modality of MuData, one of several genomes, or what the rows of a text matrix are: `cells` or `features`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Source {
    /// The file.
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    /// The part, if one is named.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub modality: Option<String>,
}

impl<T: AsRef<OsStr> + ?Sized> From<&T> for Source {
    fn from(text: &T) -> Self {
        let whole = Path::new(text);
        match whole.to_str().and_then(|text| text.rsplit_once(':')) {
            Some((path, modality)) if !whole.exists() && Path::new(path).exists() => {
                Self { path: path.into(), modality: Some(modality.into()) }
            }
            _ => Self { path: whole.into(), modality: None },
        }
    }
}

impl Source {
    /// The modality of this MuData that is named as `role` usually is.
    ///
    /// A file that does not open here is of another format, or gets its error when it is read.
    pub fn sibling(&self, role: Role) -> Option<Self> {
        let modalities = match zarr::is_store(&self.path) {
            true => {
                let entries = std::fs::read_dir(self.path.join("mod")).ok()?.flatten();
                let folders = entries.filter(|entry| entry.path().is_dir());
                folders.map(|entry| entry.file_name().to_string_lossy().into()).collect()
            }
            false => Hdf5::open(&self.path).ok()?.children("mod").ok()?,
        };
        Some(Self { path: self.path.clone(), modality: Some(role.modality_among(&modalities)?) })
    }
}

fn lossy<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&path.to_string_lossy())
}

/// A file's SHA-256, as `sha256sum` prints it.
///
/// ```
/// let file = tempfile::NamedTempFile::new()?;
/// std::fs::write(&file, "abc")?;
/// assert!(dynavelo_io::sha256(file.path())?.starts_with("ba7816bf"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn sha256(path: &Path) -> Result<String, IoError> {
    let mut hash = IoWrapper(Sha256::new());
    File::open(path)
        .and_then(|mut file| std::io::copy(&mut file, &mut hash))
        .map_err(IoError::reading(path))?;
    Ok(hex::encode(hash.0.finalize()))
}

/// The same for contents in memory.
///
/// ```
/// assert!(dynavelo_io::sha256_of(b"").starts_with("e3b0c442"));
/// ```
pub fn sha256_of(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}
