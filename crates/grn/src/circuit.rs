//! A regulatory circuit: which TF drives each feature, and how sure that is.

mod evidence;
mod priors;
mod production;
mod selection;

use dynavelo_core::monitor::Monitor;
use dynavelo_core::random::{Generator, Seed};
use dynavelo_core::stats::thinned;
use dynavelo_core::{Features, Fitted, Kind, NamedEdge};
use ndarray::{Array2, ArrayView1, Axis};
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use self::evidence::Correlations;
pub use self::evidence::Evidence;
use self::priors::Priors;
pub use self::production::{Measurements, Transcripts};
use self::selection::{Effect, Selector, mean_slopes, probabilities};
use crate::scope::known_edges;
use crate::{Block, GrnError};

const DRAWS: usize = 32;
const TARGETS_AT_ONCE: usize = 64;
/// A prior's weight is learned in this many refits of this many targets.
const PRIOR_ROUNDS: usize = 4;
const TARGETS_FOR_PRIOR: usize = 512;

/// Signed edges from TFs and motifs to every feature, each with a probability. docs/grn.md has the method.
///
/// ```
/// use dynavelo_grn::core::example;
/// use dynavelo_grn::core::monitor::Silent;
/// use dynavelo_grn::{Block, Circuit};
///
/// let fitted = example::wild_type();
/// let circuit = Circuit::of(&fitted, &Silent)?;
/// // FateA and FateB, on Marker.
/// let edges = circuit.edges(Block { regulators: &[1, 2], targets: &[3] });
/// assert!(edges.probabilities[[0, 0]] > 0.9 && edges.effects[[0, 0]] > 0.5);
/// assert!(edges.probabilities[[1, 0]] < 0.5);
/// # Ok::<(), dynavelo_grn::GrnError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Circuit {
    features: Features,
    regulators: Vec<usize>,
    /// Features × regulators.
    edges: CircuitEdges,
    draws: Vec<Wiring>,
    horizon: f32,
    prior_weight: f32,
}

/// Two figures for each of some edges.
#[derive(Clone, Debug, PartialEq)]
pub struct CircuitEdges {
    /// The expected change in the target's production for one of the regulator, both in standard deviations.
    pub effects: Array2<f32>,
    /// That the edge exists.
    pub probabilities: Array2<f32>,
}

/// One circuit that the data allow: for each of [`Circuit::regulators`], its targets.
pub type Wiring = Vec<Vec<Link>>;

/// An edge of a [`Wiring`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    /// The feature.
    pub target: usize,
    /// The change in its production for one unit of the regulator, both as measured.
    pub slope: f32,
}

/// The fit of some consecutive targets.
struct Part {
    edges: CircuitEdges,
    /// For each draw, each link with its regulator's position.
    links: Vec<Vec<(usize, Link)>>,
}

impl Circuit {
    /// From one sample's levels and velocities alone.
    pub fn of(fitted: &Fitted, monitor: &dyn Monitor) -> Result<Self, GrnError> {
        Self::new(&Evidence::new(fitted, &Measurements::default())?, &[], monitor)
    }

    /// `prior` lists candidate edges. The data decide how much it counts.
    pub fn new(
        evidence: &Evidence,
        prior: &[NamedEdge],
        monitor: &dyn Monitor,
    ) -> Result<Self, GrnError> {
        monitor.stage("Fitting the circuit")?;
        let features = evidence.features;
        let regulators = &evidence.regulators;
        let listed =
            if prior.is_empty() { Vec::new() } else { known_edges(prior, features, monitor)? };
        let mut priors = Priors::new(features, regulators, &listed);
        let correlations = &evidence.correlations();
        let first_motif =
            regulators.partition_point(|feature| features.kind(*feature) == Kind::Rna);
        let selector = Selector { correlations, cells: evidence.cells(), first_motif };

        let mut with_motifs = regulators[..first_motif].to_vec();
        with_motifs.retain(|gene| features.with_partners(*gene).len() > 1);
        let beside_own_past = |targets| {
            (targets, probabilities(&selector.effects(targets, &priors.with_own_past(targets))))
        };
        for (targets, found) in
            with_motifs.par_chunks(TARGETS_AT_ONCE).map(beside_own_past).collect::<Vec<_>>()
        {
            priors.direct(targets, &found);
        }

        let with_candidates = thinned(&priors.listed_targets(), TARGETS_FOR_PRIOR);
        if !with_candidates.is_empty() {
            for _ in 0..PRIOR_ROUNDS {
                monitor.check()?;
                let of_targets = |targets| {
                    (targets, probabilities(&selector.effects(targets, &priors.of(targets))))
                };
                let found: Vec<_> =
                    with_candidates.par_chunks(TARGETS_AT_ONCE).map(of_targets).collect();
                priors.learn_enrichment(&found);
            }
            monitor.note(format!(
                "The data bear the prior out at {:.1} to 1, so it counts that much.",
                priors.enrichment
            ));
        }
        let whole = fit(&selector, &priors, features);
        let by_regulator = |links: Vec<(usize, Link)>| {
            let mut wiring = vec![Vec::new(); regulators.len()];
            for (regulator, link) in links {
                wiring[regulator].push(link);
            }
            wiring
        };
        Ok(Self {
            features: features.clone(),
            regulators: regulators.clone(),
            edges: whole.edges,
            draws: whole.links.into_iter().map(by_regulator).collect(),
            horizon: evidence.horizon,
            prior_weight: priors.enrichment,
        })
    }

    /// The features that may regulate, in ascending order.
    pub fn regulators(&self) -> &[usize] {
        &self.regulators
    }

    /// Equally likely circuits. What they differ in is not known.
    pub fn draws(&self) -> &[Wiring] {
        &self.draws
    }

    /// The model's time in which a feature follows its production.
    pub fn horizon(&self) -> f32 {
        self.horizon
    }

    /// How many times as likely the prior made its edges. One if it was of no use.
    pub fn prior_weight(&self) -> f32 {
        self.prior_weight
    }

    /// Regulators × targets. A gene's row includes its motifs, and a gene that is no regulator has zeros.
    pub fn edges(&self, block: Block) -> CircuitEdges {
        let shape = (block.regulators.len(), block.targets.len());
        let mut effects = Array2::zeros(shape);
        let mut absent = Array2::<f32>::ones(shape);
        for (row, regulator) in block.regulators.iter().enumerate() {
            let mut own = self.features.with_partners(*regulator);
            own.retain(|feature| {
                feature == regulator || self.features.kind(*feature) == Kind::Motif
            });
            for place in
                own.iter().filter_map(|feature| self.regulators.binary_search(feature).ok())
            {
                for (column, target) in block.targets.iter().enumerate() {
                    effects[[row, column]] += self.edges.effects[[*target, place]];
                    absent[[row, column]] *= 1.0 - self.edges.probabilities[[*target, place]];
                }
            }
        }
        CircuitEdges { effects, probabilities: 1.0 - absent }
    }
}

fn fit(selector: &Selector, priors: &Priors, features: &Features) -> Part {
    let of_targets = |targets: &[usize]| {
        let effects =
            selector.effects(targets, &priors.beside_rivals(targets, selector.correlations));
        let mut links = vec![Vec::new(); DRAWS];
        for (row, target) in targets.iter().enumerate() {
            let random = &mut Seed(0).named(&features.label(*target)).generator();
            for effect in &effects {
                draw_links(effect, row, *target, selector.correlations, random, &mut links);
            }
        }
        Part {
            edges: CircuitEdges {
                effects: mean_slopes(&effects),
                probabilities: probabilities(&effects),
            },
            links,
        }
    };
    let all = Vec::from_iter(0..features.count());
    let mut parts = all.par_chunks(TARGETS_AT_ONCE).map(of_targets).collect::<Vec<_>>().into_iter();
    let mut whole = parts.next().expect("there are features");
    for part in parts {
        whole.edges.effects.append(Axis(0), part.edges.effects.view()).expect("of one width");
        whole
            .edges
            .probabilities
            .append(Axis(0), part.edges.probabilities.view())
            .expect("of one width");
        for (all, own) in whole.links.iter_mut().zip(part.links) {
            all.extend(own);
        }
    }
    whole
}

/// Gives each regulator its share of the draws, as exactly as they allow.
fn draw_links(
    effect: &Effect,
    row: usize,
    target: usize,
    correlations: &Correlations,
    random: &mut Generator,
    links: &mut [Vec<(usize, Link)>],
) {
    let mut draws = Vec::from_iter(0..DRAWS);
    draws.shuffle(random);
    let chances: ArrayView1<f32> = effect.chances.row(row);
    let mut owed: f32 = random.random();
    for (regulator, chance) in chances.iter().enumerate() {
        owed += chance * DRAWS as f32;
        while owed >= 1.0
            && let Some(draw) = draws.pop()
        {
            owed -= 1.0;
            let error = effect.errors[row] * random.sample::<f32, _>(StandardNormal);
            let unit = correlations.target_units[target] / correlations.regulator_units[regulator];
            if unit.is_finite() {
                links[draw].push((
                    regulator,
                    Link { target, slope: (effect.slopes[[row, regulator]] + error) * unit },
                ));
            }
        }
    }
}
