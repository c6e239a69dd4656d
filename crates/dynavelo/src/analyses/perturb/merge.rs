use std::path::PathBuf;

use dynavelo_core::monitor::Monitor;
use dynavelo_core::tables::LineageRow;
use dynavelo_io::{Outlet, Output, Place, Shards, join_csv, read_rows, stack};
use dynavelo_perturb::rank_lineages;

use super::files::{AGREEMENT, EFFECTS, FILES, LINEAGES, RECORD, STEM, SUMMARY, WHOLE};
use crate::results::commit_analysis;
use crate::{Error, SettingsError};

/// Joins the folders of all [shards](dynavelo_perturb::Shard) of a screen, given in any order.
pub fn merge(folders: &[PathBuf], output: &Output, monitor: &dyn Monitor) -> Result<(), Error> {
    let Shards { folders, settings, basis } = Shards::read(folders, STEM)?;
    let mut outlet = Outlet::shared_folder(output, STEM, &FILES, basis)?;
    for name in [EFFECTS, SUMMARY, AGREEMENT, WHOLE] {
        let parts: Vec<PathBuf> = folders.iter().map(|folder| folder.join(name)).collect();
        if !parts.iter().any(|part| part.exists()) {
            continue;
        }
        match outlet.stage(name)? {
            place if name == WHOLE => stack(&parts, place)?,
            Place::File(path) => join_csv(&parts, &path)?,
            Place::Memory(..) => return Err(SettingsError::NeedsFiles { setting: "merge" }.into()),
        }
    }
    let mut fields = Vec::new();
    for part in folders.iter().map(|folder| folder.join(LINEAGES)).filter(|part| part.exists()) {
        fields.extend(read_rows(&part)?);
    }
    let mut rows = Vec::from_iter(fields.iter().filter_map(|fields| LineageRow::parse(fields)));
    if !rows.is_empty() {
        rank_lineages(&mut rows);
        outlet.write_table(rows)?;
    }
    outlet.write_json(RECORD, &settings)?;
    commit_analysis(outlet, output, monitor)
}
