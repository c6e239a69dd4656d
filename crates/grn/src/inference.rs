//! The network of each group of cells (equations 14 to 16, and 19 and 20).

use dynavelo_core::derivatives::Differentiable;
use dynavelo_core::dynamics::DynamicsError;
use dynavelo_core::monitor::Monitor;
use dynavelo_core::stats::thinned;
use dynavelo_core::{Fitted, Kind, Selection, with_total};
use ndarray::{Array2, ArrayView1, Axis};

use crate::activity::activities;
use crate::scales::EDGES_AT_ONCE;
use crate::scope::Allowed;
use crate::tally::Tally;
use crate::{
    Block, Circuit, Edge, GrnError, JacobianSum, Jacobians, Network, Regression, Scales, Scope,
};

/// The most edges whose spread over cells is computed.
const MOST_DETAILED: usize = 1_500_000;
/// A credible edge has this probability, and its regulator this share of its highest activity.
const CREDIBLE: f32 = 0.5;
const ACTIVE: f32 = 0.25;
/// Beside credible edges, Jacobians are means over about this many cells. They cost far more than the circuit.
const CELLS_BESIDE_A_CIRCUIT: usize = 400;
const KNOCKOUTS_AT_ONCE: usize = 128;

/// A source of knock-out effects. `dynavelo_perturb::ModelKnockouts` is the model's own.
pub trait Knockouts {
    /// Minus the mean change in each target's velocity in `cells`, when each regulator is knocked out.
    fn effects(&self, cells: &[usize], block: Block) -> Result<Array2<f32>, DynamicsError>;
}

/// What edges are ranked by.
#[derive(Clone, Copy)]
pub enum Score<'a> {
    /// This circuit's edges, as far as their regulators are on in each group.
    Circuit(&'a Circuit),
    /// A ridge regression of where the model says each feature is going, within each group.
    Regression,
    /// The Jacobian, scaled by the regulator's spread and the target's speed.
    Jacobian,
    /// The effect of a knock-out, scaled by the target's speed.
    Knockout(&'a dyn Knockouts),
}

/// All that an [`Inference`] needs.
#[derive(Clone)]
pub struct NetworkSettings<'a> {
    /// The edges and the cells.
    pub scope: Scope,
    /// The ranking.
    pub score: Score<'a>,
    /// The most edges to keep over all groups. Past it, each keeps its strongest. Default 5 million.
    pub most_edges: usize,
    /// Whether to keep only a circuit's credible edges between genes.
    pub credible_only: bool,
}

impl<'a> NetworkSettings<'a> {
    /// For a circuit its credible edges, and for any other score all.
    pub fn new(score: Score<'a>) -> Self {
        let credible_only = matches!(score, Score::Circuit(_));
        Self { scope: Scope::default(), score, most_edges: 5_000_000, credible_only }
    }
}

/// The network of each group, and last that of all their cells.
///
/// ```
/// use dynavelo_grn::core::monitor::Silent;
/// use dynavelo_grn::core::{Selection, example};
/// use dynavelo_grn::{Circuit, NetworkSettings, Score, networks};
///
/// let fitted = example::wild_type();
/// let circuit = Circuit::of(&fitted, &Silent)?;
/// let mut settings = NetworkSettings::new(Score::Circuit(&circuit));
/// settings.scope.targets = Selection::parse("Marker");
///
/// let all = networks(&fitted, &settings, &Silent)?.pop().unwrap();
/// let strongest = all.rows(fitted.features()).next().unwrap();
/// assert_eq!((strongest.group, strongest.regulator), ("all", "FateA"));
/// # Ok::<(), dynavelo_grn::GrnError>(())
/// ```
pub fn networks(
    fitted: &Fitted<dyn Differentiable>,
    settings: &NetworkSettings,
    monitor: &dyn Monitor,
) -> Result<Vec<Network>, GrnError> {
    let mut networks = Vec::new();
    Inference::new(fitted, settings, monitor)?.stream(monitor, |finding| {
        if let Finding::Network(network) = finding {
            networks.push(network);
        }
        Ok::<_, GrnError>(())
    })?;
    Ok(networks)
}

/// As [`networks`], for those that are too large to hold.
///
/// ```
/// use dynavelo_grn::core::example;
/// use dynavelo_grn::core::monitor::Silent;
/// use dynavelo_grn::{Finding, GrnError, Inference, NetworkSettings, Score};
///
/// let fitted = example::wild_type();
/// let settings = NetworkSettings { most_edges: 8, ..NetworkSettings::new(Score::Regression) };
/// let mut scored = 0;
/// Inference::new(&fitted, &settings, &Silent)?.stream(&Silent, |finding| {
///     match finding {
///         Finding::Block(block) => scored += block.effects.len(),
///         Finding::Network(network) => assert_eq!(network.edges.len(), 2),
///     }
///     Ok::<_, GrnError>(())
/// })?;
/// assert_eq!(scored, 4 * 16);
/// # Ok::<(), GrnError>(())
/// ```
pub struct Inference<'a> {
    fitted: &'a Fitted<dyn Differentiable>,
    score: Score<'a>,
    most_edges: usize,
    credible_only: bool,
    /// Whether the Jacobians' spread over cells is computed.
    is_detailed: bool,
    regulators: Vec<usize>,
    targets: Vec<usize>,
    allowed: Allowed,
    /// The groups that share no cell.
    parts: Vec<(String, Vec<usize>)>,
    /// Those, and all their cells.
    groups: Vec<(String, Vec<usize>)>,
}

/// What an [`Inference`] hands over: for each group its blocks, and then its network.
#[derive(Debug)]
pub enum Finding<'a> {
    /// Every edge of some regulators.
    Block(ScoredBlock<'a>),
    /// The edges that are kept.
    Network(Network),
}

/// Some consecutive regulators × all targets.
#[derive(Debug)]
pub struct ScoredBlock<'a> {
    /// The group's name.
    pub group: &'a str,
    /// The position of the first among the chosen regulators.
    pub first: usize,
    /// The mean Jacobian.
    pub jacobian: Array2<f32>,
    /// The ranking, with its sign.
    pub effects: Array2<f32>,
}

/// What all groups are scored from.
struct Shared<'a> {
    jacobians: Jacobians<'a>,
    scales: Scales<'a>,
}

/// What one group is scored from.
struct Group<'a> {
    name: &'a str,
    cells: &'a [usize],
    sum: &'a JacobianSum,
    regression: Option<Regression<'a>>,
    /// How far each feature is on here, from 0 to 1.
    activity: ArrayView1<'a, f32>,
}

impl<'a> Inference<'a> {
    /// Looks up the names in `settings`. The work is left to [`stream`](Self::stream).
    pub fn new(
        fitted: &'a Fitted<dyn Differentiable>,
        settings: &NetworkSettings<'a>,
        monitor: &dyn Monitor,
    ) -> Result<Self, GrnError> {
        let scope = &settings.scope;
        let features = fitted.features();
        let mut regulators = scope.regulators.with_motifs(features)?;
        let targets = scope.targets.with_motifs(features)?;
        let is_detailed = regulators.len() < features.count()
            && regulators.len() * targets.len() <= MOST_DETAILED;
        if let Score::Circuit(circuit) = settings.score
            && settings.credible_only
            && scope.regulators == Selection::All
        {
            regulators = circuit.regulators().into();
        }
        let parts = scope.groups(fitted)?;
        Ok(Self {
            fitted,
            score: settings.score,
            most_edges: settings.most_edges,
            credible_only: settings.credible_only,
            is_detailed,
            regulators,
            targets,
            allowed: Allowed::new(scope, fitted.features(), monitor)?,
            groups: with_total(parts.clone(), |all, cells| all.extend(cells)),
            parts,
        })
    }

    /// The chosen regulators and targets.
    pub fn block(&self) -> Block<'_> {
        Block { regulators: &self.regulators, targets: &self.targets }
    }

    /// The number of networks.
    pub fn groups(&self) -> usize {
        self.groups.len()
    }

    /// The number of edges that each group has.
    pub fn edges(&self) -> usize {
        self.regulators.len() * self.targets.len()
    }

    /// Whether some that were asked for are left out for their number.
    pub fn is_cut(&self) -> bool {
        !self.credible_only && self.edges_kept() < self.edges()
    }

    /// The most that each keeps.
    pub fn edges_kept(&self) -> usize {
        self.edges().min(self.most_edges / self.groups())
    }

    /// Scores group after group.
    pub fn stream<E: From<GrnError>>(
        &self,
        monitor: &dyn Monitor,
        mut visit: impl FnMut(Finding) -> Result<(), E>,
    ) -> Result<(), E> {
        let jacobians = Jacobians::new(self.fitted.model(), self.fitted.data());
        let sums = self.sums(&jacobians, monitor)?;
        let scales = Scales::new(self.fitted).map_err(GrnError::from)?;
        let shared = Shared { jacobians, scales };
        let activities = activities(self.fitted, &self.parts, self.groups());
        let step = match self.score {
            Score::Knockout(_) => KNOCKOUTS_AT_ONCE,
            _ => (EDGES_AT_ONCE / self.targets.len()).max(1),
        };
        for (index, ((name, cells), (_, sum))) in self.groups.iter().zip(&sums).enumerate() {
            monitor.progress("Scoring", index, self.groups()).map_err(GrnError::from)?;
            let regression = match self.score {
                Score::Regression => Some(shared.scales.regression(cells).map_err(GrnError::from)?),
                _ => None,
            };
            let group = Group { name, cells, sum, regression, activity: activities.row(index) };
            let mut tally = Tally::new(self.edges_kept(), self.targets.len());
            for first in (0..self.regulators.len()).step_by(step) {
                monitor.check().map_err(GrnError::from)?;
                let rows = first..self.regulators.len().min(first + step);
                visit(Finding::Block(self.score_block(&shared, &group, rows, &mut tally)?))?;
            }
            visit(Finding::Network(tally.into_network(name, cells.len(), self.block())))?;
        }
        Ok(())
    }

    /// The sum of each group's Jacobians.
    fn sums(
        &self,
        jacobians: &Jacobians,
        monitor: &dyn Monitor,
    ) -> Result<Vec<(String, JacobianSum)>, GrnError> {
        let total: usize = self.parts.iter().map(|(_, cells)| cells.len()).sum();
        let thinning = if self.credible_only { total.div_ceil(CELLS_BESIDE_A_CIRCUIT) } else { 1 };
        let mut sums = Vec::new();
        let mut done = 0;
        for (name, cells) in &self.parts {
            monitor.progress("Jacobians", done, total)?;
            sums.push((
                name.clone(),
                jacobians.sum(
                    &thinned(cells, cells.len().div_ceil(thinning)),
                    self.is_detailed.then(|| self.block()),
                )?,
            ));
            done += cells.len();
        }
        Ok(with_total(sums, JacobianSum::add))
    }

    /// Scores the regulators at the positions `rows`, and offers their edges to `tally`.
    fn score_block<'g>(
        &self,
        shared: &Shared,
        group: &Group<'g>,
        rows: std::ops::Range<usize>,
        tally: &mut Tally,
    ) -> Result<ScoredBlock<'g>, GrnError> {
        let first = rows.start;
        let block = Block { regulators: &self.regulators[rows], targets: &self.targets };
        let (jacobian, members_agreeing) = shared.jacobians.mean(group.sum, block);
        let knockout = match self.score {
            Score::Knockout(knockouts) => Some(knockouts.effects(group.cells, block)?),
            _ => None,
        };
        let in_circuit = match self.score {
            Score::Circuit(circuit) => Some(circuit.edges(block)),
            _ => None,
        };
        let mut effects = match (&group.regression, &knockout) {
            _ if let Some(edges) = &in_circuit => {
                &edges.effects
                    * &group.activity.select(Axis(0), block.regulators).insert_axis(Axis(1))
            }
            (Some(regression), _) => shared.scales.effects(regression, block),
            (_, Some(knockout)) => shared.scales.shares_of_speed(knockout, block.targets),
            _ => shared.scales.scaled_jacobian(&jacobian, block),
        };
        let spread = group.sum.detail.as_ref().map(|detail| detail.of_rows(first, &jacobian));
        let cells = group.sum.cells as f32;

        for (row, &regulator) in block.regulators.iter().enumerate() {
            let features = self.fitted.features();
            let own = features.with_partners(regulator);
            // A gene's row speaks for its motifs.
            let is_active = group.activity[regulator] >= ACTIVE
                && (features.kind(regulator) == Kind::Rna || own.len() == 1);
            for (column, (&target, effect)) in
                block.targets.iter().zip(effects.row_mut(row)).enumerate()
            {
                let is_allowed = self.allowed.has(regulator, target);
                if !is_allowed || own.contains(&target) {
                    *effect = 0.0;
                }
                let at = [row, column];
                let probability = in_circuit.as_ref().map(|edges| edges.probabilities[at]);
                let is_credible = probability.is_none_or(|chance| chance >= CREDIBLE)
                    && is_active
                    && features.kind(target) == Kind::Rna;
                if !is_allowed || (self.credible_only && !is_credible) {
                    continue;
                }
                tally.offer(*effect, || Edge {
                    regulator,
                    target,
                    effect: *effect,
                    jacobian: jacobian[at],
                    magnitude: spread.as_ref().map(|spread| spread.magnitude[at] / cells),
                    cells_agreeing: spread.as_ref().map(|spread| spread.agreeing[at] / cells),
                    members_agreeing: members_agreeing.as_ref().map(|shares| shares[at]),
                    knockout: knockout.as_ref().map(|effects| effects[at]),
                    probability,
                });
            }
        }
        tally.end_block(&effects);
        Ok(ScoredBlock { group: group.name, first, jacobian, effects })
    }
}
