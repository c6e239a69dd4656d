//! From open files to what `prep` takes.

use dynavelo_core::{Matrix, NamedEdge, present};
use dynavelo_prep::{Accessibility, RawExpression, SampleInput, Splicing, SplicingInput};

use super::splicing::{has_splicing, measured_genes, read_splicing};
use crate::{AnnData, Axis, Column, IoError, RawGenes, Role};

pub(super) const UNSMOOTHED: &str = "unsmoothed";
/// The column of each gene's candidate regulators, with commas between them.
pub(super) const CANDIDATES: &str = "candidate_regulators";

/// One sample's files.
#[derive(Clone, Copy)]
pub struct OpenSample<'a> {
    /// Counts, or log-normalised expression.
    pub rna: &'a AnnData,
    /// The layer that holds the counts or the expression.
    pub layer: Option<&'a str>,
    /// Spliced and unspliced counts, if they are not in `rna`.
    pub splicing: Option<&'a AnnData>,
    /// Motif scores or peaks, and which.
    pub accessibility: Option<(&'a AnnData, Role)>,
}

/// A `.raw` that takes the place of `X`, with more genes.
pub(super) struct WiderRaw {
    raw: RawGenes,
    /// For each of its genes, the column of `X`.
    pub in_x: Vec<Option<usize>>,
}

impl WiderRaw {
    /// Moves all that followed the genes of `X` to these.
    fn take_over(self, input: &mut SampleInput) {
        input.genes = self.raw.genes;
        input.gene_columns = self.raw.gene_columns;
        for marks in [&mut input.highly_variable, &mut input.guided].into_iter().flatten() {
            *marks = self.in_x.iter().map(|gene| gene.is_some_and(|gene| marks[gene])).collect();
        }
        if let Some(SplicingInput::Layers(Splicing { spliced, unspliced })) = &mut input.splicing {
            for counts in [spliced, unspliced] {
                *counts = counts.select(&present(0..counts.shape()[0]), &self.in_x);
            }
        }
    }
}

impl<'a> OpenSample<'a> {
    /// RNA alone.
    pub fn new(rna: &'a AnnData, layer: Option<&'a str>) -> Self {
        Self { rna, layer, splicing: None, accessibility: None }
    }

    /// `.raw` is read only if the file lacks one of `keep_genes`.
    pub fn read(self, keep_genes: &[String]) -> Result<SampleInput, IoError> {
        let rna = self.rna;
        let guided = rna.has("layers/velocity").then(|| guided_genes(rna)).transpose()?;
        let splicing = match self.splicing {
            Some(file) => Some(SplicingInput::Apart {
                origin: origin(file),
                cells: file.names(Axis::Cells).into(),
                genes: measured_genes(file)?,
                counts: read_splicing(file)?,
            }),
            None if guided.is_none() && has_splicing(rna) => {
                Some(SplicingInput::Layers(read_splicing(rna)?))
            }
            None => None,
        };
        let wider = self.wider_raw()?;
        let raw = if wider.is_some() { rna.raw()? } else { None };
        let mut input = SampleInput {
            origin: origin(rna),
            genes: rna.genes(),
            gene_columns: rna.features_for(Role::Rna),
            splicing,
            accessibility: self
                .accessibility
                .map(|(file, role)| accessibility(file, role))
                .transpose()?,
            highly_variable: rna.marks("highly_variable"),
            guided,
            geometry: rna.geometry()?,
            ..SampleInput::new(raw.map_or_else(|| rna.matrix(self.layer), Ok)?)
        };
        if let Some(wider) = wider {
            wider.take_over(&mut input);
        } else if !input.lacking(keep_genes).is_empty() {
            let raw = rna.raw()?.zip(rna.raw_genes()?);
            input.raw = raw.map(|(matrix, RawGenes { genes, .. })| RawExpression { matrix, genes });
        }
        Ok(input)
    }

    /// The genes of `.raw`, if that is the layer and it has more than `X`.
    pub(super) fn wider_raw(self) -> Result<Option<WiderRaw>, IoError> {
        let raw = if self.rna.is_raw(self.layer) { self.rna.raw_genes()? } else { None };
        let wider = raw.map(|raw| WiderRaw { in_x: raw.genes.join(&self.rna.genes()), raw });
        // Where no gene pairs, reading it as a layer tells what is wrong.
        Ok(wider
            .filter(|wider| wider.in_x.contains(&None) && wider.in_x.iter().any(Option::is_some)))
    }

    /// How many genes are only in `.raw`, if that is the layer.
    pub fn genes_only_in_raw(self) -> Result<usize, IoError> {
        Ok(self.wider_raw()?.map_or(0, |wider| dynavelo_core::absent(&wider.in_x).len()))
    }

    /// The columns of a MuData file that its RNA lacks, for these rows.
    pub fn shared_columns(self, rows: &[usize]) -> Result<Vec<(String, Column)>, IoError> {
        let mut columns = self.rna.shared_columns()?;
        // MuData repeats each modality's own columns as `rna:name`.
        columns.retain(|(name, _)| !name.contains(':') && !self.rna.has(&format!("obs/{name}")));
        let rows = present(rows.iter().copied());
        Ok(columns.into_iter().map(|(name, column)| (name, column.select(&rows))).collect())
    }
}

/// The edges that a prepared RNA file's peaks suggest; none if it had no peaks.
pub fn candidate_edges(rna: &AnnData) -> Vec<NamedEdge> {
    let Ok(column) = rna.column(Axis::Features, CANDIDATES) else { return Vec::new() };
    let mut edges = Vec::new();
    for (target, regulators) in rna.genes().names.iter().zip(column.to_text()) {
        let edge =
            |regulator: &str| NamedEdge { regulator: regulator.into(), target: target.clone() };
        edges.extend(regulators.split(',').filter(|name| !name.is_empty()).map(edge));
    }
    edges
}

/// A prepared motif file's scores from before they were smoothed, if they were.
pub fn read_unsmoothed(motifs: &AnnData) -> Result<Option<Matrix>, IoError> {
    let read = || Ok(motifs.matrix(Some(UNSMOOTHED))?.into_values());
    motifs.has(&format!("layers/{UNSMOOTHED}")).then(read).transpose()
}

fn origin(file: &AnnData) -> String {
    file.path().display().to_string()
}

/// Those that have a velocity and, if any are marked, a mark.
fn guided_genes(rna: &AnnData) -> Result<Vec<bool>, IoError> {
    let marks = rna.marks("velocity_genes");
    let mut guided = vec![false; rna.names(Axis::Features).len()];
    for gene in rna.guide("velocity")?.genes() {
        guided[*gene] = marks.as_ref().is_none_or(|marks| marks[*gene]);
    }
    Ok(guided)
}

fn accessibility(file: &AnnData, role: Role) -> Result<Accessibility, IoError> {
    let tfs = file.column(Axis::Features, "TF").ok().filter(|_| role == Role::Motif);
    Ok(Accessibility {
        origin: origin(file),
        matrix: file.matrix_for(role)?,
        tfs: tfs.map(|tfs| tfs.select(&present(file.features_for(role))).to_text()),
        geometry: file.pictures()?,
    })
}
