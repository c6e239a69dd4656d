use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use crate::IoError;

const STAGING: &str = ".dynavelo-staging";
const LOCK: &str = "lock";

/// A folder in which files get their final names together, and only once all are whole.
///
/// It is locked against other runs. Dropping it removes whatever was not committed.
///
/// ```
/// use dynavelo_io::OutputFolder;
///
/// let root = tempfile::tempdir()?;
/// let mut folder = OutputFolder::open(root.path(), &["note.txt"], false)?;
/// folder.stage_text("note.txt", "whole")?;
/// assert!(!root.path().join("note.txt").exists());
/// folder.commit(&[])?;
/// assert!(OutputFolder::open(root.path(), &["note.txt"], false).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct OutputFolder {
    path: PathBuf,
    staging: PathBuf,
    /// The folders made for it, deepest first.
    created: Vec<PathBuf>,
    staged: Vec<String>,
    _lock: File,
}

impl OutputFolder {
    /// Makes the folder if need be. Unless `replace`, none of `names` may exist in it.
    pub fn open(path: &Path, names: &[&str], replace: bool) -> Result<Self, IoError> {
        Self::open_with(path, STAGING, names, replace)
    }

    /// As [`open`](Self::open), for a few files in a folder that other runs may write to as well.
    /// It locks only the first of `names`.
    pub fn open_shared(path: &Path, names: &[&str], replace: bool) -> Result<Self, IoError> {
        Self::open_with(
            path,
            &format!("{STAGING}-{}", names.first().unwrap_or(&"")),
            names,
            replace,
        )
    }

    fn open_with(
        path: &Path,
        staging: &str,
        names: &[&str],
        replace: bool,
    ) -> Result<Self, IoError> {
        let missing = |folder: &&Path| !folder.as_os_str().is_empty() && !folder.exists();
        let created = path.ancestors().take_while(missing).map(PathBuf::from).collect();
        let staging = path.join(staging);
        let lock = fs::create_dir_all(&staging).and_then(|()| File::create(staging.join(LOCK)));
        let lock = lock.map_err(IoError::writing(path))?;
        // Some cluster file systems have no locks; only a lock that is held stops the run.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(IoError::Busy { path: path.into() });
        }
        let folder = Self { path: path.into(), staging, created, staged: Vec::new(), _lock: lock };
        match names
            .iter()
            .map(|name| path.join(name))
            .find(|file| file.symlink_metadata().is_ok() && (!replace || file.is_dir()))
        {
            Some(path) if replace => Err(IoError::writing(&path)("it is a folder")),
            Some(path) => Err(IoError::Exists { path }),
            None => Ok(folder),
        }
    }

    /// Fails if the disk has no room for about this many bytes.
    pub fn check_room(&self, needed: f64) -> Result<(), IoError> {
        match fs4::available_space(&self.staging).map(|free| free as f64) {
            Ok(free) if free < needed => {
                Err(IoError::NoRoom { path: self.staging.with_file_name("."), needed, free })
            }
            _ => Ok(()),
        }
    }

    /// The final place of a file.
    pub fn path_of(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    /// A folder for temporary files, which goes when this does.
    pub fn scratch(&self) -> PathBuf {
        self.staging.clone()
    }

    /// Where to write a file that [`commit`](Self::commit) will give this name, which may be in a subfolder.
    pub fn stage(&mut self, name: &str) -> PathBuf {
        self.staged.push(name.into());
        self.staged_at(self.staged.len() - 1)
    }

    /// Where the files so far are, in the order of staging.
    pub(crate) fn staged_paths(&self) -> impl Iterator<Item = PathBuf> {
        (0..self.staged.len()).map(|index| self.staged_at(index))
    }

    fn staged_at(&self, index: usize) -> PathBuf {
        self.scratch().join(format!("{index}-{}", self.staged[index].replace('/', "-")))
    }

    /// Stages a text file.
    pub fn stage_text(&mut self, name: &str, text: &str) -> Result<(), IoError> {
        let path = self.stage(name);
        fs::write(&path, text).map_err(IoError::writing(&path))
    }

    /// Moves the staged files into place in the order of staging, and removes `outdated` ones.
    ///
    /// The last file marks the set as whole, so an older one of its name goes first.
    pub fn commit(mut self, outdated: &[&str]) -> Result<(), IoError> {
        let commit = || -> std::io::Result<()> {
            for (index, name) in self.staged.iter().enumerate() {
                File::options().write(true).open(self.staged_at(index))?.sync_all()?;
                self.path_of(name).parent().map_or(Ok(()), fs::create_dir_all)?;
            }
            self.staged.last().map_or(Ok(()), |marker| self.remove(marker))?;
            for (index, name) in self.staged.iter().enumerate() {
                fs::rename(self.staged_at(index), self.path_of(name))?;
            }
            outdated.iter().try_for_each(|name| self.remove(name))
        };
        commit().map_err(IoError::writing(&self.path))?;
        self.created.clear();
        Ok(())
    }

    /// Whether `file` is one of the folder's files under any of these names.
    pub fn holds(&self, file: &Path, names: &[&str]) -> bool {
        let file = file.canonicalize().ok();
        file.is_some() && names.iter().any(|name| self.path_of(name).canonicalize().ok() == file)
    }

    /// Removes a file from the folder, if it is there.
    pub fn remove(&self, name: &str) -> std::io::Result<()> {
        match fs::remove_file(self.path.join(name)) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
            result => result,
        }
    }
}

impl Drop for OutputFolder {
    fn drop(&mut self) {
        // What cannot be removed now is hidden, and the next run clears it.
        _ = fs::remove_dir_all(&self.staging);
        self.created.iter().for_each(|folder| _ = fs::remove_dir(folder));
    }
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use super::*;

    #[test]
    fn nothing_shows_or_changes_before_the_commit() {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join("a/b");
        let staged = |text, replace| {
            let mut folder = OutputFolder::open(&path, &["x"], replace)?;
            folder.stage_text("x", text).map(|()| folder)
        };
        let content = || fs::read_to_string(path.join("x")).ok();

        let abandoned = staged("abandoned", false).unwrap();
        assert_matches!(staged("second run", false), Err(IoError::Busy { .. }));
        assert_eq!(content(), None);
        drop(abandoned);
        assert!(!root.path().join("a").exists());

        staged("first", false).unwrap().commit(&[]).unwrap();
        assert_matches!(staged("unforced", false), Err(IoError::Exists { .. }));
        drop(staged("abandoned", true).unwrap());
        assert_eq!(content().unwrap(), "first");
        staged("forced", true).unwrap().commit(&[]).unwrap();
        assert_eq!(
            (content().unwrap(), fs::read_dir(&path).unwrap().count()),
            ("forced".into(), 1)
        );
    }
}
