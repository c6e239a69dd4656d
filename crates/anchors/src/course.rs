//! What each kind of guide says of the cells, in its own unit of time.

use dynavelo_core::stats::mean;

use crate::basins::count_basins;
use crate::flow::Flow;
use crate::islands::Islands;
use crate::layout::{Layout, Point};
use crate::links::Links;
use crate::order::{order, span};
use crate::redirect::redirect;
use crate::time_guide::TimeGuide;
use crate::velocity_guide::VelocityGuide;
use crate::votes::Votes;
use crate::{Evidence, GuideKind};

const REDIRECTIONS: usize = 2;
/// Among fewer cells, genes can agree by chance.
const FEWEST_MOVING: usize = 20;

pub(crate) struct Course {
    pub flow: Flow,
    pub links: Links,
    pub times: Vec<f32>,
    pub span: f32,
    pub on_cycles: Vec<bool>,
    pub resting: Vec<bool>,
    pub redirected: Vec<bool>,
    pub evidence: Evidence,
    pub withheld: Vec<usize>,
}

impl Course {
    /// `root` marks the cells that are known to come first.
    pub fn of_velocities(
        mut guide: VelocityGuide,
        layout: &Layout,
        islands: &Islands,
        root: &[bool],
    ) -> Self {
        let (evidence, resting) = weigh_islands(&guide, islands);
        let mut course = Self::along(Flow::new(at_rest(guide.carry(), &resting)), layout, islands);
        let mut redirected = vec![false; layout.cells()];
        for _ in 0..REDIRECTIONS {
            let trusted = layout.each(|cell| root[cell] || course.on_cycles[cell] || resting[cell]);
            let shares = course.shares_of_time();
            let Some((mended, turns)) =
                redirect(layout, (&course.flow, &course.links), &shares, &trusted)
            else {
                break;
            };
            for (redirected, turn) in redirected.iter_mut().zip(turns) {
                *redirected |= turn >= 0.5;
            }
            course = Self::along(mended, layout, islands);
        }

        let moving: Vec<usize> = (0..layout.cells()).filter(|cell| !resting[*cell]).collect();
        let forward = course.shares_of_time();
        let mut ordered = moving.clone();
        ordered.retain(|cell| !course.on_cycles[*cell]);
        let is_ordered = 2 * ordered.len() > moving.len();
        let backward: Vec<f32> = forward.iter().map(|time| 1.0 - time).collect();
        let evidence = Evidence {
            support: is_ordered.then(|| guide.support(&forward, &ordered)),
            support_needed: guide.support_needed(),
            turned: mean(moving.iter().map(|cell| f32::from(redirected[*cell]))),
            sources: Some(count_basins(layout, &forward, &moving)),
            ends: Some(count_basins(layout, &backward, &moving)),
            ..evidence
        };
        Self { resting, redirected, evidence, withheld: guide.withheld, ..course }
    }

    fn along(flow: Flow, layout: &Layout, islands: &Islands) -> Self {
        let times = order(layout, islands, &flow);
        let links = Links::new(layout, &flow, &[]);
        Self {
            span: span(&times, islands),
            on_cycles: links.on_cycles(layout, islands),
            resting: vec![false; times.len()],
            redirected: vec![false; times.len()],
            evidence: Evidence::default(),
            withheld: Vec::new(),
            flow,
            links,
            times,
        }
    }

    fn shares_of_time(&self) -> Vec<f32> {
        self.times.iter().map(|time| time / self.span).collect()
    }

    /// The `resting` cells get no velocity.
    pub fn of_times(guide: &TimeGuide, layout: &Layout, resting: Vec<bool>) -> Self {
        let mut times = guide.order();
        let bridges = guide.bridges();
        let flow = Flow::new(at_rest(guide.carry(&times, &bridges), &resting));
        let first = times.iter().copied().fold(f32::MAX, f32::min);
        for time in &mut times {
            *time -= first;
        }
        Self {
            links: Links::new(layout, &flow, &bridges),
            span: times.iter().copied().fold(f32::MIN_POSITIVE, f32::max),
            on_cycles: vec![false; times.len()],
            redirected: vec![false; times.len()],
            evidence: Evidence {
                kind: guide.kind(),
                agreement: guide.agreement(),
                agreement_needed: (4.0 / (times.len() as f32).sqrt()).min(0.5),
                ..Default::default()
            },
            withheld: Vec::new(),
            resting,
            flow,
            times,
        }
    }
}

/// The guide's evidence where cells move, and the cells of the islands that have none.
///
/// If no island has any, the whole guide is noise, and no cell is set apart.
fn weigh_islands(guide: &VelocityGuide, islands: &Islands) -> (Evidence, Vec<bool>) {
    let votes: Vec<Votes> = islands.members.iter().map(|cells| guide.votes(cells)).collect();
    let mut is_moving: Vec<bool> = votes.iter().map(Votes::show_motion).collect();
    let moving = islands.of.iter().filter(|island| is_moving[**island]).count();
    if moving < FEWEST_MOVING {
        is_moving.fill(true);
    }
    let mut total = Votes::default();
    for (votes, _) in votes.iter().zip(&is_moving).filter(|(_, is_moving)| **is_moving) {
        total.merge(votes);
    }
    let evidence = Evidence {
        kind: GuideKind::Velocities,
        agreement: total.between_genes(),
        agreement_needed: guide.agreement_needed(),
        neighbour_agreement: Some(total.between_neighbours()),
        ..Default::default()
    };
    (evidence, islands.of.iter().map(|island| !is_moving[*island]).collect())
}

fn at_rest(mut velocities: Vec<Point>, resting: &[bool]) -> Vec<Point> {
    for (velocity, _) in velocities.iter_mut().zip(resting).filter(|(_, rests)| **rests) {
        *velocity = Point::zeros();
    }
    velocities
}
