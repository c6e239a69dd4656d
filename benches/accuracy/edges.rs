//! Rankings of edges against a known network, as BEELINE scores them.

use std::path::Path;

use dynavelo::core::monitor::Silent;
use dynavelo::core::{Features, Kind};
use dynavelo::io::Table;
use dynavelo::settings::{GrnMethod, GrnSettings};
use ndarray::Array2;

use crate::cases::{Fit, columns, number};
use crate::{Result, Scores};

/// The candidate edges: from each of the first genes to every other gene.
pub struct Truth {
    pub is_edge: Array2<bool>,
}

impl Truth {
    pub fn read(path: &Path, features: &Features, regulators: usize) -> Result<Self> {
        let table = Table::read(path)?;
        let mut is_edge = Array2::from_elem((regulators, features.of_kind(Kind::Rna).len()), false);
        for (from, to) in table.text(0).iter().zip(table.text(1)) {
            is_edge[[features.find(from)?, features.find(&to)?]] = true;
        }
        Ok(Self { is_edge })
    }

    /// A column of `dynavelo grn` for all cells, between genes.
    pub fn of_fit(&self, fit: &Fit, method: GrnMethod, column: &str) -> Result<Array2<f32>> {
        let analysis = fit.analysis()?;
        let names: Vec<&str> =
            (0..self.is_edge.nrows()).map(|gene| analysis.fitted().features().name(gene)).collect();
        let settings = GrnSettings {
            regulators: names.join(","),
            method,
            windows: Some(1),
            ..Default::default()
        };
        dynavelo::grn(&analysis, &settings, &fit.output("grn.csv"), &Silent)?;
        let [from, from_kind, to, to_kind, values] = columns(
            &fit.folder.join("grn.csv"),
            ["regulator", "regulator_kind", "target", "target_kind", column],
        )?;
        let mut scores = Array2::zeros(self.is_edge.dim());
        for row in
            (0..values.len()).filter(|row| from_kind[*row] == "rna" && to_kind[*row] == "rna")
        {
            scores[[
                analysis.fitted().features().find(&from[row])?,
                analysis.fitted().features().find(&to[row])?,
            ]] = number(&values[row]);
        }
        Ok(scores)
    }

    /// The area under the precision-recall curve, and the precision among as many edges as are true, each over chance.
    pub fn judge(&self, scores: &Array2<f32>) -> Scores {
        let candidates = self.is_edge.indexed_iter().filter(|((from, to), _)| from != to);
        let mut ranked: Vec<(f32, bool)> =
            candidates.map(|(at, is_edge)| (scores[at].abs(), *is_edge)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let edges = ranked.iter().filter(|(_, is_edge)| *is_edge).count() as f32;
        let mut seen = 0.0;
        let mut found = 0.0;
        let mut area = 0.0;
        let mut precision = 1.0;
        let mut early = 0.0;
        for tied in ranked.chunk_by(|a, b| a.0 == b.0) {
            let hits = tied.iter().filter(|(_, is_edge)| *is_edge).count() as f32;
            let is_early = seen < edges && tied[0].0 > 0.0;
            (seen, found) = (seen + tied.len() as f32, found + hits);
            area += hits / edges * (precision + found / seen) / 2.0;
            precision = found / seen;
            early = if is_early { precision } else { early };
        }
        let chance = edges / ranked.len() as f32;
        vec![("AUPRC ratio", area / chance), ("Early precision ratio", early / chance)]
    }
}
