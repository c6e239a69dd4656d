//! Each gene's candidate regulators: the TFs whose motifs lie in its peaks.

use dynavelo_core::monitor::Monitor;
use dynavelo_core::names::Examples;
use dynavelo_core::stats::thinned;
use dynavelo_core::{Csr, Region, present};

use crate::sample::MatchedAccessibility;
use crate::{GeneStarts, PrepError, Sample, link_peaks};

/// With more cells, any trace of a correlation would make a link.
const MOST_CELLS: usize = 5000;

/// The peaks of all samples.
pub(super) struct Peaks {
    pub names: Vec<String>,
    /// The cells that have any × the peaks.
    pub fragments: Csr,
    /// The peaks × the motifs that were scored.
    pub matches: Csr,
}

impl Peaks {
    /// For each gene, the names of its candidates. `tfs` has each scored motif's TFs.
    pub fn regulators(
        self,
        starts: &GeneStarts,
        tfs: &[Vec<String>],
        samples: &[Sample],
        matched: &[MatchedAccessibility],
        monitor: &dyn Monitor,
    ) -> Result<Vec<Vec<String>>, PrepError> {
        let genes = &samples[0].genes;
        let places: Vec<_> = genes
            .join(&starts.genes)
            .into_iter()
            .map(|row| Some(starts.regions[row?].clone()))
            .collect();
        let mut cells = Vec::new();
        for (sample, own) in samples.iter().zip(matched) {
            cells.extend(own.cells.iter().map(|cell| (sample, *cell)));
        }
        let rows = thinned(&Vec::from_iter(0..cells.len()), MOST_CELLS);
        let expression =
            rows.iter().map(|row| cells[*row]).map(|(sample, cell)| sample.expression.row(cell));
        let expression = Csr::from_rows(places.len(), expression);
        let fragments =
            self.fragments.into_selection(&present(rows), &present(0..self.names.len()));
        let regions: Vec<_> = self.names.iter().map(|name| Region::parse(name)).collect();
        let links = link_peaks(&fragments, &regions, &expression, &places);

        let linked = links.iter().filter(|peaks| !peaks.is_empty()).count();
        if linked == 0 {
            let place =
                |(name, region): (&String, &Region)| format!("{name} on {}", region.chromosome);
            let problem = PrepError::NoLinks {
                placed: Examples::of(starts.genes.names.iter().zip(&starts.regions).map(place)),
                genes: Examples::of(&genes.names),
                peaks: Examples::of(&self.names),
            };
            return Err(PrepError::about(&starts.origin)(problem));
        }
        monitor.note(format!(
            "{linked} of {} genes have linked peaks, whose motifs give their candidate regulators.",
            links.len()
        ));
        let candidates = |peaks: &Vec<usize>| {
            let sites = peaks
                .iter()
                .flat_map(|peak| self.matches.row(*peak))
                .filter(|(_, value)| *value > 0.0);
            let names =
                std::collections::BTreeSet::from_iter(sites.flat_map(|(motif, _)| &tfs[motif]));
            names.into_iter().cloned().collect()
        };
        Ok(links.iter().map(candidates).collect())
    }
}
