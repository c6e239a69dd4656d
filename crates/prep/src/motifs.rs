//! One motif for each expressed TF.

mod pooled;
mod reference;
mod regulators;
mod scores;

use dynavelo_core::monitor::Monitor;
use dynavelo_core::names::Examples;
use dynavelo_core::random::Seed;
use dynavelo_core::tables::{MotifRow, Rounded};
pub use pooled::PeakScores;
pub use reference::{MotifList, MotifReference, PeakGc, Sites};
pub use scores::PreparedMotifs;

use self::pooled::Pooled;
use self::scores::Chosen;
use crate::genes::GeneChoice;
use crate::sample::MatchedAccessibility;
use crate::{Outcome, PrepError, PrepSettings, Sample, choose_motifs};

const PAPER_SMOOTHING: usize = 15;

/// What became of a motif, for one of its genes.
#[derive(Clone, Debug, PartialEq)]
pub struct MotifFate {
    /// Its name in the input.
    pub motif: String,
    /// Empty if it matches no gene.
    pub gene: String,
    /// Between its score and the gene's expression; NaN if it was not scored.
    pub correlation: f64,
    /// [`KEPT`](Self::KEPT), or why it was not.
    pub outcome: &'static str,
}

impl MotifFate {
    /// The outcome of a motif that stands for its gene.
    pub const KEPT: &str = "kept";

    /// As a row of its table.
    pub fn row(&self) -> MotifRow<'_> {
        let Self { motif, gene, correlation, outcome } = self;
        MotifRow { motif, gene, correlation: Rounded(*correlation), outcome }
    }
}

/// The motifs on offer, and the genes that each could stand for.
struct Candidates {
    names: Vec<String>,
    genes: Vec<Vec<usize>>,
    /// The motifs that are worth scoring.
    usable: Vec<usize>,
    /// A position in `usable`, and a gene.
    pairs: Vec<(usize, usize)>,
}

/// Each motif's fate, and each sample's scores if it has any. It also marks the motifs' genes as TFs, and finds candidate regulators.
pub(crate) fn prepare_motifs(
    samples: &mut [Sample],
    genes: &mut GeneChoice,
    mut reference: MotifReference,
    settings: &PrepSettings,
    monitor: &dyn Monitor,
) -> Result<(Vec<MotifFate>, Vec<Option<PreparedMotifs>>), PrepError> {
    let mut matched: Vec<_> =
        samples.iter_mut().filter_map(|sample| sample.accessibility.take()).collect();
    if matched.is_empty() {
        return Ok((Vec::new(), vec![None; samples.len()]));
    }
    let has_peaks = reference.sites.is_some();
    let pooled = Pooled::new(&mut matched, if has_peaks { "peaks" } else { "motifs" }, monitor)?;
    let wanted = reference.sites.take().map(|sites| pooled.wanted(sites)).transpose()?;
    let names = wanted.as_ref().map_or(&pooled.names, |wanted| &wanted.names).clone();
    let stated =
        matched[0].tfs.as_ref().filter(|_| !has_peaks).map(|tfs| {
            pooled.columns.iter().map(|column| tfs[*column].clone()).collect::<Vec<_>>()
        });
    let genes_of = reference.genes_of(&names, stated.as_deref(), &samples[0].genes)?;
    let is_final = reference.is_final();
    let candidates = Candidates::new(names, genes_of, |gene| is_final || genes.expressed[gene]);
    let no_motifs = PrepError::NoMotifs {
        motifs: Examples::of(&candidates.names),
        genes: Examples::of(&samples[0].genes.names),
    };
    if candidates.usable.is_empty() {
        return Err(no_motifs);
    }

    let mut scores = match wanted {
        Some(wanted) => pooled.score(
            wanted,
            &candidates.usable,
            &mut reference,
            Seed(settings.seed),
            monitor,
        )?,
        None => pooled.given(&candidates.usable),
    };
    let usual_smoothing = if has_peaks { PAPER_SMOOTHING } else { 0 };
    scores.fill_and_smooth(settings.smooth_motifs.unwrap_or(usual_smoothing), &matched, monitor);
    let outcomes = choose_motifs(&candidates.pairs, scores.z.view(), |gene| {
        expression(gene, samples, &matched)
    });

    let gene_names = samples[0].labels.clone();
    let mut chosen = Vec::new();
    let mut tfs_of_motifs = vec![Vec::new(); candidates.usable.len()];
    for outcome in outcomes.iter().filter(|outcome| outcome.chosen) {
        genes.tf[outcome.gene] = true;
        tfs_of_motifs[outcome.motif].push(samples[0].genes.names[outcome.gene].clone());
        let motif = candidates.names[candidates.usable[outcome.motif]].clone();
        chosen.push(Chosen { column: outcome.motif, motif, tf: gene_names[outcome.gene].clone() });
    }
    if chosen.is_empty() {
        return Err(no_motifs);
    }
    monitor.note(format!(
        "{} TFs have a motif, out of {} motifs, of which {} match no gene; see motifs.csv.",
        chosen.len(),
        candidates.names.len(),
        candidates.genes.iter().filter(|genes| genes.is_empty()).count()
    ));
    if let Some((peaks, starts)) = scores.peaks.take().zip(reference.gene_starts) {
        genes.candidate_regulators =
            Some(peaks.regulators(&starts, &tfs_of_motifs, samples, &matched, monitor)?);
    }
    let fates = candidates.fates(&outcomes, &gene_names, &genes.expressed, is_final);
    let parts = scores.deal_out(&chosen, samples, matched, settings.seed)?;
    Ok((fates, parts.into_iter().map(Some).collect()))
}

/// A gene's values in the cells that have scores.
fn expression(gene: usize, samples: &[Sample], matched: &[MatchedAccessibility]) -> Vec<f32> {
    let mut values = Vec::new();
    for (sample, own) in samples.iter().zip(matched) {
        let entries = |cell: &usize| sample.expression.row_within(*cell, gene..gene + 1);
        values.extend(
            own.cells.iter().map(|cell| entries(cell).map(|(_, value)| value).sum::<f32>()),
        );
    }
    values
}

impl Candidates {
    fn new(
        names: Vec<String>,
        genes: Vec<Vec<usize>>,
        may_have_motif: impl Fn(usize) -> bool,
    ) -> Self {
        // ArchR exports each motif twice; the model wants the z-score.
        let has_z = names.iter().any(|name| name.starts_with("z:"));
        let mut usable = Vec::new();
        let mut pairs = Vec::new();
        for (motif, (name, own)) in names.iter().zip(&genes).enumerate() {
            let own: Vec<usize> =
                own.iter().copied().filter(|gene| may_have_motif(*gene)).collect();
            if own.is_empty() || (has_z && name.starts_with("deviations:")) {
                continue;
            }
            pairs.extend(own.into_iter().map(|gene| (usable.len(), gene)));
            usable.push(motif);
        }
        Self { names, genes, usable, pairs }
    }

    fn fates(
        &self,
        outcomes: &[Outcome],
        gene_names: &[String],
        expressed: &[bool],
        is_final: bool,
    ) -> Vec<MotifFate> {
        let mut fates = Vec::new();
        for (motif, (name, genes)) in self.names.iter().zip(&self.genes).enumerate() {
            let mut add = |gene: &str, correlation, outcome| {
                fates.push(MotifFate {
                    motif: name.clone(),
                    gene: gene.into(),
                    correlation,
                    outcome,
                })
            };
            if genes.is_empty() {
                add(
                    "",
                    f64::NAN,
                    if is_final { "not kept before" } else { "no gene of this name" },
                );
            }
            for &gene in genes {
                let found = outcomes
                    .iter()
                    .find(|found| self.usable[found.motif] == motif && found.gene == gene);
                let outcome = match found {
                    None if expressed[gene] => "not a z-score",
                    None => "gene not expressed",
                    Some(found) if found.chosen => MotifFate::KEPT,
                    Some(found) if found.correlation.is_nan() => "no scores",
                    Some(_) => "another motif correlates better",
                };
                add(&gene_names[gene], found.map_or(f64::NAN, |found| found.correlation), outcome);
            }
        }
        fates
    }
}
