//! Motif scores for all samples' cells: as given, or by chromVAR from peaks.

use dynavelo_core::monitor::Monitor;
use dynavelo_core::names::{Examples, Genes};
use dynavelo_core::random::Seed;
use dynavelo_core::{Csr, DataError, Matrix, MotifProfile, Region, present};
use ndarray::Array2;

use super::reference::{MotifReference, Sites};
use super::regulators::Peaks;
use crate::sample::MatchedAccessibility;
use crate::{PrepError, chromvar, gc_share, lsi, scan};

/// The motifs or peaks that every sample has, and their values in all samples' cells.
pub(super) struct Pooled {
    pub names: Vec<String>,
    /// The first sample's column for each.
    pub columns: Vec<usize>,
    values: Csr,
    origin: String,
}

/// Cells × the motifs that were asked for.
pub(super) struct Scores {
    pub z: Array2<f32>,
    pub unsmoothed: Option<Array2<f32>>,
    pub from_peaks: Option<PeakScores>,
    /// If the scores came from peaks.
    pub peaks: Option<Peaks>,
}

/// What motif scores that are computed from peaks come with.
#[derive(Clone, Debug, PartialEq)]
pub struct PeakScores {
    /// chromVAR's deviations, as cells × motifs.
    pub deviations: Array2<f32>,
    /// The cells' latent semantic indexing.
    pub lsi: Array2<f32>,
}

/// The motifs to look for in the pooled peaks.
pub(super) struct Wanted {
    pub names: Vec<String>,
    search: Search,
}

enum Search {
    /// The pooled peaks × the motifs.
    Done(Csr),
    For(Vec<MotifProfile>),
}

impl Pooled {
    /// Takes the values out of `samples`. `what` they are is for messages.
    pub fn new(
        samples: &mut [MatchedAccessibility],
        what: &'static str,
        monitor: &dyn Monitor,
    ) -> Result<Self, PrepError> {
        let lists: Vec<Genes> = samples.iter().map(|sample| keyed(&sample.features)).collect();
        let joins: Vec<_> = lists.iter().map(|list| lists[0].join(list)).collect();
        let is_shared = |feature: &usize| joins.iter().all(|join| join[*feature].is_some());
        let columns: Vec<usize> = (0..joins[0].len()).filter(is_shared).collect();
        let shared = columns.len();
        let mut sizes = lists.iter().map(|list| list.names.len());
        if shared == 0 || 2 * shared < sizes.clone().min().unwrap_or(0) {
            let examples = lists.iter().map(|list| Examples::of(&list.names).to_string());
            let examples = examples.collect::<Vec<_>>().join("; ");
            return Err(PrepError::FewShared { what, shared, examples });
        }
        if sizes.any(|size| size > shared) {
            monitor.note(format!("{shared} {what} are in every sample; the others are left out."));
        }

        let mut values = Csr::empty(shared);
        for (index, (sample, join)) in samples.iter_mut().zip(&joins).enumerate() {
            let own_columns: Vec<_> = columns.iter().map(|feature| join[*feature]).collect();
            let own = std::mem::replace(&mut sample.values, Csr::empty(0))
                .into_selection(&present(0..sample.rows.len()), &own_columns);
            let (_, _, stored) = own.parts();
            if stored.iter().any(|value| value.is_infinite()) {
                return Err(PrepError::about(&sample.origin)(PrepError::InfiniteScores));
            }
            if index == 0 {
                values = own;
            } else {
                (0..sample.rows.len()).for_each(|row| values.push_row(own.row(row)));
            }
        }
        let names = columns.iter().map(|feature| lists[0].names[*feature].clone()).collect();
        Ok(Self { names, columns, values, origin: samples[0].origin.clone() })
    }

    /// The motifs of `sites`, matched to these peaks.
    pub fn wanted(&self, sites: Sites) -> Result<Wanted, PrepError> {
        let (origin, matrix) = match sites {
            Sites::Matches { origin, matrix } => (origin, matrix),
            Sites::Profiles(profiles) => {
                let names = profiles.iter().map(|profile| profile.name.clone()).collect();
                return Ok(Wanted { names, search: Search::For(profiles) });
            }
        };
        let (peaks, names, matches) = match self.find(matrix.features(), &origin) {
            Ok(peaks) => (peaks, matrix.cells().to_vec(), matrix.values().transposed()),
            Err(_) => {
                let peaks = self.find(matrix.cells(), &origin)?;
                (peaks, matrix.features().to_vec(), matrix.into_values())
            }
        };
        let mut matches = matches.into_sparse();
        matches.update(|_, _, value| f32::from(value > 0.0));
        let matches = matches.select(&peaks, &present(0..names.len()));
        Ok(Wanted { names, search: Search::Done(matches) })
    }

    /// Each peak's place among `names`, which must have most of them.
    fn find(&self, names: &[String], origin: &str) -> Result<Vec<Option<usize>>, PrepError> {
        let found = keyed(&self.names).join(&keyed(names));
        let shared = found.iter().flatten().count();
        if 2 * shared > self.names.len() {
            return Ok(found);
        }
        let examples =
            format!("{}; {} in {origin}", Examples::of(&self.names), Examples::of(names));
        Err(PrepError::FewShared { what: "peaks", shared, examples })
    }

    /// The given scores of these motifs.
    pub fn given(self, motifs: &[usize]) -> Scores {
        Scores {
            z: Matrix::from(self.values.select_columns(motifs)).to_dense(),
            unsmoothed: None,
            from_peaks: None,
            peaks: None,
        }
    }

    /// chromVAR's scores of these of the `wanted` motifs.
    pub fn score(
        mut self,
        wanted: Wanted,
        motifs: &[usize],
        reference: &mut MotifReference,
        seed: Seed,
        monitor: &dyn Monitor,
    ) -> Result<Scores, PrepError> {
        self.ensure_counts(monitor)?;
        monitor.stage("Finding motifs in peaks")?;
        let sequences =
            reference.sequences.take().map(|all| self.own_sequences(all)).transpose()?;
        let gc = self.gc(reference, sequences.as_deref())?;
        let unknown = gc.iter().filter(|share| !share.is_finite()).count();
        if unknown > 0 {
            monitor.note(format!("{unknown} peaks have no known GC content, and are left out."));
        }
        let matches = match wanted.search {
            Search::Done(matches) => matches.select_columns(motifs),
            Search::For(profiles) => {
                let profiles: Vec<_> =
                    motifs.iter().map(|motif| profiles[*motif].clone()).collect();
                scan(&sequences.ok_or(PrepError::NoSequences)?, &profiles)
            }
        };
        monitor.stage("Scoring motifs")?;
        let found = chromvar(&self.values, &matches, &gc, seed.named("chromvar"));
        monitor.stage("Comparing cells by their peaks")?;
        let from_peaks = PeakScores { deviations: found.deviations, lsi: lsi(&self.values) };
        let peaks = Peaks { names: self.names, fragments: self.values, matches };
        Ok(Scores {
            z: found.z,
            unsmoothed: None,
            from_peaks: Some(from_peaks),
            peaks: Some(peaks),
        })
    }

    fn ensure_counts(&mut self, monitor: &dyn Monitor) -> Result<(), PrepError> {
        let (_, _, counts) = self.values.parts();
        if !counts.iter().all(|count| count.is_finite() && *count >= 0.0) {
            return Err(PrepError::about(&self.origin)(PrepError::BadCounts {
                what: "peak matrix",
            }));
        }
        if counts.iter().any(|count| count.fract() != 0.0) {
            monitor.note(
                "The peak matrix does not hold counts, so each open peak counts as one fragment.",
            );
            self.values.update(|_, _, _| 1.0);
        }
        Ok(())
    }

    /// Those of the pooled peaks, from those of the first sample's.
    fn own_sequences(&self, mut all: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>, DataError> {
        let needed = self.columns.last().map_or(0, |last| last + 1);
        DataError::check_length("the list of sequences", all.len().min(needed), needed)?;
        Ok(self.columns.iter().map(|column| std::mem::take(&mut all[*column])).collect())
    }

    fn gc(
        &self,
        reference: &MotifReference,
        sequences: Option<&[Vec<u8>]>,
    ) -> Result<Vec<f32>, PrepError> {
        let Some(table) = &reference.gc else {
            let sequences = sequences.ok_or(PrepError::NoGcContent)?;
            return Ok(sequences.iter().map(|sequence| gc_share(sequence)).collect());
        };
        DataError::check_length("the list of GC shares", table.shares.len(), table.peaks.len())?;
        let rows = self.find(&table.peaks, &table.origin)?;
        let gc: Vec<f32> =
            rows.iter().map(|row| row.map_or(f32::NAN, |row| table.shares[row])).collect();
        let known = gc.iter().filter(|share| share.is_finite()).count();
        if 2 * known <= gc.len() {
            let problem = PrepError::UnreadableGcContent { known, peaks: gc.len() };
            return Err(PrepError::about(&table.origin)(problem));
        }
        Ok(gc)
    }
}

/// Peaks are the same whichever separators their names have.
fn keyed(names: &[String]) -> Genes {
    let key = |name: &String| match Region::parse(name) {
        Some(Region { chromosome, bases }) => format!("{chromosome} {bases:?}"),
        None => name.clone(),
    };
    Genes { names: names.to_vec(), ids: Some(names.iter().map(key).collect()) }
}
