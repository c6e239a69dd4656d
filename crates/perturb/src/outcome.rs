//! One perturbation's results.

use dynavelo_core::stats::keep_largest;
use dynavelo_core::tables::{EffectRow, Optional, SummaryRow};
use dynavelo_core::{Features, Kind};
use ndarray::{Array1, Array2, Axis, s};

use crate::t_test::PTables;
use crate::{Calls, Effects, Perturbation, Prediction, Profile, SIGNIFICANCE};

/// A predicted change of this probability is called.
pub const CALLED: f32 = 0.9;

/// What one perturbation does. Its matrices are groups × features, and the last group has all cells.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    /// What was edited.
    pub perturbation: Perturbation,
    /// Each group's figures.
    pub groups: Vec<GroupOutcome>,
    /// The model's mean change in velocity (equations 17 and 18).
    pub delta_velocity: Array2<f32>,
    /// Its mean change in the decoded level.
    pub delta_state: Array2<f32>,
    /// What the circuit predicts.
    pub prediction: Prediction,
    /// For each lineage, the share of TFs of like abundance that change it as much.
    pub lineage_tests: Vec<f32>,
    /// For a combination, `delta_velocity` less the sum of its parts'.
    pub non_additivity: Option<Array2<f32>>,
}

/// What one perturbation does in one group.
#[derive(Clone, Debug, PartialEq)]
pub struct GroupOutcome {
    /// The group's name.
    pub name: String,
    /// The sums over its cells.
    pub effects: Effects,
    /// The test of each feature's change in velocity.
    pub calls: Calls,
    /// The length of the mean change in RNA velocity, as a share of the usual speed.
    pub rna_effect: f32,
    /// The same for motifs; NaN if there are none.
    pub motif_effect: f32,
}

impl Outcome {
    /// `profile` is that of the unperturbed cells.
    pub(crate) fn new(
        perturbation: Perturbation,
        groups: Vec<(String, Effects)>,
        prediction: Prediction,
        profile: &Profile,
        tables: &PTables,
    ) -> Self {
        let features = &profile.features;
        let delta_velocity = stacked(&groups, |effects| effects.velocity.means());
        let delta_state = stacked(&groups, Effects::states);
        let share_of_speed = |group: usize, kind: Kind| {
            let usual = &profile.groups[group].1.velocity;
            let speed: f64 = features.of_kind(kind).map(|feature| usual.mean_square(feature)).sum();
            let change = delta_velocity.slice(s![group, features.of_kind(kind)]).pow2().sum();
            (change / speed as f32).sqrt()
        };
        let outcome = |(group, (name, effects)): (usize, (String, Effects))| GroupOutcome {
            name,
            calls: Calls::of_changes(&effects.velocity, features, tables),
            effects,
            rna_effect: share_of_speed(group, Kind::Rna),
            motif_effect: share_of_speed(group, Kind::Motif),
        };
        let groups = groups.into_iter().enumerate().map(outcome).collect();
        Self {
            perturbation,
            groups,
            delta_velocity,
            delta_state,
            prediction,
            lineage_tests: Vec::new(),
            non_additivity: None,
        }
    }

    /// The adjusted p-value of each change in velocity.
    pub fn p_adj(&self) -> Array2<f32> {
        Array2::from_shape_fn(self.delta_velocity.dim(), |(group, feature)| {
            self.groups[group].calls.adjusted[feature] as f32
        })
    }

    /// The `most` largest changes, in order of group and feature: those predicted, or for the `paper` those in velocity.
    pub fn rows<'a>(
        &'a self,
        features: &'a Features,
        most: usize,
        paper: bool,
    ) -> impl Iterator<Item = EffectRow<'a>> {
        let mut kept = Vec::from_iter(ndarray::indices(self.delta_velocity.dim()));
        let sizes = if paper { &self.delta_velocity } else { &self.prediction.changes };
        keep_largest(&mut kept, most, |at| sizes[*at].abs());
        kept.sort_unstable();
        kept.into_iter().map(move |at @ (group, feature)| {
            let GroupOutcome { name, calls, .. } = &self.groups[group];
            EffectRow {
                perturbation: &self.perturbation.name,
                group: name,
                feature: features.name(feature),
                kind: features.kind(feature),
                delta_velocity: self.delta_velocity[at],
                p_adj: calls.adjusted[feature],
                t: calls.t[feature] as f32,
                p: calls.p[feature],
                delta_state: self.delta_state[at],
                network_change: self.prediction.changes[at],
                probability: Optional(Some(self.prediction.probabilities[at])),
                non_additivity: self.non_additivity.as_ref().map_or(f32::NAN, |excess| excess[at]),
            }
        })
    }

    /// A row for each group.
    pub fn summary_rows(&self, features: &Features) -> impl Iterator<Item = SummaryRow<'_>> {
        let genes = features.of_kind(Kind::Rna).len();
        let edited = self.perturbation.features();
        let moved = match [Kind::Rna, Kind::Motif].map(|kind| self.perturbation.moves(kind)) {
            [true, true] => "rna and motif",
            [true, false] => "rna",
            [false, _] => "motif",
        };
        self.groups.iter().enumerate().map(move |(index, group)| {
            let squares = |changes: &Array2<f32>| changes.row(index).pow2().sum();
            let unexplained = |excess| (squares(excess) / squares(&self.delta_velocity)).sqrt();
            let Prediction { changes, probabilities, type_changes, .. } = &self.prediction;
            let others = |count: usize| (0..count).filter(|feature| !edited.contains(feature));
            let paper_significant =
                group.calls.adjusted.iter().filter(|p| **p < SIGNIFICANCE).count();
            SummaryRow {
                perturbation: &self.perturbation.name,
                group: &group.name,
                cells: group.effects.velocity.count,
                moved,
                rna_effect: group.rna_effect,
                motif_effect: group.motif_effect,
                delta_latent_time: group.effects.time(),
                significant: others(changes.ncols())
                    .filter(|feature| probabilities[[index, *feature]] >= CALLED)
                    .count(),
                network_effect: Optional(Some(
                    others(genes).map(|gene| changes[[index, gene]].powi(2)).sum::<f32>().sqrt(),
                )),
                share_change: Optional(Some(type_changes.get(index).copied().unwrap_or(0.0))),
                paper_significant: Optional(Some(paper_significant as f32)),
                non_additivity: self.non_additivity.as_ref().map_or(f32::NAN, unexplained),
            }
        })
    }
}

/// One `row` for each group.
pub(crate) fn stacked(
    groups: &[(String, Effects)],
    row: impl Fn(&Effects) -> Array1<f32>,
) -> Array2<f32> {
    let rows: Vec<_> = groups.iter().map(|(_, effects)| row(effects)).collect();
    let views: Vec<_> = rows.iter().map(|row| row.view()).collect();
    ndarray::stack(Axis(0), &views).expect("of one length")
}
