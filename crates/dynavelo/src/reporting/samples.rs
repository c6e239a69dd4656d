//! A result folder, as a report takes it.

use std::path::Path;

use dynavelo_anchors::TimeStatus;
use dynavelo_core::names::rows_of_cells;
use dynavelo_core::{Features, Groups, Kind};
use dynavelo_io::{AnnData, Axis, Column, Role};
use dynavelo_report::{Colour, Figures, Sample, View, palette};

use crate::record::{MOTIF, RNA};
use crate::{Error, RunRecord};

pub(super) fn read(folder: &Path, name: String, genes: &[String]) -> Result<Sample, Error> {
    let run = RunRecord::read(&folder.into())?;
    let open = |name| AnnData::open(&(&folder.join(name)).into(), Role::Rna);
    let rna = open(RNA)?;
    let cells = rna.names(Axis::Cells);
    let (names, codes) = match &run.label {
        Some(label) => categories(rna.cell_column(label)?),
        None => (vec!["cells".into()], vec![Some(0); cells.len()]),
    };
    let type_of = |row: Option<usize>| row.and_then(|row| codes[row]).unwrap_or(names.len());
    let types = (0..cells.len()).map(Some).map(type_of).collect();
    let mut views = vec![view(&rna, Kind::Rna, run.layer.as_deref(), types, genes)?];
    if run.lists(MOTIF) {
        let motifs = open(MOTIF)?;
        let types =
            rows_of_cells(motifs.names(Axis::Cells), cells)?.into_iter().map(type_of).collect();
        views.push(view(&motifs, Kind::Motif, None, types, genes)?);
    }
    let own =
        run.label.as_ref().map(|label| rna.texts(&format!("{label}_colors"))).unwrap_or_default();
    let colour = |index: usize| {
        own.get(index).and_then(|text| Colour::parse(text)).unwrap_or(palette(index))
    };
    let legend = names.into_iter().zip((0..).map(colour)).collect();
    Ok(Sample { name, figures: figures(&run, &rna), cells: cells.into(), legend, views }
        .with_whole_legend())
}

/// The names, in the file's own order where it has one, and each cell's place among them.
fn categories(column: Column) -> (Vec<String>, Vec<Option<usize>>) {
    if let Column::Categories { names, codes, .. } = column {
        return (names.to_text(), codes);
    }
    let groups = Groups::new(&column.to_text());
    (groups.names().into(), dynavelo_core::present(groups.codes().iter().copied()))
}

fn view(
    file: &AnnData,
    kind: Kind,
    layer: Option<&str>,
    types: Vec<usize>,
    genes: &[String],
) -> Result<View, Error> {
    let pictures = file.pictures()?.embeddings;
    let picture = pictures.into_iter().min_by_key(dynavelo_graph::Embedding::rank);
    let key = if kind == Kind::Rna { "vx_pred_mean" } else { "vy_pred_mean" };
    let arrows = picture
        .as_ref()
        .and_then(|picture| file.embedding(Axis::Cells, &format!("{key}_{}", picture.name)).ok());
    let times = |name| -> Option<Vec<f32>> {
        let times = file.column(Axis::Cells, name).ok()?.to_numbers();
        Some(times.into_iter().map(|time| time as f32).collect())
    };
    let mut own_times = times("latent_time");
    for (time, status) in own_times.iter_mut().flatten().zip(statuses(file)) {
        if status == TimeStatus::Resting.name() {
            *time = f32::NAN;
        }
    }
    let features = if genes.is_empty() { Vec::new() } else { values_of(file, kind, layer, genes)? };
    Ok(View {
        kind,
        types,
        picture,
        arrows,
        times: own_times,
        input_times: times("latent_time_scvelo"),
        features,
    })
}

/// A gene need not have a motif.
fn values_of(
    file: &AnnData,
    kind: Kind,
    layer: Option<&str>,
    genes: &[String],
) -> Result<Vec<(String, Vec<f32>)>, Error> {
    let mut names = file.genes();
    if let Ok(tfs) = file.column(Axis::Features, "TF") {
        names.names = tfs.to_text();
    }
    let features = Features::new(names, Vec::new(), Vec::new());
    let matrix = file.matrix(layer)?;
    let rows = Vec::from_iter(0..matrix.cells().len());
    let mut found = Vec::new();
    for gene in genes {
        let column = match features.find(gene) {
            Err(_) if kind == Kind::Motif => continue,
            column => column?,
        };
        found.push((
            features.name(column).into(),
            matrix.values().sparse_part(&rows, &[column]).row_sums(),
        ));
    }
    Ok(found)
}

fn statuses(file: &AnnData) -> Vec<String> {
    file.column(Axis::Cells, "latent_time_status").map(|own| own.to_text()).unwrap_or_default()
}

fn figures(run: &RunRecord, rna: &AnnData) -> Figures {
    let statuses = statuses(rna);
    let having = |status: TimeStatus| statuses.iter().filter(|own| *own == status.name()).count();
    let evidence = run.guide_evidence.as_ref();
    let quality = &run.quality.figures;
    Figures {
        cells: run.cells,
        guide_agreement: evidence.map(|evidence| evidence.agreement),
        root_is_earlier: evidence.and_then(|evidence| evidence.root_is_earlier),
        cross_boundary_direction: quality.cross_boundary_direction,
        held_out_guide_agreement: quality.held_out_guide_agreement,
        coherence: quality.coherence,
        genes_switched_off: quality.genes_switched_off,
        member_agreement: quality.member_agreement,
        is_direction_unchecked: run
            .guidance
            .as_ref()
            .is_some_and(|guidance| !guidance.names_direction()),
        unordered_cells: having(TimeStatus::Cycle) + having(TimeStatus::Unconnected),
        resting_cells: having(TimeStatus::Resting),
        verdict: run.verdict.as_ref().map(ToString::to_string),
    }
}
