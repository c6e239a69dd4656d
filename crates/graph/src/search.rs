//! Nearest neighbours by Euclidean distance.
//!
//! A small set is searched whole. A large one is split into k-means clusters; each cluster is
//! searched among the nearest clusters, and then among its points' neighbours' neighbours.

use dynavelo_core::simd::sum_pairs;
use dynavelo_core::vectorised;
use ndarray::{Array2, ArrayView1, ArrayView2, Axis};
use rayon::prelude::*;

pub(crate) const MOST_FOR_EXACT: usize = 20_000;
const CLUSTER_SIZE: usize = 256;
const CANDIDATES: usize = 12_000;
const LANES: usize = 64;

/// Squared distances and indices, nearest first.
pub(crate) type Nearest = Vec<(f32, u32)>;

/// Points stored coordinate by coordinate, in panels, so that distances vectorise over points.
struct Panels {
    indices: Vec<u32>,
    coordinates: Vec<[f32; LANES]>,
}

impl Panels {
    fn new(points: ArrayView2<f32>, indices: Vec<u32>) -> Self {
        let mut coordinates =
            vec![[f32::INFINITY; LANES]; indices.len().div_ceil(LANES) * points.ncols()];
        for (place, index) in indices.iter().enumerate() {
            let panel = &mut coordinates[place / LANES * points.ncols()..];
            panel
                .iter_mut()
                .zip(points.row(*index as usize))
                .for_each(|(lanes, value)| lanes[place % LANES] = *value);
        }
        Self { indices, coordinates }
    }

    fn offer_to(&self, query: ArrayView1<f32>, skip: u32, count: usize, nearest: &mut Nearest) {
        vectorised!({
            for (panel, indices) in
                self.coordinates.chunks_exact(query.len()).zip(self.indices.chunks(LANES))
            {
                let mut squares = [0.0; LANES];
                for (lanes, value) in panel.iter().zip(query) {
                    for lane in 0..LANES {
                        squares[lane] += (lanes[lane] - value) * (lanes[lane] - value);
                    }
                }
                let bound = bound(nearest, count);
                let mut any = false;
                for square in squares {
                    any |= square < bound;
                }
                if any {
                    for (square, index) in
                        squares.into_iter().zip(indices).filter(|(_, index)| **index != skip)
                    {
                        offer(nearest, count, (square, *index));
                    }
                }
            }
        });
    }
}

#[inline(always)]
fn bound(nearest: &Nearest, count: usize) -> f32 {
    nearest.get(count - 1).map_or(f32::INFINITY, |last| last.0)
}

#[inline(always)]
fn offer(nearest: &mut Nearest, count: usize, candidate: (f32, u32)) {
    if candidate.0 < bound(nearest, count) {
        nearest.truncate(count - 1);
        nearest.insert(nearest.partition_point(|other| other.0 <= candidate.0), candidate);
    }
}

/// For each row of `queries`, the `count` nearest rows of `reference`, nearest first. The search is exact.
pub fn nearest_in(
    queries: ArrayView2<f32>,
    reference: ArrayView2<f32>,
    count: usize,
) -> Vec<Vec<usize>> {
    let panels = Panels::new(reference, (0..reference.nrows() as u32).collect());
    let search = |query| {
        let mut nearest = Nearest::with_capacity(count);
        if count > 0 && queries.ncols() > 0 {
            panels.offer_to(queries.row(query), u32::MAX, count, &mut nearest);
        }
        nearest.into_iter().map(|(_, index)| index as usize).collect()
    };
    (0..queries.nrows()).into_par_iter().map(search).collect()
}

/// The `count` nearest other points of each point, which must be finite. `count` is positive.
pub(crate) fn nearest(points: ArrayView2<f32>, count: usize, exact: bool) -> Vec<Nearest> {
    let all = || (0..points.nrows() as u32).collect();
    let among = |panels: &[&Panels], point: usize| {
        let mut nearest = Nearest::with_capacity(count);
        panels.iter().for_each(|panels| {
            panels.offer_to(points.row(point), point as u32, count, &mut nearest)
        });
        nearest
    };
    if exact {
        let panels = Panels::new(points, all());
        return (0..points.nrows()).into_par_iter().map(|point| among(&[&panels], point)).collect();
    }
    let (centres, members) = clusters(points);
    let panels: Vec<_> = members.into_iter().map(|members| Panels::new(points, members)).collect();
    let centres = Panels::new(centres.view(), (0..panels.len() as u32).collect());
    let order: Vec<u32> = panels.iter().flat_map(|panels| &panels.indices).copied().collect();
    let mut found: Vec<_> = (order.into_par_iter())
        .map(|point| {
            let mut near = Nearest::new();
            centres.offer_to(
                points.row(point as usize),
                u32::MAX,
                panels.len().min(256),
                &mut near,
            );
            let mut seen = 0;
            let probed =
                near.iter().map(|(_, cluster)| &panels[*cluster as usize]).take_while(|panels| {
                    seen += panels.indices.len();
                    seen - panels.indices.len() < CANDIDATES.max(4 * count)
                });
            (point, among(&probed.collect::<Vec<_>>(), point as usize))
        })
        .collect();
    found.sort_unstable_by_key(|(point, _)| *point);
    refined(points, &found.into_iter().map(|(_, nearest)| nearest).collect::<Vec<_>>(), count)
}

/// A few rounds of Lloyd's method.
fn clusters(points: ArrayView2<f32>) -> (Array2<f32>, Vec<Vec<u32>>) {
    let count = (points.nrows() / CLUSTER_SIZE).clamp(1, 2 * points.nrows().isqrt());
    let starts: Vec<usize> = (0..count).map(|cluster| cluster * points.nrows() / count).collect();
    let mut centres = points.select(Axis(0), &starts);
    let mut members = Vec::new();
    for _ in 0..4 {
        let panels = Panels::new(centres.view(), (0..count as u32).collect());
        let closest = |point| {
            let mut nearest = Nearest::new();
            panels.offer_to(points.row(point), u32::MAX, 1, &mut nearest);
            nearest.first().map_or(0, |(_, cluster)| *cluster as usize)
        };
        members = vec![Vec::new(); count];
        let assigned: Vec<usize> = (0..points.nrows()).into_par_iter().map(closest).collect();
        assigned.into_iter().zip(0..).for_each(|(cluster, point)| members[cluster].push(point));
        for (mut centre, members) in
            centres.rows_mut().into_iter().zip(&members).filter(|(_, members)| !members.is_empty())
        {
            centre.fill(0.0);
            members.iter().for_each(|point| {
                centre.scaled_add(1.0 / members.len() as f32, &points.row(*point as usize))
            });
        }
    }
    (centres, members)
}

fn refined(points: ArrayView2<f32>, found: &[Nearest], count: usize) -> Vec<Nearest> {
    let points = points.as_standard_layout();
    let row = |point: u32| {
        &points.as_slice().expect("in standard layout")[point as usize * points.ncols()..]
            [..points.ncols()]
    };
    let refine = |seen: &mut Vec<u32>, (point, own): (usize, &Nearest)| {
        let point = point as u32;
        let mut nearest = own.clone();
        own.iter()
            .map(|(_, other)| *other)
            .chain([point])
            .for_each(|other| seen[other as usize] = point);
        for (_, other) in own.iter().flat_map(|(_, neighbour)| &found[*neighbour as usize]) {
            if std::mem::replace(&mut seen[*other as usize], point) != point {
                offer(
                    &mut nearest,
                    count,
                    (sum_pairs(row(point), row(*other), |a, b| (a - b) * (a - b)), *other),
                );
            }
        }
        nearest
    };
    found
        .par_iter()
        .enumerate()
        .with_min_len(2048)
        .map_init(|| vec![u32::MAX; found.len()], refine)
        .collect()
}

#[cfg(test)]
mod tests {
    use dynavelo_core::random::Seed;
    use rand::RngExt;

    use super::*;

    fn cloud(points: usize) -> Array2<f32> {
        let mut random = Seed(0).generator();
        Array2::from_shape_fn((points, 30), |(_, axis)| {
            random.sample::<f32, _>(rand_distr::StandardNormal) * (1.0 + 6.0 / (1 + axis) as f32)
        })
    }

    #[test]
    fn the_exact_search_agrees_with_sorting() {
        let points = cloud(150);
        for (point, found) in nearest(points.view(), 5, true).iter().enumerate() {
            let distance =
                |other: &u32| (&points.row(point) - &points.row(*other as usize)).pow2().sum();
            let mut all: Vec<u32> = (0..150).collect();
            all.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
            assert!(found.iter().map(|(_, other)| other).eq(&all[1..6]));
        }
    }

    #[test]
    fn the_approximate_search_finds_nearly_all() {
        let points = cloud(40_000);
        let exact = nearest(points.view(), 29, true);
        let found = nearest(points.view(), 29, false);
        let hits = exact.iter().zip(&found).map(|(exact, found)| {
            exact.iter().filter(|e| found.iter().any(|f| f.1 == e.1)).count()
        });
        let recall = hits.sum::<usize>() as f64 / (29.0 * 40_000.0);
        assert!(recall > 0.99, "{recall}");
    }
}
