//! From the names in a job to a checked guide.

use std::sync::Arc;

use dynavelo_anchors::{AnchorError, Anchors, Cue, Hints, TimeStatus, Transition};
use dynavelo_core::names::Examples;
use dynavelo_core::{Groups, Guide};
use dynavelo_io::{AnnData, Axis, Column, IoError};
use serde::Serialize;

use crate::{Error, Loaded, Monitor};

/// What tells a fit the direction, and what that is checked against.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Guidance {
    /// A layer of RNA velocities, or else a column of pseudotimes or collection times. Default `velocity`.
    pub guide: String,
    /// The column of donors or batches.
    pub batch: Option<String>,
    /// The entry of `obsm` in which to look for neighbours.
    pub representation: Option<String>,
    /// The cell type that cells start from.
    pub root: Option<String>,
    /// Known changes of cell type.
    pub transitions: Vec<Transition>,
    /// Whether a guide that is noise, or contradicts the root or a transition, stops the fit. Default true.
    pub check: bool,
}

impl Default for Guidance {
    fn default() -> Self {
        Self {
            guide: "velocity".into(),
            batch: None,
            representation: None,
            root: None,
            transitions: Vec::new(),
            check: true,
        }
    }
}

/// A guide as read from a file.
pub(crate) enum ReadGuide {
    Velocity(Guide),
    Time(Vec<f32>),
}

impl Guidance {
    /// Of velocities, it takes the marked genes, unless `all_genes`.
    pub(crate) fn read(&self, rna: &AnnData, all_genes: bool) -> Result<ReadGuide, Error> {
        let marks = marked_genes(rna, &self.guide).filter(|_| !all_genes);
        let column = match rna.guide_of(&self.guide, |gene| marks.as_ref().is_none_or(|marks| marks[gene])) {
            Err(missing @ IoError::Missing { .. }) => rna.cell_column(&self.guide).map_err(|_| {
                Error::from(missing).advised("Training needs a guide: --guide names a layer of RNA velocities or a column of times, and `dynavelo prepare` computes velocities from spliced and unspliced counts")
            })?,
            guide => return Ok(ReadGuide::Velocity(guide?)),
        };
        let times = column.to_times().map_err(|labels| Error::NotTimes {
            column: self.guide.clone(),
            labels: Examples::of(labels),
        })?;
        // Single precision would lose the differences between dates.
        let first = times.iter().copied().filter(|time| time.is_finite()).fold(f64::MAX, f64::min);
        Ok(ReadGuide::Time(times.into_iter().map(|time| (time - first) as f32).collect()))
    }

    /// Carries the guide over the cells, and checks it.
    pub(crate) fn anchors(
        &self,
        guide: &ReadGuide,
        loaded: &Loaded,
        monitor: &Monitor,
    ) -> Result<Arc<Anchors>, Error> {
        monitor.stage("Anchoring")?;
        let rna = &loaded.files[0];
        let batches = self.batch.as_ref().map(|name| rna.labels(name)).transpose()?;
        if let Some((name, batches)) = self.batch.as_ref().zip(batches.as_ref())
            && 10 * batches.of_all_rows().names().len() > loaded.data.cells()
        {
            return Err(Error::TooManyBatches {
                column: name.clone(),
                found: batches.of_all_rows().names().len(),
            });
        }
        let representation = self
            .representation
            .as_ref()
            .map(|name| rna.embedding(Axis::Cells, name))
            .transpose()?;
        let hints = Hints {
            batches: batches.as_ref(),
            representation: representation.as_ref().map(|rows| rows.view()),
            labels: loaded.labels.as_ref().map(|(_, labels)| labels),
            root: self.root.as_deref(),
            transitions: &self.transitions,
        };
        let cue = match guide {
            ReadGuide::Velocity(guide) => Cue::Velocity(guide),
            ReadGuide::Time(times) => Cue::Time(times),
        };
        let anchors = Anchors::new(&loaded.data, cue, &hints).map_err(|error| match error {
            AnchorError::NoLabels => Error::from(error).advised("Name their column with --label"),
            error => error.into(),
        })?;
        match anchors.check() {
            Err(error) if self.check => {
                return Err(Error::from(error).advised("Choose another layer, or a column of times, with --guide; --no-check trains on this one anyway"));
            }
            Err(error) => monitor.note(format!("Going on, although {error}.")),
            Ok(()) => {}
        }
        Ok(Arc::new(anchors))
    }

    pub(crate) fn describe(&self, anchors: &Anchors, monitor: &Monitor) {
        let evidence = anchors.evidence();
        if evidence.types_by_time.len() > 1 {
            monitor.note(format!(
                "The guide orders the cell types: {}.",
                evidence.types_by_time.join(" > ")
            ));
        }
        if evidence.transitions.is_empty() && evidence.root_is_earlier.is_none() {
            monitor.note(match self.root {
                Some(_) => "The root cannot check the direction here, as it lies on a cycle or has all cells; name --transitions.".into(),
                None => "A guide can run backwards. To have its direction checked, name a --root or --transitions.".into(),
            });
        }
        let having = |status| anchors.statuses().iter().filter(|found| **found == status).count();
        let counts = [
            (
                anchors.redirected().iter().filter(|turned| **turned).count(),
                "have a guide that springs from the tip of a lineage, and are turned to point outwards (guide_redirected)",
            ),
            (
                having(TimeStatus::Cycle),
                "lie on a cycle, where latent time means nothing (latent_time_status)",
            ),
            (
                having(TimeStatus::Unconnected),
                "are not connected to the others, so their latent time holds only within their latent_time_island",
            ),
        ];
        for (count, finding) in counts.into_iter().filter(|(count, _)| *count > 0) {
            monitor.note(format!("{count} cells {finding}."));
        }
    }
}

/// scVelo fills a layer for every gene, and marks those that it could fit in `var["LAYER_genes"]`.
pub(crate) fn marked_genes(rna: &AnnData, layer: &str) -> Option<Vec<bool>> {
    let marks = rna.column(Axis::Features, &format!("{layer}_genes")).ok()?;
    Some(marks.to_numbers().iter().map(|mark| *mark > 0.0).collect())
}

/// For a model without a clock of its own: [`cell_columns`], and the anchors' order as latent time.
pub(crate) fn timed_columns(anchors: &Anchors) -> Vec<(&'static str, Column)> {
    [
        vec![(
            "latent_time",
            Column::from(&dynavelo_core::stats::scaled_ranks(anchors.times())[..]),
        )],
        cell_columns(anchors),
    ]
    .concat()
}

/// What the anchors say of each cell, as columns of the result.
pub(crate) fn cell_columns(anchors: &Anchors) -> Vec<(&'static str, Column)> {
    let statuses: Vec<_> = anchors.statuses().iter().map(|status| status.name()).collect();
    let islands: Vec<_> = anchors.islands().iter().map(usize::to_string).collect();
    vec![
        ("latent_time_status", Column::from(&Groups::new(&statuses))),
        ("latent_time_island", Column::from(&Groups::new(&islands))),
        ("guide_redirected", Column::Flags(anchors.redirected().to_vec())),
    ]
}
