//! The files in a folder.

use std::path::{Path, PathBuf};

use crate::IoError;

/// Those in `folder` and up to `depth` folders below it, in order of their paths, without hidden ones.
///
/// ```
/// let folder = tempfile::tempdir()?;
/// std::fs::create_dir(folder.path().join("paths"))?;
/// std::fs::write(folder.path().join("paths/fates.csv"), "")?;
/// assert_eq!(dynavelo_io::files_below(folder.path(), 0)?.len(), 0);
/// assert_eq!(dynavelo_io::files_below(folder.path(), 1)?.len(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn files_below(folder: &Path, depth: usize) -> Result<Vec<PathBuf>, IoError> {
    let entries = std::fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut entries: Vec<PathBuf> = entries.map_err(IoError::reading(folder))?;
    entries.retain(|path| {
        !path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    });
    entries.sort();
    let mut files = Vec::new();
    for path in entries {
        if !path.is_dir() {
            files.push(path);
        } else if depth > 0 {
            files.extend(files_below(&path, depth - 1)?);
        }
    }
    Ok(files)
}
