//! Which genes the model gets.

use dynavelo_core::names::{Examples, is_known_tf};
use dynavelo_io::{Axis, IoError};
use dynavelo_prep::variable_genes;

use super::PrepareSettings;
use super::sample::Sample;
use super::splicing::Velocity;
use crate::{Error, Monitor};

const PAPER_MIN_TF_CELLS: usize = 500;
/// A processed file with no more genes than this has had its genes chosen already.
const MOST_CHOSEN_GENES: usize = 5000;

/// A flag for each shared gene, for each reason to keep it.
pub(super) struct GeneChoice {
    pub variable: Vec<bool>,
    /// Detected in enough cells of some sample to count as expressed.
    pub expressed: Vec<bool>,
    pub tf: Vec<bool>,
    wanted: Vec<bool>,
    all: bool,
}

/// Gives all samples the genes that they have in common, in one order and under one name.
pub(super) fn share(samples: &mut [Sample], monitor: &Monitor) -> Result<(), Error> {
    let joins: Vec<_> = samples.iter().map(|sample| samples[0].genes.join(&sample.genes)).collect();
    let shared: Vec<usize> =
        (0..joins[0].len()).filter(|gene| joins.iter().all(|join| join[*gene].is_some())).collect();
    let fewest = samples.iter().map(|sample| sample.columns.len()).min().unwrap_or(0);
    if shared.is_empty() || 10 * shared.len() < fewest {
        let examples = samples
            .iter()
            .map(|sample| format!("{}{}", sample.prefix, Examples::of(&sample.genes.names)));
        return Err(Error::FewShared {
            what: "genes",
            shared: shared.len(),
            examples: examples.collect::<Vec<_>>().join("; "),
        });
    }
    for (sample, join) in samples.iter_mut().zip(joins) {
        if shared.len() < sample.columns.len() {
            monitor.note(format!(
                "{}{} genes are not in every sample, and are left out.",
                sample.prefix,
                sample.columns.len() - shared.len()
            ));
        }
        sample.keep_genes(&shared.iter().filter_map(|gene| join[*gene]).collect::<Vec<_>>());
    }
    let labels = samples[0].labels.clone();
    samples.iter_mut().for_each(|sample| sample.labels.clone_from(&labels));
    Ok(())
}

impl GeneChoice {
    pub fn new(samples: &[Sample], settings: &PrepareSettings) -> Result<Self, Error> {
        let (genes, is_processed) = (&samples[0].genes, samples[0].totals.is_none());
        let marked: Option<Vec<_>> = samples
            .iter()
            .map(|sample| flags(sample, "highly_variable").filter(|_| is_processed))
            .collect();
        let marked = marked.map(|marked| {
            (0..genes.names.len())
                .map(|gene| marked.iter().any(|flags| flags[gene]))
                .collect::<Vec<_>>()
        });
        let variable = marked.filter(|marked| marked.contains(&true)).unwrap_or_else(|| {
            variable_genes(
                &samples.iter().map(|sample| &sample.expression).collect::<Vec<_>>(),
                settings.variable_genes,
            )
        });
        let mut expressed = vec![false; genes.names.len()];
        for sample in samples {
            let least = settings
                .min_tf_cells
                .unwrap_or(PAPER_MIN_TF_CELLS.min(sample.rows.len().div_ceil(10)));
            let detected = sample.expression.column_sums(|value| f64::from(value > 0.0));
            expressed
                .iter_mut()
                .zip(detected)
                .for_each(|(expressed, cells)| *expressed |= cells >= least as f64);
        }
        let mut wanted = vec![false; genes.names.len()];
        for name in &settings.keep_genes {
            wanted[genes.find(name).map_err(IoError::in_file(samples[0].file.path()))?] = true;
        }
        let tf = genes
            .names
            .iter()
            .zip(&expressed)
            .map(|(name, expressed)| *expressed && is_known_tf(name))
            .collect();
        let all = settings.all_genes || (is_processed && genes.names.len() <= MOST_CHOSEN_GENES);
        Ok(Self { variable, expressed, tf, wanted, all })
    }

    /// The union of variable genes, each sample's velocity genes, expressed TFs and wanted genes.
    pub fn choose(
        &self,
        samples: &[Sample],
        velocities: &[Option<Velocity>],
        monitor: &Monitor,
    ) -> Result<Vec<usize>, Error> {
        if self.all {
            return Ok((0..self.variable.len()).collect());
        }
        let mut guided = vec![false; self.variable.len()];
        for (sample, velocity) in samples.iter().zip(velocities) {
            let own = match velocity {
                Some(velocity) => {
                    velocity.kinetics.iter().map(|fit| fit.is_velocity_gene).collect()
                }
                None => given_velocity_genes(sample)?,
            };
            guided.iter_mut().zip(own).for_each(|(guided, own)| *guided |= own);
        }
        let reasons = [&self.variable, &guided, &self.tf, &self.wanted];
        let chosen: Vec<usize> =
            (0..guided.len()).filter(|gene| reasons.iter().any(|reason| reason[*gene])).collect();
        let [variable, guided, tfs, wanted] =
            reasons.map(|reason| reason.iter().filter(|flag| **flag).count());
        monitor.note(format!("{} genes are kept: {variable} variable, {guided} with a velocity, {tfs} expressed TFs and {wanted} on request.", chosen.len()));
        Ok(chosen)
    }
}

/// A column of the file's gene annotations as flags.
fn flags(sample: &Sample, name: &str) -> Option<Vec<bool>> {
    let column = sample.file.column(Axis::Features, name).ok()?.select(&sample.columns);
    Some(column.to_numbers().into_iter().map(|flag| flag > 0.0).collect())
}

fn given_velocity_genes(sample: &Sample) -> Result<Vec<bool>, Error> {
    if !sample.file.has("layers/velocity") {
        return Ok(Vec::new());
    }
    let (guide, marked) = (sample.file.guide("velocity")?, flags(sample, "velocity_genes"));
    let is_known = |column: &Option<usize>| {
        column.is_some_and(|column| guide.genes().binary_search(&column).is_ok())
    };
    Ok(sample
        .columns
        .iter()
        .enumerate()
        .map(|(gene, column)| is_known(column) && marked.as_ref().is_none_or(|marked| marked[gene]))
        .collect())
}
