//! What a user should know of a guide.

use dynavelo_core::Advice;
use dynavelo_core::monitor::Monitor;

use crate::{Anchors, GuideKind, Hints, TimeStatus};

impl Anchors {
    /// Notes the order of the cell types, a direction that `hints` left unchecked, and cells whose time is doubtful.
    pub fn describe(&self, hints: &Hints, monitor: &dyn Monitor) {
        let evidence = self.evidence();
        if evidence.types_by_time.len() > 1 {
            let order = evidence.types_by_time.join(" > ");
            monitor.note(format!("The guide orders the cell types: {order}."));
        }
        if evidence.kind == GuideKind::Root {
            monitor.note("The guide is each cell's distance from the root.");
        }
        let is_unchecked = evidence.transitions.is_empty() && evidence.root_is_earlier.is_none();
        if is_unchecked && hints.root.is_some() {
            monitor.advise(
                "The root cannot check the direction here, as it lies on a cycle or has all cells.",
                Advice("Name {transitions}"),
            );
        } else if is_unchecked {
            monitor.advise(
                "A guide can run backwards.",
                Advice("To have its direction checked, name a {root} or {transitions}"),
            );
        }

        let note = |cells: usize, finding: &str| {
            if cells > 0 {
                monitor.note(format!("{cells} cells {finding}."));
            }
        };
        let having = |status| self.statuses().iter().filter(|found| **found == status).count();
        note(
            self.redirected().iter().filter(|turned| **turned).count(),
            "have a guide that springs from the tip of a lineage, and are turned to point outwards (guide_redirected)",
        );
        note(
            having(TimeStatus::Cycle),
            "lie on a cycle, where latent time means nothing (latent_time_status)",
        );
        note(
            having(TimeStatus::Resting),
            "lie apart and show no sign of moving, so they get no arrows and no fates (latent_time_status)",
        );
        note(
            having(TimeStatus::Unconnected),
            "are not connected to the others, so their latent time holds only within their latent_time_island",
        );
    }
}
