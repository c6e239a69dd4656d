//! Filling in and smoothing pooled scores, and dealing them out to their samples.

use std::ops::Range;

use dynavelo_core::monitor::Monitor;
use dynavelo_core::{DataError, Matrix, NamedMatrix};
use dynavelo_graph::{
    Embedding, Neighbours, Smoother, Spacing, StoredGeometry, layout, usual_components,
};
use ndarray::{Array2, Axis, s};

use super::pooled::{PeakScores, Scores};
use crate::Sample;
use crate::sample::MatchedAccessibility;

const PAPER_UMAP_NEIGHBOURS: usize = 50;

/// One sample's scores, with one motif for each expressed TF.
#[derive(Clone, Debug, PartialEq)]
pub struct PreparedMotifs {
    /// z-scores, under the RNA matrix's names of the cells and of the TFs.
    pub scores: NamedMatrix,
    /// If they are smoothed, the scores from before.
    pub unsmoothed: Option<Array2<f32>>,
    /// The motif that stands for each TF.
    pub motifs: Vec<String>,
    /// Each cell's number among the sample's prepared cells.
    pub cells: Vec<usize>,
    /// Each cell's row in the input.
    pub rows: Vec<usize>,
    /// If the scores were computed from peaks.
    pub from_peaks: Option<PeakScores>,
    /// A UMAP of the scores, unless a single sample came with a picture.
    pub umap: Option<Embedding>,
}

/// The motif that a TF gets.
pub(super) struct Chosen {
    /// Its column in the scores.
    pub column: usize,
    pub motif: String,
    pub tf: String,
}

impl Scores {
    /// Missing scores become zero, unless a motif has none at all. Smoothing stays within a sample.
    pub fn fill_and_smooth(
        &mut self,
        smoothing: usize,
        samples: &[MatchedAccessibility],
        monitor: &dyn Monitor,
    ) {
        let is_unscored =
            |motif: &usize| !self.z.column(*motif).iter().any(|score| score.is_finite());
        let unscored: Vec<usize> = (0..self.z.ncols()).filter(is_unscored).collect();
        let missing = self.z.iter().filter(|score| !score.is_finite()).count();
        if missing > 0 {
            self.z.mapv_inplace(|score| if score.is_finite() { score } else { 0.0 });
            monitor.note(format!(
                "{missing} of {} motif scores are missing; they count as 0, the expected z-score.",
                self.z.len()
            ));
        }
        if smoothing > 1 {
            self.unsmoothed = Some(self.z.clone());
            let places = match &self.from_peaks {
                Some(peaks) => peaks.lsi.clone(),
                None => components(&self.z),
            };
            for rows in ranges(samples) {
                let own = s![rows, ..];
                let smoother =
                    Smoother::nearest(&Neighbours::search(places.slice(own), smoothing - 1));
                let smoothed = smoother.smooth(&self.z.slice(own).to_owned().into());
                self.z.slice_mut(own).assign(&smoothed);
            }
            monitor.note(format!("Motif scores are smoothed over {smoothing} cells."));
        }
        for motif in unscored {
            self.z.column_mut(motif).fill(f32::NAN);
        }
    }

    /// Each sample's part of the `chosen` motifs' scores.
    pub fn deal_out(
        self,
        chosen: &[Chosen],
        samples: &[Sample],
        matched: Vec<MatchedAccessibility>,
        seed: u64,
    ) -> Result<Vec<PreparedMotifs>, DataError> {
        let columns: Vec<usize> = chosen.iter().map(|chosen| chosen.column).collect();
        let z = self.z.select(Axis(1), &columns);
        let needs_umap = matched.len() > 1 || matched[0].geometry.embeddings.is_empty();
        let umap = needs_umap
            .then(|| layout(components(&z).view(), PAPER_UMAP_NEIGHBOURS, Spacing::WIDE, seed));
        let umap_name = StoredGeometry::shared_umap_name(matched.iter().map(|own| &own.geometry));

        let mut parts = Vec::new();
        for ((rows, sample), own) in ranges(&matched).into_iter().zip(samples).zip(matched) {
            let part = |all: &Array2<f32>| all.slice(s![rows.clone(), ..]).to_owned();
            let cells = own.cells.iter().map(|cell| sample.cells[*cell].clone()).collect();
            let tfs = chosen.iter().map(|chosen| chosen.tf.clone()).collect();
            parts.push(PreparedMotifs {
                scores: NamedMatrix::new(cells, tfs, part(&z).into())?,
                motifs: chosen.iter().map(|chosen| chosen.motif.clone()).collect(),
                unsmoothed: self.unsmoothed.as_ref().map(|all| part(all).select(Axis(1), &columns)),
                cells: own.cells,
                rows: own.rows,
                from_peaks: self.from_peaks.as_ref().map(|all| PeakScores {
                    deviations: part(&all.deviations).select(Axis(1), &columns),
                    lsi: part(&all.lsi),
                }),
                umap: umap
                    .as_ref()
                    .map(|all| Embedding { name: umap_name.into(), places: part(all) }),
            });
        }
        Ok(parts)
    }
}

fn components(scores: &Array2<f32>) -> Array2<f32> {
    usual_components(&Matrix::from(scores.clone()).into_sparse())
}

/// Each sample's rows among the pooled scores.
fn ranges(samples: &[MatchedAccessibility]) -> Vec<Range<usize>> {
    let mut end = 0;
    let range = |sample: &MatchedAccessibility| {
        end += sample.cells.len();
        end - sample.cells.len()..end
    };
    samples.iter().map(range).collect()
}
