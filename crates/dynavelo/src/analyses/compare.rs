use dynavelo_core::names::Examples;
use dynavelo_io::{TableWriter, fields};
use dynavelo_perturb::t_test::PTables;
use dynavelo_perturb::{Calls, Profile, SIGNIFICANCE, differences};

use super::grn::feature_fields;
use crate::results::Tables;
use crate::{Analysis, Error, Monitor, TableOutput};

/// Writes how each feature's velocity differs in each group: the second side minus the first. Each analysis is one animal.
pub fn compare(
    sides: [&[Analysis]; 2],
    output: &TableOutput,
    monitor: &Monitor,
) -> Result<(), Error> {
    let mut tables = Tables::open(output, &[])?;
    let profiles = shared_profiles(sides.into_iter().flatten(), monitor)?;
    let (first, second) = profiles.split_at(sides[0].len());
    let found = differences([first, second])?;
    let unit = if sides.iter().all(|side| side.len() > 1) { "animal" } else { "fit" };
    if unit == "fit" {
        monitor.note("A side has one animal, so a difference may be that animal's and not its genotype's. The column `unit` says \"fit\".".into());
    }
    let header = "group,feature,kind,difference,p_adj,differential,unit,error,p,mean_first,mean_second,level_difference,paper_t,paper_p_adj";
    let (mut table, features, p_tables) =
        (TableWriter::create(&tables.table(), header)?, &first[0].features, PTables::default());
    for (group, ((name, _), differences)) in first[0].groups.iter().zip(&found).enumerate() {
        let [before, after] = [first, second].map(|side| Profile::pooled(side, group));
        let paper = Calls::between(&after.velocity, &before.velocity, features, &p_tables);
        for (feature, found) in differences.iter().enumerate() {
            let ([from, to], level) =
                (found.means, (after.level.mean(feature) - before.level.mean(feature)) as f32);
            let values = fields![
                to - from,
                found.adjusted,
                found.adjusted < SIGNIFICANCE,
                unit,
                found.error,
                found.p,
                from,
                to,
                level,
                paper.t[feature],
                paper.adjusted[feature]
            ];
            table.row(
                [name.into()].into_iter().chain(feature_fields(features, feature)).chain(values),
            )?;
        }
    }
    table.finish()?;
    let called = found.iter().flatten().filter(|found| found.adjusted < SIGNIFICANCE).count();
    monitor.note(format!(
        "{called} of {} velocities are differential.",
        found.len() * features.count()
    ));
    tables.commit(monitor)
}

/// The profiles, cut to what they share. It tells what that leaves out.
pub(super) fn shared_profiles<'a>(
    analyses: impl Iterator<Item = &'a Analysis>,
    monitor: &Monitor,
) -> Result<Vec<Profile>, Error> {
    let profile = |analysis: &Analysis| {
        monitor.stage("Summarising")?;
        Ok(Profile::new(analysis.fitted())?)
    };
    let mut profiles = analyses.map(profile).collect::<Result<Vec<_>, Error>>()?;
    let left_out = Profile::share(&mut profiles)?;
    for (what, names) in
        [("genes", left_out.genes), ("motifs", left_out.motifs), ("cell types", left_out.groups)]
    {
        if !names.is_empty() {
            let reason = if what == "cell types" { "has two cells of" } else { "has" };
            monitor.note(format!(
                "Left out {} {what} that not every sample {reason}: {}.",
                names.len(),
                Examples::up_to(10, &names)
            ));
        }
    }
    Ok(profiles)
}
