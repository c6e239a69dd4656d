//! Whether the ODE itself carries cells through the right cell types.

use dynavelo::core::dynamics::{Course, RollOut};
use dynavelo::core::stats::{mean, percentile};
use dynavelo::core::{Groups, Multiome};
use dynavelo::graph::{nearest_in, scores_of_rows};
use ndarray::{Array1, Array2, Axis};

use crate::{Result, Scores};

const VOTERS: usize = 15;
const MOST_CELLS: usize = 400;

/// Names a decoded state after the observed cells nearest to it in their first 30 components.
pub struct Atlas<'a> {
    data: &'a Multiome,
    labels: &'a Groups,
    scores: Array2<f32>,
    means: Array1<f32>,
    axes: Array2<f32>,
    /// The median distance from a cell to its nearest neighbour.
    spacing: f32,
}

/// A cell type, and whether the state is as near to a cell as cells are to each other.
type Place<'a> = (&'a str, bool);

impl<'a> Atlas<'a> {
    pub fn new(data: &'a Multiome, labels: &'a Groups) -> Self {
        let scores = scores_of_rows(data.cells(), 30, |cells| data.rna().sparse_rows(cells));
        let values = data.rna().matrix().values().to_dense();
        let axes = values.t().dot(&scores) / scores.pow2().sum_axis(Axis(0));
        let near = nearest_in(scores.view(), scores.view(), 2);
        let gap = |(cell, near): (usize, &Vec<usize>)| {
            (&scores.row(cell) - &scores.row(near[1])).pow2().sum().sqrt()
        };
        let spacing = percentile(&mut near.iter().enumerate().map(gap).collect::<Vec<_>>(), 50.0);
        Self {
            data,
            labels,
            means: values.mean_axis(Axis(0)).expect("there are cells"),
            axes,
            spacing,
            scores,
        }
    }

    fn places(&self, states: &Array2<f32>) -> Vec<Place<'a>> {
        let points = (states - &self.means).dot(&self.axes);
        let place = |(near, point): (Vec<usize>, ndarray::ArrayView1<f32>)| {
            let votes = self.labels.members(near.iter().copied());
            let winner =
                (0..votes.len()).max_by_key(|group| votes[*group].len()).expect("there are labels");
            let is_near = near.first().is_some_and(|cell| {
                (&point - &self.scores.row(*cell)).pow2().sum().sqrt() <= self.spacing
            });
            (self.labels.names()[winner].as_str(), is_near)
        };
        nearest_in(points.view(), self.scores.view(), VOTERS)
            .into_iter()
            .zip(points.rows())
            .map(place)
            .collect()
    }

    fn cells_of(&self, types: &[&str]) -> Vec<usize> {
        let cells: Vec<usize> =
            (0..self.data.cells()).filter(|cell| types.contains(&self.label(*cell))).collect();
        cells.iter().copied().step_by(cells.len().div_ceil(MOST_CELLS)).collect()
    }

    fn label(&self, cell: usize) -> &'a str {
        &self.labels.names()[self.labels.codes()[cell]]
    }

    /// Each cell's path. A roll-out that blows up gives empty ones.
    fn paths(
        &self,
        model: &dyn RollOut,
        cells: &[usize],
        course: (Course, usize),
    ) -> Vec<Vec<Place<'a>>> {
        let mut paths = vec![Vec::new(); cells.len()];
        _ = model.roll_out(0, &self.data.inputs(cells), course, None, &mut |snapshot| {
            paths
                .iter_mut()
                .zip(self.places(&snapshot.states[0]))
                .for_each(|(path, place)| path.push(place));
        });
        paths
    }

    /// The share of last-stage cells whose past goes through every stage in order, and the share
    /// whose past also ends in their own type.
    pub fn lineages(&self, model: &dyn RollOut, stages: &[&[&str]]) -> Result<Scores> {
        let cells = self.cells_of(stages.last().ok_or("no stages")?);
        let paths = self.paths(model, &cells, (Course::Past, 41));
        let in_order = |path: &Vec<Place>| {
            let mut passed: Vec<_> = path
                .iter()
                .map(|(name, _)| stages.iter().position(|stage| stage.contains(name)))
                .collect();
            passed.dedup();
            passed.into_iter().eq((0..stages.len()).map(Some))
        };
        let own = |(path, cell): (&Vec<Place>, &usize)| {
            in_order(path) && path[path.len() - 1].0 == self.label(*cell)
        };
        Ok(vec![
            ("In order", mean(paths.iter().map(|path| f32::from(in_order(path))))),
            ("To own type", mean(paths.iter().zip(&cells).map(|pair| f32::from(own(pair))))),
        ])
    }

    /// The share of S-phase cells that go through G2M and G1 back to S without leaving the data.
    pub fn turns(&self, model: &dyn RollOut) -> f32 {
        let paths = self.paths(model, &self.cells_of(&["S"]), (Course::Onward(4.0), 101));
        mean(paths.iter().map(|path| {
            let mut near = path.iter().take_while(|(_, is_near)| *is_near);
            f32::from(["G2M", "G1", "S"].iter().all(|phase| near.any(|(name, _)| name == phase)))
        }))
    }

    /// The share of light-zone cells that come back to the dark zone without leaving the data.
    pub fn recycling(&self, model: &dyn RollOut) -> f32 {
        let paths = self.paths(model, &self.cells_of(&["light zone"]), (Course::Onward(1.5), 51));
        mean(paths.iter().map(|path| {
            let mut near = path.iter().take_while(|(_, is_near)| *is_near);
            f32::from(
                near.any(|(name, _)| *name == "light zone")
                    && near.any(|(name, _)| name.starts_with("dark zone")),
            )
        }))
    }
}
