//! What each method predicts for a knock-out of every TF.

use dynavelo::Analysis;
use dynavelo::core::monitor::Silent;
use dynavelo::core::{Fitted, Matrix};
use dynavelo::graph::{Neighbours, Smoother, usual_components};
use dynavelo::grn::Circuit;
use dynavelo::perturb::{Levels, Prediction, Replay};
use dynavelo::trajectory::Fates;
use nalgebra::DMatrix;
use ndarray::{Array1, Array2, Axis, s};
use rayon::prelude::*;

use crate::Result;

/// CellOracle's defaults (Kamimoto et al. 2023): the ridge penalty, the rounds, and the share of cells to smooth over.
const PENALTY: f64 = 10.0;
const ROUNDS: usize = 3;
const SMOOTHED_SHARE: f32 = 0.025;

/// One method's prediction for one TF.
pub struct Predicted {
    /// In each gene's mean over all cells.
    pub genes: Array1<f32>,
    /// In each type's share of all cells.
    pub types: Array1<f32>,
    /// For each terminal type; negative if it is impaired.
    pub lineages: Vec<f32>,
}

/// A wild type, as the methods see it.
pub struct WildType<'a> {
    pub circuit: Circuit,
    pub fates: Fates<'a>,
    pub expression: Array2<f32>,
    /// Each type's cells.
    members: Vec<Vec<usize>>,
    /// Types × genes.
    centroids: Array2<f32>,
    /// The mean of the earliest tenth of the cells.
    start: Array1<f32>,
}

impl From<&Prediction> for Predicted {
    fn from(prediction: &Prediction) -> Self {
        Self {
            genes: prediction.changes.slice(s![-1, ..]).to_owned(),
            types: prediction.type_changes.clone(),
            lineages: prediction.lineages.iter().map(|lineage| lineage.change).collect(),
        }
    }
}

impl<'a> WildType<'a> {
    pub fn new(analysis: &'a Analysis, terminal: Option<&str>) -> Result<Self> {
        let fitted = analysis.fitted();
        let expression = fitted.data().inputs(&fitted.all_cells()).remove(0);
        let members: Vec<_> = fitted.parts().into_iter().map(|(_, cells)| cells).collect();
        let mut centroids = Array2::zeros((0, expression.ncols()));
        for cells in &members {
            centroids.push_row(mean_of(&expression, cells).view())?;
        }
        let times = fitted.times()?;
        let mut cells = fitted.all_cells();
        cells.sort_by(|a, b| times[*a].total_cmp(&times[*b]));
        let start = mean_of(&expression, &cells[..cells.len() / 10]);
        Ok(Self {
            circuit: analysis.circuit(None, &Silent)?,
            fates: Fates::new(fitted, terminal)?,
            expression,
            members,
            centroids,
            start,
        })
    }

    pub fn fitted(&self) -> &Fitted {
        self.fates.fitted()
    }

    pub fn tfs(&self) -> &[usize] {
        self.fitted().features().tfs()
    }

    /// Our predictions for these sets of genes, each lost together.
    pub fn replayed(&self, knockouts: &[Vec<usize>]) -> Result<Vec<Prediction>> {
        let replay = Replay::new(&self.circuit, &self.fates)?;
        let levels = Levels::knockout(self.fitted());
        Ok(knockouts
            .par_iter()
            .map(|genes| replay.predict(&levels.perturbation(genes, None)))
            .collect())
    }

    /// Ours for each TF alone.
    pub fn screen(&self) -> Result<Vec<Prediction>> {
        self.replayed(&Vec::from_iter(self.tfs().iter().map(|tf| vec![*tf])))
    }

    /// The other methods, each with a prediction for every TF.
    pub fn baselines(&self) -> Vec<(&'static str, Vec<Predicted>)> {
        let for_each_tf = |changes: &(dyn Fn(usize) -> Array2<f32> + Sync)| {
            (0..self.tfs().len())
                .into_par_iter()
                .map(|tf| self.predicted(tf, changes(tf)))
                .collect()
        };
        let centred = &self.expression - mean_of(&self.expression, &self.fitted().all_cells());
        let covariances = centred.select(Axis(1), self.tfs()).t().dot(&centred);
        let by_covariance = |tf: usize| {
            let gene = self.tfs()[tf];
            let slopes = &covariances.row(tf) / covariances[[tf, gene]].max(1e-9);
            -&self.centroids.column(gene).insert_axis(Axis(1)) * slopes.insert_axis(Axis(0))
        };
        let slopes = self.ridge_slopes();
        let nothing = || self.predicted(0, Array2::zeros(self.centroids.dim()));
        let by_expression = |gene: &usize| {
            let levels =
                self.fates.terminal_types().iter().map(|group| -self.centroids[[*group, *gene]]);
            Predicted { lineages: levels.collect(), ..nothing() }
        };
        vec![
            ("CellOracle's method", for_each_tf(&|tf| self.propagated(tf, &slopes))),
            ("covariance", for_each_tf(&by_covariance)),
            ("the TF's expression", self.tfs().iter().map(by_expression).collect()),
            ("nothing changes", self.tfs().iter().map(|_| nothing()).collect()),
        ]
    }

    /// Each type's share of these cells, when each is labelled by the nearest centroid in all genes but one.
    pub fn shares(&self, cells: &Array2<f32>, left_out: usize) -> Array1<f32> {
        let mut centroids = self.centroids.clone();
        centroids.column_mut(left_out).fill(0.0);
        let distances = centroids.pow2().sum_axis(Axis(1)) - cells.dot(&centroids.t()) * 2.0;
        let mut shares = Array1::zeros(centroids.nrows());
        for row in distances.rows() {
            let nearest = (0..row.len()).min_by(|a, b| row[*a].total_cmp(&row[*b]));
            shares[nearest.unwrap_or(0)] += 1.0 / cells.nrows() as f32;
        }
        shares
    }

    /// From types × genes of changes. A lineage's change is the share of its way from the start that it gains.
    fn predicted(&self, tf: usize, mut changes: Array2<f32>) -> Predicted {
        let gene = self.tfs()[tf];
        changes.column_mut(gene).fill(0.0);
        let moves = changes.select(Axis(0), self.fitted().groups().codes());
        let lineage = |group: &usize| {
            let way = &self.centroids.row(*group) - &self.start;
            changes.row(*group).dot(&way) / way.dot(&way)
        };
        Predicted {
            genes: moves.sum_axis(Axis(0)) / moves.nrows() as f32,
            types: self.shares(&(moves + &self.expression), gene)
                - self.shares(&self.expression, gene),
            lineages: self.fates.terminal_types().iter().map(lineage).collect(),
        }
    }

    /// For each type, TFs × genes: a ridge regression of smoothed expression, in which no TF explains itself.
    fn ridge_slopes(&self) -> Vec<Array2<f32>> {
        let expression = Matrix::from(self.expression.clone());
        let places = usual_components(&expression.clone().into_sparse());
        let neighbours =
            Neighbours::search(places.view(), (SMOOTHED_SHARE * places.nrows() as f32) as usize);
        let smoothed = Smoother::nearest(&neighbours).smooth(&expression);
        let count = self.tfs().len();
        let of_type = |cells: &Vec<usize>| {
            let centred = smoothed.select(Axis(0), cells) - mean_of(&smoothed, cells);
            let products = centred.select(Axis(1), self.tfs()).t().dot(&centred);
            let among =
                DMatrix::from_fn(count, count, |a, b| f64::from(products[[a, self.tfs()[b]]]));
            let inverse = (among + DMatrix::identity(count, count) * PENALTY)
                .try_inverse()
                .expect("it is positive definite");
            let inverse = Array2::from_shape_fn((count, count), |at| inverse[at] as f32);
            let mut slopes = inverse.dot(&products);
            for (tf, gene) in self.tfs().iter().enumerate() {
                let own = slopes[[tf, *gene]] / inverse[[tf, tf]];
                slopes.column_mut(*gene).scaled_add(-own, &inverse.column(tf));
            }
            slopes
        };
        self.members.iter().map(of_type).collect()
    }

    fn propagated(&self, tf: usize, slopes: &[Array2<f32>]) -> Array2<f32> {
        let gene = self.tfs()[tf];
        let mut changes = Array2::zeros(self.centroids.dim());
        for ((mut change, levels), slopes) in
            changes.rows_mut().into_iter().zip(self.centroids.rows()).zip(slopes)
        {
            for _ in 0..ROUNDS {
                change[gene] = -levels[gene];
                let next = change
                    .select(Axis(0), self.tfs())
                    .insert_axis(Axis(0))
                    .dot(slopes)
                    .remove_axis(Axis(0));
                change.assign(&((next + levels).mapv(|level| level.max(0.0)) - levels));
            }
        }
        changes
    }
}

fn mean_of(values: &Array2<f32>, cells: &[usize]) -> Array1<f32> {
    values.select(Axis(0), cells).sum_axis(Axis(0)) / cells.len() as f32
}
