//! The edges that differ between two samples.

use dynavelo_core::monitor::Monitor;
use dynavelo_core::tables::EdgeChangeRow;
use dynavelo_core::{Features, Fitted, Selection, with_total};

use crate::scales::EDGES_AT_ONCE;
use crate::scope::Allowed;
use crate::{Block, Change, GrnError, Scales, Scope};

/// The edges that change in one group.
#[derive(Clone, Debug, PartialEq)]
pub struct GroupChanges {
    /// Its name in the first sample.
    pub group: String,
    /// By the size of their change.
    pub edges: Vec<ChangedEdge>,
}

/// An edge that is gained, lost or reversed. Its ends are features of the first sample.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "they are the columns of EdgeChangeRow")]
pub struct ChangedEdge {
    pub regulator: usize,
    pub target: usize,
    pub change: Change,
    pub effect_first: f32,
    pub effect_second: f32,
}

impl GroupChanges {
    /// With their names, from the first sample's `features`.
    pub fn rows<'a>(&'a self, features: &'a Features) -> impl Iterator<Item = EdgeChangeRow<'a>> {
        self.edges.iter().map(|edge| EdgeChangeRow {
            group: &self.group,
            regulator: features.name(edge.regulator),
            regulator_kind: features.kind(edge.regulator),
            target: features.name(edge.target),
            target_kind: features.kind(edge.target),
            change: edge.change.name(),
            effect_first: edge.effect_first,
            effect_second: edge.effect_second,
        })
    }
}

/// What changes from `first` to `second` by the default score, in the groups and features that both have.
///
/// ```
/// use dynavelo_grn::core::example;
/// use dynavelo_grn::core::monitor::Silent;
/// use dynavelo_grn::{Scope, network_changes};
///
/// let fitted = example::wild_type();
/// let groups = network_changes(&fitted, &fitted, &Scope::default(), &Silent)?;
/// assert!(groups.len() == 4 && groups.iter().all(|group| group.edges.is_empty()));
/// # Ok::<(), dynavelo_grn::GrnError>(())
/// ```
pub fn network_changes(
    first: &Fitted,
    second: &Fitted,
    scope: &Scope,
    monitor: &dyn Monitor,
) -> Result<Vec<GroupChanges>, GrnError> {
    let comparison = Comparison {
        regulators: Paired::new(&scope.regulators, first, second, monitor)?,
        targets: Paired::new(&scope.targets, first, second, monitor)?,
        allowed: Allowed::new(scope, first.features(), monitor)?,
        first: Scales::new(first)?,
        second: Scales::new(second)?,
    };
    let groups = with_total(scope.groups(first)?, |all, cells| all.extend(cells));
    let others = with_total(scope.groups(second)?, |all, cells| all.extend(cells));
    let mut changes = Vec::new();
    for (index, (name, cells)) in groups.iter().enumerate() {
        monitor.progress("Comparing", index, groups.len())?;
        // A window's name has its times, which differ between samples.
        let other = match scope.windows {
            Some(_) => others.get(index),
            None => others.iter().find(|(other, _)| other == name),
        };
        match other {
            Some((_, other_cells)) => {
                let edges = comparison.changes(cells, other_cells, monitor)?;
                changes.push(GroupChanges { group: name.clone(), edges });
            }
            None => {
                monitor.note(format!("{name} is left out, as the second sample has no such cells."))
            }
        }
    }
    Ok(changes)
}

/// The same features, by their numbers in each sample.
struct Paired {
    first: Vec<usize>,
    second: Vec<usize>,
}

impl Paired {
    fn new(
        selection: &Selection,
        first: &Fitted,
        second: &Fitted,
        monitor: &dyn Monitor,
    ) -> Result<Self, GrnError> {
        let chosen = selection.with_motifs(first.features())?;
        let pair = |feature: &usize| {
            Some((*feature, first.features().counterpart(*feature, second.features())?))
        };
        let (first, second): (Vec<_>, Vec<_>) = chosen.iter().filter_map(pair).unzip();
        if first.is_empty() {
            return Err(GrnError::NothingShared { chosen: chosen.len() });
        }
        if first.len() < chosen.len() {
            monitor.note(format!(
                "{} of {} features are left out, as the second sample lacks them.",
                chosen.len() - first.len(),
                chosen.len()
            ));
        }
        Ok(Self { first, second })
    }
}

struct Comparison<'a> {
    regulators: Paired,
    targets: Paired,
    allowed: Allowed,
    first: Scales<'a>,
    second: Scales<'a>,
}

impl Comparison<'_> {
    fn changes(
        &self,
        first_cells: &[usize],
        second_cells: &[usize],
        monitor: &dyn Monitor,
    ) -> Result<Vec<ChangedEdge>, GrnError> {
        let Self { regulators, targets, .. } = self;
        let before = self.first.regression(first_cells)?;
        let after = self.second.regression(second_cells)?;
        let step = (EDGES_AT_ONCE / targets.first.len()).max(1);
        let mut edges = Vec::new();
        for (own, other) in regulators.first.chunks(step).zip(regulators.second.chunks(step)) {
            monitor.check()?;
            let own_block = Block { regulators: own, targets: &targets.first };
            let other_block = Block { regulators: other, targets: &targets.second };
            let effects = self.first.effects(&before, own_block);
            let other_effects = self.second.effects(&after, other_block);
            for ((row, column), &effect_first) in effects.indexed_iter() {
                let regulator = own[row];
                let target = targets.first[column];
                let effect_second = other_effects[[row, column]];
                if let Some(change) =
                    Change::between([effect_first, effect_second], [before.cells(), after.cells()])
                    && self.allowed.has(regulator, target)
                {
                    edges.push(ChangedEdge {
                        regulator,
                        target,
                        change,
                        effect_first,
                        effect_second,
                    });
                }
            }
        }
        let size = |edge: &ChangedEdge| (edge.effect_second - edge.effect_first).abs();
        edges.sort_by(|a, b| size(b).total_cmp(&size(a)));
        Ok(edges)
    }
}
