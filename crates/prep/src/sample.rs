//! One sample's cells: filtered, and matched across its inputs.

use dynavelo_core::monitor::Monitor;
use dynavelo_core::names::{Examples, Genes, Pairing, are_ids};
use dynavelo_core::{Csr, DataError, check_expression, present};
use dynavelo_graph::{Embedding, StoredGeometry};

use crate::counts::{SplicingCounts, pair_with_splicing};
use crate::{Accessibility, PrepError, PrepSettings, RawExpression, SampleInput, SplicingInput};

const FEWEST_CELLS: usize = 3;

/// A sample that holds only the cells that it keeps, so that its inputs need not stay in memory.
pub struct Sample {
    /// Its name and a colon, to begin a note with; empty if it has no name.
    pub(crate) prefix: String,
    pub(crate) origin: String,
    /// The input's row for each cell.
    pub(crate) rows: Vec<usize>,
    pub(crate) cells: Vec<String>,
    pub(crate) genes: Genes,
    /// The genes' names in the output, which may be ids.
    pub(crate) labels: Vec<String>,
    /// The input's column for each gene; none for a restored one.
    pub(crate) columns: Vec<Option<usize>>,
    /// Counts, until all samples are normalised together.
    pub(crate) expression: Csr,
    /// Each cell's total, if the input has counts.
    pub(crate) totals: Option<Vec<f32>>,
    pub(crate) splicing: Option<SplicingCounts>,
    pub(crate) accessibility: Option<MatchedAccessibility>,
    /// As in the input, by its columns.
    pub(crate) highly_variable: Option<Vec<bool>>,
    pub(crate) guided: Option<Vec<bool>>,
    pub(crate) geometry: StoredGeometry,
}

/// Motif scores or peaks, in those of a sample's cells that have any.
pub(crate) struct MatchedAccessibility {
    pub origin: String,
    pub features: Vec<String>,
    pub tfs: Option<Vec<String>>,
    pub geometry: StoredGeometry,
    /// The cells, numbered within the sample.
    pub cells: Vec<usize>,
    /// The input's row for each of them.
    pub rows: Vec<usize>,
    pub values: Csr,
}

impl Sample {
    /// Applies quality control to counts, and matches the cells of all inputs.
    pub fn new(
        input: SampleInput,
        settings: &PrepSettings,
        monitor: &dyn Monitor,
    ) -> Result<Self, PrepError> {
        input.check().map_err(PrepError::about(&input.origin))?;
        let lacking = input.lacking(&settings.keep_genes);
        let SampleInput { name, origin, rna, gene_columns, splicing, accessibility, .. } = input;
        let is_counts = match check_expression(&rna) {
            Ok(()) => false,
            Err(DataError::RawCounts | DataError::NotLogScale(_)) => true,
            Err(error) => return Err(PrepError::about(&origin)(PrepError::NotCounts(error))),
        };
        let all_cells = rna.cells().to_vec();
        let labels = gene_columns.iter().map(|column| rna.features()[*column].clone()).collect();
        let columns = present(gene_columns.iter().copied());
        let all_rows = present(0..all_cells.len());
        let mut sample = Self {
            prefix: name.map_or(String::new(), |name| format!("{name}: ")),
            origin,
            rows: (0..all_cells.len()).collect(),
            cells: all_cells,
            genes: input.genes.select(&gene_columns),
            labels,
            expression: rna.into_values().into_sparse().into_selection(&all_rows, &columns),
            columns,
            totals: None,
            splicing: None,
            accessibility: None,
            highly_variable: input.highly_variable,
            guided: input.guided,
            geometry: input.geometry,
        };
        if let Some(SplicingInput::Apart { genes, .. }) = &splicing {
            let partners = sample.genes.join(genes);
            sample.genes.borrow_symbols(genes, &partners);
        }
        sample.control_quality(is_counts, settings, monitor)?;

        let splicing_rows = match &splicing {
            Some(SplicingInput::Apart { origin, cells, counts, .. }) => {
                let pairing = pair_with_splicing(
                    &sample.cells,
                    &sample.rows,
                    &sample.expression,
                    cells,
                    counts,
                );
                sample.keep_matched(origin, pairing, is_counts, monitor)?
            }
            _ => all_rows,
        };
        let accessibility_rows = match &accessibility {
            Some(other) => {
                let pairing = Pairing::of_rows(&sample.cells, &sample.rows, other.matrix.cells());
                sample.keep_matched(&other.origin, pairing, is_counts, monitor)?
            }
            None => Vec::new(),
        };
        sample.drop_other_cells(is_counts)?;
        if let Some(raw) = input.raw.filter(|_| !lacking.is_empty()) {
            sample.restore(raw, &lacking, monitor).map_err(PrepError::about(&sample.origin))?;
        }
        let own = |rows: &[Option<usize>]| sample.rows.iter().map(|row| rows[*row]).collect();
        if let Some(input) = splicing {
            let columns = match &input {
                SplicingInput::Apart { origin, genes, .. } => {
                    sample.pair_genes(origin, genes, monitor)?
                }
                SplicingInput::Layers(_) => sample.columns.clone(),
            };
            let rows = own(&splicing_rows);
            sample.splicing =
                Some(SplicingCounts::new(input, rows, columns, &sample.origin, is_counts)?);
        }
        sample.accessibility =
            accessibility.map(|input| MatchedAccessibility::new(input, own(&accessibility_rows)));
        Ok(sample)
    }

    /// The input's row for each cell that is kept.
    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    /// Gives it a picture of the cells that it keeps, unless it came with one.
    pub fn offer_picture(&mut self, Embedding { name, places }: Embedding) {
        if !self.geometry.embeddings.is_empty() {
            return;
        }
        let rows = self.rows.last().map_or(0, |last| last + 1);
        let mut in_input = ndarray::Array2::zeros((rows, places.ncols()));
        for (row, place) in self.rows.iter().zip(places.rows()) {
            in_input.row_mut(*row).assign(&place);
        }
        self.geometry.embeddings.push(Embedding { name, places: in_input });
    }

    /// Leaves the cells that pass in `rows`.
    fn control_quality(
        &mut self,
        is_counts: bool,
        settings: &PrepSettings,
        monitor: &dyn Monitor,
    ) -> Result<(), PrepError> {
        let prefix = &self.prefix;
        let cells = self.cells.len();
        if !is_counts {
            monitor.note(format!(
                "{prefix}Expression is log-normalised already, so all {cells} cells stay as they are."
            ));
            return Ok(());
        }
        let totals = self.expression.row_sums();
        if totals.iter().all(|total| (total / totals[0] - 1.0).abs() < 1e-3) {
            monitor.note(format!(
                "{prefix}All cells have the same total, so there is no quality control."
            ));
        } else if let Some(thresholds) = settings.quality {
            let quality = thresholds.apply_with(
                &settings.chosen_quality,
                &self.expression,
                &self.genes.names,
            );
            let quality = quality.map_err(PrepError::about(&self.origin))?;
            let kept = quality.kept.len();
            monitor.note(format!(
                "{prefix}{kept} of {cells} cells pass quality control: {}.",
                quality.reasons
            ));
            self.rows = quality.kept;
        }
        Ok(())
    }

    /// Another input's row for each row of the RNA matrix. With counts, cells that it lacks leave `rows`.
    fn keep_matched(
        &mut self,
        origin: &str,
        pairing: Result<Pairing, DataError>,
        is_counts: bool,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Option<usize>>, PrepError> {
        let pairing = pairing.map_err(PrepError::about(origin))?;
        let found = pairing.rows();
        let matched: Vec<usize> =
            self.rows.iter().copied().filter(|row| found[*row].is_some()).collect();
        let others = match is_counts {
            _ if matched.len() == self.rows.len() => "",
            true => "; the others are left out",
            false => "; the others stay",
        };
        monitor.note(format!(
            "{}{} of {} cells are in {origin}{others}.",
            self.prefix,
            matched.len(),
            self.rows.len()
        ));
        if let Some(sentence) = pairing.describe() {
            monitor.note(format!("{}{sentence}", self.prefix));
        }
        if is_counts {
            self.rows = matched;
        }
        Ok(found)
    }

    /// Cuts the names and the expression to `rows`.
    fn drop_other_cells(&mut self, is_counts: bool) -> Result<(), PrepError> {
        if self.rows.len() < FEWEST_CELLS {
            let too_few = PrepError::TooFewCells { found: self.rows.len(), needed: FEWEST_CELLS };
            return Err(PrepError::about(&self.origin)(too_few));
        }
        if self.rows.len() < self.cells.len() {
            self.cells = self.rows.iter().map(|row| self.cells[*row].clone()).collect();
            let rows = present(self.rows.iter().copied());
            self.expression = self.expression.select(&rows, &present(0..self.columns.len()));
        }
        self.totals = is_counts.then(|| self.expression.row_sums());
        Ok(())
    }

    /// Another input's column for each gene.
    fn pair_genes(
        &self,
        origin: &str,
        others: &Genes,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Option<usize>>, PrepError> {
        let names = &self.genes.names;
        let columns = self.genes.join(others);
        let shared = columns.iter().flatten().count();
        if 10 * shared < names.len().min(others.names.len()) {
            let examples = format!(
                "{} in {}; {} in {origin}",
                Examples::of(names),
                self.origin,
                Examples::of(&others.names)
            );
            return Err(PrepError::FewShared { what: "genes", shared, examples });
        }
        let lacking = (0..names.len()).filter(|gene| columns[*gene].is_none());
        let lacking = Examples::of(lacking.map(|gene| &names[gene]));
        let ending = match shared == names.len() {
            true => String::new(),
            false => format!("; the splicing counts of the others are missing ({lacking})"),
        };
        let prefix = &self.prefix;
        monitor.note(format!("{prefix}{shared} of {} genes are in {origin}{ending}.", names.len()));
        Ok(columns)
    }

    /// For each gene, its entry in a list that follows the input's columns. A restored gene has none.
    pub(crate) fn flags(&self, by_column: &[bool]) -> Vec<bool> {
        self.columns.iter().map(|column| column.is_some_and(|column| by_column[column])).collect()
    }

    /// Keeps these genes, in this order.
    pub(crate) fn keep_genes(&mut self, genes: &[usize]) {
        if !genes.iter().copied().eq(0..self.columns.len()) {
            self.genes = self.genes.select(genes);
            self.labels = genes.iter().map(|gene| self.labels[*gene].clone()).collect();
            self.columns = genes.iter().map(|gene| self.columns[*gene]).collect();
            self.expression = self.expression.select_columns(genes);
            if let Some(splicing) = &mut self.splicing {
                splicing.columns = genes.iter().map(|gene| splicing.columns[*gene]).collect();
            }
        }
    }

    /// Brings genes back from `raw`, on the scale of the others.
    fn restore(
        &mut self,
        RawExpression { matrix: raw, genes: all }: RawExpression,
        names: &[&String],
        monitor: &dyn Monitor,
    ) -> Result<(), DataError> {
        let mut found = names.iter().map(|name| all.find(name)).collect::<Result<Vec<_>, _>>()?;
        found.sort_unstable();
        found.dedup();

        let raw_is_log = check_expression(&raw).is_ok();
        let is_log = self.totals.is_none();
        let linear = |value: f32, is_log| if is_log { value.exp_m1() } else { value };
        let own = self.columns.len();
        // The genes that the sample has come first, to tell each cell's scale.
        let mut columns = self.genes.join(&all);
        // A gene that the sample has under another name needs no restoring.
        found.retain(|gene| !columns.contains(&Some(*gene)));
        columns.extend(present(found.iter().copied()));
        let raw = raw.into_values().into_sparse().select(&present(self.rows.clone()), &columns);
        let rows = (0..self.rows.len()).map(|cell| {
            let in_sample: f32 =
                self.expression.row(cell).map(|(_, value)| linear(value, is_log)).sum();
            let in_raw: f32 =
                raw.row_within(cell, 0..own).map(|(_, value)| linear(value, raw_is_log)).sum();
            let factor = if in_raw > 0.0 { in_sample / in_raw } else { 1.0 };
            let restored = raw.row_within(cell, own..usize::MAX).map(move |(gene, value)| {
                let scaled = factor * linear(value, raw_is_log);
                (gene, if is_log { scaled.ln_1p() } else { scaled })
            });
            self.expression.row(cell).chain(restored)
        });
        self.expression = Csr::from_rows(columns.len(), rows);

        let goes_by_id = are_ids(&self.labels);
        for gene in found {
            let name = &all.names[gene];
            let id = all.ids.as_ref().map_or(name, |ids| &ids[gene]);
            self.genes.names.push(name.clone());
            if let Some(ids) = &mut self.genes.ids {
                ids.push(id.clone());
            }
            self.labels.push(if goes_by_id { id } else { name }.clone());
            self.columns.push(None);
            monitor.note(format!("{}{name} is restored from .raw.", self.prefix));
        }
        Ok(())
    }
}

impl MatchedAccessibility {
    /// `rows` has the input's row for each cell of the sample.
    fn new(input: Accessibility, rows: Vec<Option<usize>>) -> Self {
        let Accessibility { origin, matrix, tfs, geometry } = input;
        let cells = (0..rows.len()).filter(|cell| rows[*cell].is_some()).collect();
        let rows: Vec<usize> = rows.into_iter().flatten().collect();
        let features = matrix.features().to_vec();
        let values = matrix.into_values().into_sparse();
        let values = values.into_selection(&present(rows.clone()), &present(0..features.len()));
        Self { origin, features, tfs, geometry, cells, rows, values }
    }
}
