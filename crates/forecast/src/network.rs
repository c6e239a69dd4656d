use burn::tensor::backend::Backend;
use dynavelo_backend::{Rows, host, ops};
use dynavelo_core::random::Seed;
use dynavelo_ode::{Field, OdeError, Span, Stepping, TSIT5, Time, Tolerance, solve};
use rand::RngExt;

pub(crate) const NAMES: [&str; 4] =
    ["hidden.weight", "hidden.bias", "output.weight", "output.bias"];

/// dx/dt = Linear(ReLU(Linear(x))), with twice as many hidden units as genes. Its parameters are as [`NAMES`].
#[derive(Clone, Debug)]
pub(crate) struct Network<B: Backend>(pub Vec<Rows<B>>);

pub(crate) fn shapes(genes: usize) -> [[usize; 2]; 4] {
    [[genes, 2 * genes], [1, 2 * genes], [2 * genes, genes], [1, genes]]
}

impl<B: Backend> Network<B> {
    /// Glorot's uniform weights into the hidden layer. All else is zero, so at first nothing changes.
    pub fn random(genes: usize, seed: Seed, device: &B::Device) -> Self {
        let mut random = seed.generator();
        let bound = (2.0 / genes as f32).sqrt();
        let parameter = |(shape, bound): ([usize; 2], f32)| {
            host::upload(
                (0..shape[0] * shape[1]).map(|_| bound * random.random_range(-1.0..1.0)).collect(),
                shape,
                device,
            )
        };
        Self(shapes(genes).into_iter().zip([bound, 0.0, 0.0, 0.0]).map(parameter).collect())
    }

    /// The same field for expression, from one for expression less `means`.
    pub fn uncentred(mut self, means: Rows<B>) -> Self {
        self.0[1] = self.0[1].clone() - ops::matmul(means, self.0[0].clone());
        self
    }

    /// A layer's output, with no ReLU.
    pub fn layer(&self, layer: usize, input: Rows<B>) -> Rows<B> {
        ops::linear(input, self.0[2 * layer].clone(), self.0[2 * layer + 1].clone())
    }

    pub fn velocity(&self, state: Rows<B>) -> Rows<B> {
        self.layer(1, relu(self.layer(0, state)))
    }
}

impl<B: Backend> Field<B> for Network<B> {
    fn slope(&self, _: Time<B>, state: Rows<B>) -> Rows<B> {
        self.velocity(state)
    }
}

pub(crate) fn relu<B: Backend>(values: Rows<B>) -> Rows<B> {
    ops::gate(values.clone(), values)
}

/// Follows a field for each row's duration.
pub(crate) fn advance<B: Backend>(
    field: &dyn Field<B>,
    start: Rows<B>,
    durations: Rows<B>,
) -> Result<Rows<B>, OdeError> {
    let stepping =
        Stepping::Adaptive(Tolerance { max_steps: 200, first_step: 0.5, ..Tolerance::new(1e-3) });
    Ok(solve(&TSIT5, &stepping, field, start, &Span::to(durations))?.end)
}
