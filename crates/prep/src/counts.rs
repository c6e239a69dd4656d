//! Spliced and unspliced counts in the cells of a sample.

use dynavelo_core::names::Pairing;
use dynavelo_core::stats::percentile;
use dynavelo_core::{Csr, DataError, present};

use crate::{PrepError, Splicing, SplicingInput};

/// A droplet is empty if it has under this share of a good droplet's genes, also when set against its cell's.
const EMPTY_SHARE: f32 = 0.2;

pub(crate) struct SplicingCounts {
    pub origin: String,
    /// The input's row for each cell.
    pub rows: Vec<Option<usize>>,
    /// The input's column for each gene.
    pub columns: Vec<Option<usize>>,
    /// Whether the input is another than the RNA matrix.
    pub is_apart: bool,
    pub spliced: Form,
    pub unspliced: Form,
}

/// One form of the RNA, in all the input's columns.
pub(crate) struct Form {
    pub values: Csr,
    /// Each cell's total, unless the values are scaled already.
    pub totals: Option<Vec<f32>>,
}

impl SplicingCounts {
    /// `rna_origin` and `rna_is_counts` describe the RNA matrix.
    pub fn new(
        input: SplicingInput,
        rows: Vec<Option<usize>>,
        columns: Vec<Option<usize>>,
        rna_origin: &str,
        rna_is_counts: bool,
    ) -> Result<Self, PrepError> {
        let is_apart = matches!(input, SplicingInput::Apart { .. });
        let (origin, counts) = match input {
            SplicingInput::Layers(counts) => (rna_origin.into(), counts),
            SplicingInput::Apart { origin, counts, .. } => (origin, counts),
        };
        // Only the layers of a processed matrix can hold scaled values.
        let may_be_scaled = !is_apart && !rna_is_counts;
        let form = |values, what| {
            Form::new(values, &rows, may_be_scaled)
                .ok_or(PrepError::BadCounts { what })
                .map_err(PrepError::about(&origin))
        };
        let spliced = form(counts.spliced, "layer spliced")?;
        let unspliced = form(counts.unspliced, "layer unspliced")?;
        Ok(Self { origin, rows, columns, is_apart, spliced, unspliced })
    }
}

impl Form {
    /// `None` if a value is negative or not finite.
    fn new(whole: Csr, rows: &[Option<usize>], may_be_scaled: bool) -> Option<Self> {
        let (_, _, stored) = whole.parts();
        if !stored.iter().all(|value| value.is_finite() && *value >= 0.0) {
            return None;
        }
        // A few fractions are counts of ambiguous reads.
        let fractions = stored.iter().filter(|value| **value != (**value as i64) as f32).count();
        let is_scaled = may_be_scaled && 2 * fractions >= stored.len();
        let columns = present(0..whole.shape()[1]);
        let values = whole.into_selection(rows, &columns);
        Some(Self { totals: (!is_scaled).then(|| values.row_sums()), values })
    }
}

/// Pairs these `rows` of `cells` with the `droplets` that have splicing `counts`.
///
/// An unfiltered file has the barcodes of other libraries too, as empty droplets. Those are no partners.
pub(crate) fn pair_with_splicing(
    cells: &[String],
    rows: &[usize],
    expression: &Csr,
    droplets: &[String],
    counts: &Splicing,
) -> Result<Pairing, DataError> {
    let pairing = Pairing::of_rows(cells, rows, droplets)?;
    let genes = |(_, droplet): &(usize, usize)| {
        (counts.spliced.row(*droplet).len() + counts.unspliced.row(*droplet).len()) as f32
    };
    let ratio = |pair: &(usize, usize)| genes(pair) / expression.row(pair.0).len().max(1) as f32;
    let least = |measure: &dyn Fn(&(usize, usize)) -> f32| {
        EMPTY_SHARE * percentile(&mut Vec::from_iter(pairing.cells().iter().map(measure)), 95.0)
    };
    let least_genes = least(&genes);
    let least_ratio = least(&ratio);
    let is_full = |pair: &&(usize, usize)| genes(pair) >= least_genes || ratio(pair) >= least_ratio;
    let full = pairing.cells().iter().filter(is_full);
    let mut full: Vec<usize> = full.map(|(_, droplet)| *droplet).collect();
    // A few poor cells do not make a library.
    if 10 * full.len() > 9 * pairing.cells().len() {
        return Ok(pairing);
    }
    full.sort_unstable();
    let names: Vec<String> = full.iter().map(|droplet| droplets[*droplet].clone()).collect();
    Ok(Pairing::of_rows(cells, rows, &names)?.within(&full))
}
