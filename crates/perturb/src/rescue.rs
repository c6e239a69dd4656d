//! Which knock-out would take a mutant back to wild type.

mod animal;
mod genotypes;
mod pool;
mod rates;
mod verdicts;

use dynavelo_core::monitor::Monitor;
use dynavelo_core::random::Seed;
use dynavelo_core::stats::mean;
use dynavelo_core::tables::RescueRow;
use dynavelo_core::{Fitted, Selection};
pub use genotypes::Genotypes;
pub use rates::{PredictedRates, TrueRates, true_rescue_rates};
pub use verdicts::Verdict;

use self::animal::Animal;
use self::rates::predicted_rates;
use self::verdicts::verdicts;
use crate::{PerturbError, Profile, moved_features};

/// All that [`rescue`] needs besides its samples.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RescueSettings {
    /// The knock-outs to rank. Default: the TFs, or all genes if none is known as one.
    pub candidates: Option<Selection>,
    /// Fixes the resampling.
    pub seed: u64,
}

/// Knock-outs by how far they would take the mutants to wild type.
#[derive(Clone, Debug, PartialEq)]
pub struct Ranking {
    /// Best first.
    pub candidates: Vec<Candidate>,
    /// Whether each side has several animals. If not, ranges and p-values allow only for the sampling of cells.
    pub is_replicated: bool,
}

/// One knock-out.
#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    /// Its genes, as in `A+B`.
    pub name: String,
    /// Its score, and whether it rescues.
    pub verdict: Verdict,
    /// What the paper would rank it by.
    pub paper: PredictedRates,
    /// Its mean log expression, mutant minus wild type.
    pub expression_change: f32,
}

/// Ranks knock-outs, from a sample for each animal.
///
/// ```
/// use dynavelo_perturb::core::example;
/// use dynavelo_perturb::core::monitor::Silent;
/// use dynavelo_perturb::{Genotypes, RescueSettings, rescue};
///
/// // The mutant has too much FateA.
/// let mutant = example::mutant();
/// let wild_type = example::wild_type();
/// let samples = Genotypes { mutant: &[&mutant as _][..], wild_type: &[&wild_type as _] };
/// let ranking = rescue(samples, &RescueSettings::default(), &Silent)?;
/// assert!(ranking.candidates[0].name == "FateA" && ranking.candidates[0].verdict.rescues);
/// # Ok::<(), dynavelo_perturb::PerturbError>(())
/// ```
pub fn rescue(
    samples: Genotypes<&[&Fitted]>,
    settings: &RescueSettings,
    monitor: &dyn Monitor,
) -> Result<Ranking, PerturbError> {
    let first = samples.mutant.first().ok_or(PerturbError::NoSample)?.features();
    let usual = if first.tfs().is_empty() { Selection::All } else { Selection::Tfs };
    let selection = settings.candidates.as_ref().unwrap_or(&usual);
    // A misspelt name is refused before any work.
    selection.combinations(first)?;

    let [mutant, wild_type] = Profile::of_sides([samples.mutant, samples.wild_type], monitor)?;
    let profiles = Genotypes { mutant: &mutant[..], wild_type: &wild_type[..] };
    let features = &mutant[0].features;
    let targets = selection.combinations(features).map_err(PerturbError::CandidateNotShared)?;

    monitor.stage("Ranking")?;
    let moved: Vec<_> = targets.iter().map(|genes| moved_features(features, genes)).collect();
    let animals = Genotypes {
        mutant: Animal::all(samples.mutant, &mutant)?,
        wild_type: Animal::all(samples.wild_type, &wild_type)?,
    };
    let verdicts = verdicts(animals, features, &moved, Seed(settings.seed));
    let rates = predicted_rates(samples.mutant, profiles, &targets, monitor)?;

    let levels = profiles.map(|side| Profile::pooled(side, side[0].groups.len() - 1).level);
    let change = |gene: &usize| (levels.mutant.mean(*gene) - levels.wild_type.mean(*gene)) as f32;
    let candidate = |(index, genes): (usize, &Vec<usize>)| Candidate {
        name: features.joint_name(genes),
        verdict: verdicts[index],
        paper: rates[index],
        expression_change: mean(genes.iter().map(change)),
    };
    let mut candidates: Vec<Candidate> = targets.iter().enumerate().map(candidate).collect();
    candidates.sort_by_key(|candidate| candidate.verdict.rank);
    Ok(Ranking { candidates, is_replicated: mutant.len() > 1 && wild_type.len() > 1 })
}

impl Ranking {
    /// Notes the candidates that rescue, and what a single animal cannot tell.
    pub fn describe(&self, monitor: &dyn Monitor) {
        let passing: Vec<&str> =
            self.rows().filter(|row| row.rescues).map(|row| row.gene).collect();
        if passing.is_empty() {
            monitor.note(
                "No candidate rescues: none reliably closes a tenth of the gap to wild type.",
            );
        } else {
            monitor.note(format!("Predicted to rescue, best first: {}.", passing.join(", ")));
        }
        if !self.is_replicated {
            monitor.note("A side has one animal, so ranges and p-values allow for the sampling of cells, and not of animals.");
        }
    }

    /// A row for each candidate.
    pub fn rows(&self) -> impl Iterator<Item = RescueRow<'_>> {
        self.candidates.iter().map(|Candidate { name, verdict, paper, expression_change }| {
            RescueRow {
                gene: name,
                rank: verdict.rank,
                score: verdict.score,
                rescue_rate_rna: paper.rna,
                rescue_rate_motif: paper.motif,
                rescues: verdict.rescues,
                p: verdict.p,
                dose: verdict.dose,
                score_low: verdict.score_low,
                score_high: verdict.score_high,
                rank_low: verdict.rank_low,
                rank_high: verdict.rank_high,
                top_three: verdict.top_three,
                unit: if self.is_replicated { "animal" } else { "cell" },
                expression_change: *expression_change,
            }
        })
    }
}
