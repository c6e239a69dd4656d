//! One perturbation's results.

use dynavelo_core::stats::keep_largest;
use dynavelo_core::tables::{EffectRow, SummaryRow};
use dynavelo_core::{Features, Kind};
use ndarray::{Array1, Array2, Axis, s};

use crate::t_test::PTables;
use crate::{Calls, Effects, Perturbation, Profile, SIGNIFICANCE};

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
    /// The change in level that the regression network predicts, directly and through one further TF.
    pub network_change: Array2<f32>,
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
    /// `responses` are the network's, to one unit of each edit. `profile` is that of the unperturbed cells.
    pub(crate) fn new(
        perturbation: Perturbation,
        groups: Vec<(String, Effects)>,
        responses: &Array2<f32>,
        profile: &Profile,
        tables: &PTables,
    ) -> Self {
        let features = &profile.features;
        let delta_velocity = stacked(&groups, |effects| effects.velocity.means());
        let delta_state = stacked(&groups, Effects::states);
        let network_change = stacked(&groups, Effects::shifts).dot(responses);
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
        let non_additivity = None;
        Self { perturbation, groups, delta_velocity, delta_state, network_change, non_additivity }
    }

    /// The adjusted p-value of each change in velocity.
    pub fn p_adj(&self) -> Array2<f32> {
        Array2::from_shape_fn(self.delta_velocity.dim(), |(group, feature)| {
            self.groups[group].calls.adjusted[feature] as f32
        })
    }

    /// The `most` largest changes in velocity, in order of group and feature.
    pub fn rows<'a>(
        &'a self,
        features: &'a Features,
        most: usize,
    ) -> impl Iterator<Item = EffectRow<'a>> {
        let mut kept = Vec::from_iter(ndarray::indices(self.delta_velocity.dim()));
        keep_largest(&mut kept, most, |at| self.delta_velocity[*at].abs());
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
                network_change: self.network_change[at],
                non_additivity: self.non_additivity.as_ref().map_or(f32::NAN, |excess| excess[at]),
            }
        })
    }

    /// A row for each group.
    pub fn summary_rows(&self) -> impl Iterator<Item = SummaryRow<'_>> {
        let moved = match [Kind::Rna, Kind::Motif].map(|kind| self.perturbation.moves(kind)) {
            [true, true] => "rna and motif",
            [true, false] => "rna",
            [false, _] => "motif",
        };
        self.groups.iter().enumerate().map(move |(index, group)| {
            let squares = |changes: &Array2<f32>| changes.row(index).pow2().sum();
            let unexplained = |excess| (squares(excess) / squares(&self.delta_velocity)).sqrt();
            SummaryRow {
                perturbation: &self.perturbation.name,
                group: &group.name,
                cells: group.effects.velocity.count,
                moved,
                rna_effect: group.rna_effect,
                motif_effect: group.motif_effect,
                delta_latent_time: group.effects.time(),
                significant: group.calls.adjusted.iter().filter(|p| **p < SIGNIFICANCE).count(),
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
