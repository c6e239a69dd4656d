//! One sample's files, before and after.

use std::path::Path;

use dynavelo_core::NamedMatrix;
use dynavelo_core::monitor::Monitor;
use dynavelo_core::names::as_numbers;
use dynavelo_prep::{PreparedSample, Sample, SampleInput};

use super::read::OpenSample;
use super::splicing::describe_splicing;
use super::write_motifs::write_motifs;
use super::write_rna::RnaFile;
use crate::anndata::picture_in_columns;
use crate::{AnnData, Axis, Column, Input, IoError, Outlet, Role, SampleFiles, Source, Table};

/// The name of a prepared RNA file.
pub const RNA: &str = "rna.h5ad";
/// That of a prepared motif file.
pub const MOTIF: &str = "motif.h5ad";

/// A sample's files, which stay open until it is written.
pub struct OpenFiles<'a> {
    files: &'a SampleFiles,
    layer: Option<&'a str>,
    rna: AnnData,
    splicing: Option<AnnData>,
    accessibility: Option<AnnData>,
    role: Role,
}

impl SampleFiles {
    /// Where one of its prepared files goes: in a folder of the sample's name, if it has one.
    pub fn output_name(&self, file: &str) -> String {
        self.name.as_ref().map_or(file.into(), |name| format!("{name}/{file}"))
    }
}

impl<'a> OpenFiles<'a> {
    /// `layer` holds the counts or the expression, and `role` says whether accessibility is motif scores or peaks.
    pub fn open(
        files: &'a SampleFiles,
        layer: Option<&'a str>,
        role: Role,
        scratch: &Path,
    ) -> Result<Self, IoError> {
        let rna = files.rna.open(Role::Rna, scratch)?;
        let beside = |input: Option<&Input>, role| {
            input.map(|input| input.open_beside(role, rna.names(Axis::Cells), scratch)).transpose()
        };
        let whole_file = match &files.rna {
            Input::File(source) => Source { modality: None, ..source.clone() }.into(),
            in_memory => in_memory.clone(),
        };
        let splicing = beside(files.splicing.as_ref(), Role::Rna)?;
        let accessibility = match role {
            Role::Peaks => beside(files.peaks.as_ref().or(Some(&whole_file)), role)?,
            _ => beside(files.motifs.as_ref(), role)?,
        };
        Ok(Self { files, layer, rna, splicing, accessibility, role })
    }

    /// What `prep` takes. `.raw` is read only if the file lacks one of `keep_genes`.
    pub fn read(&self, keep_genes: &[String]) -> Result<SampleInput, IoError> {
        let mut input = self.sources().read(keep_genes)?;
        input.name.clone_from(&self.files.name);
        // Row numbers would match those of any other file.
        if as_numbers(input.rna.features()).is_some() {
            let cells = input.rna.cells().to_vec();
            let named = NamedMatrix::new(cells, input.genes.names.clone(), input.rna.into_values());
            input.rna = named.map_err(IoError::in_file(self.rna.path()))?;
        }
        Ok(input)
    }

    /// Says what is read in a way that its name does not tell.
    pub fn describe(&self, monitor: &dyn Monitor) {
        describe_splicing(self.splicing.as_ref().unwrap_or(&self.rna), monitor);
    }

    /// The counts or the expression.
    pub fn rna(&self) -> &AnnData {
        &self.rna
    }

    /// The motif scores or peaks.
    pub fn accessibility(&self) -> Option<&AnnData> {
        self.accessibility.as_ref()
    }

    /// Each open file.
    pub fn all(&self) -> impl Iterator<Item = &AnnData> {
        self.splicing.iter().chain(&self.accessibility).chain([&self.rna])
    }

    fn sources(&self) -> OpenSample<'_> {
        OpenSample {
            rna: &self.rna,
            layer: self.layer,
            splicing: self.splicing.as_ref(),
            accessibility: self.accessibility.as_ref().map(|file| (file, self.role)),
        }
    }

    /// What a note about this sample begins with.
    fn prefix(&self) -> String {
        self.files.name.as_ref().map_or(String::new(), |name| format!("{name}: "))
    }

    /// The columns that the sample gains: from MuData, from the table of annotations, and its name and genotype.
    ///
    /// It is offered any UMAP among them.
    pub fn annotate(
        &self,
        sample: &mut Sample,
        monitor: &dyn Monitor,
    ) -> Result<Vec<(String, Column)>, IoError> {
        let rows = sample.rows();
        let mut annotations = self.sources().shared_columns(rows)?;
        if let Some(path) = &self.files.annotations {
            let table = Table::read(path)?.annotations(self.rna.names(Axis::Cells), rows)?;
            let described = |(name, column): &(String, Column)| match column.is_numeric() {
                true => format!("{name} (numbers)"),
                false => format!("{name} (labels)"),
            };
            let added = Vec::from_iter(table.columns.iter().map(described)).join(", ");
            let key = match table.key.as_str() {
                "" => "its column without a heading".into(),
                heading => format!("its column {heading}"),
            };
            monitor.note(format!(
                "{}{} of {} cells are in {}, by {key}, which adds {added}.",
                self.prefix(),
                table.matched,
                rows.len(),
                path.display()
            ));
            if let Some(sentence) = table.pairing.describe() {
                monitor.note(format!("{}{sentence}", self.prefix()));
            }
            annotations.extend(table.columns);
        }
        for (name, value) in [("sample", &self.files.name), ("genotype", &self.files.genotype)] {
            if let Some(value) = value {
                annotations.push((name.into(), Column::of_labels(vec![value; rows.len()])));
            }
        }
        let headings = Vec::from_iter(annotations.iter().map(|(name, _)| name.clone()));
        let column = |name: &str| Some(annotations.iter().find(|(own, _)| own == name)?.1.clone());
        if let Some(picture) = picture_in_columns(&headings, column) {
            sample.offer_picture(picture);
        }
        Ok(annotations)
    }

    /// Stages [`RNA`] and any [`MOTIF`] file. `is_normalised_here` if the input had counts.
    pub fn write(
        &self,
        sample: PreparedSample,
        annotations: &[(String, Column)],
        is_normalised_here: bool,
        outlet: &mut Outlet,
        monitor: &dyn Monitor,
    ) -> Result<(), IoError> {
        let PreparedSample { expression, kept, geometry, velocity, motifs } = sample;
        let rna = RnaFile { sources: self.sources(), kept: &kept, is_normalised_here, annotations };
        if let Some((motifs, input)) = motifs.zip(self.accessibility.as_ref()) {
            write_motifs(motifs, input, &rna, outlet.stage(&self.files.output_name(MOTIF))?)?;
        }
        let file = rna.write(
            Some(expression),
            geometry,
            velocity,
            outlet.stage(&self.files.output_name(RNA))?,
        )?;
        for moved in file.writer.finish()? {
            monitor.note(format!(
                "{}The input's {} is now {}.",
                self.prefix(),
                moved.from,
                moved.to
            ));
        }
        Ok(())
    }
}
