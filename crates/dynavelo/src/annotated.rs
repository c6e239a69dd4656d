//! Predictions under the authors' keys, in a copy of an input file.

use std::path::PathBuf;

use dynavelo_anchors::Transition;
use dynavelo_core::stats::{mean, thinned};
use dynavelo_core::{Groups, Kind, Modality};
use dynavelo_graph::{
    Pca, Smoother, Spacing, Transform, VelocityGraph, coherence, cross_boundary_direction,
    scores_of_rows,
};
use dynavelo_io::{AnnData, AnnDataWriter, Axis, Column, RowWriter};
use dynavelo_model::{Estimate, Prediction};
use ndarray::{Array2, ArrayView2, CowArray, s};

use crate::geometry::{COMPONENTS, Geometry, NEIGHBOURS};
use crate::quality::Quality;
use crate::results::DATA;
use crate::{Error, Monitor};

/// With more cells × features, arrows are made from principal components.
const MOST_VALUES_HELD: usize = 60_000_000;
const CELLS_FOR_AXES: usize = 5000;

/// One input's copy, while predictions stream into it.
pub(crate) struct Annotated<'a> {
    writer: AnnDataWriter,
    modality: &'a Modality,
    index: usize,
    own_latent: std::ops::Range<usize>,
    matrices: Vec<RowWriter>,
    /// For arrows: the file's geometry, and the velocities in the file's rows.
    arrows: Option<(Geometry, Array2<f32>)>,
    /// For a large input, the axes that those velocities are on.
    pca: Option<Pca>,
    /// The layers to write, if not all.
    layers: Option<&'a [String]>,
}

impl<'a> Annotated<'a> {
    /// With a seed for `arrows`, it first adds the neighbours and the embedding that the input lacks.
    pub fn new(
        input: &AnnData,
        path: PathBuf,
        modality: &'a Modality,
        index: usize,
        own_latent: std::ops::Range<usize>,
        arrows: Option<u64>,
        layers: Option<&'a [String]>,
    ) -> Result<Self, Error> {
        let mut writer = AnnDataWriter::copy_of(input, &path)?;
        writer.remove_results(input)?;
        let (values, rows) =
            (modality.matrix().values(), (0..modality.matrix().cells().len()).collect::<Vec<_>>());
        let is_large = rows.len() * modality.matrix().features().len() > MOST_VALUES_HELD;
        let pca = (is_large && arrows.is_some()).then(|| {
            let cells = thinned(&(0..modality.rows().len()).collect::<Vec<_>>(), CELLS_FOR_AXES);
            Pca::new(&modality.sparse_rows(&cells), COMPONENTS)
        });
        let width = pca.as_ref().map_or(modality.columns().len(), |pca| pca.axes.ncols());
        let arrows = arrows.map(|seed| {
            let mut geometry = Geometry::of(input, &rows, NEIGHBOURS, || {
                let columns: Vec<usize> = (0..values.shape()[1]).collect();
                scores_of_rows(rows.len(), COMPONENTS, |rows| values.sparse_part(rows, &columns))
            })?;
            geometry.ensure_embedding(
                if modality.kind() == Kind::Rna { Spacing::USUAL } else { Spacing::WIDE },
                seed,
            );
            geometry.write(&mut writer)?;
            if !writer.has("layers/Ms") && !is_large {
                writer.dense(
                    "layers/Ms",
                    Smoother::connected(&geometry.connectivities).smooth(values).view(),
                )?;
            }
            Ok::<_, Error>((geometry, Array2::zeros((rows.len(), width))))
        });
        let arrows = arrows.transpose()?;
        writer.begin_results();
        Ok(Self { writer, modality, index, own_latent, matrices: Vec::new(), arrows, pca, layers })
    }

    fn letter(&self) -> char {
        if self.modality.kind() == Kind::Rna { 'x' } else { 'y' }
    }

    pub fn add(&mut self, prediction: &Prediction) -> Result<(), Error> {
        let letter = self.letter();
        let (all, own) = (0..prediction.latent.mean.ncols(), self.own_latent.clone());
        let layers =
            [("", &prediction.states[self.index]), ("v", &prediction.velocities[self.index])];
        let embeddings = [
            ("z0".into(), &prediction.start, all.clone()),
            ("z".into(), &prediction.latent, all.clone()),
            ("vz".into(), &prediction.latent_velocity, all),
            (format!("z{letter}"), &prediction.latent, own.clone()),
            (format!("vz{letter}"), &prediction.latent_velocity, own),
        ];
        let mut blocks = Vec::new();
        for (prefix, estimate) in layers {
            blocks.extend(parts(estimate).map(|(part, values)| {
                (format!("layers/{prefix}{letter}_pred_{part}"), self.in_file_order(values))
            }));
        }
        blocks.retain(|(key, _)| {
            self.layers.is_none_or(|names| {
                names.iter().any(|name| key.strip_prefix("layers/") == Some(name))
            })
        });
        for (name, estimate, columns) in
            embeddings.into_iter().filter(|(.., columns)| !columns.is_empty())
        {
            blocks.extend(parts(estimate).map(|(part, values)| {
                (format!("obsm/{name}_{part}"), values.slice_move(s![.., columns.clone()]).into())
            }));
        }
        if self.matrices.is_empty() {
            for (key, values) in &blocks {
                self.start_matrix(key, values.ncols())?;
            }
        }
        let rows = &self.modality.rows()[prediction.cells.clone()];
        if let Some((_, velocities)) = &mut self.arrows {
            let own = &prediction.velocities[self.index].mean;
            let own: CowArray<f32, _> =
                self.pca.as_ref().map_or(own.into(), |pca| own.dot(&pca.axes).into());
            rows.iter()
                .zip(own.rows())
                .for_each(|(row, values)| velocities.row_mut(*row).assign(&values));
        }
        Ok(self
            .matrices
            .iter()
            .zip(blocks)
            .try_for_each(|(matrix, (_, values))| matrix.write(rows, values.view()))?)
    }

    /// Puts the model's features into the file's columns, with NaN in any others.
    fn in_file_order<'v>(&self, values: ArrayView2<'v, f32>) -> CowArray<'v, f32, ndarray::Ix2> {
        let (columns, width) = (self.modality.columns(), self.modality.matrix().features().len());
        if columns.iter().copied().eq(0..width) {
            return values.into();
        }
        let mut placed = Array2::from_elem((values.nrows(), width), f32::NAN);
        for (mut placed, values) in placed.rows_mut().into_iter().zip(values.rows()) {
            columns.iter().zip(values).for_each(|(column, value)| placed[*column] = *value);
        }
        placed.into()
    }

    fn start_matrix(&mut self, key: &str, width: usize) -> Result<(), Error> {
        let matrix = self.writer.rows(key, width)?;
        let cells = self.cell_of_each_row();
        let unknown = Array2::from_elem((1, width), f32::NAN);
        for row in (0..cells.len()).filter(|row| cells[*row].is_none()) {
            matrix.write(&[row], unknown.view())?;
        }
        self.matrices.push(matrix);
        Ok(())
    }

    fn cell_of_each_row(&self) -> Vec<Option<usize>> {
        let mut cells = vec![None; self.modality.matrix().cells().len()];
        self.modality.rows().iter().enumerate().for_each(|(cell, row)| cells[*row] = Some(cell));
        cells
    }

    /// From the velocities, and the displacements in the model's input after smoothing.
    fn graph(&self, geometry: &Geometry, velocities: Array2<f32>) -> VelocityGraph {
        let (smoother, values, columns) = (
            Smoother::connected(&geometry.connectivities),
            self.modality.matrix().values(),
            self.modality.columns(),
        );
        let Some(pca) = &self.pca else {
            let mut state = smoother.smooth(values);
            if !columns.iter().copied().eq(0..state.ncols()) {
                state = state.select(ndarray::Axis(1), columns);
            }
            return VelocityGraph::new(
                &geometry.reach(),
                state.view(),
                velocities.view(),
                Transform::None,
            );
        };
        let (mut axes, mut places) =
            (Array2::zeros((values.shape()[1], pca.axes.ncols())), Array2::zeros(velocities.dim()));
        columns
            .iter()
            .zip(pca.axes.rows())
            .for_each(|(column, row)| axes.row_mut(*column).assign(&row));
        for (row, mut place) in places.rows_mut().into_iter().enumerate() {
            values.for_each_in_row(row, |column, value| place.scaled_add(value, &axes.row(column)));
        }
        VelocityGraph::of_cosines(
            &geometry.reach(),
            smoother.smooth(&places.into()).view(),
            velocities.view(),
        )
    }

    /// Adds `columns`, which have an entry for each cell in use. Returns the figures that need arrows.
    pub fn finish(
        mut self,
        columns: &[(&str, Column)],
        (labels, transitions): (Option<&Groups>, &[Transition]),
        monitor: &Monitor,
    ) -> Result<Quality, Error> {
        self.writer.move_aside("obs/latent_time", "latent_time_scvelo")?;
        let cells = self.cell_of_each_row();
        for (name, column) in columns {
            self.writer.column(Axis::Cells, name, &column.select(&cells))?;
        }
        let mut quality = Quality::default();
        self.matrices.clear();
        if let Some((geometry, velocities)) = self.arrows.take() {
            let (key, columns) = (format!("v{}_pred_mean", self.letter()), self.modality.columns());
            let mut in_model = vec![false; self.modality.matrix().features().len()];
            columns.iter().for_each(|column| in_model[*column] = true);
            self.writer.column(
                Axis::Features,
                &format!("{key}_genes"),
                &Column::Flags(in_model),
            )?;
            let whole = Groups::new(&vec![""; cells.len()]);
            let groups = labels.unwrap_or(&whole);
            quality.coherence = (self.index == 0)
                .then(|| coherence(&geometry.neighbours, velocities.view(), groups));
            let graph = self.graph(&geometry, velocities);
            let arrows = geometry.write_graph(&mut self.writer, &key, "dynavelo", &graph)?;
            let umap = geometry.embeddings.iter().position(|(name, _)| name == "umap").unwrap_or(0);
            for transition in transitions {
                let pair = [groups.find(&transition.from)?, groups.find(&transition.to)?];
                let picture = [geometry.embeddings[umap].1.view(), arrows[umap].view()];
                quality.boundaries.push((
                    transition.clone(),
                    cross_boundary_direction(&geometry.neighbours, picture, groups, pair),
                ));
            }
            let scores = quality
                .boundaries
                .iter()
                .map(|(_, score)| *score)
                .filter(|score| score.is_finite());
            quality.cross_boundary_direction = Some(mean(scores)).filter(|mean| mean.is_finite());
        }
        for moved in self.writer.finish()? {
            monitor.note(format!(
                "The input's {} is {} in {}.",
                moved.from, moved.to, DATA[self.index]
            ));
        }
        Ok(quality)
    }
}

fn parts(estimate: &Estimate) -> impl Iterator<Item = (&'static str, ArrayView2<'_, f32>)> {
    [("mean", estimate.mean.view())]
        .into_iter()
        .chain(estimate.std.iter().map(|std| ("std", std.view())))
        .chain(estimate.spread.iter().map(|spread| ("spread", spread.view())))
}
