//! Spliced and unspliced counts, under each tool's names.

use dynavelo_core::monitor::Monitor;
use dynavelo_core::names::{Examples, Genes};
use dynavelo_core::{Csr, DataError, check_expression, present};
use dynavelo_prep::Splicing;

use crate::{AnnData, IoError};

/// The layers that a file has its splicing counts in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Layers {
    /// velocyto's and scVelo's.
    Spliced,
    /// kb-python's. Its ambiguous reads lie within exons, which velocyto counts as spliced.
    Mature,
    /// What alevin-fry's loaders make by default.
    UnsplicedBesideX,
}

impl Layers {
    fn of(file: &AnnData) -> Option<Self> {
        let has = |name: &str| file.has(&format!("layers/{name}"));
        let x_has_counts =
            || file.matrix(None).is_ok_and(|x| check_expression(&x) == Err(DataError::RawCounts));
        if has("spliced") && has("unspliced") {
            Some(Self::Spliced)
        } else if has("mature") && has("nascent") {
            Some(Self::Mature)
        } else {
            (has("unspliced") && x_has_counts()).then_some(Self::UnsplicedBesideX)
        }
    }
}

/// Whether a file has spliced and unspliced counts.
pub fn has_splicing(file: &AnnData) -> bool {
    Layers::of(file).is_some()
}

/// Those counts. A gene that was not measured has none.
pub fn read_splicing(file: &AnnData) -> Result<Splicing, IoError> {
    let read = |layer| Ok::<_, IoError>(measured(file.matrix(layer)?.into_values().into_sparse()));
    match Layers::of(file) {
        Some(Layers::Spliced) => {
            Ok(Splicing { spliced: read(Some("spliced"))?, unspliced: read(Some("unspliced"))? })
        }
        Some(Layers::Mature) => {
            let mut spliced = read(Some("mature"))?;
            if file.has("layers/ambiguous") {
                spliced = spliced.plus(&read(Some("ambiguous"))?);
            }
            Ok(Splicing { spliced, unspliced: read(Some("nascent"))? })
        }
        Some(Layers::UnsplicedBesideX) => {
            Ok(Splicing { spliced: read(None)?, unspliced: read(Some("unspliced"))? })
        }
        None => {
            let present = Examples::up_to(30, file.keys("layers")?);
            Err(IoError::NoSplicing { path: file.path().into(), present })
        }
    }
}

/// The file's genes, of which those without measured counts have no name, so that nothing pairs with them.
pub(super) fn measured_genes(file: &AnnData) -> Result<Genes, IoError> {
    let mut genes = file.genes();
    // Only a prepared file has such genes, and it lists its velocity genes.
    if file.has("var/velocity_genes") && Layers::of(file) == Some(Layers::Spliced) {
        for gene in unmeasured(&file.matrix(Some("spliced"))?.into_values().into_sparse()) {
            for names in [Some(&mut genes.names), genes.ids.as_mut()].into_iter().flatten() {
                names[gene].clear();
            }
        }
    }
    Ok(genes)
}

/// Says where the counts come from, unless that is from layers of their own names.
pub fn describe_splicing(file: &AnnData, monitor: &dyn Monitor) {
    let sources = match Layers::of(file) {
        Some(Layers::Mature) => {
            "mature plus ambiguous is taken as spliced, and nascent as unspliced"
        }
        Some(Layers::UnsplicedBesideX) => "X is taken as spliced, beside its layer unspliced",
        Some(Layers::Spliced) | None => return,
    };
    monitor.note(format!("In {}, {sources}.", file.path().display()));
}

/// The columns that are NaN throughout.
fn unmeasured(counts: &Csr) -> Vec<usize> {
    let [cells, genes] = counts.shape();
    let missing = counts.column_sums(|value| f64::from(value.is_nan()));
    (0..genes).filter(|gene| missing[*gene] >= cells as f64).collect()
}

/// With zeros in those columns.
fn measured(counts: Csr) -> Csr {
    let [cells, genes] = counts.shape();
    let mut columns = present(0..genes);
    for gene in unmeasured(&counts) {
        columns[gene] = None;
    }
    counts.into_selection(&present(0..cells), &columns)
}
