//! Each candidate's score and rank with their ranges, and why it is or is not called.

use dynavelo_core::stats::mean;
use statrs::distribution::{ContinuousCDF, Normal};

use super::trials::{Single, Trial, Trials};
use crate::SIGNIFICANCE;
use crate::replay::interval;

/// The shares of the gaps that a rescue closes. Predicted changes in expression run low, so this stands for about a fifth or more.
const LEAST_EXPRESSION: f32 = 0.15;
const LEAST_LINEAGES: f32 = 0.5;
/// TFs below a true target share its credit. So a call needs these shares of the strongest evidence, and of the best call's score.
const LEAST_OF_EVIDENCE: f32 = 0.8;
const LEAST_OF_BEST: f32 = 0.75;

/// The verdict on one candidate. [`RescueRow`](dynavelo_core::tables::RescueRow) describes the figures.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "they are the columns of RescueRow")]
pub struct Verdict {
    pub score: f32,
    pub lineage_score: f32,
    pub dose: f32,
    pub rank: usize,
    pub score_low: f32,
    pub score_high: f32,
    pub rank_low: usize,
    pub rank_high: usize,
    pub top_three: f32,
    pub p: f64,
    pub rescues: bool,
    pub reason: Reason,
}

/// Why an edit is or is not called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "`in_words` explains them")]
pub enum Reason {
    RestoresExpression,
    RestoresLineages,
    NoGap,
    NoHelp,
    TooLittle,
    FewTargets,
    Unsure,
    Outranked,
    NoBetterThanAlone,
}

impl Reason {
    /// As a sentence.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::RestoresExpression => {
                "Its targets are off in the mutant, and it takes them back toward wild type."
            }
            Self::RestoresLineages => "It restores the mix of lineages, though not expression.",
            Self::NoGap => {
                "The samples differ little more than depth, batch or the mix of cells would make them."
            }
            Self::NoHelp => "It does not bring the mutant nearer to wild type.",
            Self::TooLittle => "It closes too little of the gap.",
            Self::FewTargets => "Too few of its targets are off in the mutant to rule out chance.",
            Self::Unsure => "Its edges are too uncertain: the score's range includes zero.",
            Self::Outranked => {
                "Another candidate fits the mutant clearly better, and this one may only lie downstream."
            }
            Self::NoBetterThanAlone => "It adds little to the better of its two genes.",
        }
    }

    /// Whether it is a call.
    pub fn rescues(self) -> bool {
        matches!(self, Self::RestoresExpression | Self::RestoresLineages)
    }
}

/// What can be said of one trial alone.
pub(super) struct Judgement {
    pub score_low: f32,
    pub score_high: f32,
    pub p: f64,
    pub reason: Reason,
}

impl Judgement {
    /// The trial is one of this many `tests`.
    pub fn new(trial: &Trial, trials: &Trials, tests: usize) -> Self {
        let [score_low, score_high] = interval(trial.score(), trial.draws.clone());
        let p = (Normal::standard().sf(f64::from(trial.evidence)) * tests as f64).min(1.0);
        let is_sure = score_low > 0.0;
        let reason = if trial.expression >= LEAST_EXPRESSION && p < SIGNIFICANCE {
            if is_sure { Reason::RestoresExpression } else { Reason::Unsure }
        } else if trial.lineages >= LEAST_LINEAGES {
            if is_sure { Reason::RestoresLineages } else { Reason::Unsure }
        } else if trials.expression.explained < LEAST_EXPRESSION && trials.mix.is_none() {
            Reason::NoGap
        } else if trial.expression >= LEAST_EXPRESSION {
            Reason::FewTargets
        } else if trial.score() > 0.0 {
            Reason::TooLittle
        } else {
            Reason::NoHelp
        };
        Self { score_low, score_high, p, reason }
    }
}

pub(super) fn verdicts(best: &[Single], trials: &Trials) -> Vec<Verdict> {
    let ranks_by = |score: &dyn Fn(&Trial) -> f32| {
        let mut order = Vec::from_iter(0..best.len());
        order.sort_by(|a, b| score(&best[*b].trial).total_cmp(&score(&best[*a].trial)));
        let mut ranks = vec![0; best.len()];
        for (candidate, rank) in order.into_iter().zip(1..) {
            ranks[candidate] = rank;
        }
        ranks
    };
    let ranks: Vec<usize> = ranks_by(&Trial::score);
    let draws = best.first().map_or(0, |single| single.trial.draws.len());
    let ranks_in_draws =
        Vec::from_iter((0..draws).map(|draw| ranks_by(&|trial| trial.draws[draw])));
    let verdict = |(index, Single { trial, dose, .. }): (usize, &Single)| {
        let Judgement { score_low, score_high, p, reason } =
            Judgement::new(trial, trials, best.len());
        let own = Vec::from_iter(ranks_in_draws.iter().map(|ranks| ranks[index] as f32));
        let top_three = mean(own.iter().map(|rank| f32::from(*rank <= 3.0)));
        let [rank_low, rank_high] =
            interval(ranks[index] as f32, own).map(|rank| rank.round() as usize);
        Verdict {
            score: trial.score(),
            lineage_score: trial.lineages,
            dose: *dose,
            rank: ranks[index],
            rescues: reason.rescues(),
            score_low,
            score_high,
            rank_low,
            rank_high,
            top_three,
            p,
            reason,
        }
    };
    let mut verdicts: Vec<Verdict> = best.iter().enumerate().map(verdict).collect();
    drop_outranked(&mut verdicts, best);
    verdicts
}

fn drop_outranked(verdicts: &mut [Verdict], singles: &[Single]) {
    let outrank = |verdict: &mut Verdict| {
        verdict.rescues = false;
        verdict.reason = Reason::Outranked;
    };
    let strongest = singles.iter().map(|single| single.trial.evidence).fold(0.0, f32::max);
    for (verdict, Single { trial, .. }) in verdicts.iter_mut().zip(singles) {
        if verdict.reason == Reason::RestoresExpression
            && trial.evidence < LEAST_OF_EVIDENCE * strongest
        {
            outrank(verdict);
        }
    }
    let called = verdicts.iter().filter(|verdict| verdict.rescues);
    let least = LEAST_OF_BEST * called.map(|verdict| verdict.score).fold(0.0, f32::max);
    for verdict in verdicts.iter_mut().filter(|verdict| verdict.rescues && verdict.score < least) {
        outrank(verdict);
    }
}
