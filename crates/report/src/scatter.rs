use crate::Figure;
use crate::axes::{BELOW, Frame, LEFT};
use crate::colours::{Colour, FAINT, INK, VERMILION};
use crate::figure::{Anchor, FONT, Point, TOP, text_width};

const SIZE: Point = [360.0, 300.0];
const MOST_LABELS: usize = 10;

/// A point of a scatter plot.
#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    /// Its label.
    pub name: String,
    /// Its x and y.
    pub place: [f32; 2],
    /// Whether it stands out.
    pub is_chosen: bool,
}

/// The first ten marks are labelled, where there is room. `chosen` says what it means to stand out.
pub fn scatter(title: &str, labels: [&str; 2], marks: &[Mark], chosen: &str) -> Figure {
    let corner = [LEFT + 6.0, TOP + 22.0];
    let right = LEFT + SIZE[0] + 70.0;
    let mut figure = Figure::new(title, [right, corner[1] + SIZE[1] + BELOW + 4.0]);
    let frame = Frame::around(corner, SIZE, marks.iter().map(|mark| mark.place));
    frame.draw_axes(&mut figure, labels);
    for (is_chosen, colour) in [(false, Colour(0x888888)), (true, VERMILION)] {
        figure.dots(
            marks
                .iter()
                .filter(|mark| mark.is_chosen == is_chosen)
                .map(|mark| frame.place(mark.place)),
            colour,
            7.0,
            0.85,
        );
    }
    figure.legend([corner[0], TOP - 6.0], &[(chosen.into(), VERMILION)], 20.0);

    // Boxes by their centres and half sizes.
    let mut taken: Vec<(Point, Point)> =
        marks.iter().map(|mark| (frame.place(mark.place), [3.5; 2])).collect();
    for mark in marks
        .iter()
        .take(MOST_LABELS)
        .filter(|mark| mark.place.iter().all(|value| value.is_finite()))
    {
        let place = frame.place(mark.place);
        let half = [text_width(&mark.name) / 2.0 + 1.0, FONT / 2.0 + 2.0];
        let directions = [
            [1.0, 0.0],
            [-1.0, 0.0],
            [0.0, -1.0],
            [0.0, 1.0],
            [1.0, -1.0],
            [-1.0, -1.0],
            [1.0, 1.0],
            [-1.0, 1.0],
        ];
        let options = [5.0, 16.0, 30.0]
            .into_iter()
            .flat_map(|gap| directions.map(|direction: Point| (gap, direction)));
        let centre = |(gap, direction): (f32, Point)| {
            [0, 1].map(|axis| place[axis] + direction[axis] * (gap + half[axis]))
        };
        let is_free = |[x, y]: Point| {
            let is_inside = x - half[0] > corner[0]
                && x + half[0] < right
                && y - half[1] > corner[1] - 8.0
                && y + half[1] < corner[1] + SIZE[1];
            is_inside
                && !taken.iter().any(|(other, size)| {
                    (x - other[0]).abs() < half[0] + size[0]
                        && (y - other[1]).abs() < half[1] + size[1]
                })
        };
        if let Some((gap, direction)) = options.into_iter().find(|option| is_free(centre(*option)))
        {
            figure.line(
                &[4.0, gap].map(|reach| [0, 1].map(|axis| place[axis] + direction[axis] * reach)),
                if gap > 5.0 { INK } else { FAINT },
                0.6,
            );
            figure.text(centre((gap, direction)), Anchor::Middle, &mark.name);
            taken.push((centre((gap, direction)), half));
        }
    }
    figure
}
