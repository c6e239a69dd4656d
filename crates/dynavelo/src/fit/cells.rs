//! A fit's cells, and their guide.

use std::path::Path;

use dynavelo_anchors::Anchors;
use dynavelo_core::monitor::Monitor;
use dynavelo_io::preparation::has_splicing;

use crate::completion::Completion;
use crate::guidance::ReadGuide;
use crate::settings::{FitMethod, FitSettings, Recipe};
use crate::{Error, FileRecord, Guidance, Inputs, Loaded, RunRecord};

pub(super) struct GuidedCells {
    pub loaded: Loaded,
    pub guidance: Guidance,
    pub guide: ReadGuide,
    /// What was made of the RNA file, if it has splicing but no guide.
    pub completion: Option<Completion>,
    /// The layer that holds the expression in the result.
    layer: Option<String>,
    pub files: Vec<FileRecord>,
}

impl GuidedCells {
    pub fn load(
        inputs: &Inputs,
        settings: &FitSettings,
        guidance: Guidance,
        scratch: &Path,
        monitor: &dyn Monitor,
    ) -> Result<Self, Error> {
        let opened = inputs.open(settings.method == FitMethod::Dynavelo, scratch, monitor)?;
        let mut layer = settings.layer.clone();
        let label = settings.label.as_deref();
        let mut completion = None;
        if guidance.guide == "velocity"
            && !opened.rna.has("layers/velocity")
            && has_splicing(&opened.rna)
        {
            monitor.note("There is no velocity layer, so a guide is computed from the spliced and unspliced layers. No cell is dropped.");
            completion = Some(Completion::new(
                &opened.rna,
                layer.as_deref(),
                false,
                settings.seed,
                monitor,
            )?);
        }
        let loaded = match &completion {
            Some(completion) if !completion.keeps_expression(&opened.rna) => {
                layer = None;
                let expression = completion.sample.expression.clone();
                let genes = expression.features().into();
                opened.with_expression(expression, genes, label, monitor)?
            }
            _ => opened.load(layer.as_deref(), label, monitor)?,
        };
        let computed =
            completion.as_ref().and_then(|completion| completion.sample.velocity.as_ref());
        let guide = match computed {
            Some(velocity) => ReadGuide::Velocity(velocity.guide()?),
            None => guidance.read(loaded.rna(), settings.recipe == Recipe::Paper)?,
        };
        let mut files = loaded.files.iter().map(FileRecord::of).collect::<Result<Vec<_>, _>>()?;
        if completion.is_some() {
            // The cells are no longer the modality as it is stored.
            files[0].modality = None;
        }
        Ok(Self { loaded, guidance, guide, completion, layer, files })
    }

    pub fn anchors(&self, monitor: &dyn Monitor) -> Result<Anchors, Error> {
        self.guidance.anchors(&self.guide, &self.loaded, monitor)
    }

    /// Adds what is known of the inputs and the guide.
    pub fn into_record(self, run: RunRecord, anchors: Option<&Anchors>) -> RunRecord {
        RunRecord {
            command: "fit".into(),
            inputs: self.files,
            layer: self.layer,
            guide: Some(self.guidance.guide.clone()),
            guidance: Some(self.guidance),
            guide_evidence: anchors.map(|anchors| anchors.evidence().clone()),
            ..run
        }
    }
}
