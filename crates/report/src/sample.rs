//! A fit's cells in their pictures.

use std::collections::HashMap;

use dynavelo_core::Kind;
use dynavelo_graph::Embedding;
use ndarray::Array2;

use crate::draft::Draft;
use crate::{CellValues, Colour, Colouring, Figures, Map};

const UNLABELLED: Colour = Colour(0xaaaaaa);

/// What a report takes of one fit.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    /// Its heading, and the start of its figures' names. Empty for the only one.
    pub name: String,
    /// Its quality.
    pub figures: Figures,
    /// The names of the RNA view's cells.
    pub cells: Vec<String>,
    /// The cell types, with their colours.
    pub legend: Vec<(String, Colour)>,
    /// RNA, and then any motifs.
    pub views: Vec<View>,
}

/// One modality. Each list has an entry for each of its cells.
#[derive(Clone, Debug, PartialEq)]
pub struct View {
    /// Which it is.
    pub kind: Kind,
    /// The cells' places in the legend. One past its end means no type.
    pub types: Vec<usize>,
    /// Without one, nothing is drawn.
    pub picture: Option<Embedding>,
    /// The velocities in that picture.
    pub arrows: Option<Array2<f32>>,
    /// The model's latent time.
    pub times: Option<Vec<f32>>,
    /// A latent time that the cells came with.
    pub input_times: Option<Vec<f32>>,
    /// The values of the features to draw, by their names.
    pub features: Vec<(String, Vec<f32>)>,
}

impl Sample {
    /// Adds an entry to the legend if some cell has no type.
    pub fn with_whole_legend(mut self) -> Self {
        let mut types = self.views.iter().flat_map(|view| &view.types);
        if types.any(|place| *place == self.legend.len()) {
            self.legend.push(("unlabelled".into(), UNLABELLED));
        }
        self
    }

    pub(crate) fn heading(&self) -> &str {
        if self.name.is_empty() { "Result" } else { &self.name }
    }

    pub(crate) fn colour_of(&self, group: &str) -> Colour {
        self.legend.iter().find(|(name, _)| name == group).map_or(UNLABELLED, |(_, colour)| *colour)
    }

    /// A modality's cells by their types, if it has a picture.
    pub(crate) fn map(&self, kind: Kind) -> Option<Map<'_>> {
        let view = self.views.iter().find(|view| view.kind == kind)?;
        Some(Map {
            places: view.picture.as_ref()?.places.view(),
            colouring: Colouring::Groups(&view.types, &self.legend),
            arrows: None,
            paths: &[],
        })
    }

    /// The rows of its RNA cells, with NaN for any that `given` lacks.
    pub(crate) fn in_order(&self, given: &CellValues) -> Array2<f32> {
        let rows: HashMap<&String, usize> = given.cells.iter().zip(0..).collect();
        Array2::from_shape_fn((self.cells.len(), given.values.ncols()), |(cell, column)| {
            rows.get(&self.cells[cell]).map_or(f32::NAN, |row| given.values[[*row, column]])
        })
    }

    pub(crate) fn add_maps(&self, draft: &mut Draft) {
        for view in &self.views {
            let (name, quantity) = match view.kind {
                Kind::Rna => ("RNA", "Expression"),
                Kind::Motif => ("Motif", "Motif accessibility"),
            };
            let Some(map) = self.map(view.kind) else {
                draft.page.text(&format!(
                    "The {name} file has no embedding. A fit with arrows adds one."
                ));
                continue;
            };
            let arrows = view.arrows.as_ref().map(|arrows| arrows.view());
            let shows = if arrows.is_some() { "velocity" } else { "embedding" };
            draft.figure(Map { arrows, ..map }.figure(&format!("{name} {shows}")));

            let coloured =
                |values, label| Map { colouring: Colouring::Values(values, label), ..map };
            for (times, title) in
                [(&view.times, "Latent time"), (&view.input_times, "The input's latent time")]
            {
                if let Some(times) = times {
                    draft.figure(
                        coloured(times, "Latent time")
                            .figure(&format!("{title}, {name} embedding")),
                    );
                }
            }
            for (feature, values) in &view.features {
                draft
                    .figure(coloured(values, quantity).figure(&format!("{quantity} of {feature}")));
            }
        }
    }
}
