//! A screen of perturbations, from its settings to its outcomes.

use std::collections::{BTreeSet, HashMap};

use dynavelo_core::derivatives::Response;
use dynavelo_core::monitor::Monitor;
use dynavelo_core::{Fitted, Kind};
use dynavelo_grn::Circuit;
use dynavelo_trajectory::Fates;
use ndarray::Array2;
use rayon::prelude::*;

use crate::lineages::Peers;
use crate::outcome::stacked;
use crate::t_test::PTables;
use crate::{
    Effects, Levels, Outcome, PerturbError, Perturbation, Profile, Replay, Screen, ScreenSettings,
};

/// In a larger screen, the model is asked about a sample of the cells. It costs far more than the circuit.
const SMALL_SCREEN: usize = 20;
const CELLS_OF_A_LARGE_SCREEN: usize = 300;

/// The outcome of each perturbation, with a circuit from this sample's levels and velocities alone.
///
/// ```
/// use dynavelo_perturb::core::monitor::Silent;
/// use dynavelo_perturb::core::{Selection, example};
/// use dynavelo_perturb::{ScreenSettings, outcomes};
///
/// let settings = ScreenSettings::knockouts(Selection::parse("FateA"));
/// let found = outcomes(&example::wild_type(), &settings, &Silent)?.remove(0);
/// // Marker falls in the cells of type A, and not in those of type B.
/// assert!(found.prediction.changes[[0, 3]] < -0.3 && found.prediction.changes[[1, 3]].abs() < 0.05);
/// # Ok::<(), dynavelo_perturb::PerturbError>(())
/// ```
pub fn outcomes(
    fitted: &Fitted,
    settings: &ScreenSettings,
    monitor: &dyn Monitor,
) -> Result<Vec<Outcome>, PerturbError> {
    let mut all = Vec::new();
    let circuit = Circuit::of(fitted, monitor)?;
    let fates = Fates::new(fitted, None)?;
    Experiment::new(&Replay::new(&circuit, &fates)?, settings)?.stream(monitor, |outcome| {
        all.push(outcome);
        Ok::<_, PerturbError>(())
    })?;
    Ok(all)
}

/// As [`outcomes`], for a screen that is too large to hold, or has its own circuit, fates or [`Response`].
///
/// ```
/// use dynavelo_perturb::core::monitor::Silent;
/// use dynavelo_perturb::core::{Selection, example};
/// use dynavelo_perturb::grn::Circuit;
/// use dynavelo_perturb::trajectory::Fates;
/// use dynavelo_perturb::{Experiment, PerturbError, Replay, ScreenSettings};
///
/// let fitted = example::wild_type();
/// let circuit = Circuit::of(&fitted, &Silent)?;
/// let fates = Fates::new(&fitted, None)?;
/// let replay = Replay::new(&circuit, &fates)?;
/// let singles = ScreenSettings::knockouts(Selection::parse("FateA,FateB"));
/// let experiment = Experiment::new(&replay, &ScreenSettings { pairs: true, ..singles })?;
/// assert_eq!(experiment.perturbations()[2].name, "FateA+FateB");
/// experiment.stream(&Silent, |outcome| {
///     // The model is linear, so a pair does just what its parts do.
///     assert!(outcome.non_additivity.iter().flatten().all(|excess| excess.abs() < 1e-5));
///     Ok::<_, PerturbError>(())
/// })?;
/// # Ok::<(), PerturbError>(())
/// ```
pub struct Experiment<'a> {
    replay: &'a Replay<'a>,
    /// The first gene's level, which the TFs that it is tested against get too.
    usual_level: Levels<'a>,
    has_one_level: bool,
    only: Option<Kind>,
    screen: Screen<'a>,
    perturbations: Vec<Perturbation>,
    /// The genes of each.
    targets: Vec<Vec<usize>>,
    /// The genes that are part of a combination, each with its perturbation alone.
    parts: Vec<(usize, Perturbation)>,
    total: usize,
}

/// What turns a batch's effects into outcomes.
struct Context {
    peers: Peers,
    profile: Profile,
    tables: PTables,
    /// The change in velocity from each of the `parts`.
    singles: HashMap<usize, Array2<f32>>,
}

/// For each perturbation of a batch, its effects on each group.
type Batch = Vec<Vec<(String, Effects)>>;

impl<'a> Experiment<'a> {
    /// Looks up the genes and their levels. The work is left to [`stream`](Self::stream).
    pub fn new(replay: &'a Replay<'a>, settings: &ScreenSettings) -> Result<Self, PerturbError> {
        let fitted = replay.fitted();
        let all = settings.targets(fitted.features())?;
        let levels = settings.levels.iter().map(|level| Levels::new(fitted, *level));
        let mut levels = levels.collect::<Result<Vec<_>, _>>()?;
        let level_of = settings.level_of_each(&all)?;
        let targets = all[settings.shard.of(all.len())?].to_vec();
        let groups = match (&settings.group, &settings.from) {
            (Some(only), _) => Some(vec![fitted.groups().find(only)?]),
            (None, Some(first)) => Some(replay.types_from(fitted.groups().find(first)?)),
            (None, None) => None,
        };
        let together = |genes: &[usize]| {
            let alone = |gene: &usize| levels[level_of[gene]].perturbation(&[*gene], settings.only);
            Perturbation {
                groups: groups.clone(),
                ..Perturbation::together(genes.iter().map(alone))
            }
        };

        let perturbations: Vec<_> = targets.iter().map(|genes| together(genes)).collect();
        if let Some(idle) = perturbations.iter().find(|perturbation| perturbation.edits.is_empty())
            && let Some(kind) = settings.only
        {
            return Err(PerturbError::NothingToMove { genes: idle.name.clone(), kind });
        }
        let combined = targets.iter().filter(|genes| genes.len() > 1).flatten().copied();
        let parts = BTreeSet::from_iter(combined).into_iter().map(|gene| (gene, together(&[gene])));
        let parts = parts.collect();
        let mut screen = Screen::new(fitted, Some(settings.draws));
        if all.len() > SMALL_SCREEN && !settings.paper {
            screen = screen.on_about(CELLS_OF_A_LARGE_SCREEN);
        }
        Ok(Self {
            replay,
            has_one_level: levels.len() == 1,
            usual_level: levels.swap_remove(0),
            only: settings.only,
            screen,
            parts,
            perturbations,
            targets,
            total: all.len(),
        })
    }

    /// Takes changes in velocity from `response`, as [`Screen::with_response`] does.
    pub fn with_response(self, response: Option<&'a dyn Response>) -> Self {
        Self { screen: self.screen.with_response(response), ..self }
    }

    /// Those of this shard.
    pub fn perturbations(&self) -> &[Perturbation] {
        &self.perturbations
    }

    /// The number in all shards.
    pub fn total(&self) -> usize {
        self.total
    }

    /// What predicts their effects.
    pub fn replay(&self) -> &'a Replay<'a> {
        self.replay
    }

    /// What applies them to the model, for results cell by cell.
    pub fn screen(&self) -> &Screen<'a> {
        &self.screen
    }

    /// Hands `visit` each outcome in order, while other threads go on with the next ones.
    pub fn stream<E: From<PerturbError>>(
        &self,
        monitor: &dyn Monitor,
        mut visit: impl FnMut(Outcome) -> Result<(), E>,
    ) -> Result<(), E> {
        let context = self.context(monitor)?;
        let mut hand_over = |first: usize, batch: Batch| {
            self.outcomes(&context, first, batch).into_iter().try_for_each(&mut visit)
        };
        let mut first = 0;
        let mut finished = Batch::new();
        for batch in self.perturbations.chunks(self.screen.batch_size()) {
            let next_first = first + finished.len();
            let progress = monitor.progress("Perturbing", next_first, self.perturbations.len());
            progress.map_err(PerturbError::from)?;
            let mut next = Ok(Batch::new());
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| next = self.screen.run(batch));
                hand_over(first, finished)
            })?;
            first = next_first;
            finished = next.map_err(PerturbError::from)?;
        }
        hand_over(first, finished)
    }

    fn context(&self, monitor: &dyn Monitor) -> Result<Context, PerturbError> {
        monitor.stage("Preparing")?;
        let mut singles = HashMap::new();
        for batch in self.parts.chunks(self.screen.batch_size()) {
            monitor.check()?;
            let (genes, perturbations): (Vec<usize>, Vec<_>) = batch.iter().cloned().unzip();
            for (gene, groups) in genes.into_iter().zip(self.screen.run(&perturbations)?) {
                singles.insert(gene, stacked(&groups, |effects| effects.velocity.means()));
            }
        }
        let profile = Profile::of_parts(self.replay.fitted(), self.screen.parts())?;
        Ok(Context { peers: Peers::new(self.replay), profile, tables: PTables::default(), singles })
    }

    /// `batch` has the effects of the perturbations from `first` on.
    fn outcomes(&self, context: &Context, first: usize, batch: Batch) -> Vec<Outcome> {
        let Context { peers, profile, tables, singles } = context;
        let outcome = |(index, groups): (usize, _)| {
            let perturbation = self.perturbations[first + index].clone();
            let prediction = self.replay.predict(&perturbation);
            let mut outcome = Outcome::new(perturbation, groups, prediction, profile, tables);
            let genes: &[usize] = &self.targets[first + index];
            if genes.len() > 1 {
                let whole = outcome.delta_velocity.clone();
                let excess = genes.iter().fold(whole, |left, gene| left - &singles[gene]);
                outcome.non_additivity = Some(excess);
            } else if self.has_one_level {
                peers.remember(genes[0], &outcome.prediction.lineages);
            }
            outcome
        };
        let mut outcomes: Vec<Outcome> = batch.into_par_iter().enumerate().map(outcome).collect();
        for (outcome, genes) in outcomes.iter_mut().zip(&self.targets[first..]) {
            let of_peer = |tf: usize| {
                let groups = outcome.perturbation.groups.clone();
                let alike =
                    Perturbation { groups, ..self.usual_level.perturbation(&[tf], self.only) };
                self.replay.predict(&alike).lineages
            };
            outcome.lineage_tests = peers.test(genes, &outcome.prediction.lineages, of_peer);
        }
        outcomes
    }
}
