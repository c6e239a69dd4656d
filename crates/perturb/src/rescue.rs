//! Which knock-out would take a mutant back to wild type.

mod expression;
mod genotypes;
mod mix;
mod others;
mod rates;
mod trials;
mod verdicts;

use dynavelo_core::monitor::Monitor;
use dynavelo_core::names::Examples;
use dynavelo_core::random::Seed;
use dynavelo_core::stats::mean;
use dynavelo_core::tables::RescueRow;
use dynavelo_core::{Features, Fitted, Selection};
use dynavelo_grn::{Circuit, Evidence};
use dynavelo_trajectory::Fates;
pub use genotypes::Genotypes;
pub use others::OtherEdit;
pub use rates::{PredictedRates, TrueRates, true_rescue_rates};
pub use verdicts::{Reason, Verdict};

use self::expression::ExpressionGap;
use self::others::other_edits;
use self::rates::predicted_rates;
use self::trials::Trials;
use self::verdicts::verdicts;
use crate::gap::Gap;
use crate::{PerturbError, Profile, Replay};

/// All that [`rescue`] needs besides its samples.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RescueSettings {
    /// The knock-outs to rank. Default: the TFs, or all genes if none is known as one.
    pub candidates: Option<Selection>,
    /// Fixes the random part of the ranges.
    pub seed: u64,
}

impl RescueSettings {
    /// The genes of each candidate among these features.
    pub fn candidates_in(
        &self,
        features: &Features,
    ) -> Result<Vec<Vec<usize>>, dynavelo_core::DataError> {
        let usual = if features.tfs().is_empty() { Selection::All } else { Selection::Tfs };
        self.candidates.as_ref().unwrap_or(&usual).combinations(features)
    }
}

/// Knock-outs by how far they would take the mutants to wild type.
#[derive(Clone, Debug, PartialEq)]
pub struct Ranking {
    /// Best first.
    pub candidates: Vec<Candidate>,
    /// Pairs of the best candidates, and overexpression. Best first.
    pub other_edits: Vec<OtherEdit>,
    /// The share of the squared gap in expression that is more than depth, batch or mix would give.
    pub explained: f32,
    /// Whether each side has several animals. If not, the gap may be one animal's own.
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
    /// Its log expression, mutant minus wild type, on one scale and at one mix of types.
    pub expression_change: f32,
}

/// Ranks knock-outs, from a sample for each animal, with a circuit from their levels and velocities alone.
///
/// ```
/// use dynavelo_perturb::core::example;
/// use dynavelo_perturb::core::monitor::Silent;
/// use dynavelo_perturb::{Genotypes, RescueSettings, rescue};
///
/// // The mutant has too much FateA.
/// let mutant = example::with_targets(3.0);
/// let wild_type = example::with_targets(1.0);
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
    let (first, mutants) = samples.mutant.split_first().ok_or(PerturbError::NoSample)?;
    // A misspelt name is refused before any work.
    settings.candidates_in(first.features())?;
    let mut evidence = Evidence::new(first, &Default::default())?;
    for other in mutants.iter().chain(samples.wild_type) {
        evidence.add(other, &Default::default())?;
    }
    let circuit = Circuit::new(&evidence, &[], monitor)?;
    rescue_through(&Replay::new(&circuit, &Fates::new(first, None)?)?, samples, settings, monitor)
}

/// As [`rescue`], with your own circuit and fates. `replay` must be of the first mutant.
pub fn rescue_through(
    replay: &Replay,
    samples: Genotypes<&[&Fitted]>,
    settings: &RescueSettings,
    monitor: &dyn Monitor,
) -> Result<Ranking, PerturbError> {
    let sides = [samples.mutant, samples.wild_type];
    let [mutant, wild_type] = Profile::of_sides(sides, monitor)?;
    if !std::ptr::addr_eq(replay.fitted(), samples.mutant[0]) {
        return Err(PerturbError::OtherSample);
    }
    let Profile { features, columns, .. } = &mutant[0];
    let targets = settings.candidates_in(features).map_err(PerturbError::CandidateNotShared)?;
    let gap = Gap::new(sides, [&mutant, &wild_type])?;

    let expression = ExpressionGap::new(&gap, replay.fitted(), &mutant[0]);
    let trials = Trials::new(replay, expression, samples, Seed(settings.seed));
    let in_mutant = |genes: &Vec<usize>| genes.iter().map(|gene| columns[*gene]).collect();
    let replayed: Vec<Vec<usize>> = targets.iter().map(in_mutant).collect();
    let singles = trials.singles(&replayed, monitor)?;
    let verdicts = verdicts(&singles, &trials);
    let profiles = Genotypes { mutant: &mutant[..], wild_type: &wild_type[..] };
    let rates = predicted_rates(samples.mutant, profiles, &targets, monitor)?;

    let missing = gap.overall();
    let candidate = |(index, genes): (usize, &Vec<usize>)| Candidate {
        name: features.joint_name(genes),
        verdict: verdicts[index],
        paper: rates[index],
        expression_change: -mean(genes.iter().map(|gene| missing[*gene])),
    };
    let mut candidates: Vec<Candidate> = targets.iter().enumerate().map(candidate).collect();
    candidates.sort_by_key(|candidate| candidate.verdict.rank);
    Ok(Ranking {
        candidates,
        other_edits: other_edits(replay.fitted(), &singles, &trials)?,
        explained: trials.expression.explained,
        is_replicated: mutant.len() > 1 && wild_type.len() > 1,
    })
}

impl Ranking {
    /// Notes the edits that rescue, and what a single animal cannot tell.
    pub fn describe(&self, monitor: &dyn Monitor) {
        monitor.note(format!(
            "Of the gap in expression, {:.0}% is more than depth, batch or the mix of cells would give.",
            100.0 * self.explained
        ));
        let name = |row: RescueRow| match row.dose {
            0.0 => row.gene.to_string(),
            _ => format!("{} (heterozygous)", row.gene),
        };
        let passing = Vec::from_iter(self.rows().filter(|row| row.rescues).map(name));
        if passing.is_empty() {
            monitor.note("No candidate rescues. The column `reason` says why.");
        } else {
            monitor.note(format!("Predicted to rescue, best first: {}.", passing.join(", ")));
        }
        let others = self.other_edits.iter().filter(|other| other.reason.rescues());
        let others =
            Vec::from_iter(others.map(|other| format!("{} of {}", other.edit, other.genes)));
        if !others.is_empty() {
            monitor.note(format!("Other edits that would: {}.", Examples::up_to(5, others)));
        }
        if !self.is_replicated {
            monitor.note(
                "A side has one animal, so the gap may be that animal's and not its genotype's.",
            );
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
                lineage_score: verdict.lineage_score,
                reason: verdict.reason.in_words(),
            }
        })
    }
}
