//! The file of generated trajectories.

use std::ops::Range;

use dynavelo_core::monitor::Monitor;
use dynavelo_core::parallel::in_chunks;
use dynavelo_core::{Fitted, Kind};
use dynavelo_io::{AnnDataWriter, Axis, Column, IoError, Outlet, RowWriter};
use dynavelo_perturb::Perturbation;
use dynavelo_trajectory::{Edit, Fates, Generation, Landscape, trajectories};
use ndarray::{Array2, s};

use crate::analyses::limits::bytes_of;
use crate::{Analysis, Error};

pub(crate) const GENERATED: &str = "trajectories.h5ad";
const LAYERS: [&str; 8] = [
    "X",
    "layers/sem",
    "layers/lower",
    "layers/upper",
    "layers/velocity",
    "layers/velocity_sem",
    "layers/velocity_lower",
    "layers/velocity_upper",
];

/// A trajectory through each cell under each perturbation.
pub(super) struct Runs<'a> {
    pub cells: &'a [usize],
    pub perturbations: &'a [Perturbation],
    pub generation: Generation,
}

/// The points' places in one picture of the cells.
struct Places<'a> {
    array: RowWriter,
    /// The features of the picture's modality.
    columns: Range<usize>,
    landscape: &'a Landscape,
    picture: Array2<f32>,
}

impl Runs<'_> {
    fn all(&self) -> Vec<(usize, &Perturbation)> {
        let of_cell = |cell: &usize| std::iter::repeat(*cell).zip(self.perturbations);
        self.cells.iter().flat_map(of_cell).collect()
    }

    pub fn write(
        &self,
        outlet: &mut Outlet,
        analysis: &Analysis,
        fates: &Fates,
        monitor: &dyn Monitor,
    ) -> Result<(), Error> {
        let fitted = analysis.fitted();
        let features = fitted.features();
        let runs = self.all();
        outlet.check_room(bytes_of(
            0,
            LAYERS.len() * features.count() * runs.len() * self.generation.points,
        ))?;
        monitor.stage("Generating")?;
        let mut file = self.start(outlet, fitted)?;
        let motifs = (fitted.data().modalities().len() > 1)
            .then(|| Landscape::new(fitted, 1))
            .transpose()?;
        let mut pictures = Vec::new();
        for (modality, landscape) in [fates.landscape()].into_iter().chain(&motifs).enumerate() {
            let kind = fitted.data().modalities()[modality].kind();
            let prefix = if kind == Kind::Motif { "motif_" } else { "" };
            for picture in analysis.pictures(modality)? {
                let array =
                    file.rows(&format!("obsm/X_{prefix}{}", picture.name), picture.places.ncols())?;
                pictures.push(Places {
                    array,
                    columns: features.of_kind(kind),
                    landscape,
                    picture: picture.places,
                });
            }
        }
        let layers: Vec<_> =
            LAYERS.iter().map(|key| file.rows(key, features.count())).collect::<Result<_, _>>()?;

        let points = self.generation.points;
        let mut times = vec![0.0; runs.len() * points];
        for (number, perturbation) in self.perturbations.iter().enumerate() {
            let apply = |inputs: &mut [Array2<f32>]| perturbation.apply(inputs);
            let edit = (!perturbation.edits.is_empty()).then_some(&apply as Edit);
            let through = trajectories(fitted.model(), fates, edit, self.generation)?;
            let follow = |at: &[usize]| Ok::<_, Error>(through(self.cells[at[0]])?);
            in_chunks(&Vec::from_iter(0..self.cells.len()), 1, follow, |at, found| {
                let first = (at[0] * self.perturbations.len() + number) * points;
                times[first..][..points].copy_from_slice(&found.times);
                for Places { array, columns, landscape, picture } in &pictures {
                    let states = found.states.mean.slice(s![.., columns.clone()]);
                    array.write_from(first, landscape.embed(states, picture.view()).view())?;
                }
                let curves = [found.states, found.velocities].into_iter();
                let values =
                    curves.flat_map(|curve| [curve.mean, curve.sem, curve.lower, curve.upper]);
                for (layer, values) in layers.iter().zip(values) {
                    layer.write_from(first, values.view())?;
                }
                Ok(monitor.check()?)
            })?;
        }
        drop(layers);
        drop(pictures);
        file.column(Axis::Cells, "time", &Column::from(&times[..]))?;
        file.finish()?;
        Ok(())
    }

    /// With a row for each point, and what it belongs to.
    fn start(&self, outlet: &mut Outlet, fitted: &Fitted) -> Result<AnnDataWriter, IoError> {
        let runs = self.all();
        let points = self.generation.points;
        let names: Vec<String> = (0..runs.len() * points)
            .map(|row| format!("{}-{}", row / points, row % points))
            .collect();
        let all = Vec::from_iter(0..fitted.features().count());
        let mut file = AnnDataWriter::over_features(
            outlet.stage(GENERATED)?,
            &names,
            fitted.features(),
            &all,
        )?;
        let rows = || runs.iter().flat_map(|run| std::iter::repeat_n(*run, points));
        let groups = fitted.groups();
        let cells = rows().map(|(cell, _)| fitted.data().cell_name(cell));
        let types = rows().map(|(cell, _)| &groups.names()[groups.codes()[cell]]);
        let edits = rows().map(|(_, own)| if own.edits.is_empty() { "none" } else { &own.name });
        file.column(Axis::Cells, "cell", &Column::of_labels(cells))?;
        file.column(Axis::Cells, "group", &Column::of_labels(types))?;
        file.column(Axis::Cells, "perturbation", &Column::of_labels(edits))?;
        Ok(file)
    }
}
