//! A fit's cells, and their guide.

use std::path::Path;

use dynavelo_anchors::Anchors;
use dynavelo_core::monitor::Monitor;
use dynavelo_io::AnnData;
use dynavelo_io::preparation::{Completion, OpenSample, describe_splicing, has_splicing};
use dynavelo_prep::{PrepError, SampleInput};

use crate::guidance::ReadGuide;
use crate::settings::{FitMethod, FitSettings, Recipe};
use crate::{Error, FileRecord, Guidance, Inputs, Loaded, RunRecord};

pub(super) struct GuidedCells {
    pub loaded: Loaded,
    pub guidance: Guidance,
    pub guide: ReadGuide,
    /// What was made of the RNA file, if it has no guide.
    pub completion: Option<Completion>,
    /// The layer that holds the expression in the result.
    layer: Option<String>,
    pub files: Vec<FileRecord>,
}

impl GuidedCells {
    pub fn load(
        inputs: &Inputs,
        settings: &FitSettings,
        scratch: &Path,
        monitor: &dyn Monitor,
    ) -> Result<Self, Error> {
        monitor.stage("Reading")?;
        let opened = inputs.open(settings.method == FitMethod::Dynavelo, scratch)?;
        let mut layer = settings.layer.clone();
        let label = settings.label.as_deref();
        let guidance = Guidance::of(settings, opened.labels(label)?.as_ref())?;
        let lacks_guide = guidance.is_default() && !opened.rna.has("layers/velocity");
        let can_complete = has_splicing(&opened.rna) || guidance.root.is_some();
        let completion = (lacks_guide && can_complete)
            .then(|| complete(&opened.rna, settings, monitor))
            .transpose()?;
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
            None if completion.is_some() => ReadGuide::Root,
            None => guidance.read(loaded.rna(), settings.recipe == Recipe::Paper)?,
        };
        let mut files = loaded.files.iter().map(FileRecord::of).collect::<Result<Vec<_>, _>>()?;
        if completion.is_some() {
            // The cells are no longer the modality as it is stored.
            files[0].modality = None;
        }
        Ok(Self { loaded, guidance, guide, completion, layer, files })
    }

    pub fn anchors(&mut self, monitor: &dyn Monitor) -> Result<Anchors, Error> {
        self.guidance.anchors(&mut self.guide, &self.loaded, monitor)
    }

    /// Adds what is known of the inputs and the guide.
    pub fn into_record(self, run: RunRecord, anchors: Option<&Anchors>) -> RunRecord {
        RunRecord {
            command: "fit".into(),
            inputs: self.files,
            layer: self.layer,
            guide: (!matches!(self.guide, ReadGuide::Root)).then(|| self.guidance.guide.clone()),
            guidance: Some(self.guidance),
            guide_evidence: anchors.map(|anchors| anchors.evidence().clone()),
            ..run
        }
    }
}

/// With a guide from the splicing counts, if they give one.
fn complete(
    rna: &AnnData,
    settings: &FitSettings,
    monitor: &dyn Monitor,
) -> Result<Completion, Error> {
    if has_splicing(rna) {
        monitor.note("There is no velocity layer, so a guide is computed from the spliced and unspliced layers.");
    }
    describe_splicing(rna, monitor);
    let source = OpenSample::new(rna, settings.layer.as_deref());
    let completed = |input: SampleInput| {
        let all_genes = Completion::has_its_genes(source, &input);
        Completion::new(input, all_genes, settings.seed, monitor)
    };
    let completion = match completed(source.read(&[])?) {
        Err(error)
            if settings.root.is_some() && matches!(error.problem(), PrepError::NoVelocityGenes) =>
        {
            monitor.note("The splicing counts are too shallow to use.");
            completed(SampleInput { splicing: None, ..source.read(&[])? })
        }
        completion => completion,
    };
    Ok(Completion { layer: settings.layer.clone(), ..completion? })
}
