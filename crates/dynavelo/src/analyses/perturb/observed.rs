use dynavelo_io::{Field, OutputFolder, TableWriter, fields};
use dynavelo_perturb::t_test::PTables;
use dynavelo_perturb::{Agreement, Calls, Effects, Profile};

use super::FILES;
use crate::analyses::compare::shared_profiles;
use crate::{Analysis, Error, Monitor};

/// The differential velocities of animals that really have the perturbation.
pub(super) struct Observed {
    pub table: TableWriter,
    /// Of the sample that is perturbed, cut to what they share.
    own: Profile,
    calls: Vec<Calls>,
}

impl Observed {
    pub(super) fn new(
        folder: &mut OutputFolder,
        analysis: &Analysis,
        observed: &[Analysis],
        monitor: &Monitor,
    ) -> Result<Self, Error> {
        let mut profiles = shared_profiles([analysis].into_iter().chain(observed), monitor)?;
        let (own, tables) = (profiles.remove(0), PTables::default());
        let calls = |group| {
            Calls::between(
                &Profile::pooled(&profiles, group).velocity,
                &own.groups[group].1.velocity,
                &own.features,
                &tables,
            )
        };
        let table = TableWriter::create(
            &folder.stage(FILES[2]),
            "perturbation,group,kind,dv_overlap_jaccard,dv_overlap_of_all,direction_agreement",
        )?;
        Ok(Self { table, calls: (0..own.groups.len()).map(calls).collect(), own })
    }

    pub(super) fn write(
        &mut self,
        name: &str,
        groups: &[(String, Effects)],
        tables: &PTables,
    ) -> Result<(), Error> {
        for (group, effects) in groups {
            let Some(shared) = self.own.groups.iter().position(|(own, _)| own == group) else {
                continue;
            };
            let predicted = Calls::of_changes(
                &effects.velocity.select(&self.own.columns),
                &self.own.features,
                tables,
            );
            for (kind, features) in self.own.features.kinds() {
                let Agreement { overlap_jaccard, overlap_of_all, direction, .. } =
                    Agreement::new(&predicted, &self.calls[shared], features);
                self.table.row(
                    fields![name, group, kind.name()]
                        .into_iter()
                        .chain([overlap_jaccard, overlap_of_all, direction].map(Field::Number)),
                )?;
            }
        }
        Ok(())
    }
}
