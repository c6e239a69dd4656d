//! The exact Jacobians of equation 14, in factored form.
//!
//! A cell's core is the derivative of its latent velocity by the encoders' codes: those of each
//! modality's state, which move z(0), and then those of its time.

use burn::tensor::Tensor;
use burn::tensor::activation::sigmoid;
use burn::tensor::backend::Backend;
use dynavelo_backend::{Rows, host, ops};
use dynavelo_core::derivatives::{CellJacobian, Core, Differentiable, Factors};
use dynavelo_core::dynamics::DynamicsError;
use dynavelo_ode::{Field, Span, Stepping, TangentField, Tangents, Time, propagate};
use ndarray::{Array2, Axis, s};

use crate::network::{CLOCK, DECODER, ENCODER, FIELD_HIDDEN, FIELD_OUTPUT, START, halves};
use crate::{Member, Model, ModelError, Network};

impl<B: Backend> Differentiable for Model<B> {
    fn factors(&self, member: usize) -> Factors {
        let Member { network, speed, .. } = &self.members[member];
        let features = self.architecture().features();
        let latent = self.architecture().latent();
        let rows = features.iter().sum::<usize>();
        let joint = latent.iter().sum::<usize>();
        let mut factors = Factors {
            regulators: Array2::zeros((rows, 2 * joint)),
            targets: Array2::zeros((rows, joint)),
        };
        let mut row = 0;
        let mut column = 0;
        for (modality, (features, latent)) in features.iter().zip(latent).enumerate() {
            let weight = |layer| network.layer(modality, layer)[0].clone();
            let place = |first: usize| s![row..row + features, first..first + latent];
            for (half, first) in halves(weight(ENCODER)).into_iter().zip([column, joint + column]) {
                factors.regulators.slice_mut(place(first)).assign(&host::to_array(half));
            }
            factors
                .targets
                .slice_mut(place(column))
                .assign(&(host::to_array(weight(DECODER)) * *speed).t());
            (row, column) = (row + features, column + latent);
        }
        factors
    }

    fn jacobians(
        &self,
        member: usize,
        inputs: &[Array2<f32>],
    ) -> Result<Vec<CellJacobian>, DynamicsError> {
        Ok(self.members[member].jacobians(inputs)?)
    }
}

impl<B: Backend> Member<B> {
    fn jacobians(&self, inputs: &[Array2<f32>]) -> Result<Vec<CellJacobian>, ModelError> {
        let network = &self.network;
        let codes = network.codes(&self.upload(inputs, network.architecture().features())?);
        let draw = network.posterior(&codes).mean();
        let (by_state, by_time) = encoder_slopes(network, codes);

        let field = Linearised::new(network);
        let span = Span::to(draw.time);
        let stepping = Stepping::Fixed(self.working.schedule.clone());
        let (end, tangents) = propagate(
            self.working.method.solver(),
            &stepping,
            &field,
            (draw.start, by_state),
            (&span, None),
        )?;
        let delays =
            by_time.unsqueeze_dim::<3>(2) * network.latent_velocity(end.clone()).unsqueeze_dim(1);
        let cores =
            ops::products(Tensor::cat(vec![tangents, delays], 1), field.jacobians(end.clone()));

        let codes = cores.dims()[1];
        let cores = host::to_array::<B>(cores.flatten(0, 1));
        let levels = host::to_array(network.decode_linear(&end).remove(0));
        let cell =
            |(core, levels): (ndarray::ArrayView2<f32>, ndarray::ArrayView1<f32>)| CellJacobian {
                core: Core::Dense(core.to_owned()),
                silent: (0..levels.len()).filter(|gene| levels[*gene] <= 0.0).collect(),
            };
        Ok(cores.axis_chunks_iter(Axis(0), codes).zip(levels.rows()).map(cell).collect())
    }
}

/// The derivatives of the mean z(0) by the state codes, and of the mean t by the time codes.
fn encoder_slopes<B: Backend>(network: &Network<B>, codes: Vec<Rows<B>>) -> (Tangents<B>, Rows<B>) {
    let modalities = codes.len();
    let joint = network.architecture().latent().iter().sum::<usize>();
    let mut states = Vec::new();
    let mut times = Vec::new();
    let mut first = 0;
    let mut starts = Rows::<B>::zeros([joint, joint], &network.device());
    for (modality, code) in codes.into_iter().enumerate() {
        let [state, time] = halves(code + network.layer(modality, ENCODER)[1].clone());
        let [weight, _] = halves(network.layer(modality, START)[0].clone());
        let block = first..first + weight.dims()[0];
        first = block.end;
        starts = starts.slice_assign([block.clone(), block], weight);
        states.push(state);
        times.push(time);
    }
    let by_state =
        ops::gelu_slope(Rows::cat(states, 1)).unsqueeze_dim::<3>(2) * starts.unsqueeze_dim(0);

    let times = Rows::cat(times, 1);
    let linear = network.linear(modalities, CLOCK, ops::gelu(times.clone()));
    let [alpha, beta] = halves(ops::softplus(linear.clone()));
    let by_shapes = Rows::cat(vec![beta.clone(), -alpha.clone()], 1) / (alpha + beta).square();
    let clock = network.layer(modalities, CLOCK)[0].clone().transpose();
    (by_state, ops::matmul(by_shapes * sigmoid(linear), clock) * ops::gelu_slope(times))
}

/// The field with its Jacobian, which is linear in the hidden units' slopes.
struct Linearised<'a, B: Backend> {
    network: &'a Network<B>,
    /// For each half of the field, each hidden unit's outer product of its weights in and out.
    units: Vec<Rows<B>>,
}

impl<'a, B: Backend> Linearised<'a, B> {
    fn new(network: &'a Network<B>) -> Self {
        let latent = network.architecture().latent();
        let weight = |layer| network.layer(latent.len(), layer)[0].clone();
        let halves = weight(FIELD_HIDDEN).transpose().chunk(latent.len(), 0).into_iter();
        let halves = halves.zip(weight(FIELD_OUTPUT).split_with_sizes(latent.to_vec(), 1));
        let outer = |(into, out): (Rows<B>, Rows<B>)| {
            ops::products(into.unsqueeze_dim::<3>(2), out.unsqueeze_dim(1)).flatten(1, 2)
        };
        Self { network, units: halves.map(outer).collect() }
    }

    /// As `[cells, coordinate, its velocity]`.
    fn jacobians(&self, latent: Rows<B>) -> Tangents<B> {
        let [cells, joint] = latent.dims();
        let halves = self.units.len();
        let slopes =
            ops::gelu_slope(self.network.linear(halves, FIELD_HIDDEN, latent)).chunk(halves, 1);
        let half = |(slopes, units): (Rows<B>, &Rows<B>)| {
            ops::matmul(slopes, units.clone()).reshape([cells, joint, units.dims()[1] / joint])
        };
        Tensor::cat(slopes.into_iter().zip(&self.units).map(half).collect(), 2)
    }
}

impl<B: Backend> Field<B> for Linearised<'_, B> {
    fn slope(&self, time: Time<B>, state: Rows<B>) -> Rows<B> {
        self.network.slope(time, state)
    }
}

impl<B: Backend> TangentField<B> for Linearised<'_, B> {
    fn slope_and_tangents(
        &self,
        time: Time<B>,
        state: Rows<B>,
        tangents: Tangents<B>,
    ) -> (Rows<B>, Tangents<B>) {
        (self.slope(time, state.clone()), ops::products(tangents, self.jacobians(state)))
    }
}
