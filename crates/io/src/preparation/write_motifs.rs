use dynavelo_core::present;
use dynavelo_prep::PreparedMotifs;

use super::read::UNSMOOTHED;
use super::write_rna::RnaFile;
use crate::{AnnData, AnnDataWriter, Axis, Column, IoError, Place};

/// Writes a sample's motif file, with the annotations of its own `input` and then those of the RNA.
pub(super) fn write_motifs(
    motifs: PreparedMotifs,
    input: &AnnData,
    rna: &RnaFile,
    place: Place,
) -> Result<(), IoError> {
    let tfs = motifs.scores.features();
    let mut file = AnnDataWriter::create(place, motifs.scores.cells(), tfs)?;
    file.matrix("X", motifs.scores.values())?;
    file.column(Axis::Features, "TF", &Column::Text(tfs.into()))?;
    file.column(Axis::Features, "motif", &Column::Text(motifs.motifs))?;
    file.carry_annotations(input, Axis::Cells, &present(motifs.rows))?;

    let mut add_if_new = |name: &str, column: Column| {
        if file.has(&format!("obs/{name}")) {
            Ok(())
        } else {
            file.column(Axis::Cells, name, &column)
        }
    };
    let cells = present(motifs.cells.iter().copied());
    for (name, column) in rna.annotations {
        add_if_new(name, column.select(&cells))?;
    }
    let rows = present(motifs.cells.iter().map(|cell| rna.kept.rows[*cell]));
    for name in rna.sources.rna.columns(Axis::Cells) {
        add_if_new(&name, rna.sources.rna.column(Axis::Cells, &name)?.select(&rows))?;
    }

    if let Some(scores) = &motifs.unsmoothed {
        file.dense(&format!("layers/{UNSMOOTHED}"), scores.view())?;
    }
    if let Some(from_peaks) = &motifs.from_peaks {
        file.dense("layers/deviations", from_peaks.deviations.view())?;
        file.dense("obsm/X_lsi", from_peaks.lsi.view())?;
    }
    if let Some(umap) = &motifs.umap {
        file.dense(&format!("obsm/X_{}", umap.name), umap.places.view())?;
    }
    file.finish().map(drop)
}
