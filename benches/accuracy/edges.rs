//! Rankings of edges against a known network, as BEELINE scores them.

use std::path::Path;

use dynavelo::core::monitor::Silent;
use dynavelo::core::{Features, Kind};
use dynavelo::grn::{Block, Circuit, CircuitEdges};
use dynavelo::io::Table;
use dynavelo::settings::{GrnMethod, GrnSettings};
use ndarray::Array2;

use crate::cases::{Fit, columns, number};
use crate::{Result, Scores};

/// The candidate edges: from each of some genes to every other gene.
pub struct Truth {
    pub regulators: Vec<usize>,
    /// Regulators × genes.
    pub is_edge: Array2<bool>,
}

impl Truth {
    /// From a table, with the first genes as the regulators.
    pub fn read(path: &Path, features: &Features, regulators: usize) -> Result<Self> {
        let table = Table::read(path)?;
        Ok(Self::new(&table.text(0), &table.text(1), features, (0..regulators).collect()))
    }

    /// Edges with an end that is not among the features do not count.
    pub fn new(
        from: &[String],
        to: &[String],
        features: &Features,
        regulators: Vec<usize>,
    ) -> Self {
        let mut is_edge =
            Array2::from_elem((regulators.len(), features.of_kind(Kind::Rna).len()), false);
        for (from, to) in from.iter().zip(to) {
            let row =
                features.get(from).and_then(|gene| regulators.iter().position(|own| *own == gene));
            if let Some((row, target)) = row.zip(features.get(to)) {
                is_edge[[row, target]] = true;
            }
        }
        Self { regulators, is_edge }
    }

    /// A circuit's figures for the candidate edges.
    pub fn in_circuit(&self, circuit: &Circuit) -> CircuitEdges {
        circuit.edges(Block {
            regulators: &self.regulators,
            targets: &Vec::from_iter(0..self.is_edge.ncols()),
        })
    }

    /// A column of `dynavelo grn` for all cells, between genes.
    pub fn of_fit(&self, fit: &Fit, method: GrnMethod, column: &str) -> Result<Array2<f32>> {
        let all = fit.analysis()?;
        let features = all.fitted().features();
        let names: Vec<&str> = self.regulators.iter().map(|gene| features.name(*gene)).collect();
        let settings = GrnSettings {
            regulators: names.join(","),
            targets: Some("all".into()),
            method,
            windows: Some(1),
            ..Default::default()
        };
        dynavelo::grn(&fit.analysis_with_tfs(&names)?, &settings, &fit.output("grn.csv"), &Silent)?;
        let [from, from_kind, to, to_kind, values] = columns(
            &fit.folder.join("grn.csv"),
            ["regulator", "regulator_kind", "target", "target_kind", column],
        )?;
        let mut scores = Array2::zeros(self.is_edge.dim());
        for row in
            (0..values.len()).filter(|row| from_kind[*row] == "rna" && to_kind[*row] == "rna")
        {
            let regulator =
                names.iter().position(|name| *name == from[row]).ok_or("another regulator")?;
            scores[[regulator, features.find(&to[row])?]] = number(&values[row]);
        }
        Ok(scores)
    }

    /// Each candidate's value, and whether it is an edge.
    pub fn beside(&self, values: &Array2<f32>) -> Vec<(f32, bool)> {
        let candidates =
            self.is_edge.indexed_iter().filter(|((from, to), _)| self.regulators[*from] != *to);
        candidates.map(|(at, is_edge)| (values[at], *is_edge)).collect()
    }

    /// The area under the precision-recall curve, and the precision among as many edges as are true, each over chance.
    pub fn judge(&self, scores: &Array2<f32>) -> Scores {
        let mut ranked = self.beside(&scores.abs());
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
        vec![
            ("Average precision", area),
            ("AUPRC ratio", area / chance),
            ("Early precision ratio", early / chance),
        ]
    }
}
