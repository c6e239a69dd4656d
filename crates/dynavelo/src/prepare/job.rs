use std::path::{Path, PathBuf};

use dynavelo_io::{AnnData, IoError, Role, Source, Table};
use dynavelo_prep::{Thresholds, VelocityModel};
use serde::Serialize;

use super::{MOTIF_TABLE, SAMPLE_TABLE};
use crate::geometry::NEIGHBOURS;
use crate::results::DATA;
use crate::{Error, Output};

/// All that [`prepare`](crate::prepare()) needs.
#[derive(Clone, Debug, PartialEq)]
pub struct PrepareJob {
    /// One sample, or several with names.
    pub samples: Vec<SampleFiles>,
    /// The sheet that they came from, if any, so that the output does not replace it.
    pub sheet: Option<PathBuf>,
    /// How RNA is processed.
    pub settings: PrepareSettings,
    /// How motif scores are made and chosen.
    pub motifs: MotifSettings,
    /// The folder to write.
    pub output: Output,
}

/// The files of one sample.
#[derive(Clone, Debug, PartialEq)]
pub struct SampleFiles {
    /// Its name, which is also that of its output folder.
    pub name: Option<String>,
    /// Its genotype.
    pub genotype: Option<String>,
    /// Counts, or log-normalised expression.
    pub rna: Source,
    /// A file with `spliced` and `unspliced` layers, if `rna` has none.
    pub splicing: Option<Source>,
    /// Motif z-scores.
    pub motifs: Option<Source>,
    /// Fragment counts in peaks, from which to compute motif scores. Default: the peaks in `rna`.
    pub peaks: Option<Source>,
    /// A table of cell annotations.
    pub annotations: Option<PathBuf>,
}

/// How RNA is processed. The defaults are the paper's.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PrepareSettings {
    /// The layer that holds the counts or the expression, if it is not `X`.
    pub layer: Option<String>,
    /// Quality control of counts. Without it, only cells that another file lacks are dropped.
    pub quality: Option<Thresholds>,
    /// The total to scale each cell to. Default: the median.
    pub target_sum: Option<f32>,
    /// The number of highly variable genes. Default 2,000.
    pub variable_genes: usize,
    /// Genes to keep in any case.
    pub keep_genes: Vec<String>,
    /// Whether to keep every gene.
    pub all_genes: bool,
    /// A TF counts as expressed in this many cells. Default: 500, or a tenth of the cells if less.
    pub min_tf_cells: Option<usize>,
    /// scanpy's `n_neighbors`. Default 30.
    pub neighbours: usize,
    /// The model for the guide velocity.
    pub velocity_model: VelocityModel,
    /// Fixes the UMAP and chromVAR's backgrounds.
    pub seed: u64,
}

/// How motif scores are made and chosen.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MotifSettings {
    /// A peaks × motifs matrix of matches.
    pub matches: Option<Source>,
    /// A FASTA file, for the peaks' GC content and for scanning.
    pub genome: Option<PathBuf>,
    /// Motifs to scan for, in JASPAR's or MEME's format.
    pub profiles: Option<PathBuf>,
    /// A table of each peak's GC content, in place of the genome.
    pub peak_gc: Option<PathBuf>,
    /// A table with the columns `motif` and `gene`.
    pub genes: Option<PathBuf>,
    /// Cells to smooth over. Default: 15 for scores computed from peaks, none for given ones.
    pub smoothing: Option<usize>,
}

impl Default for PrepareSettings {
    fn default() -> Self {
        Self {
            layer: None,
            quality: Some(Thresholds::default()),
            target_sum: None,
            variable_genes: 2000,
            keep_genes: Vec::new(),
            all_genes: false,
            min_tf_cells: None,
            neighbours: NEIGHBOURS,
            velocity_model: VelocityModel::default(),
            seed: 0,
        }
    }
}

impl SampleFiles {
    /// RNA alone.
    pub fn new(rna: impl Into<Source>) -> Self {
        Self {
            name: None,
            genotype: None,
            rna: rna.into(),
            splicing: None,
            motifs: None,
            peaks: None,
            annotations: None,
        }
    }

    /// Reads a sheet with the columns `sample` and `rna`, and any of `genotype`, `splicing`,
    /// `motifs`, `peaks` and `annotations`. Its paths are relative to the sheet.
    pub fn from_sheet(path: &Path) -> Result<Vec<Self>, Error> {
        const COLUMNS: [&str; 7] =
            ["sample", "rna", "genotype", "splicing", "motifs", "peaks", "annotations"];
        let sheet = Table::read(path)?;
        let invalid = |problem: String| Error::from(IoError::Table { path: path.into(), problem });
        COLUMNS[..2].iter().try_for_each(|name| sheet.find(&[name]).map(drop))?;
        // A misspelt file column would silently leave that input out.
        let near_miss = |header: &&String| {
            COLUMNS.iter().any(|name| {
                header.len() > 3
                    && !header.eq_ignore_ascii_case(name)
                    && name.starts_with(&header.to_lowercase())
            })
        };
        if let Some(header) = sheet.header().iter().find(near_miss) {
            return Err(invalid(format!(
                "the column {header:?} is not one of {}",
                COLUMNS.join(", ")
            )));
        }
        let columns =
            COLUMNS.map(|name| sheet.find(&[name]).map_or(Vec::new(), |column| sheet.text(column)));
        let samples = (0..columns[0].len()).map(|row| {
            let [name, rna, genotype, splicing, motifs, peaks, annotations] =
                columns.each_ref().map(|column| {
                    column.get(row).filter(|field| !field.is_empty() && *field != "NA").cloned()
                });
            let file = |field: Option<String>| field.map(|field| path.with_file_name(field));
            let source = |field| file(field).as_ref().map(Source::from);
            let (name, rna) = name.zip(source(rna)).ok_or_else(|| {
                invalid(format!("sample number {} needs a name and an rna file", row + 1))
            })?;
            Ok(Self {
                name: Some(name),
                genotype,
                rna,
                splicing: source(splicing),
                motifs: source(motifs),
                peaks: source(peaks),
                annotations: file(annotations),
            })
        });
        samples.collect()
    }
}

impl PrepareJob {
    /// One sample of RNA alone, with default settings.
    pub fn new(rna: impl Into<Source>, folder: impl Into<PathBuf>) -> Self {
        Self {
            samples: vec![SampleFiles::new(rna)],
            sheet: None,
            settings: Default::default(),
            motifs: Default::default(),
            output: folder.into().into(),
        }
    }

    /// Takes the motifs of each MuData file, unless a modality or other motif input is named.
    pub(super) fn with_motif_modalities(&self) -> Result<Self, Error> {
        let mut job = self.clone();
        for sample in job.samples.iter_mut().filter(|sample| {
            sample.motifs.is_none() && sample.rna.modality.is_none() && !self.scores_peaks()
        }) {
            // A file that does not open here is of another format, or gets its error later.
            if let Ok(file) = AnnData::open(&sample.rna, Role::Rna) {
                sample.motifs = file.sibling(Role::Motif)?;
            }
        }
        Ok(job)
    }

    pub(super) fn scores_peaks(&self) -> bool {
        self.motifs.matches.is_some() || self.motifs.profiles.is_some()
    }

    /// Whether the job has what it takes to write this file.
    pub(super) fn writes(&self, file: &str) -> bool {
        let has_motifs = self.scores_peaks() || self.samples[0].motifs.is_some();
        let is_motif_file = file == MOTIF_TABLE || file.ends_with(DATA[1]);
        (has_motifs || !is_motif_file) && (file != SAMPLE_TABLE || self.samples[0].name.is_some())
    }

    pub(super) fn input_paths(&self) -> Vec<&Path> {
        let MotifSettings { matches, genome, profiles, peak_gc, genes, .. } = &self.motifs;
        let sources = self.samples.iter().flat_map(|sample| {
            [
                Some(&sample.rna),
                sample.splicing.as_ref(),
                sample.motifs.as_ref(),
                sample.peaks.as_ref(),
            ]
        });
        let tables = self.samples.iter().map(|sample| &sample.annotations).chain([
            &self.sheet,
            genome,
            profiles,
            peak_gc,
            genes,
        ]);
        sources
            .chain([matches.as_ref()])
            .flatten()
            .map(|source| &source.path)
            .chain(tables.flatten())
            .map(PathBuf::as_path)
            .collect()
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let (samples, settings, motifs) = (&self.samples, &self.settings, &self.motifs);
        let names: std::collections::HashSet<_> = samples
            .iter()
            .filter_map(|sample| Some(sample.name.as_ref()?.to_lowercase()))
            .collect();
        let is_plain = |name: &String| {
            !name.starts_with('.') && !name.contains(|c: char| c.is_control() || "/\\:".contains(c))
        };
        let with_scores = samples.iter().filter(|sample| sample.motifs.is_some()).count();
        let wants_peaks = samples.iter().any(|sample| sample.peaks.is_some())
            || motifs.genome.is_some()
            || motifs.peak_gc.is_some();
        let rules = [
            (!samples.is_empty(), "there must be at least one sample"),
            (
                samples.len() <= 1 || names.len() == samples.len(),
                "each sample needs a name of its own",
            ),
            (
                names.iter().all(is_plain),
                "a sample's name becomes a folder, so it cannot have a slash, colon or control character, or begin with a full stop",
            ),
            (
                with_scores == 0 || with_scores == samples.len(),
                "give motif scores for every sample or for none",
            ),
            (
                with_scores == 0 || !(self.scores_peaks() || wants_peaks),
                "give either motif scores, or peaks to compute them from",
            ),
            (
                self.scores_peaks() || !wants_peaks,
                "to score peaks, give either --matches, or --genome with --motif-profiles",
            ),
            (
                motifs.matches.is_none() || motifs.profiles.is_none(),
                "give either --matches or --motif-profiles",
            ),
            (
                motifs.profiles.is_none() || motifs.genome.is_some(),
                "scanning for --motif-profiles needs the --genome",
            ),
            (
                (2..=200).contains(&settings.neighbours),
                "the number of neighbours must be from 2 to 200",
            ),
            (
                motifs.smoothing.is_none_or(|cells| cells <= 200),
                "motif scores can be smoothed over at most 200 cells",
            ),
            (settings.variable_genes >= 2, "there must be at least 2 variable genes"),
            (
                settings.target_sum.is_none_or(|sum| sum > 0.0 && sum.is_finite()),
                "the target sum must be positive",
            ),
        ];
        rules
            .into_iter()
            .find(|(holds, _)| !holds)
            .map_or(Ok(()), |(_, rule)| Err(Error::Settings(rule)))
    }
}
