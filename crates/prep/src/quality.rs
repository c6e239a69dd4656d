use dynavelo_core::Csr;
use dynavelo_core::stats::percentile;
use serde::Serialize;

use crate::PrepError;

/// A droplet with under this share of the usual cell's counts is empty, much as Cell Ranger has it.
const EMPTY_SHARE: f32 = 0.1;

/// What a cell must have to be kept. The defaults are the paper's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Thresholds {
    /// The fewest detected genes. Default 200.
    pub min_genes: usize,
    /// The fewest counts. Default 1,000.
    pub min_counts: f32,
    /// The most counts. Default 10,000.
    pub max_counts: f32,
    /// Mitochondrial counts must be below this percentage. Default 25.
    pub max_mito: f32,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self { min_genes: 200, min_counts: 1000.0, max_counts: 10_000.0, max_mito: 25.0 }
    }
}

/// The outcome of quality control.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Quality {
    /// The cells that pass.
    pub kept: Vec<usize>,
    /// How many cells fail each threshold, in words. A cell may fail several.
    pub reasons: String,
}

/// What quality control looks at in one cell.
struct Measures {
    genes: usize,
    counts: f32,
    mito_percent: f32,
}

impl Thresholds {
    /// Those that every cell passes.
    pub const NONE: Self =
        Self { min_genes: 0, min_counts: 0.0, max_counts: f32::INFINITY, max_mito: f32::INFINITY };

    /// Mitochondrial genes are those whose names begin with `MT-` or `mt:`, in any letter case.
    ///
    /// It is an error if most cells fail, empty droplets apart.
    pub fn apply(&self, counts: &Csr, genes: &[String]) -> Result<Quality, PrepError> {
        self.apply_with(&Self::NONE, counts, genes)
    }

    /// As [`apply`](Self::apply), where any number of cells may fail the thresholds that a user has `chosen`.
    pub fn apply_with(
        &self,
        chosen: &Self,
        counts: &Csr,
        genes: &[String],
    ) -> Result<Quality, PrepError> {
        let is_mito = |name: &String| {
            ["mt-", "mt:"].iter().any(|prefix| name.to_lowercase().starts_with(prefix))
        };
        let mito: Vec<_> = genes.iter().map(is_mito).collect();
        let [droplets, _] = counts.shape();
        let cells: Vec<_> = (0..droplets).map(|cell| Measures::new(counts, cell, &mito)).collect();
        let kept: Vec<usize> = (0..droplets).filter(|cell| self.passes(&cells[*cell])).collect();
        let reasons = self.reasons(&cells, mito.contains(&true));

        let usual = median(kept.iter().map(|cell| cells[*cell].counts));
        let is_empty = |cell: &Measures| cell.counts < EMPTY_SHARE * usual;
        let expected = cells.iter().filter(|cell| chosen.passes(cell) && !is_empty(cell));
        if kept.is_empty() || 2 * kept.len() < expected.count() {
            return Err(PrepError::MostCellsFail {
                kept: kept.len(),
                cells: droplets,
                reasons,
                median_counts: median(cells.iter().map(|cell| cell.counts)),
                median_genes: median(cells.iter().map(|cell| cell.genes as f32)),
            });
        }
        Ok(Quality { kept, reasons })
    }

    fn passes(&self, cell: &Measures) -> bool {
        cell.genes >= self.min_genes
            && (self.min_counts..=self.max_counts).contains(&cell.counts)
            && cell.mito_percent < self.max_mito
    }

    fn reasons(&self, cells: &[Measures], has_mito: bool) -> String {
        let Self { min_genes, min_counts, max_counts, max_mito } = *self;
        let failing = |alone: Self| cells.iter().filter(|cell| !alone.passes(cell)).count();
        let few_genes = failing(Self { min_genes, ..Self::NONE });
        let few = failing(Self { min_counts, ..Self::NONE });
        let many = failing(Self { max_counts, ..Self::NONE });
        let mito = failing(Self { max_mito, ..Self::NONE });
        let mito = match has_mito {
            true => format!("{mito} have {max_mito}% or more mitochondrial counts"),
            false => "no gene is named as mitochondrial".into(),
        };
        format!(
            "{few_genes} have under {min_genes} genes, {few} under {min_counts} counts, {many} over {max_counts} counts, and {mito}"
        )
    }
}

impl Measures {
    fn new(counts: &Csr, cell: usize, is_mito: &[bool]) -> Self {
        let entries = || counts.row(cell);
        let total: f32 = entries().map(|(_, count)| count).sum();
        let mito: f32 = entries().filter(|(gene, _)| is_mito[*gene]).map(|(_, count)| count).sum();
        Self {
            genes: entries().filter(|(_, count)| *count > 0.0).count(),
            counts: total,
            mito_percent: if total > 0.0 { 100.0 * mito / total } else { 0.0 },
        }
    }
}

/// Zero for none.
fn median(values: impl Iterator<Item = f32>) -> f32 {
    let mut values: Vec<f32> = values.collect();
    if values.is_empty() { 0.0 } else { percentile(&mut values, 50.0) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_threshold_removes_its_cells_unless_most_would_go() {
        let good = [5.0, 5.0, 0.0];
        let cells = [
            good,
            [10.0, 0.0, 0.0],
            [4.0, 5.0, 0.0],
            good,
            [10.0, 11.0, 0.0],
            [9.0, 0.0, 3.0],
            good,
            good,
        ];
        let counts = Csr::from_rows(3, cells.map(|cell| cell.into_iter().enumerate()));
        let genes = ["Mtor", "B", "mt-Co1"].map(String::from);
        let thresholds =
            Thresholds { min_genes: 2, min_counts: 10.0, max_counts: 20.0, max_mito: 25.0 };
        let quality = thresholds.apply(&counts, &genes).unwrap();
        assert_eq!(quality.kept, [0, 3, 6, 7]);
        assert!(
            quality
                .reasons
                .starts_with("1 have under 2 genes, 1 under 10 counts, 1 over 20 counts, and 1 ")
        );
        assert!(Thresholds::default().apply(&counts, &genes).is_err());
    }

    #[test]
    fn empty_droplets_and_chosen_thresholds_may_take_most() {
        let with_others = |total: f32| {
            let totals = [1000.0, total, total, total];
            Csr::from_rows(1, totals.map(|total| [(0, total)]))
        };
        let genes = ["A".to_string()];
        let thresholds = Thresholds { min_counts: 1000.0, ..Thresholds::NONE };
        assert_eq!(thresholds.apply(&with_others(50.0), &genes).unwrap().kept, [0]);
        assert!(thresholds.apply(&with_others(500.0), &genes).is_err());
        assert!(thresholds.apply_with(&thresholds, &with_others(500.0), &genes).is_ok());
        let other = Thresholds { max_mito: 10.0, ..Thresholds::NONE };
        assert!(thresholds.apply_with(&other, &with_others(500.0), &genes).is_err());
    }
}
