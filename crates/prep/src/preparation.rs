//! From samples to model input. docs/prepare.md describes each step.

use dynavelo_core::monitor::Monitor;
use dynavelo_core::names::Genes;
use dynavelo_core::{Csr, DataError, Guide, Multiome, NamedMatrix, empty_cells};
use dynavelo_graph::{Embedding, Geometry, Spacing, StoredGeometry, layout, usual_components};
use ndarray::{Array2, s};

use crate::genes::{GeneChoice, include, share_genes};
use crate::motifs::prepare_motifs;
use crate::{
    GuideVelocity, MotifFate, MotifReference, PrepError, PrepSettings, PreparedMotifs, Sample,
    log_normalise, median_total,
};

/// Samples with the same genes, on one scale and in one picture.
#[derive(Clone, Debug, PartialEq)]
pub struct Prepared {
    /// In the order in which they were given.
    pub samples: Vec<PreparedSample>,
    /// The total that counts were scaled to, unless they came normalised.
    pub target_sum: Option<f32>,
    /// What became of each motif.
    pub motifs: Vec<MotifFate>,
}

/// One sample, ready for a fit.
#[derive(Clone, Debug, PartialEq)]
pub struct PreparedSample {
    /// Log-normalised, in the cells and genes that are kept.
    pub expression: NamedMatrix,
    /// Where those are in the input, and what is known of them.
    pub kept: Kept,
    /// The neighbours and the pictures of those cells.
    pub geometry: Geometry,
    /// If the sample has splicing counts and no guide of its own.
    pub velocity: Option<GuideVelocity>,
    /// If it has motif scores or peaks.
    pub motifs: Option<PreparedMotifs>,
}

/// The cells and genes that a sample keeps.
#[derive(Clone, Debug, PartialEq)]
pub struct Kept {
    /// The input's row for each cell.
    pub rows: Vec<usize>,
    /// The input's column for each gene; none for one restored from `raw`.
    pub columns: Vec<Option<usize>>,
    /// The genes' symbols and ids.
    pub genes: Genes,
    /// Whether each gene is highly variable.
    pub highly_variable: Vec<bool>,
    /// Whether each is a TF.
    pub is_tf: Vec<bool>,
    /// Whether that is by the user's own list.
    pub has_given_tfs: bool,
    /// If peaks were linked to genes, the TFs whose motifs lie in each one's peaks.
    pub candidate_regulators: Option<Vec<Vec<String>>>,
    /// Where they are in splicing counts that came apart.
    pub splicing: Option<Places>,
}

/// Where cells and genes are in another matrix, if it has them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Places {
    /// Its row for each cell.
    pub rows: Vec<Option<usize>>,
    /// Its column for each gene.
    pub columns: Vec<Option<usize>>,
}

/// Normalises the samples together, chooses their genes and motifs, and computes each one's guide.
///
/// ```
/// use dynavelo_prep::core::NamedMatrix;
/// use dynavelo_prep::core::monitor::Silent;
/// use dynavelo_prep::core::ndarray::Array2;
/// use dynavelo_prep::{MotifReference, PrepSettings, Sample, SampleInput, prepare};
///
/// let names = |count: usize| (0..count).map(|number| number.to_string()).collect();
/// let counts = Array2::from_shape_fn((60, 8), |(cell, gene)| (1 + cell * gene % 11) as f32);
/// let input = SampleInput::new(NamedMatrix::new(names(60), names(8), counts.into())?);
///
/// let settings = PrepSettings { quality: None, all_genes: true, target_sum: Some(100.0), ..Default::default() };
/// let sample = Sample::new(input, &settings, &Silent)?;
/// let mut prepared = prepare(vec![sample], MotifReference::default(), &settings, &Silent)?;
/// let (data, _) = prepared.samples.remove(0).into_model_input()?;
/// let total: f32 = data.rna().gather(&[0]).iter().map(|value| value.exp_m1()).sum();
/// assert!((total - 100.0).abs() < 1e-3);
/// # Ok::<(), dynavelo_prep::PrepError>(())
/// ```
pub fn prepare(
    mut samples: Vec<Sample>,
    reference: MotifReference,
    settings: &PrepSettings,
    monitor: &dyn Monitor,
) -> Result<Prepared, PrepError> {
    settings.check()?;
    check_alike(&samples)?;
    share_genes(&mut samples, &settings.keep_genes, monitor)?;
    let target_sum = normalise(&mut samples, settings.target_sum);
    let mut choice = GeneChoice::new(&samples, settings)?;
    monitor.stage("Finding neighbours")?;
    let geometries = geometries(&mut samples, &choice.variable, settings);
    let (motif_fates, motifs) =
        prepare_motifs(&mut samples, &mut choice, reference, settings, monitor)?;

    monitor.stage("Fitting RNA velocity")?;
    let mut unfinished = Vec::new();
    for ((mut sample, geometry), motifs) in samples.into_iter().zip(geometries).zip(motifs) {
        let apart = sample.splicing.as_ref().filter(|counts| counts.is_apart);
        let splicing = apart
            .map(|counts| Places { rows: counts.rows.clone(), columns: counts.columns.clone() });
        let velocity = guide_velocity(&mut sample, &geometry, &mut choice, settings, monitor)?;
        unfinished.push(Unfinished { sample, geometry, velocity, motifs, splicing });
        monitor.check()?;
    }
    let chosen = choice.chosen(monitor);
    let samples =
        unfinished.into_iter().map(|sample| sample.with_genes(&chosen, &choice, settings));
    Ok(Prepared { samples: samples.collect::<Result<_, _>>()?, target_sum, motifs: motif_fates })
}

impl Kept {
    /// These cells and genes of a matrix in the input's rows and columns, such as its unspliced counts.
    pub fn part_of(&self, matrix: &Csr) -> Csr {
        matrix.select(&dynavelo_core::present(self.rows.iter().copied()), &self.columns)
    }
}

impl PreparedSample {
    /// The cells, and the guide if one was computed, as a fit takes them.
    pub fn into_model_input(self) -> Result<(Multiome, Option<Guide>), DataError> {
        let guide = self.velocity.map(|velocity| velocity.guide()).transpose()?;
        let scores = self.motifs.map(|motifs| motifs.scores);
        Ok((Multiome::new(self.expression, scores)?, guide))
    }
}

/// A sample that still has all shared genes.
struct Unfinished {
    sample: Sample,
    geometry: Geometry,
    velocity: Option<GuideVelocity>,
    motifs: Option<PreparedMotifs>,
    splicing: Option<Places>,
}

impl Unfinished {
    fn with_genes(
        self,
        chosen: &[usize],
        choice: &GeneChoice,
        settings: &PrepSettings,
    ) -> Result<PreparedSample, DataError> {
        let Self { mut sample, geometry, velocity, motifs, splicing } = self;
        sample.keep_genes(chosen);
        Ok(PreparedSample {
            expression: NamedMatrix::new(sample.cells, sample.labels, sample.expression.into())?,
            kept: Kept {
                rows: sample.rows,
                columns: sample.columns,
                genes: sample.genes,
                highly_variable: chosen.iter().map(|gene| choice.variable[*gene]).collect(),
                is_tf: chosen.iter().map(|gene| choice.tf[*gene] || choice.listed[*gene]).collect(),
                has_given_tfs: settings.tfs.is_some(),
                candidate_regulators: choice
                    .candidate_regulators
                    .as_ref()
                    .map(|all| chosen.iter().map(|gene| all[*gene].clone()).collect()),
                splicing: splicing.map(|Places { rows, columns }| Places {
                    rows,
                    columns: chosen.iter().map(|gene| columns[*gene]).collect(),
                }),
            },
            geometry,
            velocity: velocity.map(|velocity| velocity.select(chosen)),
            motifs,
        })
    }
}

fn check_alike(samples: &[Sample]) -> Result<(), PrepError> {
    let first = samples.first().ok_or(PrepError::NoSamples)?;
    if let Some(other) =
        samples.iter().find(|other| other.totals.is_some() != first.totals.is_some())
    {
        let first = first.origin.clone();
        return Err(PrepError::MixedScales { first, other: other.origin.clone() });
    }
    match samples.iter().filter(|sample| sample.accessibility.is_some()).count() {
        with if with == 0 || with == samples.len() => Ok(()),
        with => Err(PrepError::MotifsForSome { with, samples: samples.len() }),
    }
}

/// Returns the total that counts are scaled to, if the samples have counts.
fn normalise(samples: &mut [Sample], target_sum: Option<f32>) -> Option<f32> {
    samples[0].totals.as_ref()?;
    let totals = samples.iter().flat_map(|sample| sample.totals.iter().flatten().copied());
    let target = target_sum.unwrap_or_else(|| median_total(totals));
    for sample in samples {
        log_normalise(&mut sample.expression, sample.totals.as_ref()?, target);
    }
    Some(target)
}

/// Neighbours within each sample; components and UMAP from all of them together.
fn geometries(samples: &mut [Sample], variable: &[bool], settings: &PrepSettings) -> Vec<Geometry> {
    let shared_name =
        StoredGeometry::shared_umap_name(samples.iter().map(|sample| &sample.geometry));
    let stored: Vec<_> =
        samples.iter_mut().map(|sample| std::mem::take(&mut sample.geometry)).collect();
    let samples = &*samples;
    let components = std::cell::LazyCell::new(|| pooled_components(samples, variable));
    let shared_umap = (samples.len() > 1)
        .then(|| layout(components.view(), settings.neighbours, Spacing::USUAL, settings.seed));

    let mut geometries = Vec::new();
    let mut first = 0;
    for (sample, stored) in samples.iter().zip(stored) {
        let own = s![first..first + sample.rows.len(), ..];
        let own_components = || components.slice(own).to_owned();
        let mut geometry = Geometry::new(stored, &sample.rows, settings.neighbours, own_components);
        if let Some(places) = &shared_umap {
            let places = places.slice(own).to_owned();
            geometry.embeddings.push(Embedding { name: shared_name.into(), places });
        }
        geometry.ensure_embedding(Spacing::USUAL, settings.seed);
        geometries.push(geometry);
        first += sample.rows.len();
    }
    geometries
}

/// The principal components of all samples' cells, in the variable genes.
fn pooled_components(samples: &[Sample], variable: &[bool]) -> Array2<f32> {
    let mut next = 0..;
    let places: Vec<Option<usize>> =
        variable.iter().map(|used| used.then(|| next.next())?).collect();
    let rows = samples
        .iter()
        .flat_map(|sample| (0..sample.rows.len()).map(|row| sample.expression.row(row)))
        .map(|row| row.filter_map(|(gene, value)| Some((places[gene]?, value))));
    usual_components(&Csr::from_rows(places.iter().flatten().count(), rows))
}

/// Also marks the sample's guided genes in `choice`.
fn guide_velocity(
    sample: &mut Sample,
    geometry: &Geometry,
    choice: &mut GeneChoice,
    settings: &PrepSettings,
    monitor: &dyn Monitor,
) -> Result<Option<GuideVelocity>, PrepError> {
    let counts = sample.splicing.take();
    let prefix = &sample.prefix;
    if let Some(guided) = &sample.guided {
        monitor.note(format!("{prefix}The file's own velocity layer stays as the guide."));
        include(&mut choice.guided, sample.flags(guided));
        return Ok(None);
    }
    let Some(mut counts) = counts else {
        monitor.note(format!(
            "{prefix}There are no spliced and unspliced counts, so there is no guide velocity."
        ));
        return Ok(None);
    };
    let detected = |cell| sample.expression.row(cell).filter(|(_, value)| *value > 0.0).count();
    let is_empty = empty_cells(&Vec::from_iter((0..sample.rows.len()).map(detected)));
    for (row, _) in counts.rows.iter_mut().zip(is_empty).filter(|(_, is_empty)| *is_empty) {
        *row = None;
    }
    let velocity = GuideVelocity::fit(counts, geometry, settings.velocity_model)?;
    monitor.note(format!(
        "{prefix}The guide velocity covers {} genes.",
        velocity.guided_genes().len()
    ));
    include(&mut choice.guided, velocity.kinetics.iter().map(|fit| fit.is_velocity_gene));
    Ok(Some(velocity))
}
