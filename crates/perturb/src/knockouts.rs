use dynavelo_core::Fitted;
use dynavelo_core::dynamics::DynamicsError;
use dynavelo_grn::{Block, Knockouts};
use ndarray::Array2;

use crate::{Levels, Screen};

/// The model's own knock-outs (equations 19 and 20), for scoring a network by them.
///
/// ```
/// use dynavelo_perturb::ModelKnockouts;
/// use dynavelo_perturb::core::example;
/// use dynavelo_perturb::core::monitor::Silent;
/// use dynavelo_perturb::grn::{NetworkSettings, Score, networks};
///
/// let fitted = example::wild_type();
/// let knockouts = ModelKnockouts::new(&fitted);
/// let settings = NetworkSettings::new(Score::Knockout(&knockouts));
/// let strongest = networks(&fitted, &settings, &Silent)?[0].edges[0];
/// // FateA activates Marker.
/// assert!((strongest.regulator, strongest.target) == (1, 3) && strongest.effect > 0.0);
/// # Ok::<(), dynavelo_perturb::grn::GrnError>(())
/// ```
pub struct ModelKnockouts<'a> {
    levels: Levels<'a>,
    screen: Screen<'a>,
}

impl<'a> ModelKnockouts<'a> {
    /// Finds each feature's lowest value.
    pub fn new(fitted: &'a Fitted) -> Self {
        Self { levels: Levels::knockout(fitted), screen: Screen::new(fitted, None) }
    }
}

impl Knockouts for ModelKnockouts<'_> {
    fn effects(&self, cells: &[usize], block: Block) -> Result<Array2<f32>, DynamicsError> {
        let Block { regulators, targets } = block;
        let knockout = |regulator: &usize| self.levels.perturbation(&[*regulator], None);
        let effects =
            self.screen.run_on(cells, &Vec::from_iter(regulators.iter().map(knockout)))?;
        Ok(Array2::from_shape_fn((regulators.len(), targets.len()), |(row, at)| {
            -effects[row].velocity.mean(targets[at]) as f32
        }))
    }
}
