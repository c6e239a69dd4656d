use dynavelo_core::dynamics::joined;
use dynavelo_core::stats::percentile;
use dynavelo_core::{Features, Fitted, Kind, Moments};

use crate::PerturbError;

/// Quantiles are taken from this many cells.
const MOST_CELLS: usize = 5000;
const LARGEST_VALUE: f32 = 1e4;

/// How far a feature is moved.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Level {
    /// This share of its excess over the lowest value in any cell stays: 0 is the paper's knock-out,
    /// and 0.5 a heterozygote. For RNA, the share is of counts.
    Dose(f32),
    /// Cells below this quantile are raised to it. For RNA, it is that of the cells that express the gene.
    Quantile(f32),
    /// Every cell gets this value, as in Dynamo. A TF's motifs are left as they are.
    Value(f32),
    /// Likewise, in standard deviations from the feature's mean.
    ZScore(f32),
}

/// A change to one feature.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edit {
    /// The feature.
    pub feature: usize,
    kind: Kind,
    level: Level,
    /// The lowest value, the quantile, or the value of the z-score.
    bound: f32,
}

impl Edit {
    /// As [`apply`](Self::apply) for the mean of many cells, which goes no lower than `lowest`.
    pub(crate) fn apply_above(&self, value: f32, lowest: f32) -> f32 {
        match self.level {
            Level::Dose(_) => Self { bound: lowest, ..*self }.apply(value),
            _ => self.apply(value),
        }
    }

    /// What a cell's value becomes.
    pub fn apply(&self, value: f32) -> f32 {
        let bound = self.bound;
        match self.level {
            Level::Quantile(_) => value.max(bound),
            Level::Value(value) => value,
            Level::ZScore(_) => bound,
            Level::Dose(dose) if dose == 1.0 || value <= bound => value,
            Level::Dose(dose) if self.kind == Kind::Rna => {
                bound + (dose * (value - bound).exp_m1()).ln_1p()
            }
            Level::Dose(dose) => bound + dose * (value - bound),
        }
    }
}

/// Edits that are made at once.
#[derive(Clone, Debug, PartialEq)]
pub struct Perturbation {
    /// Its name in results.
    pub name: String,
    /// At most one for each feature.
    pub edits: Vec<Edit>,
    /// The only cell types that are edited, if not all are.
    pub groups: Option<Vec<usize>>,
}

impl Perturbation {
    /// Several at once, in all cells. Where two edit one feature, the first counts.
    pub fn together(parts: impl IntoIterator<Item = Self>) -> Self {
        let (names, edits): (Vec<String>, Vec<Vec<Edit>>) =
            parts.into_iter().map(|part| (part.name, part.edits)).unzip();
        let mut edits = edits.concat();
        edits.sort_by_key(|edit| edit.feature);
        edits.dedup_by_key(|edit| edit.feature);
        Self { name: names.join("+"), edits, groups: None }
    }

    /// Whether it edits cells of this type.
    pub fn covers(&self, group: usize) -> bool {
        self.groups.as_ref().is_none_or(|groups| groups.contains(&group))
    }

    /// The features that it edits.
    pub fn features(&self) -> Vec<usize> {
        self.edits.iter().map(|edit| edit.feature).collect()
    }

    /// Whether it edits a feature of this kind.
    pub fn moves(&self, kind: Kind) -> bool {
        self.edits.iter().any(|edit| edit.kind == kind)
    }

    /// Edits these cells' values in each modality.
    pub fn apply(&self, inputs: &mut [ndarray::Array2<f32>]) {
        for edit in &self.edits {
            let (modality, column) = locate(inputs, edit.feature);
            inputs[modality].column_mut(column).mapv_inplace(|value| edit.apply(value));
        }
    }
}

/// What moves with `targets`: each gene and its motifs, or a motif alone.
pub fn moved_features(features: &Features, targets: &[usize]) -> Vec<usize> {
    let own = |target: &usize| {
        if features.kind(*target) == Kind::Rna {
            features.with_partners(*target)
        } else {
            vec![*target]
        }
    };
    targets.iter().flat_map(own).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

/// A feature's modality and its column there.
pub(crate) fn locate(inputs: &[ndarray::Array2<f32>], feature: usize) -> (usize, usize) {
    feature.checked_sub(inputs[0].ncols()).map_or((0, feature), |motif| (1, motif))
}

/// What one [`Level`] means for each feature of some cells.
///
/// ```
/// use dynavelo_perturb::core::example;
/// use dynavelo_perturb::{Level, Levels};
///
/// let fitted = example::wild_type();
/// let heterozygote = Levels::new(&fitted, Level::Dose(0.5))?.perturbation(&[1], None);
/// // Eight counts of FateA become four.
/// assert!((heterozygote.edits[0].apply(8_f32.ln_1p()) - 4_f32.ln_1p()).abs() < 1e-6);
/// # Ok::<(), dynavelo_perturb::PerturbError>(())
/// ```
pub struct Levels<'a> {
    features: &'a Features,
    level: Level,
    bounds: Vec<f32>,
}

impl<'a> Levels<'a> {
    /// For the paper's knock-out, which takes a feature to its lowest value in any cell.
    pub fn knockout(fitted: &'a Fitted) -> Self {
        Self::new(fitted, Level::Dose(0.0)).expect("the dose is in range")
    }

    /// From those of a knock-out, without another look through the cells.
    pub(crate) fn at_dose(&self, dose: f32) -> Self {
        Self { features: self.features, level: Level::Dose(dose), bounds: self.bounds.clone() }
    }

    /// Looks through the cells.
    pub fn new(fitted: &'a Fitted, level: Level) -> Result<Self, PerturbError> {
        let (what, value) = match level {
            Level::Dose(dose) => ("dose", dose),
            Level::Quantile(quantile) => ("quantile", quantile),
            Level::Value(value) | Level::ZScore(value) if value.abs() <= LARGEST_VALUE => ("", 0.0),
            Level::Value(value) | Level::ZScore(value) => {
                return Err(PerturbError::TooLarge(value));
            }
        };
        if !(0.0..=1.0).contains(&value) {
            return Err(PerturbError::OutOfRange { what, value });
        }
        let data = fitted.data();
        let features = fitted.features();
        let mut bounds = vec![f32::MAX; features.count()];
        if let Level::Dose(_) = level {
            for cell in 0..data.cells() {
                let values = data.modalities().iter().flat_map(|modality| modality.gather(&[cell]));
                bounds
                    .iter_mut()
                    .zip(values)
                    .for_each(|(lowest, value)| *lowest = lowest.min(value));
            }
        } else if let Level::ZScore(score) = level {
            let moments = Moments::of(joined(&data.inputs(&fitted.some_cells(MOST_CELLS))).view());
            bounds = (moments.means() + moments.deviations() * score).to_vec();
        } else if let Level::Quantile(_) = level {
            let values = joined(&data.inputs(&fitted.some_cells(MOST_CELLS)));
            for (feature, column) in values.columns().into_iter().enumerate() {
                let mut counted: Vec<f32> = column
                    .iter()
                    .copied()
                    .filter(|value| features.kind(feature) == Kind::Motif || *value > 0.0)
                    .collect();
                bounds[feature] = if counted.is_empty() {
                    0.0
                } else {
                    percentile(&mut counted, 100.0 * f64::from(value))
                };
            }
        }
        Ok(Self { features, level, bounds })
    }

    /// Moves `targets` together, each gene with its motifs (equation 18), or `only` the features of one kind.
    pub fn perturbation(&self, targets: &[usize], only: Option<Kind>) -> Perturbation {
        let features = self.features;
        let mut moved = moved_features(features, targets);
        moved.retain(|feature| {
            matches!(self.level, Level::Dose(_) | Level::Quantile(_)) || targets.contains(feature)
        });
        moved.retain(|feature| only.is_none_or(|kind| features.kind(*feature) == kind));
        let edit = |feature| Edit {
            feature,
            kind: features.kind(feature),
            level: self.level,
            bound: self.bounds[feature],
        };
        Perturbation {
            name: features.joint_name(targets),
            edits: moved.into_iter().map(edit).collect(),
            groups: None,
        }
    }
}
