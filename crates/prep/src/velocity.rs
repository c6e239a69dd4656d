//! RNA velocity by the steady-state and stochastic models (La Manno et al. 2018; Bergen et al. 2020).

use dynavelo_core::stats::percentile;
use dynavelo_core::{Csr, vectorised};
use dynavelo_graph::Smoother;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::PrepError;

const MIN_SHARED_COUNTS: f32 = 10.0;
const MIN_R2: f32 = 0.01;
const MIN_GAMMA: f32 = 0.01;
const EXTREME_PERCENTILE: f64 = 95.0;
/// Genes per pass, so that no dense matrix of all genes is held.
const LANES: usize = 16;
/// Genes that are cut out of the whole matrices at once, as finding them in a long row is slow.
const STRIP: usize = 256;

/// How a gene's steady-state ratio is estimated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum VelocityModel {
    /// From first moments, in the most extreme cells.
    #[serde(alias = "deterministic")]
    SteadyState,
    /// From first and second moments.
    #[default]
    Stochastic,
}

/// Spliced and unspliced abundances of the same cells and genes.
#[derive(Clone, Debug, PartialEq)]
pub struct Splicing {
    /// s.
    pub spliced: Csr,
    /// u.
    pub unspliced: Csr,
}

/// One gene's fit. Its velocity is `Mu - gamma × Ms`, where M is the smoothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Kinetics {
    /// The ratio of unspliced to spliced at steady state.
    pub gamma: f32,
    /// How much of Mu the steady-state ratio explains.
    pub r2: f32,
    /// Whether the fit is good enough for the gene to guide training.
    pub is_velocity_gene: bool,
}

impl Splicing {
    /// Whether each gene has at least ten counts in the cells that have both of its forms.
    pub fn has_shared_counts(&self) -> Vec<bool> {
        let [cells, genes] = self.spliced.shape();
        let mut shared = vec![0.0; genes];
        let mut row = vec![0.0; genes];
        for cell in 0..cells {
            self.spliced.row(cell).for_each(|(gene, count)| row[gene] = count);
            for (gene, count) in
                self.unspliced.row(cell).filter(|(gene, count)| *count > 0.0 && row[*gene] > 0.0)
            {
                shared[gene] += count + row[gene];
            }
            self.spliced.row(cell).for_each(|(gene, _)| row[gene] = 0.0);
        }
        shared.into_iter().map(|count| count >= MIN_SHARED_COUNTS).collect()
    }

    /// Fits the `eligible` genes of normalised abundances. The others get NaN.
    pub fn kinetics(
        &self,
        smoother: &Smoother,
        eligible: &[bool],
        model: VelocityModel,
    ) -> Result<Vec<Kinetics>, PrepError> {
        let fit_strip = |(strip, eligible): (usize, &[bool])| {
            let genes = strip * STRIP..strip * STRIP + eligible.len();
            let mut fits = Vec::new();
            let strip = Self {
                spliced: self.spliced.column_range(genes.clone()),
                unspliced: self.unspliced.column_range(genes),
            };
            let mut moments = vec![Vec::new(); LANES];
            for (block, eligible) in eligible.chunks(LANES).enumerate() {
                if eligible.contains(&true) {
                    strip.moments(smoother, block * LANES, &mut moments);
                }
                let unfitted = Kinetics { gamma: f32::NAN, r2: f32::NAN, is_velocity_gene: false };
                fits.extend(eligible.iter().zip(&moments).map(|(eligible, moments)| {
                    if *eligible { fit(moments, model) } else { unfitted }
                }));
            }
            fits
        };
        let mut fits: Vec<Kinetics> =
            eligible.par_chunks(STRIP).enumerate().flat_map_iter(fit_strip).collect();
        let found = |fits: &[Kinetics]| fits.iter().filter(|fit| fit.is_velocity_gene).count() >= 2;
        if !found(&fits) {
            let least = percentile(
                &mut fits.iter().map(|fit| fit.r2).filter(|r2| !r2.is_nan()).collect::<Vec<_>>(),
                80.0,
            );
            fits.iter_mut().for_each(|fit| fit.is_velocity_gene = fit.r2 > least);
        }
        if found(&fits) { Ok(fits) } else { Err(PrepError::NoVelocityGenes) }
    }

    /// For each gene from `first` on, each cell's smoothed s, u, s² and us.
    fn moments(&self, smoother: &Smoother, first: usize, moments: &mut [Vec<[f32; 4]>]) {
        let cells = self.spliced.shape()[0];
        let mut values = vec![[[0.0; LANES]; 2]; cells];
        for (cell, forms) in values.iter_mut().enumerate() {
            for (lanes, matrix) in forms.iter_mut().zip([&self.spliced, &self.unspliced]) {
                matrix
                    .row_within(cell, first..first + LANES)
                    .for_each(|(gene, value)| lanes[gene - first] = value);
            }
        }
        moments.iter_mut().for_each(Vec::clear);
        vectorised!({
            for cell in 0..cells {
                let [s, u, ss, us] = smoother.mean(
                    cell,
                    &values,
                    #[inline(always)]
                    |[s, u]| {
                        let mut ss = *s;
                        let mut us = *u;
                        for lane in 0..LANES {
                            ss[lane] *= s[lane];
                            us[lane] *= s[lane];
                        }
                        [*s, *u, ss, us]
                    },
                );
                for (lane, gene) in moments.iter_mut().enumerate() {
                    gene.push([s[lane], u[lane], ss[lane], us[lane]]);
                }
            }
        });
    }
}

fn fit(moments: &[[f32; 4]], model: VelocityModel) -> Kinetics {
    let largest = |part: usize| moments.iter().fold(0.0, |most: f32, cell| most.max(cell[part]));
    let most_spliced = largest(0);
    let most_unspliced = largest(1);
    let top = |values: Vec<f32>| {
        let least = percentile(&mut values.clone(), EXTREME_PERCENTILE);
        values.into_iter().map(move |value| value >= least)
    };
    let sums = moments
        .iter()
        .map(|cell| cell[0] / most_spliced.max(1e-3) + cell[1] / most_unspliced.max(1e-3));
    let extreme: Vec<bool> = top(sums.collect()).collect();
    let first = || moments.iter().map(|[s, u, ..]| (*s, *u));
    let all = Line::through(first());
    let gamma =
        Line::through(first().zip(&extreme).filter_map(|(pair, extreme)| extreme.then_some(pair)))
            .slope();
    let r2 = (1.0 - all.squared_residuals(gamma) / (all.count * all.residual_variance(0.0))) as f32;
    let r2 = if r2.is_finite() { r2 } else { 0.0 };
    let is_velocity_gene =
        r2 > MIN_R2 && gamma as f32 > MIN_GAMMA && most_spliced > 0.0 && most_unspliced > 0.0;
    if !(is_velocity_gene && model == VelocityModel::Stochastic) {
        return Kinetics { gamma: gamma as f32, r2, is_velocity_gene };
    }
    let high =
        top(first().map(|(s, _)| s).collect()).zip(extreme).map(|(high, extreme)| high || extreme);
    let steady = Line::through(first().zip(high).filter_map(|(pair, high)| high.then_some(pair)));
    let second = Line::through(moments.iter().map(|[s, u, ss, us]| (2.0 * ss - s, 2.0 * us + u)));
    let first_noise = all.residual_variance(gamma);
    let second_noise = second.residual_variance(second.slope());
    let joint = (steady.xy / first_noise + second.xy / second_noise)
        / (steady.xx / first_noise + second.xx / second_noise);
    Kinetics { gamma: if joint.is_finite() { joint } else { gamma } as f32, r2, is_velocity_gene }
}

/// The sums for a regression through the origin.
#[derive(Default)]
struct Line {
    count: f64,
    x: f64,
    y: f64,
    xx: f64,
    xy: f64,
    yy: f64,
}

impl Line {
    fn through(points: impl Iterator<Item = (f32, f32)>) -> Self {
        points.map(|(x, y)| (f64::from(x), f64::from(y))).fold(Self::default(), |sum, (x, y)| {
            Self {
                count: sum.count + 1.0,
                x: sum.x + x,
                y: sum.y + y,
                xx: sum.xx + x * x,
                xy: sum.xy + x * y,
                yy: sum.yy + y * y,
            }
        })
    }

    fn slope(&self) -> f64 {
        if self.xx > 0.0 { self.xy / self.xx } else { 0.0 }
    }

    fn squared_residuals(&self, slope: f64) -> f64 {
        self.yy - 2.0 * slope * self.xy + slope * slope * self.xx
    }

    fn residual_variance(&self, slope: f64) -> f64 {
        self.squared_residuals(slope) / self.count
            - ((self.y - slope * self.x) / self.count).powi(2)
    }
}
