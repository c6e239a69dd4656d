//! Two groups of animals, velocity by velocity.

use dynavelo_core::monitor::Monitor;
use dynavelo_core::tables::DifferenceRow;
use dynavelo_core::{Features, Fitted};

use crate::differences::differences;
use crate::gap::Gap;
use crate::t_test::PTables;
use crate::{Calls, Difference, PerturbError, Profile, SIGNIFICANCE};

/// How each feature's velocity differs in each group: the second side minus the first.
#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    /// The features that all samples have.
    pub features: Features,
    /// The cell types that all have, and last all cells.
    pub groups: Vec<GroupComparison>,
    /// Whether each side has several animals. If not, a difference may be one animal's own.
    pub is_replicated: bool,
}

/// One group's part of a [`Comparison`]. Its lists run over the features.
#[derive(Clone, Debug, PartialEq)]
pub struct GroupComparison {
    /// The group's name.
    pub name: String,
    /// The test that allows for the fit itself.
    pub differences: Vec<Difference>,
    /// The difference in levels, on the first sample's scale.
    pub level_differences: Vec<f32>,
    /// The paper's test over cells.
    pub paper: Calls,
}

/// Compares two sides, each with a sample for each of its animals.
///
/// ```
/// use dynavelo_perturb::core::example;
/// use dynavelo_perturb::core::monitor::Silent;
///
/// let wild_type = example::wild_type();
/// let mutant = example::mutant();
/// let comparison = dynavelo_perturb::compare(&[&wild_type], &[&mutant], &Silent)?;
/// let called: Vec<_> = comparison.rows().filter(|row| row.differential).collect();
/// assert!(called.iter().any(|row| (row.group, row.feature) == ("A", "FateA")));
///
/// let with_itself = dynavelo_perturb::compare(&[&wild_type], &[&wild_type], &Silent)?;
/// assert!(with_itself.rows().all(|row| !row.differential));
/// # Ok::<(), dynavelo_perturb::PerturbError>(())
/// ```
pub fn compare(
    first: &[&Fitted],
    second: &[&Fitted],
    monitor: &dyn Monitor,
) -> Result<Comparison, PerturbError> {
    let samples = [first, second];
    let [first, second] = Profile::of_sides(samples, monitor)?;
    let gap = Gap::new(samples, [&first, &second])?;
    let features = first[0].features.clone();
    let tables = PTables::default();
    let group = |(index, differences)| {
        let before = Profile::pooled(&first, index);
        let after = Profile::pooled(&second, index);
        let is_type = index < gap.weights.len();
        let levels = if is_type { gap.differences.row(index).to_owned() } else { gap.overall() };
        GroupComparison {
            name: first[0].groups[index].0.clone(),
            differences,
            level_differences: levels.to_vec(),
            paper: Calls::between(&after.velocity, &before.velocity, &features, &tables),
        }
    };
    let groups = differences(&first, &second, &gap).into_iter().enumerate().map(group).collect();
    Ok(Comparison { features, groups, is_replicated: first.len() > 1 && second.len() > 1 })
}

impl Comparison {
    /// Notes how many velocities differ, and what a single animal cannot tell.
    pub fn describe(&self, monitor: &dyn Monitor) {
        if !self.is_replicated {
            monitor.note("A side has one animal, so a difference may be that animal's and not its genotype's. The column `unit` says \"fit\".");
        }
        let called = self.rows().filter(|row| row.differential).count();
        let all = self.groups.len() * self.features.count();
        monitor.note(format!("{called} of {all} velocities are differential."));
    }

    /// Each feature in each group.
    pub fn rows(&self) -> impl Iterator<Item = DifferenceRow<'_>> {
        let places = ndarray::indices((self.groups.len(), self.features.count())).into_iter();
        places.map(|(group, feature)| {
            let group = &self.groups[group];
            let Difference { mean_first, mean_second, error, p, adjusted } =
                group.differences[feature];
            DifferenceRow {
                group: &group.name,
                feature: self.features.name(feature),
                kind: self.features.kind(feature),
                difference: mean_second - mean_first,
                p_adj: adjusted,
                differential: adjusted < SIGNIFICANCE,
                unit: if self.is_replicated { "animal" } else { "fit" },
                error,
                p,
                mean_first,
                mean_second,
                level_difference: group.level_differences[feature],
                paper_t: group.paper.t[feature],
                paper_p_adj: group.paper.adjusted[feature],
            }
        })
    }
}
