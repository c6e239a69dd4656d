//! One sample's cells: read, filtered, and matched across its files.

use std::path::Path;

use dynavelo_core::names::{Genes, rows_of_cells};
use dynavelo_core::{Csr, DataError, Groups, check_expression};
use dynavelo_io::{AnnData, Axis, Column, IoError, Role, Source, Table};

use super::{PrepareJob, SampleFiles};
use crate::{Error, Monitor};

const FEWEST_CELLS: usize = 3;

pub(super) struct Sample<'a> {
    /// Its name and a colon, to begin a note with; empty if it has no name.
    pub prefix: String,
    pub file: &'a AnnData,
    /// The layer that the expression came from.
    pub layer: Option<String>,
    /// The file's row for each cell.
    pub rows: Vec<usize>,
    pub genes: Genes,
    /// The genes' names in the output, which may be ids.
    pub labels: Vec<String>,
    /// The file's column for each gene; none for a gene from `.raw`.
    pub columns: Vec<Option<usize>>,
    /// Counts until the study normalises them.
    pub expression: Csr,
    /// Each cell's total, if the file has counts.
    pub totals: Option<Vec<f32>>,
    /// Whether the file's X and gene names are to stay, whichever layer has the expression.
    pub stays_as_it_is: bool,
    pub splicing: Option<Companion>,
    /// Motif scores or peaks.
    pub accessibility: Option<Companion>,
    pub annotations: Vec<(String, Column)>,
}

/// Another file of the same cells.
pub(super) struct Companion {
    pub file: AnnData,
    /// Its row for each of the sample's cells.
    pub rows: Vec<Option<usize>>,
}

impl<'a> Sample<'a> {
    pub fn load(
        files: &SampleFiles,
        file: &'a AnnData,
        job: &PrepareJob,
        scratch: &Path,
        monitor: &Monitor,
    ) -> Result<Self, Error> {
        let prefix = files.name.as_ref().map_or(String::new(), |name| format!("{name}: "));
        monitor.stage("Reading")?;
        let (matrix, cells) =
            (file.matrix(job.settings.layer.as_deref())?, file.names(Axis::Cells));
        let is_counts = match check_expression(&matrix) {
            Ok(()) => false,
            Err(DataError::RawCounts | DataError::NotLogScale(_)) => true,
            Err(error) => return Err(Error::from(IoError::in_file(file.path())(error)).advised(
                "Name a layer of counts or log-normalised values with --layer; `raw` means .raw",
            )),
        };
        let (mut rows, columns): (Vec<usize>, _) =
            ((0..cells.len()).collect(), file.features_for(Role::Rna));
        let (genes, labels) = (
            file.genes().select(&columns),
            columns.iter().map(|column| file.names(Axis::Features)[*column].clone()).collect(),
        );
        let columns = some(&columns);
        let mut expression =
            matrix.into_values().into_sparse().into_selection(&some(&rows), &columns);
        let totals = expression.row_sums();
        let is_scaled = totals.iter().all(|total| (total / totals[0] - 1.0).abs() < 1e-3);
        if !is_counts {
            monitor.note(format!(
                "{prefix}Expression is log-normalised already, so all {} cells stay as they are.",
                cells.len()
            ));
        } else if is_scaled {
            monitor.note(format!(
                "{prefix}All cells have the same total, so there is no quality control."
            ));
        } else if let Some(thresholds) = job.settings.quality {
            let quality = thresholds
                .apply(&expression, &genes.names)
                .map_err(|source| Error::Prep { path: file.path().into(), source });
            let quality = quality.map_err(|error| error.advised("The options are --min-genes, --min-counts, --max-counts, --max-mito and --no-qc"))?;
            monitor.note(format!(
                "{prefix}{} of {} cells pass quality control: {}.",
                quality.kept.len(),
                cells.len(),
                quality.reasons
            ));
            rows = quality.kept;
        }

        let companion = |source: Option<&Source>, role| {
            source.map(|source| Companion::open(source, role, cells, scratch)).transpose()
        };
        let mut splicing = companion(files.splicing.as_ref(), Role::Rna)?;
        let whole_file = Source { modality: None, ..files.rna.clone() };
        let mut accessibility = match job.scores_peaks() {
            true => companion(files.peaks.as_ref().or(Some(&whole_file)), Role::Peaks)?,
            false => companion(files.motifs.as_ref(), Role::Motif)?,
        };
        for other in splicing.iter().chain(&accessibility) {
            let matched: Vec<usize> =
                rows.iter().copied().filter(|row| other.rows[*row].is_some()).collect();
            let others = match (matched.len() < rows.len(), is_counts) {
                (false, _) => "",
                (true, true) => "; the others are left out",
                (true, false) => "; the others stay",
            };
            monitor.note(format!(
                "{prefix}{} of {} cells are in {}{others}.",
                matched.len(),
                rows.len(),
                other.file.path().display()
            ));
            rows = if is_counts { matched } else { rows };
        }
        if rows.len() < FEWEST_CELLS {
            return Err(Error::Settings("too few cells are left; a sample needs at least 3"));
        }
        for other in splicing.iter_mut().chain(&mut accessibility) {
            other.rows = rows.iter().map(|row| other.rows[*row]).collect();
        }

        let picked = some(&rows);
        expression =
            expression.into_selection(&picked, &(0..columns.len()).map(Some).collect::<Vec<_>>());
        // MuData repeats each modality's own columns as `rna:name`.
        let shared = file
            .shared_columns()?
            .into_iter()
            .filter(|(name, _)| !name.contains(':') && !file.has(&format!("obs/{name}")));
        let mut annotations: Vec<_> =
            shared.map(|(name, column)| (name, column.select(&picked))).collect();
        if let Some(path) = &files.annotations {
            let (matched, columns) = Table::read(path)?.annotations(cells)?;
            let kind = |column: &Column| {
                if matches!(column, Column::Numbers(_) | Column::Integers(_)) {
                    "numbers"
                } else {
                    "labels"
                }
            };
            let kinds: Vec<_> =
                columns.iter().map(|(name, column)| format!("{name} ({})", kind(column))).collect();
            monitor.note(format!(
                "{prefix}{matched} of {} cells are in {}, which adds {}.",
                cells.len(),
                path.display(),
                kinds.join(", ")
            ));
            annotations
                .extend(columns.into_iter().map(|(name, column)| (name, column.select(&picked))));
        }
        for (name, value) in [("sample", &files.name), ("genotype", &files.genotype)] {
            annotations.extend(
                value.as_ref().map(|value| {
                    (name.into(), Column::from(&Groups::new(&vec![value; rows.len()])))
                }),
            );
        }
        let (totals, layer) =
            (is_counts.then(|| expression.row_sums()), job.settings.layer.clone());
        let mut sample = Self {
            prefix,
            file,
            layer,
            rows,
            genes,
            labels,
            columns,
            expression,
            totals,
            stays_as_it_is: false,
            splicing,
            accessibility,
            annotations,
        };
        sample.restore(&job.settings.keep_genes, monitor)?;
        Ok(sample)
    }

    pub fn cells(&self) -> Vec<String> {
        self.rows.iter().map(|row| self.file.names(Axis::Cells)[*row].clone()).collect()
    }

    /// The labels, made unique.
    pub fn gene_names(&self) -> Vec<String> {
        Genes { names: self.labels.clone(), ids: None }.unique_names()
    }

    /// Keeps these genes, in this order.
    pub fn keep_genes(&mut self, genes: &[usize]) {
        if !genes.iter().copied().eq(0..self.columns.len()) {
            self.genes = self.genes.select(genes);
            self.labels = genes.iter().map(|gene| self.labels[*gene].clone()).collect();
            self.columns = genes.iter().map(|gene| self.columns[*gene]).collect();
            self.expression = self.expression.select_columns(genes);
        }
    }

    /// Brings wanted genes back from `.raw`, on the scale of the others.
    fn restore(&mut self, wanted: &[String], monitor: &Monitor) -> Result<(), Error> {
        let lost: Vec<_> = wanted
            .iter()
            .filter(|name| matches!(self.genes.find(name), Err(DataError::UnknownGene { .. })))
            .collect();
        let Some(raw) = (if lost.is_empty() { None } else { self.file.raw()? }) else {
            return Ok(());
        };
        let (raw_is_log, all) =
            (check_expression(&raw).is_ok(), Genes { names: raw.features().to_vec(), ids: None });
        let found = lost
            .iter()
            .map(|name| all.find(name))
            .collect::<Result<std::collections::BTreeSet<_>, _>>();
        let found: Vec<usize> =
            found.map_err(IoError::in_file(self.file.path()))?.into_iter().collect();
        let (own, raw, is_log) =
            (self.columns.len(), raw.into_values().into_sparse(), self.totals.is_none());
        let raw = raw.select(
            &some(&self.rows),
            &[Genes { names: self.labels.clone(), ids: None }.join(&all), some(&found)].concat(),
        );
        let linear = |value: f32, is_log| if is_log { value.exp_m1() } else { value };
        let rows = (0..self.rows.len()).map(|cell| {
            let in_file: f32 =
                self.expression.row(cell).map(|(_, value)| linear(value, is_log)).sum();
            let in_raw: f32 =
                raw.row_within(cell, 0..own).map(|(_, value)| linear(value, raw_is_log)).sum();
            let factor = if in_raw > 0.0 { in_file / in_raw } else { 1.0 };
            let restored = raw
                .row_within(cell, own..usize::MAX)
                .map(move |(gene, value)| (gene, factor * linear(value, raw_is_log)));
            self.expression.row(cell).chain(
                restored
                    .map(move |(gene, value)| (gene, if is_log { value.ln_1p() } else { value })),
            )
        });
        self.expression = Csr::from_rows(own + found.len(), rows);
        for name in found.iter().map(|gene| &all.names[*gene]) {
            self.genes.names.push(name.clone());
            self.genes.ids.iter_mut().for_each(|ids| ids.push(name.clone()));
            self.labels.push(name.clone());
            self.columns.push(None);
            monitor.note(format!("{}{name} is restored from .raw.", self.prefix));
        }
        Ok(())
    }
}

impl Companion {
    fn open(source: &Source, role: Role, cells: &[String], scratch: &Path) -> Result<Self, Error> {
        let file = crate::inputs::open_beside(source, role, cells, scratch)?;
        let rows =
            rows_of_cells(cells, file.names(Axis::Cells)).map_err(IoError::in_file(file.path()))?;
        Ok(Self { file, rows })
    }
}

pub(super) fn some(positions: &[usize]) -> Vec<Option<usize>> {
    positions.iter().copied().map(Some).collect()
}
