//! Forecasts of all cells, and what knock-outs do to them.

use burn::tensor::backend::Backend;
use dynavelo_core::monitor::Monitor;
use dynavelo_core::parallel::in_chunks;
use dynavelo_core::tables::{RegulationRow, VarianceRow};
use dynavelo_core::{Moments, Multiome};
use dynavelo_perturb::SIGNIFICANCE;
use dynavelo_perturb::t_test::{TTest, adjusted};
use ndarray::{Array1, Array2, Axis};

use crate::{Clamp, ForecastError, Forecaster};

const CELLS_AT_ONCE: usize = 64;
const MOST_STEPS: usize = 1000;

/// How far a forecast goes, and what is held through it.
#[derive(Clone, Debug, PartialEq)]
pub struct Course {
    steps: usize,
    clamps: Vec<Clamp>,
}

/// A forecaster with the cells that it starts from.
#[derive(Clone, Copy)]
pub struct Forecasts<'a, B: Backend> {
    /// The forecaster.
    pub model: &'a Forecaster<B>,
    /// With its genes.
    pub data: &'a Multiome,
    /// Of each forecast.
    pub course: &'a Course,
}

impl Course {
    /// Checks that there are from 1 to 1,000 steps, and that each level is a log expression.
    pub fn new(steps: usize, clamps: Vec<Clamp>) -> Result<Self, ForecastError> {
        if !(1..=MOST_STEPS).contains(&steps) {
            return Err(ForecastError::Steps { steps });
        }
        match clamps.iter().find(|clamp| !(0.0..=100.0).contains(&clamp.level)) {
            Some(clamp) => Err(ForecastError::ClampLevel { level: clamp.level }),
            None => Ok(Self { steps, clamps }),
        }
    }

    /// The number of steps.
    pub fn steps(&self) -> usize {
        self.steps
    }
}

impl<'a, B: Backend> Forecasts<'a, B> {
    /// Hands `visit` each chunk of cells, with their start and their state after each step.
    ///
    /// Returns the genes by their variance over time within cells.
    pub fn stream<E: From<ForecastError> + Send>(
        &self,
        monitor: &dyn Monitor,
        mut visit: impl FnMut(&[usize], &[Array2<f32>]) -> Result<(), E>,
    ) -> Result<Vec<VarianceRow<'a>>, E> {
        let genes = self.model.genes();
        let mut variances = Array1::<f32>::zeros(genes.len());
        self.in_chunks(&[], monitor, |cells, mut states| {
            states.insert(0, self.data.inputs(cells).remove(0));
            let views: Vec<_> = states.iter().map(|state| state.view()).collect();
            let over_time = ndarray::stack(Axis(0), &views).expect("of one shape");
            variances +=
                &(over_time.var_axis(Axis(0), 1.0).sum_axis(Axis(0)) / self.data.cells() as f32);
            visit(cells, &states)
        })?;
        let row = |(gene, variance): (&'a String, f32)| VarianceRow { gene, variance };
        let mut rows: Vec<_> = genes.iter().zip(variances).map(row).collect();
        rows.sort_by(|a, b| b.variance.total_cmp(&a.variance));
        Ok(rows)
    }

    /// Hands `visit` what the knock-out of each set of genes does to every other gene by the last step.
    pub fn regulation<E: From<ForecastError>>(
        &self,
        knockouts: &[Vec<usize>],
        monitor: &dyn Monitor,
        mut visit: impl FnMut(Vec<RegulationRow>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut unperturbed = Vec::new();
        self.in_chunks(&[], monitor, |_, mut states| {
            unperturbed.extend(states.pop());
            Ok::<_, ForecastError>(())
        })?;
        let genes = self.model.genes();
        for (done, knocked) in knockouts.iter().enumerate() {
            monitor.progress("Knock-outs", done, knockouts.len()).map_err(ForecastError::from)?;
            let clamps: Vec<_> =
                knocked.iter().map(|gene| Clamp { gene: *gene, level: 0.0 }).collect();
            let mut changes = Moments::new(genes.len());
            self.in_chunks(&clamps, monitor, |cells, states| {
                let change =
                    &states[self.course.steps - 1] - &unperturbed[cells[0] / CELLS_AT_ONCE];
                changes.merge(&Moments::of(change.view()));
                Ok::<_, ForecastError>(())
            })?;
            let names: Vec<&str> = knocked.iter().map(|gene| genes[*gene].as_str()).collect();
            visit(tested(&names.join("+"), knocked, genes, &changes))?;
        }
        Ok(())
    }

    /// Hands `take` each chunk of cells with its forecast under these further clamps.
    fn in_chunks<E: From<ForecastError> + Send>(
        &self,
        more: &[Clamp],
        monitor: &dyn Monitor,
        mut take: impl FnMut(&[usize], Vec<Array2<f32>>) -> Result<(), E>,
    ) -> Result<(), E> {
        let clamps = [&self.course.clamps, more].concat();
        let forecast = |cells: &[usize]| {
            monitor.check().map_err(ForecastError::from)?;
            let start = self.data.inputs(cells).remove(0);
            Ok(self.model.forecast(start.view(), self.course.steps, &clamps)?)
        };
        let cells = Vec::from_iter(0..self.data.cells());
        in_chunks(&cells, CELLS_AT_ONCE, forecast, &mut take)
    }
}

fn tested<'a>(
    regulator: &'a str,
    knocked: &[usize],
    genes: &'a [String],
    changes: &Moments,
) -> Vec<RegulationRow<'a>> {
    let targets: Vec<usize> = (0..genes.len()).filter(|gene| !knocked.contains(gene)).collect();
    let tests: Vec<TTest> = targets.iter().map(|gene| TTest::one_sample(changes, *gene)).collect();
    let p: Vec<f64> = tests.iter().map(|test| test.p()).collect();
    let p_adj = adjusted(&p);
    let impact: f64 = targets.iter().map(|gene| changes.mean(*gene).abs()).sum();
    let row = |(at, target): (usize, usize)| RegulationRow {
        regulator,
        target: &genes[target],
        change: changes.mean(target) as f32,
        t: tests[at].t as f32,
        p: p[at],
        significant: p[at] < SIGNIFICANCE,
        p_adj: p_adj[at],
        impact: impact as f32,
    };
    targets.into_iter().enumerate().map(row).collect()
}
