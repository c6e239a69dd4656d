//! Posterior prediction, in chunks of cells.

use std::ops::Range;

use burn::tensor::backend::Backend;
use dynavelo_backend::ops::Moments;
use dynavelo_backend::{Compute, Rows, host};
use dynavelo_core::Multiome;
use dynavelo_core::dynamics::{Dynamics, DynamicsError};
use dynavelo_core::random::Seed;
use dynavelo_ode::OdeError;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::{Member, Model, ModelError, Outputs};

/// How the posterior is summarised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sampling {
    /// Samples per cell, shared out among the members. Zero uses the posterior means of start and time. Default 100.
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
    /// For an ensemble, the standard deviation between its members' means, with divisor n - 1.
    pub spread: Option<Array2<f32>>,
}

/// The results for consecutive cells. Members do not share a latent space, so the latent states are the first one's.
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

impl Prediction {
    /// The states and velocities of a model that has no latent space. The other estimates have no columns.
    pub fn of_any_model(
        model: &dyn Dynamics,
        data: &Multiome,
    ) -> impl Iterator<Item = Result<Self, DynamicsError>> {
        const CELLS_AT_ONCE: usize = 256;
        (0..data.cells()).step_by(CELLS_AT_ONCE).map(|first| {
            let cells = first..data.cells().min(first + CELLS_AT_ONCE);
            let snapshot = model.observe(&data.inputs(&Vec::from_iter(cells.clone())))?;
            let exact = |mean| Estimate { mean, std: None, spread: None };
            let nothing = exact(Array2::zeros((cells.len(), 0)));
            Ok(Self {
                cells,
                time: nothing.clone(),
                start: nothing.clone(),
                latent: nothing.clone(),
                latent_velocity: nothing,
                states: snapshot.states.into_iter().map(exact).collect(),
                velocities: snapshot.velocities.into_iter().map(exact).collect(),
            })
        })
    }
}

impl<B: Backend> Model<B> {
    /// Predicts every cell, and yields the results chunk by chunk, in order.
    ///
    /// Memory does not grow with the cells or the samples. A cell's result does not depend on the
    /// other cells or on the number of threads.
    ///
    /// ```
    /// use dynavelo_model::backend::Compute;
    /// use dynavelo_model::{Sampling, example};
    ///
    /// let compute = Compute::for_default_backend(None)?;
    /// let (data, model) = example::trained(&compute);
    /// let mut cells = 0;
    /// for chunk in model.predict(&data, Sampling { samples: 2, seed: 0 }, &compute)? {
    ///     cells += chunk?.velocities[0].mean.nrows();
    /// }
    /// assert_eq!(cells, data.cells());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn predict<'a>(
        &'a self,
        data: &'a Multiome,
        sampling: Sampling,
        compute: &'a Compute<B>,
    ) -> Result<impl Iterator<Item = Result<Prediction, ModelError>> + 'a, ModelError> {
        self.check_aligned(data)?;
        let cells = data.cells();
        let rows = compute.chunk_rows;
        compute.check_memory(0, [rows, data.features()])?;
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
        let samples = sampling.samples.div_ceil(self.members.len());
        let seed = Seed(sampling.seed).named("predict");
        let predict = |(index, member): (usize, &Member<B>)| {
            let seed = if index == 0 { seed } else { seed.numbered(index) };
            member.predict(data, cells.clone(), rows, (samples, seed))
        };
        let mut all =
            self.members.iter().enumerate().map(predict).collect::<Result<Vec<_>, _>>()?;
        if all.len() == 1 {
            return Ok(all.remove(0));
        }
        let mut first = all[0].clone();
        first.time = pooled(all.iter().map(|member| &member.time));
        for modality in 0..first.states.len() {
            first.states[modality] = pooled(all.iter().map(|member| &member.states[modality]));
            first.velocities[modality] =
                pooled(all.iter().map(|member| &member.velocities[modality]));
        }
        Ok(first)
    }
}

/// The mixture of several members' estimates.
fn pooled<'a>(members: impl ExactSizeIterator<Item = &'a Estimate> + Clone) -> Estimate {
    let count = members.len() as f32;
    let average = |parts: &mut dyn Iterator<Item = Array2<f32>>| {
        parts.reduce(|a, b| a + b).map(|sum| sum / count)
    };
    let mean =
        average(&mut members.clone().map(|member| member.mean.clone())).expect("there are members");
    let between = average(&mut members.clone().map(|member| (&member.mean - &mean).pow2()))
        .expect("there are members");
    let within = average(&mut members.filter_map(|member| Some(member.std.as_ref()?.pow2())));
    Estimate {
        std: within.map(|within| (within + &between).sqrt()),
        spread: Some((between * (count / (count - 1.0))).sqrt()),
        mean,
    }
}

impl<B: Backend> Member<B> {
    fn predict(
        &self,
        data: &Multiome,
        cells: Range<usize>,
        rows: usize,
        (samples, seed): (usize, Seed),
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
        let estimate =
            |(mean, std)| Estimate { mean: array(mean), std: Some(array(std)), spread: None };

        let estimates: Vec<Estimate> = if samples == 0 {
            let outputs = listed(self.flow(posterior.mean())?);
            outputs.map(|mean| Estimate { mean: array(mean), std: None, spread: None }).collect()
        } else {
            let mut generators: Vec<_> =
                padded.iter().map(|cell| seed.named(data.cell_name(*cell)).generator()).collect();
            let mut sample = || self.working_flow(posterior.sample(&mut generators)).map(listed);
            let mut moments: Vec<_> = sample()?.map(Moments::new).collect();
            for _ in 1..samples {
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
        let latent = next();
        let latent_velocity = next();
        let (states, velocities) = data.modalities().iter().map(|_| (next(), next())).unzip();
        Ok(Prediction {
            time: Estimate {
                mean: column(|time| time.mean()),
                std: Some(column(|time| time.std())),
                spread: None,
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
