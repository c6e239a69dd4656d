//! A quantity along many paths.

use dynavelo_core::Moments;
use ndarray::{Array1, Array2, ArrayView2};

/// The standard deviations to either side that hold 95% of the paths.
const BAND: f32 = 1.96;

/// A quantity along a trajectory, as points × features.
#[derive(Clone, Debug, PartialEq)]
pub struct Curve {
    /// The mean over the paths (equation 11).
    pub mean: Array2<f32>,
    /// Its standard error (equation 12); zero for a single path.
    pub sem: Array2<f32>,
    /// The lower limit of the band that holds 95% of the paths. It goes no further than any of them.
    pub lower: Array2<f32>,
    /// Its upper limit.
    pub upper: Array2<f32>,
}

/// The paths at one point.
#[derive(Clone)]
pub(crate) struct Spread {
    moments: Moments,
    least: Array1<f32>,
    most: Array1<f32>,
}

impl Spread {
    pub fn new(width: usize) -> Self {
        let all = |value| Array1::from_elem(width, value);
        Self { moments: Moments::new(width), least: all(f32::MAX), most: all(f32::MIN) }
    }

    /// Each row is a path.
    pub fn add(&mut self, paths: ArrayView2<f32>) {
        self.moments.merge(&Moments::of(paths));
        for path in paths.rows() {
            self.least.zip_mut_with(&path, |least, value| *least = least.min(*value));
            self.most.zip_mut_with(&path, |most, value| *most = most.max(*value));
        }
    }

    fn deviation(&self, feature: usize) -> f32 {
        self.moments.variance(feature).max(0.0).sqrt() as f32
    }

    fn mean(&self, feature: usize) -> f32 {
        self.moments.mean(feature) as f32
    }
}

impl Curve {
    /// `paths` gives a row for each path at a point.
    pub(crate) fn over(points: usize, paths: impl Fn(usize) -> Array2<f32>) -> Self {
        let at = |point| {
            let paths = paths(point);
            let mut spread = Spread::new(paths.ncols());
            spread.add(paths.view());
            spread
        };
        Self::new(&(0..points).map(at).collect::<Vec<_>>())
    }

    pub(crate) fn new(points: &[Spread]) -> Self {
        let each = |value: fn(&Spread, usize) -> f32| {
            let shape = (points.len(), points[0].least.len());
            Array2::from_shape_fn(shape, |(point, feature)| value(&points[point], feature))
        };
        Self {
            mean: each(Spread::mean),
            sem: each(|paths, at| paths.deviation(at) / (paths.moments.count as f32).sqrt()),
            lower: each(|paths, at| {
                (paths.mean(at) - BAND * paths.deviation(at)).max(paths.least[at])
            }),
            upper: each(|paths, at| {
                (paths.mean(at) + BAND * paths.deviation(at)).min(paths.most[at])
            }),
        }
    }
}
