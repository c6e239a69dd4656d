use crate::axes::{BELOW, Frame, LEFT};
use crate::figure::{Anchor, LINE, TOP, legend_width, shortened};
use crate::{Figure, palette};

const PANEL: [f32; 2] = [190.0, 125.0];

/// A line.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    /// Lines of one name have one colour in all panels.
    pub name: String,
    /// Its x and y.
    pub points: Vec<[f32; 2]>,
    /// The lower and upper limit at each point.
    pub band: Option<Vec<[f32; 2]>>,
}

/// Lines on one pair of axes.
#[derive(Clone, Debug, PartialEq)]
pub struct Panel {
    /// What its y is.
    pub title: String,
    /// The lines.
    pub series: Vec<Series>,
}

impl Series {
    fn outline(&self) -> impl Iterator<Item = [f32; 2]> + Clone {
        let side = |side: usize| {
            self.points
                .iter()
                .zip(self.band.as_deref().unwrap_or_default())
                .map(move |([x, _], limits)| [*x, limits[side]])
        };
        side(0).chain(side(1).rev())
    }
}

/// A grid of panels with one legend.
pub fn curves(title: &str, x_label: &str, panels: &[Panel], columns: usize) -> Figure {
    let mut legend = Vec::new();
    for series in panels.iter().flat_map(|panel| &panel.series) {
        if legend.iter().all(|(name, _)| *name != series.name) {
            legend.push((series.name.clone(), palette(legend.len())));
        }
    }
    let columns = columns.min(panels.len()).max(1);
    let step = [PANEL[0] + LEFT, PANEL[1] + LINE + BELOW + 8.0];
    let size = [columns as f32 * step[0] + 20.0, panels.len().div_ceil(columns) as f32 * step[1]];
    let mut figure =
        Figure::new(title, [size[0] + legend_width(&legend, size[1] - LINE), TOP + size[1]]);
    figure.legend([size[0], TOP + LINE], &legend, size[1] - LINE);
    for (index, panel) in panels.iter().enumerate() {
        let corner = [
            LEFT + (index % columns) as f32 * step[0],
            TOP + LINE + (index / columns) as f32 * step[1],
        ];
        let frame = Frame::around(
            corner,
            PANEL,
            panel
                .series
                .iter()
                .flat_map(|series| series.points.iter().copied().chain(series.outline())),
        );
        figure.text(
            [corner[0] + PANEL[0] / 2.0, corner[1] - 11.0],
            Anchor::Middle,
            &shortened(&panel.title, 32),
        );
        frame.draw_axes(&mut figure, [x_label, ""]);
        for series in &panel.series {
            let colour = legend
                .iter()
                .find(|(name, _)| *name == series.name)
                .map_or(palette(0), |(_, colour)| *colour);
            if series.band.is_some() {
                figure.area(
                    &series.outline().map(|point| frame.place(point)).collect::<Vec<_>>(),
                    colour,
                    0.25,
                );
            }
            figure.line(
                &series.points.iter().map(|point| frame.place(*point)).collect::<Vec<_>>(),
                colour,
                1.6,
            );
        }
    }
    figure
}
