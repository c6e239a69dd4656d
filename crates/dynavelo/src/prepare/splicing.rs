//! A guide velocity for each sample that has splicing and no guide.

use dynavelo_core::names::Examples;
use dynavelo_core::{Csr, Matrix};
use dynavelo_graph::Smoother;
use dynavelo_io::{AnnData, AnnDataWriter, Axis, Column};
use dynavelo_prep::{Kinetics, Splicing, VelocityModel, median_total, scale_rows};
use ndarray::Array2;

use super::PrepareSettings;
use super::sample::{Sample, some};
use crate::geometry::Geometry;
use crate::{Error, Monitor};

pub(super) const FORMS: [&str; 2] = ["spliced", "unspliced"];

pub(super) struct Velocity {
    /// Normalised.
    splicing: Splicing,
    smoother: Smoother,
    model: VelocityModel,
    pub kinetics: Vec<Kinetics>,
}

/// Where a sample's spliced and unspliced counts are.
pub(super) struct Location<'a> {
    pub file: &'a AnnData,
    pub rows: Vec<Option<usize>>,
    pub columns: Vec<Option<usize>>,
}

impl<'a> Location<'a> {
    pub fn of(sample: &'a Sample) -> Option<Self> {
        let Some(other) = &sample.splicing else {
            let has_both = FORMS.iter().all(|form| sample.file.has(&format!("layers/{form}")));
            return has_both.then(|| Self {
                file: sample.file,
                rows: some(&sample.rows),
                columns: sample.columns.clone(),
            });
        };
        Some(Self {
            file: &other.file,
            rows: other.rows.clone(),
            columns: sample.genes.join(&other.file.genes()),
        })
    }

    /// One form's values, and each cell's total over all the file's genes unless they are scaled.
    ///
    /// Only a processed file can hold scaled values. A few fractions are counts of ambiguous reads.
    fn read(&self, form: &str, is_processed: bool) -> Result<(Csr, Option<Vec<f32>>), Error> {
        let whole = self.file.matrix(Some(form))?.into_values().into_sparse();
        let values = whole.parts().2;
        if !values.iter().all(|value| value.is_finite() && *value >= 0.0) {
            return Err(Error::BadCounts {
                path: self.file.path().into(),
                what: format!("layer {form}"),
            });
        }
        let fractions = values.iter().filter(|value| **value != (**value as i64) as f32).count();
        let totals = (!is_processed || 2 * fractions < values.len()).then(|| whole.row_sums());
        let totals = totals
            .map(|totals| self.rows.iter().map(|row| row.map_or(0.0, |row| totals[row])).collect());
        Ok((whole.into_selection(&self.rows, &self.columns), totals))
    }
}

impl Velocity {
    pub fn of_all(
        samples: &[Sample],
        geometries: &[Geometry],
        settings: &PrepareSettings,
        monitor: &Monitor,
    ) -> Result<Vec<Option<Self>>, Error> {
        let mut velocities = Vec::new();
        for (sample, geometry) in samples.iter().zip(geometries) {
            let (prefix, has_guide) = (&sample.prefix, sample.file.has("layers/velocity"));
            let location = Location::of(sample).filter(|_| !has_guide);
            let velocity = location
                .map(|location| Self::new(sample, &location, geometry, settings.velocity_model))
                .transpose()?;
            monitor.note(match &velocity {
                Some(velocity) => format!("{prefix}The guide velocity covers {} genes.", velocity.kinetics.iter().filter(|fit| fit.is_velocity_gene).count()),
                None if has_guide => format!("{prefix}The file's own velocity layer stays as the guide."),
                None => format!("{prefix}There are no spliced and unspliced counts, so there is no guide velocity; --splicing supplies them."),
            });
            velocities.push(velocity);
            monitor.check()?;
        }
        Ok(velocities)
    }

    fn new(
        sample: &Sample,
        location: &Location,
        geometry: &Geometry,
        model: VelocityModel,
    ) -> Result<Self, Error> {
        let (path, shared) = (location.file.path(), location.columns.iter().flatten().count());
        if 10 * shared < location.columns.len().min(location.file.names(Axis::Features).len()) {
            let examples = format!(
                "{}; {}",
                Examples::of(&sample.genes.names),
                Examples::of(location.file.names(Axis::Features))
            );
            return Err(Error::FewShared { what: "genes", shared, examples });
        }
        let is_processed = sample.totals.is_none() && sample.splicing.is_none();
        let ((spliced, spliced_totals), (unspliced, unspliced_totals)) =
            (location.read(FORMS[0], is_processed)?, location.read(FORMS[1], is_processed)?);
        let mut splicing = Splicing { spliced, unspliced };
        let eligible = splicing.has_shared_counts();
        for (counts, totals) in
            [(&mut splicing.spliced, spliced_totals), (&mut splicing.unspliced, unspliced_totals)]
        {
            totals.iter().for_each(|totals| {
                scale_rows(counts, totals, median_total(totals.iter().copied()))
            });
        }
        let measured: Vec<bool> = location.rows.iter().map(Option::is_some).collect();
        let smoother = Smoother::connected(&geometry.connectivities).only_from(&measured);
        let kinetics = splicing
            .kinetics(&smoother, &eligible, model)
            .map_err(|source| Error::Prep { path: path.into(), source })?;
        Ok(Self { splicing, smoother, model, kinetics })
    }

    /// Writes the moments, the velocity and its arrows for the `chosen` genes.
    pub fn write(
        self,
        file: &mut AnnDataWriter,
        geometry: &Geometry,
        chosen: &[usize],
    ) -> Result<(), Error> {
        let fits: Vec<Kinetics> = chosen.iter().map(|gene| self.kinetics[*gene]).collect();
        let guided: Vec<usize> =
            (0..fits.len()).filter(|gene| fits[*gene].is_velocity_gene).collect();
        let cells: Vec<_> = (0..geometry.neighbours.cells()).collect();
        let mut moments = |key: &str, counts: Csr| -> Result<Array2<f32>, Error> {
            let smoothed = self
                .smoother
                .smooth(&Matrix::from(counts.into_selection(&some(&cells), &some(chosen))));
            if !file.has(key) {
                file.dense(key, smoothed.view())?;
            }
            Ok(keep_columns(smoothed, &guided))
        };
        let (state, mut velocity) = (
            moments("layers/Ms", self.splicing.spliced)?,
            moments("layers/Mu", self.splicing.unspliced)?,
        );
        let (layer, mut whole) = (
            file.rows("layers/velocity", fits.len())?,
            Array2::from_elem((1, fits.len()), f32::NAN),
        );
        for (cell, (mut velocity, state)) in
            velocity.rows_mut().into_iter().zip(state.rows()).enumerate()
        {
            for ((velocity, state), gene) in velocity.iter_mut().zip(state).zip(&guided) {
                *velocity -= fits[*gene].gamma * state;
                whole[[0, *gene]] = *velocity;
            }
            layer.write(&[cell], whole.view())?;
        }
        let numbers = |part: fn(&Kinetics) -> f32| {
            Column::from(&fits.iter().map(part).collect::<Vec<_>>()[..])
        };
        file.column(Axis::Features, "velocity_gamma", &numbers(|fit| fit.gamma))?;
        file.column(Axis::Features, "velocity_r2", &numbers(|fit| fit.r2))?;
        file.column(
            Axis::Features,
            "velocity_genes",
            &Column::Flags(fits.iter().map(|fit| fit.is_velocity_gene).collect()),
        )?;
        let mode =
            if self.model == VelocityModel::Stochastic { "stochastic" } else { "deterministic" };
        geometry.write_arrows(file, "velocity", mode, [state, velocity])?;
        Ok(())
    }
}

/// The given ascending columns, moved together in place because the array can be large.
fn keep_columns(array: Array2<f32>, columns: &[usize]) -> Array2<f32> {
    let ((rows, width), mut values) = (array.dim(), array.into_raw_vec_and_offset().0);
    for (to, from) in
        (0..rows).flat_map(|row| columns.iter().map(move |column| row * width + column)).enumerate()
    {
        values[to] = values[from];
    }
    values.truncate(rows * columns.len());
    values.shrink_to_fit();
    Array2::from_shape_vec((rows, columns.len()), values).expect("truncated to the shape")
}
