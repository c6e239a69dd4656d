//! Edits replayed in the mutant, and scored against the gap to wild type.

use dynavelo_core::monitor::Monitor;
use dynavelo_core::random::Seed;
use dynavelo_core::{Fitted, Kind};
use ndarray::Array1;
use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use super::Genotypes;
use super::expression::ExpressionGap;
use super::mix::MixGap;
use crate::{Levels, PerturbError, Perturbation, Replay};

const HETEROZYGOTE: f32 = 0.5;
const CANDIDATES_AT_ONCE: usize = 64;
/// A TF can be the cause of another mix of lineages if its level is off by this log ratio.
const LEAST_FOLD: f32 = 0.4;
/// And if setting it right would close this share of that gap.
const LEAST_EXPLAINED: f32 = 0.2;

pub(super) struct Trials<'a> {
    replay: &'a Replay<'a>,
    pub expression: ExpressionGap<'a>,
    /// Only if a TF that is itself changed explains it. Otherwise it may be from the dissection.
    pub mix: Option<MixGap>,
    knockouts: Levels<'a>,
    seed: Seed,
}

/// One edit. Its scores are shares of a squared gap that it closes.
pub(super) struct Trial {
    pub expression: f32,
    /// NaN if the mix of lineages does not count.
    pub lineages: f32,
    /// The better of the two in each of the circuit's draws.
    pub draws: Vec<f32>,
    /// Positive if it moves expression toward wild type, however much it overshoots.
    pub along: f32,
    /// For its targets, as a z-score.
    pub evidence: f32,
}

/// A candidate at its best dose.
pub(super) struct Single<'a> {
    /// In the replayed mutant.
    pub genes: &'a [usize],
    pub edit: Perturbation,
    pub dose: f32,
    pub trial: Trial,
}

impl Trial {
    pub fn score(&self) -> f32 {
        self.expression.max(self.lineages)
    }
}

impl<'a> Trials<'a> {
    pub fn new(
        replay: &'a Replay<'a>,
        expression: ExpressionGap<'a>,
        samples: Genotypes<&[&Fitted]>,
        seed: Seed,
    ) -> Self {
        let mutant = replay.fitted();
        let knockouts = Levels::knockout(mutant);
        let explains = |mix: &MixGap, tf: usize| {
            let Some(fold) = expression.sure_fold(tf).filter(|fold| fold.abs() >= LEAST_FOLD)
            else {
                return false;
            };
            let lost = replay.predict(&knockouts.perturbation(&[tf], None)).lineages;
            // Setting it right is this much of a knock-out, or of its opposite.
            let share = -fold.exp_m1().min(1.0);
            mix.closed(&lost.iter().map(|lineage| share * lineage.change).collect())
                >= LEAST_EXPLAINED
        };
        let mut tfs = replay.circuit().regulators().to_vec();
        tfs.retain(|feature| mutant.features().kind(*feature) == Kind::Rna);
        let mix = MixGap::new(replay.fates(), samples)
            .filter(|mix| tfs.par_iter().any(|tf| explains(mix, *tf)));
        Self { replay, expression, mix, knockouts, seed }
    }

    /// The knock-out of each candidate's genes, or their heterozygote if that does better.
    pub fn singles<'g>(
        &self,
        candidates: &'g [Vec<usize>],
        monitor: &dyn Monitor,
    ) -> Result<Vec<Single<'g>>, PerturbError> {
        let heterozygotes = self.knockouts.at_dose(HETEROZYGOTE);
        let at_best_dose = |genes: &'g Vec<usize>| {
            let single = |levels: &Levels, dose: f32| {
                let edit = levels.perturbation(genes, None);
                Single { trial: self.run(&edit), genes, edit, dose }
            };
            let whole = single(&self.knockouts, 0.0);
            let may_overshoot = whole.trial.along > 0.0 || self.mix.is_some();
            let half = may_overshoot.then(|| single(&heterozygotes, HETEROZYGOTE));
            half.filter(|half| half.trial.score() > whole.trial.score().max(0.0)).unwrap_or(whole)
        };
        let mut singles = Vec::new();
        for batch in candidates.chunks(CANDIDATES_AT_ONCE) {
            monitor.progress("Replaying double mutants", singles.len(), candidates.len())?;
            singles.par_extend(batch.par_iter().map(at_best_dose));
        }
        Ok(singles)
    }

    pub fn run(&self, edit: &Perturbation) -> Trial {
        self.run_against(self.mix.as_ref(), edit)
    }

    /// Without the mix of lineages. A cell that lacks several markers only looks like another type.
    pub fn run_for_expression(&self, edit: &Perturbation) -> Trial {
        self.run_against(None, edit)
    }

    fn run_against(&self, mix: Option<&MixGap>, edit: &Perturbation) -> Trial {
        let of_lineages = |changes: &Array1<f32>| mix.map_or(f32::NAN, |mix| mix.closed(changes));
        let mut draws = Vec::new();
        let prediction = self.replay.predict_draws(edit, |draw| {
            draws.push((self.expression.along(&draw), of_lineages(draw.lineages)));
        });
        let closure = self.expression.closure(edit, &prediction);
        let mut random = self.seed.named(&edit.name).generator();
        let score = |(along, lineages): &(f32, f32)| {
            let along = along + closure.error * random.sample::<f32, _>(StandardNormal);
            lineages.max(2.0 * along - closure.size).min(1.0)
        };
        Trial {
            expression: 2.0 * closure.along - closure.size,
            lineages: of_lineages(
                &prediction.lineages.iter().map(|lineage| lineage.change).collect(),
            ),
            // An edit that acts on no other gene has one draw.
            draws: draws
                .iter()
                .cycle()
                .take(self.replay.circuit().draws().len())
                .map(score)
                .collect(),
            along: closure.along,
            evidence: closure.evidence,
        }
    }
}
