//! Which genes the model gets.

use dynavelo_core::monitor::Monitor;
use dynavelo_core::names::{Examples, Genes, is_known_tf};

use crate::{PrepError, PrepSettings, Sample, variable_genes};

const PAPER_MIN_TF_CELLS: usize = 500;
/// A processed matrix with no more genes than this has had its genes chosen already.
const MOST_CHOSEN_GENES: usize = 5000;

/// A flag for each shared gene, for each reason to keep it.
pub(crate) struct GeneChoice {
    pub variable: Vec<bool>,
    /// Detected in enough cells of some sample to count as expressed.
    pub expressed: Vec<bool>,
    /// An expressed TF, or one with a motif.
    pub tf: Vec<bool>,
    /// In the list of TFs, however rare.
    pub listed: Vec<bool>,
    pub candidate_regulators: Option<Vec<Vec<String>>>,
    pub guided: Vec<bool>,
    wanted: Vec<bool>,
    keeps_all: bool,
}

/// Gives all samples the genes that they have in common, in one order and under one name.
pub(crate) fn share_genes(
    samples: &mut [Sample],
    wanted: &[String],
    monitor: &dyn Monitor,
) -> Result<(), PrepError> {
    let mut genes = samples[0].genes.clone();
    let mut joins = Vec::new();
    for sample in &*samples {
        let join = genes.join(&sample.genes);
        genes.borrow_symbols(&sample.genes, &join);
        joins.push(join);
    }
    let is_shared = |gene: &usize| joins.iter().all(|join| join[*gene].is_some());
    let shared: Vec<usize> = (0..joins[0].len()).filter(is_shared).collect();
    let fewest = samples.iter().map(|sample| sample.columns.len()).min().unwrap_or(0);
    if shared.is_empty() || 10 * shared.len() < fewest {
        let names =
            |sample: &Sample| format!("{}{}", sample.prefix, Examples::of(&sample.genes.names));
        let examples = samples.iter().map(names).collect::<Vec<_>>().join("; ");
        return Err(PrepError::FewShared { what: "genes", shared: shared.len(), examples });
    }
    for name in wanted {
        let gene = genes.find(name).map_err(PrepError::about(&samples[0].origin))?;
        if let Some(lacking) = joins.iter().position(|join| join[gene].is_none()) {
            let problem = PrepError::KeptGeneAbsent { name: name.clone() };
            return Err(PrepError::about(&samples[lacking].origin)(problem));
        }
    }

    let labels = shared.iter().map(|gene| samples[0].labels[*gene].clone()).collect();
    let labels = Genes { names: labels, ids: None }.unique_names();
    let is_alone = samples.len() == 1;
    for (sample, join) in samples.iter_mut().zip(&joins) {
        let own: Vec<usize> = shared.iter().filter_map(|gene| join[*gene]).collect();
        if !is_alone {
            monitor.note(describe_shared(sample, &own));
        }
        sample.keep_genes(&own);
        sample.genes = genes.select(&shared);
        sample.labels.clone_from(&labels);
    }
    Ok(())
}

fn describe_shared(sample: &Sample, shared: &[usize]) -> String {
    let names = &sample.genes.names;
    let mut is_shared = vec![false; names.len()];
    for gene in shared {
        is_shared[*gene] = true;
    }
    let others = (0..names.len()).filter(|gene| !is_shared[*gene]).map(|gene| &names[gene]);
    let ending = match shared.len() == names.len() {
        true => String::new(),
        false => format!("; the others are left out ({})", Examples::of(others)),
    };
    format!(
        "{}{} of {} genes are in every sample{ending}.",
        sample.prefix,
        shared.len(),
        names.len()
    )
}

impl GeneChoice {
    /// From samples that are log-normalised and have the same genes. No gene is guided yet.
    pub fn new(samples: &[Sample], settings: &PrepSettings) -> Result<Self, PrepError> {
        let first = &samples[0];
        let count = first.genes.names.len();
        let is_processed = first.totals.is_none();
        let variable = marked_as_variable(samples).filter(|_| is_processed).unwrap_or_else(|| {
            let matrices: Vec<_> = samples.iter().map(|sample| &sample.expression).collect();
            variable_genes(&matrices, settings.variable_genes)
        });
        let mut expressed = vec![false; count];
        for sample in samples {
            let usual = PAPER_MIN_TF_CELLS.min(sample.rows.len().div_ceil(10));
            let least = settings.min_tf_cells.unwrap_or(usual) as f64;
            let detected = sample.expression.column_sums(|value| f64::from(value > 0.0));
            include(&mut expressed, detected.into_iter().map(|cells| cells >= least));
        }
        let mut wanted = vec![false; count];
        for name in &settings.keep_genes {
            wanted[first.genes.find(name).map_err(PrepError::about(&first.origin))?] = true;
        }
        let listed: Vec<bool> = match &settings.tfs {
            Some(tfs) => first.genes.marks(tfs)?,
            None => first.genes.names.iter().map(|name| is_known_tf(name)).collect(),
        };
        Ok(Self {
            variable,
            tf: (0..count).map(|gene| expressed[gene] && listed[gene]).collect(),
            listed,
            candidate_regulators: None,
            expressed,
            guided: vec![false; count],
            wanted,
            keeps_all: settings.all_genes || (is_processed && count <= MOST_CHOSEN_GENES),
        })
    }

    /// The union of variable genes, guided genes, expressed TFs and wanted genes.
    pub fn chosen(&self, monitor: &dyn Monitor) -> Vec<usize> {
        let all = 0..self.variable.len();
        if self.keeps_all {
            return all.collect();
        }
        let reasons = [&self.variable, &self.guided, &self.tf, &self.wanted];
        let chosen: Vec<usize> =
            all.filter(|gene| reasons.iter().any(|reason| reason[*gene])).collect();
        let [variable, guided, tfs, wanted] =
            reasons.map(|reason| reason.iter().filter(|flag| **flag).count());
        monitor.note(format!(
            "{} genes are kept: {variable} variable, {guided} with a velocity, {tfs} expressed TFs and {wanted} on request.",
            chosen.len()
        ));
        chosen
    }
}

/// Sets the flags that are set in `more`.
pub(crate) fn include(flags: &mut [bool], more: impl IntoIterator<Item = bool>) {
    for (flag, is_set) in flags.iter_mut().zip(more) {
        *flag |= is_set;
    }
}

/// The genes that any sample marks, if every sample has marks and there are some.
fn marked_as_variable(samples: &[Sample]) -> Option<Vec<bool>> {
    let mut marked = vec![false; samples[0].columns.len()];
    for sample in samples {
        include(&mut marked, sample.flags(sample.highly_variable.as_ref()?));
    }
    marked.contains(&true).then_some(marked)
}
