//! Posterior prediction, in chunks of cells.

use std::ops::Range;

use burn::tensor::backend::Backend;
use dynavelo_backend::ops::Moments;
use dynavelo_backend::{Compute, Rows, host};
use dynavelo_core::Multiome;
use dynavelo_core::random::Seed;
use dynavelo_core::stats::ranks;
use dynavelo_ode::OdeError;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::{Model, ModelError, Outputs};

/// How the posterior is summarised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sampling {
    /// Samples per cell. Zero uses the posterior means of start and time. Default 100.
    pub samples: usize,
    /// Together with a cell's name, fixes its samples. Default 0.
    pub seed: u64,
}

impl Default for Sampling {
    fn default() -> Self {
        Self { samples: 100, seed: 0 }
    }
}

/// A quantity for each cell.
#[derive(Clone, Debug, PartialEq)]
pub struct Estimate {
    /// Its mean.
    pub mean: Array2<f32>,
    /// Its standard deviation, unless that needs samples and there were none.
    pub std: Option<Array2<f32>>,
}

/// The results for consecutive cells.
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    /// Which cells.
    pub cells: Range<usize>,
    /// t, in one column; exact.
    pub time: Estimate,
    /// z(0); exact.
    pub start: Estimate,
    /// z(t).
    pub latent: Estimate,
    /// f(z(t)).
    pub latent_velocity: Estimate,
    /// The decoded state of each modality.
    pub states: Vec<Estimate>,
    /// The velocity of each modality.
    pub velocities: Vec<Estimate>,
}

impl<B: Backend> Model<B> {
    /// Predicts every cell, and yields the results chunk by chunk, in order.
    ///
    /// Memory does not grow with the cells or the samples. A cell's result does not depend on the
    /// other cells or on the number of threads.
    pub fn predict<'a>(
        &'a self,
        data: &'a Multiome,
        sampling: Sampling,
        compute: &'a Compute<B>,
    ) -> Result<impl Iterator<Item = Result<Prediction, ModelError>> + 'a, ModelError> {
        self.check_aligned(data)?;
        let (cells, rows) = (data.cells(), compute.chunk_rows);
        let wave = 2 * rows * compute.workers.threads();
        Ok((0..cells).step_by(wave).flat_map(move |first| {
            let starts = (first..cells.min(first + wave)).step_by(rows);
            let chunks = starts.map(|start| start..cells.min(start + rows)).collect();
            compute
                .workers
                .map(chunks, |chunk| Ok(self.predict_chunk(data, chunk, rows, sampling)?))
        }))
    }

    fn predict_chunk(
        &self,
        data: &Multiome,
        cells: Range<usize>,
        rows: usize,
        sampling: Sampling,
    ) -> Result<Prediction, OdeError> {
        // Matrix products round differently at different sizes, so every chunk is padded to one.
        let padded: Vec<usize> = cells.clone().cycle().take(rows).collect();
        let posterior = self.network.encode(&self.network.inputs(data, &padded));
        let array = |tensor: Rows<B>| {
            let shape = (cells.len(), tensor.dims()[1]);
            let mut values = host::download(tensor);
            values.truncate(shape.0 * shape.1);
            Array2::from_shape_vec(shape, values).expect("truncated to the shape")
        };
        let estimate = |(mean, std)| Estimate { mean: array(mean), std: Some(array(std)) };

        let estimates: Vec<Estimate> = if sampling.samples == 0 {
            let outputs = listed(self.network.flow(posterior.mean(), &self.integrator)?);
            outputs.map(|mean| Estimate { mean: array(mean), std: None }).collect()
        } else {
            let seed = Seed(sampling.seed).named("predict");
            let mut generators: Vec<_> =
                padded.iter().map(|cell| seed.named(data.cell_name(*cell)).generator()).collect();
            let mut sample = || {
                self.network.flow(posterior.sample(&mut generators), &self.integrator).map(listed)
            };
            let mut moments: Vec<_> = sample()?.map(Moments::new).collect();
            for _ in 1..sampling.samples {
                moments.iter_mut().zip(sample()?).for_each(|(moments, value)| moments.push(value));
            }
            moments.into_iter().map(Moments::finish).map(estimate).collect()
        };

        let times = posterior.times();
        let column = |value: fn(crate::beta::Beta) -> f64| {
            Array2::from_shape_fn((cells.len(), 1), |(row, _)| value(times[row]) as f32)
        };
        let mut estimates = estimates.into_iter();
        let mut next = || estimates.next().expect("one for each listed output");
        let (latent, latent_velocity) = (next(), next());
        let (states, velocities) = data.modalities().iter().map(|_| (next(), next())).unzip();
        Ok(Prediction {
            time: Estimate {
                mean: column(|time| time.mean()),
                std: Some(column(|time| time.std())),
            },
            start: estimate((posterior.start_mean, posterior.start_std)),
            cells,
            latent,
            latent_velocity,
            states,
            velocities,
        })
    }
}

fn listed<B: Backend>(outputs: Outputs<B>) -> impl Iterator<Item = Rows<B>> {
    let decoded = outputs.decoded.into_iter().flat_map(|decoded| [decoded.state, decoded.velocity]);
    [outputs.latent, outputs.latent_velocity].into_iter().chain(decoded)
}

/// The rank of each cell's mean time, scaled to [0, 1].
pub fn latent_time(mean_times: &[f32]) -> Vec<f32> {
    let last = mean_times.len().saturating_sub(1).max(1) as f64;
    ranks(mean_times).into_iter().map(|rank| (rank / last) as f32).collect()
}
