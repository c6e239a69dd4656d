use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use crate::IoError;

pub(crate) fn open(path: &Path) -> Result<impl BufRead + use<>, IoError> {
    let mut file = BufReader::new(File::open(path).map_err(IoError::reading(path))?);
    let zipped = file.fill_buf().map_err(IoError::reading(path))?.starts_with(&[0x1f, 0x8b]);
    let bytes: Box<dyn Read> =
        if zipped { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
    Ok(BufReader::with_capacity(
        1 << 16,
        DecodeReaderBytesBuilder::new().strip_bom(true).utf8_passthru(true).build(bytes),
    ))
}

/// A whole text file, with its line ends as `\n`.
///
/// ```
/// let file = tempfile::NamedTempFile::new()?;
/// std::fs::write(&file, "\u{feff}one\r\ntwo")?;
/// assert_eq!(dynavelo_io::read_text(file.path())?, "one\ntwo");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_text(path: &Path) -> Result<String, IoError> {
    let text = std::io::read_to_string(open(path)?).map_err(|error| unreadable(path, error))?;
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// The lines that are not blank, trimmed, with their numbers.
pub(crate) fn lines(path: &Path) -> Result<Vec<(usize, String)>, IoError> {
    let text = read_text(path)?;
    let lines = (1..).zip(text.lines().map(str::trim));
    Ok(lines
        .filter(|(_, line)| !line.is_empty())
        .map(|(number, line)| (number, line.into()))
        .collect())
}

pub(crate) fn unreadable(path: &Path, reason: impl ToString) -> IoError {
    IoError::NotText { path: path.into(), reason: reason.to_string() }
}
