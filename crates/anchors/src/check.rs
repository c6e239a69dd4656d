//! Whether a guide is more than noise, and agrees with what the user knows.

use dynavelo_core::stats::{chance_below, mean};
use dynavelo_core::{DataError, Groups};
use serde::Serialize;

use crate::{AnchorError, Anchors, Hints, TimeStatus};

/// With fewer neighbouring pairs, or a weaker flow across their boundary, two cell types are
/// compared by their times.
const FEWEST_PAIRS: usize = 10;
const CLEAR_DIRECTION: f32 = 0.2;
const NEIGHBOUR_AGREEMENT_NEEDED: f32 = 0.5;

/// A known change of cell type.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Transition {
    /// The earlier type.
    pub from: String,
    /// The later one.
    pub to: String,
}

impl Transition {
    /// Reads `A > B`, chains such as `A > B > {C, D}`, and lists of those with commas or semicolons.
    pub fn parse_all(text: &str) -> Result<Vec<Self>, AnchorError> {
        let (mut all, mut is_in_braces) = (Vec::new(), false);
        let ends_chain = |letter: char| {
            is_in_braces = letter == '{' || (is_in_braces && letter != '}');
            !is_in_braces && [',', ';'].contains(&letter)
        };
        for chain in text.split(ends_chain).filter(|chain| !chain.trim().is_empty()) {
            let chain = chain.replace("->", ">").replace('→', ">");
            let names = |stage: &str| {
                stage
                    .trim()
                    .trim_matches(['{', '}'])
                    .split(',')
                    .map(|name| name.trim().to_string())
                    .collect()
            };
            let stages: Vec<Vec<String>> = chain.split('>').map(names).collect();
            for [sources, targets] in stages.array_windows() {
                let from_one = |from: &String| {
                    targets
                        .iter()
                        .map(|to| Self { from: from.clone(), to: to.clone() })
                        .collect::<Vec<_>>()
                };
                all.extend(sources.iter().flat_map(from_one));
            }
            if stages.len() < 2
                || all
                    .iter()
                    .any(|Self { from, to }| from.is_empty() || to.is_empty() || from == to)
            {
                return Err(AnchorError::TransitionSyntax(chain.trim().into()));
            }
        }
        Ok(all)
    }
}

/// What speaks for or against a guide.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Evidence {
    /// For velocities, the correlation between two random halves of the genes in which neighbours
    /// they put ahead. For times, that of a cell's time with its neighbours'.
    pub agreement: f32,
    /// With less, the guide counts as noise.
    pub agreement_needed: f32,
    /// For velocities, the same correlation between neighbouring cells, with all the genes.
    pub neighbour_agreement: Option<f32>,
    /// For each named transition, from -1 to 1: the mean cosine between the flow and the way across
    /// the boundary. Where that is unclear, how much more often than not the first is earlier.
    pub transitions: Vec<(Transition, f32)>,
    /// The chance that a cell of the root is earlier than another cell, unless the root is on a cycle.
    pub root_is_earlier: Option<f32>,
    /// The cell types, in order of their mean time.
    pub types_by_time: Vec<String>,
}

impl Anchors {
    /// Fails if the guide is noise, or contradicts a named root or transition.
    pub fn check(&self) -> Result<(), AnchorError> {
        let Evidence {
            agreement,
            agreement_needed: needed,
            neighbour_agreement,
            transitions,
            root_is_earlier,
            types_by_time,
        } = &self.evidence;
        let what = match self.is_timed {
            true => "the correlation of a cell's time with its neighbours'",
            false => "the agreement between halves of its genes",
        };
        if agreement < needed {
            return Err(AnchorError::Noise { what, found: *agreement, needed: *needed });
        }
        if let Some(found) = neighbour_agreement.filter(|found| *found < NEIGHBOUR_AGREEMENT_NEEDED)
        {
            let what = "the agreement between neighbouring cells";
            return Err(AnchorError::Noise { what, found, needed: NEIGHBOUR_AGREEMENT_NEEDED });
        }
        let against = transitions.iter().filter(|(_, score)| *score < 0.0);
        let mut findings: Vec<String> = against
            .map(|(Transition { from, to }, score)| {
                format!(
                    "it runs from {to} to {from} (direction {score:.2}, on a scale from -1 to 1)"
                )
            })
            .collect();
        if let Some(chance) = root_is_earlier.filter(|chance| *chance < 0.5) {
            findings.push(format!(
                "the root's cells come before only {:.0}% of the others",
                100.0 * chance
            ));
        }
        if findings.is_empty() {
            return Ok(());
        }
        findings.push(format!("its order is {}", types_by_time.join(" > ")));
        Err(AnchorError::Contradicted(findings))
    }

    /// Adds what the labels show.
    pub(crate) fn weigh(&mut self, labels: &Groups, hints: &Hints) -> Result<(), DataError> {
        let members = labels.members(0..self.times.len());
        let mean_time = |group: &usize| {
            members[*group].iter().map(|cell| self.times[*cell]).sum::<f32>()
                / members[*group].len() as f32
        };
        let mut groups: Vec<usize> = (0..members.len()).collect();
        groups.sort_by(|a, b| mean_time(a).total_cmp(&mean_time(b)));
        self.evidence.types_by_time =
            groups.iter().map(|group| labels.names()[*group].clone()).collect();

        for transition in hints.transitions {
            let [from, to] = [labels.find(&transition.from)?, labels.find(&transition.to)?];
            let touching = |own: usize, other: usize| {
                let pairs = members[own].iter().flat_map(|cell| {
                    self.layout.neighbours.of(*cell).map(move |near| (*cell, near))
                });
                pairs.filter(move |(_, near)| labels.codes()[*near] == other)
            };
            let pairs = touching(from, to).chain(touching(to, from).map(|(to, from)| (from, to)));
            let cosines: Vec<f32> =
                pairs.map(|(from, to)| self.flow.alignment(&self.layout, from, to)).collect();
            let across = mean(cosines.iter().copied());
            let is_clear = across.abs() >= CLEAR_DIRECTION || self.is_cycling(&members[from]);
            let score = match cosines.len() >= FEWEST_PAIRS && is_clear {
                true => across,
                false => 2.0 * self.chance_earlier(&members[from], &members[to]) - 1.0,
            };
            self.evidence.transitions.push((transition.clone(), score));
        }

        if let Some(root) = hints.root.map(|name| labels.find(name)).transpose()? {
            let others: Vec<usize> =
                (0..self.times.len()).filter(|cell| labels.codes()[*cell] != root).collect();
            let is_testable = !others.is_empty() && !self.is_cycling(&members[root]);
            self.evidence.root_is_earlier =
                is_testable.then(|| self.chance_earlier(&members[root], &others));
        }
        Ok(())
    }

    fn is_cycling(&self, cells: &[usize]) -> bool {
        2 * cells.iter().filter(|cell| self.statuses[**cell] == TimeStatus::Cycle).count()
            > cells.len()
    }

    fn chance_earlier(&self, first: &[usize], second: &[usize]) -> f32 {
        let times =
            |cells: &[usize]| cells.iter().map(|cell| self.times[*cell]).collect::<Vec<_>>();
        chance_below(&times(first), &times(second))
    }
}

#[cfg(test)]
mod tests {
    use super::Transition;

    #[test]
    fn chains_and_braces_expand_to_pairs() {
        let parsed = Transition::parse_all("Ngn3 high>Pre-endocrine -> {A, B}; CD4+ > T,").unwrap();
        let pairs: Vec<_> =
            parsed.iter().map(|pair| format!("{}|{}", pair.from, pair.to)).collect();
        assert_eq!(
            pairs,
            ["Ngn3 high|Pre-endocrine", "Pre-endocrine|A", "Pre-endocrine|B", "CD4+|T"]
        );
        assert!(
            ["A", "A>B,C", "A>", "A>A"].iter().all(|text| Transition::parse_all(text).is_err())
        );
    }
}
