//! Motif scores for all samples' cells: as given, or by chromVAR from peaks.

use dynavelo_core::names::{Examples, Genes};
use dynavelo_core::random::Seed;
use dynavelo_core::{Csr, Matrix, Region};
use dynavelo_io::{
    AnnData, Axis, IoError, Role, Source, Table, read_matrix, read_profiles, read_regions,
};
use dynavelo_prep::{chromvar, gc_share, lsi, scan};
use ndarray::Array2;

use super::PrepareJob;
use super::sample::{Companion, Sample};
use crate::{Error, Monitor};

/// The features that every sample's motif or peak file has, and their values in the matched cells.
pub(super) struct Pooled {
    pub names: Vec<String>,
    /// The first sample's column for each.
    pub columns: Vec<Option<usize>>,
    pub values: Csr,
}

/// Scores of the motifs that were asked for.
pub(super) struct Scores {
    pub z: Array2<f32>,
    /// Only for scores computed from peaks: the deviations, and the cells' LSI.
    pub from_peaks: Option<[Array2<f32>; 2]>,
}

/// Where the motifs occur.
pub(super) enum Sites {
    Given(Csr),
    ToScan(Vec<dynavelo_core::MotifProfile>),
}

pub(super) fn companions<'a>(samples: &'a [Sample]) -> impl Iterator<Item = &'a Companion> + Clone {
    samples.iter().filter_map(|sample| sample.accessibility.as_ref())
}

impl Pooled {
    pub fn new(samples: &[Sample], role: Role, monitor: &Monitor) -> Result<Self, Error> {
        let what = if role == Role::Peaks { "peaks" } else { "motifs" };
        let lists: Vec<_> =
            companions(samples).map(|other| keyed(other.file.names(Axis::Features))).collect();
        let joins: Vec<_> = lists.iter().map(|list| lists[0].join(list)).collect();
        let own = companions(samples).take(1).flat_map(|first| first.file.features_for(role));
        let shared: Vec<usize> =
            own.filter(|feature| joins.iter().all(|join| join[*feature].is_some())).collect();
        let sizes = || companions(samples).map(|other| other.file.features_for(role).len());
        if shared.is_empty() || 2 * shared.len() < sizes().min().unwrap_or(0) {
            let examples: Vec<_> =
                lists.iter().map(|list| Examples::of(&list.names).to_string()).collect();
            return Err(Error::FewShared {
                what,
                shared: shared.len(),
                examples: examples.join("; "),
            });
        } else if sizes().any(|size| size > shared.len()) {
            monitor.note(format!(
                "{} {what} are in every sample; the others are left out.",
                shared.len()
            ));
        }
        let mut values = Csr::empty(shared.len());
        for (other, join) in companions(samples).zip(&joins) {
            let rows: Vec<_> = other.rows.iter().copied().filter(Option::is_some).collect();
            let own = other.file.matrix(None)?.into_values().into_sparse().into_selection(
                &rows,
                &shared.iter().map(|feature| join[*feature]).collect::<Vec<_>>(),
            );
            if own.parts().2.iter().any(|value| value.is_infinite()) {
                let problem = "it has infinite values; make them NaN, which means missing".into();
                return Err(IoError::Table { path: other.file.path().into(), problem }.into());
            } else if joins.len() == 1 {
                values = own;
            } else {
                (0..rows.len()).for_each(|row| values.push_row(own.row(row)));
            }
        }
        let names = shared.iter().map(|feature| lists[0].names[*feature].clone()).collect();
        Ok(Self { names, columns: shared.into_iter().map(Some).collect(), values })
    }

    /// The names of the motifs to look for in these peaks, and where they are.
    pub fn sites(&self, job: &PrepareJob) -> Result<(Vec<String>, Sites), Error> {
        let Some(source) = &job.motifs.matches else {
            let profiles =
                read_profiles(job.motifs.profiles.as_deref().expect("checked with the job"))?;
            return Ok((
                profiles.iter().map(|profile| profile.name.clone()).collect(),
                Sites::ToScan(profiles),
            ));
        };
        let is_hdf5 = source.path.extension().is_some_and(|ending| ending == "h5ad");
        let matrix = if is_hdf5 {
            AnnData::open(source, Role::Peaks)?.matrix(None)?
        } else {
            read_matrix(&source.path)?
        };
        let (rows, columns) = (matrix.cells().to_vec(), matrix.features().to_vec());
        let (peaks, motifs, matches) = match self.find(&columns, source) {
            Ok(peaks) => (peaks, rows, matrix.values().transposed()),
            Err(_) => (self.find(&rows, source)?, columns, matrix.into_values()),
        };
        let mut matches = matches.into_sparse();
        matches.update(|_, _, value| f32::from(value > 0.0));
        Ok((
            motifs.clone(),
            Sites::Given(matches.select(&peaks, &(0..motifs.len()).map(Some).collect::<Vec<_>>())),
        ))
    }

    /// Each peak's place among `names`, which must have most of them.
    fn find(&self, names: &[String], source: &Source) -> Result<Vec<Option<usize>>, Error> {
        let found = keyed(&self.names).join(&keyed(names));
        let shared = found.iter().flatten().count();
        let examples = || {
            format!(
                "{}; {} in {}",
                Examples::of(&self.names),
                Examples::of(names),
                source.path.display()
            )
        };
        if 2 * shared > self.names.len() {
            Ok(found)
        } else {
            Err(Error::FewShared { what: "peaks", shared, examples: examples() })
        }
    }

    /// chromVAR's scores of the `wanted` motifs.
    pub fn score(
        mut self,
        sites: Sites,
        wanted: &[usize],
        first: &AnnData,
        job: &PrepareJob,
        monitor: &Monitor,
    ) -> Result<Scores, Error> {
        let counts = self.values.parts().2;
        if !counts.iter().all(|count| count.is_finite() && *count >= 0.0) {
            return Err(Error::BadCounts { path: first.path().into(), what: "peak matrix".into() });
        } else if counts.iter().any(|count| count.fract() != 0.0) {
            monitor.note(
                "The peak matrix does not hold counts, so each open peak counts as one fragment."
                    .into(),
            );
            self.values.update(|_, _, _| 1.0);
        }
        monitor.stage("Scoring motifs")?;
        let sequences = job.motifs.genome.as_deref().map(|genome| {
            let regions = self.names.iter().map(|name| {
                Region::parse(name).ok_or_else(|| Error::PeakName { name: name.clone() })
            });
            Ok::<_, Error>(read_regions(genome, &regions.collect::<Result<Vec<_>, _>>()?)?)
        });
        let sequences = sequences.transpose()?;
        let gc = self.gc(sequences.as_deref(), first, job)?;
        let unknown = gc.iter().filter(|share| !share.is_finite()).count();
        if unknown > 0 {
            monitor.note(format!("{unknown} peaks have no known GC content, and are left out."));
        }
        let matches = match sites {
            Sites::Given(matches) => matches.select_columns(wanted),
            Sites::ToScan(profiles) => scan(
                &sequences.unwrap_or_default(),
                &wanted.iter().map(|motif| profiles[*motif].clone()).collect::<Vec<_>>(),
            ),
        };
        let found =
            chromvar(&self.values, &matches, &gc, Seed(job.settings.seed).named("chromvar"));
        Ok(Scores { z: found.z, from_peaks: Some([found.deviations, lsi(&self.values)]) })
    }

    fn gc(
        &self,
        sequences: Option<&[Vec<u8>]>,
        first: &AnnData,
        job: &PrepareJob,
    ) -> Result<Vec<f32>, Error> {
        const NAMES: [&str; 5] = ["gc", "gc_content", "gc_bias", "bias", "GC.percent"];
        let column = match (&job.motifs.peak_gc, sequences) {
            (Some(path), _) => {
                let table = Table::read(path)?;
                let column = if table.header().len() == 2 { 1 } else { table.find(&NAMES)? };
                table.column(column).select(&self.find(&table.text(0), &path.into())?)
            }
            (None, Some(sequences)) => {
                return Ok(sequences.iter().map(|sequence| gc_share(sequence)).collect());
            }
            (None, None) => {
                let own = first
                    .columns(Axis::Features)
                    .into_iter()
                    .find(|column| NAMES.iter().any(|name| name.eq_ignore_ascii_case(column)));
                first
                    .column(
                        Axis::Features,
                        &own.ok_or(Error::Settings(
                            "chromVAR needs each peak's GC content; give the --genome or --peak-gc",
                        ))?,
                    )?
                    .select(&self.columns)
            }
        };
        let gc: Vec<f32> = column.to_numbers().into_iter().map(|share| share as f32).collect();
        let known = gc.iter().filter(|share| share.is_finite()).count();
        if 2 * known > gc.len() {
            Ok(gc)
        } else {
            Err(Error::Settings(
                "the GC content of most peaks is not a plain number; write it as 0.45",
            ))
        }
    }

    /// The given scores of the `wanted` motifs.
    pub fn given(self, wanted: &[usize]) -> Scores {
        Scores { z: Matrix::from(self.values.select_columns(wanted)).to_dense(), from_peaks: None }
    }
}

/// Peaks are the same whichever separators their names have.
fn keyed(names: &[String]) -> Genes {
    let key = |name: &String| {
        Region::parse(name)
            .map_or(name.clone(), |Region { chromosome, bases }| format!("{chromosome} {bases:?}"))
    };
    Genes { names: names.to_vec(), ids: Some(names.iter().map(key).collect()) }
}
