//! From a pseudotime or collection times to a velocity among the points.

use dynavelo_core::stats::{correlation, percentile, thinned};
use dynavelo_graph::nearest_in;

use crate::layout::{Layout, Point, to_rows};
use crate::{AnchorError, GuideKind};

/// With more distinct values than this, a column is taken for a pseudotime.
const MOST_COLLECTION_TIMES: usize = 30;
const BRIDGES: usize = 5;
const MOST_CANDIDATES: usize = 2000;

pub(crate) struct TimeGuide<'a> {
    layout: &'a Layout,
    /// In [0, 1]; NaN where unknown.
    times: Vec<f32>,
    distinct: Vec<f32>,
    kind: GuideKind,
}

impl<'a> TimeGuide<'a> {
    pub fn new(times: Vec<f32>, layout: &'a Layout) -> Result<Self, AnchorError> {
        let mut distinct: Vec<f32> =
            times.iter().copied().filter(|time| time.is_finite()).collect();
        distinct.sort_by(f32::total_cmp);
        distinct.dedup();
        let [first, .., last] = distinct[..] else { return Err(AnchorError::ConstantTime) };
        let batches =
            layout.batches.members((0..times.len()).filter(|cell| times[*cell].is_finite()));
        if batches.iter().all(|cells| cells.iter().all(|cell| times[*cell] == times[cells[0]])) {
            return Err(AnchorError::BatchIsTime);
        }
        let scaled =
            |time: f32| if time.is_finite() { (time - first) / (last - first) } else { f32::NAN };
        let is_collected = distinct.len() <= MOST_COLLECTION_TIMES;
        let kind = if is_collected { GuideKind::CollectionTimes } else { GuideKind::Pseudotime };
        let [times, distinct] =
            [times, distinct].map(|times| times.into_iter().map(scaled).collect());
        Ok(Self { layout, times, distinct, kind })
    }

    /// A cell that the root does not reach counts as early.
    pub fn of_distances(
        distances: &[Option<f32>],
        layout: &'a Layout,
    ) -> Result<Self, AnchorError> {
        let times = distances.iter().map(|distance| distance.unwrap_or(0.0)).collect();
        Ok(Self { kind: GuideKind::Root, ..Self::new(times, layout)? })
    }

    pub fn kind(&self) -> GuideKind {
        self.kind
    }

    fn mean_around(&self, cell: usize, times: &[f32]) -> f32 {
        let known = self
            .layout
            .neighbours
            .of(cell)
            .map(|other| times[other])
            .filter(|time| time.is_finite());
        known.clone().sum::<f32>() / known.count() as f32
    }

    /// The correlation of a cell's time with the mean time of its neighbours.
    pub fn agreement(&self) -> f32 {
        let around = self.layout.each(|cell| self.mean_around(cell, &self.times));
        let pairs = self
            .times
            .iter()
            .zip(&around)
            .map(|(own, around)| (f64::from(*own), f64::from(*around)));
        correlation(pairs.filter(|(own, around)| (own + around).is_finite())) as f32
    }

    /// Smooth times for all cells. An unknown one comes from the nearest cells that have one.
    pub fn order(&self) -> Vec<f32> {
        let mut times = self.times.clone();
        let unknown = |times: &[f32]| times.iter().filter(|time| time.is_nan()).count();
        loop {
            let fill = |cell: usize| {
                if times[cell].is_nan() { self.mean_around(cell, &times) } else { times[cell] }
            };
            let filled = self.layout.each(fill);
            if unknown(&filled) == unknown(&times) {
                let middling = times.into_iter().map(|time| if time.is_nan() { 0.5 } else { time });
                return self.layout.smooth_fully(middling.collect());
            }
            times = filled;
        }
    }

    /// Each cell's nearest cells at the collection times before and after its own, which need not
    /// be among its neighbours.
    pub fn bridges(&self) -> Vec<Vec<usize>> {
        let mut bridges = vec![Vec::new(); self.times.len()];
        if self.kind() != GuideKind::CollectionTimes {
            return bridges;
        }
        let at = |time: f32| {
            (0..self.times.len()).filter(|cell| self.times[*cell] == time).collect::<Vec<_>>()
        };
        let rows = |cells: &[usize]| to_rows(cells.iter().map(|cell| self.layout.points[*cell]));
        for &[earlier, later] in self.distinct.array_windows() {
            for (from, to) in [(earlier, later), (later, earlier)] {
                let cells = at(from);
                let candidates = thinned(&at(to), MOST_CANDIDATES);
                let found = nearest_in(rows(&cells).view(), rows(&candidates).view(), BRIDGES);
                for (cell, near) in cells.iter().zip(found) {
                    bridges[*cell].extend(near.iter().map(|other| candidates[*other]));
                }
            }
        }
        bridges
    }

    /// The slope of the points on time, around each cell.
    pub fn carry(&self, order: &[f32], bridges: &[Vec<usize>]) -> Vec<Point> {
        let trends = self.layout.each(|cell| {
            let around =
                [&self.layout.neighbours.within_two_steps(cell), &bridges[cell][..]].concat();
            self.layout.trend(&around, order)
        });
        // Where time hardly varies, the slope would be noise divided by almost nothing.
        let mut variances: Vec<f32> = trends.iter().map(|(_, variance)| *variance).collect();
        let floor = (0.1 * percentile(&mut variances, 50.0)).max(1e-8);
        let slopes: Vec<_> =
            trends.into_iter().map(|(trend, variance)| trend / (variance + floor)).collect();
        self.layout.smooth_points(&slopes)
    }
}
