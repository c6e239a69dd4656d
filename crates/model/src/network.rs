//! The network's forward pass: equations 1 to 4 of the paper.

use burn::tensor::backend::Backend;
use dynavelo_backend::ops::{self, Perceptrons};
use dynavelo_backend::{Rows, host};
use dynavelo_core::Multiome;
use dynavelo_ode::{Field, Time};

use crate::{Architecture, Posterior};

/// The parameters and what they compute. Its lists run over RNA, then motifs if there are any.
///
/// ```
/// use dynavelo_model::backend::Compute;
/// use dynavelo_model::example;
///
/// let compute = Compute::for_default_backend(None)?;
/// let (_, model) = example::trained(&compute);
/// let network = &model.members()[0].network;
/// assert_eq!(network.architecture().latent(), [3]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Network<B: Backend> {
    architecture: Architecture,
    parameters: Vec<Rows<B>>,
}

/// What follows from a start and a time.
#[derive(Clone, Debug)]
pub struct Outputs<B: Backend> {
    /// The latent state z(t).
    pub latent: Rows<B>,
    /// The latent velocity f(z(t)).
    pub latent_velocity: Rows<B>,
    /// Each modality's state and velocity.
    pub decoded: Vec<Decoded<B>>,
}

/// One modality in feature space.
#[derive(Clone, Debug)]
pub struct Decoded<B: Backend> {
    /// The decoder's output before RNA's ReLU.
    pub linear: Rows<B>,
    /// The expected expression or motif score (equation 3).
    pub state: Rows<B>,
    /// Its derivative by time (equation 4).
    pub velocity: Rows<B>,
}

// Positions among a modality's layers, and among those that follow the modalities'.
pub(crate) const ENCODER: usize = 0;
pub(crate) const DECODER: usize = 1;
pub(crate) const START: usize = 2;
const LAYERS_PER_MODALITY: usize = 3;
pub(crate) const CLOCK: usize = 0;
pub(crate) const FIELD_HIDDEN: usize = 1;
pub(crate) const FIELD_OUTPUT: usize = 2;

impl<B: Backend> Network<B> {
    pub(crate) fn new(architecture: Architecture, parameters: Vec<Rows<B>>) -> Self {
        Self { architecture, parameters }
    }

    /// The sizes.
    pub fn architecture(&self) -> &Architecture {
        &self.architecture
    }

    /// Each layer's weight as `[in, out]` and bias as `[1, out]`.
    pub fn parameters(&self) -> &[Rows<B>] {
        &self.parameters
    }

    /// The device that holds the parameters.
    pub fn device(&self) -> B::Device {
        self.parameters[0].device()
    }

    /// These cells' values in each modality.
    pub fn inputs(&self, data: &Multiome, cells: &[usize]) -> Vec<Rows<B>> {
        let modalities = data.modalities().iter();
        let device = self.device();
        modalities
            .map(|m| host::upload(m.gather(cells), [cells.len(), m.columns().len()], &device))
            .collect()
    }

    /// Each cell's posterior over its start and its time.
    pub fn encode(&self, inputs: &[Rows<B>]) -> Posterior<B> {
        self.posterior(&self.codes(inputs))
    }

    /// The encoders' outputs before their biases: all that the network keeps of its input.
    pub(crate) fn codes(&self, inputs: &[Rows<B>]) -> Vec<Rows<B>> {
        let code = |(modality, input): (usize, &Rows<B>)| {
            ops::matmul(input.clone(), self.layer(modality, ENCODER)[0].clone())
        };
        inputs.iter().enumerate().map(code).collect()
    }

    pub(crate) fn posterior(&self, codes: &[Rows<B>]) -> Posterior<B> {
        let mut means = Vec::new();
        let mut spreads = Vec::new();
        let mut times = Vec::new();
        for (modality, code) in codes.iter().enumerate() {
            let [state, time] =
                halves(ops::gelu(code.clone() + self.layer(modality, ENCODER)[1].clone()));
            let [mean, spread] = halves(self.linear(modality, START, state));
            means.push(mean);
            spreads.push(spread);
            times.push(time);
        }
        let [alpha, beta] =
            halves(ops::softplus(self.linear(codes.len(), CLOCK, Rows::cat(times, 1))));
        let start_std = ops::softplus(Rows::cat(spreads, 1));
        Posterior::new([Rows::cat(means, 1), start_std], [alpha, beta])
    }

    /// The vector field f(z) (equation 2).
    pub fn latent_velocity(&self, latent: Rows<B>) -> Rows<B> {
        let widths = self.architecture.latent();
        let [hidden_weight, hidden_bias] = self.layer(widths.len(), FIELD_HIDDEN);
        let [output_weight, output_bias] = self.layer(widths.len(), FIELD_OUTPUT);
        Perceptrons { hidden_weight, hidden_bias, output_weight, output_bias, widths }
            .forward(latent)
    }

    /// The states and velocities at a latent state.
    pub fn decode(&self, latent: Rows<B>) -> Outputs<B> {
        let latent_velocity = self.latent_velocity(latent.clone());
        let parts = self.parts(&latent).into_iter().zip(self.parts(&latent_velocity)).enumerate();
        let decoded = parts.map(|(modality, (latent, latent_velocity))| {
            let linear = self.linear(modality, DECODER, latent);
            let velocity = ops::matmul(latent_velocity, self.layer(modality, DECODER)[0].clone());
            let output =
                |values| if modality == 0 { ops::gate(values, linear.clone()) } else { values };
            Decoded { state: output(linear.clone()), velocity: output(velocity), linear }
        });
        Outputs { decoded: decoded.collect(), latent, latent_velocity }
    }

    /// Each decoder's output at a latent state, before RNA's ReLU.
    pub fn decode_linear(&self, latent: &Rows<B>) -> Vec<Rows<B>> {
        let parts = self.parts(latent).into_iter().enumerate();
        parts.map(|(modality, latent)| self.linear(modality, DECODER, latent)).collect()
    }

    /// Starts the decoders at the data's `means`, and the encoders near zero.
    ///
    /// No gene then starts switched off, and the encoders do not start by amplifying noise.
    pub(crate) fn centre_on(&mut self, means: Vec<Vec<f32>>) {
        for (modality, means) in means.into_iter().enumerate() {
            let device = self.device();
            let first = 2 * modality * LAYERS_PER_MODALITY;
            let [encoder, decoder] = [ENCODER, DECODER].map(|layer| first + 2 * layer);
            let width = means.len();
            self.parameters[decoder + 1] = host::upload(means, [1, width], &device);
            if modality == 0 {
                for (weight, factor) in [(encoder, 0.05), (decoder, 0.2)] {
                    self.parameters[weight] = self.parameters[weight].clone().mul_scalar(factor);
                }
            }
        }
    }

    /// Whether the parameter at this position is the weight of an encoder.
    pub(crate) fn is_encoder_weight(architecture: &Architecture, parameter: usize) -> bool {
        (0..architecture.latent().len())
            .any(|modality| parameter == 2 * (modality * LAYERS_PER_MODALITY + ENCODER))
    }

    fn parts(&self, joint: &Rows<B>) -> Vec<Rows<B>> {
        joint.clone().split_with_sizes(self.architecture.latent().to_vec(), 1)
    }

    pub(crate) fn layer(&self, modality: usize, position: usize) -> &[Rows<B>; 2] {
        &self.parameters.as_chunks().0[modality * LAYERS_PER_MODALITY + position]
    }

    pub(crate) fn linear(&self, modality: usize, position: usize, input: Rows<B>) -> Rows<B> {
        let [weight, bias] = self.layer(modality, position).clone();
        ops::linear(input, weight, bias)
    }
}

impl<B: Backend> Field<B> for Network<B> {
    fn slope(&self, _: Time<B>, state: Rows<B>) -> Rows<B> {
        self.latent_velocity(state)
    }
}

pub(crate) fn halves<B: Backend>(joint: Rows<B>) -> [Rows<B>; 2] {
    let width = joint.dims()[1] / 2;
    [joint.clone().narrow(1, 0, width), joint.narrow(1, width, width)]
}
