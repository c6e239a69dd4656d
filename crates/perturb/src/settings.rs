//! What a screen is to do.

use std::collections::HashMap;
use std::str::FromStr;

use dynavelo_core::monitor::Monitor;
use dynavelo_core::names::Examples;
use dynavelo_core::random::Seed;
use dynavelo_core::{Features, Kind, Selection};
use serde::{Deserialize, Serialize};

use crate::{Draws, Level, PerturbError};

const MOST_PERTURBATIONS: usize = 100_000;

/// The perturbations of an [`Experiment`](crate::Experiment).
#[derive(Clone, Debug, PartialEq)]
pub struct ScreenSettings {
    /// Each entry is one perturbation.
    pub genes: Selection,
    /// Whether to add every pair of them.
    pub pairs: bool,
    /// How far they are moved: one level for all, or one for each gene in the order of first mention.
    pub levels: Vec<Level>,
    /// The only kind of feature to move.
    pub only: Option<Kind>,
    /// The only cell type to edit.
    pub group: Option<String>,
    /// The cell type at which the edit starts. It holds in the types after that too.
    pub from: Option<String>,
    /// Whether the model is asked about every cell, also in a screen of over 20 perturbations.
    pub paper: bool,
    /// Posterior samples.
    pub draws: Draws,
    /// The slice of the screen to do.
    pub shard: Shard,
}

/// One of several equal slices of a screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "[usize; 2]", into = "[usize; 2]")]
pub struct Shard {
    /// From 1.
    pub number: usize,
    /// How many there are.
    pub count: usize,
}

impl ScreenSettings {
    /// Knock-outs of these genes in all cells, at the best estimates.
    pub fn knockouts(genes: Selection) -> Self {
        Self {
            genes,
            pairs: false,
            levels: vec![Level::Dose(0.0)],
            only: None,
            group: None,
            from: None,
            paper: false,
            draws: Draws { samples: 0, seed: Seed(0) },
            shard: Shard::WHOLE,
        }
    }

    /// Looks the genes up, and tells of those few that are named but cannot act through a circuit.
    pub fn describe(&self, features: &Features, monitor: &dyn Monitor) -> Result<(), PerturbError> {
        let mut genes =
            dynavelo_core::stats::distinct(self.targets(features)?.into_iter().flatten());
        genes.retain(|gene| features.kind(*gene) == Kind::Rna && !features.tfs().contains(gene));
        if !genes.is_empty() && self.genes != Selection::All {
            monitor.note(format!(
                "No effect on other genes is predicted for {}: only TFs regulate in the circuit. A list of your own TFs can add others.",
                Examples::of(genes.iter().map(|gene| features.name(*gene)))
            ));
        }
        Ok(())
    }

    /// The genes of each perturbation of the whole screen.
    pub fn targets(&self, features: &Features) -> Result<Vec<Vec<usize>>, PerturbError> {
        let mut targets = self.genes.combinations(features)?;
        let count = targets.len();
        if !self.pairs {
            return Ok(targets);
        }
        if count * (count + 1) / 2 > MOST_PERTURBATIONS {
            return Err(PerturbError::TooManyPairs { genes: count });
        }
        for first in 0..count {
            for second in first + 1..count {
                targets.push([&targets[first][..], &targets[second]].concat());
            }
        }
        Ok(targets)
    }

    /// For each gene of `targets`, the position of its level.
    pub(crate) fn level_of_each(
        &self,
        targets: &[Vec<usize>],
    ) -> Result<HashMap<usize, usize>, PerturbError> {
        let genes = dynavelo_core::stats::distinct(targets.iter().flatten().copied());
        let levels = self.levels.len();
        if levels != 1 && levels != genes.len() {
            return Err(PerturbError::LevelCount { levels, genes: genes.len() });
        }
        Ok(genes.into_iter().zip((0..levels).cycle()).collect())
    }
}

impl Shard {
    /// All of a screen.
    pub const WHOLE: Self = Self { number: 1, count: 1 };

    /// Its positions among this many perturbations.
    pub(crate) fn of(self, perturbations: usize) -> Result<std::ops::Range<usize>, PerturbError> {
        let Self { number, count } = self;
        if !(1..=count).contains(&number) || count > perturbations {
            return Err(PerturbError::Shard { number, count, perturbations });
        }
        Ok((number - 1) * perturbations / count..number * perturbations / count)
    }
}

impl FromStr for Shard {
    type Err = PerturbError;

    /// From `2/8`.
    fn from_str(text: &str) -> Result<Self, PerturbError> {
        let parsed = text.split_once('/').and_then(|(number, count)| {
            Some(Self { number: number.parse().ok()?, count: count.parse().ok()? })
        });
        parsed
            .filter(|shard| (1..=shard.count).contains(&shard.number))
            .ok_or_else(|| PerturbError::ShardSyntax { text: text.into() })
    }
}

impl From<[usize; 2]> for Shard {
    fn from([number, count]: [usize; 2]) -> Self {
        Self { number, count }
    }
}

impl From<Shard> for [usize; 2] {
    fn from(Shard { number, count }: Shard) -> Self {
        [number, count]
    }
}
