use crate::Figure;
use crate::colours::INK;
use crate::figure::{Anchor, Point};
use crate::numbers::short_number;

/// The room for numbers and a label to the left of a frame, and below it.
pub(crate) const LEFT: f32 = 72.0;
pub(crate) const BELOW: f32 = 44.0;

/// A rectangle of a figure, and the values that it spans.
pub(crate) struct Frame {
    corner: Point,
    size: Point,
    limits: [[f32; 2]; 2],
}

/// Up to 1, 2 or 5 times a power of ten.
fn rounded_up(value: f32) -> f32 {
    let power = 10_f32.powf(value.log10().floor());
    [1.0, 2.0, 5.0].into_iter().find(|step| value <= step * power).unwrap_or(10.0) * power
}

impl Frame {
    /// Around `points`, with a margin.
    pub fn around(corner: Point, size: Point, points: impl Iterator<Item = Point> + Clone) -> Self {
        let limits = [0, 1].map(|axis| {
            let values = points.clone().map(|point| point[axis]).filter(|value| value.is_finite());
            let low = values.clone().reduce(f32::min).unwrap_or(0.0);
            let high = values.reduce(f32::max).unwrap_or(1.0);
            let margin = if high - low > 1e-3 * high.abs() {
                0.04 * (high - low)
            } else {
                0.1 * high.abs().max(1.0)
            };
            [low - margin, high + margin]
        });
        Self { corner, size, limits }
    }

    /// Gives both axes one scale.
    pub fn undistorted(self) -> Self {
        let half = self.limits.iter().map(|[low, high]| (high - low) / 2.0).fold(0.0, f32::max);
        Self {
            limits: self
                .limits
                .map(|[low, high]| [low.midpoint(high) - half, low.midpoint(high) + half]),
            ..self
        }
    }

    pub fn place(&self, point: Point) -> Point {
        let [x, y] = [0, 1].map(|axis| {
            (point[axis] - self.limits[axis][0]) / (self.limits[axis][1] - self.limits[axis][0])
        });
        [self.corner[0] + x * self.size[0], self.corner[1] + (1.0 - y) * self.size[1]]
    }

    pub fn draw_axes(&self, figure: &mut Figure, [x_label, y_label]: [&str; 2]) {
        let [left, top] = self.corner;
        let [width, height] = self.size;
        let bottom = top + height;
        figure.line(&[[left, top], [left, bottom], [left + width, bottom]], INK, 1.0);
        for (axis, [low, high]) in self.limits.into_iter().enumerate() {
            let step =
                rounded_up((high - low) / (self.size[axis] / [55.0, 28.0][axis]).clamp(3.0, 8.0));
            for value in ((low / step).ceil() as i64..=(high / step).floor() as i64)
                .map(|index| index as f32 * step)
            {
                let [x, y] = self.place([value; 2]);
                let (tick, label, anchor) = match axis {
                    0 => ([[x, bottom], [x, bottom + 4.0]], [x, bottom + 13.0], Anchor::Middle),
                    _ => ([[left - 4.0, y], [left, y]], [left - 7.0, y], Anchor::End),
                };
                figure.line(&tick, INK, 1.0);
                figure.text(label, anchor, &short_number(value));
            }
        }
        figure.text([left + width / 2.0, bottom + 31.0], Anchor::Middle, x_label);
        figure.upright_text([left - 60.0, top + height / 2.0], Anchor::Middle, y_label);
    }
}
