//! The files of a prepared folder.

use dynavelo_core::tables::{MotifRow, Row, SampleRow};

use super::open_files::{MOTIF, RNA};
use crate::{IoError, Outlet, SampleFiles};

/// The name of the record of a preparation.
pub const RECORD: &str = "prepare.json";

/// Those that a preparation writes.
pub fn file_names(samples: &[SampleFiles], has_motifs: bool, is_named: bool) -> Vec<String> {
    let mut names = Vec::new();
    for files in samples {
        names.push(files.output_name(RNA));
        names.extend(has_motifs.then(|| files.output_name(MOTIF)));
    }
    names.extend(has_motifs.then(|| MotifRow::SCHEMA.file.into()));
    names.extend(is_named.then(|| SampleRow::SCHEMA.file.into()));
    names.push(RECORD.into());
    names
}

/// With the number of `cells` that each sample kept.
pub fn write_sample_table(
    outlet: &mut Outlet,
    samples: &[SampleFiles],
    cells: &[usize],
    has_motifs: bool,
) -> Result<(), IoError> {
    let mut table = outlet.table(SampleRow::SCHEMA)?;
    for (files, cells) in samples.iter().zip(cells) {
        table.rows([SampleRow {
            sample: files.name.as_deref().unwrap_or_default(),
            genotype: files.genotype.as_deref().unwrap_or_default(),
            cells: *cells,
            rna: &files.output_name(RNA),
            motifs: &if has_motifs { files.output_name(MOTIF) } else { String::new() },
        }])?;
    }
    table.finish()
}
