//! One perturbation's rows in the tables.

use std::collections::BTreeSet;

use dynavelo_core::stats::keep_largest;
use dynavelo_core::{Features, Kind};
use dynavelo_grn::Regression;
use dynavelo_io::{TableWriter, fields};
use dynavelo_perturb::t_test::PTables;
use dynavelo_perturb::{Calls, Effects, Perturbation, Profile, SIGNIFICANCE};
use ndarray::{Array1, Array2, s};

use crate::Error;
use crate::analyses::grn::feature_fields;

/// One perturbation's results, as groups × features.
pub(super) struct Outcome {
    /// As [`LAYERS`](super::LAYERS).
    pub layers: [Array2<f32>; 4],
    calls: Vec<Calls>,
    /// For a combination, its change in velocity less the sum of its parts'.
    pub excess: Option<Array2<f32>>,
}

impl Outcome {
    pub(super) fn new(
        responses: &Array2<f32>,
        groups: &[(String, Effects)],
        features: &Features,
        tables: &PTables,
    ) -> Self {
        let network = stacked(groups, Effects::shifts).dot(responses);
        let calls: Vec<Calls> = groups
            .iter()
            .map(|(_, effects)| Calls::of_changes(&effects.velocity, features, tables))
            .collect();
        let adjusted = Array2::from_shape_fn(network.dim(), |(group, feature)| {
            calls[group].adjusted[feature] as f32
        });
        Self {
            layers: [
                stacked(groups, |effects| effects.velocity.means()),
                stacked(groups, Effects::states),
                network,
                adjusted,
            ],
            calls,
            excess: None,
        }
    }

    pub(super) fn write_rows(
        &self,
        table: &mut TableWriter,
        (name, groups): (&str, &[(String, Effects)]),
        features: &Features,
        most: usize,
    ) -> Result<(), Error> {
        let [velocity, state, network, _] = &self.layers;
        let mut kept: Vec<(usize, usize)> = ndarray::indices(velocity.dim()).into_iter().collect();
        keep_largest(&mut kept, most, |at| velocity[*at].abs());
        kept.sort_unstable();
        for at @ (group, feature) in kept {
            let (calls, excess) =
                (&self.calls[group], self.excess.as_ref().map_or(f32::NAN, |excess| excess[at]));
            let values = fields![
                velocity[at],
                calls.adjusted[feature],
                calls.t[feature] as f32,
                calls.p[feature],
                state[at],
                network[at],
                excess
            ];
            table.row(
                fields![name, &groups[group].0]
                    .into_iter()
                    .chain(feature_fields(features, feature))
                    .chain(values),
            )?;
        }
        Ok(())
    }

    pub(super) fn write_summary(
        &self,
        table: &mut TableWriter,
        (perturbation, groups): (&Perturbation, &[(String, Effects)]),
        profile: &Profile,
    ) -> Result<(), Error> {
        let features = &profile.features;
        let moved: BTreeSet<&str> =
            perturbation.edits.iter().map(|edit| features.kind(edit.feature).name()).collect();
        let moved = Vec::from_iter(moved.into_iter().rev()).join(" and ");
        for (group, (name, effects)) in groups.iter().enumerate() {
            let relative = |kind| {
                let usual: f64 = features
                    .of_kind(kind)
                    .map(|feature| profile.groups[group].1.velocity.mean_square(feature))
                    .sum();
                (self.layers[0].slice(s![group, features.of_kind(kind)]).pow2().sum()
                    / usual as f32)
                    .sqrt()
            };
            let excess = self.excess.as_ref().map_or(f32::NAN, |excess| {
                (excess.row(group).pow2().sum() / self.layers[0].row(group).pow2().sum()).sqrt()
            });
            let significant =
                self.calls[group].adjusted.iter().filter(|p| **p < SIGNIFICANCE).count();
            table.row(fields![
                &perturbation.name,
                name,
                effects.velocity.count,
                &moved,
                relative(Kind::Rna),
                relative(Kind::Motif),
                effects.time(),
                significant,
                excess
            ])?;
        }
        Ok(())
    }
}

/// For each perturbation, the network's response to one unit of each of its edits.
pub(super) fn responses(regression: &Regression, batch: &[Perturbation]) -> Vec<Array2<f32>> {
    let held: Vec<Vec<usize>> = batch
        .iter()
        .map(|perturbation| perturbation.edits.iter().map(|edit| edit.feature).collect())
        .collect();
    let all = regression.responses(
        &held
            .iter()
            .flat_map(|held| held.iter().map(move |source| (*source, &held[..])))
            .collect::<Vec<_>>(),
    );
    let own = |first: &mut usize, held: &Vec<usize>| {
        *first += held.len();
        Some(all.slice(s![*first - held.len()..*first, ..]).to_owned())
    };
    held.iter().scan(0, own).collect()
}

pub(super) fn stacked(
    groups: &[(String, Effects)],
    row: impl Fn(&Effects) -> Array1<f32>,
) -> Array2<f32> {
    let rows: Vec<_> = groups.iter().map(|(_, effects)| row(effects)).collect();
    ndarray::stack(ndarray::Axis(0), &rows.iter().map(|row| row.view()).collect::<Vec<_>>())
        .expect("of one length")
}
