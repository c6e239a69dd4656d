//! One judgement of a fit.

use std::fmt;

use dynavelo_core::Multiome;
use dynavelo_core::dynamics::{Dynamics, DynamicsError};
use dynavelo_core::parallel::in_chunks;
use dynavelo_core::stats::{cosine, mean, thinned};
use serde::{Deserialize, Serialize};

use crate::{Anchors, GuideKind, TimeStatus};

const PROBE_CELLS: usize = 1000;
/// The model's cosine to the anchors, below which a fit is bad or doubtful.
const BAD_LIKENESS: f32 = 0.55;
const DOUBTFUL_LIKENESS: f32 = 0.75;
/// Support is clear from this many times what the check needs.
const CLEAR_SUPPORT: f32 = 1.5;
const CLEARLY_FIRST: f32 = 0.7;
/// A flow speaks for its own direction only if hardly any of it was turned.
const MOST_TURNED: f32 = 0.1;
const MOST_UNCONNECTED: f32 = 0.33;

/// How far to trust a fit, from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Grade {
    /// Use nothing that rests on it.
    Bad,
    /// It may be right, but the data do not show that.
    Doubtful,
    /// It passed every check.
    Good,
}

/// A grade, and why.
///
/// ```
/// use dynavelo_anchors::core::example;
/// use dynavelo_anchors::{Anchors, Cue, Grade, Hints, Verdict};
///
/// // From the wrong root, the anchors run against the model.
/// let (data, labels) = example::cells(1.0);
/// let hints = Hints { labels: Some(&labels), root: Some("A"), ..Default::default() };
/// let anchors = Anchors::new(&data, Cue::Root, &hints)?;
/// assert_eq!(Verdict::new(&example::Toy, &data, &anchors)?.grade, Grade::Bad);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    /// The grade.
    pub grade: Grade,
    /// In words, without a capital or a full stop.
    pub reason: String,
    /// The mean cosine between the model's RNA velocities and the anchors'.
    pub likeness: f32,
}

impl Verdict {
    /// Judges a model of `data` by those cells' anchors.
    pub fn new(
        model: &dyn Dynamics,
        data: &Multiome,
        anchors: &Anchors,
    ) -> Result<Self, DynamicsError> {
        let likeness = likeness(model, data, anchors)?;
        let unlike = format!(
            "the model's velocities follow the way that neighbouring cells differ at a cosine of only {likeness:.2}"
        );
        let mut doubts = doubts(anchors);
        if likeness < DOUBTFUL_LIKENESS {
            doubts.push(unlike.clone());
        }
        let (grade, reason) = match anchors.check() {
            Err(failure) => (Grade::Bad, failure.to_string()),
            Ok(()) if likeness < BAD_LIKENESS => (Grade::Bad, unlike),
            Ok(()) => match grounds_of_direction(anchors) {
                Some(grounds) if doubts.is_empty() => (Grade::Good, grounds.into()),
                Some(_) => (Grade::Doubtful, doubts.join("; ")),
                None => {
                    doubts.insert(0, "no root or transition confirms its direction".into());
                    (Grade::Doubtful, doubts.join("; "))
                }
            },
        };
        Ok(Self { grade, reason, likeness })
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let grade = match self.grade {
            Grade::Bad => "bad",
            Grade::Doubtful => "doubtful",
            Grade::Good => "good",
        };
        write!(formatter, "The fit is {grade}: {}.", self.reason)
    }
}

fn likeness(
    model: &dyn Dynamics,
    data: &Multiome,
    anchors: &Anchors,
) -> Result<f32, DynamicsError> {
    let mut moving = data.cells_by_name();
    moving.retain(|cell| anchors.statuses[*cell] != TimeStatus::Resting);
    let of_chunk = |cells: &[usize]| {
        let own = model.observe(&data.inputs(cells))?.velocities.remove(0);
        let wanted = anchors.velocities(0, cells);
        let pairs = own.rows().into_iter().zip(wanted.rows());
        Ok::<_, DynamicsError>(pairs.map(|(own, wanted)| cosine(own, wanted)).collect::<Vec<_>>())
    };
    let mut cosines = Vec::new();
    in_chunks(&thinned(&moving, PROBE_CELLS), model.chunk_cells(), of_chunk, |_, chunk| {
        cosines.extend(chunk);
        Ok(())
    })?;
    Ok(mean(cosines))
}

/// What shows that the fit does not run backwards, if anything does.
fn grounds_of_direction(anchors: &Anchors) -> Option<&'static str> {
    let evidence = &anchors.evidence;
    let is_confirmed = evidence.root_is_earlier.is_some() || !evidence.transitions.is_empty();
    // Lineages part far more often than they merge.
    let branches_out = evidence.sources == Some(1)
        && evidence.ends.is_some_and(|ends| ends > 1)
        && evidence.turned < MOST_TURNED;
    match evidence.kind {
        GuideKind::Root => {
            Some("it follows the cells away from the root, and is as right as that root")
        }
        GuideKind::CollectionTimes => Some("it follows the times of collection"),
        GuideKind::Pseudotime if is_confirmed => {
            Some("it follows the pseudotime, which agrees with what you named")
        }
        GuideKind::Velocities if is_confirmed => {
            Some("its genes agree on a direction, and that is the one you named")
        }
        GuideKind::Velocities if branches_out => {
            Some("its genes agree on a direction, in which cells branch out from one source")
        }
        GuideKind::Pseudotime | GuideKind::Velocities => None,
    }
}

fn doubts(anchors: &Anchors) -> Vec<String> {
    let evidence = &anchors.evidence;
    let mut doubts = Vec::new();
    if let Some(support) = evidence.support
        && support < CLEAR_SUPPORT * evidence.support_needed
    {
        doubts.push(format!("its genes favour this order by only {support:.1} standard errors"));
    }
    if let Some(chance) = evidence.root_is_earlier.filter(|chance| *chance < CLEARLY_FIRST) {
        doubts.push(format!(
            "the root's cells come before only {:.0}% of the others",
            100.0 * chance
        ));
    }
    let unconnected =
        mean(anchors.statuses.iter().map(|status| f32::from(*status == TimeStatus::Unconnected)));
    if unconnected > MOST_UNCONNECTED {
        doubts.push(format!(
            "{:.0}% of the cells are not connected to the rest",
            100.0 * unconnected
        ));
    }
    doubts
}
