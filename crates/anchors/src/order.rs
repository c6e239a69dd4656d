//! A time for each cell whose differences match the flow's durations.

use dynavelo_core::stats::percentile;
use ndarray::Array1;
use petgraph::unionfind::UnionFind;

use crate::flow::Flow;
use crate::layout::Layout;

const SMALLEST_ISLAND: usize = 10;
const MOST_ITERATIONS: usize = 500;
const TOLERANCE: f64 = 1e-4;

/// Sets of cells that mutual neighbours join, numbered from the largest.
#[derive(Debug)]
pub(crate) struct Islands {
    pub of: Vec<usize>,
    pub members: Vec<Vec<usize>>,
}

impl Islands {
    pub fn new(layout: &Layout) -> Self {
        let near = &layout.neighbours;
        let cells = 0..layout.cells();
        let mut sets = UnionFind::new(layout.cells());
        let mutual = layout.each(|cell| {
            near.of(cell)
                .filter(|other| *other < cell && near.of(*other).any(|back| back == cell))
                .collect::<Vec<_>>()
        });
        cells
            .clone()
            .for_each(|cell| mutual[cell].iter().for_each(|other| _ = sets.union(cell, *other)));
        let grouped = |sets: &UnionFind<usize>| {
            let mut members = vec![Vec::new(); layout.cells()];
            cells.clone().for_each(|cell| members[sets.find(cell)].push(cell));
            members.retain(|cells| !cells.is_empty());
            members.sort_by_key(|cells| std::cmp::Reverse(cells.len()));
            members
        };
        // Strays join the nearest cell outside their own set.
        for strays in grouped(&sets).iter().filter(|cells| cells.len() < SMALLEST_ISLAND) {
            let mut others = strays.iter().flat_map(|cell| near.of(*cell));
            if let Some(other) = others.find(|other| !sets.equiv(strays[0], *other)) {
                sets.union(strays[0], other);
            }
        }
        let members = grouped(&sets);
        let mut of = vec![0; layout.cells()];
        for (island, cells) in members.iter().enumerate() {
            cells.iter().for_each(|cell| of[*cell] = island);
        }
        Self { of, members }
    }
}

/// The least-squares times, each island's counted from its earliest cells.
pub(crate) fn order(layout: &Layout, islands: &Islands, flow: &Flow) -> Vec<f32> {
    let edges = layout.each(|cell| {
        let partners = layout.partners(cell).filter(|other| islands.of[*other] == islands.of[cell]);
        partners.map(|other| (other as u32, flow.duration(layout, cell, other))).collect::<Vec<_>>()
    });
    let mut others = vec![Vec::new(); edges.len()];
    let mut target = Array1::zeros(edges.len());
    for (cell, edges) in edges.into_iter().enumerate() {
        for (other, duration) in edges {
            others[cell].push(other);
            others[other as usize].push(cell as u32);
            target[cell] -= f64::from(duration);
            target[other as usize] += f64::from(duration);
        }
    }
    let times = solve_laplacian(layout, &others, target).mapv(|time| time as f32);
    let mut times = layout.smooth(&times.to_vec());
    for cells in &islands.members {
        let first = percentile(&mut cells.iter().map(|cell| times[*cell]).collect::<Vec<_>>(), 1.0);
        cells.iter().for_each(|cell| times[*cell] -= first);
    }
    times
}

/// Conjugate gradients, preconditioned by the degrees.
fn solve_laplacian(layout: &Layout, others: &[Vec<u32>], mut left: Array1<f64>) -> Array1<f64> {
    let degrees: Array1<f64> = others.iter().map(|others| others.len().max(1) as f64).collect();
    let mut solution = Array1::zeros(left.len());
    let mut direction = &left / &degrees;
    let mut size = left.dot(&direction);
    let small = TOLERANCE * TOLERANCE * size;
    for _ in 0..MOST_ITERATIONS {
        let image = Array1::from(layout.each(|cell| {
            others[cell]
                .iter()
                .map(|other| direction[cell] - direction[*other as usize])
                .sum::<f64>()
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
