//! What a term of the loss is, and what it sees.

use burn::tensor::backend::Backend;
use dynavelo_backend::Rows;
use dynavelo_core::Multiome;
use dynavelo_core::random::Seed;

use crate::{Draw, Network, Outputs, Posterior};

/// One term of the loss. Its value for a batch is the mean of its values for the cells.
///
/// A batch is split into shards that run on separate threads, so a term sees one shard at a time.
///
/// ```
/// use dynavelo_model::backend::burn::tensor::backend::Backend;
/// use dynavelo_model::backend::{Compute, Rows};
/// use dynavelo_model::{Loss, LossTerm, Pass, Pooled, Training, example};
///
/// struct EarlyTimes;
///
/// impl<B: Backend> LossTerm<B> for EarlyTimes {
///     fn name(&self) -> String {
///         "early_times".into()
///     }
///
///     fn per_cell(&self, pass: &Pass<B>, _: &[Pooled<B>]) -> Rows<B> {
///         pass.posterior.mean().time
///     }
/// }
///
/// let compute = Compute::for_default_backend(None)?;
/// let (data, anchors) = example::cells();
/// let loss = Loss::anchored(&data, &anchors, None, Default::default())?.with(10.0, EarlyTimes);
/// let model = Training::new(&data, loss, example::plan(), &compute)?.run()?;
/// assert_eq!(model.settings()["weight_of_early_times"], 10.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait LossTerm<B: Backend>: Send + Sync {
    /// Its name in the training history.
    fn name(&self) -> String;

    /// For a term that looks at the way from z(0) to z(t): the fractions of t at which it wants
    /// [`Pass::waypoint`]. `seed` is the shard's.
    fn waypoints(&self, _seed: Seed) -> Vec<f64> {
        Vec::new()
    }

    /// For a term that compares cells: per-cell rows that it needs from the whole batch.
    fn pool(&self, _pass: &Pass<B>) -> Vec<Rows<B>> {
        Vec::new()
    }

    /// Its value for each cell of the shard, as `[cells, 1]`. `pooled` answers [`pool`](Self::pool).
    fn per_cell(&self, pass: &Pass<B>, pooled: &[Pooled<B>]) -> Rows<B>;
}

/// The forward pass of one shard of a batch.
#[derive(Clone, Debug)]
pub struct Pass<'a, B: Backend> {
    /// The data that the cell numbers refer to.
    pub data: &'a Multiome,
    /// The cells of the whole batch.
    pub batch: &'a [usize],
    /// The cells of this shard.
    pub cells: &'a [usize],
    /// Where `cells` begin in `batch`.
    pub offset: usize,
    /// Their observed values in each modality.
    pub inputs: Vec<Rows<B>>,
    /// Their posterior.
    pub posterior: Posterior<B>,
    /// The sample from it.
    pub draw: Draw<B>,
    /// What the network makes of that sample.
    pub outputs: Outputs<B>,
    /// The network, with gradients.
    pub network: Network<B>,
    /// For a term's own random draws. It differs between shards and steps.
    pub seed: Seed,
    pub(crate) waypoints: Vec<(f64, Rows<B>)>,
}

impl<B: Backend> Pass<'_, B> {
    /// The latent state at a fraction of each cell's time, if a term [asked](LossTerm::waypoints) for it.
    pub fn waypoint(&self, fraction: f64) -> Option<Rows<B>> {
        self.waypoints.iter().find(|(at, _)| *at == fraction).map(|(_, state)| state.clone())
    }
}

/// Rows that a term asked to have pooled.
#[derive(Clone, Debug)]
pub struct Pooled<B: Backend> {
    /// This shard's, with gradients.
    pub own: Rows<B>,
    /// The whole batch's, as constants.
    pub batch: Rows<B>,
}
