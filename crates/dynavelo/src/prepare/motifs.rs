//! One motif for each expressed TF.

use std::path::PathBuf;

use dynavelo_core::names::Examples;
use dynavelo_core::{Csr, Matrix};
use dynavelo_graph::{Neighbours, Smoother, Spacing};
use dynavelo_io::{AnnDataWriter, Axis, Column, Role};
use dynavelo_prep::{Outcome, choose_motifs};
use ndarray::{Array2, s};

use super::PrepareJob;
use super::motif_names::genes_of;
use super::motif_scores::{Pooled, Scores, companions};
use super::study::{Study, shared_name};
use super::write::carry_annotations;
use crate::geometry::{components, embeddings, layout};
use crate::{Error, Monitor};

const PAPER_SMOOTHING: usize = 15;
const PAPER_UMAP_NEIGHBOURS: usize = 50;

pub(super) struct ChosenMotifs {
    /// What became of each motif, with a header.
    pub table: Vec<Vec<String>>,
    genes: Vec<String>,
    motifs: Vec<String>,
    scores: Scores,
}

/// Also marks the motifs' genes as TFs of the study.
pub(super) fn choose(
    study: &mut Study,
    job: &PrepareJob,
    monitor: &Monitor,
) -> Result<Option<ChosenMotifs>, Error> {
    let Some(first) = companions(&study.samples).next().map(|other| &other.file) else {
        return Ok(None);
    };
    let pooled = Pooled::new(
        &study.samples,
        if job.scores_peaks() { Role::Peaks } else { Role::Motif },
        monitor,
    )?;
    let (motifs, sites) = if job.scores_peaks() {
        pooled.sites(job).map(|(names, sites)| (names, Some(sites)))?
    } else {
        (pooled.names.clone(), None)
    };
    let stated = first
        .column(Axis::Features, "TF")
        .ok()
        .filter(|_| sites.is_none())
        .map(|column| column.select(&pooled.columns).to_text());
    let (genes_of, is_fixed) = genes_of(&motifs, stated, study, job)?;

    // ArchR exports each motif twice; the model wants the z-score.
    let has_z = motifs.iter().any(|motif| motif.starts_with("z:"));
    let is_usable = |motif: usize, gene: usize| {
        (is_fixed || study.genes.expressed[gene])
            && !(has_z && motifs[motif].starts_with("deviations:"))
    };
    let wanted: Vec<usize> = (0..motifs.len())
        .filter(|motif| genes_of[*motif].iter().any(|gene| is_usable(*motif, *gene)))
        .collect();
    let no_motifs = Error::NoMotifs {
        motifs: Examples::of(&motifs),
        genes: Examples::of(&study.samples[0].genes.names),
    };
    if wanted.is_empty() {
        return Err(no_motifs);
    }
    let pairs = wanted.iter().enumerate().flat_map(|(column, motif)| {
        genes_of[*motif]
            .iter()
            .filter(|gene| is_usable(*motif, **gene))
            .map(move |gene| (column, *gene))
    });
    let pairs: Vec<_> = pairs.collect();
    let mut scores = match sites {
        Some(sites) => pooled.score(sites, &wanted, first, job, monitor)?,
        None => pooled.given(&wanted),
    };
    let smoothing =
        job.motifs.smoothing.unwrap_or(if job.scores_peaks() { PAPER_SMOOTHING } else { 0 });
    fill_and_smooth(&mut scores, smoothing, study, monitor);

    let expression = |gene| {
        let matched =
            study.samples.iter().zip(companions(&study.samples)).flat_map(|(sample, other)| {
                let cells = (0..other.rows.len()).filter(|cell| other.rows[*cell].is_some());
                cells.map(move |cell| {
                    sample.expression.row_within(cell, gene..gene + 1).map(|(_, value)| value).sum()
                })
            });
        matched.collect()
    };
    let outcomes = choose_motifs(&pairs, scores.z.view(), expression);
    let chosen: Vec<&Outcome> = outcomes.iter().filter(|outcome| outcome.chosen).collect();
    if chosen.is_empty() {
        return Err(no_motifs);
    }
    let names = study.samples[0].gene_names();
    let mut table = vec![["motif", "gene", "correlation", "outcome"].map(String::from).to_vec()];
    for (motif, (name, genes)) in motifs.iter().zip(&genes_of).enumerate() {
        table.extend(genes.is_empty().then(|| {
            vec![
                name.clone(),
                String::new(),
                String::new(),
                if is_fixed { "not kept before" } else { "no gene of this name" }.into(),
            ]
        }));
        for gene in genes {
            let outcome = outcomes
                .iter()
                .find(|outcome| (wanted[outcome.motif], outcome.gene) == (motif, *gene));
            let words = match outcome {
                None if study.genes.expressed[*gene] => "not a z-score",
                None => "gene not expressed",
                Some(outcome) if outcome.chosen => "kept",
                Some(outcome) if outcome.correlation.is_nan() => "no scores",
                Some(_) => "another motif correlates better",
            };
            let correlation =
                outcome.map(|outcome| outcome.correlation).filter(|value| value.is_finite());
            table.push(vec![
                name.clone(),
                names[*gene].clone(),
                correlation.map_or(String::new(), |value| format!("{value:.4}")),
                words.into(),
            ]);
        }
    }
    let unmatched = genes_of.iter().filter(|genes| genes.is_empty()).count();
    monitor.note(format!(
        "{} TFs have a motif, out of {} motifs, of which {unmatched} match no gene; see {}.",
        chosen.len(),
        motifs.len(),
        super::MOTIF_TABLE
    ));
    let columns: Vec<usize> = chosen.iter().map(|outcome| outcome.motif).collect();
    scores.z = scores.z.select(ndarray::Axis(1), &columns);
    scores
        .from_peaks
        .iter_mut()
        .for_each(|[deviations, _]| *deviations = deviations.select(ndarray::Axis(1), &columns));
    chosen.iter().for_each(|outcome| study.genes.tf[outcome.gene] = true);
    let (genes, motifs) = chosen
        .iter()
        .map(|outcome| (names[outcome.gene].clone(), motifs[wanted[outcome.motif]].clone()))
        .unzip();
    Ok(Some(ChosenMotifs { table, genes, motifs, scores }))
}

/// Missing scores become zero, unless a motif has none at all. Smoothing stays within a sample.
fn fill_and_smooth(scores: &mut Scores, smoothing: usize, study: &Study, monitor: &Monitor) {
    let unscored: Vec<bool> = scores
        .z
        .columns()
        .into_iter()
        .map(|motif| !motif.iter().any(|score| score.is_finite()))
        .collect();
    let missing =
        scores.z.iter_mut().filter(|score| !score.is_finite()).map(|score| *score = 0.0).count();
    if missing > 0 {
        monitor.note(format!(
            "{missing} of {} motif scores are missing; they count as 0, the expected z-score.",
            scores.z.len()
        ));
    }
    if smoothing > 1 {
        let places = scores
            .from_peaks
            .as_ref()
            .map_or_else(|| components(&sparse(&scores.z)), |[_, lsi]| lsi.clone());
        for rows in ranges(study) {
            let smoother = Smoother::nearest(&Neighbours::search(
                places.slice(s![rows.clone(), ..]),
                smoothing - 1,
            ));
            let smoothed = smoother.smooth(&scores.z.slice(s![rows.clone(), ..]).to_owned().into());
            scores.z.slice_mut(s![rows, ..]).assign(&smoothed);
        }
        monitor.note(format!("Motif scores are smoothed over {smoothing} cells."));
    }
    scores
        .z
        .columns_mut()
        .into_iter()
        .zip(unscored)
        .filter(|(_, unscored)| *unscored)
        .for_each(|(mut motif, _)| motif.fill(f32::NAN));
}

fn sparse(values: &Array2<f32>) -> Csr {
    Matrix::from(values.clone()).into_sparse()
}

/// Each sample's rows among the pooled scores.
fn ranges(study: &Study) -> Vec<std::ops::Range<usize>> {
    let sizes = companions(&study.samples).map(|other| other.rows.iter().flatten().count());
    sizes
        .scan(0, |end, size| {
            *end += size;
            Some(*end - size..*end)
        })
        .collect()
}

impl ChosenMotifs {
    /// Writes each sample's motif file, under the RNA file's cell names and with its annotations.
    pub fn write(&self, study: &Study, paths: Vec<PathBuf>, seed: u64) -> Result<(), Error> {
        let umap = std::cell::LazyCell::new(|| {
            layout(
                components(&sparse(&self.scores.z)).view(),
                PAPER_UMAP_NEIGHBOURS,
                Spacing::WIDE,
                seed,
            )
        });
        let samples = study.samples.iter().zip(companions(&study.samples));
        for (((sample, other), rows), path) in samples.zip(ranges(study)).zip(paths) {
            let cells: Vec<usize> =
                (0..other.rows.len()).filter(|cell| other.rows[*cell].is_some()).collect();
            let (names, own_rows) =
                (sample.cells(), other.rows.iter().flatten().copied().collect::<Vec<_>>());
            let mut file = AnnDataWriter::create(
                &path,
                &cells.iter().map(|cell| names[*cell].clone()).collect::<Vec<_>>(),
                &self.genes,
            )?;
            let part = s![rows, ..];
            file.dense("X", self.scores.z.slice(part))?;
            file.column(Axis::Features, "TF", &Column::Text(self.genes.clone()))?;
            file.column(Axis::Features, "motif", &Column::Text(self.motifs.clone()))?;
            carry_annotations(
                &other.file,
                Axis::Cells,
                &super::sample::some(&own_rows),
                &mut file,
            )?;
            let in_rna: Vec<_> = cells.iter().map(|cell| Some(sample.rows[*cell])).collect();
            let of_rna =
                sample.file.columns(Axis::Cells).into_iter().map(|name| {
                    Ok((sample.file.column(Axis::Cells, &name)?.select(&in_rna), name))
                });
            let added = sample.annotations.iter().map(|(name, column)| {
                Ok::<_, Error>((column.select(&super::sample::some(&cells)), name.clone()))
            });
            for entry in added.chain(of_rna) {
                let (column, name) = entry?;
                if !file.has(&format!("obs/{name}")) {
                    file.column(Axis::Cells, &name, &column)?;
                }
            }
            if let Some([deviations, lsi]) = &self.scores.from_peaks {
                file.dense("layers/deviations", deviations.slice(part))?;
                file.dense("obsm/X_lsi", lsi.slice(part))?;
            }
            if study.samples.len() > 1 || embeddings(&other.file, &own_rows)?.is_empty() {
                file.dense(
                    &format!(
                        "obsm/X_{}",
                        shared_name(companions(&study.samples).map(|other| &other.file))
                    ),
                    umap.slice(part),
                )?;
            }
            file.finish()?;
        }
        Ok(())
    }
}
