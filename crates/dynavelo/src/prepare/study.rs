use std::path::PathBuf;

use dynavelo_core::Csr;
use dynavelo_graph::Spacing;
use dynavelo_io::AnnData;
use dynavelo_prep::{log_normalise, median_total};
use ndarray::{Array2, s};

use super::genes::{self, GeneChoice};
use super::sample::Sample;
use super::splicing::Velocity;
use super::{PrepareSettings, write};
use crate::geometry::{Geometry, components, layout};
use crate::{Error, Monitor};

/// Samples with the same genes, on one scale and in one picture.
pub(super) struct Study<'a> {
    pub samples: Vec<Sample<'a>>,
    geometries: Vec<Geometry>,
    pub genes: GeneChoice,
    /// The total that counts were scaled to, unless they came normalised.
    pub target: Option<f32>,
}

impl<'a> Study<'a> {
    pub fn new(
        mut samples: Vec<Sample<'a>>,
        settings: &PrepareSettings,
        monitor: &Monitor,
    ) -> Result<Self, Error> {
        if let Some(other) =
            samples.iter().find(|sample| sample.totals.is_some() != samples[0].totals.is_some())
        {
            return Err(Error::MixedScales {
                paths: [samples[0].file.path().into(), other.file.path().into()],
            });
        }
        genes::share(&mut samples, monitor)?;
        let median = || {
            median_total(samples.iter().flat_map(|sample| sample.totals.iter().flatten().copied()))
        };
        let target =
            samples[0].totals.is_some().then(|| settings.target_sum.unwrap_or_else(median));
        for sample in &mut samples {
            sample
                .totals
                .iter()
                .zip(target)
                .for_each(|(totals, target)| log_normalise(&mut sample.expression, totals, target));
        }
        let genes = GeneChoice::new(&samples, settings)?;
        monitor.stage("Finding neighbours")?;
        let geometries = geometries(&samples, &genes.variable, settings)?;
        Ok(Self { samples, geometries, genes, target })
    }

    /// Computes the guides, settles the genes, and writes each RNA file. Returns the number of genes.
    pub fn write(
        self,
        paths: Vec<PathBuf>,
        settings: &PrepareSettings,
        monitor: &Monitor,
    ) -> Result<usize, Error> {
        monitor.stage("Fitting RNA velocity")?;
        let velocities = Velocity::of_all(&self.samples, &self.geometries, settings, monitor)?;
        let chosen = self.genes.choose(&self.samples, &velocities, monitor)?;
        monitor.stage("Writing")?;
        for (((sample, geometry), velocity), path) in
            self.samples.into_iter().zip(self.geometries).zip(velocities).zip(paths)
        {
            write::write_rna(sample, &geometry, velocity, (&self.genes, &chosen), &path, monitor)?;
            monitor.check()?;
        }
        Ok(chosen.len())
    }
}

/// Neighbours within each sample; components and UMAP from all of them together.
fn geometries(
    samples: &[Sample],
    variable: &[bool],
    settings: &PrepareSettings,
) -> Result<Vec<Geometry>, Error> {
    let pooled = std::cell::LazyCell::new(|| {
        let mut next = 0..;
        let places: Vec<Option<usize>> =
            variable.iter().map(|used| used.then(|| next.next())?).collect();
        let rows = samples
            .iter()
            .flat_map(|sample| (0..sample.rows.len()).map(|row| sample.expression.row(row)));
        let rows = rows.map(|row| row.filter_map(|(gene, value)| Some((places[gene]?, value))));
        components(&Csr::from_rows(places.iter().flatten().count(), rows))
    });
    let shared = (samples.len() > 1)
        .then(|| layout(pooled.view(), settings.neighbours, Spacing::USUAL, settings.seed));
    let mut geometries = Vec::new();
    for (index, sample) in samples.iter().enumerate() {
        let mut geometry = Geometry::of(sample.file, &sample.rows, settings.neighbours, || {
            part_of(&pooled, samples, index)
        })?;
        geometry.embeddings.extend(shared.as_ref().map(|shared| {
            (shared_name(samples.iter().map(|sample| sample.file)), part_of(shared, samples, index))
        }));
        geometry.ensure_embedding(Spacing::USUAL, settings.seed);
        geometries.push(geometry);
    }
    Ok(geometries)
}

/// One sample's rows of an array over all samples.
fn part_of(pooled: &Array2<f32>, samples: &[Sample], index: usize) -> Array2<f32> {
    let first: usize = samples[..index].iter().map(|sample| sample.rows.len()).sum();
    pooled.slice(s![first..first + samples[index].rows.len(), ..]).to_owned()
}

/// The name of the UMAP of all samples, which must not hide one of theirs.
pub(super) fn shared_name<'a>(mut files: impl Iterator<Item = &'a AnnData>) -> String {
    let taken = files
        .any(|file| ["X_umap", "umap", "UMAP"].iter().any(|key| file.has(&format!("obsm/{key}"))));
    if taken { "umap_shared" } else { "umap" }.into()
}
