//! A result's cells on their embeddings, and its quality figures.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use dynavelo_core::{Features, Groups};
use dynavelo_io::{AnnData, Axis, Column, Role};
use dynavelo_report::{Colour, Colouring, Map, Page, palette};
use ndarray::Array2;
use serde_json::Value;

use super::Draft;
use super::sheet::rounded;
use crate::Error;
use crate::analysis::read_run;
use crate::results::DATA;

pub(super) struct Cells {
    pub folder: PathBuf,
    run: Value,
    pub views: Vec<View>,
    legend: Vec<(String, Colour)>,
}

/// One modality.
pub(super) struct View {
    file: AnnData,
    /// Its embedding's name and coordinates, if it has one.
    pub embedding: Option<(String, Array2<f32>)>,
    codes: Vec<usize>,
}

impl Cells {
    pub fn read(folder: &Path) -> Result<Self, Error> {
        let run = read_run(folder)?;
        let listed = DATA.iter().filter(|name| {
            run["files"].as_array().is_some_and(|files| files.contains(&(**name).into()))
        });
        let files = listed
            .map(|name| AnnData::open(&(&folder.join(name)).into(), Role::Rna))
            .collect::<Result<Vec<_>, _>>()?;
        let rna = files.first().ok_or_else(|| Error::NotAResult {
            folder: folder.into(),
            reason: "it lists no cells".into(),
        })?;
        let (mut legend, codes) = labels(rna, run["label"].as_str())?;
        let of_row = |file: &AnnData| {
            dynavelo_core::names::rows_of_cells(file.names(Axis::Cells), rna.names(Axis::Cells))
        };
        let rows = files.iter().enumerate().map(|(index, file)| {
            if index == 0 { Ok((0..codes.len()).map(Some).collect()) } else { of_row(file) }
        });
        let rows = rows.collect::<Result<Vec<Vec<_>>, _>>()?;
        let codes: Vec<Vec<usize>> = rows
            .iter()
            .map(|rows| {
                rows.iter()
                    .map(|row| row.and_then(|row| codes[row]).unwrap_or(legend.len()))
                    .collect()
            })
            .collect();
        if codes.iter().flatten().any(|code| *code == legend.len()) {
            legend.push(("unlabelled".into(), Colour(0xaaaaaa)));
        }
        let view = |(file, codes): (AnnData, Vec<usize>)| {
            let embeddings =
                crate::geometry::embeddings(&file, &(0..codes.len()).collect::<Vec<_>>())?;
            Ok(View {
                embedding: embeddings.into_iter().min_by_key(|(name, _)| !name.starts_with("umap")),
                file,
                codes,
            })
        };
        Ok(Self {
            folder: folder.into(),
            run,
            views: files.into_iter().zip(codes).map(view).collect::<Result<_, Error>>()?,
            legend,
        })
    }

    pub fn colour_of(&self, group: &str) -> Colour {
        self.legend
            .iter()
            .find(|(name, _)| name == group)
            .map_or(Colour(0xaaaaaa), |(_, colour)| *colour)
    }

    /// A modality's cells by their types, if it has an embedding.
    pub fn map(&self, modality: usize) -> Option<Map<'_>> {
        let view = self.views.get(modality)?;
        Some(Map {
            places: view.embedding.as_ref()?.1.view(),
            colouring: Colouring::Groups(&view.codes, &self.legend),
            arrows: None,
            paths: &[],
        })
    }

    /// A value for each row of the RNA file, from values by the cells' names.
    pub fn by_name<'a>(&self, values: impl Iterator<Item = (&'a str, f32)>) -> Vec<f32> {
        let values: HashMap<&str, f32> = values.collect();
        self.views[0]
            .file
            .names(Axis::Cells)
            .iter()
            .map(|cell| values.get(cell.as_str()).copied().unwrap_or(f32::NAN))
            .collect()
    }

    pub fn add_maps(&self, draft: &mut Draft) -> Result<(), Error> {
        for (modality, (view, (name, letter))) in
            self.views.iter().zip([("RNA", 'x'), ("Motif", 'y')]).enumerate()
        {
            let (Some(map), Some((embedding, _))) = (self.map(modality), &view.embedding) else {
                draft.page.text(&format!(
                    "The {name} file has no embedding. A fit without --no-arrows adds one."
                ));
                continue;
            };
            let arrows =
                view.file.embedding(Axis::Cells, &format!("v{letter}_pred_mean_{embedding}")).ok();
            let title =
                format!("{name} {}", if arrows.is_some() { "velocity" } else { "embedding" });
            draft.figure(
                Map { arrows: arrows.as_ref().map(|arrows| arrows.view()), ..map }.figure(&title),
            );
            for (column, title) in
                [("latent_time", "Latent time"), ("latent_time_scvelo", "The input's latent time")]
            {
                if let Ok(times) = view.file.column(Axis::Cells, column) {
                    let times: Vec<f32> =
                        times.to_numbers().into_iter().map(|time| time as f32).collect();
                    draft.figure(
                        Map { colouring: Colouring::Values(&times, "Latent time"), ..map }
                            .figure(&format!("{title}, {name} embedding")),
                    );
                }
            }
            if !draft.genes.is_empty() {
                self.add_genes(draft, modality, map)?;
            }
        }
        Ok(())
    }

    fn add_genes(&self, draft: &mut Draft, modality: usize, map: Map) -> Result<(), Error> {
        let file = &self.views[modality].file;
        let mut names = file.genes();
        if let Ok(tfs) = file.column(Axis::Features, "TF") {
            names.names = tfs.to_text();
        }
        let (features, label) = (
            Features::new(names, Vec::new(), Vec::new()),
            ["Expression", "Motif accessibility"][modality],
        );
        let matrix =
            file.matrix(self.run["layer"].as_str().filter(|_| modality == 0))?.into_values();
        for gene in draft.genes {
            let column = match features.find(gene) {
                Err(_) if modality > 0 => continue,
                column => column?,
            };
            let mut values = vec![0.0; matrix.shape()[0]];
            (0..values.len()).for_each(|row| {
                matrix.for_each_in_row(row, |at, value| {
                    values[row] += if at == column { value } else { 0.0 }
                })
            });
            draft.figure(
                Map { colouring: Colouring::Values(&values, label), ..map }
                    .figure(&format!("{label} of {}", features.name(column))),
            );
        }
        Ok(())
    }
}

/// The legend, and each cell's place in it.
type Labels = (Vec<(String, Colour)>, Vec<Option<usize>>);

/// In the file's own order and colours, where it has them.
fn labels(rna: &AnnData, label: Option<&str>) -> Result<Labels, Error> {
    let Some(label) = label else {
        return Ok((
            vec![("cells".into(), palette(0))],
            vec![Some(0); rna.names(Axis::Cells).len()],
        ));
    };
    let (names, codes) = match rna.cell_column(label)? {
        Column::Categories { names, codes } => (names, codes),
        other => {
            let groups = Groups::new(&other.to_text());
            (groups.names().into(), groups.codes().iter().copied().map(Some).collect())
        }
    };
    let own = rna.texts(&format!("{label}_colors"));
    let colour = |index: usize| {
        own.get(index).and_then(|text| Colour::parse(text)).unwrap_or(palette(index))
    };
    Ok((names.into_iter().zip((0..).map(colour)).collect(), codes))
}

pub(super) fn add_quality<'a>(
    page: &mut Page,
    samples: impl Iterator<Item = (String, &'a Cells)> + Clone,
) {
    let figures = [
        ("Cells", "/cells", ""),
        (
            "Guide agreement",
            "/guide_evidence/agreement",
            "Whether the guide is more than noise. Good velocities reach 0.8.",
        ),
        (
            "Root comes first",
            "/guide_evidence/root_is_earlier",
            "Near 1 if time starts at the named root.",
        ),
        (
            "Cross-boundary direction",
            "/quality/cross_boundary_direction",
            "From −1 to 1: whether arrows follow the named transitions.",
        ),
        (
            "Held-out agreement",
            "/quality/held_out_guide_agreement",
            "With a guide that training never saw. Near 0, nothing was learned.",
        ),
        (
            "Coherence",
            "/quality/coherence",
            "Whether neighbours move alike. It says nothing of direction.",
        ),
        (
            "Genes switched off",
            "/quality/genes_switched_off",
            "The share of expressed genes without any velocity. It should be near 0.",
        ),
        (
            "Member agreement",
            "/quality/member_agreement",
            "Between the networks of an ensemble. It should be near 1.",
        ),
    ];
    let shown = |value: Option<&Value>| match value {
        Some(Value::Number(number)) if number.is_u64() => number.to_string(),
        value => value.and_then(Value::as_f64).map(rounded).unwrap_or_default(),
    };
    let row = |(name, key, meaning): (&str, &str, &str)| {
        let values: Vec<String> =
            samples.clone().map(|(_, cells)| shown(cells.run.pointer(key))).collect();
        values
            .iter()
            .any(|value| !value.is_empty())
            .then(|| [vec![name.into()], values, vec![meaning.into()]].concat())
    };
    page.section("Quality");
    let header: Vec<String> = ["Figure".into()]
        .into_iter()
        .chain(samples.clone().map(|(name, _)| name))
        .chain(["How to read it".into()])
        .collect();
    page.table(&header, &figures.into_iter().filter_map(row).collect::<Vec<_>>());
    for (name, cells) in samples {
        let guidance = &cells.run["guidance"];
        if guidance.is_object()
            && guidance["root"].is_null()
            && guidance["transitions"][0].is_null()
        {
            page.text(&format!("{name}: the guide's direction was not checked. If it runs backwards, so does everything below; fit --root or --transitions checks it."));
        }
        let statuses = cells.views[0]
            .file
            .column(Axis::Cells, "latent_time_status")
            .map(|column| column.to_text())
            .unwrap_or_default();
        let doubtful = statuses
            .iter()
            .filter(|status| ["cycle", "unconnected"].contains(&status.as_str()))
            .count();
        if doubtful > 0 {
            page.text(&format!("{name}: {doubtful} cells lie on a cycle or apart from the others, where latent time gives no order."));
        }
    }
}
