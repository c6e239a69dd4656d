//! A screen of perturbations, from its settings to its outcomes.

use std::collections::{BTreeSet, HashMap};

use dynavelo_core::Fitted;
use dynavelo_core::derivatives::Response;
use dynavelo_core::monitor::Monitor;
use dynavelo_grn::{Regression, Scales};
use ndarray::{Array2, s};
use rayon::prelude::*;

use crate::outcome::stacked;
use crate::t_test::PTables;
use crate::{
    Effects, Levels, Outcome, PerturbError, Perturbation, Profile, Screen, ScreenSettings,
};

/// The outcome of each perturbation.
///
/// ```
/// use dynavelo_perturb::core::monitor::Silent;
/// use dynavelo_perturb::core::{Selection, example};
/// use dynavelo_perturb::{ScreenSettings, outcomes};
///
/// let settings = ScreenSettings::knockouts(Selection::parse("FateA"));
/// let found = outcomes(&example::wild_type(), &settings, &Silent)?.remove(0);
/// // Marker falls in the cells of type A, and not in those of type B.
/// assert!(found.network_change[[0, 3]] < -0.3 && found.network_change[[1, 3]] == 0.0);
/// # Ok::<(), dynavelo_perturb::PerturbError>(())
/// ```
pub fn outcomes(
    fitted: &Fitted,
    settings: &ScreenSettings,
    monitor: &dyn Monitor,
) -> Result<Vec<Outcome>, PerturbError> {
    let mut all = Vec::new();
    Experiment::new(fitted, settings)?.stream(monitor, |outcome| {
        all.push(outcome);
        Ok::<_, PerturbError>(())
    })?;
    Ok(all)
}

/// As [`outcomes`], for a screen that is too large to hold or has its own [`Response`].
///
/// ```
/// use dynavelo_perturb::core::monitor::Silent;
/// use dynavelo_perturb::core::{Selection, example};
/// use dynavelo_perturb::{Experiment, PerturbError, ScreenSettings};
///
/// let fitted = example::wild_type();
/// let singles = ScreenSettings::knockouts(Selection::parse("FateA,FateB"));
/// let experiment = Experiment::new(&fitted, &ScreenSettings { pairs: true, ..singles })?;
/// assert_eq!(experiment.perturbations()[2].name, "FateA+FateB");
/// experiment.stream(&Silent, |outcome| {
///     // The model is linear, so a pair does just what its parts do.
///     assert!(outcome.non_additivity.iter().flatten().all(|excess| excess.abs() < 1e-5));
///     Ok::<_, PerturbError>(())
/// })?;
/// # Ok::<(), PerturbError>(())
/// ```
pub struct Experiment<'a> {
    fitted: &'a Fitted,
    screen: Screen<'a>,
    perturbations: Vec<Perturbation>,
    /// The genes of each.
    targets: Vec<Vec<usize>>,
    /// The genes that are part of a combination, each with its perturbation alone.
    parts: Vec<(usize, Perturbation)>,
    total: usize,
}

/// What turns a batch's effects into outcomes.
struct Context<'a> {
    regression: Regression<'a>,
    profile: Profile,
    tables: PTables,
    /// The change in velocity from each of the `parts`.
    singles: HashMap<usize, Array2<f32>>,
}

/// For each perturbation of a batch, its effects on each group.
type Batch = Vec<Vec<(String, Effects)>>;

impl<'a> Experiment<'a> {
    /// Looks up the genes and their levels. The work is left to [`stream`](Self::stream).
    pub fn new(fitted: &'a Fitted, settings: &ScreenSettings) -> Result<Self, PerturbError> {
        let all = settings.targets(fitted.features())?;
        let levels = settings.levels.iter().map(|level| Levels::new(fitted, *level));
        let levels = levels.collect::<Result<Vec<_>, _>>()?;
        let level_of = settings.level_of_each(&all)?;
        let targets = all[settings.shard.of(all.len())?].to_vec();
        let group = settings.group.as_ref().map(|name| fitted.groups().find(name)).transpose()?;
        let together = |genes: &[usize]| {
            let alone = |gene: &usize| levels[level_of[gene]].perturbation(&[*gene], settings.only);
            Perturbation { group, ..Perturbation::together(genes.iter().map(alone)) }
        };

        let perturbations: Vec<_> = targets.iter().map(|genes| together(genes)).collect();
        if let Some(idle) = perturbations.iter().find(|perturbation| perturbation.edits.is_empty())
            && let Some(kind) = settings.only
        {
            return Err(PerturbError::NothingToMove { genes: idle.name.clone(), kind });
        }
        let combined = targets.iter().filter(|genes| genes.len() > 1).flatten().copied();
        let parts = BTreeSet::from_iter(combined).into_iter().map(|gene| (gene, together(&[gene])));
        Ok(Self {
            fitted,
            screen: Screen::new(fitted, Some(settings.draws)),
            parts: parts.collect(),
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

    /// What applies them, for results cell by cell.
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

    fn context(&self, monitor: &dyn Monitor) -> Result<Context<'a>, PerturbError> {
        monitor.stage("Preparing")?;
        let cells: Vec<usize> =
            self.fitted.parts().into_iter().flat_map(|(_, cells)| cells).collect();
        let regression = Scales::new(self.fitted)?.regression(&cells)?;
        let mut singles = HashMap::new();
        for batch in self.parts.chunks(self.screen.batch_size()) {
            monitor.check()?;
            let (genes, perturbations): (Vec<usize>, Vec<_>) = batch.iter().cloned().unzip();
            for (gene, groups) in genes.into_iter().zip(self.screen.run(&perturbations)?) {
                singles.insert(gene, stacked(&groups, |effects| effects.velocity.means()));
            }
        }
        let profile = Profile::new(self.fitted)?;
        Ok(Context { regression, profile, tables: PTables::default(), singles })
    }

    /// `batch` has the effects of the perturbations from `first` on.
    fn outcomes(&self, context: &Context, first: usize, batch: Batch) -> Vec<Outcome> {
        let Context { regression, profile, tables, singles } = context;
        let responses = responses(regression, &self.perturbations[first..][..batch.len()]);
        let outcome = |(index, groups): (usize, _)| {
            let perturbation = self.perturbations[first + index].clone();
            let mut outcome =
                Outcome::new(perturbation, groups, &responses[index], profile, tables);
            let genes: &[usize] = &self.targets[first + index];
            if genes.len() > 1 {
                let whole = outcome.delta_velocity.clone();
                let excess = genes.iter().fold(whole, |left, gene| left - &singles[gene]);
                outcome.non_additivity = Some(excess);
            }
            outcome
        };
        batch.into_par_iter().enumerate().map(outcome).collect()
    }
}

/// For each perturbation, the network's response to one unit of each of its edits.
fn responses(regression: &Regression, batch: &[Perturbation]) -> Vec<Array2<f32>> {
    let held: Vec<Vec<usize>> = batch.iter().map(Perturbation::features).collect();
    let all = regression.responses_of_sets(&held);
    let mut first = 0;
    let own = |held: &Vec<usize>| {
        first += held.len();
        all.slice(s![first - held.len()..first, ..]).to_owned()
    };
    held.iter().map(own).collect()
}
