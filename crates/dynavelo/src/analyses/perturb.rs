mod cells;
mod observed;
mod outcome;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use dynavelo_core::derivatives::{Linear, Response};
use dynavelo_core::random::Seed;
use dynavelo_core::{Features, Kind};
use dynavelo_io::{Axis, OutputFolder, TableWriter};
use dynavelo_perturb::t_test::PTables;
use dynavelo_perturb::{Draws, Effects, Level, Levels, Perturbation, Profile, Screen};
use dynavelo_vectorfield::Variant;
use ndarray::Array2;
use rayon::prelude::*;

use self::observed::Observed;
use self::outcome::{Outcome, responses, stacked};
use super::matrices::{categories, over_features};
use super::scoring::Scales;
use super::{MOST_ROWS, ROW_BYTES};
use crate::selection::combinations;
use crate::{Analysis, Error, Monitor, Output};

pub(super) const FILES: [&str; 7] = [
    "effects.csv",
    "summary.csv",
    "agreement.csv",
    "effects.h5ad",
    "cells.h5ad",
    "fate_shifts.csv",
    "perturb.json",
];
pub(super) const LAYERS: [&str; 4] = ["delta_velocity", "delta_state", "network_change", "p_adj"];
/// With more perturbations than this, none gets arrows or fates.
const MOST_MAPPED: usize = 20;
const MOST_PERTURBATIONS: usize = 100_000;

/// One of several equal slices of a screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// From 1.
    pub number: usize,
    /// How many there are.
    pub count: usize,
}

/// Where a change in velocity comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ResponseKind {
    /// The model after the edit, less the model before it.
    #[default]
    Model,
    /// One of Dynamo's variants. Only J Δx works with other models too.
    Dynamo(Variant),
}

/// All that [`perturb`] needs besides its samples.
#[derive(Clone, Debug, PartialEq)]
pub struct PerturbJob {
    /// `tfs`, `all`, names separated by commas, or a file of names. `A+B` is both at once.
    pub genes: String,
    /// Whether to add every pair of them.
    pub pairs: bool,
    /// How far they are moved: one level for all, or one for each gene in the order of first mention. Default: a knock-out.
    pub levels: Vec<Level>,
    /// Where the change in velocity comes from.
    pub response: ResponseKind,
    /// The only kind of feature to move.
    pub only: Option<Kind>,
    /// The only cell type to edit.
    pub group: Option<String>,
    /// Posterior samples per cell; zero, the default, for the best estimates.
    pub samples: usize,
    /// Fixes those samples.
    pub seed: u64,
    /// Whether up to 20 perturbations get arrows and fate shifts. Default true.
    pub arrows: bool,
    /// Whether to write every feature's change in every cell.
    pub per_cell: bool,
    /// The slice of the screen to do, if not all.
    pub shard: Option<Shard>,
    /// The folder to write.
    pub output: Output,
}

impl PerturbJob {
    /// Knock-outs of `genes` in all cells.
    pub fn new(genes: &str, folder: impl Into<PathBuf>) -> Self {
        let (genes, levels, output) = (genes.into(), vec![Level::Dose(0.0)], folder.into().into());
        Self {
            genes,
            pairs: false,
            levels,
            response: ResponseKind::Model,
            only: None,
            group: None,
            samples: 0,
            seed: 0,
            arrows: true,
            per_cell: false,
            shard: None,
            output,
        }
    }

    fn targets(&self, features: &Features) -> Result<Vec<Vec<usize>>, Error> {
        let mut targets = combinations(features, &self.genes)?;
        let count = targets.len();
        if self.pairs && count * (count + 1) / 2 > MOST_PERTURBATIONS {
            return Err(Error::Settings(
                "that makes more than 100,000 pairs; screen single genes first, and pair a shortlist",
            ));
        }
        for (first, second) in (0..count)
            .flat_map(|first| (first + 1..count).map(move |second| (first, second)))
            .take_while(|_| self.pairs)
        {
            targets.push([&targets[first][..], &targets[second]].concat());
        }
        Ok(targets)
    }
}

/// Perturbations at a time, so that their sums take about 100 MB. Each batch solves the unperturbed cells again.
pub(super) fn batch_size(analysis: &Analysis) -> usize {
    (5_000_000 / (analysis.features.count() * (analysis.groups.names().len() + 1))).clamp(1, 256)
}

/// Writes what the model makes of perturbations (equations 17 and 18), and how well that matches any `observed` animals.
pub fn perturb(
    analysis: &Analysis,
    observed: &[Analysis],
    job: &PerturbJob,
    monitor: &Monitor,
) -> Result<(), Error> {
    let (features, fitted) = (&analysis.features, analysis.fitted());
    let mut folder = OutputFolder::open_shared(&job.output.folder, &FILES, job.output.force)?;
    let all_targets = job.targets(features)?;
    let levels = job
        .levels
        .iter()
        .map(|level| Levels::new(fitted, *level))
        .collect::<Result<Vec<_>, _>>()?;
    let mut order = HashMap::new();
    all_targets.iter().flatten().for_each(|gene| {
        let next = order.len();
        order.entry(*gene).or_insert(next);
    });
    if levels.len() != 1 && levels.len() != order.len() {
        return Err(Error::Settings("give one level for all genes, or one for each"));
    }
    let response: Option<Box<dyn Response>> = match (job.response, &analysis.dynamo) {
        (ResponseKind::Model, _) => None,
        (ResponseKind::Dynamo(variant), Some(field)) => Some(field.response(variant)),
        (ResponseKind::Dynamo(Variant::JDeltaX), None) => {
            Some(Box::new(Linear::new(analysis.fitted().model())))
        }
        _ => {
            return Err(Error::Settings(
                "that response needs a result of `fit --method dynamo`; j-delta-x works with any model",
            ));
        }
    };
    let Shard { number, count } = job.shard.unwrap_or(Shard { number: 1, count: 1 });
    if !(1..=count).contains(&number) || count > all_targets.len() {
        return Err(Error::Settings(
            "a shard is written NUMBER/COUNT, from 1/COUNT on, with no more shards than perturbations",
        ));
    }
    let targets =
        &all_targets[(number - 1) * all_targets.len() / count..number * all_targets.len() / count];
    let group = job.group.as_ref().map(|name| analysis.groups.find(name)).transpose()?;
    let perturbation = |targets: &[usize]| {
        let parts = targets
            .iter()
            .map(|target| levels[order[target] % levels.len()].perturbation(&[*target], job.only));
        Perturbation { group, ..Perturbation::together(parts) }
    };
    let perturbations: Vec<Perturbation> =
        targets.iter().map(|targets| perturbation(targets)).collect();
    if perturbations.iter().any(|perturbation| perturbation.edits.is_empty()) {
        return Err(Error::Settings(
            "one of the genes has no feature of the kind that --only names; choose TFs with motifs",
        ));
    }

    let groups = dynavelo_core::with_total(fitted.parts(), |all, cells| all.extend(cells));
    let values = groups.len() * features.count();
    let most = (MOST_ROWS / all_targets.len()).clamp(1, values);
    let arrays = usize::from(most < values) * LAYERS.len() * groups.len()
        + usize::from(job.per_cell) * 2 * fitted.data().cells();
    folder.check_room(
        targets.len() as f64 * (ROW_BYTES * most as f64 + 4.0 * (arrays * features.count()) as f64),
    )?;

    let screen = Screen::new(fitted, Some(Draws { samples: job.samples, seed: Seed(job.seed) }))
        .with_response(response.as_deref());
    if job.per_cell || (job.arrows && job.shard.is_none() && targets.len() <= MOST_MAPPED) {
        cells::write(&mut folder, analysis, (&screen, &perturbations), job, monitor)?;
    }
    monitor.stage("Preparing")?;
    let regression = Scales::new(analysis)?.regression(&groups[groups.len() - 1].1)?;
    let (profile, tables) = (Profile::new(fitted)?, PTables::default());
    let parts: BTreeSet<usize> =
        targets.iter().filter(|targets| targets.len() > 1).flatten().copied().collect();
    let mut singles = HashMap::new();
    for batch in Vec::from_iter(parts).chunks(batch_size(analysis)) {
        monitor.check()?;
        let effects =
            screen.run(&batch.iter().map(|target| perturbation(&[*target])).collect::<Vec<_>>())?;
        singles.extend(
            batch.iter().copied().zip(
                effects.iter().map(|groups| stacked(groups, |effects| effects.velocity.means())),
            ),
        );
    }

    let mut agreement = (!observed.is_empty())
        .then(|| Observed::new(&mut folder, analysis, observed, monitor))
        .transpose()?;
    let mut whole = (most < values)
        .then(|| start_whole(&mut folder, features, &perturbations, &profile))
        .transpose()?;
    let mut summary = TableWriter::create(
        &folder.stage(FILES[1]),
        "perturbation,group,cells,moved,rna_effect,motif_effect,delta_latent_time,significant,non_additivity",
    )?;
    let mut table = TableWriter::create(
        &folder.stage(FILES[0]),
        "perturbation,group,feature,kind,delta_velocity,p_adj,t,p,delta_state,network_change,non_additivity",
    )?;
    let mut write = |first: usize, effects: Vec<Vec<(String, Effects)>>| {
        let batch = &perturbations[first..][..effects.len()];
        let outcome = |((responses, groups), targets): ((Array2<f32>, &Vec<_>), &Vec<usize>)| {
            let mut outcome = Outcome::new(&responses, groups, features, &tables);
            outcome.excess = (targets.len() > 1).then(|| {
                targets
                    .iter()
                    .fold(outcome.layers[0].clone(), |left, target| left - &singles[target])
            });
            outcome
        };
        let outcomes: Vec<Outcome> = responses(&regression, batch)
            .into_par_iter()
            .zip(&effects)
            .zip(&targets[first..])
            .map(outcome)
            .collect();
        for (index, ((perturbation, groups), outcome)) in
            (first..).zip(batch.iter().zip(&effects).zip(outcomes))
        {
            outcome.write_rows(&mut table, (&perturbation.name, groups), features, most)?;
            outcome.write_summary(&mut summary, (perturbation, groups), &profile)?;
            agreement
                .iter_mut()
                .try_for_each(|observed| observed.write(&perturbation.name, groups, &tables))?;
            let rows: Vec<usize> = (index * groups.len()..(index + 1) * groups.len()).collect();
            whole
                .iter_mut()
                .flat_map(|(_, layers)| layers)
                .zip(&outcome.layers)
                .try_for_each(|(layer, values)| layer.write(&rows, values.view()))?;
        }
        Ok::<_, Error>(())
    };
    // Writing takes one thread, so it goes on beside the next batch.
    let (mut first, mut effects) = (0, Vec::new());
    for batch in perturbations.chunks(batch_size(analysis)) {
        monitor.progress("Perturbing", first + effects.len(), targets.len(), String::new());
        monitor.check()?;
        let (done, mut next) = (effects.len(), Ok(Vec::new()));
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| next = screen.run(batch));
            write(first, effects)
        })?;
        (first, effects) = (first + done, next?);
    }
    write(first, effects)?;
    [table, summary]
        .into_iter()
        .chain(agreement.map(|observed| observed.table))
        .try_for_each(TableWriter::finish)?;
    if let Some((file, layers)) = whole {
        drop(layers);
        file.finish()?;
        monitor.note(format!(
            "{} has the {most} largest of each perturbation's {values} changes. All are in {}.",
            FILES[0], FILES[3]
        ));
    }
    let with_motif = perturbations
        .iter()
        .filter(|perturbation| {
            perturbation.edits.iter().any(|edit| features.kind(edit.feature) == Kind::Motif)
        })
        .count();
    let settings = serde_json::json!({
    "version": env!("CARGO_PKG_VERSION"), "model": dynavelo_io::sha256(&analysis.folder.join(crate::results::MODEL))?, "inputs": analysis.run["inputs"],
    "genes": job.genes, "pairs": job.pairs, "perturbations": all_targets.len(), "levels": format!("{:?}", job.levels), "response": format!("{:?}", job.response), "only": job.only.map(Kind::name),
    "group": job.group, "samples": job.samples, "seed": job.seed, "groups": analysis.groups.names(), "shard": [number, count],
    });
    folder.stage_text(FILES[6], &format!("{settings:#}\n"))?;
    monitor.check()?;
    folder.commit_only(&FILES)?;
    monitor.note(format!(
        "Wrote {} perturbations to {}; {with_motif} moved a motif.",
        targets.len(),
        job.output.folder.display()
    ));
    Ok(())
}

fn start_whole(
    folder: &mut OutputFolder,
    features: &Features,
    perturbations: &[Perturbation],
    profile: &Profile,
) -> Result<(dynavelo_io::AnnDataWriter, Vec<dynavelo_io::RowWriter>), Error> {
    let rows = || {
        perturbations.iter().flat_map(|perturbation| {
            profile.groups.iter().map(|(group, _)| [perturbation.name.as_str(), group])
        })
    };
    let names: Vec<String> = rows().map(|row| row.join(" in ")).collect();
    let mut file = over_features(&folder.stage(FILES[3]), &names, features, &profile.columns)?;
    for (part, name) in ["perturbation", "group"].into_iter().enumerate() {
        file.column(Axis::Cells, name, &categories(rows().map(|row| row[part])))?;
    }
    let layers = LAYERS
        .iter()
        .map(|layer| file.rows(&format!("layers/{layer}"), features.count()))
        .collect::<Result<_, _>>()?;
    Ok((file, layers))
}
