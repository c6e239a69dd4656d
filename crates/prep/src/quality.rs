use dynavelo_core::Csr;
use dynavelo_core::stats::percentile;
use serde::Serialize;

use crate::PrepError;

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

impl Thresholds {
    /// Mitochondrial genes are those whose names begin with `MT-` or `mt:`, in any letter case.
    ///
    /// It is an error if most cells fail.
    pub fn apply(&self, counts: &Csr, genes: &[String]) -> Result<Quality, PrepError> {
        let is_mito = |name: &String| {
            ["mt-", "mt:"].iter().any(|prefix| name.to_lowercase().starts_with(prefix))
        };
        let mito: Vec<_> = genes.iter().map(is_mito).collect();
        let mut totals = counts.row_sums();
        let has_mito = mito.contains(&true);
        let mut kept = Vec::new();
        let mut failed = [0; 4];
        let mut detected = Vec::new();
        for (cell, total) in totals.iter().enumerate() {
            let genes = counts.row(cell).filter(|(_, count)| *count > 0.0).count();
            let in_mito: f32 =
                counts.row(cell).filter(|(gene, _)| mito[*gene]).map(|(_, count)| count).sum();
            let fails = [
                genes < self.min_genes,
                *total < self.min_counts,
                *total > self.max_counts,
                100.0 * in_mito / total >= self.max_mito,
            ];
            failed.iter_mut().zip(fails).for_each(|(count, fails)| *count += usize::from(fails));
            kept.extend((fails == [false; 4]).then_some(cell));
            detected.push(genes as f32);
        }
        let Self { min_genes, min_counts, max_counts, max_mito } = self;
        let [few_genes, few, many, mito] = failed;
        let mito = if has_mito {
            format!("{mito} have {max_mito}% or more mitochondrial counts")
        } else {
            "no gene is named as mitochondrial".into()
        };
        let reasons = format!(
            "{few_genes} have under {min_genes} genes, {few} under {min_counts} counts, {many} over {max_counts} counts, and {mito}"
        );
        if 2 * kept.len() < totals.len() {
            let median_counts = percentile(&mut totals, 50.0);
            let median_genes = percentile(&mut detected, 50.0);
            return Err(PrepError::MostCellsFail {
                kept: kept.len(),
                cells: totals.len(),
                reasons,
                median_counts,
                median_genes,
            });
        }
        Ok(Quality { kept, reasons })
    }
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
}
