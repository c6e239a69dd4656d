//! Whether a guide is more than noise, and agrees with what the user knows.

use dynavelo_core::stats::{chance_below, mean};
use dynavelo_core::{DataError, Groups};

use crate::{AnchorError, Anchors, Evidence, GuideKind, Hints, TimeStatus, Transition};

/// With fewer neighbouring pairs, or a weaker flow across their boundary, two cell types are
/// compared by their times.
const FEWEST_PAIRS: usize = 10;
const CLEAR_DIRECTION: f32 = 0.2;
const NEIGHBOUR_AGREEMENT_NEEDED: f32 = 0.5;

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
            kind,
            support,
            support_needed,
            ..
        } = &self.evidence;
        let what = match kind {
            GuideKind::Velocities => "the agreement between halves of its genes",
            _ => "the correlation of a cell's time with its neighbours'",
        };
        if agreement < needed {
            return Err(AnchorError::Noise { what, found: *agreement, needed: *needed });
        }
        if let Some(found) = neighbour_agreement.filter(|found| *found < NEIGHBOUR_AGREEMENT_NEEDED)
        {
            let what = "the agreement between neighbouring cells";
            return Err(AnchorError::Noise { what, found, needed: NEIGHBOUR_AGREEMENT_NEEDED });
        }
        if let Some(found) = support.filter(|found| found < support_needed) {
            let what = "its genes' support for one order of the cells";
            return Err(AnchorError::Noise { what, found, needed: *support_needed });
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
        groups.retain(|group| !self.mostly(TimeStatus::Resting, &members[*group]));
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
            let is_clear =
                across.abs() >= CLEAR_DIRECTION || self.mostly(TimeStatus::Cycle, &members[from]);
            let score = match cosines.len() >= FEWEST_PAIRS && is_clear {
                true => across,
                false => 2.0 * self.chance_earlier(&members[from], &members[to]) - 1.0,
            };
            self.evidence.transitions.push((transition.clone(), score));
        }

        if let Some(root) = hints.root.map(|name| labels.find(name)).transpose()? {
            let is_other = |cell: &usize| {
                labels.codes()[*cell] != root && self.statuses[*cell] != TimeStatus::Resting
            };
            let others: Vec<usize> = (0..self.times.len()).filter(is_other).collect();
            let is_testable = !others.is_empty() && !self.mostly(TimeStatus::Cycle, &members[root]);
            self.evidence.root_is_earlier =
                is_testable.then(|| self.chance_earlier(&members[root], &others));
        }
        Ok(())
    }

    fn mostly(&self, status: TimeStatus, cells: &[usize]) -> bool {
        2 * cells.iter().filter(|cell| self.statuses[**cell] == status).count() > cells.len()
    }

    fn chance_earlier(&self, first: &[usize], second: &[usize]) -> f32 {
        let times =
            |cells: &[usize]| cells.iter().map(|cell| self.times[*cell]).collect::<Vec<_>>();
        chance_below(&times(first), &times(second))
    }
}
