use dynavelo_core::Fitted;
use dynavelo_core::monitor::Monitor;
use dynavelo_core::tables::AgreementRow;

use crate::t_test::PTables;
use crate::{Agreement, Calls, Outcome, PerturbError, Profile};

/// The differential velocities of animals that really have a perturbation, to check predictions against.
///
/// ```
/// use dynavelo_perturb::core::monitor::Silent;
/// use dynavelo_perturb::core::{Selection, example};
/// use dynavelo_perturb::{Observed, ScreenSettings, outcomes};
///
/// // Wild type is what the mutant would be with a third of its FateA.
/// let mutant = example::mutant();
/// let wild_type = example::wild_type();
/// let observed = Observed::new(&mutant, &[&wild_type], &Silent)?;
/// let predicted = outcomes(&mutant, &ScreenSettings::knockouts(Selection::parse("FateA")), &Silent)?;
/// assert_eq!(observed.agreement(&predicted[0])[0].direction_agreement, 1.0);
/// # Ok::<(), dynavelo_perturb::PerturbError>(())
/// ```
pub struct Observed {
    /// Of the sample that is perturbed, cut to what all share.
    own: Profile,
    /// For each of its groups.
    calls: Vec<Calls>,
    tables: PTables,
}

impl Observed {
    /// `perturbed` is the sample that predictions are made in.
    pub fn new(
        perturbed: &Fitted,
        animals: &[&Fitted],
        monitor: &dyn Monitor,
    ) -> Result<Self, PerturbError> {
        let [mut own, observed] = Profile::of_sides([&[perturbed], animals], monitor)?;
        let own = own.remove(0);
        let tables = PTables::default();
        let calls = |group: usize| {
            let seen = Profile::pooled(&observed, group).velocity;
            Calls::between(&seen, &own.groups[group].1.velocity, &own.features, &tables)
        };
        Ok(Self { calls: (0..own.groups.len()).map(calls).collect(), own, tables })
    }

    /// For each group that all samples have, and each kind of feature.
    pub fn agreement<'a>(&self, outcome: &'a Outcome) -> Vec<AgreementRow<'a>> {
        let Profile { features, columns, groups, .. } = &self.own;
        let mut rows = Vec::new();
        for group in &outcome.groups {
            let Some(shared) = groups.iter().position(|(name, _)| *name == group.name) else {
                continue;
            };
            let changes = group.effects.velocity.select(columns);
            let predicted = Calls::of_changes(&changes, features, &self.tables);
            for (kind, own) in features.kinds() {
                let agreement = Agreement::new(&predicted, &self.calls[shared], own);
                rows.push(AgreementRow {
                    perturbation: &outcome.perturbation.name,
                    group: &group.name,
                    kind,
                    dv_overlap_jaccard: agreement.overlap_jaccard,
                    dv_overlap_of_all: agreement.overlap_of_all,
                    direction_agreement: agreement.direction,
                });
            }
        }
        rows
    }
}
