use std::path::{Path, PathBuf};

use dynavelo_core::random::Seed;
use dynavelo_core::stats::mean;
use dynavelo_core::{ALL, Features, Kind, Moments};
use dynavelo_grn::Observations;
use dynavelo_io::{TableWriter, fields};
use dynavelo_perturb::t_test::PTables;
use dynavelo_perturb::{
    Agreement, Animal, Calls, GroupProfile, PerturbError, Profile, Screen, rank_rescues,
};
use ndarray::Axis;

use super::compare::shared_profiles;
use super::perturb::batch_size;
use super::scoring::knockout_levels;
use crate::results::Tables;
use crate::selection::combinations;
use crate::{Analysis, Error, Monitor, TableOutput};

const DOUBLE_MUTANT: &str = ".double_mutant.csv";

/// All that [`rescue`] needs besides its samples.
#[derive(Clone, Debug, PartialEq)]
pub struct RescueJob {
    /// The candidates: `tfs`, `all`, names separated by commas, or a file of names. Default: the TFs, or all if none is known.
    pub genes: Option<String>,
    /// Fixes the resampling.
    pub seed: u64,
    /// The table.
    pub output: TableOutput,
}

impl RescueJob {
    /// With default settings.
    pub fn new(file: impl Into<PathBuf>) -> Self {
        Self { genes: None, seed: 0, output: file.into().into() }
    }
}

/// Ranks knock-outs by how far they would take the mutants to wild type. Each analysis is one animal; there need be no double mutant.
pub fn rescue(
    [mutants, wild_types, doubles]: [&[Analysis]; 3],
    job: &RescueJob,
    monitor: &Monitor,
) -> Result<(), Error> {
    let mut tables = Tables::open(&job.output, &[DOUBLE_MUTANT])?;
    let ([first, ..], [_, ..]) = (mutants, wild_types) else {
        return Err(PerturbError::NoSample.into());
    };
    let genes =
        job.genes.as_deref().unwrap_or(if first.features.tfs().is_empty() { "all" } else { "tfs" });
    combinations(&first.features, genes)?;
    let profiles = shared_profiles(mutants.iter().chain(wild_types), monitor)?;
    let features = &profiles[0].features;
    let targets = combinations(features, genes)
        .map_err(|error| error.advised("Only genes that all samples have can be ranked"))?;

    monitor.stage("Ranking")?;
    let animals = mutants
        .iter()
        .chain(wild_types)
        .zip(&profiles)
        .map(|(analysis, profile)| animal(analysis, profile));
    let animals = animals.collect::<Result<Vec<_>, _>>()?;
    let moved = |targets: &Vec<usize>| dynavelo_perturb::moved_features(features, targets);
    let found = rank_rescues(
        animals.split_at(mutants.len()).into(),
        features,
        &targets.iter().map(moved).collect::<Vec<_>>(),
        Seed(job.seed),
    )?;
    drop(animals);
    let (own, wild) = profiles.split_at(mutants.len());
    let rates = paper_rates(mutants, [own, wild], &targets, monitor)?;

    let unit = if mutants.len() > 1 && wild_types.len() > 1 { "animal" } else { "cell" };
    let [own, wild] = [own, wild].map(|side| Profile::pooled(side, side[0].groups.len() - 1).level);
    let header = "gene,rank,score,rescue_rate_rna,rescue_rate_motif,rescues,p,dose,score_low,score_high,rank_low,rank_high,top_three,unit,expression_change";
    let mut table = TableWriter::create(&tables.table(), header)?;
    let name = |index: usize| {
        targets[index].iter().map(|gene| features.name(*gene)).collect::<Vec<_>>().join("+")
    };
    let mut order: Vec<usize> = (0..targets.len()).collect();
    order.sort_by_key(|index| found[*index].rank);
    for index in order.iter().copied() {
        let (found, change) = (
            found[index],
            mean(targets[index].iter().map(|gene| (own.mean(*gene) - wild.mean(*gene)) as f32)),
        );
        let ([low, high], [best, worst]) =
            (found.score_range, found.rank_range.map(|rank| rank as usize));
        table.row(fields![
            &name(index),
            found.rank,
            found.score,
            rates[index][0],
            rates[index][1],
            found.rescues,
            found.p,
            found.dose,
            low,
            high,
            best,
            worst,
            found.top_three,
            unit,
            change
        ])?;
    }
    table.finish()?;
    let passing: Vec<String> =
        order.into_iter().filter(|index| found[*index].rescues).map(name).collect();
    monitor.note(match passing.is_empty() {
        true => {
            "No candidate rescues: none reliably closes a tenth of the gap to wild type.".into()
        }
        false => format!("Predicted to rescue, best first: {}.", passing.join(", ")),
    });
    if unit == "cell" {
        monitor.note("A side has one animal, so ranges and p-values allow for the sampling of cells, and not of animals.".into());
    }
    if !doubles.is_empty() {
        write_true_rates(
            &tables.companion(DOUBLE_MUTANT),
            [mutants, wild_types, doubles],
            monitor,
        )?;
    }
    tables.commit(monitor)
}

fn animal(analysis: &Analysis, profile: &Profile) -> Result<Animal, Error> {
    let mut observations =
        Observations::new(analysis.fitted(), &analysis.fitted().some_cells(3000), None)?;
    if !profile.columns.iter().copied().eq(0..analysis.features.count()) {
        for values in [&mut observations.now, &mut observations.later] {
            *values = values.select(Axis(1), &profile.columns).as_standard_layout().into_owned();
        }
    }
    let shared =
        |name: &String| profile.groups.iter().position(|(own, _)| own == name && name != ALL);
    let types: Vec<_> = analysis.groups.names().iter().map(shared).collect();
    Ok(Animal {
        types: observations
            .cells
            .iter()
            .map(|cell| types[analysis.groups.codes()[*cell]])
            .collect(),
        observations,
    })
}

/// The paper's predicted rescue rates of RNA and motif velocities: means over the cell types.
fn paper_rates(
    mutants: &[Analysis],
    [own, wild]: [&[Profile]; 2],
    targets: &[Vec<usize>],
    monitor: &Monitor,
) -> Result<Vec<[f32; 2]>, Error> {
    let (features, tables) = (&own[0].features, PTables::default());
    let types = &own[0].groups[..(own[0].groups.len() - 1).max(1)];
    let gap = |group| {
        Calls::between(
            &Profile::pooled(wild, group).velocity,
            &Profile::pooled(own, group).velocity,
            features,
            &tables,
        )
    };
    let gaps: Vec<Calls> = (0..types.len()).map(gap).collect();
    let levels = mutants
        .iter()
        .map(|mutant| knockout_levels(mutant.fitted()))
        .collect::<Result<Vec<_>, _>>()?;
    let mut rates = Vec::new();
    for batch in targets.chunks(batch_size(&mutants[0])) {
        monitor.progress("The paper's rates", rates.len(), targets.len(), String::new());
        monitor.check()?;
        let mut changes = vec![vec![Moments::new(features.count()); types.len()]; batch.len()];
        for ((mutant, profile), levels) in mutants.iter().zip(own).zip(&levels) {
            let perturbation = |genes: &Vec<usize>| {
                levels.perturbation(
                    &genes.iter().map(|gene| profile.columns[*gene]).collect::<Vec<_>>(),
                    None,
                )
            };
            let effects = Screen::new(mutant.fitted(), None)
                .run(&batch.iter().map(perturbation).collect::<Vec<_>>())?;
            for (changes, groups) in changes.iter_mut().zip(effects) {
                let shared = groups.iter().filter_map(|(name, effects)| {
                    Some((types.iter().position(|(own, _)| own == name)?, effects))
                });
                shared.for_each(|(group, effects)| {
                    changes[group].merge(&effects.velocity.select(&profile.columns))
                });
            }
        }
        for changes in changes {
            let calls: Vec<Calls> = changes
                .iter()
                .map(|changes| Calls::of_changes(changes, features, &tables))
                .collect();
            let rate = |kind| {
                mean(
                    calls
                        .iter()
                        .zip(&gaps)
                        .map(|(calls, gap)| {
                            Agreement::new(calls, gap, features.of_kind(kind)).toward
                        })
                        .filter(|rate| rate.is_finite()),
                )
            };
            rates.push([Kind::Rna, Kind::Motif].map(rate));
        }
    }
    Ok(rates)
}

/// The paper's true rescue rates, in all four modalities.
fn write_true_rates(path: &Path, sides: [&[Analysis]; 3], monitor: &Monitor) -> Result<(), Error> {
    let profiles = shared_profiles(sides.into_iter().flatten(), monitor)?;
    let (mutants, rest) = profiles.split_at(sides[0].len());
    let (wild_types, doubles) = rest.split_at(sides[1].len());
    let (features, tables): (&Features, _) = (&mutants[0].features, PTables::default());
    let mut table =
        TableWriter::create(path, "group,kind,quantity,true_rescue_rate,shifted_toward_wild_type")?;
    for (group, (name, _)) in mutants[0].groups.iter().enumerate() {
        let pooled = [mutants, wild_types, doubles].map(|side| Profile::pooled(side, group));
        type Part = fn(&GroupProfile) -> &Moments;
        let parts: [(&str, Part); 2] =
            [("level", |group| &group.level), ("velocity", |group| &group.velocity)];
        for (quantity, part) in parts {
            let [gap, shift] = [&pooled[1], &pooled[2]]
                .map(|other| Calls::between(part(other), part(&pooled[0]), features, &tables));
            for (kind, features) in features.kinds() {
                let agreement = Agreement::new(&shift, &gap, features);
                table.row(fields![
                    name,
                    kind.name(),
                    quantity,
                    agreement.direction,
                    agreement.toward
                ])?;
            }
        }
    }
    Ok(table.finish()?)
}
