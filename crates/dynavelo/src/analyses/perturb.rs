mod cells;
mod files;
mod merge;
mod outcomes;

use dynavelo_core::Kind;
use dynavelo_core::derivatives::{Linear, Response};
use dynavelo_core::monitor::Monitor;
use dynavelo_core::random::Seed;
use dynavelo_io::{Outlet, Output, read_selection};
use dynavelo_perturb::{Draws, Experiment, Observed, Replay, ScreenSettings, Shard};
use dynavelo_vectorfield::Variant;

pub(crate) use self::files::CELLS;
use self::files::{FILES, LAYERS, RECORD, STEM, ScreenRecord};
pub use self::merge::merge;
use self::outcomes::{OutcomeFiles, RowChoice};
use super::limits::bytes_of;
use crate::analysis::{animals, basis};
use crate::results::commit_analysis;
use crate::settings::{PerturbSettings, ResponseKind};
use crate::{Analysis, Error, SettingsError};

/// With more perturbations than this, none gets arrows or fates.
const MOST_MAPPED: usize = 20;
/// A table of effects is cut to the rows that a spreadsheet opens.
const MOST_EFFECTS: usize = 1_000_000;

/// Writes what the model makes of perturbations, and how well that matches any `observed` animals.
pub fn perturb(
    analysis: &Analysis,
    observed: &[Analysis],
    settings: &PerturbSettings,
    output: &Output,
    monitor: &dyn Monitor,
) -> Result<(), Error> {
    SettingsError::at_most_one([
        ("shard", settings.shard.is_some()),
        ("per_cell", settings.per_cell),
    ])?;
    let fitted = analysis.fitted();
    let basis = basis([analysis].into_iter().chain(observed), settings);
    let fits = basis.fits.iter().map(|fit| fit.id.clone()).collect();
    let mut outlet = Outlet::shared_folder(output, STEM, &FILES, basis)?;
    // Whoever chose Dynamo's field or responses has asked for them.
    let paper =
        settings.paper || settings.response != ResponseKind::Model || analysis.field().is_some();
    let settings = &PerturbSettings { paper, ..settings.clone() };
    let screen = ScreenSettings {
        genes: read_selection(&settings.genes)?,
        pairs: settings.pairs,
        levels: settings.levels()?,
        only: settings.only,
        group: settings.group.clone(),
        from: settings.from.clone(),
        paper: settings.paper,
        draws: Draws { samples: settings.samples, seed: Seed(settings.seed) },
        shard: settings.shard.unwrap_or(Shard::WHOLE),
    };
    let response = response(analysis, settings.response)?;
    screen.describe(fitted.features(), monitor)?;
    let fates = analysis.fates(settings.terminal.as_deref(), monitor)?;
    let circuit = analysis.circuit(settings.prior.as_deref(), monitor)?;
    let replay = Replay::new(&circuit, &fates)?;
    let experiment = Experiment::new(&replay, &screen)?.with_response(response.as_deref());
    let perturbations = experiment.perturbations();

    let features = fitted.features().count();
    let changes = fitted.parts_and_all().len() * features;
    let most_rows = (MOST_EFFECTS / experiment.total()).clamp(1, changes);
    let values = usize::from(most_rows < changes) * LAYERS.len() * changes
        + usize::from(settings.per_cell) * 2 * fitted.data().cells() * features;
    outlet.check_room(perturbations.len() as f64 * bytes_of(most_rows, values))?;

    let is_mapped =
        !settings.no_arrows && settings.shard.is_none() && perturbations.len() <= MOST_MAPPED;
    if is_mapped || settings.per_cell {
        cells::write(&mut outlet, analysis, &experiment, settings, monitor)?;
    }
    let observed =
        (!observed.is_empty()).then(|| Observed::new(fitted, &animals(observed), monitor));
    let rows = RowChoice { most: most_rows, paper: settings.paper };
    let mut files =
        OutcomeFiles::new(&mut outlet, fitted, perturbations, rows, observed.transpose()?)?;
    experiment.stream(monitor, |outcome| Ok::<_, Error>(files.add(&outcome)?))?;
    let lineages = files.finish(monitor)?;
    outlet.write_table(lineages.rows(&fates))?;

    let record = ScreenRecord::new(analysis, fits, settings, &screen, &fates)?;
    outlet.write_json(RECORD, &record)?;
    let with_motif =
        perturbations.iter().filter(|perturbation| perturbation.moves(Kind::Motif)).count();
    monitor.note(format!("Of {} perturbations, {with_motif} moved a motif.", perturbations.len()));
    commit_analysis(outlet, output, monitor)
}

fn response(
    analysis: &Analysis,
    kind: ResponseKind,
) -> Result<Option<Box<dyn Response + '_>>, Error> {
    match kind {
        ResponseKind::Model => Ok(None),
        ResponseKind::Dynamo(variant) if let Some(field) = analysis.field() => {
            Ok(Some(field.response(variant)))
        }
        ResponseKind::Dynamo(Variant::JDeltaX) => {
            Ok(Some(Box::new(Linear::new(analysis.fitted().model()))))
        }
        ResponseKind::Dynamo(_) => {
            Err(Error::NeedsField { what: "every response but the model's and j-delta-x" })
        }
    }
}
