//! Motif matrices in the text formats of JASPAR, MEME, HOMER and HOCOMOCO.

use std::path::Path;

use dynavelo_core::MotifProfile;

use super::lines;
use crate::IoError;

const LONGEST_MOTIF: usize = 100;
const FORMATS: &str = "JASPAR, MEME, HOMER or HOCOMOCO";

/// Reads all motifs of a file. A motif's name is its id and its name, with a space between.
///
/// ```
/// let file = tempfile::NamedTempFile::new()?;
/// std::fs::write(&file, ">MA1 Spi1\nA [9 0]\nC [0 9]\nG [1 1]\nT [0 0]\n")?;
/// let motifs = dynavelo_io::read_profiles(file.path())?;
/// assert_eq!(motifs[0].name, "MA1 Spi1");
/// assert_eq!(motifs[0].counts[0], [9.0, 0.0, 1.0, 0.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_profiles(path: &Path) -> Result<Vec<MotifProfile>, IoError> {
    let lines = lines(path)?;
    let is_heading = |line: &str| line.starts_with('>') || line.starts_with("MOTIF");
    let blocks =
        lines.chunk_by(|_, (_, next)| !is_heading(next)).filter(|block| is_heading(&block[0].1));
    let profiles: Vec<_> = blocks.map(|block| profile(path, block)).collect::<Result<_, _>>()?;
    if profiles.is_empty() {
        let problem = format!("it has no motif as {FORMATS} write them");
        return Err(IoError::Table { path: path.into(), problem });
    }
    Ok(profiles)
}

/// From its heading and the lines below.
fn profile(path: &Path, block: &[(usize, String)]) -> Result<MotifProfile, IoError> {
    let ((line, heading), rows) = block.split_first().expect("a block has its heading");
    let (title, counts) = match heading.strip_prefix('>') {
        Some(title) => (title, jaspar(rows).or_else(|| by_position(rows))),
        None => (heading.trim_prefix("MOTIF"), meme(rows)),
    };
    let is_valid = |counts: &Vec<[f64; 4]>| {
        (1..=LONGEST_MOTIF).contains(&counts.len())
            && counts.iter().flatten().all(|count| (0.0..1e12).contains(count))
    };
    let Some(counts) = counts.filter(is_valid) else {
        let problem = format!(
            "this motif needs counts or shares of A, C, G and T at 1 to {LONGEST_MOTIF} positions, as {FORMATS} write them"
        );
        return Err(IoError::Line { path: path.into(), line: *line, problem });
    };
    let name = Vec::from_iter(title.split_whitespace().take(2)).join(" ");
    Ok(MotifProfile { name, counts })
}

/// A row for each position, as HOMER and HOCOMOCO have it.
fn by_position(lines: &[(usize, String)]) -> Option<Vec<[f64; 4]>> {
    lines.iter().map(|(_, line)| numbers(line)?.try_into().ok()).collect()
}

fn numbers(text: &str) -> Option<Vec<f64>> {
    let fields = text.split(|c: char| c.is_whitespace() || matches!(c, '[' | ']' | '|'));
    fields.filter(|field| !field.is_empty()).map(|field| field.parse().ok()).collect()
}

/// A row for each base, with or without its letter.
fn jaspar(lines: &[(usize, String)]) -> Option<Vec<[f64; 4]>> {
    let rows = lines
        .iter()
        .zip("ACGT".chars())
        .map(|((_, line), base)| numbers(line.trim_start_matches(base)));
    let rows: [Vec<f64>; 4] = rows.collect::<Option<Vec<_>>>()?.try_into().ok()?;
    let even = lines.len() == 4 && rows.iter().all(|row| row.len() == rows[0].len());
    even.then(|| {
        (0..rows[0].len()).map(|position| rows.each_ref().map(|row| row[position])).collect()
    })
}

/// A row of probabilities for each position.
fn meme(lines: &[(usize, String)]) -> Option<Vec<[f64; 4]>> {
    let start = lines.iter().position(|(_, line)| line.starts_with("letter-probability"))?;
    let setting = |name: &str| {
        lines[start].1.split_once(name)?.1.split_whitespace().next()?.parse::<f64>().ok()
    };
    let sites =
        setting("nsites=").filter(|sites| *sites > 0.0).unwrap_or(MotifProfile::USUAL_SITES);
    let rows = lines[start + 1..].iter().map_while(|(_, line)| numbers(line));
    let rows: Vec<[f64; 4]> = rows
        .map(|row| Some(<[f64; 4]>::try_from(row).ok()?.map(|share| share * sites)))
        .collect::<Option<_>>()?;
    setting(" w=").is_none_or(|width| width == rows.len() as f64).then_some(rows)
}
