use dynavelo_core::stats::percentile;

use crate::layout::{Layout, Point, cosine};

/// Cells slower than this share of the median count as that fast, or they would take for ever.
const SLOWEST: f32 = 0.3;

/// A velocity at each point.
#[derive(Debug)]
pub(crate) struct Flow {
    pub velocities: Vec<Point>,
    pub median_speed: f32,
}

impl Flow {
    pub fn new(velocities: Vec<Point>) -> Self {
        let mut speeds: Vec<f32> = velocities.iter().map(Point::norm).collect();
        speeds.retain(|speed| *speed > 0.0);
        let typical = percentile(&mut speeds, 50.0).max(0.01 * percentile(&mut speeds, 99.0));
        Self { median_speed: typical.max(1e-15), velocities }
    }

    pub fn rests(&self, cell: usize) -> bool {
        self.velocities[cell] == Point::zeros()
    }

    fn between(&self, layout: &Layout, from: usize, to: usize) -> (Point, Point) {
        (
            layout.points[to] - layout.points[from],
            (self.velocities[from] + self.velocities[to]) / 2.0,
        )
    }

    /// The cosine between the flow and the way from one cell to another.
    pub fn alignment(&self, layout: &Layout, from: usize, to: usize) -> f32 {
        let (step, velocity) = self.between(layout, from, to);
        cosine(&step, &velocity)
    }

    /// The time that the flow takes from one cell to another; negative if it runs the other way.
    pub fn duration(&self, layout: &Layout, from: usize, to: usize) -> f32 {
        let (step, velocity) = self.between(layout, from, to);
        step.dot(&velocity) / (velocity.norm_squared() + (SLOWEST * self.median_speed).powi(2))
    }
}
