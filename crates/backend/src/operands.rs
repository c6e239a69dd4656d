//! What a primitive and its fused kernel both take.

use burn::tensor::backend::Backend;

use crate::Rows;

/// Rows shorter than this count as this long, so that a zero row has direction zero.
pub(crate) const MIN_LENGTH: f32 = 1e-8;

/// Several networks of the form Linear, GELU, Linear that share an input and a hidden size `h`.
///
/// Their parameters, and their outputs, stand side by side in the order of `widths`.
#[derive(Clone, Copy, Debug)]
pub struct Perceptrons<'a, B: Backend> {
    /// `[in, networks × h]`.
    pub hidden_weight: &'a Rows<B>,
    /// `[1, networks × h]`.
    pub hidden_bias: &'a Rows<B>,
    /// `[h, sum of widths]`.
    pub output_weight: &'a Rows<B>,
    /// `[1, sum of widths]`.
    pub output_bias: &'a Rows<B>,
    /// The number of outputs of each network.
    pub widths: &'a [usize],
}

/// The constants of one step of Adam (Kingma and Ba 2015), with PyTorch's decay rates and epsilon.
#[derive(Clone, Copy, Debug)]
pub struct AdamStep {
    pub(crate) rate: f32,
    pub(crate) root_correction: f32,
    pub(crate) kept: f32,
}

impl AdamStep {
    pub(crate) const FIRST_DECAY: f64 = 0.9;
    pub(crate) const SECOND_DECAY: f64 = 0.999;
    pub(crate) const EPSILON: f32 = 1e-8;

    /// The `number`-th step, counted from one.
    pub fn new(learning_rate: f64, number: u64) -> Self {
        let correction = |decay: f64| 1.0 - decay.powf(number as f64);
        Self {
            rate: (learning_rate / correction(Self::FIRST_DECAY)) as f32,
            root_correction: correction(Self::SECOND_DECAY).sqrt().recip() as f32,
            kept: 1.0,
        }
    }

    /// First takes this share off each parameter, as AdamW does.
    pub fn with_decay(self, share: f64) -> Self {
        Self { kept: (1.0 - share) as f32, ..self }
    }
}
