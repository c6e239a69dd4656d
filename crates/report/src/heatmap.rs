use ndarray::ArrayView2;

use crate::colours::Scale;
use crate::figure::{Anchor, COLOUR_BAR, LINE, TOP, legend_width, text_width};
use crate::{Colour, Figure};

const WIDTH: f32 = 306.0;
const ROW: f32 = 15.0;

/// Features along a path.
#[derive(Clone, Copy, Debug)]
pub struct Heatmap<'a> {
    /// The name of each row.
    pub rows: &'a [String],
    /// Rows × points.
    pub values: ArrayView2<'a, f32>,
    /// What the values are.
    pub label: &'a str,
    /// The cell type at each point, with its colour.
    pub types: &'a [(String, Colour)],
}

impl Heatmap<'_> {
    /// Draws it.
    pub fn figure(&self, title: &str) -> Figure {
        let mut legend: Vec<(String, Colour)> = Vec::new();
        self.types
            .iter()
            .for_each(|entry| legend.extend((!legend.contains(entry)).then(|| entry.clone())));
        let left = 18.0 + self.rows.iter().map(|row| text_width(row)).fold(0.0, f32::max);
        let tile = WIDTH / self.values.ncols() as f32;
        let height = ROW * self.rows.len() as f32;
        let right = left + WIDTH + 14.0;
        let beside = LINE * legend.len() as f32;
        let size = [
            right + COLOUR_BAR.max(legend_width(&legend, beside + 1.0)),
            TOP + (height + 46.0).max(beside + 200.0),
        ];
        let mut figure = Figure::new(title, size);
        let scale = Scale::of(self.values.iter().copied());
        for (point, (_, colour)) in self.types.iter().enumerate() {
            figure.tile([left + point as f32 * tile, TOP], [tile, 10.0], *colour);
        }
        for (index, (name, values)) in self.rows.iter().zip(self.values.rows()).enumerate() {
            let top = TOP + 14.0 + index as f32 * ROW;
            let mut start = left;
            figure.text([left - 6.0, top + ROW / 2.0], Anchor::End, name);
            for run in values
                .iter()
                .map(|value| scale.colour(*value))
                .collect::<Vec<_>>()
                .chunk_by(|a, b| a == b)
            {
                figure.tile([start, top], [tile * run.len() as f32, ROW], run[0]);
                start += tile * run.len() as f32;
            }
        }
        figure.text(
            [left + WIDTH / 2.0, TOP + height + 28.0],
            Anchor::Middle,
            "Cells in order of latent time →",
        );
        figure.legend([right, TOP], &legend, beside + 1.0);
        figure.colour_bar([right - 4.0, TOP + beside + 20.0], &scale, self.label);
        figure
    }
}
