//! All cells of an RNA file, with what they lack for training.

use dynavelo_core::check_expression;
use dynavelo_core::monitor::Monitor;
use dynavelo_prep::{
    MotifReference, PrepError, PrepSettings, PreparedSample, Sample, SampleInput, prepare,
};

use super::read::OpenSample;
use super::write_rna::{RnaFile, Started};
use crate::{AnnData, Axis, IoError, Place};

/// One sample, prepared without dropping a cell.
///
/// ```
/// use dynavelo_io::core::NamedMatrix;
/// use dynavelo_io::core::monitor::Silent;
/// use dynavelo_io::core::ndarray::Array2;
/// use dynavelo_io::prep::SampleInput;
/// use dynavelo_io::preparation::Completion;
///
/// let names = |count: usize| (0..count).map(|number| number.to_string()).collect();
/// let counts = Array2::from_shape_fn((60, 8), |(cell, gene)| (1 + cell * gene % 11) as f32);
/// let input = SampleInput::new(NamedMatrix::new(names(60), names(8), counts.into())?);
/// let completion = Completion::new(input, true, 0, &Silent)?;
/// assert!(completion.is_normalised_here && completion.sample.kept.rows.len() == 60);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Completion {
    /// The cells.
    pub sample: PreparedSample,
    /// Whether the file had counts.
    pub is_normalised_here: bool,
    /// The layer that the counts or the expression came from. Default: `X`.
    pub layer: Option<String>,
}

impl Completion {
    /// Unless `all_genes`, genes are chosen as `prepare` does.
    pub fn new(
        input: SampleInput,
        all_genes: bool,
        seed: u64,
        monitor: &dyn Monitor,
    ) -> Result<Self, PrepError> {
        if !all_genes && check_expression(&input.rna).is_err() {
            monitor.note("The counts are normalised, and genes are chosen, as prepare does.");
        }
        let settings = PrepSettings { quality: None, all_genes, seed, ..Default::default() };
        let sample = Sample::new(input, &settings, monitor)?;
        let mut prepared = prepare(vec![sample], MotifReference::default(), &settings, monitor)?;
        let is_normalised_here = prepared.target_sum.is_some();
        Ok(Self { sample: prepared.samples.remove(0), is_normalised_here, layer: None })
    }

    /// Whether `input`, which was read from `source`, has had its genes chosen already.
    pub fn has_its_genes(source: OpenSample, input: &SampleInput) -> bool {
        check_expression(&input.rna).is_ok() && matches!(source.wider_raw(), Ok(None))
    }

    /// Whether the file's X and gene names stay, whichever layer has the expression.
    pub fn keeps_expression(&self, rna: &AnnData) -> bool {
        let source = OpenSample::new(rna, self.layer.as_deref());
        !self.is_normalised_here
            && self.sample.kept.columns.len() == rna.names(Axis::Features).len()
            && matches!(source.wider_raw(), Ok(None))
    }

    /// Starts a copy of the file that the cells came from, with what was computed.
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
