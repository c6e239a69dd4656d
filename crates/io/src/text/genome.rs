use std::collections::HashMap;
use std::path::Path;

use dynavelo_core::Region;

use super::{open, unreadable};
use crate::IoError;

/// The sequence of each region in a FASTA file, which is read one chromosome at a time.
///
/// `chr1` and `1` are the same. A region on a chromosome that the file lacks gets no sequence.
///
/// ```
/// use dynavelo_io::core::Region;
///
/// let file = tempfile::NamedTempFile::new()?;
/// std::fs::write(&file, ">chr1\nACGTACGT\n")?;
/// let region = Region { chromosome: "1".into(), bases: 2..5 };
/// assert_eq!(dynavelo_io::read_regions(file.path(), &[region])?, [b"GTA"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_regions(path: &Path, regions: &[Region]) -> Result<Vec<Vec<u8>>, IoError> {
    let mut wanted = HashMap::<&str, Vec<usize>>::new();
    regions.iter().enumerate().for_each(|(index, region)| {
        wanted.entry(Region::plain(&region.chromosome)).or_default().push(index)
    });
    let mut sequences = vec![Vec::new(); regions.len()];
    for record in noodles_fasta::io::Reader::new(open(path)?).records() {
        let record =
            record.map_err(|error| unreadable(path, format!("it is not FASTA: {error}")))?;
        // Spaces at the ends of lines would shift every position.
        let mut sequence = record.sequence().as_ref().to_vec();
        sequence.retain(|base| !base.is_ascii_whitespace());
        for index in wanted
            .remove(Region::plain(&String::from_utf8_lossy(record.name())))
            .unwrap_or_default()
        {
            let Region { chromosome, bases } = &regions[index];
            let past_the_end = || IoError::OtherGenome {
                path: path.into(),
                reason: format!("{chromosome} ends before the peak at {}", bases.start),
            };
            // Peaks that were extended to one width may overhang the end a little.
            let rest = sequence
                .get(bases.start..)
                .filter(|rest| !rest.is_empty())
                .ok_or_else(past_the_end)?;
            sequences[index] = rest[..bases.len().min(rest.len())].to_vec();
        }
    }
    let missing = wanted.values().map(Vec::len).sum::<usize>();
    match wanted.keys().min() {
        Some(example) if 2 * missing > regions.len() => Err(IoError::OtherGenome {
            path: path.into(),
            reason: format!("it lacks the chromosomes of {missing} peaks, such as {example}"),
        }),
        _ => Ok(sequences),
    }
}
