//! Motif matrices in JASPAR's and MEME's text formats.

use std::path::Path;

use dynavelo_core::MotifProfile;

use super::{lines, unreadable};
use crate::IoError;

const LONGEST_MOTIF: usize = 100;
/// MEME's default when a motif does not state its number of sites.
const USUAL_SITES: f64 = 20.0;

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
    let profiles = blocks.map(|block| {
        let (line, heading) = &block[0];
        let words: Vec<&str> = heading.trim_start_matches('>').trim_start_matches("MOTIF").split_whitespace().take(2).collect();
        let counts = if heading.starts_with('>') { jaspar(&block[1..]) } else { meme(&block[1..]) };
        let valid = |counts: &Vec<[f64; 4]>| (1..=LONGEST_MOTIF).contains(&counts.len()) && counts.iter().flatten().all(|count| (0.0..1e12).contains(count));
        let problem = format!("this motif needs counts for A, C, G and T at 1 to {LONGEST_MOTIF} positions, as JASPAR or MEME write them");
        let counts = counts.filter(valid).ok_or(IoError::Line { path: path.into(), line: *line, problem })?;
        Ok(MotifProfile { name: words.join(" "), counts })
    });
    let profiles = profiles.collect::<Result<Vec<_>, IoError>>()?;
    if profiles.is_empty() {
        Err(unreadable(path, "it has no motif in JASPAR's or MEME's format"))
    } else {
        Ok(profiles)
    }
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
    let sites = setting("nsites=").filter(|sites| *sites > 0.0).unwrap_or(USUAL_SITES);
    let rows = lines[start + 1..].iter().map_while(|(_, line)| numbers(line));
    let rows: Vec<[f64; 4]> = rows
        .map(|row| Some(<[f64; 4]>::try_from(row).ok()?.map(|share| share * sites)))
        .collect::<Option<_>>()?;
    setting(" w=").is_none_or(|width| width == rows.len() as f64).then_some(rows)
}
