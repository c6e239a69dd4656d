//! A time for each cell whose differences match the flow's durations.

use dynavelo_core::stats::{mean, percentile};
use ndarray::Array1;

use crate::flow::Flow;
use crate::islands::Islands;
use crate::layout::Layout;

const MOST_ITERATIONS: usize = 500;
const TOLERANCE: f64 = 1e-4;

/// A step to another cell, and how much its duration counts.
#[derive(Clone, Copy)]
struct Edge {
    other: u32,
    weight: f32,
}

/// The least-squares times, each island's counted from its earliest cells.
///
/// A duration's error grows with the step. So a leap between unrelated types counts for little.
pub(crate) fn order(layout: &Layout, islands: &Islands, flow: &Flow) -> Vec<f32> {
    let partners = |cell: usize| {
        layout.partners(cell).filter(move |other| islands.of[*other] == islands.of[cell])
    };
    let square =
        |cell: usize, other: usize| (layout.points[other] - layout.points[cell]).norm_squared();
    let mut squares = layout.each(|cell| mean(partners(cell).map(|other| square(cell, other))));
    squares.retain(|square| *square > 0.0);
    let usual = percentile(&mut squares, 50.0).max(f32::MIN_POSITIVE);
    let steps = layout.each(|cell| {
        let step = |other: usize| {
            let edge = Edge { other: other as u32, weight: usual / (usual + square(cell, other)) };
            (edge, flow.duration(layout, cell, other))
        };
        partners(cell).map(step).collect::<Vec<_>>()
    });
    let mut edges = vec![Vec::new(); steps.len()];
    let mut target = Array1::zeros(steps.len());
    for (cell, steps) in steps.into_iter().enumerate() {
        for (edge, duration) in steps {
            edges[cell].push(edge);
            edges[edge.other as usize].push(Edge { other: cell as u32, ..edge });
            target[cell] -= f64::from(edge.weight * duration);
            target[edge.other as usize] += f64::from(edge.weight * duration);
        }
    }
    let times = solve_laplacian(layout, &edges, target).mapv(|time| time as f32);
    let mut times = layout.smooth(&times.to_vec());
    for cells in &islands.members {
        let first = percentile(&mut cells.iter().map(|cell| times[*cell]).collect::<Vec<_>>(), 1.0);
        cells.iter().for_each(|cell| times[*cell] -= first);
    }
    times
}

/// Conjugate gradients, preconditioned by the degrees.
fn solve_laplacian(layout: &Layout, edges: &[Vec<Edge>], mut left: Array1<f64>) -> Array1<f64> {
    let degree = |edges: &Vec<Edge>| edges.iter().map(|edge| f64::from(edge.weight)).sum::<f64>();
    let degrees: Array1<f64> = edges.iter().map(|edges| degree(edges).max(1e-12)).collect();
    let mut solution = Array1::zeros(left.len());
    let mut direction = &left / &degrees;
    let mut size = left.dot(&direction);
    let small = TOLERANCE * TOLERANCE * size;
    for _ in 0..MOST_ITERATIONS {
        let image = Array1::from(layout.each(|cell| {
            let pull = |edge: &Edge| {
                f64::from(edge.weight) * (direction[cell] - direction[edge.other as usize])
            };
            edges[cell].iter().map(pull).sum::<f64>()
        }));
        let curvature = direction.dot(&image);
        if size <= small || curvature <= 0.0 {
            break;
        }
        solution.scaled_add(size / curvature, &direction);
        left.scaled_add(-size / curvature, &image);
        let scaled = &left / &degrees;
        let next = left.dot(&scaled);
        (direction, size) = (scaled + direction * (next / size), next);
    }
    solution
}

/// The time that the longest island takes.
pub(crate) fn span(times: &[f32], islands: &Islands) -> f32 {
    let last = |cells: &Vec<usize>| {
        percentile(&mut cells.iter().map(|cell| times[*cell]).collect::<Vec<_>>(), 99.0)
    };
    islands.members.iter().map(last).fold(f32::MIN_POSITIVE, f32::max)
}
