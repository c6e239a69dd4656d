//! Beyond single knock-outs: pairs of the best ones, and overexpression.

use dynavelo_core::Fitted;
use dynavelo_core::stats::keep_largest;
use dynavelo_core::tables::OtherRescueRow;
use rayon::prelude::*;

use super::trials::{Single, Trial, Trials};
use super::verdicts::{Judgement, Reason};
use crate::{Level, Levels, PerturbError, Perturbation};

const PAIRED: usize = 5;
const OVEREXPRESSED: usize = 10;
const OVEREXPRESSION: Level = Level::Quantile(0.95);
/// A pair is worth breeding if it closes this much more of the gap than either gene does.
const LEAST_GAIN: f32 = 0.1;

/// A pair of knock-outs, or an overexpression. [`OtherRescueRow`] describes the figures.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "they are the columns of OtherRescueRow")]
pub struct OtherEdit {
    pub genes: String,
    pub edit: &'static str,
    pub score: f32,
    pub score_low: f32,
    pub score_high: f32,
    pub reason: Reason,
}

impl OtherEdit {
    /// As a row of its table.
    pub fn row(&self) -> OtherRescueRow<'_> {
        OtherRescueRow {
            genes: &self.genes,
            edit: self.edit,
            score: self.score,
            score_low: self.score_low,
            score_high: self.score_high,
            rescues: self.reason.rescues(),
            reason: self.reason.in_words(),
        }
    }
}

/// Best first.
pub(super) fn other_edits(
    mutant: &Fitted,
    singles: &[Single],
    trials: &Trials,
) -> Result<Vec<OtherEdit>, PerturbError> {
    let chosen = |most: usize, merit: fn(&Trial) -> f32| {
        let mut chosen = Vec::from_iter(singles.iter().filter(|single| merit(&single.trial) > 0.0));
        keep_largest(&mut chosen, most, |single| merit(&single.trial));
        chosen.sort_by(|a, b| merit(&b.trial).total_cmp(&merit(&a.trial)));
        chosen
    };
    let tried = |kind: &'static str, edit: &Perturbation, trial: Trial, to_beat: f32| {
        let Judgement { score_low, score_high, reason, .. } =
            Judgement::new(&trial, trials, singles.len());
        let is_needless = reason.rescues() && trial.score() < to_beat;
        OtherEdit {
            genes: edit.name.clone(),
            edit: kind,
            score: trial.score(),
            reason: if is_needless { Reason::NoBetterThanAlone } else { reason },
            score_low,
            score_high,
        }
    };

    let best = chosen(PAIRED, |trial| trial.expression);
    let pairs = best
        .iter()
        .enumerate()
        .flat_map(|(at, first)| best[at + 1..].iter().map(move |second| [*first, *second]));
    let pair = |pair: [&Single; 2]| {
        let both = Perturbation::together(pair.map(|single| single.edit.clone()));
        tried(
            "pair",
            &both,
            trials.run_for_expression(&both),
            pair[0].trial.expression + LEAST_GAIN,
        )
    };
    let mut edits: Vec<OtherEdit> = Vec::from_iter(pairs).into_par_iter().map(pair).collect();

    // More of a gene helps where less of it does most harm.
    let raised = Levels::new(mutant, OVEREXPRESSION)?;
    let overexpressed = |single: &Single| {
        let edit = raised.perturbation(single.genes, None);
        tried("overexpression", &edit, trials.run(&edit), 0.0)
    };
    edits.par_extend(
        chosen(OVEREXPRESSED, |trial| -trial.evidence).into_par_iter().map(overexpressed),
    );
    edits.sort_by(|a, b| b.score.total_cmp(&a.score));
    Ok(edits)
}
