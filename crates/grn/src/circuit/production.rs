//! What each cell is making now, as far as its measurements tell.

use dynavelo_core::dynamics::DynamicsError;
use dynavelo_core::{Csr, Fitted, Kind, Matrix};
use ndarray::s;

use crate::Observations;

/// An unspliced count weighs as much as this many spliced ones, as it alone has no lag.
const UNSPLICED_WEIGHT: f32 = 2.0;

/// What a sample has besides its model's input. It sharpens a circuit, and none of it is needed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Measurements {
    /// Its splicing counts.
    pub transcripts: Option<Transcripts>,
    /// If its motif scores are smoothed, those from before, in the same rows and columns.
    pub unsmoothed_motifs: Option<Matrix>,
}

/// Raw counts, in the rows and columns of a sample's RNA matrix.
#[derive(Clone, Debug, PartialEq)]
pub struct Transcripts {
    /// The spliced ones.
    pub spliced: Csr,
    /// The unspliced ones.
    pub unspliced: Csr,
}

impl From<Transcripts> for Measurements {
    fn from(transcripts: Transcripts) -> Self {
        Self { transcripts: Some(transcripts), unsmoothed_motifs: None }
    }
}

impl Transcripts {
    /// Layers of those names may have been centred or scaled.
    fn are_counts(&self) -> bool {
        let is_count = |value: &f32| value.is_finite() && *value >= 0.0;
        [&self.spliced, &self.unspliced].iter().all(|counts| counts.parts().2.iter().all(is_count))
    }
}

/// With each feature's production as `later`.
pub(super) fn observe(
    fitted: &Fitted,
    measurements: &Measurements,
) -> Result<Observations, DynamicsError> {
    let mut observed = Observations::new(fitted, &fitted.data().cells_by_name(), None)?;
    if let Some((scores, motifs)) =
        measurements.unsmoothed_motifs.as_ref().zip(fitted.data().modalities().get(1))
    {
        let rows = Vec::from_iter(observed.cells.iter().map(|cell| motifs.rows()[*cell]));
        let scores = Matrix::from(scores.sparse_part(&rows, motifs.columns())).to_dense();
        let mut levels = observed.now.slice_mut(s![.., fitted.features().of_kind(Kind::Motif)]);
        levels.zip_mut_with(&scores, |level, score| {
            *level = if score.is_finite() { *score } else { *level }
        });
    }
    if let Some(transcripts) = measurements.transcripts.as_ref().filter(|own| own.are_counts()) {
        add_unspliced(&mut observed, fitted, transcripts);
    }
    Ok(observed)
}

fn add_unspliced(
    observed: &mut Observations,
    fitted: &Fitted,
    Transcripts { spliced, unspliced }: &Transcripts,
) {
    let rna = fitted.data().rna();
    let rows = dynavelo_core::present(observed.cells.iter().map(|cell| rna.rows()[*cell]));
    let columns = dynavelo_core::present(rna.columns().iter().copied());
    let spliced = spliced.select(&rows, &columns);
    let mut unspliced = unspliced.select(&rows, &columns);
    let genes = columns.len();
    let sums = unspliced.column_sums(|count| f64::from(UNSPLICED_WEIGHT * count));
    let shares = sums
        .iter()
        .zip(spliced.column_sums(f64::from))
        .map(|(own, other)| (own / (own + other).max(1e-9)) as f32);
    let shares: Vec<f32> = shares.collect();

    // Onto the scale of expression: first by each cell's depth, and then by each gene's mean.
    let mut totals = vec![0.0; genes];
    let mut depths = Vec::new();
    let spliced_totals = spliced.row_sums();
    for (levels, counts) in observed.now.rows().into_iter().zip(&spliced_totals) {
        let mut depth = 0.0;
        for (total, level) in totals.iter_mut().zip(levels).filter(|(_, level)| **level > 0.0) {
            *total += level.exp_m1();
            depth += level.exp_m1();
        }
        depths.push(depth / counts.max(1.0));
    }
    unspliced.update(|cell, _, count| count * depths[cell]);
    let sums = unspliced.column_sums(f64::from);
    unspliced
        .update(|_, gene, value| value * totals[gene] / (sums[gene] as f32).max(f32::MIN_POSITIVE));

    let mut fresh = vec![0.0; genes];
    for (cell, (now, mut later)) in
        observed.now.rows().into_iter().zip(observed.later.rows_mut()).enumerate()
    {
        // The file of splicing counts may lack this cell.
        if spliced_totals[cell] == 0.0 {
            continue;
        }
        fresh.fill(0.0);
        for (gene, value) in unspliced.row(cell) {
            fresh[gene] = value;
        }
        for (gene, share) in shares.iter().enumerate() {
            let is_counted = now[gene] > 0.0 || fresh[gene] > 0.0;
            let level = if is_counted {
                ((1.0 - share) * now[gene].exp_m1() + share * fresh[gene]).ln_1p()
            } else {
                0.0
            };
            later[gene] = level + (1.0 - share) * (later[gene] - now[gene]);
        }
    }
}
