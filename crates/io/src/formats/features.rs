//! The features of a count matrix, of which a job takes one type and one genome.

use std::collections::BTreeSet;

use dynavelo_core::names::Examples;
use dynavelo_core::{Csr, NamedMatrix};

use super::matrix_folder::Counts;
use crate::{Axis, Column, Contents, IoError, Role, Source};

/// The columns of Cell Ranger's `features.tsv`. Before version 3 there are no types.
#[derive(Default)]
pub struct Features {
    pub ids: Vec<String>,
    pub names: Vec<String>,
    pub types: Vec<String>,
    /// Where each starts, as `chr1:100-101`. Only multiome runs have these.
    pub intervals: Vec<String>,
}

impl Features {
    /// Keeps the genes or the peaks, of the genome that `source` names.
    pub fn contents(
        mut self,
        source: &Source,
        role: Role,
        counts: Counts,
    ) -> Result<Contents, IoError> {
        let path = &source.path;
        let wanted = role.feature_type();
        let mut kept = Vec::from_iter(0..self.ids.len().min(self.names.len()));
        // Other tools put words of their own in that column.
        let known = [Role::Rna, Role::Peaks].map(Role::feature_type);
        if role != Role::Motif && !self.types.iter().any(|kind| known.contains(&kind.as_str())) {
            self.types.clear();
        }
        kept.retain(|feature| self.types.get(*feature).is_none_or(|kind| kind == wanted));
        if kept.is_empty() {
            let present = Examples::up_to(10, BTreeSet::from_iter(&self.types));
            let what = format!("features of the type {wanted}");
            return Err(IoError::Lacks { path: path.clone(), what, present });
        }
        self.keep_one_genome(&mut kept, source)?;

        let pick = |all: &[String]| kept.iter().map(|feature| all[*feature].clone()).collect();
        let columns = |matrix: Csr| {
            if kept.len() == matrix.shape()[1] { matrix } else { matrix.select_columns(&kept) }
                .into()
        };
        let mut annotations =
            vec![(Axis::Features, "gene_ids".into(), Column::Text(pick(&self.ids)))];
        if self.intervals.len() == self.ids.len() {
            annotations.push((
                Axis::Features,
                "interval".into(),
                Column::Text(pick(&self.intervals)),
            ));
        }
        let matrix = NamedMatrix::new(counts.cells, pick(&self.names), columns(counts.total));
        Ok(Contents {
            matrix: matrix.map_err(IoError::in_file(path))?,
            layers: counts.layers.into_iter().map(|(name, layer)| (name, columns(layer))).collect(),
            columns: annotations,
        })
    }

    /// With several genomes, Cell Ranger puts each one's name before its ids and symbols, as in `mm10___Xkr4`.
    fn keep_one_genome(&mut self, kept: &mut Vec<usize>, source: &Source) -> Result<(), IoError> {
        let prefix_of = |feature: &usize| {
            let id = &self.ids[*feature];
            id.find("_ENS").map(|end| id[..=end].to_string())
        };
        let prefixes = Vec::from_iter(BTreeSet::from_iter(kept.iter().filter_map(prefix_of)));
        let genomes =
            Vec::from_iter(prefixes.iter().map(|prefix| prefix.trim_end_matches('_').into()));
        let Some(chosen) = choose_genome(&genomes, source)? else { return Ok(()) };
        let prefix = &prefixes[chosen];
        if prefixes.len() > 1 {
            kept.retain(|feature| self.ids[*feature].starts_with(prefix));
        }
        for name in self.ids.iter_mut().chain(&mut self.names) {
            *name = name.trim_prefix(prefix).into();
        }
        Ok(())
    }
}

/// The one that `source` names, or else the only one.
pub fn choose_genome(genomes: &[String], source: &Source) -> Result<Option<usize>, IoError> {
    let named = genomes.iter().position(|genome| Some(genome) == source.modality.as_ref());
    match genomes.len() {
        0 => Ok(None),
        1 if source.modality.is_none() || genomes[0] == "matrix" => Ok(Some(0)),
        _ if named.is_some() => Ok(named),
        _ => Err(IoError::WhichGenome {
            path: source.path.clone(),
            present: Examples::up_to(10, genomes),
        }),
    }
}
