use dynavelo_core::with_total;
use dynavelo_grn::Change;
use dynavelo_io::{TableWriter, fields};

use super::{EDGES_AT_ONCE, GrnJob, GrnMethod, feature_fields};
use crate::analyses::matrices::labels;
use crate::analyses::scoring::Scales;
use crate::results::Tables;
use crate::selection::with_motifs;
use crate::{Analysis, Error, Monitor};

/// Writes the edges that are gained, lost or reversed from `first` to `second`, in the groups and features that both have.
pub fn grn_changes(
    [first, second]: [&Analysis; 2],
    job: &GrnJob,
    monitor: &Monitor,
) -> Result<(), Error> {
    if job.method != GrnMethod::Regression || job.graphml || job.per_cell {
        return Err(Error::Settings(
            "two networks are compared by the default method, in a table alone; leave out --method, --graphml and --per-cell",
        ));
    }
    let (features, mut tables) = (&first.features, Tables::open(&job.output, &[])?);
    let in_second = |feature: &usize| {
        second
            .features
            .get(&labels(features, &[*feature])[0])
            .filter(|other| second.features.kind(*other) == features.kind(*feature))
    };
    let shared = |text: &str| {
        let chosen = with_motifs(features, text)?;
        let (own, other): (Vec<_>, Vec<_>) =
            chosen.iter().filter_map(|feature| Some((*feature, in_second(feature)?))).unzip();
        if own.is_empty() {
            return Err(Error::from(dynavelo_perturb::PerturbError::NoSharedGenes));
        } else if own.len() < chosen.len() {
            monitor.note(format!(
                "{} of {} features are left out, as the second sample lacks them.",
                chosen.len() - own.len(),
                chosen.len()
            ));
        }
        Ok([own, other])
    };
    let (regulators, targets, allowed) =
        (shared(&job.regulators)?, shared(&job.targets)?, job.allowed(features, monitor)?);
    let groups = |analysis| {
        Ok::<_, Error>(with_total(job.groups(analysis)?, |all, cells| all.extend(cells)))
    };
    let (own, others, scales) =
        (groups(first)?, groups(second)?, [Scales::new(first)?, Scales::new(second)?]);
    let mut table = TableWriter::create(
        &tables.table(),
        "group,regulator,regulator_kind,target,target_kind,change,effect_first,effect_second",
    )?;
    for (index, (name, cells)) in own.iter().enumerate() {
        monitor.progress("Comparing", index, own.len(), String::new());
        let Some((_, other)) = (if job.windows.is_some() {
            others.get(index)
        } else {
            others.iter().find(|(other, _)| other == name)
        }) else {
            monitor.note(format!("{name} is left out, as the second sample has no such cells."));
            continue;
        };
        let (regressions, mut changes) =
            ([scales[0].regression(cells)?, scales[1].regression(other)?], Vec::new());
        let step = (EDGES_AT_ONCE / targets[0].len()).max(1);
        for some in regulators[0].chunks(step).zip(regulators[1].chunks(step)).map(<[_; 2]>::from) {
            monitor.check()?;
            let [before, after] = [0, 1]
                .map(|side| scales[side].effects(&regressions[side], some[side], &targets[side]));
            for ((row, at), effect) in before.indexed_iter() {
                let (ends, effects) = ([some[0][row], targets[0][at]], [*effect, after[[row, at]]]);
                let change = Change::between(
                    effects,
                    regressions.each_ref().map(|regression| regression.cells()),
                );
                changes.extend(
                    change
                        .filter(|_| allowed(ends[0], ends[1]))
                        .map(|change| (ends, change, effects)),
                );
            }
        }
        changes.sort_by(|(.., a), (.., b)| (b[1] - b[0]).abs().total_cmp(&(a[1] - a[0]).abs()));
        for (ends, change, effects) in changes {
            let ends = ends.map(|feature| feature_fields(features, feature));
            table.row([name.into()].into_iter().chain(ends.concat()).chain(fields![
                change.name(),
                effects[0],
                effects[1]
            ]))?;
        }
    }
    table.finish()?;
    tables.commit(monitor)
}
