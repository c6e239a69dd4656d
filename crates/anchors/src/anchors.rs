use dynavelo_core::random::Generator;
use dynavelo_core::{DataError, Groups, Guide, Labels, Multiome};
use ndarray::{Array2, ArrayView2, Axis};
use serde::Serialize;

use crate::course::Course;
use crate::distances::distances_from_root;
use crate::flow::Flow;
use crate::islands::Islands;
use crate::layout::{Layout, to_rows};
use crate::links::Links;
use crate::loadings::Loadings;
use crate::time_guide::TimeGuide;
use crate::velocity_guide::VelocityGuide;
use crate::{AnchorError, Direction, Evidence, GuideKind, Transition};

const FEWEST_CELLS: usize = 20;
/// Times keep this far from 0 and 1, where a beta distribution has no room.
const MARGIN: f32 = 0.03;
/// One unit of time carries a cell at least this many times the spread of its cycle.
const CYCLE_REACH: f32 = 3.0;
/// The share of the flow that an island must have for its times to be the ones that count.
const MAIN_SHARE: f32 = 0.6;

/// What tells the direction. Its rows are those of the RNA matrix.
#[derive(Clone, Copy, Debug)]
pub enum Cue<'a> {
    /// Velocities of normalised counts.
    Velocity(&'a Guide),
    /// A pseudotime or collection times, with NaN where there is none.
    Time(&'a [f32]),
    /// Nothing but the root of the [`Hints`]: cells move away from it.
    Root,
}

/// What else is known of the cells. Rows are those of the RNA matrix.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hints<'a> {
    /// Donors or batches, whose offsets must not become velocities.
    pub batches: Option<&'a Labels>,
    /// Where to look for neighbours. Default: joint principal components without batch offsets.
    pub representation: Option<ArrayView2<'a, f32>>,
    /// Cell types, which the root and the transitions name.
    pub labels: Option<&'a Labels>,
    /// The type that cells start from.
    pub root: Option<&'a str>,
    /// Known changes of type.
    pub transitions: &'a [Transition],
}

/// What a cell's time means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TimeStatus {
    /// It can be compared with that of every other ordered cell.
    Ordered,
    /// Nothing: the flow leads back to the cell.
    Cycle,
    /// It can be compared only within the cell's island.
    Unconnected,
    /// Nothing: there is no sign that the cell moves.
    Resting,
}

impl TimeStatus {
    /// Its name in result files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ordered => "ordered",
            Self::Cycle => "cycle",
            Self::Unconnected => "unconnected",
            Self::Resting => "resting",
        }
    }
}

/// A velocity, a time, ancestors and descendants for each cell. Time runs from 0 to 1.
#[derive(Debug)]
pub struct Anchors {
    pub(crate) layout: Layout,
    pub(crate) flow: Flow,
    pub(crate) times: Vec<f32>,
    pub(crate) statuses: Vec<TimeStatus>,
    pub(crate) evidence: Evidence,
    loadings: Vec<Loadings>,
    links: Links,
    islands: Vec<usize>,
    /// Each cell's number in the layout, the flow and the links.
    places: Vec<usize>,
    /// The flow's time for one unit of ours.
    unit: f32,
    redirected: Vec<bool>,
    withheld: Vec<usize>,
}

impl Anchors {
    /// Carries `cue` over the cells. [`check`](Self::check) then tells whether to trust it.
    pub fn new(data: &Multiome, cue: Cue, hints: &Hints) -> Result<Self, AnchorError> {
        // Sums round differently in another order, and training would magnify that.
        let order = data.cells_by_name();
        let mut places = vec![0; data.cells()];
        order.iter().enumerate().for_each(|(place, cell)| places[*cell] = place);
        let mut anchors = Self::in_order(&data.select_cells(&order), cue, hints)?;
        fn by_cell<T: Copy>(values: &mut Vec<T>, places: &[usize]) {
            *values = places.iter().map(|place| values[*place]).collect();
        }
        by_cell(&mut anchors.times, &places);
        by_cell(&mut anchors.statuses, &places);
        by_cell(&mut anchors.islands, &places);
        by_cell(&mut anchors.redirected, &places);
        Ok(Self { places, ..anchors })
    }

    fn in_order(data: &Multiome, cue: Cue, hints: &Hints) -> Result<Self, AnchorError> {
        let cells = data.cells();
        if cells < FEWEST_CELLS {
            return Err(AnchorError::TooFewCells { found: cells, needed: FEWEST_CELLS });
        }
        if matches!(cue, Cue::Root) && hints.root.is_none() {
            return Err(AnchorError::NoRoot);
        }
        let labels = hints.labels.map(|labels| data.groups_in_use(labels)).transpose()?;
        let root = root_cells(labels.as_ref(), hints, cells)?;
        let layout = layout(data, hints)?;
        let loadings: Vec<_> =
            data.modalities().iter().map(|modality| Loadings::new(modality, &layout)).collect();
        let islands = Islands::new(&layout);
        let course = match cue {
            Cue::Velocity(guide) => Course::of_velocities(
                VelocityGuide::new(guide, data, &layout, &loadings[0])?,
                &layout,
                &islands,
                &root,
            ),
            Cue::Time(times) => {
                data.check_rows("the time guide", times.len())?;
                let guide = TimeGuide::new(
                    data.rna().rows().iter().map(|row| times[*row]).collect(),
                    &layout,
                )?;
                Course::of_times(&guide, &layout, vec![false; cells])
            }
            Cue::Root => {
                let distances = distances_from_root(&layout, &root)
                    .ok_or_else(|| AnchorError::LoneRoot(hints.root.unwrap_or_default().into()))?;
                let unreached = distances.iter().map(Option::is_none).collect();
                Course::of_times(&TimeGuide::of_distances(&distances, &layout)?, &layout, unreached)
            }
        };

        let is_timed = course.evidence.kind != GuideKind::Velocities;
        let energy = |cells: &[usize]| {
            cells.iter().map(|cell| course.flow.velocities[*cell].norm_squared()).sum::<f32>()
        };
        let energies: Vec<f32> = islands.members.iter().map(|cells| energy(cells)).collect();
        let needed = MAIN_SHARE * energies.iter().sum::<f32>();
        let statuses = layout.each(|cell| match course.on_cycles[cell] {
            _ if course.resting[cell] => TimeStatus::Resting,
            true => TimeStatus::Cycle,
            false if is_timed || energies[islands.of[cell]] >= needed => TimeStatus::Ordered,
            false => TimeStatus::Unconnected,
        });
        let cycling: Vec<usize> = (0..cells).filter(|cell| course.on_cycles[*cell]).collect();
        let unit =
            course.span.max(CYCLE_REACH * layout.spread(&cycling) / course.flow.median_speed)
                / (1.0 - 2.0 * MARGIN);
        let mut anchors = Self {
            times: course
                .times
                .iter()
                .map(|time| (MARGIN + time / unit).clamp(0.01, 0.99))
                .collect(),
            evidence: course.evidence,
            flow: course.flow,
            links: course.links,
            redirected: course.redirected,
            withheld: course.withheld,
            layout,
            statuses,
            loadings,
            islands: islands.of,
            places: Vec::new(),
            unit,
        };
        labels.map_or(Ok(()), |labels| anchors.weigh(&labels, hints))?;
        Ok(anchors)
    }

    /// The velocities of a modality's features in these cells.
    pub fn velocities(&self, modality: usize, cells: &[usize]) -> Array2<f32> {
        self.moves(cells).dot(self.basis(modality))
    }

    /// These cells' velocities as coefficients of [`basis`](Self::basis).
    pub fn moves(&self, cells: &[usize]) -> Array2<f32> {
        to_rows(cells.iter().map(|cell| self.flow.velocities[self.places[*cell]] * self.unit))
    }

    /// The directions in which a modality's features change, as rows.
    pub fn basis(&self, modality: usize) -> &Array2<f32> {
        &self.loadings[modality].slopes
    }

    /// A modality's features where all coefficients are zero, with a row for each batch.
    pub fn intercepts(&self, modality: usize) -> &Array2<f32> {
        &self.loadings[modality].intercepts
    }

    /// A cell's row of the [`intercepts`](Self::intercepts).
    pub fn batch(&self, cell: usize) -> usize {
        self.layout.batches.codes()[self.places[cell]]
    }

    /// For each cell and duration, the state of a random relative that far away in time, as
    /// coefficients of [`basis`](Self::basis). A lineage that ends sooner gives its end.
    pub fn relatives(
        &self,
        cells: impl IntoIterator<Item = (usize, f32)>,
        direction: Direction,
        random: &mut Generator,
    ) -> Array2<f32> {
        let walk = |(cell, duration): (usize, f32)| {
            self.links.walk(
                &self.layout,
                (self.places[cell], direction),
                duration * self.unit,
                random,
            )
        };
        to_rows(cells.into_iter().map(walk))
    }

    /// Each cell's time.
    pub fn times(&self) -> &[f32] {
        &self.times
    }

    /// What each cell's time means.
    pub fn statuses(&self) -> &[TimeStatus] {
        &self.statuses
    }

    /// Whether each cell shows no sign of moving.
    pub fn resting(&self) -> Vec<bool> {
        self.statuses.iter().map(|status| *status == TimeStatus::Resting).collect()
    }

    /// Each cell's set of connected cells, numbered from the largest.
    pub fn islands(&self) -> &[usize] {
        &self.islands
    }

    /// Whether each cell's guide was overruled, because it sprang from the tip of a lineage.
    pub fn redirected(&self) -> &[bool] {
        &self.redirected
    }

    /// The columns of the RNA matrix whose guide was left unused, to test a fit on.
    pub fn withheld_genes(&self) -> &[usize] {
        &self.withheld
    }

    /// What speaks for or against the guide.
    pub fn evidence(&self) -> &Evidence {
        &self.evidence
    }
}

/// Whether each cell belongs to the root.
fn root_cells(
    labels: Option<&Groups>,
    hints: &Hints,
    cells: usize,
) -> Result<Vec<bool>, AnchorError> {
    match (labels, hints.root) {
        (Some(labels), Some(root)) => {
            let root = labels.find(root)?;
            Ok(labels.codes().iter().map(|code| *code == root).collect())
        }
        (None, root) if root.is_some() || !hints.transitions.is_empty() => {
            Err(AnchorError::NoLabels)
        }
        _ => Ok(vec![false; cells]),
    }
}

fn layout(data: &Multiome, hints: &Hints) -> Result<Layout, AnchorError> {
    let batches = match hints.batches {
        Some(batches) => data.groups_in_use(batches)?,
        None => Groups::new(&vec![""; data.cells()]),
    };
    let representation = hints.representation.map(|rows| {
        data.check_rows("the representation", rows.nrows())?;
        Ok::<_, DataError>(rows.select(Axis(0), data.rna().rows()))
    });
    let representation = representation.transpose()?;
    if representation
        .iter()
        .any(|rows| rows.is_empty() || !rows.iter().all(|value| (value * value).is_finite()))
    {
        return Err(AnchorError::Representation);
    }
    Ok(Layout::new(data, batches, representation.as_ref().map(|rows| rows.view())))
}
