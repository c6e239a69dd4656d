use burn::tensor::backend::Backend;
use dynavelo_backend::Compute;
use dynavelo_core::monitor::Monitor;
use dynavelo_io::{IoError, Location, Output};
use dynavelo_model::Model;

use crate::any_model::AnyModel;
use crate::record::MODEL;
use crate::results::{Extras, Results, TRAINING, note_written};
use crate::settings::PredictSettings;
use crate::{Error, FileRecord, Inputs, Loaded};

/// Applies a trained model to cells and writes a result.
///
/// `model` is a result, or a model file of ours or of the authors.
pub fn predict<B: Backend>(
    model: &Location,
    inputs: &Inputs,
    settings: &PredictSettings,
    output: &Output,
    compute: &Compute<B>,
    monitor: &dyn Monitor,
) -> Result<(), Error> {
    settings.check()?;
    let mut results = Results::open(output)?;
    let path = match model {
        Location::Path(file) if !file.is_dir() => file.clone(),
        result => result.path_of(MODEL),
    };
    let bytes = match model {
        Location::Path(_) => std::fs::read(&path).map_err(IoError::reading(&path))?,
        Location::Memory(_) => model.read(MODEL)?,
    };
    let source = FileRecord {
        path: path.to_string_lossy().into(),
        modality: None,
        sha256: Some(dynavelo_io::sha256_of(&bytes)),
    };
    let mut model = AnyModel::<B>::from_bytes(&bytes, &path, &compute.device)?;

    if results.outlet.holds(&path, &[MODEL]) {
        results.outlet.adopt(MODEL);
        results.spare(TRAINING);
    }

    let has_motifs = model.dynavelo().is_some_and(Model::has_motifs);
    monitor.stage("Reading")?;
    let opened = inputs.open(has_motifs, &results.outlet.scratch())?;
    let mut loaded = opened.load(settings.layer.as_deref(), settings.label.as_deref(), monitor)?;
    results.protect_inputs(&loaded, false)?;
    results.check_room(&loaded, settings)?;
    align(&mut model, &mut loaded, monitor)?;
    if let Some(footprint) = model.footprint() {
        footprint.check(model.dynamics(), &loaded.data, settings.no_check, monitor)?;
    }

    let extras = Extras::default();
    let mut run = results.add_predictions(&model, &loaded, settings, extras, compute, monitor)?;
    run.command = "predict".into();
    run.model = Some(source);
    run.inputs = loaded.files.iter().map(FileRecord::of).collect::<Result<_, _>>()?;
    run.layer = settings.layer.clone();
    results.commit(run, &[])?;
    note_written(output, monitor);
    Ok(())
}

/// Selects the model's features, and tells what that means.
fn align<B: Backend>(
    model: &mut AnyModel<B>,
    loaded: &mut Loaded,
    monitor: &dyn Monitor,
) -> Result<(), Error> {
    let is_unnamed = model.dynavelo().is_some_and(|model| model.features().is_none());
    model.align(&mut loaded.data)?;
    let own_motifs = model.dynavelo().and_then(|model| model.motif_sources.clone());
    let mut pairs =
        own_motifs.into_iter().flatten().zip(loaded.motif_sources().unwrap_or_default());
    if let Some((fitted, found)) = pairs.find(|(fitted, found)| fitted != found) {
        return Err(Error::OtherMotif { fitted, found });
    }
    if is_unnamed {
        monitor.note(
            "The model has no feature names, so it takes the input's features in their order.",
        );
    }
    for modality in loaded.data.modalities() {
        let kind = modality.kind();
        let unused = modality.matrix().features().len() - modality.columns().len();
        if unused > 0 {
            monitor.note(format!(
                "{unused} {kind} features are not in the model; their results are NaN."
            ));
        }
    }
    Ok(())
}
