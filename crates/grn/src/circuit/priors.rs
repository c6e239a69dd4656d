//! How likely each edge is before the data are seen.

use dynavelo_core::{Features, Kind};
use ndarray::{Array2, Axis};

use super::evidence::Correlations;

/// Of a TF that has a motif, the share of its prior that goes to its RNA. The motif is nearer to what acts.
const RNA_SHARE: f32 = 0.05;
/// How far the listed edges may be favoured.
const MOST_ENRICHMENT: f32 = 50.0;
/// The weight of a TF's own motif, where it stands in for the TF's past.
const OWN_PAST: f32 = 20.0;
const DIRECTION_SHARPNESS: i32 = 3;
const JOINT_SHARPNESS: i32 = 2;

pub(super) struct Priors<'a> {
    features: &'a Features,
    regulators: &'a [usize],
    weights: Vec<f32>,
    /// For each target, the positions of its listed regulators.
    listed: Vec<Vec<usize>>,
    /// The weight of each regulator that is listed for some target, and zero for the others.
    covered: Vec<f32>,
    /// What a listed edge's prior is multiplied by.
    pub enrichment: f32,
    /// For some targets, a factor on each regulator.
    directions: Vec<Option<Vec<f32>>>,
}

impl<'a> Priors<'a> {
    /// `listed` has pairs of a regulator and a target. Each holds for the regulator's motifs too.
    pub fn new(features: &'a Features, regulators: &'a [usize], listed: &[(usize, usize)]) -> Self {
        let weight = |regulator: &usize| match features.kind(*regulator) {
            Kind::Rna if features.with_partners(*regulator).len() > 1 => RNA_SHARE,
            _ => 1.0,
        };
        let mut this = Self {
            features,
            regulators,
            weights: regulators.iter().map(weight).collect(),
            listed: vec![Vec::new(); features.count()],
            covered: vec![0.0; regulators.len()],
            enrichment: 1.0,
            directions: vec![None; features.count()],
        };
        for (regulator, target) in listed {
            let places = this.places_with_partners(*regulator);
            this.listed[*target].extend(places);
        }
        for places in &mut this.listed {
            places.sort_unstable();
            places.dedup();
            for place in places {
                this.covered[*place] = this.weights[*place];
            }
        }
        this
    }

    fn places_with_partners(&self, feature: usize) -> Vec<usize> {
        let own = self.features.with_partners(feature).into_iter();
        own.filter_map(|own| self.regulators.binary_search(&own).ok()).collect()
    }

    /// Targets × regulators. A motif follows its own genes alone, and no gene regulates itself.
    pub fn of(&self, targets: &[usize]) -> Array2<f32> {
        let mut priors = Array2::zeros((targets.len(), self.regulators.len()));
        for (target, mut row) in targets.iter().zip(priors.rows_mut()) {
            let own = self.places_with_partners(*target);
            if self.features.kind(*target) == Kind::Motif {
                for place in own.into_iter().filter(|place| self.regulators[*place] != *target) {
                    row[place] = 1.0;
                }
                continue;
            }
            row.assign(&ndarray::aview1(&self.weights));
            if let Some(factors) = &self.directions[*target] {
                row *= &ndarray::aview1(factors);
            }
            for place in &self.listed[*target] {
                row[*place] *= self.enrichment;
            }
            // A TF without a known motif is listed nowhere, which is nothing against it.
            let usual = 1.0 + (self.enrichment - 1.0) * self.listed_share(*target);
            for (prior, _) in
                row.iter_mut().zip(&self.covered).filter(|(_, weight)| **weight == 0.0)
            {
                *prior *= usual;
            }
            for place in own {
                row[place] = 0.0;
            }
        }
        priors
    }

    /// As [`of`](Self::of), favouring the regulators that still matter in a regression on all at once.
    ///
    /// One at a time, a TF's other targets can look as good as the TF.
    pub fn beside_rivals(&self, targets: &[usize], correlations: &Correlations) -> Array2<f32> {
        let Correlations { with_production, ridge, reliabilities, .. } = correlations;
        let mut slopes = with_production.select(Axis(0), targets).dot(&ridge.precision);
        for (target, mut row) in targets.iter().zip(slopes.rows_mut()) {
            ridge.leave_out(&self.places_with_partners(*target), row.view_mut());
            row.zip_mut_with(reliabilities, |slope, reliability| *slope *= *slope / reliability);
            let usual = row.mean().unwrap_or(0.0).max(1e-12);
            row.mapv_inplace(|square| (1.0 + square / usual).powi(JOINT_SHARPNESS));
        }
        self.of(targets) * slopes
    }

    /// Of the regulators that the list covers, the share that it has for this target.
    fn listed_share(&self, target: usize) -> f32 {
        let listed: f32 = self.listed[target].iter().map(|place| self.covered[*place]).sum();
        listed / self.covered.iter().sum::<f32>().max(f32::MIN_POSITIVE)
    }

    /// As [`of`](Self::of), where a gene's own motifs may explain it too.
    ///
    /// They measure its past. What follows from that past then adds nothing, and only its causes do.
    pub fn with_own_past(&self, targets: &[usize]) -> Array2<f32> {
        let mut priors = self.of(targets);
        for (row, target) in targets.iter().enumerate() {
            for place in self.places_with_partners(*target) {
                priors[[row, place]] =
                    if self.regulators[place] == *target { 0.0 } else { OWN_PAST };
            }
        }
        priors
    }

    /// Favours the regulators that had these `probabilities` beside each target's own past.
    pub fn direct(&mut self, targets: &[usize], probabilities: &Array2<f32>) {
        for (target, row) in targets.iter().zip(probabilities.rows()) {
            let factor = |regulator: &usize| {
                let places = self.places_with_partners(*regulator).into_iter();
                places.map(|place| row[place]).fold(1e-6, f32::max).powi(DIRECTION_SHARPNESS)
            };
            self.directions[*target] = Some(self.regulators.iter().map(factor).collect());
        }
    }

    pub fn listed_targets(&self) -> Vec<usize> {
        (0..self.listed.len()).filter(|target| !self.listed[*target].is_empty()).collect()
    }

    /// Sets the enrichment to what the probabilities of these sets of targets show. So a wrong list counts for nothing.
    pub fn learn_enrichment(&mut self, sets: &[(&[usize], Array2<f32>)]) {
        let mut found = 0.0;
        let mut expected = 0.0;
        let mut all = 0.0;
        for (&target, row) in
            sets.iter().flat_map(|(targets, rows)| targets.iter().zip(rows.rows()))
        {
            let places = &self.listed[target];
            let covered = row.iter().zip(&self.covered).filter(|(_, weight)| **weight > 0.0);
            let edges: f32 = covered.map(|(probability, _)| probability).sum();
            found += places.iter().map(|place| row[*place]).sum::<f32>();
            expected += edges * self.listed_share(target);
            all += edges;
        }
        // One more edge on either side keeps a short list from counting much.
        let odds = |listed: f32| (listed + 1.0) / (all - listed + 1.0);
        self.enrichment = (odds(found) / odds(expected)).clamp(1.0, MOST_ENRICHMENT);
    }
}
