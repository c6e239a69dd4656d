use std::path::{Path, PathBuf};

use dynavelo_io::{AnnData, AnnDataWriter, Axis, IoError, OutputFolder, Role, join_csv};
use serde_json::{Value, json};

use super::matrices::categories;
use super::perturb::{FILES, LAYERS};
use crate::{Error, Monitor, Output};

/// Joins the folders of all [shards](crate::Shard) of a screen, given in any order.
pub fn merge(shards: &[PathBuf], output: &Output, monitor: &Monitor) -> Result<(), Error> {
    let mut folder = OutputFolder::open_shared(&output.folder, &FILES, output.force)?;
    let read = |shard: &PathBuf| {
        let path = shard.join(FILES[6]);
        let bytes = std::fs::read(&path).map_err(IoError::reading(&path))?;
        let mut settings = Value::Object(serde_json::from_slice(&bytes).unwrap_or_default());
        Ok((settings["shard"].take(), settings, shard.clone()))
    };
    let mut shards = shards.iter().map(read).collect::<Result<Vec<_>, Error>>()?;
    shards.sort_by_key(|(place, ..)| place[0].as_u64());
    let fits = |(index, (place, settings, _)): (usize, &(Value, Value, _))| {
        *place == json!([index + 1, shards.len()]) && *settings == shards[0].1
    };
    if shards.is_empty() || !shards.iter().enumerate().all(fits) {
        return Err(Error::Settings(
            "these are not all the shards of one screen, each once; their perturb.json files show what differs",
        ));
    }
    for name in &FILES[..4] {
        let parts: Vec<PathBuf> = shards.iter().map(|(.., shard)| shard.join(name)).collect();
        match parts.iter().any(|part| part.exists()) {
            true if name.ends_with(".csv") => join_csv(&parts, &folder.stage(name))?,
            true => stack(&parts, &folder.stage(name))?,
            false => {}
        }
    }
    shards[0].1["shard"] = json!([1, 1]);
    folder.stage_text(FILES[6], &format!("{:#}\n", shards[0].1))?;
    monitor.check()?;
    folder.commit_only(&FILES)?;
    monitor.note(format!("Wrote {}.", output.folder.display()));
    Ok(())
}

fn stack(parts: &[PathBuf], path: &Path) -> Result<(), IoError> {
    let parts = parts
        .iter()
        .map(|part| AnnData::open(&part.into(), Role::Rna))
        .collect::<Result<Vec<_>, _>>()?;
    let rows: Vec<String> =
        parts.iter().flat_map(|part| part.names(Axis::Cells).to_vec()).collect();
    let (features, mut file) = (
        parts[0].names(Axis::Features),
        AnnDataWriter::create(path, &rows, parts[0].names(Axis::Features))?,
    );
    for name in parts[0].columns(Axis::Features) {
        file.column(Axis::Features, &name, &parts[0].column(Axis::Features, &name)?)?;
    }
    for name in parts[0].columns(Axis::Cells) {
        let labels = parts
            .iter()
            .map(|part| Ok(part.column(Axis::Cells, &name)?.to_text()))
            .collect::<Result<Vec<_>, IoError>>()?;
        file.column(Axis::Cells, &name, &categories(labels.iter().flatten().map(String::as_str)))?;
    }
    for layer in LAYERS {
        let (array, mut first) = (file.rows(&format!("layers/{layer}"), features.len())?, 0);
        for part in &parts {
            let values = part.matrix(Some(layer))?.values().to_dense();
            array.write(&(first..first + values.nrows()).collect::<Vec<_>>(), values.view())?;
            first += values.nrows();
        }
    }
    file.finish().map(drop)
}
