//! Trends and drivers along paths of cell types.

use dynavelo_core::monitor::Monitor;
use dynavelo_core::tables::{DriverRow, TrendDifferenceRow, TrendRow};
use dynavelo_core::{CellPath, Features, Fitted};

use crate::drivers::correlations_with_fates;
use crate::{Driver, Fates, TrajectoryError, Trends, drivers};

/// What happens along one path.
#[derive(Clone, Debug)]
pub struct PathTrends {
    /// The path.
    pub path: CellPath,
    /// Every feature along it.
    pub trends: Trends,
    /// Its TFs, best first.
    pub drivers: Vec<Driver>,
}

/// The trends and drivers of each path. Drivers are judged by the path's fate, or else against the paths that end elsewhere.
///
/// ```
/// use dynavelo_trajectory::core::example;
/// use dynavelo_trajectory::core::monitor::Silent;
/// use dynavelo_trajectory::{Fates, trends_along};
///
/// let fitted = example::wild_type();
/// let fates = Fates::new(&fitted, None)?;
/// let paths = trends_along(&fates, fates.paths(), &Silent)?;
/// let best = paths[1].driver_rows(fitted.features()).next().unwrap();
/// assert_eq!((best.path, best.gene), ("stem > B", "FateB"));
/// # Ok::<(), dynavelo_trajectory::TrajectoryError>(())
/// ```
pub fn trends_along(
    fates: &Fates,
    paths: Vec<CellPath>,
    monitor: &dyn Monitor,
) -> Result<Vec<PathTrends>, TrajectoryError> {
    let fitted = fates.fitted;
    for path in paths.iter().filter(|path| fitted.is_cycling(&path.types)) {
        monitor.note(format!(
            "Most cells of {} lie on a cycle, so its trends may mix their order. Generated trajectories do not.",
            path.name
        ));
    }
    monitor.stage("Trends")?;
    let mut all = Vec::new();
    for path in paths {
        let trends = Trends::new(fitted, &fitted.cells_of(&path.types), fitted.times()?)?;
        all.push(PathTrends { path, trends, drivers: Vec::new() });
    }
    let correlations = correlations_with_fates(fitted, fates.probabilities());
    for index in 0..all.len() {
        let end = all[index].path.types.last();
        let sisters = all.iter().filter(|other| other.path.types.last() != end);
        let sisters: Vec<&Trends> = sisters.map(|sister| &sister.trends).collect();
        let fate = fates.terminal_types.iter().position(|group| Some(group) == end);
        let with_fate =
            fate.filter(|_| correlations.nrows() > 1).map(|fate| correlations.row(fate));
        all[index].drivers = drivers(fitted.features(), &all[index].trends, &sisters, with_fate);
    }
    Ok(all)
}

impl PathTrends {
    /// Each feature at each point.
    pub fn rows<'a>(&'a self, fitted: &'a Fitted) -> impl Iterator<Item = TrendRow<'a>> {
        let features = fitted.features();
        let trends = &self.trends;
        let places = ndarray::indices((features.count(), trends.groups.len())).into_iter();
        places.map(move |(feature, point)| TrendRow {
            path: &self.path.name,
            feature: features.name(feature),
            kind: features.kind(feature),
            position: trends.smoother.positions[point],
            latent_time: trends.smoother.times[point],
            group: &fitted.groups().names()[trends.groups[point]],
            level: trends.levels[[point, feature]],
            velocity: trends.velocities[[point, feature]],
        })
    }

    /// The drivers with their names.
    pub fn driver_rows<'a>(
        &'a self,
        features: &'a Features,
    ) -> impl Iterator<Item = DriverRow<'a>> {
        self.drivers.iter().zip(1..).map(|(driver, rank)| DriverRow {
            path: &self.path.name,
            rank,
            gene: features.name(driver.gene),
            score: driver.score,
            trend: driver.trend,
            specificity: driver.specificity,
            agreement: driver.agreement,
            switch: driver.switch,
            motif_switch: driver.motif_switch,
            switch_order: driver.switch_order,
        })
    }
}

/// How the trends of `fitted` differ in `other`: for each path, the most distant feature first.
///
/// ```
/// use dynavelo_trajectory::core::example;
/// use dynavelo_trajectory::core::monitor::Silent;
/// use dynavelo_trajectory::{Fates, trend_differences, trends_along};
///
/// let fitted = example::wild_type();
/// let mutant = example::mutant();
/// let fates = Fates::new(&fitted, None)?;
/// let paths = trends_along(&fates, fates.paths(), &Silent)?;
/// let rows = trend_differences(&fitted, &paths, &mutant, &Silent)?;
/// assert!(rows[0].feature == "FateA" && rows[0].mean_difference > 0.0);
/// # Ok::<(), dynavelo_trajectory::TrajectoryError>(())
/// ```
pub fn trend_differences<'a>(
    fitted: &'a Fitted,
    paths: &'a [PathTrends],
    other: &Fitted,
    monitor: &dyn Monitor,
) -> Result<Vec<TrendDifferenceRow<'a>>, TrajectoryError> {
    let features = fitted.features();
    let pair = |feature| Some((feature, features.counterpart(feature, other.features())?));
    let shared: Vec<(usize, usize)> = (0..features.count()).filter_map(pair).collect();
    if shared.len() < features.count() {
        let lacking = features.count() - shared.len();
        monitor
            .note(format!("{lacking} features are not compared, as the other sample lacks them."));
    }
    let mut rows = Vec::new();
    for PathTrends { path, trends, .. } in paths {
        let in_other = |group: &usize| other.groups().find(&fitted.groups().names()[*group]).ok();
        let Some(types) = path.types.iter().map(in_other).collect::<Option<Vec<_>>>() else {
            monitor.note(format!(
                "{} is not compared, as the other sample lacks one of its cell types.",
                path.name
            ));
            continue;
        };
        let theirs = Trends::new(other, &other.cells_of(&types), other.times()?)?;
        let first = rows.len();
        for &(feature, same) in &shared {
            let [mean_difference, distance] = trends.difference(feature, &theirs, same);
            rows.push(TrendDifferenceRow {
                path: &path.name,
                feature: features.name(feature),
                kind: features.kind(feature),
                mean_difference,
                distance,
            });
        }
        rows[first..].sort_by(|a, b| b.distance.total_cmp(&a.distance));
    }
    Ok(rows)
}
