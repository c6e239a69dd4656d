//! Predictions under the authors' keys, in a copy of an input.

use std::ops::Range;

use dynavelo_anchors::Transition;
use dynavelo_anchors::quality::Quality;
use dynavelo_core::{Groups, Kind, Modality, Multiome};
use dynavelo_graph::{Geometry, Smoother, VelocityCollector, coherence};
use dynavelo_io::preparation::Started;
use dynavelo_io::{AnnData, AnnDataWriter, Axis, Column, IoError, Moved, RowWriter};
use dynavelo_model::{Estimate, Prediction};
use ndarray::{Array2, ArrayView2, CowArray, Ix2, s};

use super::columns::NamedColumn;
use crate::Error;
use crate::settings::PredictSettings;

/// One input's copy, while predictions stream into it.
pub(super) struct Annotated<'a> {
    writer: AnnDataWriter,
    modality: &'a Modality,
    index: usize,
    /// This modality's part of a latent state.
    own_latent: Range<usize>,
    /// The layers to write, if not all.
    layers: Option<Vec<String>>,
    matrices: Vec<RowWriter>,
    arrows: Option<(Geometry, VelocityCollector<'a>)>,
}

pub(super) fn letter(kind: Kind) -> char {
    if kind == Kind::Rna { 'x' } else { 'y' }
}

impl<'a> Annotated<'a> {
    /// For arrows, it first adds the neighbours and the picture that the input lacks.
    pub fn new(
        input: &AnnData,
        Started { mut writer, geometry }: Started,
        data: &'a Multiome,
        index: usize,
        latent_sizes: &[usize],
        settings: &PredictSettings,
    ) -> Result<Self, IoError> {
        writer.remove_results(input)?;
        let modality = &data.modalities()[index];
        let mut arrows = None;
        if !settings.no_arrows {
            let collector = VelocityCollector::new(modality);
            let geometry = match geometry {
                Some(written) => written,
                None => {
                    let geometry = Geometry::of_matrix(modality, input.geometry()?, settings.seed);
                    writer.geometry(&geometry)?;
                    geometry
                }
            };
            if !writer.has("layers/Ms") && !collector.is_large() {
                let smoother = Smoother::connected(&geometry.connectivities);
                writer.dense("layers/Ms", smoother.smooth(modality.matrix().values()).view())?;
            }
            arrows = Some((geometry, collector));
        }
        writer.begin_results();
        let first: usize = latent_sizes[..index].iter().sum();
        let own_latent = first..first + latent_sizes[index];
        let layers = settings.layer_names();
        Ok(Self { writer, modality, index, own_latent, layers, matrices: Vec::new(), arrows })
    }

    pub fn add(&mut self, prediction: &Prediction) -> Result<(), IoError> {
        let blocks = self.blocks(prediction);
        if self.matrices.is_empty() {
            for (key, values) in &blocks {
                self.start_matrix(key, values.ncols())?;
            }
        }
        let rows = &self.modality.rows()[prediction.cells.clone()];
        if let Some((_, collector)) = &mut self.arrows {
            collector.add(rows, prediction.velocities[self.index].mean.view());
        }
        for (matrix, (_, values)) in self.matrices.iter().zip(blocks) {
            matrix.write(rows, values.view())?;
        }
        Ok(())
    }

    /// Each key that is written, with its rows for these cells.
    fn blocks<'p>(&self, prediction: &'p Prediction) -> Vec<(String, CowArray<'p, f32, Ix2>)> {
        let letter = letter(self.modality.kind());
        let mut blocks = Vec::new();
        for (prefix, estimates) in [("", &prediction.states), ("v", &prediction.velocities)] {
            for (part, values) in parts(&estimates[self.index]) {
                let name = format!("{prefix}{letter}_pred_{part}");
                if self.layers.as_ref().is_none_or(|wanted| wanted.contains(&name)) {
                    blocks
                        .push((format!("layers/{name}"), self.modality.in_matrix_columns(values)));
                }
            }
        }
        let whole = 0..prediction.latent.mean.ncols();
        let latent = [
            ("z0".into(), &prediction.start, &whole),
            ("z".into(), &prediction.latent, &whole),
            ("vz".into(), &prediction.latent_velocity, &whole),
            (format!("z{letter}"), &prediction.latent, &self.own_latent),
            (format!("vz{letter}"), &prediction.latent_velocity, &self.own_latent),
        ];
        for (name, estimate, columns) in latent.into_iter().filter(|_| !whole.is_empty()) {
            for (part, values) in parts(estimate) {
                let values = values.slice_move(s![.., columns.clone()]);
                blocks.push((format!("obsm/{name}_{part}"), values.into()));
            }
        }
        blocks
    }

    fn start_matrix(&mut self, key: &str, width: usize) -> Result<(), IoError> {
        let matrix = self.writer.rows(key, width)?;
        let unknown = Array2::from_elem((1, width), f32::NAN);
        for (row, cell) in self.modality.cell_of_each_row().into_iter().enumerate() {
            if cell.is_none() {
                matrix.write(&[row], unknown.view())?;
            }
        }
        self.matrices.push(matrix);
        Ok(())
    }

    /// Each has an entry for each cell in use.
    pub fn add_columns(&mut self, columns: &[NamedColumn]) -> Result<(), IoError> {
        self.matrices.clear();
        self.writer.move_aside("obs/latent_time", "latent_time_scvelo")?;
        let cells = self.modality.cell_of_each_row();
        for (name, column) in columns {
            self.writer.column(Axis::Cells, name, &column.select(&cells))?;
        }
        Ok(())
    }

    /// Adds the velocity graph and its arrows, if they are wanted. For RNA, it sets the figures that need them.
    pub fn add_arrows(
        &mut self,
        types: &Groups,
        transitions: &[Transition],
        resting: &[bool],
        quality: &mut Quality,
    ) -> Result<(), Error> {
        let Some((geometry, collector)) = self.arrows.take() else { return Ok(()) };
        let kind = self.modality.kind();
        let key = format!("v{}_pred_mean", letter(kind));
        let mut in_model = vec![false; self.modality.matrix().features().len()];
        for column in self.modality.columns() {
            in_model[*column] = true;
        }
        self.writer.column(Axis::Features, &format!("{key}_genes"), &Column::Flags(in_model))?;
        if kind == Kind::Rna {
            quality.coherence =
                Some(coherence(&geometry.neighbours, collector.velocities(), types));
        }
        let stopped = self.modality.rows().iter().zip(resting).filter(|(_, rests)| **rests);
        let graph = collector.into_graph(&geometry).stopped_at(stopped.map(|(row, _)| *row));
        let pictures = &geometry.embeddings;
        let arrows = self.writer.velocity_graph(&key, "dynavelo", &graph, pictures)?;
        if kind == Kind::Rna {
            let umap =
                (0..pictures.len()).min_by_key(|picture| pictures[*picture].rank()).unwrap_or(0);
            let places = pictures[umap].places.view();
            quality.judge_arrows(
                &geometry.neighbours,
                places,
                arrows[umap].view(),
                types,
                transitions,
            )?;
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Vec<Moved>, IoError> {
        self.writer.finish()
    }
}

fn parts(estimate: &Estimate) -> impl Iterator<Item = (&'static str, ArrayView2<'_, f32>)> {
    let all = [
        ("mean", Some(&estimate.mean)),
        ("std", estimate.std.as_ref()),
        ("spread", estimate.spread.as_ref()),
    ];
    all.into_iter().filter_map(|(part, values)| Some((part, values?.view())))
}
