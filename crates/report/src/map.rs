use std::collections::BTreeMap;

use ndarray::{Array2, ArrayView2};

use crate::axes::Frame;
use crate::colours::{INK, Scale};
use crate::figure::{COLOUR_BAR, Point, TOP, legend_width};
use crate::streams::streamlines;
use crate::{Colour, Figure};

const SIDE: f32 = 380.0;
/// More would only cover each other. Streams use all cells.
const MOST_DOTS: usize = 6000;
/// Cells are drawn in this many rounds, so that no colour lies on top of all others.
const ROUNDS: usize = 3;

/// What gives each cell its colour.
#[derive(Clone, Copy, Debug)]
pub enum Colouring<'a> {
    /// Each cell's place in a legend.
    Groups(&'a [usize], &'a [(String, Colour)]),
    /// A number for each cell, and what it is.
    Values(&'a [f32], &'a str),
}

/// Cells on an embedding.
#[derive(Clone, Copy, Debug)]
pub struct Map<'a> {
    /// Cells × two or more coordinates.
    pub places: ArrayView2<'a, f32>,
    /// Their colours.
    pub colouring: Colouring<'a>,
    /// Each cell's arrow, to draw as streams.
    pub arrows: Option<ArrayView2<'a, f32>>,
    /// Trajectories, as points × coordinates.
    pub paths: &'a [Array2<f32>],
}

fn points(rows: ArrayView2<f32>) -> Vec<Point> {
    rows.rows()
        .into_iter()
        .map(|row| [0, 1].map(|axis| row.get(axis).copied().unwrap_or(0.0)))
        .collect()
}

impl Map<'_> {
    /// Draws it.
    pub fn figure(&self, title: &str) -> Figure {
        let places = points(self.places);
        let corner = [12.0, TOP];
        let frame = Frame::around(corner, [SIDE; 2], places.iter().copied()).undistorted();
        let places: Vec<Point> = places.into_iter().map(|place| frame.place(place)).collect();
        let size = |legend: f32| [SIDE + 20.0 + legend, TOP + SIDE + 10.0];
        let beside = [SIDE + 20.0, TOP + 10.0];
        let (mut figure, colours): (_, Vec<Colour>) = match self.colouring {
            Colouring::Groups(codes, legend) => {
                let mut figure = Figure::new(title, size(legend_width(legend, SIDE - 10.0)));
                figure.legend(beside, legend, SIDE - 10.0);
                (figure, codes.iter().map(|code| legend[*code].1).collect())
            }
            Colouring::Values(values, label) => {
                let mut figure = Figure::new(title, size(COLOUR_BAR));
                let scale = Scale::of(values.iter().copied());
                figure.colour_bar([beside[0], TOP + 100.0], &scale, label);
                (figure, values.iter().map(|value| scale.colour(*value)).collect())
            }
        };

        let mut layers = BTreeMap::<_, Vec<Point>>::new();
        let step = places.len().div_ceil(MOST_DOTS).max(1);
        for (index, (place, colour)) in places.iter().zip(colours).step_by(step).enumerate() {
            layers.entry((index % ROUNDS, colour)).or_default().push(*place);
        }
        let size = (220.0 / ((places.len() / step) as f32).sqrt()).clamp(3.0, 8.0);
        let opacity = if self.arrows.is_some() || !self.paths.is_empty() { 0.55 } else { 0.9 };
        layers.into_iter().for_each(|((_, colour), dots)| figure.dots(dots, colour, size, opacity));

        let arrows: Vec<Point> =
            self.arrows.into_iter().flat_map(points).map(|[x, y]| [x, -y]).collect();
        for (line, speed) in streamlines(&places, &arrows, corner, SIDE) {
            figure.line(&line, INK, 0.4 + 0.9 * speed);
            figure.arrowhead(line[line.len() / 2 - 1], line[line.len() / 2 + 1], 6.5, INK);
        }
        for path in self.paths.iter().filter(|path| path.nrows() > 1) {
            let line: Vec<Point> =
                points(path.view()).into_iter().map(|point| frame.place(point)).collect();
            let end = line[line.len() - 1];
            figure.line(&line, Colour(0xffffff), 4.0);
            figure.line(&line, INK, 2.0);
            figure.dots([line[0]], INK, 8.0, 1.0);
            let before = line.iter().rfind(|[x, y]| (x - end[0]).hypot(y - end[1]) > 8.0);
            before.into_iter().for_each(|before| figure.arrowhead(*before, end, 12.0, INK));
        }
        figure
    }
}
