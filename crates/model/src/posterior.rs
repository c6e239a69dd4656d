use std::sync::OnceLock;

use burn::tensor::backend::Backend;
use dynavelo_backend::{Rows, host};
use dynavelo_core::random::Generator;
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::beta::Beta;

/// What the encoders believe of each cell: z(0) is normal, and t follows a beta distribution.
#[derive(Clone, Debug)]
pub struct Posterior<B: Backend> {
    /// The mean of z(0).
    pub start_mean: Rows<B>,
    /// The standard deviation of z(0).
    pub start_std: Rows<B>,
    /// The first shape of t, as `[cells, 1]`.
    pub alpha: Rows<B>,
    /// The second shape of t, as `[cells, 1]`.
    pub beta: Rows<B>,
    /// Both shapes on the host, which has to wait for them.
    times: OnceLock<Vec<Beta>>,
}

/// A start and a time for each cell.
#[derive(Clone, Debug)]
pub struct Draw<B: Backend> {
    /// z(0).
    pub start: Rows<B>,
    /// t, as `[cells, 1]`.
    pub time: Rows<B>,
}

impl<B: Backend> Posterior<B> {
    /// From the mean and standard deviation of z(0), and the shapes of t.
    pub fn new([start_mean, start_std]: [Rows<B>; 2], [alpha, beta]: [Rows<B>; 2]) -> Self {
        Self { start_mean, start_std, alpha, beta, times: OnceLock::new() }
    }

    /// The posterior means.
    pub fn mean(&self) -> Draw<B> {
        let time = self.alpha.clone() / (self.alpha.clone() + self.beta.clone());
        Draw { start: self.start_mean.clone(), time }
    }

    /// One sample for each cell, from that cell's generator. Gradients pass through it.
    pub fn sample(&self, generators: &mut [Generator]) -> Draw<B> {
        self.draw(generators, |beta, generator| beta.sample(generator))
    }

    /// As [`sample`](Self::sample), but slower, and with the same generators a small change in
    /// the posterior always makes a small change in the sample.
    pub fn coupled_sample(&self, generators: &mut [Generator]) -> Draw<B> {
        self.draw(generators, |beta, generator| beta.quantile(generator.random()))
    }

    fn draw(
        &self,
        generators: &mut [Generator],
        time: impl Fn(Beta, &mut Generator) -> f64,
    ) -> Draw<B> {
        let shape = self.start_mean.dims();
        let mut noise = Vec::with_capacity(shape[0] * shape[1]);
        for generator in generators.iter_mut() {
            noise.extend((0..shape[1]).map(|_| generator.sample::<f32, _>(StandardNormal)));
        }
        let noise = host::upload(noise, shape, &self.start_mean.device());
        let tracked = B::ad_enabled(&self.alpha.device());
        let time = self.of_time(|cell, beta| {
            let time = time(beta, &mut generators[cell]);
            (time, if tracked { beta.sample_gradient(time) } else { [0.0; 2] })
        });
        Draw { start: self.start_mean.clone() + self.start_std.clone() * noise, time }
    }

    /// Each cell's distribution of t.
    pub fn times(&self) -> &[Beta] {
        self.times.get_or_init(|| {
            let shapes = [&self.alpha, &self.beta].map(|shape| host::constant(shape.clone()));
            let shapes = host::download(Rows::cat(shapes.into(), 1));
            let beta = |[alpha, beta]: &[f32; 2]| Beta {
                alpha: f64::from(*alpha),
                beta: f64::from(*beta),
            };
            shapes.as_chunks().0.iter().map(beta).collect()
        })
    }

    /// A function of each cell's distribution of t, as `[cells, 1]`, that gradients pass through.
    ///
    /// `function` gets the row and returns the value and its derivatives by both shapes. It runs
    /// on the host, because burn has no gamma functions.
    pub fn of_time(&self, mut function: impl FnMut(usize, Beta) -> (f64, [f64; 2])) -> Rows<B> {
        let results: Vec<_> =
            self.times().iter().enumerate().map(|(row, beta)| function(row, *beta)).collect();
        let column = |part: fn(&(f64, [f64; 2])) -> f64| {
            let values = results.iter().map(|result| part(result) as f32).collect();
            host::upload(values, [results.len(), 1], &self.alpha.device())
        };
        let value = host::with_derivative(column(|r| r.0), self.alpha.clone(), column(|r| r.1[0]));
        host::with_derivative(value, self.beta.clone(), column(|r| r.1[1]))
    }
}
