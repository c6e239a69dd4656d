use std::path::PathBuf;

use dynavelo_core::monitor::Monitor;
use dynavelo_core::tables::LineageRow;
use dynavelo_io::{Location, Outlet, Output, Place, join_csv, read_rows, stack};
use dynavelo_perturb::{Shard, rank_lineages};

use super::files::{AGREEMENT, EFFECTS, FILES, LINEAGES, RECORD, SUMMARY, ScreenRecord, WHOLE};
use crate::results::commit_analysis;
use crate::{Error, SettingsError};

/// Joins the folders of all [shards](Shard) of a screen, given in any order.
pub fn merge(folders: &[PathBuf], output: &Output, monitor: &dyn Monitor) -> Result<(), Error> {
    let mut outlet = Outlet::shared_folder(output, &FILES)?;
    let count = folders.len();
    let mismatch = || Error::Shards { folders: count };
    let mut shards = Vec::new();
    for folder in folders {
        let bytes = Location::from(folder).read(RECORD)?;
        let record: ScreenRecord = serde_json::from_slice(&bytes).map_err(|_| mismatch())?;
        shards.push((record, folder));
    }
    shards.sort_by_key(|(record, _)| record.shard.number);
    let (first, _) = shards.first().ok_or_else(mismatch)?;
    let as_shard = |shard| ScreenRecord { shard, ..first.clone() };
    if !shards
        .iter()
        .zip(1..)
        .all(|((record, _), number)| *record == as_shard(Shard { number, count }))
    {
        return Err(mismatch());
    }

    for name in [EFFECTS, SUMMARY, AGREEMENT, WHOLE] {
        let parts: Vec<PathBuf> = shards.iter().map(|(_, folder)| folder.join(name)).collect();
        if !parts.iter().any(|part| part.exists()) {
            continue;
        }
        match outlet.stage(name) {
            place if name == WHOLE => stack(&parts, place)?,
            Place::File(path) => join_csv(&parts, &path)?,
            Place::Memory(..) => return Err(SettingsError::NeedsFiles { setting: "merge" }.into()),
        }
    }
    let mut fields = Vec::new();
    for part in shards.iter().map(|(_, folder)| folder.join(LINEAGES)).filter(|part| part.exists())
    {
        fields.extend(read_rows(&part)?);
    }
    let rows = fields.iter().map(|fields| LineageRow::parse(fields).ok_or_else(mismatch));
    let mut rows = rows.collect::<Result<Vec<_>, _>>()?;
    if !rows.is_empty() {
        rank_lineages(&mut rows);
        outlet.write_table(rows)?;
    }
    outlet.write_json(RECORD, &as_shard(Shard::WHOLE))?;
    commit_analysis(outlet, output, monitor)
}
