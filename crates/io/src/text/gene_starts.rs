//! Where genes start, from a GTF file or Cell Ranger's features file.

use std::collections::HashMap;
use std::path::Path;

use csv::{ReaderBuilder, StringRecord, Trim};
use dynavelo_core::Region;
use dynavelo_core::names::Genes;
use dynavelo_prep::GeneStarts;

use super::{open, unreadable};
use crate::IoError;

/// A gene, or one of its parts.
struct Entry<'a> {
    id: &'a str,
    name: &'a str,
    start: Region,
    is_reversed: bool,
}

/// Each gene's first base, from a GTF file or the `features.tsv` of a multiome run.
///
/// ```
/// let file = tempfile::NamedTempFile::new()?;
/// std::fs::write(&file, "chr1\tx\texon\t101\t200\t.\t-\t.\tgene_id \"G1\"; gene_name \"Arx\";\n")?;
/// let starts = dynavelo_io::read_gene_starts(file.path())?;
/// assert_eq!((starts.genes.names[0].as_str(), starts.regions[0].bases.start), ("Arx", 199));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_gene_starts(path: &Path) -> Result<GeneStarts, IoError> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(b'\t').has_headers(false).flexible(true).trim(Trim::All);
    let mut reader = builder.from_reader(open(path)?);
    let mut places = HashMap::<String, usize>::new();
    let mut ids = Vec::new();
    let mut names = Vec::new();
    let mut regions = Vec::<Region>::new();
    let mut record = StringRecord::new();
    while reader.read_record(&mut record).map_err(|error| unreadable(path, error))? {
        let fields: Vec<&str> = record.iter().collect();
        let Some(Entry { id, name, start, is_reversed }) = entry(&fields) else {
            if is_gtf(&fields) {
                let line = record.position().map_or(0, |at| at.line() as usize);
                let problem = "it needs whole numbers as its start and end, and a gene_id".into();
                return Err(IoError::Line { path: path.into(), line, problem });
            }
            continue;
        };
        match places.get(id) {
            // Some files have only exons, in any order.
            Some(place) => {
                let known = &mut regions[*place];
                if known.chromosome == start.chromosome
                    && (start.bases.start > known.bases.start) == is_reversed
                {
                    *known = start;
                }
            }
            None => {
                places.insert(id.into(), regions.len());
                ids.push(id.into());
                names.push(name.into());
                regions.push(start);
            }
        }
    }
    if regions.is_empty() {
        let reason = "it gives no gene's place; use a GTF file, or the features.tsv of a multiome run, with tabs between the fields";
        return Err(unreadable(path, reason));
    }
    Ok(GeneStarts {
        origin: path.display().to_string(),
        genes: Genes { names, ids: Some(ids) },
        regions,
    })
}

fn is_gtf(fields: &[&str]) -> bool {
    fields.len() >= 9 && !fields[0].starts_with('#') && ["+", "-", "."].contains(&fields[6])
}

/// None for a comment, a peak, or a gene without a place.
fn entry<'a>(fields: &[&'a str]) -> Option<Entry<'a>> {
    match *fields {
        [id, name, "Gene Expression", chromosome, first, end, ..] => {
            let start = Region {
                chromosome: chromosome.into(),
                bases: first.parse().ok()?..end.parse().ok()?,
            };
            Some(Entry { id, name, start, is_reversed: false })
        }
        [chromosome, _, _, first, last, _, strand, _, attributes, ..] if is_gtf(fields) => {
            let is_reversed = strand == "-";
            let base: usize = if is_reversed { last } else { first }.parse().ok()?;
            let start = Region { chromosome: chromosome.into(), bases: base.checked_sub(1)?..base };
            let id = attribute(attributes, "gene_id")?;
            Some(Entry {
                id,
                name: attribute(attributes, "gene_name").unwrap_or(id),
                start,
                is_reversed,
            })
        }
        _ => None,
    }
}

fn attribute<'a>(attributes: &'a str, key: &str) -> Option<&'a str> {
    let mut pairs =
        attributes.split(';').filter_map(|pair| pair.trim().split_once(char::is_whitespace));
    pairs.find(|(own, _)| *own == key).map(|(_, value)| value.trim().trim_matches('"'))
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_kind_of_file_gives_the_same_start() {
        let forms = [
            "#!genome-build x\n1\tx\tgene\t101\t900\t.\t-\t.\tgene_id \"G1\"; gene_name \"Arx\";\r\n",
            "1\tx\texon\t101\t200\t.\t-\t.\tgene_name \"Arx\"; gene_id \"G1\"\n1\tx\texon\t800\t900\t.\t-\t.\tgene_id \"G1\"\n",
            "G1\tArx\tGene Expression\t1\t899\t900\nG2\tmt-Nd1\tGene Expression\t\t-1\t-1\n1:5-9\t1:5-9\tPeaks\t1\t5\t9\n",
        ];
        let file = tempfile::NamedTempFile::new().unwrap();
        for form in forms {
            std::fs::write(&file, form).unwrap();
            let starts = super::read_gene_starts(file.path()).unwrap();
            assert_eq!(starts.genes.names, ["Arx"]);
            assert_eq!(starts.regions[0].bases, 899..900);
        }
        let damaged = format!("{}1\tx\tgene\tn/a\t9\t.\t+\t.\tgene_id \"G2\"\n", forms[1]);
        for form in ["G1\tArx\tGene Expression\n", &damaged] {
            std::fs::write(&file, form).unwrap();
            assert!(super::read_gene_starts(file.path()).is_err());
        }
    }
}
