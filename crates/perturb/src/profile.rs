use std::collections::{BTreeSet, HashMap};

use dynavelo_core::dynamics::{DynamicsError, Snapshot, joined};
use dynavelo_core::monitor::Monitor;
use dynavelo_core::names::Examples;
use dynavelo_core::{Features, Fitted, Kind, Moments, with_total};
use ndarray::{Array1, Array2, Axis};

use crate::PerturbError;

/// What comparisons need of one sample's fit.
///
/// ```
/// use dynavelo_perturb::Profile;
/// use dynavelo_perturb::core::example;
///
/// let profile = Profile::new(&example::wild_type())?;
/// let stem = profile.features.find("Stem")?;
/// assert!(profile.group("stem").ok_or("no such type")?.velocity.mean(stem) < 0.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Profile {
    /// The features.
    pub features: Features,
    /// Each one's number in the sample itself.
    pub columns: Vec<usize>,
    /// Each group, and last all cells.
    pub groups: Vec<(String, GroupProfile)>,
    /// Each feature's variance around its decoded state, over the number of cells.
    pub(crate) noise: Array1<f32>,
    /// Each feature's variance between decoded states.
    pub(crate) spread: Array1<f32>,
}

/// The cells of one group.
#[derive(Clone, Debug)]
pub struct GroupProfile {
    /// Their velocities.
    pub velocity: Moments,
    /// Their measured values.
    pub level: Moments,
    /// Their decoded states.
    pub(crate) state: Moments,
}

impl GroupProfile {
    /// Takes in other cells.
    pub fn merge(&mut self, other: &Self) {
        self.velocity.merge(&other.velocity);
        self.level.merge(&other.level);
        self.state.merge(&other.state);
    }
}

/// What some samples have and others lack.
struct LeftOut {
    genes: BTreeSet<String>,
    motifs: BTreeSet<String>,
    /// They include those of one cell.
    groups: BTreeSet<String>,
}

impl LeftOut {
    fn tell(&self, monitor: &dyn Monitor) {
        let kinds = [
            (&self.genes, "genes that not every sample has"),
            (&self.motifs, "motifs that not every sample has"),
            (&self.groups, "cell types that not every sample has two cells of"),
        ];
        for (names, what) in kinds.into_iter().filter(|(names, _)| !names.is_empty()) {
            monitor.note(format!(
                "Left out {} {what}: {}.",
                names.len(),
                Examples::up_to(10, names)
            ));
        }
    }
}

impl Profile {
    /// Runs the model over its cells.
    pub fn new(fitted: &Fitted) -> Result<Self, DynamicsError> {
        Self::of_parts(fitted, fitted.parts())
    }

    /// Over these cells of each type.
    pub(crate) fn of_parts(
        fitted: &Fitted,
        parts: Vec<(String, Vec<usize>)>,
    ) -> Result<Self, DynamicsError> {
        let width = fitted.features().count();
        let [mut states, mut residuals] = [width; 2].map(Moments::new);
        let work = |inputs: Vec<Array2<f32>>, snapshot: Snapshot| {
            let inputs = joined(&inputs);
            let states = joined(&snapshot.states);
            [&inputs - &states, states, joined(&snapshot.velocities), inputs]
                .map(|rows| Moments::of(rows.view()))
        };
        let mut groups = Vec::new();
        for (name, cells) in parts {
            let mut group = GroupProfile {
                velocity: Moments::new(width),
                level: Moments::new(width),
                state: Moments::new(width),
            };
            fitted.observe(&cells, work, |_, [residual, state, velocity, level]| {
                residuals.merge(&residual);
                states.merge(&state);
                group.merge(&GroupProfile { velocity, level, state });
            })?;
            groups.push((name, group));
        }
        Ok(Self {
            features: fitted.features().clone(),
            columns: (0..width).collect(),
            groups: with_total(groups, GroupProfile::merge),
            noise: residuals.deviations().pow2() / residuals.count as f32,
            spread: states.deviations().pow2(),
        })
    }

    /// The profile of each side's samples, cut to the features and the groups that all have. It
    /// tells the monitor what that leaves out.
    pub fn of_sides<const N: usize>(
        sides: [&[&Fitted]; N],
        monitor: &dyn Monitor,
    ) -> Result<[Vec<Self>; N], PerturbError> {
        if sides.iter().any(|side| side.is_empty()) {
            return Err(PerturbError::NoSample);
        }
        let mut profiles = Vec::new();
        for sample in sides.into_iter().flatten() {
            monitor.stage("Summarising")?;
            profiles.push(Self::new(sample)?);
        }
        Self::share(&mut profiles)?.tell(monitor);
        Ok(sides.map(|side| profiles.drain(..side.len()).collect()))
    }

    /// Keeps the first one's order.
    fn share(profiles: &mut [Self]) -> Result<LeftOut, PerturbError> {
        let first = profiles.first().ok_or(PerturbError::NoSample)?;
        let key = |profile: &Self, feature| {
            (profile.features.kind(feature), profile.features.name(feature).to_string())
        };
        let places = |profile: &Self| {
            let mut places = HashMap::new();
            // A repeated name cannot be matched.
            (0..profile.features.count()).for_each(|feature| {
                _ = places
                    .entry(key(profile, feature))
                    .and_modify(|place| *place = None)
                    .or_insert(Some(feature))
            });
            places
        };
        let places: Vec<HashMap<_, Option<usize>>> = profiles.iter().map(places).collect();
        let is_shared = |key: &(Kind, String)| {
            places.iter().all(|places| matches!(places.get(key), Some(Some(_))))
        };
        let keys: Vec<_> = (0..first.features.count())
            .map(|feature| key(first, feature))
            .filter(is_shared)
            .collect();
        if keys.first().is_none_or(|(kind, _)| *kind != Kind::Rna) {
            return Err(PerturbError::NoSharedGenes);
        }
        let has = |profile: &Self, name: &str| {
            profile.group(name).is_some_and(|group| group.level.count > 1)
        };
        let names =
            profiles.iter().flat_map(|profile| profile.groups.iter().map(|(name, _)| name.clone()));
        let lacking = |kind| {
            places
                .iter()
                .flat_map(HashMap::keys)
                .filter(|key| key.0 == kind && !is_shared(key))
                .map(|key| key.1.clone())
                .collect()
        };
        let left_out = LeftOut {
            genes: lacking(Kind::Rna),
            motifs: lacking(Kind::Motif),
            groups: names
                .filter(|name| !profiles.iter().all(|profile| has(profile, name)))
                .collect(),
        };
        for (profile, places) in profiles.iter_mut().zip(&places) {
            profile.keep(&keys.iter().filter_map(|key| places[key]).collect::<Vec<_>>());
            profile.groups.retain(|(name, _)| !left_out.groups.contains(name));
        }
        if profiles[0].groups.is_empty() { Err(PerturbError::NoSample) } else { Ok(left_out) }
    }

    /// The groups without that of all cells, unless it is the only one.
    pub(crate) fn types(&self) -> &[(String, GroupProfile)] {
        &self.groups[..(self.groups.len() - 1).max(1)]
    }

    /// The group of this name.
    pub fn group(&self, name: &str) -> Option<&GroupProfile> {
        self.groups.iter().find(|(own, _)| own == name).map(|(_, group)| group)
    }

    /// The cells of several samples as one, from [`of_sides`](Self::of_sides).
    pub fn pooled(profiles: &[Self], group: usize) -> GroupProfile {
        let mut pooled = profiles[0].groups[group].1.clone();
        profiles[1..].iter().for_each(|profile| pooled.merge(&profile.groups[group].1));
        pooled
    }

    fn keep(&mut self, features: &[usize]) {
        self.features = self.features.select(features);
        self.columns = features.iter().map(|feature| self.columns[*feature]).collect();
        (self.noise, self.spread) =
            (self.noise.select(Axis(0), features), self.spread.select(Axis(0), features));
        for (_, group) in &mut self.groups {
            *group = GroupProfile {
                velocity: group.velocity.select(features),
                level: group.level.select(features),
                state: group.state.select(features),
            };
        }
    }
}
