//! All cells of an RNA file, with what they lack for training.

use dynavelo_core::check_expression;
use dynavelo_core::monitor::Monitor;
use dynavelo_io::preparation::{OpenSample, RnaFile, Started};
use dynavelo_io::{AnnData, Axis, IoError, Place};
use dynavelo_prep::{MotifReference, PrepSettings, PreparedSample, Sample, prepare};

use crate::Error;

/// One sample, prepared without dropping a cell.
pub(crate) struct Completion {
    pub sample: PreparedSample,
    /// The layer that the counts or the expression came from.
    layer: Option<String>,
    /// Whether the file had counts.
    pub is_normalised_here: bool,
}

impl Completion {
    /// Genes are chosen only among counts, and not then if `all_genes`.
    pub fn new(
        rna: &AnnData,
        layer: Option<&str>,
        all_genes: bool,
        seed: u64,
        monitor: &dyn Monitor,
    ) -> Result<Self, Error> {
        let input = OpenSample::new(rna, layer).read(&[])?;
        let all_genes = all_genes || check_expression(&input.rna).is_ok();
        if !all_genes {
            monitor.note("The counts are normalised, and genes are chosen, as prepare does.");
        }
        let settings = PrepSettings { quality: None, all_genes, seed, ..Default::default() };
        let sample = Sample::new(input, &settings, monitor)?;
        let mut prepared = prepare(vec![sample], MotifReference::default(), &settings, monitor)?;
        Ok(Self {
            sample: prepared.samples.remove(0),
            layer: layer.map(String::from),
            is_normalised_here: prepared.target_sum.is_some(),
        })
    }

    /// Whether the file's X and gene names stay, whichever layer has the expression.
    pub fn keeps_expression(&self, rna: &AnnData) -> bool {
        !self.is_normalised_here
            && self.sample.kept.columns.len() == rna.names(Axis::Features).len()
    }

    pub fn write(self, rna: &AnnData, place: Place) -> Result<Started, IoError> {
        let keeps_expression = self.keeps_expression(rna);
        let PreparedSample { expression, kept, geometry, velocity, .. } = self.sample;
        let sources = OpenSample::new(rna, self.layer.as_deref());
        let annotations = &sources.shared_columns(&kept.rows)?;
        let file = RnaFile {
            sources,
            kept: &kept,
            is_normalised_here: self.is_normalised_here,
            annotations,
        };
        file.write((!keeps_expression).then_some(expression), geometry, velocity, place)
    }
}
