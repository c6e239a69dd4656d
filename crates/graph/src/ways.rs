//! Shortest ways over neighbours.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::Neighbours;

/// The steps between neighbours, in both directions, with their lengths.
///
/// ```
/// use dynavelo_graph::{Neighbours, Ways};
/// use ndarray::array;
///
/// let places = array![[0.0], [1.0], [3.0], [50.0], [51.0]];
/// let neighbours = Neighbours::search(places.view(), 1);
/// let ways = Ways::new(&neighbours, |from, to| (places[[from, 0]] - places[[to, 0]]).abs());
/// assert_eq!(ways.from([0]).lengths, [Some(0.0), Some(1.0), Some(3.0), None, None]);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Ways(Vec<Vec<(u32, f32)>>);

/// The shortest way to each cell from any of some origins.
#[derive(Clone, Debug, PartialEq)]
pub struct Shortest {
    /// Its length, if there is a way.
    pub lengths: Vec<Option<f32>>,
    /// The cell before the last on it. An origin has none.
    pub previous: Vec<Option<usize>>,
}

impl Ways {
    /// No `length` may be negative.
    pub fn new(neighbours: &Neighbours, length: impl Fn(usize, usize) -> f32) -> Self {
        let of_cell = |others: Vec<usize>, cell: usize| {
            others.into_iter().map(|other| (other as u32, length(cell, other))).collect()
        };
        Self(
            neighbours
                .either_way()
                .into_iter()
                .zip(0..)
                .map(|(others, cell)| of_cell(others, cell))
                .collect(),
        )
    }

    /// By Dijkstra's method.
    pub fn from(&self, origins: impl IntoIterator<Item = usize>) -> Shortest {
        let mut found =
            Shortest { lengths: vec![None; self.0.len()], previous: vec![None; self.0.len()] };
        // Lengths that are not negative sort as their bits do.
        let mut queue = BinaryHeap::new();
        for origin in origins {
            found.lengths[origin] = Some(0.0);
            queue.push(Reverse((0, origin)));
        }
        while let Some(Reverse((bits, cell))) = queue.pop() {
            let length = f32::from_bits(bits);
            if found.lengths[cell] != Some(length) {
                continue;
            }
            for (other, step) in &self.0[cell] {
                let other = *other as usize;
                if found.lengths[other].is_none_or(|known| length + step < known) {
                    found.lengths[other] = Some(length + step);
                    found.previous[other] = Some(cell);
                    queue.push(Reverse(((length + step).to_bits(), other)));
                }
            }
        }
        found
    }
}
