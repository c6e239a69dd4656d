//! Evenly spaced streamlines through cells' arrows (after Jobard and Lefer 1997).

use dynavelo_core::stats::percentile;
use ndarray::Array2;

use crate::figure::Point;

/// Nodes along each side of the smoothed field, and squares that may each hold one line.
const NODES: usize = 50;
const SQUARES: usize = 34;
/// In nodes.
const SMOOTHING: f32 = 1.0;
const STEP: f32 = 0.3;
const FEWEST_STEPS: usize = 9;
const MOST_STEPS: usize = 45;

/// Lines within a square of the figure, each with its speed from 0 to 1.
pub(crate) fn streamlines(
    places: &[Point],
    arrows: &[Point],
    corner: Point,
    side: f32,
) -> Vec<(Vec<Point>, f32)> {
    let unit = side / (NODES - 1) as f32;
    let mut sums = Array2::from_elem((NODES, NODES), [0.0_f32; 3]);
    for (place, arrow) in places
        .iter()
        .zip(arrows)
        .filter(|(place, arrow)| (place[0] + place[1] + arrow[0] + arrow[1]).is_finite())
    {
        let [x, y] = [0, 1].map(|axis| (place[axis] - corner[axis]) / unit);
        let near = |centre: f32| {
            (centre - 3.0 * SMOOTHING).ceil() as usize
                ..NODES.min((centre + 3.0 * SMOOTHING) as usize + 1)
        };
        for node in near(x).flat_map(|column| near(y).map(move |row| (column, row))) {
            let weight =
                (-0.5 * ((node.0 as f32 - x).hypot(node.1 as f32 - y) / SMOOTHING).powi(2)).exp();
            sums[node]
                .iter_mut()
                .zip([arrow[0], arrow[1], 1.0])
                .for_each(|(sum, value)| *sum += weight * value);
        }
    }
    let thinnest =
        (0.03 * percentile(&mut sums.iter().map(|sum| sum[2]).collect::<Vec<_>>(), 99.0)).max(0.7);
    let speeds =
        sums.iter().filter(|sum| sum[2] >= thinnest).map(|[x, y, mass]| x.hypot(*y) / mass);
    let fast = percentile(&mut speeds.collect::<Vec<_>>(), 90.0);
    // The direction and the speed, where there are cells and they move.
    let flow = |[x, y]: Point| {
        let mut sum = [0.0; 3];
        for (right, down) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let node = sums
                .get((x as usize + right, y as usize + down))
                .filter(|_| x >= 0.0 && y >= 0.0)?;
            let weight =
                (1.0 - (x.fract() - right as f32).abs()) * (1.0 - (y.fract() - down as f32).abs());
            sum.iter_mut().zip(node).for_each(|(sum, value)| *sum += weight * value);
        }
        let length = sum[0].hypot(sum[1]);
        (sum[2] >= thinnest && length > 0.08 * fast * sum[2])
            .then(|| ([sum[0] / length, sum[1] / length], (length / sum[2] / fast).min(1.0)))
    };

    let size = (NODES - 1) as f32 / SQUARES as f32;
    let square = |point: &Point| point.map(|value| ((value / size) as usize).min(SQUARES - 1));
    let mut taken = Array2::from_elem((SQUARES, SQUARES), false);
    let mut lines = Vec::new();
    // A stride without a common factor visits every square, in a scattered order.
    for seed in (0..SQUARES * SQUARES).map(|index| index * 373 % (SQUARES * SQUARES)) {
        let start = [seed / SQUARES, seed % SQUARES].map(|index| (index as f32 + 0.5) * size);
        let follow = |sign: f32| {
            let moved = move |from: Point, direction: Point, length: f32| {
                [0, 1].map(|axis| from[axis] + sign * length * direction[axis])
            };
            let next = |here: &Point| {
                let first = flow(*here)?.0;
                let second = flow(moved(*here, flow(*here)?.0, STEP))?.0;
                let is_smooth = first[0] * second[0] + first[1] * second[1] > 0.8;
                is_smooth.then(|| moved(moved(*here, first, STEP / 2.0), second, STEP / 2.0))
            };
            std::iter::successors(Some(start), next)
                .take(MOST_STEPS)
                .take_while(|point| !taken[square(point)])
                .collect::<Vec<_>>()
        };
        let line: Vec<Point> =
            follow(-1.0).into_iter().rev().chain(follow(1.0).into_iter().skip(1)).collect();
        if line.len() >= FEWEST_STEPS {
            line.iter().for_each(|point| taken[square(point)] = true);
            let speed = line.iter().filter_map(|point| Some(flow(*point)?.1)).sum::<f32>()
                / line.len() as f32;
            lines.push((
                line.iter()
                    .map(|point| [0, 1].map(|axis| corner[axis] + unit * point[axis]))
                    .collect(),
                speed,
            ));
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_follow_the_arrows_and_stay_among_the_cells() {
        let places: Vec<Point> =
            (0..2500).map(|cell| [(cell / 25) as f32, (cell % 25) as f32]).collect();
        let lines = streamlines(&places, &vec![[-2.0, 0.0]; 2500], [0.0, 0.0], 100.0);
        assert!(lines.len() > 5);
        assert!(
            lines.iter().all(|(line, _)| line.is_sorted_by(|a, b| a[0] > b[0] && a[1] == b[1])
                && line[0][1] < 30.0)
        );
    }
}
