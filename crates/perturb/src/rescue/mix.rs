//! How far an edit restores the lineages' shares of the terminal cells.

use dynavelo_core::Fitted;
use dynavelo_trajectory::Fates;
use ndarray::Array1;
use statrs::distribution::{ChiSquared, ContinuousCDF};

use super::Genotypes;

/// A replay moves a lineage by about half as much as an experiment does.
const UNDERESTIMATE: f32 = 2.0;
const MOST_P: f64 = 0.001;

/// The terminal types of the replayed mutant.
pub(super) struct MixGap {
    shares: Genotypes<Array1<f32>>,
}

impl MixGap {
    /// `None` if sampling could explain the gap, or if some pair of animals differs the other way.
    pub fn new(fates: &Fates, samples: Genotypes<&[&Fitted]>) -> Option<Self> {
        let cells_in = |sample: &&Fitted| {
            let groups = sample.groups();
            let sizes = groups.sizes();
            let size = |name: &str| {
                groups.names().iter().position(|own| own == name).map_or(0, |at| sizes[at])
            };
            Array1::from_iter(fates.names().map(|name| size(name) as f32))
        };
        let animals = samples.map(|side| Vec::from_iter(side.iter().map(cells_in)));
        let counts = animals
            .as_ref()
            .map(|side| side[1..].iter().fold(side[0].clone(), |sum, own| sum + own));
        let as_shares = |counts: &Array1<f32>| counts / counts.sum();
        let shares = counts.as_ref().map(as_shares);
        let gap = &shares.wild_type - &shares.mutant;

        let pooled = as_shares(&(&counts.mutant + &counts.wild_type));
        let square = (gap.pow2() / pooled).sum()
            / (counts.mutant.sum().recip() + counts.wild_type.sum().recip());
        let law = ChiSquared::new(gap.len() as f64 - 1.0).ok()?;
        let places =
            animals.map(|side| Vec::from_iter(side.iter().map(|own| as_shares(own).dot(&gap))));
        let is_consistent =
            places.mutant.iter().all(|own| places.wild_type.iter().all(|other| own < other));
        (is_consistent && law.sf(f64::from(square)) < MOST_P).then_some(Self { shares })
    }

    /// The share of the squared gap that is closed if each lineage gains this share of its cells.
    pub fn closed(&self, changes: &Array1<f32>) -> f32 {
        let Genotypes { mutant, wild_type } = &self.shares;
        let after = mutant * &changes.mapv(|change| (1.0 + UNDERESTIMATE * change).max(0.0));
        let after = &after / after.sum().max(f32::MIN_POSITIVE);
        1.0 - (wild_type - after).pow2().sum() / (wild_type - mutant).pow2().sum()
    }
}
