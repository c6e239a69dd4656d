//! From RNA velocities of some genes to a velocity among the points.

use dynavelo_core::stats::{percentile, thinned};
use dynavelo_core::{DataError, Guide, Multiome};
use dynavelo_graph::nearest_in;
use ndarray::{Array1, Array2, Axis};
use rayon::prelude::*;

use crate::layout::{Layout, Point, Square, to_points, to_rows};
use crate::loadings::Loadings;
use crate::votes::Votes;

/// How strongly a velocity is drawn towards the directions in which its neighbours spread.
const RIDGE: f32 = 0.05;
const PROBE_CELLS: usize = 1000;
/// The check of a guide looks at least across the nearest fiftieth of the probes.
const PROBES_PER_PARTNER: usize = 50;
const CELLS_AT_ONCE: usize = 128;
const BIAS_ROUNDS: usize = 2;
const SMOOTHING_ROUNDS: usize = 2;
/// No cell is faster than this many times the median of its neighbours.
const MOST_SPEED: f32 = 2.0;
/// No gene has more say than the one at this percentile.
const MOST_INFLUENCE: f64 = 90.0;
/// Every tenth gene is withheld, from a guide that has enough of them.
const WITHHOLD_ONE_IN: usize = 10;
const FEWEST_TO_WITHHOLD: usize = 100;

/// A guide on the scale of log expression.
pub(crate) struct VelocityGuide<'a> {
    guide: &'a Guide,
    rows: &'a [usize],
    layout: &'a Layout,
    /// The genes in use, as positions in the guide.
    genes: Vec<usize>,
    loadings: Loadings,
    /// One over each gene's noise.
    weights: Array1<f32>,
    /// Batches × genes: the multiple of a gene's own level that a wrong degradation rate adds.
    biases: Array2<f32>,
    /// Some cells of each batch.
    probes: Vec<Vec<usize>>,
    /// The matrix columns of the genes that are not used.
    pub withheld: Vec<usize>,
}

impl<'a> VelocityGuide<'a> {
    pub fn new(
        guide: &'a Guide,
        data: &'a Multiome,
        layout: &'a Layout,
        loadings: &Loadings,
    ) -> Result<Self, DataError> {
        let rna = data.rna();
        let mut known = guide.places(data.rna())?;
        known.sort_by_key(|(_, place)| &rna.matrix().features()[rna.columns()[*place]]);
        let enough = known.len() >= FEWEST_TO_WITHHOLD;
        let (withheld, used): (Vec<_>, Vec<_>) = (known.into_iter().enumerate())
            .partition(|(rank, _)| enough && rank.is_multiple_of(WITHHOLD_ONE_IN));
        let (genes, places): (Vec<_>, Vec<_>) = used.into_iter().map(|(_, gene)| gene).unzip();
        if genes.is_empty() {
            return Err(DataError::EmptyGuide);
        }
        let members = layout.batches.members(data.cells_by_name());
        let mut this = Self {
            weights: Array1::ones(genes.len()),
            biases: Array2::zeros((members.len(), genes.len())),
            loadings: loadings.of_features(&places),
            probes: members.iter().map(|cells| thinned(cells, PROBE_CELLS)).collect(),
            withheld: withheld.into_iter().map(|(_, (_, place))| rna.columns()[place]).collect(),
            rows: rna.rows(),
            guide,
            layout,
            genes,
        };
        let some_cells = thinned(&this.probes.concat(), 2 * PROBE_CELLS);
        this.weights = this.inverse_noise(&some_cells);
        this.limit_influence(&some_cells);
        Ok(this)
    }

    /// The levels of the genes in these cells, and their velocities less the biases.
    fn values(&self, cells: &[usize]) -> (Array2<f32>, Array2<f32>) {
        let batches: Vec<_> = cells.iter().map(|cell| self.layout.batches.codes()[*cell]).collect();
        let points = to_rows(cells.iter().map(|cell| self.layout.points[*cell]));
        let levels = self.loadings.at(&points, &batches);
        let mut velocities = Array2::zeros(levels.dim());
        for (row, mut out) in velocities.rows_mut().into_iter().enumerate() {
            let given = self.guide.row(self.rows[cells[row]]);
            let biases = self.biases.row(batches[row]);
            let genes = self.genes.iter().zip(levels.row(row)).zip(biases);
            for (out, ((gene, level), bias)) in out.iter_mut().zip(genes) {
                // The derivative of log(1 + s) is that of s, over 1 + s.
                let value = given[*gene] * (-level.max(0.0)).exp() - bias * level;
                *out = if value.is_finite() { value } else { 0.0 };
            }
        }
        (levels, velocities)
    }

    fn inverse_noise(&self, cells: &[usize]) -> Array1<f32> {
        let farthest = |cell: &usize| self.layout.neighbours.of(*cell).last().unwrap_or(*cell);
        let others: Vec<_> = cells.iter().map(farthest).collect();
        let differences = self.values(cells).1 - self.values(&others).1;
        let noise = differences.mapv(f64::from).pow2().sum_axis(Axis(0)).sqrt().mapv(|n| n as f32);
        let mut positive: Vec<f32> = noise.iter().copied().filter(|noise| *noise > 0.0).collect();
        let usual = if positive.is_empty() { 1.0 } else { percentile(&mut positive, 50.0) };
        noise.mapv(|noise| if noise > 0.0 { (noise / usual).hypot(0.3).recip() } else { 1.0 })
            * (cells.len() as f32).sqrt()
            / usual
    }

    /// Lowers the weights of the genes that would outvote the rest, as any one may have its kinetics wrong.
    fn limit_influence(&mut self, cells: &[usize]) {
        let steps = self.long_steps(cells).dot(&self.loadings.slopes);
        let votes = steps * self.values(cells).1 * self.weights.pow2();
        let mut influences = votes.abs().sum_axis(Axis(0));
        let most = percentile(&mut influences.to_vec(), MOST_INFLUENCE);
        influences.mapv_inplace(|influence| if influence > most { most / influence } else { 1.0 });
        self.weights *= &influences.sqrt();
    }

    /// How clearly the genes favour the order of `times` in these cells over its reverse, as a z-score.
    pub fn support(&self, times: &[f32], cells: &[usize]) -> f32 {
        let cells = thinned(cells, 2 * PROBE_CELLS);
        let onward = |cell: &usize| {
            let (trend, _) =
                self.layout.trend(&self.layout.neighbours.within_two_steps(*cell), times);
            trend.try_normalize(0.0).unwrap_or(Point::zeros())
        };
        let steps = to_rows(cells.par_iter().map(onward).collect::<Vec<_>>());
        let votes = steps.dot(&self.loadings.slopes) * self.values(&cells).1;
        let votes = votes.sum_axis(Axis(0)) * self.weights.pow2();
        votes.sum() / votes.dot(&votes).sqrt().max(f32::MIN_POSITIVE)
    }

    /// Two standard errors, or less where the genes are too few to give as much.
    pub fn support_needed(&self) -> f32 {
        (0.2 * (self.genes.len() as f32).sqrt()).min(2.0)
    }

    /// The genes' votes on steps among these cells, which are one island.
    ///
    /// What a whole batch or island has in common is no evidence, or resting types would seem to move.
    pub fn votes(&self, island: &[usize]) -> Votes {
        let mut votes = Votes::default();
        let batches = self.layout.batches.members(island.iter().copied());
        for batch in batches.into_iter().filter(|cells| !cells.is_empty()) {
            let cells = thinned(&batch, PROBE_CELLS);
            let steps = self.long_steps(&cells).dot(&self.loadings.slopes);
            let of_voters = |voters: &[usize]| {
                (&steps * self.beyond_levels(voters) * self.weights.pow2()).mapv(f64::from)
            };
            let nearest = |cell: &usize| self.layout.neighbours.of(*cell).next().unwrap_or(*cell);
            let own = of_voters(&cells);
            let next = of_voters(&cells.iter().map(nearest).collect::<Vec<_>>());
            for (own, next) in own.rows().into_iter().zip(next.rows()) {
                votes.add(own, next);
            }
        }
        votes
    }

    /// From each cell to a distant neighbour. Among very many cells, a step to a near one is mostly noise.
    fn long_steps(&self, cells: &[usize]) -> Array2<f32> {
        let points = to_rows(cells.iter().map(|cell| self.layout.points[*cell]));
        let around =
            nearest_in(points.view(), points.view(), cells.len().div_ceil(PROBES_PER_PARTNER));
        let farthest = |(cell, around): (&usize, Vec<usize>)| {
            let others =
                self.layout.partners(*cell).chain(around.iter().map(|probe| cells[*probe]));
            let steps = others.map(|other| self.layout.points[other] - self.layout.points[*cell]);
            steps.max_by(|a, b| a.norm().total_cmp(&b.norm())).unwrap_or(Point::zeros())
        };
        to_rows(cells.iter().zip(around).map(farthest))
    }

    /// Velocities without what is proportional to a gene's own level, as unspliced counts without
    /// any information give just that.
    fn beyond_levels(&self, cells: &[usize]) -> Array2<f32> {
        let (levels, mut velocities) = self.values(cells);
        // A count's share in one plus the count: a multiple of the count, on this scale.
        let mut shares = levels.mapv(|level| -(-level.max(0.0)).exp_m1());
        shares -= &(&levels * &slopes(&shares, &levels));
        for own in [levels, shares] {
            velocities -= &(&own * &slopes(&velocities, &own));
        }
        velocities
    }

    /// Agreement grows with the number of genes, as a test's reliability does with its items.
    pub fn agreement_needed(&self) -> f32 {
        let signal = 0.015 * self.genes.len() as f32;
        (signal / (2.0 + signal)).clamp(0.25, 0.6)
    }

    /// For each cell, the move among its neighbours that explains the guide best.
    pub fn carry(&mut self) -> Vec<Point> {
        for _ in 0..BIAS_ROUNDS {
            for (batch, cells) in self.probes.iter().enumerate() {
                let (levels, velocities) = self.values(cells);
                let moves = to_rows(self.solve(cells)).dot(&self.loadings.slopes);
                let left = &velocities - &moves * &slopes(&velocities, &moves);
                self.biases.row_mut(batch).scaled_add(1.0, &slopes(&left, &levels));
            }
        }
        let all: Vec<usize> = (0..self.layout.cells()).collect();
        let moves = self.without_outliers(&self.solve(&all));
        (0..SMOOTHING_ROUNDS).fold(moves, |moves, _| self.layout.smooth_points(&moves))
    }

    /// Slows the cells that far outrun their neighbours. Once smoothed, one would steer them all.
    fn without_outliers(&self, moves: &[Point]) -> Vec<Point> {
        self.layout.each(|cell| {
            let around = self.layout.neighbours.of(cell).map(|other| moves[other].norm());
            moves[cell]
                .cap_magnitude(MOST_SPEED * percentile(&mut around.collect::<Vec<_>>(), 50.0))
        })
    }

    /// Regression under a normal prior whose covariance is the scatter of the neighbours.
    fn solve(&self, cells: &[usize]) -> Vec<Point> {
        let weighted = &self.loadings.slopes * &self.weights.pow2();
        let gram = weighted.dot(&self.loadings.slopes.t());
        let gram = Square::from_fn(|row, column| gram[[row, column]]);

        let solve = |(cell, pull): (&usize, Point)| {
            let scatter = self.layout.scatter(*cell);
            let system = scatter * gram;
            let solution = (system + Square::identity() * (RIDGE * system.trace()))
                .lu()
                .solve(&(scatter * pull));
            solution.filter(|solution| solution.norm().is_finite()).unwrap_or(Point::zeros())
        };
        let block = |cells: &[usize]| {
            let pulls = to_points(self.values(cells).1.dot(&weighted.t()).view());
            cells.iter().zip(pulls).map(solve).collect::<Vec<_>>()
        };
        cells.par_chunks(CELLS_AT_ONCE).flat_map_iter(block).collect()
    }
}

/// For each column, the slope of `values` on `on` through the origin.
fn slopes(values: &Array2<f32>, on: &Array2<f32>) -> Array1<f32> {
    (values * on).sum_axis(Axis(0)) / on.pow2().sum_axis(Axis(0)).mapv(|sum| sum.max(1e-30))
}
