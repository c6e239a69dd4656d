//! From the names in a fit's settings to a checked guide.

use dynavelo_anchors::{AnchorError, Anchors, Cue, Hints, Transition};
use dynavelo_core::monitor::Monitor;
use dynavelo_core::names::Examples;
use dynavelo_core::{Guide, Labels};
use dynavelo_io::{AnnData, Axis, IoError};
use serde::{Deserialize, Serialize};

use crate::settings::FitSettings;
use crate::{Error, Loaded};

/// The fewest cells for each batch, on average.
const CELLS_PER_BATCH: usize = 10;

/// What told a fit the direction, and what that was checked against.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Guidance {
    /// A layer of RNA velocities, or else a column of times.
    pub guide: String,
    /// The column of donors or batches.
    pub batch: Option<String>,
    /// The entry of `obsm` in which neighbours were looked for.
    pub representation: Option<String>,
    /// The cell type that cells start from.
    pub root: Option<String>,
    /// Known changes of cell type.
    pub transitions: Vec<Transition>,
    /// Whether a guide that is noise, or contradicts the root or a transition, stops the fit.
    pub check: bool,
}

/// A guide's values.
pub(crate) enum ReadGuide {
    Velocity(Guide),
    Time(Vec<f32>),
    Root,
}

impl ReadGuide {
    pub fn cue(&self) -> Cue<'_> {
        match self {
            Self::Velocity(guide) => Cue::Velocity(guide),
            Self::Time(times) => Cue::Time(times),
            Self::Root => Cue::Root,
        }
    }
}

impl Guidance {
    pub(crate) fn of(settings: &FitSettings, labels: Option<&Labels>) -> Result<Self, AnchorError> {
        let FitSettings { guide, batch, representation, root, .. } = settings.clone();
        let chains = settings.transitions.join(";");
        let transitions = match labels {
            Some(labels) => Transition::parse_among(&chains, labels.of_all_rows())?,
            None => Transition::parse_all(&chains)?,
        };
        Ok(Self { guide, batch, representation, root, transitions, check: !settings.no_check })
    }

    /// Whether no other guide is named, so that one may be computed.
    pub(crate) fn is_default(&self) -> bool {
        self.guide == "velocity"
    }

    /// Whether a root or a transition is named.
    pub(crate) fn names_direction(&self) -> bool {
        self.root.is_some() || !self.transitions.is_empty()
    }

    /// scVelo fills a layer for every gene, and marks those that it could fit.
    pub(crate) fn marked_genes(&self, rna: &AnnData) -> Option<Vec<bool>> {
        rna.marks(&format!("{}_genes", self.guide))
    }

    /// Of velocities, it takes the marked genes, unless `all_genes`.
    pub(crate) fn read(&self, rna: &AnnData, all_genes: bool) -> Result<ReadGuide, Error> {
        let marks = self.marked_genes(rna).filter(|_| !all_genes);
        let is_wanted = |gene: usize| marks.as_ref().is_none_or(|marks| marks[gene]);
        let column = match rna.guide_of(&self.guide, is_wanted) {
            Err(no_layer @ IoError::Missing { .. }) => {
                rna.cell_column(&self.guide).map_err(|_| Error::NoGuide(no_layer))?
            }
            guide => return Ok(ReadGuide::Velocity(guide?)),
        };
        let not_times =
            |labels| Error::NotTimes { column: self.guide.clone(), labels: Examples::of(labels) };
        let times = column.to_times().map_err(not_times)?;
        // Single precision would lose the differences between dates.
        let first = times.iter().copied().filter(|time| time.is_finite()).fold(f64::MAX, f64::min);
        Ok(ReadGuide::Time(times.into_iter().map(|time| (time - first) as f32).collect()))
    }

    /// Carries the guide over the cells, checks it, and tells what it says. A default guide that is noise gives way to the root.
    pub(crate) fn anchors(
        &self,
        guide: &mut ReadGuide,
        loaded: &Loaded,
        monitor: &dyn Monitor,
    ) -> Result<Anchors, Error> {
        monitor.stage("Anchoring")?;
        let mut batches = None;
        if let Some(column) = &self.batch {
            let found = batches.insert(loaded.rna().labels(column)?).of_all_rows().names().len();
            if CELLS_PER_BATCH * found > loaded.data.cells() {
                return Err(Error::TooManyBatches { column: column.clone(), found });
            }
        }
        let representation =
            self.representation.as_ref().map(|name| loaded.rna().embedding(Axis::Cells, name));
        let representation = representation.transpose()?;
        let hints = Hints {
            batches: batches.as_ref(),
            representation: representation.as_ref().map(|rows| rows.view()),
            labels: loaded.labels.as_ref(),
            root: self.root.as_deref(),
            transitions: &self.transitions,
        };
        let mut anchors = Anchors::new(&loaded.data, guide.cue(), &hints)?;
        if let Err(noise @ AnchorError::Noise { .. }) = anchors.check()
            && self.check
            && self.is_default()
            && let Ok(from_root) = Anchors::new(&loaded.data, Cue::Root, &hints)
        {
            monitor.note(format!("The velocities are left unused, as {noise}."));
            *guide = ReadGuide::Root;
            anchors = from_root;
        }
        match anchors.check() {
            Err(error) if self.check => return Err(error.into()),
            Err(error) => monitor.note(format!("Going on, although {error}.")),
            Ok(()) => {}
        }
        anchors.describe(&hints, monitor);
        Ok(anchors)
    }
}
