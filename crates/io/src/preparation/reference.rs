//! The files that tell of motifs and peaks.

use std::collections::HashMap;
use std::path::Path;

use dynavelo_core::Region;
use dynavelo_prep::{GeneStarts, MotifList, MotifReference, PeakGc, Sites};

use crate::{
    AnnData, Axis, Column, IoError, Role, Source, Table, read_gene_starts, read_matrix,
    read_profiles, read_regions,
};

const GC_HEADINGS: [&str; 5] = ["gc", "gc_content", "gc_bias", "bias", "GC.percent"];

/// The files of a [`MotifReference`].
#[derive(Clone, Copy, Debug, Default)]
pub struct ReferenceFiles<'a> {
    /// A peaks × motifs matrix.
    pub matches: Option<&'a Path>,
    /// Motifs to scan for, if there are no matches.
    pub profiles: Option<&'a Path>,
    /// A FASTA file.
    pub genome: Option<&'a Path>,
    /// A table of GC content. Without it or a genome, that comes from a column of the peaks' file.
    pub peak_gc: Option<&'a Path>,
    /// Where genes start. Without it, that comes from any column `interval` of the RNA file.
    pub gtf: Option<&'a Path>,
    /// A table with the columns `motif` and `gene`.
    pub genes: Option<&'a Path>,
}

impl<'a> ReferenceFiles<'a> {
    /// Those that are given.
    pub fn paths(self) -> impl Iterator<Item = &'a Path> {
        [self.matches, self.profiles, self.genome, self.peak_gc, self.gtf, self.genes]
            .into_iter()
            .flatten()
    }

    /// `first` has the first sample's motif scores or peaks, and `rna` its genes.
    pub fn read(self, first: &AnnData, rna: &AnnData) -> Result<MotifReference, IoError> {
        let sites = match (self.matches, self.profiles) {
            (Some(matches), _) => Some(read_matches(&matches.into())?),
            (_, Some(profiles)) => Some(Sites::Profiles(read_profiles(profiles)?)),
            _ => None,
        };
        let gc = match self.peak_gc {
            Some(table) => Some(read_gc(table)?),
            None if sites.is_some() && self.genome.is_none() => own_gc(first)?,
            None => None,
        };
        Ok(MotifReference {
            sites,
            sequences: self.genome.map(|genome| read_peaks(genome, first)).transpose()?,
            gc,
            gene_starts: self.gtf.map(read_gene_starts).transpose()?.or_else(|| own_starts(rna)),
            genes: self.genes.map(read_motif_list).transpose()?,
        })
    }
}

fn read_matches(source: &Source) -> Result<Sites, IoError> {
    let matrix = match source.path.extension() {
        Some(ending) if ending == "h5ad" => AnnData::open(source, Role::Peaks)?.matrix(None)?,
        _ => read_matrix(&source.path)?,
    };
    Ok(Sites::Matches { origin: source.path.display().to_string(), matrix })
}

fn read_peaks(genome: &Path, peaks: &AnnData) -> Result<Vec<Vec<u8>>, IoError> {
    let region = |peak: usize| {
        let name = &peaks.names(Axis::Features)[peak];
        Region::parse(name).ok_or_else(|| IoError::PeakName { name: name.clone() })
    };
    let regions: Vec<Region> =
        peaks.features_for(Role::Peaks).into_iter().map(region).collect::<Result<_, _>>()?;
    read_regions(genome, &regions)
}

fn own_starts(rna: &AnnData) -> Option<GeneStarts> {
    let intervals = rna.column(Axis::Features, "interval").ok()?.to_text();
    let placed =
        intervals.iter().enumerate().filter_map(|(gene, text)| Some((gene, Region::parse(text)?)));
    let (genes, regions): (Vec<usize>, _) = placed.unzip();
    let origin = rna.path().display().to_string();
    (!genes.is_empty()).then(|| GeneStarts { origin, genes: rna.genes().select(&genes), regions })
}

fn read_gc(path: &Path) -> Result<PeakGc, IoError> {
    let table = Table::read(path)?;
    let column = if table.header().len() == 2 { 1 } else { table.find(&GC_HEADINGS)? };
    Ok(peak_gc(path, table.text(0), &table.column(column)))
}

fn own_gc(peaks: &AnnData) -> Result<Option<PeakGc>, IoError> {
    let is_gc = |column: &String| GC_HEADINGS.iter().any(|name| name.eq_ignore_ascii_case(column));
    let Some(name) = peaks.columns(Axis::Features).into_iter().find(is_gc) else { return Ok(None) };
    let shares = peaks.column(Axis::Features, &name)?;
    Ok(Some(peak_gc(peaks.path(), peaks.names(Axis::Features).into(), &shares)))
}

fn peak_gc(origin: &Path, peaks: Vec<String>, shares: &Column) -> PeakGc {
    let shares = shares.to_numbers().into_iter().map(|share| share as f32).collect();
    PeakGc { origin: origin.display().to_string(), peaks, shares }
}

/// Of an earlier `motifs.csv`, only the pairs that were kept count.
fn read_motif_list(path: &Path) -> Result<MotifList, IoError> {
    let table = Table::read(path)?;
    let motifs = table.text(table.find(&["motif"])?);
    let their_genes = table.text(table.find(&["gene", "TF"])?);
    let outcome = table.find(&["outcome"]).ok();
    let mut genes = HashMap::<String, Vec<String>>::new();
    for (row, (motif, gene)) in motifs.into_iter().zip(their_genes).enumerate() {
        if outcome.is_none_or(|outcome| table.field(row, outcome) == "kept") {
            genes.entry(motif).or_default().push(gene);
        }
    }
    Ok(MotifList { origin: path.display().to_string(), genes, is_final: outcome.is_some() })
}
