//! Which edges are asked for, and in which cells.

use std::collections::HashSet;

use dynavelo_core::monitor::Monitor;
use dynavelo_core::{CellPath, Features, Fitted, NamedEdge, Selection};

use crate::GrnError;

const MOST_WINDOWS: usize = 100;

/// The edges and the cells of a network. The default is every edge, in each cell type.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scope {
    /// The genes that act. A TF brings its motifs.
    pub regulators: Selection,
    /// The genes that respond, likewise.
    pub targets: Selection,
    /// Groups by this many windows of latent time, in place of cell types.
    pub windows: Option<usize>,
    /// Only the cells of these types, written `A > B > C`.
    pub path: Option<String>,
    /// The only edges to keep. Each holds for its genes' motifs too.
    pub prior: Option<Vec<NamedEdge>>,
}

impl Scope {
    /// The name and the cells of each group. No two share a cell.
    pub(crate) fn groups(&self, fitted: &Fitted) -> Result<Vec<(String, Vec<usize>)>, GrnError> {
        let mut groups = fitted.parts();
        if let Some(path) = &self.path {
            let path = CellPath::parse(fitted.groups(), path)?;
            groups = path.types.iter().map(|group| groups[*group].clone()).collect();
        }
        match self.windows {
            Some(count) => {
                let cells = groups.into_iter().flat_map(|(_, cells)| cells).collect();
                windows(cells, fitted.times()?, count)
            }
            None => Ok(groups),
        }
    }
}

fn windows(
    mut cells: Vec<usize>,
    times: &[f32],
    count: usize,
) -> Result<Vec<(String, Vec<usize>)>, GrnError> {
    if !(1..=MOST_WINDOWS.min(cells.len() / 2)).contains(&count) {
        return Err(GrnError::Windows { windows: count, cells: cells.len() });
    }
    cells.sort_by(|a, b| times[*a].total_cmp(&times[*b]));
    let window = |index: usize| {
        let own = &cells[index * cells.len() / count..(index + 1) * cells.len() / count];
        let start = times[own[0]];
        let end = times[own[own.len() - 1]];
        (format!("window {} ({start:.2} to {end:.2})", index + 1), own.to_vec())
    };
    Ok((0..count).map(window).collect())
}

/// The pairs of features that may be edges; without a prior, all.
pub(crate) struct Allowed(Option<HashSet<(usize, usize)>>);

impl Allowed {
    pub fn new(
        scope: &Scope,
        features: &Features,
        monitor: &dyn Monitor,
    ) -> Result<Self, GrnError> {
        let Some(prior) = &scope.prior else { return Ok(Self(None)) };
        let mut pairs = HashSet::new();
        for (regulator, target) in known_edges(prior, features, monitor)? {
            for from in features.with_partners(regulator) {
                pairs.extend(features.with_partners(target).into_iter().map(|to| (from, to)));
            }
        }
        Ok(Self(Some(pairs)))
    }

    pub fn has(&self, regulator: usize, target: usize) -> bool {
        self.0.as_ref().is_none_or(|pairs| pairs.contains(&(regulator, target)))
    }
}

/// The regulator and the target of each edge of a prior that the model has both ends of.
pub(crate) fn known_edges(
    prior: &[NamedEdge],
    features: &Features,
    monitor: &dyn Monitor,
) -> Result<Vec<(usize, usize)>, GrnError> {
    let ends = |edge: &NamedEdge| features.get(&edge.regulator).zip(features.get(&edge.target));
    let known: Vec<(usize, usize)> = prior.iter().filter_map(ends).collect();
    if known.is_empty() {
        return Err(GrnError::UselessPrior { edges: prior.len() });
    }
    monitor.note(format!(
        "{} of the prior's {} edges join genes of the model.",
        known.len(),
        prior.len()
    ));
    Ok(known)
}
