//! From users' files to two time points of log expression.

use std::path::{Path, PathBuf};

use dynavelo_core::names::{match_cells, match_features};
use dynavelo_core::stats::percentile;
use dynavelo_core::{DataError, Kind};
use dynavelo_forecast::{ForecastError, Pairs};
use dynavelo_io::{AnnData, AnnDataWriter, Axis, Role, Source, read_names, read_unnamed};
use ndarray::Array2;

use super::{ForecastJob, TimePoints};
use crate::{Error, Monitor};

/// With fewer genes, a cell's total says little of its depth.
const FEWEST_FOR_DEPTH: usize = 100;
/// Larger values are not on a log scale.
const LARGEST_LOG: f32 = 30.0;

pub(super) struct Read {
    pub pairs: Pairs,
    /// The state that forecasts start from, with the input's annotations.
    pub start: AnnData,
    pub paths: Vec<PathBuf>,
}

/// Cells × genes, as the files have them.
struct Raw {
    genes: Vec<String>,
    matrices: [Array2<f32>; 2],
    /// The file that names the cells, and their rows in it.
    origin: Option<(AnnData, Vec<usize>)>,
}

pub(super) fn read(job: &ForecastJob, scratch: &Path, monitor: &Monitor) -> Result<Read, Error> {
    let open = |source: &Source| AnnData::open_any(source, Role::Rna, &[], scratch);
    let (Raw { genes, mut matrices, origin }, sources) = match &job.time_points {
        TimePoints::Matrices { files, gene_names: Some(names) } => {
            (unnamed(files, names)?, &files[..])
        }
        TimePoints::Matrices { files, gene_names: None } => {
            let first = open(&files[0]).map_err(|error| {
                Error::from(error).advised("A text matrix without any names needs --gene-names")
            })?;
            let second = crate::inputs::open_beside(
                &files[1],
                Role::Rna,
                first.names(Axis::Cells),
                scratch,
            )?;
            (matched([first, second])?, &files[..])
        }
        TimePoints::Splicing(file) => {
            (layers(open(file)?, [Some("spliced"), Some("unspliced")])?, std::slice::from_ref(file))
        }
        TimePoints::Labelling { file, labelled, total, .. } => {
            (layers(open(file)?, [Some(labelled), total.as_deref()])?, std::slice::from_ref(file))
        }
    };
    let is_labelling = matches!(job.time_points, TimePoints::Labelling { .. });
    if matrices.iter().all(|values| values.iter().all(|value| value.fract() == 0.0))
        || matrices.iter().flatten().any(|value| *value > LARGEST_LOG)
    {
        monitor.note("The values are counts, so their logarithm is taken.".into());
        // Labelled counts are a part of the total, and so share its depth.
        let depths =
            [usize::from(is_labelling), 1].map(|side| matrices[side].sum_axis(ndarray::Axis(1)));
        for (values, depths) in matrices.iter_mut().zip(depths) {
            if genes.len() >= FEWEST_FOR_DEPTH {
                *values *= &(percentile(&mut depths.to_vec(), 50.0)
                    / depths.mapv(|depth| depth.max(1.0)))
                .insert_axis(ndarray::Axis(1));
            }
            values.mapv_inplace(|count| if count < 0.0 { count } else { count.ln_1p() });
        }
    }
    let ([earlier, later], all) = (matrices, genes.len());
    let mut pairs =
        Pairs::new(genes, earlier, later)?.filtered(job.most_zeros, job.most_variable)?;
    let cells = pairs.matrices()[0].nrows();
    if let (TimePoints::Labelling { times, .. }, Some((file, _))) = (&job.time_points, &origin) {
        let times = times
            .as_ref()
            .map(|name| file.cell_column(name))
            .transpose()?
            .map_or(Ok(vec![1.0; cells]), |column| column.to_times());
        pairs = pairs.from_labelling(
            &times
                .map_err(|_| ForecastError::LabellingTime)?
                .iter()
                .map(|time| *time as f32)
                .collect::<Vec<_>>(),
        )?;
    }
    monitor.note(format!("Read {cells} cells, and kept {} of {all} genes.", pairs.genes().len()));

    let write = |path: &Path| {
        let names = |(file, rows): &(AnnData, Vec<usize>)| {
            rows.iter().map(|row| file.names(Axis::Cells)[*row].clone()).collect()
        };
        let names: Vec<String> = origin
            .as_ref()
            .map_or_else(|| (1..=cells).map(|cell| format!("cell{cell}")).collect(), names);
        let mut start = AnnDataWriter::create(path, &names, pairs.genes())?;
        start.dense("X", pairs.matrices()[usize::from(is_labelling)].view())?;
        if let Some((file, rows)) = &origin {
            for name in file.columns(Axis::Cells) {
                start.column(
                    Axis::Cells,
                    &name,
                    &file
                        .column(Axis::Cells, &name)?
                        .select(&rows.iter().copied().map(Some).collect::<Vec<_>>()),
                )?;
            }
            crate::geometry::embeddings(file, rows)?.iter().try_for_each(|(name, places)| {
                start.dense(&format!("obsm/X_{name}"), places.view())
            })?;
        }
        start.finish().map(drop)
    };
    let start = AnnData::stand_in_for(&sources[0].path, scratch, write)?;
    Ok(Read { pairs, start, paths: sources.iter().map(|source| source.path.clone()).collect() })
}

fn layers(file: AnnData, [earlier, later]: [Option<&str>; 2]) -> Result<Raw, Error> {
    let matrices =
        [file.matrix(earlier)?.values().to_dense(), file.matrix(later)?.values().to_dense()];
    let rows = (0..matrices[0].nrows()).collect();
    Ok(Raw { genes: file.genes().unique_names(), matrices, origin: Some((file, rows)) })
}

fn matched([first, second]: [AnnData; 2]) -> Result<Raw, Error> {
    let (own, other): (Vec<usize>, Vec<usize>) =
        match_cells(first.names(Axis::Cells), second.names(Axis::Cells))?.into_iter().unzip();
    let columns =
        match_features(Kind::Rna, first.names(Axis::Features), second.names(Axis::Features));
    let shape = |file: &AnnData| [Axis::Cells, Axis::Features].map(|axis| file.names(axis).len());
    if shape(&first) != shape(&second) {
        return Err(ForecastError::Shapes(shape(&first), shape(&second)).into());
    }
    let rows = |file: &AnnData, rows: &[usize]| {
        Ok::<_, Error>(file.matrix(None)?.values().to_dense().select(ndarray::Axis(0), rows))
    };
    let matrices =
        [rows(&first, &own)?, rows(&second, &other)?.select(ndarray::Axis(1), &columns?)];
    Ok(Raw { genes: first.genes().unique_names(), matrices, origin: Some((first, own)) })
}

/// The genes are the rows, as RNAForecaster has them, unless only the columns are as many as the names.
fn unnamed(files: &[Source; 2], names: &Path) -> Result<Raw, Error> {
    let (genes, [first, second]) =
        (read_names(names)?, [read_unnamed(&files[0].path)?, read_unnamed(&files[1].path)?]);
    if first.dim() != second.dim() {
        return Err(ForecastError::Shapes(first.dim().into(), second.dim().into()).into());
    }
    let matrices = [first, second].map(|values| {
        if values.nrows() == genes.len() || values.ncols() != genes.len() {
            values.reversed_axes()
        } else {
            values
        }
    });
    DataError::check_length("the list of genes", genes.len(), matrices[0].ncols())?;
    Ok(Raw { genes, matrices, origin: None })
}
