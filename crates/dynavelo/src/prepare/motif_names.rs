use std::collections::HashMap;

use dynavelo_core::names::Examples;
use dynavelo_core::names::MotifGenes;
use dynavelo_io::{IoError, Table};

use super::{PrepareJob, Study};
use crate::Error;

/// Each motif's genes: by the user's table, else by the `stated` names, else by the motif's name.
///
/// Also tells whether the table is an earlier `motifs.csv`, whose choice is then the only one.
pub(super) fn genes_of(
    motifs: &[String],
    stated: Option<Vec<String>>,
    study: &Study,
    job: &PrepareJob,
) -> Result<(Vec<Vec<usize>>, bool), Error> {
    let (mut listed, mut is_fixed) = (HashMap::<String, Vec<String>>::new(), false);
    if let Some(path) = &job.motifs.genes {
        let table = Table::read(path)?;
        let (names, genes) =
            (table.text(table.find(&["motif"])?), table.text(table.find(&["gene", "TF"])?));
        let outcomes = table.find(&["outcome"]).ok().map(|column| table.text(column));
        for (row, (motif, gene)) in names.into_iter().zip(genes).enumerate() {
            if outcomes.as_ref().is_none_or(|outcomes| outcomes[row] == "kept") {
                listed.entry(motif).or_default().push(gene);
            }
        }
        is_fixed = outcomes.is_some();
    }
    // A scanned motif may be listed by its id alone.
    let entry = |motif: &String| listed.get(motif).or(listed.get(motif.split(' ').next()?));
    if let Some(path) =
        job.motifs.genes.as_ref().filter(|_| motifs.iter().all(|motif| entry(motif).is_none()))
    {
        let problem = format!(
            "it lists none of the motifs; name them as in the data: {}",
            Examples::of(motifs)
        );
        return Err(IoError::Table { path: path.clone(), problem }.into());
    }
    let lookup = MotifGenes::new(&study.samples[0].genes);
    let genes = motifs.iter().enumerate().map(|(index, motif)| {
        let stated = stated.as_ref().map(|stated| &stated[index]).filter(|name| !name.is_empty());
        match entry(motif) {
            Some(genes) => lookup.of(&genes.join("/")),
            None if is_fixed => Vec::new(),
            None => lookup.of(stated.unwrap_or(motif)),
        }
    });
    Ok((genes.collect(), is_fixed))
}
